//! Noticing changes in what an agent is offered.

use super::{Offers, digest, resources};
use parking_lot::Mutex;
use rmcp::model::{ResourceUpdatedNotification, ResourceUpdatedNotificationParam, ServerNotification};
use std::{collections::BTreeSet, sync::Arc, time::Duration};
use tabwire_engine::SavedFiles;
use tokio::{
    sync::{broadcast, watch},
    time::{Instant, sleep_until},
};

/// A page registers its tools one by one. Each notice has a client fetch the whole list, so they come this far apart.
const SPACING: Duration = Duration::from_millis(100);

/// The URIs of the resources whose changes a client wants to hear of.
pub type Subscribed = Arc<Mutex<BTreeSet<String>>>;

pub struct Follower {
    offers: Offers,
    subscribed: Subscribed,
    changes: watch::Receiver<()>,
    saved: watch::Receiver<SavedFiles>,
    updates: broadcast::Receiver<String>,
    known: [u64; 3],
    next_look: Instant,
}

impl Follower {
    pub fn new(offers: Offers, subscribed: Subscribed) -> Self {
        let (changes, saved) = (offers.engine.offers(), offers.agent.saved_files());
        let (updates, known) = (offers.registry.sites.apps.updates(), digests(&offers));
        Self { offers, subscribed, changes, saved, updates, known, next_look: Instant::now() }
    }

    /// Waits for a change, and gives the notices that it calls for, which may be none.
    pub async fn next(&mut self) -> Vec<ServerNotification> {
        let changed = async {
            sleep_until(self.next_look).await;
            self.changes.changed().await
        };
        let file = tokio::select! {
            _ = changed => None,
            uri = self.updates.recv() => return self.of_apps(uri.ok()),
            _ = self.saved.changed() => self.saved.borrow().back().and_then(|path| resources::describe(path)),
        };
        let _ = self.offers.agent.follow_settings();
        let before = std::mem::replace(&mut self.known, digests(&self.offers));
        self.next_look = Instant::now() + SPACING;
        let of_lists = [
            ServerNotification::ToolListChangedNotification(Default::default()),
            ServerNotification::PromptListChangedNotification(Default::default()),
            ServerNotification::ResourceListChangedNotification(Default::default()),
        ];
        let of_lists = of_lists.into_iter().enumerate().filter(|(at, _)| before[*at] != self.known[*at]);
        let updated = file.map(|file| file.uri).filter(|uri| self.subscribed.lock().contains(uri));
        of_lists.map(|(_, notice)| notice).chain(updated.map(update_of)).collect()
    }

    /// Without a `uri`, some changes were missed, and may have been of any resource.
    fn of_apps(&self, uri: Option<String>) -> Vec<ServerNotification> {
        let subscribed = self.subscribed.lock();
        let updated: Vec<_> = match uri {
            Some(uri) => subscribed.get(&uri).into_iter().collect(),
            None => subscribed.iter().filter(|uri| !uri.starts_with("file:")).collect(),
        };
        updated.into_iter().filter(|_| self.offers.reaches_apps()).cloned().map(update_of).collect()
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
    let tools: Vec<_> = tools
        .iter()
        .map(|tool| (&tool.name, &tool.description, tool.effect as u8, tool.digest, &tool.listing))
        .collect();
    let [prompts, resources] =
        if offers.reaches_apps() { registry.sites.apps.registrations(agent) } else { Default::default() };
    let files: BTreeSet<_> = agent.saved_files().borrow().iter().cloned().collect();
    [digest(tools), digest(prompts), digest((resources, files))]
}
