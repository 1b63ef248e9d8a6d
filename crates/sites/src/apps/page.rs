//! One connected page, and what it has registered.

use super::{admission::Guest, call::Pending, entries::Entries, wire::App};
use crate::content::Speaker;
use parking_lot::Mutex;
use serde_json::Value;
use std::{
    collections::HashMap,
    sync::{Weak, atomic::AtomicU64},
};
use tabwire_base::{
    apps::{Origin, PageStatus},
    pairing::random_word,
};
use tabwire_engine::Tab;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub struct Page {
    pub id: u64,
    pub origin: Origin,
    pub app: App,
    pub prefix: String,
    pub is_unprefixed: bool,
    /// What its resources' URIs start with.
    pub space: String,
    /// The page shows this to tabwire's script in its tab, which is how a tab's id leads to it.
    pub mark: String,
    /// Set once that is known.
    pub tab: Mutex<Weak<Tab>>,
    pub entries: Mutex<Entries>,
    pub calls: Mutex<HashMap<u64, Pending>>,
    pub last_call: AtomicU64,
    pub ended: CancellationToken,
    outbox: mpsc::Sender<String>,
}

impl Page {
    pub fn new(
        Guest { id, origin, app, .. }: Guest,
        prefix: String,
        is_unprefixed: bool,
        outbox: mpsc::Sender<String>,
    ) -> Self {
        Self {
            id,
            origin,
            app,
            space: if is_unprefixed { String::new() } else { format!("tabwire://{prefix}/") },
            prefix,
            is_unprefixed,
            mark: random_word(),
            tab: Mutex::default(),
            entries: Mutex::default(),
            calls: Mutex::default(),
            last_call: AtomicU64::new(0),
            ended: CancellationToken::new(),
            outbox,
        }
    }

    pub fn handle(&self) -> String {
        format!("p{}", self.id)
    }

    pub fn speaker(&self) -> Speaker<'_> {
        Speaker { origin: &self.origin, space: &self.space }
    }

    /// A page that does not read is let go.
    pub fn send(&self, message: &Value) {
        if self.outbox.try_send(message.to_string()).is_err() {
            self.ended.cancel();
        }
    }

    pub fn status(&self) -> PageStatus {
        let App { name, version, .. } = self.app.clone();
        let offers = self.entries.lock().all().map(|entry| entry.name.to_string()).collect();
        PageStatus { id: self.handle(), prefix: self.prefix.clone(), name, version, offers }
    }
}
