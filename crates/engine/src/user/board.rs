//! What an extension shows its user.

use super::{gate::Gate, profile::Profile};
use crate::{Agent, Engine, Tab};
use serde_json::{Value, json};
use std::sync::Arc;

impl Engine {
    pub(super) fn board(&self, profile: &Arc<Profile>) -> Value {
        let commons = &self.commons;
        let is_here = |other: &Arc<Profile>| Arc::ptr_eq(other, profile);
        let key_of = |tab: &Arc<Tab>| tab.page.key().filter(|_| tab.profile().is_some_and(is_here));
        let mut open = commons.approvals.open();
        open.retain(|asked| asked.gate.as_ref().and_then(Gate::paired).is_none_or(is_here));
        let approvals = open.iter().map(|asked| {
            let mut approval = json!(asked.approval());
            approval["tab"] = asked.tab.as_ref().and_then(key_of).into();
            approval
        });
        let describe = |agent: &Arc<Agent>| {
            let tabs: Vec<_> = agent.tabs().iter().filter_map(key_of).collect();
            json!({ "name": agent.name(), "doing": agent.doing(), "tabs": tabs })
        };
        let record = profile.record.lock().clone();
        let sites = record.sites.iter().map(|(site, scripts)| json!({ "site": site, "scripts": scripts }));
        let settings = commons.settings.get().unwrap_or_default();
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "name": record.name,
            "ports": settings.ports().unwrap_or_default(),
            "releaseFeed": settings.extension.release_feed,
            "isDefault": commons.profiles.default().as_ref().is_some_and(is_here),
            "isHalted": commons.profiles.is_halted(),
            "isOutdated": profile.link.borrow().is_outdated,
            "approvals": approvals.chain(commons.petitions.open().iter().map(|approval| json!(approval))).collect::<Vec<_>>(),
            "agents": self.agents().iter().map(describe).collect::<Vec<_>>(),
            "sites": sites.collect::<Vec<_>>(),
            "tools": self.tool_names,
        })
    }
}
