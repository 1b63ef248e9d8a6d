//! Which of the agent's tabs each of a flow's tabs is.

use crate::step::{Step, Verb};
use std::{collections::BTreeMap, sync::Arc};
use tabwire_base::{Code, Error, Result};
use tabwire_engine::Tab;
use tabwire_tools::Caller;

pub struct Tabs {
    ids: BTreeMap<u8, u64>,
    /// Those that were there before the flow, and so are no popups of its own.
    older: Vec<u64>,
}

impl Tabs {
    /// A run that `resumes` finds the popups of its earlier steps open.
    pub async fn new(caller: &Caller, named: Option<&str>, resumes: bool) -> Result<Self> {
        let first = match caller.agent.tab_for(named, &[]).await {
            Err(error) if error.code == Code::NoTab && named.is_none() => None,
            tab => Some((1, tab?.id)),
        };
        let older = caller.agent.tabs().into_iter().filter(|tab| !(resumes && tab.opened_by_page())).map(|tab| tab.id);
        Ok(Self { ids: first.into_iter().collect(), older: older.collect() })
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
            let popups = caller.agent.tabs().into_iter().filter(|tab| tab.opened_by_page()).map(|tab| tab.id);
            let missing = || Error::new(Code::NoTab, format!("the flow's tab {number} has not opened"), "open it");
            self.ids.insert(number, popups.filter(is_free).max().ok_or_else(missing)?);
        }
        Ok(self.known(step))
    }

    /// Takes note of a tab that the step has opened.
    pub fn learn(&mut self, caller: &Caller, step: &Step, before: &[Arc<Tab>]) {
        if step.verb == Verb::Open || (step.verb == Verb::Navigate && self.known(step).is_none()) {
            let is_new = |tab: &Arc<Tab>| !tab.opened_by_page() && !before.iter().any(|known| known.id == tab.id);
            self.ids.extend(caller.agent.tabs().into_iter().rfind(is_new).map(|tab| (step.tab_number(), tab.id)));
        }
    }
}
