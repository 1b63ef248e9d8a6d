//! A secret's name means another value on each site, but a test's variable is the same everywhere.

use super::variable;
use crate::{
    Flow,
    step::{Step, Verb},
    template::fresh,
};
use serde_json::Value;
use tabwire_base::vault;

/// What is typed, with the frames around its place.
fn typed_in(step: &mut Step) -> Vec<(Value, &mut Value)> {
    let frames = |target: Option<&Value>| target.map(|target| target["frames"].clone()).unwrap_or_default();
    let own = frames(step.args.get("target"));
    match step.verb {
        Verb::Keys => step.args.get_mut("text").map(|text| (own, text)).into_iter().collect(),
        Verb::Fill => {
            let fields = step.args.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten();
            fields.map(|field| (frames(field.get("target")), &mut field["value"])).collect()
        }
        _ => Vec::new(),
    }
}

/// Renames each later use of a secret, unless nothing can have led to another site since the one before.
pub fn kept_apart(flow: &Flow) -> Flow {
    let (mut flow, mut stay) = (flow.clone(), 0);
    let mut uses: Vec<(_, String)> = Vec::new();
    for (number, step) in (1..).zip(&mut flow.steps) {
        let tab = step.tab_number();
        // Keys without a target go wherever the focus is.
        let is_aimed = !step.targets().is_empty();
        stay += usize::from(!is_aimed);
        for (frames, value) in typed_in(step) {
            let Some(text) = value.as_str() else { continue };
            let (mut renamed, mut copied) = (String::new(), 0);
            for (place, name) in vault::placeholders(text) {
                let key = (name.to_owned(), stay, tab, frames.clone());
                let is_taken = |new: &str| uses.iter().any(|(_, old)| variable("", old) == variable("", new));
                let new = match uses.iter().find(|(known, _)| *known == key) {
                    Some((_, known)) => known.clone(),
                    None if is_taken(name) => fresh(&format!("{name:.20}_step_{number}"), is_taken),
                    None => name.into(),
                };
                renamed += &(text[copied..place.start].to_owned() + &vault::placeholder(&new));
                copied = place.end;
                uses.push((key, new));
            }
            *value = (renamed + &text[copied..]).into();
        }
        let only_types = matches!(step.verb, Verb::Fill | Verb::Keys) && !step.is_set("submit");
        stay += usize::from(!is_aimed || !only_types || step.args.contains_key("press"));
    }
    flow
}
