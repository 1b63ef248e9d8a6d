//! Pages that publish tools, resources and prompts through the web library.

mod admission;
mod call;
mod connection;
mod entries;
mod entry;
mod origins;
mod page;
mod requests;
mod template;
mod wire;

pub use requests::{Completing, Wanted};
pub use wire::MESSAGE_BYTES;

use crate::SiteTool;
use admission::Door;
use entry::{Entry, Kind, Offer};
use origins::Origins;
use page::Page;
use parking_lot::Mutex;
use serde_json::Value;
use std::{collections::HashSet, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    apps::{AppOrder, Origin, OriginStatus},
    link::Answer,
};
use tabwire_engine::{Agent, Engine};
use tokio::sync::{Semaphore, broadcast};

pub const LIBRARY: &str = include_str!("../web/tabwire.js");
const MOST_CALLS: usize = 64;
const QUEUED_UPDATES: usize = 256;

/// An entry, with its page.
type Offered = (Arc<Page>, Arc<Entry>);

pub struct Apps {
    engine: Arc<Engine>,
    origins: Origins,
    door: Door,
    /// The oldest comes first.
    pages: Mutex<Vec<Arc<Page>>>,
    calls: Semaphore,
    /// The URI of each resource that has changed.
    updates: broadcast::Sender<String>,
    /// Whether a name is one of tabwire's own tools'.
    is_own: fn(&str) -> bool,
}

impl Apps {
    pub fn load(engine: &Arc<Engine>, is_own: fn(&str) -> bool) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            origins: Origins::load(engine.home())?,
            engine: engine.clone(),
            door: Door::default(),
            pages: Mutex::default(),
            calls: Semaphore::new(MOST_CALLS),
            updates: broadcast::Sender::new(QUEUED_UPDATES),
            is_own,
        }))
    }

    pub fn updates(&self) -> broadcast::Receiver<String> {
        self.updates.subscribe()
    }

    /// All that the agent may know of.
    fn offered(&self, agent: &Agent, kind: Kind) -> Vec<Offered> {
        self.gather(agent, |page| page.entries.lock().of_kind(kind)).collect()
    }

    /// One for each page that has it.
    fn offered_as(&self, agent: &Agent, kind: Kind, name: &str) -> Vec<Offered> {
        self.gather(agent, |page| page.entries.lock().named(kind, name).into_iter().collect()).collect()
    }

    /// A page is looked at only once its turn has come.
    fn gather(&self, agent: &Agent, pick: impl Fn(&Page) -> Vec<Arc<Entry>>) -> impl Iterator<Item = Offered> {
        let pages = self.pages.lock().clone();
        pages.into_iter().flat_map(move |page| {
            let mut entries = pick(&page);
            if !entries.is_empty() && (page.ended.is_cancelled() || !agent.permits(&page.origin.url())) {
                entries.clear();
            }
            entries.into_iter().map(move |entry| (page.clone(), entry))
        })
    }

    pub(crate) fn tools(&self, agent: &Agent, only_unprefixed: bool) -> impl Iterator<Item = Arc<SiteTool>> {
        let pick = move |page: &Page| match only_unprefixed && !page.is_unprefixed {
            true => Vec::new(),
            false => page.entries.lock().of_kind(Kind::Tool),
        };
        self.gather(agent, pick).filter_map(|(_, entry)| entry.tool().cloned())
    }

    pub(crate) fn tool(&self, agent: &Agent, name: &str) -> Option<Arc<SiteTool>> {
        self.offered_as(agent, Kind::Tool, name).first()?.1.tool().cloned()
    }

    pub(crate) fn all_tools(&self) -> Vec<Arc<SiteTool>> {
        let entries = self.pages.lock().clone().into_iter().flat_map(|page| page.entries.lock().of_kind(Kind::Tool));
        entries.filter_map(|entry| entry.tool().cloned()).collect()
    }

    /// As `resources/list` and `resources/templates/list` have them.
    pub fn resources(&self, agent: &Agent) -> Vec<Value> {
        self.listings(agent, Kind::Resource)
    }

    pub fn prompts(&self, agent: &Agent) -> Vec<Value> {
        self.listings(agent, Kind::Prompt)
    }

    /// The serial numbers of the prompts and of the resources.
    pub fn registrations(&self, agent: &Agent) -> [Vec<u64>; 2] {
        [Kind::Prompt, Kind::Resource]
            .map(|kind| self.offered(agent, kind).iter().map(|(_, entry)| entry.serial).collect())
    }

    fn listings(&self, agent: &Agent, kind: Kind) -> Vec<Value> {
        let mut seen = HashSet::new();
        let entries = self.offered(agent, kind).into_iter().filter(|(_, entry)| seen.insert(entry.name.clone()));
        let listing = |(_, entry): (_, Arc<Entry>)| match &entry.offer {
            Offer::Resource { listing, .. } | Offer::Prompt { listing } => Some(listing.clone()),
            Offer::Tool { .. } => None,
        };
        entries.filter_map(listing).collect()
    }

    pub fn obey(&self, order: AppOrder) -> Result<Answer> {
        match order {
            AppOrder::List => return Ok(Answer::Apps(self.status())),
            AppOrder::Pair(origin) => return Ok(Answer::Secret(self.door.invite(origin))),
            AppOrder::Allow(origin) => self.origins.approve(&origin)?,
            AppOrder::Revoke(origin) => self.revoke(&origin)?,
        }
        self.engine.note_new_offers();
        Ok(Answer::Ready)
    }

    fn revoke(&self, origin: &Origin) -> Result<()> {
        if self.engine.settings()?.apps.origins.contains(origin) {
            return Err(Error::bad_argument(
                format!("the settings allow {origin}"),
                "take it from origins under [apps]",
            ));
        }
        let had_leave = self.origins.revoke(origin)? | self.door.revoke(origin);
        let pages = self.pages.lock().clone();
        let ended = pages.iter().filter(|page| page.origin == *origin).inspect(|page| page.ended.cancel()).count();
        let unknown = || Error::new(Code::NotFound, format!("{origin} is not approved"), "see `tabwire apps`");
        (had_leave || ended > 0).then_some(()).ok_or_else(unknown)
    }

    pub fn status(&self) -> Vec<OriginStatus> {
        let (pages, approved) = (self.pages.lock().clone(), self.origins.approved());
        let mut all = approved.clone();
        all.extend(pages.iter().map(|page| page.origin.clone()));
        let describe = |origin: Origin| OriginStatus {
            approved: approved.contains(&origin),
            pages: pages.iter().filter(|page| page.origin == origin).map(|page| page.status()).collect(),
            origin,
        };
        all.into_iter().map(describe).collect()
    }
}
