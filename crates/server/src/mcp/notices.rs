//! Noticing changes in what an agent is offered.

use super::{Offers, resources};
use rmcp::model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification};
use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};
use tabwire_engine::SavedFiles;
use tokio::sync::{broadcast, watch};

pub struct Follower {
    offers: Offers,
    changes: watch::Receiver<()>,
    saved: watch::Receiver<SavedFiles>,
    updates: broadcast::Receiver<String>,
    known: [u64; 3],
}

impl Follower {
    pub fn new(offers: Offers) -> Self {
        let (changes, saved) = (offers.engine.offers(), offers.agent.saved_files());
        Self { known: digests(&offers), updates: offers.registry.sites.apps.updates(), offers, changes, saved }
    }

    /// Waits for a change, and gives the notices that it calls for, which may be none.
    pub async fn next(&mut self, is_subscribed: impl Fn(&str) -> bool) -> Vec<ServerNotification> {
        let updated = tokio::select! {
            _ = self.changes.changed() => None,
            uri = self.updates.recv() => return uri.ok().filter(|uri| is_subscribed(uri) && self.offers.reaches_apps()).map(update_of).into_iter().collect(),
            _ = self.saved.changed() => self.saved.borrow().back().and_then(|path| resources::describe(path)).map(|file| file.uri),
        };
        let _ = self.offers.agent.follow_settings();
        let before = std::mem::replace(&mut self.known, digests(&self.offers));
        let of_lists = [
            ServerNotification::ToolListChangedNotification(Default::default()),
            ServerNotification::PromptListChangedNotification(Default::default()),
            ServerNotification::ResourceListChangedNotification(Default::default()),
        ];
        let of_lists = of_lists.into_iter().enumerate().filter(|(at, _)| before[*at] != self.known[*at]);
        of_lists.map(|(_, notice)| notice).chain(updated.filter(|uri| is_subscribed(uri)).map(update_of)).collect()
    }
}

fn update_of(uri: String) -> ServerNotification {
    ServerNotification::ResourceUpdatedNotification(ResourceUpdatedNotification::new(
        ResourceUpdatedNotificationParam::new(uri),
    ))
}

/// Of the tools, the prompts and the resources. Every client takes these at every change, so nothing is written out.
fn digests(offers: &Offers) -> [u64; 3] {
    let Offers { registry, agent, .. } = offers;
    let tools = registry.listed(agent);
    let tools: Vec<_> =
        tools.iter().map(|tool| (&tool.name, &tool.description, tool.effect as u8, tool.digest)).collect();
    let [prompts, resources] =
        if offers.reaches_apps() { registry.sites.apps.registrations(agent) } else { Default::default() };
    let files: BTreeSet<_> = agent.saved_files().borrow().iter().cloned().collect();
    [digest(tools), digest(prompts), digest((resources, files))]
}

fn digest(list: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    list.hash(&mut hasher);
    hasher.finish()
}
