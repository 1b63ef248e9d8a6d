//! What the driver remembers about one tab.

use super::{browser::Browser, events::CHROMIUM_ERROR_PAGE};
use crate::{
    DocumentId, Event, FrameId, Kind, Point,
    audience::Audience,
    connection::{Session, page_changed},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
};
use tabwire_base::{Result, site::Domains};
use tokio::sync::watch;

pub struct Tab {
    /// Also the id of its main frame.
    pub id: FrameId,
    /// Its commands fail when the tab closes.
    pub session: Session,
    pub kind: Kind,
    pub is_firefox: bool,
    pub user_context: String,
    pub browser: Weak<Browser>,
    pub state: Mutex<State>,
    pub audience: Audience,
    /// The frames whose scripts wait for a dialog.
    held: watch::Sender<HashSet<FrameId>>,
}

#[derive(Default)]
pub struct State {
    pub parents: HashMap<FrameId, FrameId>,
    pub documents: HashMap<DocumentId, FrameId>,
    /// The frames that are past their first, blank document, whose realm the next may inherit.
    pub committed: HashSet<FrameId>,
    pub navigations: HashMap<FrameId, Navigation>,
    pub url: String,
    pub pointer: Point,
    pub is_crashed: bool,
    /// Unset until it has a holder.
    pub domains: Option<Domains>,
    /// The address at which the lists ended the main frame's latest navigation.
    pub barred: Option<String>,
    /// The frame and node of the last file chooser.
    pub chooser: Option<(FrameId, String)>,
    /// Set if it exists only to save what it is sent to.
    pub is_fetching: bool,
    /// Set if its requests are answered with empty pages.
    pub blanks_intercept: Option<Value>,
}

/// Until it commits or comes to nothing.
#[derive(Default)]
pub struct Navigation {
    pub id: Option<String>,
    /// Where redirects have led so far.
    pub url: String,
    /// The end of that request then tells what becomes of it.
    pub has_request: bool,
    pub has_response: bool,
    pub has_failed: bool,
    /// The document that it replaces.
    pub leaves: Option<DocumentId>,
}

impl Tab {
    pub fn new(browser: &Arc<Browser>, id: FrameId, user_context: String) -> Arc<Self> {
        let session = browser.root.connection.session(&id);
        let (state, audience, held) = Default::default();
        Arc::new(Self {
            id,
            session,
            kind: browser.setup.kind,
            is_firefox: browser.setup.is_firefox,
            user_context,
            browser: Arc::downgrade(browser),
            state,
            audience,
            held,
        })
    }

    pub fn emit(&self, event: Event) {
        self.audience.emit(event);
    }

    pub fn browser(&self) -> Result<Arc<Browser>> {
        self.browser.upgrade().ok_or_else(page_changed)
    }

    /// The parameters of a command on the whole tab.
    pub fn with(&self, mut params: Value) -> Value {
        params["context"] = json!(self.id);
        params
    }

    pub fn frame_of(&self, document: &DocumentId) -> Result<FrameId> {
        self.state.lock().documents.get(document).cloned().ok_or_else(page_changed)
    }

    pub fn document_in(&self, frame: &FrameId) -> Result<DocumentId> {
        let state = self.state.lock();
        let found = state.documents.iter().find(|(_, holder)| *holder == frame);
        found.map(|(document, _)| document.clone()).ok_or_else(page_changed)
    }

    pub fn document_ready(&self, frame: FrameId, document: DocumentId, origin: String) {
        if self.frame_of(&document).is_err() {
            // After a move to another process, the old one may be slow to say that its document is gone.
            self.forget_documents(|_, holder| *holder == frame);
            // Chromium tells of no commit for its error pages, nor always for a popup's first page.
            let is_its =
                |navigation: &Navigation| navigation.has_response && navigation.url.starts_with(&format!("{origin}/"));
            let untold =
                self.state.lock().navigations.get(&frame).filter(|_| !self.is_firefox).and_then(|navigation| {
                    navigation
                        .has_failed
                        .then(|| CHROMIUM_ERROR_PAGE.into())
                        .or_else(|| is_its(navigation).then(|| navigation.url.clone()))
                });
            untold.into_iter().for_each(|url| self.emit(self.committed(frame.clone(), url)));
            self.state.lock().documents.insert(document.clone(), frame.clone());
            self.emit(Event::DocumentReady { frame, document, origin });
        }
    }

    pub fn forget_documents(&self, is_gone: impl Fn(&DocumentId, &FrameId) -> bool) {
        let gone: Vec<_> = self.state.lock().documents.extract_if(|document, frame| is_gone(document, frame)).collect();
        for (document, frame) in gone {
            self.set_held(frame, false);
            self.emit(Event::DocumentGone { document: document.clone() });
            self.session.connection.abandon(&document);
        }
    }

    pub fn set_held(&self, frame: FrameId, is_held: bool) {
        self.held.send_if_modified(|frames| if is_held { frames.insert(frame) } else { frames.remove(&frame) });
    }

    /// Returns once no script waits for a dialog.
    pub async fn until_free(&self) {
        let _ = self.held.subscribe().wait_for(HashSet::is_empty).await;
    }

    /// Gives the frame and all those within it.
    pub fn forget_frame(&self, frame: &FrameId) -> Vec<FrameId> {
        let mut state = self.state.lock();
        let mut gone = vec![frame.clone()];
        let mut next = 0;
        while let Some(outer) = gone.get(next).cloned() {
            state.parents.remove(&outer);
            state.navigations.remove(&outer);
            state.committed.remove(&outer);
            self.set_held(outer.clone(), false);
            gone.extend(state.parents.iter().filter(|(_, parent)| **parent == outer).map(|(inner, _)| inner.clone()));
            next += 1;
        }
        gone
    }

    /// Does nothing if another navigation has begun since.
    pub fn stop_navigation(&self, frame: &FrameId, navigation: Option<&str>) {
        let mut state = self.state.lock();
        if state.navigations.get(frame).is_some_and(|current| current.id.as_deref() == navigation) {
            state.navigations.remove(frame);
            drop(state);
            self.emit(Event::LoadingStopped { frame: frame.clone() });
        }
    }

    pub fn closed(&self) {
        let intercept = self.state.lock().blanks_intercept.take();
        intercept.into_iter().for_each(|intercept| self.session.tell("network.removeIntercept", intercept));
        self.emit(Event::Closed);
        self.forget_documents(|_, _| true);
        self.held.send_replace(HashSet::new());
        self.session.connection.abandon(&self.id);
    }
}
