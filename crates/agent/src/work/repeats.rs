//! Noticing that a task goes in circles.

use super::{history::Outcome, page::without_refs};
use genai::chat::ToolCall;
use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

const WARNED_AFTER: usize = 2;
const ENDED_AFTER: usize = 5;

pub enum Rut {
    Out,
    Near,
    In,
}

/// Going back to a list between its items is no circle, so only steps in a row that bring nothing new count.
#[derive(Default)]
pub struct Repeats {
    seen: HashSet<u64>,
    in_a_row: usize,
}

impl Repeats {
    pub fn note(&mut self, call: &ToolCall, outcome: &Outcome) -> Rut {
        // A page's refs are new at each visit, so the result has to tell what was acted on.
        let mut args = call.fn_arguments.clone();
        args.as_object_mut().map(|args| args.remove("target"));
        let mut hasher = DefaultHasher::new();
        (&call.fn_name, args.to_string(), without_refs(&outcome.text)).hash(&mut hasher);
        outcome.picture.as_ref().map(|picture| &picture.base64).hash(&mut hasher);
        // Many controls share a name, and on one page their refs tell them apart.
        (!outcome.is_view).then(|| call.fn_arguments["target"].as_str()).hash(&mut hasher);
        if self.seen.insert(hasher.finish()) {
            self.in_a_row = 0;
        } else if call.fn_name != "browser_wait" || outcome.has_failed {
            self.in_a_row += 1;
        }
        match self.in_a_row {
            ..WARNED_AFTER => Rut::Out,
            WARNED_AFTER..ENDED_AFTER => Rut::Near,
            _ => Rut::In,
        }
    }
}
