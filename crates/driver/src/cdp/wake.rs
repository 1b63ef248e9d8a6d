//! Attaching to a tab that is already running, and learning what is in it.

use super::{
    connection::Session,
    events::Frame,
    tab::{State, Tab},
};
use crate::{Event, FrameId};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tabwire_base::Result;
use tokio::time::timeout;

/// One stuck frame must not keep the tab from being used.
const FRAMES_LIMIT: Duration = Duration::from_secs(2);

/// The fields that these commands' replies use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Reply {
    target_id: FrameId,
    viewport: Option<(u32, u32)>,
    frame_tree: FrameTree,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct FrameTree {
    frame: Frame,
    child_frames: Vec<FrameTree>,
}

impl Tab {
    pub fn is_awake(&self) -> bool {
        !self.state.lock().sessions.is_empty()
    }

    pub async fn attach(&self) -> Result<()> {
        let _waking = self.waking.lock().await;
        let Some(tab) = self.this.upgrade().filter(|_| !self.is_awake()) else { return Ok(()) };
        let wake = move |Reply { target_id, viewport, .. }| {
            // A call that gave up waiting may have asked too.
            tab.fall_asleep();
            tab.state.lock().main_frame = target_id.clone();
            tab.emit(Event::Woke { main_frame: target_id });
            viewport.into_iter().for_each(|size| tab.resize(size));
            tab.state.lock().is_undrawn = viewport.is_some();
            tab.prepare(&tab.session, true);
            tab.force_frame();
        };
        if self.key.is_some() {
            self.session.ask_then("Tabwire.attach", json!({}), wake).await?;
        } else {
            let target_id = self.state.lock().main_frame.clone();
            wake(Reply { target_id, ..Reply::default() });
        }
        let surveys = || std::mem::take(&mut self.state.lock().surveys);
        join_all(surveys()).await;
        let rest = async {
            while !join_all(surveys()).await.is_empty() {}
            let unhooked: Vec<_> = {
                let state = self.state.lock();
                state.worlds.keys().filter(|document| !state.hooked.contains(*document)).cloned().collect()
            };
            join_all(unhooked.iter().map(|document| self.reveal_listeners(document))).await;
        };
        let _ = timeout(FRAMES_LIMIT, rest).await;
        Ok(())
    }

    /// A page takes no input before its first frame, and only a screenshot gets one from a tab that is not drawn.
    pub fn force_frame(&self) {
        if self.state.lock().is_undrawn {
            self.session.tell("Page.captureScreenshot", json!({ "format": "jpeg", "quality": 1 }));
        }
    }

    pub fn fall_asleep(&self) {
        let sessions = {
            let mut state = self.state.lock();
            if state.sessions.is_empty() {
                return;
            }
            let hooked = state.worlds.keys().cloned().collect();
            let asleep = State {
                main_frame: state.main_frame.clone(),
                domains: state.domains.clone(),
                hooked,
                ..State::default()
            };
            let State { sessions, workers, .. } = std::mem::replace(&mut *state, asleep);
            [sessions, workers].concat()
        };
        self.emit(Event::Asleep);
        for session in sessions {
            if let Some(browser) = self.browser.upgrade().filter(|_| session.id != self.session.id) {
                browser.tabs.lock().remove(&session.id);
            }
            self.root.connection.abandon(&session.id);
        }
    }

    /// Tells the observer of the frames that a session has already.
    pub fn survey(&self, session: &Session) {
        let Some(tab) = self.this.upgrade() else { return };
        let surveyed =
            session.ask_then("Page.getFrameTree", json!({}), move |reply: Reply| tab.announce(reply.frame_tree));
        self.state.lock().surveys.push(Box::pin(surveyed));
    }

    fn announce(&self, FrameTree { frame, child_frames }: FrameTree) {
        if let Some(parent) = frame.parent_id.clone() {
            self.state.lock().frames.insert(frame.id.clone());
            self.emit(Event::FrameAttached { frame: frame.id.clone(), parent });
        }
        let Some((url, failed)) = self.place_in_reach(&frame) else { return };
        self.emit(Event::Found { frame: frame.id, url, failed });
        child_frames.into_iter().for_each(|child| self.announce(child));
    }
}
