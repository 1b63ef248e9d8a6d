//! What all agents of a daemon have in common.

use crate::{
    browsers::Browsers,
    ids::Ids,
    user::{
        approvals::Approvals, gate::Grants, journal::Journal, petitions::Petitions, profiles::Profiles, stops::Stops,
        takeover::Takeovers, tickets::Tickets, work::Work,
    },
};
use std::sync::{Arc, OnceLock};
use tabwire_base::{Result, home::Home, settings::LiveSettings};
use tokio::{runtime::Handle, sync::watch};

pub struct Commons {
    pub home: Home,
    /// For work that begins on a browser's own thread.
    pub runtime: Handle,
    pub settings: LiveSettings,
    pub ids: Arc<Ids>,
    pub browsers: Browsers,
    pub grants: Grants,
    pub profiles: Profiles,
    pub approvals: Approvals,
    pub petitions: Petitions,
    pub journal: Journal,
    pub stops: Stops,
    pub takeovers: Takeovers,
    pub tickets: Tickets,
    pub work: Arc<Work>,
    /// Of the daemon's own listener.
    pub port: OnceLock<u16>,
    pub agent_count: watch::Sender<usize>,
    /// Fires when anything changes that the user is shown, or has decided.
    pub changed: watch::Sender<()>,
    /// Fires when the tools, prompts or resources on offer may have changed.
    pub offers: watch::Sender<()>,
}

impl Commons {
    pub fn load(home: Home) -> Result<Arc<Self>> {
        let (ids, work) = (Arc::new(Ids::load(&home)?), Arc::new(Work::load(&home)?));
        Ok(Arc::new(Self {
            browsers: Browsers::new(&home),
            grants: Grants::load(&home)?,
            profiles: Profiles::load(&home, &ids, &work)?,
            approvals: Approvals::default(),
            petitions: Petitions::default(),
            journal: Journal::default(),
            stops: Stops::default(),
            takeovers: Takeovers::default(),
            tickets: Tickets::default(),
            port: OnceLock::new(),
            agent_count: watch::Sender::new(0),
            changed: watch::Sender::new(()),
            offers: watch::Sender::new(()),
            settings: LiveSettings::new(home.clone()),
            runtime: Handle::current(),
            home,
            ids,
            work,
        }))
    }

    pub fn note_change(&self) {
        self.changed.send_replace(());
    }

    /// The first answer of `look`, which is asked anew at each change.
    pub async fn await_change<T>(&self, look: impl Fn() -> Option<T>) -> T {
        let mut changes = self.changed.subscribe();
        loop {
            if let Some(found) = look() {
                return found;
            }
            let _ = changes.changed().await;
        }
    }
}
