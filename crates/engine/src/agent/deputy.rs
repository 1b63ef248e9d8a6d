//! An agent that works for another: with tabs and a tab group of its own, and no right that the other lacks.

use super::{
    Agent, Surroundings,
    jobs::{Job, JobWishes},
    opening::Choice,
};
use crate::{Engine, Presence, Stay};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use tabwire_base::{Code, Error, Result, link::Client, pairing::random_word, site::Domains};

pub struct Terms<'a> {
    /// Of its tab group.
    pub title: &'a str,
    /// Unset: the one that its principal's next tab would open in.
    pub browser: Option<&'a str>,
    /// On top of its principal's.
    pub domains: Domains,
    /// Whether it may use its principal's working folders.
    pub has_folders: bool,
    pub barred_tools: Vec<Arc<str>>,
}

pub(super) struct Commission {
    principal: Arc<Agent>,
    barred_tools: Vec<Arc<str>>,
    is_dismissed: AtomicBool,
}

impl Engine {
    /// The deputy ends with its presence, and is stopped when its principal ends.
    pub fn depute(self: &Arc<Self>, principal: &Arc<Agent>, terms: Terms) -> Result<Presence> {
        let Terms { title, browser, domains, has_folders, barred_tools } = terms;
        if principal.is_deputy() {
            return Err(Error::new(Code::Forbidden, "a task cannot start another", "do the work yourself"));
        }
        let job = principal.job_for(None)?;
        let browser = match principal.choose(browser, job.as_ref())? {
            Choice::Paired(profile) => Some(profile.name()),
            Choice::Driven(key) => key.profile().or(browser).map(Into::into),
        };
        let known = principal.surroundings();
        let client = Client {
            agent: format!("task {}", random_word()),
            name: format!("task of {}", principal.name()),
            folder: known.client.folder.clone().filter(|_| has_folders),
            only_subfolder: (!has_folders).then(|| format!("task-{}", &random_word()[..8])),
            ..known.client.clone()
        };
        let presence = self.join_as(client, Stay::WhileConnected, |client| {
            let roots = if has_folders { known.roots.clone() } else { Vec::new() };
            let fresh = Agent::new(Surroundings::of(&self.commons, client, roots)?, self.commons.clone());
            fresh.standing.lock().domains = principal.own_domains().and(&domains);
            let commission = Commission { principal: principal.clone(), barred_tools, is_dismissed: false.into() };
            Ok(Agent { masker: principal.masker.clone(), commission: Some(commission), ..fresh })
        })?;
        match job.filter(|job| job.is_isolated) {
            Some(job) => presence.agent.standing.lock().jobs.push(job),
            None => {
                let wishes = JobWishes { name: title, color: None, has_group: true, browser, is_isolated: false };
                presence.agent.start_job(wishes)?;
            }
        }
        let mut deputies = principal.deputies.lock();
        deputies.retain(|deputy| deputy.strong_count() > 0);
        deputies.push(Arc::downgrade(&presence.agent));
        Ok(presence)
    }
}

impl Agent {
    /// The agent that it works for, or else itself. The user's answers on sites are kept there, and isolated jobs' cookies.
    pub fn principal(&self) -> &Self {
        self.commission.as_ref().map_or(self, |commission| &commission.principal)
    }

    pub(crate) fn is_deputy(&self) -> bool {
        self.commission.is_some()
    }

    pub(super) fn has_deputies(&self) -> bool {
        self.deputies.lock().iter().any(|deputy| deputy.strong_count() > 0)
    }

    pub(super) fn dismiss_deputies(&self) {
        for deputy in std::mem::take(&mut *self.deputies.lock()).iter().filter_map(std::sync::Weak::upgrade) {
            deputy.commission.iter().for_each(|commission| commission.is_dismissed.store(true, Relaxed));
            self.commons.note_change();
        }
    }

    pub(crate) fn dismissal(&self) -> Option<Error> {
        self.commission.as_ref().filter(|commission| commission.is_dismissed.load(Relaxed))?;
        Some(Error::new(Code::Stopped, "the agent that started the task has left, or was stopped", "do not go on"))
    }

    pub(super) fn require_commissioned(&self, tool: &str) -> Result<()> {
        if self.commission.iter().flat_map(|commission| &commission.barred_tools).any(|barred| **barred == *tool) {
            return Err(Error::new(Code::Forbidden, format!("a task cannot use {tool}"), "do without it"));
        }
        Ok(())
    }

    /// Each of its tabs' id and address, without the path of a site that it may not see.
    pub fn addresses(&self) -> Vec<(u64, String)> {
        self.tabs().iter().map(|tab| (tab.id, self.mask(&self.address(tab)))).collect()
    }

    /// Gives its tabs to its principal, and returns their headings.
    pub async fn hand_back_tabs(&self) -> Vec<String> {
        let commission = self.commission.as_ref().filter(|commission| !commission.is_dismissed.load(Relaxed));
        let Some(Commission { principal, .. }) = commission else { return Vec::new() };
        self.stop_asking();
        for browser in self.browsers() {
            let mut used = principal.browsers.lock();
            used.retain(|known| !Arc::ptr_eq(known, &browser));
            used.push(browser);
        }
        let tabs = self.tabs();
        let is_fit = |job: &Job| !job.is_isolated || self.job_named(&job.handle()).is_some();
        let job = principal.job_for(None).ok().flatten().filter(is_fit);
        for tab in &tabs {
            let purpose = tab.lease.lock().purpose.clone();
            *tab.lease.lock() = principal.new_lease(purpose, job.as_ref());
            principal.tabs.lock().push(tab.clone());
        }
        principal.save();
        for tab in &tabs {
            // A browser that is away is told when it is back.
            let _ = principal.tell_hold(tab).await;
        }
        tabs.iter().map(|tab| principal.mask(&principal.heading(tab))).collect()
    }
}
