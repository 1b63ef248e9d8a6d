//! From an agent's trail to a flow.

mod privacy;
mod row;

pub use privacy::{Hidden, asks_for_secret};

use crate::{
    Flow,
    params::Values,
    step::{Step, Verb},
    template::escape,
};
use serde_json::{Map, Value, json};
use std::{num::NonZeroU8, sync::Arc};
use tabwire_base::{Code, Error, Result};
use tabwire_engine::{Entry, Locator, Mark, TabNote, is_momentary};
use tabwire_tools::{Caller, Deed, Trail};

pub struct Recording {
    pub flow: Flow,
    pub hidden: Hidden,
    /// What the flow lacks of what was done.
    pub remarks: Vec<String>,
}

/// The work at hand: a task's if one came last, or else what the agent did since it last saved or ran a flow.
pub fn latest(trail: &Trail) -> Option<usize> {
    let last = trail.deeds.back()?;
    let by_another = trail.deeds.iter().rfind(|deed| deed.doer != last.doer).filter(|_| last.is_of_task);
    let first_own = trail.deeds.iter().find(|deed| deed.doer == last.doer)?;
    Some(match by_another {
        Some(_) => first_own.number,
        None => trail.settled + 1,
    })
}

pub fn choose(trail: &Trail, from: Option<usize>, to: Option<usize>) -> Result<Vec<Arc<Deed>>> {
    let nothing = |next| Error::new(Code::NotFound, "there are no actions to save", next);
    let oldest = trail.deeds.front().ok_or_else(|| nothing("do the job first, then save it"))?.number;
    let first = from.or(latest(trail)).unwrap_or(oldest);
    if first < oldest {
        let next = "see what is left with action=recent, and give from";
        return Err(Error::new(Code::TooLarge, format!("the actions before {oldest} have been forgotten"), next));
    }
    let mut deeds: Vec<_> =
        trail.deeds.iter().filter(|deed| (first..=to.unwrap_or(usize::MAX)).contains(&deed.number)).cloned().collect();
    // Tasks run side by side, and beside the agent's own work.
    let doer = deeds.first().ok_or_else(|| nothing("see action=recent, and give from"))?.doer.clone();
    if deeds.first().is_some_and(|deed| deed.is_of_task) {
        deeds.retain(|deed| deed.doer == doer || !deed.is_of_task);
    }
    Ok(deeds)
}

/// `values` are those that will become parameters.
pub fn record(caller: &Caller, deeds: &[Arc<Deed>], values: &Values) -> Result<Recording> {
    let mut recorder = Recorder::new(caller, values);
    for deed in deeds {
        match recorder.step_of(deed)? {
            Some(step) => recorder.add(step, deed)?,
            None if is_worth_a_remark(deed) => {
                recorder.remarks.push(format!("left out: action {}, {}", deed.number, deed.tool));
            }
            None => {}
        }
    }
    let Recorder { steps, hidden, remarks, .. } = recorder;
    Ok(Recording { flow: Flow { steps, params: hidden.params.clone(), ..Flow::default() }, hidden, remarks })
}

/// A line for each deed that could be a step.
pub fn describe(caller: &Caller, trail: &Trail) -> Vec<String> {
    let values = Values::new();
    let mut recorder = Recorder::new(caller, &values);
    let line = |deed: &Arc<Deed>| {
        let step = recorder.step_of(deed).map(|step| step.map(|step| step.to_string()));
        let words =
            step.unwrap_or_else(|error| Some(format!("{}, which cannot be saved: {}", deed.tool, error.what)))?;
        Some(format!("{}. {words}{}", deed.number, if deed.is_of_task { " (by a task)" } else { "" }))
    };
    trail.deeds.iter().filter_map(line).collect()
}

fn is_worth_a_remark(deed: &Deed) -> bool {
    !["browser_tabs", "browser_read", "browser_screenshot", "browser_download", "browser_ask"].contains(&&*deed.tool)
}

struct Recorder<'a> {
    caller: &'a Caller,
    values: &'a Values,
    steps: Vec<Step>,
    /// The ids of the tabs, in the order of their first use.
    tabs: Vec<u64>,
    hidden: Hidden,
    remarks: Vec<String>,
}

impl<'a> Recorder<'a> {
    fn new(caller: &'a Caller, values: &'a Values) -> Self {
        let hidden = Hidden::new(caller, values);
        Self { caller, values, steps: Vec::new(), tabs: Vec::new(), hidden, remarks: Vec::new() }
    }

    fn verb_of(&self, deed: &Deed) -> Option<Verb> {
        let has = |key| deed.args.get(key).is_some();
        if !self.caller.registry.own_tools().iter().any(|own| own.name == deed.tool) {
            return Some(Verb::Call);
        }
        match (deed.tool.strip_prefix("browser_")?, deed.args["action"].as_str()) {
            ("tabs", Some("open") | None) if has("url") => Some(Verb::Open),
            ("tabs", Some("close")) => Some(Verb::Close),
            ("read", _) if has("cursor") => None,
            ("screenshot", _) if !has("path") => None,
            ("download", Some("list")) => None,
            ("download", None) if !has("target") && !has("url") => None,
            (name, _) => name.parse().ok(),
        }
    }

    fn step_of(&mut self, deed: &Deed) -> Result<Option<Step>> {
        let Some(verb) = self.verb_of(deed) else { return Ok(None) };
        let mut args = deed.args.as_object().cloned().unwrap_or_default();
        args.retain(|key, value| !value.is_null() && if verb == Verb::Call { key != "tab" } else { verb.takes(key) });
        let marks = &deed.notes.marks;
        match verb {
            Verb::Call => args = Map::from_iter([("tool".into(), json!(deed.tool)), ("args".into(), args.into())]),
            Verb::Dialog => args.extend(
                deed.notes.dialog.as_ref().filter(|text| !text.is_empty()).map(|text| ("message".into(), json!(text))),
            ),
            Verb::Fill => {
                args.retain(|_, value| deed.is_whole && *value == true);
                args.shift_insert(0, "fields".into(), marks.iter().map(|mark| self.field_of(mark)).collect());
            }
            _ => {}
        }
        for key in ["target", "to"] {
            let Some(given) = args.get(key).and_then(Value::as_str) else { continue };
            let target = match (marks.iter().find(|mark| mark.target == given), Locator::in_target(given)) {
                (Some(mark), _) => self.target_of(mark),
                (None, Some(locator)) => json!(locator?),
                (None, None) if is_momentary(given) => return Ok(None),
                (None, None) => given.into(),
            };
            args[key] = target;
        }
        let mut step = Step::new(verb, args);
        step.rewrite(&mut |_, text| escape(text));
        self.hidden.clear(&mut step, marks).map_err(|error| error.noting(format!("in action {}", deed.number)))?;
        Ok(Some(step))
    }

    fn field_of(&self, mark: &Mark) -> Value {
        let mut field = json!({ "target": self.target_of(mark), "value": mark.value });
        if mark.entry != Entry::Text {
            field["entry"] = json!(mark.entry);
        }
        field
    }

    fn target_of(&self, mark: &Mark) -> Value {
        mark.note.as_ref().map_or_else(|| mark.target.trim().into(), |note| json!(row::locator_for(note, self.values)))
    }

    /// With the step that brings a tab to where the deed found it.
    fn add(&mut self, mut step: Step, deed: &Deed) -> Result<()> {
        let has_own_tab = step.verb == Verb::Call || (step.verb == Verb::Read && step.args.contains_key("url"));
        let Some(TabNote { id, address, is_popup }) = deed.notes.tab.as_ref().filter(|_| !has_own_tab) else {
            self.steps.push(step);
            return Ok(());
        };
        let is_new = !self.tabs.contains(id);
        if is_new && step.verb == Verb::Close {
            return Ok(());
        }
        self.tabs.extend(is_new.then_some(id));
        let number = self.tabs.iter().position(|known| known == id).unwrap_or_default() + 1;
        let too_many = |_| Error::new(Code::TooLarge, "the actions used too many tabs", "save fewer with from and to");
        step.tab = NonZeroU8::new(number.try_into().map_err(too_many)?).filter(|_| number > 1);
        if is_new && (number == 1 || !is_popup) {
            let opening = if number == 1 { Verb::Navigate } else { Verb::Open };
            let goes_there = step.text("url").is_some_and(|url| !["back", "forward", "reload"].contains(&url.trim()));
            if goes_there && matches!(step.verb, Verb::Navigate | Verb::Open) {
                step.args.retain(|key, _| opening.takes(key));
                step.verb = opening;
            } else {
                let mut first = Step {
                    tab: step.tab,
                    ..Step::new(opening, Map::from_iter([("url".into(), escape(address).into())]))
                };
                self.hidden.clear(&mut first, &[])?;
                self.steps.push(first);
            }
        }
        self.steps.push(step);
        Ok(())
    }
}
