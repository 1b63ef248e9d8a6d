//! A tab of the user's browser has the debugger on it only while it is used.

use super::Tab;
use crate::Agent;
use futures_util::future::join_all;
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result};
use tokio::time::{Instant, sleep_until, timeout};

/// A page that is stuck or still waits for its server can be left or closed after this long.
const WAKE_LIMIT: Duration = Duration::from_secs(4);
const FRAME_LIMIT: Duration = Duration::from_millis(1500);
const RECALL_LIMIT: Duration = Duration::from_secs(2);

pub struct Rest {
    pub last_turn: Instant,
    pub last_held_turn: Instant,
    is_due: bool,
}

impl Default for Rest {
    fn default() -> Self {
        Self { last_turn: Instant::now(), last_held_turn: Instant::now(), is_due: false }
    }
}

impl Tab {
    pub(crate) async fn await_link(&self) -> Result<()> {
        match self.profile() {
            Some(profile) if !self.is_closed() => profile.await_link().await,
            _ => Ok(()),
        }
    }

    pub(crate) fn is_asleep(&self) -> bool {
        self.activity.borrow().is_asleep
    }

    /// The browser has taken it off in the middle of a call, while the link to the extension holds.
    pub(crate) fn has_lost_debugger(&self) -> bool {
        self.is_asleep() && !self.is_closed() && self.profile().is_some_and(|profile| profile.is_connected())
    }

    /// A page that seems to have changed may only have lost the debugger, which is no outcome of a call.
    pub(crate) fn unless_cut_off(&self, error: Error) -> Error {
        if error.code != Code::PageChanged || !self.is_asleep() || self.is_closed() {
            return error;
        }
        let cause = if self.has_lost_debugger() { ", as when another extension puts a frame into a page" } else { "" };
        let what = format!("the debugger came off t{}{cause}; the call may or may not have taken effect", self.id);
        Error::new(Code::Disconnected, what, "take a browser_snapshot to see where it stands")
    }

    pub(crate) async fn wake(self: &Arc<Self>, agent: &Agent) -> Result<()> {
        let was_asleep = self.is_asleep();
        self.await_link().await?;
        if self.is_closed() {
            return Ok(());
        }
        if self.profile().is_some() {
            self.rest_when_idle(Duration::from_secs(agent.surroundings().settings.extension.detach_seconds.into()));
        }
        let waking = async {
            loop {
                match self.page.wake(self.is_held_by(agent)).await {
                    // Another foreign frame has come meanwhile.
                    Err(Error { code: Code::PageChanged, .. }) if self.has_lost_debugger() => {}
                    woken => return woken,
                }
            }
        };
        match timeout(WAKE_LIMIT, self.unless_blocked(waking)).await {
            Ok(Ok(())) if was_asleep => self.sort_refs(agent).await,
            Ok(Err(error)) if self.is_asleep() => return Err(error),
            Err(_) if self.is_asleep() => {
                let what =
                    format!("t{} did not wake; the browser may have put it away, and it is slow to load", self.id);
                return Err(Error::new(Code::Timeout, what, "try again"));
            }
            _ => {}
        }
        Ok(())
    }

    /// A screenshot of a tab that the browser does not draw would never come.
    pub(crate) async fn while_drawn<T>(&self, capture: impl Future<Output = Result<T>>) -> Result<T> {
        let undrawn = async {
            sleep_until(Instant::now() + FRAME_LIMIT).await;
            let document = self.activity.borrow().main_document()?;
            let is_drawn: bool = self
                .call_unwatched(&document, "nextFrame", json!({ "limit": FRAME_LIMIT.as_millis() as u64 }))
                .await
                .ok()?;
            (!is_drawn).then_some(())
        };
        tokio::select! {
            result = capture => result,
            Some(()) = undrawn, if self.is_beside_user() => {
                let what = format!("the browser does not draw t{}, as with a tab that it had put away and has not shown since", self.id);
                Err(Error::new(Code::Hidden, what, "read it as text, or show it once with browser_tabs"))
            }
        }
    }

    /// Drops the refs of documents that went while it slept, and recalls those that an earlier daemon gave out.
    async fn sort_refs(&self, agent: &Agent) {
        let documents = self.activity.borrow().documents();
        self.refs.lock().keep_only(&documents);
        if !std::mem::take(&mut self.refs.lock().is_to_recall) {
            return;
        }
        let era = json!({ "era": agent.commons.work.read(|work| work.era.clone()) });
        let recalled = documents.iter().map(|document| async {
            let kept = self.call_unwatched(document, "keptRefs", era.clone()).await;
            self.refs.lock().recall(document, kept.unwrap_or_default());
        });
        let _ = timeout(RECALL_LIMIT, join_all(recalled)).await;
    }

    /// A dialog could not be answered by a debugger that came back later. True if it rests.
    pub(crate) fn rest_unless_held_up(&self) -> bool {
        let is_free = self.activity.borrow().dialog.is_none();
        if is_free {
            self.page.rest();
        }
        is_free
    }

    fn rest_when_idle(self: &Arc<Self>, limit: Duration) {
        if std::mem::replace(&mut self.rest.lock().is_due, true) {
            return;
        }
        let (tab, limit) = (self.clone(), limit.max(Duration::from_secs(1)));
        tokio::spawn(async move {
            let mut due = Instant::now() + limit;
            while !tab.is_closed() {
                sleep_until(due).await;
                let _turn = tab.memory.lock().await;
                due = tab.rest.lock().last_turn + limit;
                if due > Instant::now() {
                    continue;
                }
                if !tab.is_inspected() && tab.rest_unless_held_up() {
                    return tab.rest.lock().is_due = false;
                }
                due = Instant::now() + limit;
            }
        });
    }
}
