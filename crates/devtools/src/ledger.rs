//! What has been set in a tab: to set it in each new frame too, and to undo it.

use crate::call::Probe;
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use std::time::Duration;
use tabwire_base::Result;
use tabwire_driver::{Raw, Session};
use tokio::time::timeout;

const OFFER_LIMIT: Duration = Duration::from_secs(3);

pub type Command = (&'static str, Value);

/// The sessions that a setting goes to.
#[derive(Clone)]
pub enum Reach {
    Browser,
    Tab,
    Frames,
    /// Workers too.
    All,
    /// It ends with that session's document.
    Only(Session),
}

#[derive(Clone)]
pub struct Setting {
    pub key: String,
    reach: Reach,
    steps: Vec<Command>,
    undo: Vec<Command>,
    /// Set if it changes how the page behaves.
    pub label: Option<String>,
    /// For what the driver must undo itself.
    restore: Option<fn(&dyn Raw)>,
}

impl Setting {
    pub fn new(key: impl Into<String>, reach: Reach) -> Self {
        Self { key: key.into(), reach, steps: Vec::new(), undo: Vec::new(), label: None, restore: None }
    }

    /// Switches a domain on in every frame.
    pub fn domain(enable: &'static str, disable: &'static str) -> Self {
        Self::new(enable, Reach::Frames).step(enable, json!({})).undo(disable, json!({}))
    }

    pub fn step(mut self, method: &'static str, params: Value) -> Self {
        self.steps.push((method, params));
        self
    }

    pub fn undo(mut self, method: &'static str, params: Value) -> Self {
        self.undo.push((method, params));
        self
    }

    /// One command does both.
    pub fn switch(self, method: &'static str, on: Value, off: Value) -> Self {
        self.step(method, on).undo(method, off)
    }

    pub fn restore(self, restore: fn(&dyn Raw)) -> Self {
        Self { restore: Some(restore), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    fn sessions(&self, raw: &dyn Raw) -> Vec<Session> {
        match &self.reach {
            Reach::Browser => vec![raw.browser_session()],
            Reach::Tab => raw.sessions().into_iter().take(1).collect(),
            Reach::Frames => raw.sessions(),
            Reach::All => {
                raw.sessions().into_iter().chain(raw.workers().into_iter().map(|(worker, _)| worker)).collect()
            }
            Reach::Only(session) => vec![session.clone()],
        }
    }

    pub fn take_back(&self, raw: &dyn Raw) {
        self.sessions(raw).iter().for_each(|session| tell(session, &self.undo));
        self.restore.inspect(|restore| restore(raw));
    }
}

fn tell(session: &Session, commands: &[Command]) {
    commands.iter().for_each(|(method, params)| session.tell(method, params.clone()));
}

/// In the order in which they were first set.
#[derive(Default)]
pub struct Ledger(Vec<Setting>);

impl Ledger {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|setting| setting.key == key)
    }

    /// Those whose key starts with `group`.
    pub fn labels(&self, group: &str) -> Vec<String> {
        self.0
            .iter()
            .filter(|setting| setting.key.starts_with(group))
            .filter_map(|setting| setting.label.clone())
            .collect()
    }

    /// The last first, as they must be undone.
    pub fn take(&mut self, is_meant: impl Fn(&str) -> bool) -> Vec<Setting> {
        let mut taken: Vec<_> = self.0.extract_if(.., |setting| is_meant(&setting.key)).collect();
        taken.reverse();
        taken
    }

    /// For a setting whose reply tells how to undo it.
    pub fn add_undo(&mut self, key: &str, method: &'static str, params: Value) {
        self.0
            .iter_mut()
            .filter(|setting| setting.key == key)
            .for_each(|setting| setting.undo.push((method, params.clone())));
    }

    pub fn relabel(&mut self, key: &str, label: &str) {
        self.0.iter_mut().filter(|setting| setting.key == key).for_each(|setting| setting.label = Some(label.into()));
    }

    /// Gives the one that it replaces.
    fn put(&mut self, setting: Setting) -> Option<Setting> {
        match self.0.iter_mut().find(|known| known.key == setting.key) {
            Some(known) => Some(std::mem::replace(known, setting)),
            None => {
                self.0.push(setting);
                None
            }
        }
    }

    /// Drops those that ended with a session's document.
    pub fn forget_document(&mut self, session: &str) {
        self.0.retain(|setting| !matches!(&setting.reach, Reach::Only(only) if &*only.id == session));
    }

    pub fn replay(&self, session: &Session, is_tab: bool, is_worker: bool) {
        let reaches = |setting: &&Setting| match setting.reach {
            Reach::Tab => is_tab,
            Reach::Frames => !is_worker,
            Reach::All => true,
            Reach::Browser | Reach::Only(_) => false,
        };
        self.0.iter().filter(reaches).for_each(|setting| tell(session, &setting.steps));
    }
}

impl Probe {
    /// Gives the replies of the first session. If that refuses, the setting that was there before holds again.
    pub async fn set(&self, setting: Setting) -> Result<Vec<Value>> {
        let replaced = self.state(|state| state.ledger.put(setting.clone()));
        let sessions = setting.sessions(self.raw());
        let first = sessions.first().cloned().unwrap_or_else(|| self.raw().tab_session());
        let asked: Vec<_> = setting.steps.iter().map(|(method, params)| first.ask(method, params.clone())).collect();
        sessions.iter().skip(1).for_each(|session| tell(session, &setting.steps));
        self.tab.even_if_paused(try_join_all(asked)).await.inspect_err(|_| match replaced {
            Some(replaced) => {
                sessions.iter().for_each(|session| tell(session, &replaced.steps));
                self.state(|state| state.ledger.put(replaced));
            }
            None => _ = self.unset(|key| key == setting.key),
        })
    }

    /// Sets it unless its key is set.
    pub async fn ensure(&self, setting: Setting) -> Result<()> {
        if !self.is_set(&setting.key) {
            self.set(setting).await?;
        }
        Ok(())
    }

    /// As `ensure`, for what only adds to the history. That is worth having also of a page that is held or stuck.
    pub async fn offer(&self, setting: Setting) {
        let _ = timeout(OFFER_LIMIT, self.ensure(setting)).await;
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.state(|state| state.ledger.has(key))
    }

    /// Gives the labels of what it has undone.
    pub fn unset(&self, is_meant: impl Fn(&str) -> bool) -> Vec<String> {
        let taken = self.state(|state| state.ledger.take(is_meant));
        taken.iter().for_each(|setting| setting.take_back(self.raw()));
        taken.into_iter().rev().filter_map(|setting| setting.label).collect()
    }

    /// Returns once the page has taken what was sent before.
    pub async fn flush(&self) -> Result<()> {
        match self.is_cdp() {
            true => self.ask("Runtime.getIsolateId", json!({})).await.map(drop),
            false => self.ask("browsingContext.getTree", json!({ "root": self.tab.main_frame() })).await.map(drop),
        }
    }
}
