//! What the driver remembers about one tab, and the delivery of its events.

use super::connection::{Session, page_changed};
use crate::{DocumentId, Event, FrameId, Observer};
use parking_lot::Mutex;
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};
use tabwire_base::Result;

/// A tab that nobody takes over must not collect events for ever.
const EARLY_EVENTS: usize = 1000;

pub struct Tab {
    pub root: Session,
    pub session: Session,
    /// Also the id of the tab's target.
    pub main_frame: FrameId,
    pub state: Mutex<State>,
    audience: Mutex<Audience>,
}

#[derive(Default)]
pub struct State {
    pub frames: HashSet<FrameId>,
    pub worlds: HashMap<DocumentId, World>,
    /// Each frame's own world, by its context's unique id and number.
    pub main_worlds: HashMap<FrameId, (String, i64)>,
    /// The frame and node of the last file chooser.
    pub chooser: Option<(FrameId, i64)>,
    /// What a native drag carries, once the page has begun one.
    pub dragged: Option<Value>,
    pub drag_has_entered: bool,
}

/// The isolated world of one document.
#[derive(Clone)]
pub struct World {
    pub session: Session,
    pub frame: FrameId,
    pub context: i64,
}

enum Audience {
    Awaited(Vec<Event>),
    Present(Arc<dyn Observer>),
}

impl Tab {
    pub fn new(root: Session, session: Session, main_frame: FrameId) -> Arc<Self> {
        Arc::new(Self {
            root,
            session,
            main_frame,
            state: Mutex::default(),
            audience: Mutex::new(Audience::Awaited(Vec::new())),
        })
    }

    pub fn set_observer(&self, observer: &Arc<dyn Observer>) {
        let mut audience = self.audience.lock();
        if let Audience::Awaited(early) = std::mem::replace(&mut *audience, Audience::Present(observer.clone())) {
            early.into_iter().for_each(|event| observer.on_event(event));
        }
    }

    pub fn emit(&self, event: Event) {
        match &mut *self.audience.lock() {
            Audience::Present(observer) => observer.on_event(event),
            Audience::Awaited(early) if early.len() < EARLY_EVENTS => early.push(event),
            Audience::Awaited(_) => {}
        }
    }

    pub fn may_load_file(&self, url: &str) -> bool {
        matches!(&*self.audience.lock(), Audience::Present(observer) if observer.may_load_file(url))
    }

    pub fn has_frame(&self, frame: &str) -> bool {
        &*self.main_frame == frame || self.state.lock().frames.contains(frame)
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
        if session == &*self.session.id {
            self.emit(Event::Closed);
        }
        self.forget_worlds(|_, world| &*world.session.id == session);
    }
}
