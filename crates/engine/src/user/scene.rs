//! What the dashboard shows.

use super::{approvals::Asked, profile::Profile};
use crate::{Agent, Engine, Tab, tab::Place};
use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};
use tabwire_base::{
    mask::Masker,
    scene::{AgentView, Scene, TabView, Waiting},
    text::{one_line, short_url},
};
use tokio::sync::watch;

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Stands for an agent's key, with which a local program could pose as that agent.
pub(super) fn id_of(key: &str) -> String {
    format!("{:016x}", digest(key))
}

impl Engine {
    /// Fires when agents, leases, shares or questions change.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.commons.changed.subscribe()
    }

    /// Those that agents hold, and those that the user shares.
    pub(super) fn tabs(&self) -> BTreeMap<u64, Arc<Tab>> {
        let held = self.agents().into_iter().flat_map(|agent| agent.tabs());
        let shared = self.commons.profiles.all().into_iter().flat_map(|profile| profile.tabs());
        let shared = shared.chain(self.commons.browsers.all().into_iter().flat_map(|browser| browser.shared_tabs()));
        held.chain(shared.filter(|tab| tab.is_shared())).map(|tab| (tab.id, tab)).collect()
    }

    /// Each paired browser's name, with the tools that are off in its extension.
    pub fn switched_off_in_browsers(&self) -> Vec<(String, Vec<String>)> {
        let all = self.commons.profiles.all();
        let of_one = |profile: &Arc<Profile>| {
            let record = profile.record.lock();
            (record.name.clone(), record.preferences.disabled_tools.clone())
        };
        all.iter().map(of_one).collect()
    }

    pub fn scene(&self) -> Scene {
        let (commons, asked) = (&self.commons, self.commons.approvals.open());
        let tabs: Vec<_> = self.tabs().values().map(|tab| self.view_of(tab, &asked)).collect();
        let mut launched: Vec<_> = tabs.iter().filter(|tab| !tab.own).map(|tab| tab.browser.clone()).collect();
        launched.extend(commons.browsers.status().iter().map(ToString::to_string));
        launched.sort();
        launched.dedup();
        let of_agents =
            asked.iter().map(|asked| Waiting { approval: asked.approval(), tab: asked.tab.as_ref().map(|tab| tab.id) });
        let petitions = commons.petitions.open().into_iter().map(|approval| Waiting { approval, tab: None });
        Scene {
            halted: commons.profiles.is_halted(),
            agents: self.agent_views(),
            paired: self.paired(),
            approvals: of_agents.chain(petitions).collect(),
            has_browsed: commons.ids.was_tab(1),
            launched,
            tabs,
        }
    }

    fn agent_views(&self) -> Vec<AgentView> {
        let agents = self.agents();
        let describe = |agent: &Arc<Agent>| {
            let client = &agent.surroundings().client;
            AgentView {
                id: id_of(&agent.key),
                name: agent.name(),
                token: client.token.clone(),
                folder: client.folder.as_ref().map(|folder| folder.display().to_string()),
                doing: agent.doing(),
                did: self.commons.journal.glow_of(agent),
                stopped: agent.own_stop().is_some(),
            }
        };
        let mut views: Vec<_> = agents.iter().map(describe).collect();
        // One without a connection is here only during its calls.
        let stops = self.commons.stops.0.lock();
        let absent = stops.iter().filter(|(key, _)| agents.iter().all(|agent| agent.key != **key));
        views.extend(absent.map(|(key, (name, _))| AgentView {
            id: id_of(key),
            name: name.clone(),
            token: None,
            folder: None,
            doing: None,
            did: None,
            stopped: true,
        }));
        views.sort_by_cached_key(|view| (view.name.to_lowercase(), view.id.clone()));
        views
    }

    fn view_of(&self, tab: &Tab, asked: &[Asked]) -> TabView {
        let holder = tab.holder();
        let mask = |text: &str| holder.as_ref().map_or(&Masker::default(), |agent| &*agent.masker).mask(text);
        let (url, outcomes) = {
            let activity = tab.activity.borrow();
            (activity.url.clone(), activity.outcomes)
        };
        let title = tab.title.lock().clone();
        TabView {
            id: tab.id,
            title: one_line(&mask(&title), 200),
            url: short_url(&mask(&url)),
            browser: match &tab.place {
                Place::Driven(jar) => jar.running.status().to_string(),
                Place::Users(profile) => profile.name(),
            },
            own: tab.profile().is_some(),
            holder: holder.as_ref().map(|agent| id_of(&agent.key)),
            shared: tab.is_shared(),
            popup: tab.is_popup(),
            asleep: tab.is_asleep(),
            busy: tab.memory.try_lock().is_err(),
            with_user: self.commons.takeovers.has(tab) || asked.iter().any(|asked| asked.is_for(tab)),
            version: digest((tab.rest.lock().last_turn, outcomes)) >> 16,
        }
    }
}
