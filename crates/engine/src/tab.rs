//! One tab, who holds it, and the calls into its documents.

pub mod activity;
mod carry;
pub mod history;
mod log;
mod observer;
mod rest;
mod watchdog;

use crate::{
    Agent,
    browsers::jar::Jar,
    ids::Ids,
    turn::Memory,
    user::{gate::Gate, profile::Profile},
    view::{line::Line, refs::Refs},
};
use activity::Activity;
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::sync::{Arc, Weak};
use tabwire_base::{
    Code, Error, Result,
    site::{Domains, Site},
    text::{quote, repair_surrogates, short_url},
};
use tabwire_driver::{DocumentId, Element, Holder, Kind, Page};
use tokio::sync::watch;

pub struct Tab {
    pub id: u64,
    pub(crate) place: Place,
    pub(crate) lease: Mutex<Lease>,
    /// Set while the user shares it.
    pub(crate) share: Mutex<Option<Share>>,
    pub(crate) rest: Mutex<rest::Rest>,
    pub(crate) page: Arc<dyn Page>,
    pub(crate) activity: watch::Sender<Activity>,
    /// Holding this is having the tab's turn.
    pub(crate) memory: Arc<tokio::sync::Mutex<Memory>>,
    pub(crate) refs: Mutex<Refs>,
    /// Held for each picture. Chromium changes the viewport for one, so two at once would spoil each other.
    pub(crate) camera: tokio::sync::Mutex<()>,
    pub(crate) title: Mutex<String>,
    pub(crate) web_tools: Mutex<Vec<Arc<crate::WebTool>>>,
    history: Mutex<history::History>,
}

#[derive(Clone)]
pub enum Place {
    /// A browser that tabwire has launched or attached to.
    Driven(Arc<Jar>),
    Users(Arc<Profile>),
}

impl Place {
    /// Whether tabs in both have the same cookies.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Driven(one), Self::Driven(other)) => Arc::ptr_eq(one, other),
            (Self::Users(one), Self::Users(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    pub fn gate(&self) -> Option<Gate> {
        match self {
            Self::Driven(jar) => jar.running.gate(),
            Self::Users(profile) => Some(Gate::Paired(profile.clone())),
        }
    }

    pub async fn open_page(&self, holder: &Holder) -> Result<Arc<dyn Page>> {
        match self {
            Self::Users(profile) => profile.await_link().await.map(|()| &profile.relay)?.open_page(holder).await,
            Self::Driven(jar) => {
                let page = jar.open_page().await?;
                page.hold(holder).await.inspect_err(|_| page.close(false)).map(|()| page)
            }
        }
    }
}

/// The one agent that may act in a tab, and its terms.
#[derive(Clone, Default)]
pub(crate) struct Lease {
    pub holder: Weak<Agent>,
    pub purpose: Purpose,
    pub job: Option<u64>,
    /// The agent's own lists.
    pub domains: Domains,
}

pub(crate) struct Share {
    /// The one that sharing the tab has allowed.
    pub site: Option<Site>,
}

/// Why a tab exists. Only one that the agent opened to work in is what a call without `tab` means.
#[derive(Clone, Default)]
pub(crate) enum Purpose {
    #[default]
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
    pub(crate) fn new(ids: &Arc<Ids>, id: u64, page: Arc<dyn Page>, place: Place, lease: Lease) -> Arc<Self> {
        let tab = Arc::new(Self {
            id,
            activity: watch::Sender::new(Activity::new(page.main_frame(), page.key().is_some())),
            place,
            lease: Mutex::new(lease),
            share: Mutex::default(),
            rest: Mutex::default(),
            page,
            memory: Arc::default(),
            refs: Mutex::new(Refs::new(ids.clone())),
            camera: Default::default(),
            title: Mutex::default(),
            web_tools: Mutex::default(),
            history: Mutex::default(),
        });
        tab.page.observe(Arc::new(observer::Follower(Arc::downgrade(&tab))));
        tab
    }

    /// Set in a paired browser.
    pub(crate) fn profile(&self) -> Option<&Arc<Profile>> {
        if let Place::Users(profile) = &self.place { Some(profile) } else { None }
    }

    /// Set in any other.
    pub(crate) fn jar(&self) -> Option<&Arc<Jar>> {
        if let Place::Driven(jar) = &self.place { Some(jar) } else { None }
    }

    /// Set where agents need leave for each site.
    pub(crate) fn gate(&self) -> Option<Gate> {
        self.place.gate()
    }

    /// Whether the user may be at work in its browser, with their own focus and clipboard.
    pub(crate) fn is_beside_user(&self) -> bool {
        self.profile().is_some() || (self.page.kind() == Kind::Attached && self.gate().is_some())
    }

    pub fn browser(&self) -> String {
        match &self.place {
            Place::Driven(jar) => jar.describe(),
            Place::Users(profile) => format!("{}, the user's own", profile.name()),
        }
    }

    pub fn holder(&self) -> Option<Arc<Agent>> {
        self.lease.lock().holder.upgrade()
    }

    pub fn is_held_by(&self, agent: &Agent) -> bool {
        std::ptr::eq(self.lease.lock().holder.as_ptr(), agent)
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.share.lock().is_some()
    }

    /// Ends its lease. Unless it is shared, that puts it out of reach.
    pub(crate) fn release(&self) {
        self.end_inspection();
        *self.lease.lock() = Lease::default();
        self.activity.send_modify(Activity::forget_log);
        self.page.release();
        if let (Some(profile), Some(key), false) = (self.profile(), self.page.key(), self.is_shared()) {
            profile.remove(key, false);
        }
    }

    pub(crate) async fn refresh_title(&self) -> Result<()> {
        let Some(document) = self.activity.borrow().main_document() else { return Ok(()) };
        let title = self.call(&document, "title", Value::Null).await?;
        *self.title.lock() = title;
        Ok(())
    }

    pub(crate) fn heading_with(&self, title: &str, url: &str) -> String {
        format!("t{} {} {}", self.id, quote(title, 200), short_url(url))
    }

    pub fn is_popup(&self) -> bool {
        matches!(self.lease.lock().purpose, Purpose::Popup { .. })
    }

    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self.lease.lock().purpose, Purpose::Visit)
    }

    /// Its id, then those of the tabs that opened it.
    pub(crate) fn lineage(&self) -> Vec<u64> {
        let openers = std::iter::successors(self.opener(), |tab| tab.opener());
        [self.id].into_iter().chain(openers.map(|tab| tab.id)).collect()
    }

    fn opener(&self) -> Option<Arc<Self>> {
        if let Purpose::Popup { opener } = &self.lease.lock().purpose { opener.upgrade() } else { None }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.activity.borrow().is_closed
    }

    pub(crate) fn element_of(&self, number: u64) -> Option<Element> {
        self.refs.lock().element(number)
    }

    /// Text from the page script, with its controls as refs.
    pub fn spell(&self, document: &DocumentId, encoded: &str) -> String {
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

pub(crate) fn revoked(tab: u64) -> Error {
    let what = format!("the user has stopped your work in t{tab} and taken the tab back");
    Error::new(Code::Stopped, what, "tell the user, and do not go on until they say so")
}
