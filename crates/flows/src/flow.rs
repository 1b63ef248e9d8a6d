//! A flow as its file has it.

use crate::{
    params::Param,
    step::{Step, Verb, flaw, typed},
    template,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
};

pub const FORMAT: u32 = 1;
const MOST_STEPS: usize = 500;
const TIME_PER_STEP: Duration = Duration::from_secs(120);
const LONGEST_RUN: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    pub description: String,
    pub params: BTreeMap<String, Param>,
    pub steps: Vec<Step>,
}

pub fn within(place: impl std::fmt::Display, error: Error) -> Error {
    Error { what: format!("{place}: {}", error.what), ..error }
}

impl Flow {
    pub(crate) fn from_value(mut value: Value) -> Result<Self> {
        let mut take = |key| value.as_object_mut().and_then(|keys| keys.shift_remove(key));
        match take("format").map(|format| format.as_u64()) {
            Some(Some(format)) if format == u64::from(FORMAT) => {}
            Some(Some(2..)) => return Err(Error::new(Code::Unreadable, "it has a newer format", "update tabwire")),
            _ => {
                return Err(Error::bad_argument(
                    "it names no known format",
                    format!("start it with format = {FORMAT}"),
                ));
            }
        }
        let steps: Vec<Value> = take("steps").map(typed).transpose()?.unwrap_or_default();
        let steps =
            (1..).zip(steps).map(|(number, step)| typed(step).map_err(|error| within(format!("step {number}"), error)));
        Self { steps: steps.collect::<Result<_>>()?, ..typed(value)? }.checked()
    }

    pub(crate) fn checked(mut self) -> Result<Self> {
        if !(1..=MOST_STEPS).contains(&self.steps.len()) {
            let what = format!("the flow has {}", counted(self.steps.len(), "step"));
            return Err(Error::bad_argument(what, format!("give 1 to {MOST_STEPS}")));
        }
        for (name, param) in &self.params {
            param.check(name)?;
            if self.params.keys().any(|other| other != name && other.eq_ignore_ascii_case(name)) {
                return Err(flaw(format!("two parameters are named {name} but for case")));
            }
        }
        let mut checkpoints = Vec::new();
        for (number, step) in (1..).zip(&mut self.steps) {
            let place = format!("step {number}");
            step.check().map_err(|error| within(&place, error))?;
            if let Some(name) = parameters_of(step).into_iter().find(|name| !self.params.contains_key(name)) {
                let next = "add it under [params], or write {{}} for a plain {";
                return Err(Error::bad_argument(format!("{place}: there is no parameter {name}"), next));
            }
            if let Some(name) = step.text("name").map(String::from) {
                if checkpoints.contains(&name) || name.trim().parse::<usize>().is_ok() {
                    return Err(flaw(format!(
                        "{place}: the checkpoint's name {} is a number, or is taken",
                        quote(&name, 60)
                    )));
                }
                checkpoints.push(name);
            }
        }
        Ok(self)
    }

    /// The number of the step that `given` means, by that number or as a checkpoint.
    pub(crate) fn number_of(&self, given: &str) -> Result<usize> {
        let is_named = |step: &Step| step.verb == Verb::Checkpoint && step.text("name") == Some(given);
        let number = given.trim().parse().ok().or_else(|| Some(self.steps.iter().position(is_named)? + 1));
        number.filter(|number| (1..=self.steps.len()).contains(number)).ok_or_else(|| {
            let next = format!("give 1 to {}, or a checkpoint's name", self.steps.len());
            Error::bad_argument(format!("there is no step {}", quote(given, 60)), next)
        })
    }

    pub(crate) fn time_limit(&self) -> Duration {
        (TIME_PER_STEP * self.steps.len() as u32).min(LONGEST_RUN)
    }

    /// Such as `orders(customer="Ada", code): 4 steps`.
    pub fn summary(&self, name: &str) -> String {
        let param = |(name, param): (&String, &Param)| match &param.default {
            Some(Value::String(text)) => format!("{name}={}", quote(text, 60)),
            Some(other) => format!("{name}={other}"),
            None => name.clone(),
        };
        let params = self.params.iter().map(param).collect::<Vec<_>>().join(", ");
        let about =
            if self.description.is_empty() { String::new() } else { format!(", {}", quote(&self.description, 300)) };
        format!("{name}({params}): {}{about}", counted(self.steps.len(), "step"))
    }

    pub fn listing(&self, name: &str) -> String {
        let is_unsure = |step: &Step| step.targets().iter().any(|target| target["unsure"] == true);
        let line = |(number, step): (usize, &Step)| match is_unsure(step) {
            true => {
                format!("\n{number}. {step} (a run stops here, as nothing tells this from others; set a css= target)")
            }
            false => format!("\n{number}. {step}"),
        };
        self.summary(name) + &(1..).zip(&self.steps).map(line).collect::<String>()
    }
}

pub fn parameters_of(step: &Step) -> Vec<String> {
    let mut names = Vec::new();
    step.clone().rewrite(&mut |_, text| {
        names.extend(template::names(text).map(String::from));
        text.into()
    });
    names
}
