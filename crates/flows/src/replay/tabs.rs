//! Which of the agent's tabs each of a flow's tabs is.

use super::Run;
use crate::{
    params::{Values, text_of},
    step::{Step, Verb},
};
use std::{collections::BTreeMap, sync::Arc};
use tabwire_base::{Code, Error, Result};
use tabwire_engine::Tab;
use tabwire_tools::{Caller, Unfinished};

pub struct Tabs {
    ids: BTreeMap<u8, u64>,
    /// Those that were there before the flow, and so are no popups of its own.
    older: Vec<u64>,
}

impl Tabs {
    pub async fn new(caller: &Caller, named: Option<&str>) -> Result<Self> {
        let first = match caller.agent.tab_for(named, &[]).await {
            Err(error) if error.code == Code::NoTab && named.is_none() => None,
            tab => Some((1, tab?.id)),
        };
        let older = caller.agent.tabs().into_iter().map(|tab| tab.id);
        Ok(Self { ids: first.into_iter().collect(), older: older.collect() })
    }

    /// Takes over the tabs of the `earlier` run if `run` goes on with it. Any other run's popups are about something else.
    pub fn resume(&mut self, caller: &Caller, run: &Run, earlier: Unfinished) {
        let first = *run.numbers.start();
        let is_same = |(name, value): (&String, &_)| earlier.values.get(name).map(text_of) == Some(text_of(value));
        let is_its_popup = |id: &u64| {
            !earlier.older.contains(id) && caller.agent.tabs().iter().any(|tab| tab.id == *id && tab.is_popup())
        };
        let is_its_tab = |id: &u64| earlier.ids.values().any(|known| known == id) || is_its_popup(id);
        let is_there = self.ids.get(&1).is_some_and(|id| match run.tab {
            Some(_) => earlier.ids.get(&1) == Some(id),
            None => is_its_tab(id),
        });
        if first == 1 || earlier.flow != run.name || !run.given.iter().all(is_same) || !is_there {
            return;
        }
        self.older = earlier.older;
        for (number, id) in earlier.ids {
            // A tab that the steps to come will open again is not the one that they mean.
            let is_open = number == 1 || run.flow.steps[..first].iter().any(|step| step.tab_number() == number);
            match is_open && caller.agent.tabs().iter().any(|tab| tab.id == id) {
                true => _ = self.ids.insert(number, id),
                false => self.older.push(id),
            }
        }
    }

    pub fn unfinished(self, flow: &str, values: Values) -> Unfinished {
        Unfinished { flow: flow.into(), values, ids: self.ids, older: self.older }
    }

    pub fn known(&self, step: &Step) -> Option<String> {
        self.ids.get(&step.tab_number()).map(|id| format!("t{id}"))
    }

    /// What the step's call gives as `tab`.
    pub fn tab_for(&mut self, caller: &Caller, step: &Step) -> Result<Option<String>> {
        let number = step.tab_number();
        if matches!(step.verb, Verb::Open | Verb::Call) {
            return Ok(None);
        }
        if number > 1 && !self.ids.contains_key(&number) {
            let is_free = |id: &u64| !self.older.contains(id) && !self.ids.values().any(|taken| taken == id);
            let popups = caller.agent.tabs().into_iter().filter(|tab| tab.is_popup()).map(|tab| tab.id);
            let missing = || Error::new(Code::NoTab, format!("the flow's tab {number} has not opened"), "open it");
            self.ids.insert(number, popups.filter(is_free).max().ok_or_else(missing)?);
        }
        Ok(self.known(step))
    }

    /// Takes note of a tab that the step has opened.
    pub fn learn(&mut self, caller: &Caller, step: &Step, before: &[Arc<Tab>]) {
        if step.verb == Verb::Open || (step.verb == Verb::Navigate && self.known(step).is_none()) {
            let is_new = |tab: &Arc<Tab>| !tab.is_popup() && !before.iter().any(|known| known.id == tab.id);
            self.ids.extend(caller.agent.tabs().into_iter().rfind(is_new).map(|tab| (step.tab_number(), tab.id)));
        }
    }
}
