//! Noticing changes in what an agent is offered.

use super::{Offers, resources};
use rmcp::model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification};
use serde::Serialize;
use std::hash::{DefaultHasher, Hash, Hasher};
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

fn digests(offers: &Offers) -> [u64; 3] {
    [digest(offers.tools()), digest(offers.prompts()), digest((offers.resources(), offers.templates()))]
}

fn digest(list: impl Serialize) -> u64 {
    let mut hasher = DefaultHasher::new();
    serde_json::to_vec(&list).unwrap_or_default().hash(&mut hasher);
    hasher.finish()
}
