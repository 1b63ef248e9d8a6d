//! Which tab a call means, and who may act in it.

use super::Agent;
use crate::{
    Tab,
    tab::{Lease, Purpose, revoked},
    target::ref_number,
};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, text::quote};

/// Only acting needs a tab's lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Act,
}

impl Agent {
    /// The user's shared tabs that it does not hold.
    pub(crate) fn shared_tabs(&self) -> Vec<Arc<Tab>> {
        let all = self.commons.profiles.all().into_iter().flat_map(|profile| profile.tabs());
        let all = all.chain(self.browsers().into_iter().flat_map(|browser| browser.shared_tabs()));
        all.filter(|tab| tab.is_shared() && !tab.is_held_by(self)).collect()
    }

    /// The tab that a call means: that of its refs, the one that it names, or the agent's only one.
    pub async fn tab_for(self: &Arc<Self>, named: Option<&str>, targets: &[&str]) -> Result<Arc<Tab>> {
        let mut meant = match named {
            Some(name) => Some(self.named_tab(name).await?),
            None => None,
        };
        for number in targets.iter().filter_map(|target| ref_number(target)) {
            let holder = self.tab_with_ref(number).await?;
            if let Some(other) = meant.replace(holder.clone()).filter(|other| other.id != holder.id) {
                let what = format!("e{number} is in t{}, not in t{}", holder.id, other.id);
                return Err(Error::bad_argument(what, "use refs of one tab, and leave out tab"));
            }
        }
        meant.map_or_else(|| self.revocation(None).map_or_else(|| self.only_tab(self.tabs()), Err), Ok)
    }

    fn only_tab(&self, tabs: Vec<Arc<Tab>>) -> Result<Arc<Tab>> {
        let opened: Vec<_> = tabs.iter().filter(|tab| !tab.is_popup()).cloned().collect();
        match if opened.is_empty() { &tabs[..] } else { &opened[..] } {
            [only] => Ok(only.clone()),
            [] => Err({
                let shared = self.shared_tabs();
                let choice = if shared.is_empty() {
                    String::new()
                } else {
                    format!(", or name a shared one with tab: {}", self.listed(&shared))
                };
                Error::new(Code::NoTab, "you have no open tab", format!("call browser_navigate to open one{choice}"))
            }),
            _ => Err(Error::new(
                Code::Ambiguous,
                format!("you have several tabs: {}", self.listed(&tabs)),
                "name one with tab",
            )),
        }
    }

    async fn named_tab(&self, name: &str) -> Result<Arc<Tab>> {
        if let Some(job) = self.job_named(name) {
            return self.only_tab(self.tabs_of(&job));
        }
        let number = name.trim().trim_start_matches('t').parse::<u64>().ok();
        let find = || self.tabs().into_iter().chain(self.shared_tabs()).find(|tab| Some(tab.id) == number);
        // Until its browser is back, a new daemon does not know whether a tab is still shared.
        let profiles = self.commons.profiles.all();
        let mut away = profiles.iter().filter(|profile| !profile.is_connected() && find().is_none());
        if let Some(profile) = away.find(|profile| profile.tabs().iter().any(|tab| Some(tab.id) == number)) {
            profile.await_link().await?;
        }
        find().ok_or_else(|| {
            let next = match &self.tabs()[..] {
                [] => "call browser_navigate without tab to open one".into(),
                tabs => format!("use one of yours: {}", self.listed(tabs)),
            };
            let was_shared = |number| profiles.iter().any(|profile| profile.unshared.lock().contains(&number));
            match number.filter(|number| self.commons.ids.was_tab(*number)) {
                Some(number) => self
                    .revocation(Some(number))
                    .or_else(|| was_shared(number).then(|| revoked(number)))
                    .unwrap_or_else(|| {
                        Error::new(Code::TabClosed, format!("t{number} is closed, or is not yours"), next)
                    }),
                None => Error::new(Code::NoTab, format!("there is no tab {}", quote(name, 40)), next),
            }
        })
    }

    async fn tab_with_ref(self: &Arc<Self>, number: u64) -> Result<Arc<Tab>> {
        let holds = |tab: &Arc<Tab>| tab.element_of(number).is_some();
        if let Some(tab) = self.tabs().into_iter().find(holds).or_else(|| self.shared_tabs().into_iter().find(holds)) {
            return Ok(tab);
        }
        // The refs that an earlier daemon gave out are still in the pages.
        for tab in self.tabs().into_iter().filter(|tab| tab.refs.lock().is_to_recall) {
            drop(self.turn(tab, Intent::Read).await?);
        }
        let lost = || self.revocation(None).unwrap_or_else(|| self.lost_ref(number));
        self.tabs().into_iter().find(holds).ok_or_else(lost)
    }

    /// Set if the user took that tab back. Without one, it is set once after they have taken any.
    pub(super) fn revocation(&self, tab: Option<u64>) -> Option<Error> {
        let mut standing = self.standing.lock();
        let id = *standing.revoked.iter().find(|id| tab.map_or(standing.has_untold_revocation, |tab| tab == **id))?;
        standing.has_untold_revocation = false;
        Some(revoked(id))
    }

    pub(crate) fn lost_ref(&self, number: u64) -> Error {
        let (code, what) = match self.commons.ids.was_ref(number) {
            true => (Code::StaleRef, format!("e{number} is no longer on any page of yours")),
            false => (Code::UnknownRef, format!("e{number} was never given out")),
        };
        Error::new(code, what, "take a browser_snapshot for fresh refs")
    }

    fn listed(&self, tabs: &[Arc<Tab>]) -> String {
        tabs.iter().take(20).map(|tab| self.heading(tab)).collect::<Vec<_>>().join(", ")
    }

    /// Takes the lease of a shared tab, unless another agent has it and has not long been idle there.
    pub async fn take(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<()> {
        if tab.is_held_by(self) || tab.is_closed() {
            return Ok(());
        }
        let action = format!("move or close the shared tab t{}", tab.id);
        self.require_full_token(&action, "read it as it is, or open a tab of your own")?;
        self.require_not_handed_over(tab)?;
        self.require_unbarred_page(tab)?;
        let domains = self.standing.lock().domains.clone();
        let lapse = Duration::from_secs(self.surroundings().settings.lease_seconds.into());
        let former = {
            let mut lease = tab.lease.lock();
            let former = lease.holder.upgrade();
            if let Some(holder) = former.as_ref().filter(|_| tab.rest.lock().last_held_turn.elapsed() < lapse) {
                let what = format!("t{} is held by the agent {}", tab.id, quote(&holder.name(), 100));
                return Err(Error::new(
                    Code::Busy,
                    what,
                    "read it, wait until it is released, or open a tab of your own",
                ));
            }
            *lease = Lease { holder: Arc::downgrade(self), purpose: Purpose::Work, job: None, domains };
            tab.rest.lock().last_held_turn = tokio::time::Instant::now();
            former
        };
        // What was noted under another's leave is not for this agent.
        tab.activity.send_modify(|activity| activity.forget_log());
        if former.is_some() {
            tab.end_inspection();
        }
        self.tabs.lock().push(tab.clone());
        former.iter().chain([self]).for_each(|agent| agent.save());
        tab.await_link().await?;
        self.tell_hold(tab).await
    }

    /// Gives up a tab. In a launched browser nobody else could use it, so it closes.
    pub async fn release(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<String> {
        if !tab.page.outlasts_release() {
            self.commons.takeovers.require_none(tab)?;
            return tab.close(false).await;
        }
        if !tab.is_held_by(self) {
            return Ok(format!("you do not hold t{}", tab.id));
        }
        self.commons.approvals.withdraw(|asked| asked.is_for(tab));
        tab.release();
        self.save();
        Ok(format!("released t{}, which stays open for the user", tab.id))
    }
}
