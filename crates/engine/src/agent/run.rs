//! What an agent has built up in the user's browsers, in the form in which it outlasts the daemon.

use super::{Agent, consent::Leave, jobs::Job};
use crate::tab::{Lease, Purpose};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Weak};
use tabwire_base::{link::Client, site::Domains};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub leave: Vec<Leave>,
    pub jobs: Vec<Job>,
    /// For its new tabs.
    pub domains: Domains,
    /// The tabs that the user took back, so that a later call can be told so.
    pub revoked: Vec<u64>,
    pub has_untold_revocation: bool,
}

impl Standing {
    pub fn is_empty(&self) -> bool {
        self.leave.is_empty() && self.jobs.is_empty() && self.domains.is_open() && self.revoked.is_empty()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub client: Client,
    standing: Standing,
    tabs: Vec<Claim>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Claim {
    tab: u64,
    is_popup: bool,
    job: Option<u64>,
    domains: Domains,
}

impl Agent {
    pub(crate) fn save(&self) {
        let work = &self.commons.work;
        let current = || {
            let claim = |tab: &Arc<crate::Tab>| {
                let Lease { job, domains, .. } = tab.lease.lock().clone();
                tab.profile().map(|_| Claim { tab: tab.id, is_popup: tab.is_popup(), job, domains })
            };
            let (tabs, standing): (Vec<_>, _) =
                (self.tabs().iter().filter_map(claim).collect(), self.standing.lock().clone());
            let client = Client { name: self.name(), ..self.surroundings().client.clone() };
            (!tabs.is_empty() || !standing.is_empty()).then_some(Run { client, standing, tabs })
        };
        if current().is_some() || work.read(|work| work.agents.contains_key(&self.key)) {
            work.change(|work| match current() {
                Some(run) => drop(work.agents.insert(self.key.clone(), run)),
                None => drop(work.agents.remove(&self.key)),
            });
        }
        self.commons.note_change();
    }

    pub(crate) fn take_up(self: &Arc<Self>, run: Run) {
        *self.standing.lock() = run.standing;
        let known: Vec<_> = self.commons.profiles.all().iter().flat_map(|profile| profile.tabs()).collect();
        for Claim { tab, is_popup, job, domains } in run.tabs {
            let Some(tab) = known.iter().find(|known| known.id == tab) else { continue };
            let purpose = if is_popup { Purpose::Popup { opener: Weak::new() } } else { Purpose::Work };
            *tab.lease.lock() = Lease { holder: Arc::downgrade(self), purpose, job, domains };
            self.tabs.lock().push(tab.clone());
        }
    }
}
