//! One tab of an agent, and the calls into its documents.

pub mod activity;
mod log;
mod observer;
mod watchdog;

use crate::{
    Agent,
    turn::Memory,
    view::{line::Line, refs::Refs},
};
use activity::Activity;
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::sync::{Arc, Weak};
use tabwire_base::{
    Error, Result,
    text::{quote, repair_surrogates, short_url},
};
use tabwire_driver::{DocumentId, Element, Page};
use tokio::sync::watch;

pub struct Tab {
    pub id: u64,
    /// Such as `chromium 156, headless`.
    pub browser: String,
    pub(crate) purpose: Purpose,
    pub(crate) page: Arc<dyn Page>,
    pub(crate) activity: watch::Sender<Activity>,
    /// Holding this is having the tab's turn.
    pub(crate) memory: Arc<tokio::sync::Mutex<Memory>>,
    pub(crate) refs: Mutex<Refs>,
    pub(crate) title: Mutex<String>,
    agent: Weak<Agent>,
}

/// Why a tab exists. Only one that the agent opened to work in is what a call without `tab` means.
#[derive(Clone)]
pub(crate) enum Purpose {
    Work,
    /// It is read once and closed.
    Visit,
    Popup {
        opener: Weak<Tab>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    Refusal(Error),
}

impl Tab {
    pub(crate) fn new(agent: &Arc<Agent>, page: Arc<dyn Page>, browser: String, purpose: Purpose) -> Arc<Self> {
        let tab = Arc::new(Self {
            id: agent.ids.next_tab(),
            browser,
            purpose,
            activity: watch::Sender::new(Activity::new(page.main_frame())),
            page,
            memory: Arc::default(),
            refs: Mutex::new(Refs::new(agent.ids.clone())),
            title: Mutex::default(),
            agent: Arc::downgrade(agent),
        });
        tab.page.observe(Arc::new(observer::Follower(Arc::downgrade(&tab))));
        tab
    }

    /// The first line of a view.
    pub fn heading(&self) -> String {
        let url = self.activity.borrow().url.clone();
        self.heading_with(&self.title.lock(), &url)
    }

    pub(crate) fn heading_with(&self, title: &str, url: &str) -> String {
        format!("t{} {} {}", self.id, quote(title, 200), short_url(url))
    }

    pub(crate) fn is_popup(&self) -> bool {
        matches!(self.purpose, Purpose::Popup { .. })
    }

    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self.purpose, Purpose::Visit)
    }

    fn opener(&self) -> Option<Arc<Self>> {
        if let Purpose::Popup { opener } = &self.purpose { opener.upgrade() } else { None }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.activity.borrow().is_closed
    }

    pub(crate) fn element_of(&self, number: u64) -> Option<Element> {
        self.refs.lock().element(number)
    }

    /// Text from the page script, with its controls as refs.
    pub(crate) fn spell(&self, document: &DocumentId, encoded: &str) -> String {
        Line::phrase(document, encoded).render(&mut self.refs.lock(), false)
    }

    /// Calls the page script under the watchdog.
    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        method: &str,
        argument: Value,
    ) -> Result<T> {
        self.watched(document, self.call_unwatched(document, method, argument)).await
    }

    pub(crate) async fn call_unwatched<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        method: &str,
        argument: Value,
    ) -> Result<T> {
        let mut json = self.page.call(document, method, argument).await?.into_bytes();
        repair_surrogates(&mut json);
        match serde_json::from_slice(&json).map_err(Error::internal)? {
            Answer::Value(value) => Ok(value),
            Answer::Refusal(error) => Err(Error { what: self.spell(document, &error.what), ..error }),
        }
    }

    /// Calls a method whose argument names an element, along with `more`.
    pub(crate) async fn call_on<T: DeserializeOwned>(
        &self,
        element: &Element,
        method: &str,
        mut more: Value,
    ) -> Result<T> {
        more["id"] = element.id.into();
        self.call(&element.document, method, more).await
    }
}
