//! What the driver remembers about one tab, and the delivery of its events.

use super::{
    browser::{Browser, Tenure},
    connection::{Session, page_changed},
};
use crate::{DocumentId, Event, FrameId, TabKey, audience::Audience};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
};
use tabwire_base::{Result, site::Domains};

pub struct Tab {
    pub root: Session,
    pub session: Session,
    /// Set in the user's browser, where the debugger comes and goes.
    pub key: Option<TabKey>,
    pub tenure: Tenure,
    /// Someone else opened it, in a browser that tabwire has attached to.
    pub is_found: bool,
    pub browser: Weak<Browser>,
    pub this: Weak<Self>,
    /// Held while the debugger is being attached.
    pub waking: tokio::sync::Mutex<()>,
    pub state: Mutex<State>,
    pub audience: Audience,
}

#[derive(Default)]
pub struct State {
    /// Also the id of the tab's target.
    pub main_frame: FrameId,
    pub frames: HashSet<FrameId>,
    /// The tab's own, and those of its frames in other processes.
    pub sessions: Vec<Session>,
    pub workers: Vec<Session>,
    pub domains: Domains,
    /// Each with the session that knows it by that name.
    pub fence_scripts: Vec<(Session, String)>,
    /// An agent acts here, so file choosers are kept from the user.
    pub is_driven: bool,
    /// It has not been shown since the browser restored or discarded it.
    pub is_undrawn: bool,
    /// The replies that tell of documents which were there before the debugger.
    pub surveys: Vec<BoxFuture<'static, Result<()>>>,
    /// The documents that already had the hook when the debugger left.
    pub hooked: HashSet<DocumentId>,
    pub worlds: HashMap<DocumentId, World>,
    /// Each frame's own world, by its context's unique id and number.
    pub main_worlds: HashMap<FrameId, (String, i64)>,
    /// The frame and node of the last file chooser.
    pub chooser: Option<(FrameId, i64)>,
    /// What a native drag carries, once the page has begun one.
    pub dragged: Option<Value>,
    pub drag_has_entered: bool,
    pub serves_blanks: bool,
}

/// The isolated world of one document.
#[derive(Clone)]
pub struct World {
    pub session: Session,
    pub frame: FrameId,
    pub context: i64,
}

impl Tab {
    pub fn new(
        browser: &Arc<Browser>,
        session: Session,
        main_frame: FrameId,
        key: Option<TabKey>,
        is_found: bool,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            root: browser.root.clone(),
            session,
            key,
            tenure: browser.tenure,
            is_found,
            browser: Arc::downgrade(browser),
            this: this.clone(),
            waking: tokio::sync::Mutex::default(),
            state: Mutex::new(State { main_frame, is_driven: key.is_none() && !is_found, ..State::default() }),
            audience: Audience::default(),
        })
    }

    pub fn emit(&self, event: Event) {
        self.audience.emit(event);
    }

    pub fn has_frame(&self, frame: &str) -> bool {
        let state = self.state.lock();
        &*state.main_frame == frame || state.frames.contains(frame)
    }

    pub fn world(&self, document: &DocumentId) -> Result<World> {
        self.state.lock().worlds.get(document).cloned().ok_or_else(page_changed)
    }

    pub fn forget_worlds(&self, is_gone: impl Fn(&DocumentId, &World) -> bool) {
        let gone: Vec<_> = self.state.lock().worlds.extract_if(|document, world| is_gone(document, world)).collect();
        for (document, _) in gone {
            self.emit(Event::DocumentGone { document });
        }
    }

    pub fn detached(&self, session: &str) {
        {
            let State { sessions, workers, .. } = &mut *self.state.lock();
            [sessions, workers].into_iter().for_each(|list| list.retain(|known| &*known.id != session));
        }
        if session == &*self.session.id {
            self.emit(Event::Closed);
        }
        self.forget_worlds(|_, world| &*world.session.id == session);
    }
}
