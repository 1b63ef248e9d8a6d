//! Changes that an agent makes to a saved flow.

use crate::{
    Flow,
    flow::parameters_of,
    params::Values,
    record::{Hidden, asks_for_secret},
    step::{Slot, Step, Verb, typed},
};
use serde_json::{Map, Value, json};
use tabwire_base::{Code, Error, Result, text::quote, vault};
use tabwire_engine::{Locator, is_momentary};
use tabwire_tools::Caller;

pub struct Edit {
    pub step: Option<String>,
    pub remove: bool,
    pub set: Map<String, Value>,
    pub insert: Map<String, Value>,
    pub params: Values,
    pub description: Option<String>,
}

impl Edit {
    /// Turns the refs in it into locators, by the page as it is now.
    pub async fn pin_targets(&mut self, caller: &Caller, tab: Option<&str>) -> Result<()> {
        for keys in [&mut self.set, &mut self.insert] {
            let mut step = Step::new(Verb::Fill, std::mem::take(keys));
            for target in step.targets_mut() {
                let Some(given) = target.as_str().map(String::from) else { continue };
                if let Some(locator) = Locator::in_target(&given) {
                    *target = json!(locator?);
                } else if is_momentary(&given) {
                    *target = json!(caller.turn(tab, &[&given]).await?.locator_of(&given).await?.0);
                }
            }
            *keys = step.args;
        }
        Ok(())
    }

    pub fn apply(self, caller: &Caller, flow: &mut Flow) -> Result<()> {
        let Self { step, remove, set, insert, params, description } = self;
        let changes = [remove, !set.is_empty(), !insert.is_empty(), !params.is_empty()]
            .into_iter()
            .filter(|is_asked| *is_asked)
            .count();
        if changes > 1 || (changes == 0 && description.is_none()) {
            return Err(Error::bad_argument(
                "an edit makes one change",
                "give one of remove, set, insert and params, or a description",
            ));
        }
        let is_start = step.as_deref() == Some("0") && !insert.is_empty();
        let number = if is_start { Some(0) } else { step.map(|step| flow.number_of(&step)).transpose()? };
        let needed = || number.ok_or_else(|| Error::bad_argument("the edit names no step", "give its number as step"));
        let hidden = Hidden::new(caller, &Values::new());
        hidden.require_clean("description", description.as_deref().unwrap_or_default())?;
        let used_before = used_parameters(flow);
        if remove {
            flow.steps.remove(needed()? - 1);
        } else if !set.is_empty() {
            let step = &mut flow.steps[needed()? - 1];
            let mut keys: Map<String, Value> = typed(json!(step))?;
            let asked = set.get("message").or(keys.get("message")).cloned();
            keys.extend(without_secrets(&hidden, set, asked)?);
            keys.retain(|_, value| !value.is_null());
            *step = typed(keys.into())?;
        } else if !insert.is_empty() {
            let asked = insert.get("message").cloned();
            flow.steps
                .insert(number.unwrap_or(flow.steps.len()), typed(without_secrets(&hidden, insert, asked)?.into())?);
        }
        flow.make_parameters(&params, number.unwrap_or(1).max(1)..=number.unwrap_or(usize::MAX).min(flow.steps.len()))?;
        flow.description = description.unwrap_or(std::mem::take(&mut flow.description));
        let used = used_parameters(flow);
        flow.params.retain(|name, _| used.contains(name) || !used_before.contains(name));
        Ok(())
    }
}

fn used_parameters(flow: &Flow) -> Vec<String> {
    flow.steps.iter().flat_map(parameters_of).collect()
}

/// Refuses a password that the agent has typed, and any value for a field or a prompt that is named like one.
fn without_secrets(hidden: &Hidden, keys: Map<String, Value>, asked: Option<Value>) -> Result<Map<String, Value>> {
    let mut step = Step::new(Verb::Fill, keys);
    let is_literal = |value: &str| {
        !value.is_empty() && vault::placeholders(value).next().is_none() && crate::template::names(value).count() == 0
    };
    let is_password = |field: &Value| {
        let name = field["target"]["name"].as_str().or(field["target"].as_str()).unwrap_or_default();
        tabwire_base::mask::names_secret(name)
            && field.get("entry").is_none()
            && field["value"].as_str().is_some_and(is_literal)
    };
    let holds = |slot, text: &str| hidden.holds_secret(slot, &text.replace("={{", " {{"));
    let mut is_held = holds(Slot::Target, &json!(step.args).to_string())
        || ["script", "as", "name"].iter().filter_map(|key| step.text(key)).any(|text| holds(Slot::Plain, text));
    step.rewrite(&mut |slot, text| {
        is_held |= holds(slot, text);
        text.into()
    });
    let is_answer = asked.as_ref().and_then(Value::as_str).is_some_and(asks_for_secret)
        && step.text("text").is_some_and(is_literal);
    if is_held || is_answer || step.fields().iter().any(is_password) {
        let next = format!("write {} or a parameter in its place", quote(&vault::placeholder("NAME"), 40));
        return Err(Error::new(Code::Forbidden, "the step holds a password or a token", next));
    }
    Ok(step.args)
}
