//! One paired browser profile, and its tabs that agents can reach.

use super::work::{BrowserRun, Work};
use crate::{
    Tab,
    browsers::SCRIPTS,
    ids::Ids,
    tab::{Lease, Place, Share},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result, extension::Family, pairing::Secret, site::Site};
use tabwire_driver::{Page, Preferences, Reach, Relay, TabKey};
use tokio::{sync::watch, time::timeout};

/// Long enough for an extension to notice a daemon that has just started.
const AWAY_LIMIT: Duration = Duration::from_secs(8);
const REMEMBERED_UNSHARED: usize = 200;

/// What is stored of a profile.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The extension draws this when it is installed.
    pub install: String,
    pub key: Secret,
    pub name: String,
    pub family: Family,
    pub preferences: Preferences,
    /// Those that are always allowed, and whether with scripts.
    pub sites: BTreeMap<Site, bool>,
}

pub struct Profile {
    pub install: String,
    pub record: Mutex<Record>,
    pub relay: Relay,
    pub link: watch::Sender<Link>,
    /// The browser's run, within which the keys hold.
    run: Mutex<String>,
    tabs: Mutex<BTreeMap<TabKey, Arc<Tab>>>,
    /// The ids of the tabs that the user last stopped sharing.
    pub unshared: Mutex<VecDeque<u64>>,
    ids: Arc<Ids>,
    work: Arc<Work>,
}

#[derive(Default)]
pub struct Link {
    pub is_connected: bool,
    /// Counts connections. Only the latest speaks for the browser.
    pub generation: u64,
    /// The extension has been told to reload, which is tried once.
    pub has_reloaded: bool,
    pub is_outdated: bool,
    pub is_forgotten: bool,
}

impl Profile {
    /// With the tabs that the last daemon knew. They sleep until the browser has said that they are still there.
    pub fn new(record: Record, ids: Arc<Ids>, work: Arc<Work>) -> Arc<Self> {
        let BrowserRun { run, tabs } =
            work.read(|work| work.browsers.get(&record.install).cloned()).unwrap_or_default();
        let profile = Arc::new(Self {
            install: record.install.clone(),
            relay: Relay::new(record.family, SCRIPTS),
            record: Mutex::new(record),
            link: watch::Sender::default(),
            run: Mutex::new(run),
            tabs: Mutex::default(),
            unshared: Mutex::default(),
            ids,
            work,
        });
        for (key, id) in tabs {
            let tab = profile.enlist(id, profile.relay.page(key), Lease::default());
            tab.refs.lock().is_to_recall = true;
        }
        profile
    }

    pub fn name(&self) -> String {
        self.record.lock().name.clone()
    }

    pub fn is_stopped(&self) -> bool {
        self.record.lock().preferences.is_stopped
    }

    pub fn is_in_run(&self, run: &str) -> bool {
        *self.run.lock() == run
    }

    pub fn is_connected(&self) -> bool {
        self.link.borrow().is_connected
    }

    pub fn stopped(&self) -> Error {
        let what = format!("the user has stopped all agents in their browser {}", self.name());
        Error::new(Code::Stopped, what, "tell the user, and do not go on until they say so")
    }

    pub async fn await_link(&self) -> Result<()> {
        // The user may have resumed while no daemon ran.
        let limit = if self.is_stopped() { AWAY_LIMIT / 8 } else { AWAY_LIMIT };
        let _ = timeout(limit, self.link.subscribe().wait_for(|link| link.is_connected)).await;
        if self.is_stopped() {
            return Err(self.stopped());
        }
        self.is_connected().then_some(()).ok_or_else(|| {
            let next = "ask the user to start it, or open a signed-out one with browser_tabs and browser";
            Error::new(Code::NoBrowser, format!("the user's browser {} is not connected", self.name()), next)
        })
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().values().cloned().collect()
    }

    /// Whether the user has allowed the site for every agent, for good or by sharing a tab.
    pub fn allows(&self, site: &Site) -> bool {
        let is_shared_here =
            |tab: &Arc<Tab>| tab.share.lock().as_ref().is_some_and(|share| share.site.as_ref() == Some(site));
        self.record.lock().sites.contains_key(site) || self.tabs().iter().any(is_shared_here)
    }

    /// Takes in a page that has just come into reach.
    pub fn add(self: &Arc<Self>, page: Arc<dyn Page>, lease: Lease) -> Arc<Tab> {
        let tab = self.enlist(self.ids.next_tab(), page, lease);
        self.save();
        tab
    }

    fn enlist(self: &Arc<Self>, id: u64, page: Arc<dyn Page>, lease: Lease) -> Arc<Tab> {
        let key = page.key().unwrap_or_default();
        let tab = Tab::new(&self.ids, id, page, Place::Users(self.clone()), lease);
        self.tabs.lock().insert(key, tab.clone());
        tab
    }

    /// Learns of tabs that have been shared, and of the titles and addresses of those that sleep.
    pub fn learn(self: &Arc<Self>, reach: &Reach) {
        let mut has_grown = false;
        for listed in &reach.tabs {
            let known = self.tabs.lock().get(&listed.id).cloned();
            let new = || {
                listed.is_shared.then(|| self.enlist(self.ids.next_tab(), self.relay.page(listed.id), Lease::default()))
            };
            has_grown |= known.is_none() && listed.is_shared;
            let Some(tab) = known.or_else(new) else { continue };
            *tab.share.lock() =
                listed.is_shared.then(|| Share { site: listed.shared_at.as_deref().and_then(Site::of) });
            if tab.activity.send_if_modified(|activity| activity.learn_address(&listed.url)) {
                tab.title.lock().clone_from(&listed.title);
            }
        }
        if has_grown {
            self.save();
        }
    }

    pub fn remove(&self, key: TabKey, is_revoked: bool) -> Option<Arc<Tab>> {
        let tab = self.tabs.lock().remove(&key)?;
        tab.activity.send_modify(|activity| activity.is_revoked = is_revoked);
        if is_revoked && tab.is_shared() {
            let mut unshared = self.unshared.lock();
            unshared.push_front(tab.id);
            unshared.truncate(REMEMBERED_UNSHARED);
        }
        self.relay.forget(key);
        self.save();
        Some(tab)
    }

    /// Drops the tabs that are not in `reach`. True if this is another run of the browser, which drops all.
    pub fn resume_run(self: &Arc<Self>, run: String, reach: &Reach) -> bool {
        let is_new = std::mem::replace(&mut *self.run.lock(), run.clone()) != run;
        let keys: Vec<_> = self.tabs.lock().keys().copied().collect();
        for key in keys.into_iter().filter(|key| is_new || !reach.tabs.iter().any(|listed| listed.id == *key)) {
            self.remove(key, false);
        }
        self.learn(reach);
        self.save();
        is_new
    }

    fn save(&self) {
        self.work.change(|work| {
            let tabs = self.tabs.lock().iter().map(|(key, tab)| (*key, tab.id)).collect();
            work.browsers.insert(self.install.clone(), BrowserRun { run: self.run.lock().clone(), tabs });
        });
    }
}
