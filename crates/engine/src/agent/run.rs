//! What an agent has built up in the user's browsers, in the form in which it outlasts the daemon.

use super::{Agent, consent::Leave, jobs::Job};
use crate::tab::{Lease, Purpose};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Weak};
use tabwire_base::{
    link::{Client, Lock},
    orders::Question,
    site::Domains,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Standing {
    pub leave: Vec<Leave>,
    pub jobs: Vec<Job>,
    /// Of its tab group.
    pub color: Option<String>,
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
    /// It has a process that lasts between its calls.
    pub is_lasting: bool,
    standing: Standing,
    tabs: Vec<Claim>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Claim {
    tab: u64,
    is_popup: bool,
    job: Option<u64>,
    domains: Domains,
    /// Set while it is with the user.
    question: Option<Question>,
}

impl Agent {
    pub(crate) fn save(&self) {
        let work = &self.commons.work;
        let current = || {
            let claim = |tab: &Arc<crate::Tab>| {
                let Lease { job, domains, .. } = tab.lease.lock().clone();
                let question = self
                    .commons
                    .approvals
                    .find(|asked| asked.answer.is_none() && asked.is_for(tab))
                    .map(|asked| asked.question);
                tab.profile().map(|_| Claim { question, tab: tab.id, is_popup: tab.is_popup(), job, domains })
            };
            let (tabs, standing): (Vec<_>, _) =
                (self.tabs().iter().filter_map(claim).collect(), self.standing.lock().clone());
            let client = Client { name: self.name(), ..self.surroundings().client.clone() };
            (!tabs.is_empty() || !standing.is_empty()).then(|| Run {
                client,
                is_lasting: Lock::is_lasting(&self.commons.home, &self.key),
                standing,
                tabs,
            })
        };
        let has_run = !self.standing.lock().is_empty() || self.tabs().iter().any(|tab| tab.profile().is_some());
        // A deputy's work ends with the daemon.
        if (has_run && self.commission.is_none()) || work.read(|work| work.agents.contains_key(&self.key)) {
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
        for Claim { tab, is_popup, job, domains, question } in run.tabs {
            let Some(tab) = known.iter().find(|known| known.id == tab) else { continue };
            let purpose = if is_popup { Purpose::Popup { opener: Weak::new() } } else { Purpose::Work };
            *tab.lease.lock() = Lease { holder: Arc::downgrade(self), purpose, job, domains };
            self.tabs.lock().push(tab.clone());
            question.map(|question| self.commons.approvals.raise(self, tab.gate(), Some(tab), question));
        }
    }
}
