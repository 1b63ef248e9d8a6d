//! Which sites an agent may use where it needs leave, and asking for more.

use super::Agent;
use crate::{
    Tab,
    tab::activity::Activity,
    user::{gate::Gate, profile::Profile},
};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    orders::{Decision, Question},
    site::{Site, origin_only},
};
use tokio::time::timeout;

const REMEMBERED_REVOCATIONS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// To see its pages and act on them.
    Use,
    Scripts,
}

/// The user's answers on one site, for this agent's run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Leave {
    pub gate: String,
    pub site: Site,
    to_use: Option<bool>,
    for_scripts: Option<bool>,
}

impl Agent {
    /// Unset until the user has decided.
    pub(crate) fn verdict(&self, gate: &Gate, site: &Site, need: Need) -> Option<bool> {
        if self.require_unbarred(site).is_err() {
            return Some(false);
        }
        let (settings, id) = (&self.surroundings().settings, gate.id());
        let own_rule = if let Gate::Named(name) = gate { settings.profile(name) } else { None };
        let is_standing = |with_scripts| {
            let by_policy =
                || if with_scripts { settings.policy.allows_scripts(site) } else { settings.policy.sites.has(site) };
            own_rule
                .and_then(|(_, profile)| profile.consent.as_ref()?.allows(site, with_scripts))
                .unwrap_or_else(by_policy)
                || gate.allows(&self.commons, site, with_scripts)
        };
        let is_meant = |leave: &&Leave| leave.gate == id && leave.site == *site;
        let answers = |leave: &Leave| (leave.to_use, leave.for_scripts);
        let leave = self.principal().standing.lock().leave.iter().find(is_meant).map(answers);
        let (to_use, for_scripts) = leave.unwrap_or_default();
        let to_use = (to_use == Some(true) || is_standing(false)).then_some(true).or(to_use);
        if need == Need::Use || to_use != Some(true) {
            return to_use.or(for_scripts.filter(|is_given| need == Need::Scripts && !is_given));
        }
        is_standing(true).then_some(true).or(for_scripts)
    }

    /// Whether it has leave already.
    pub fn has_leave(&self, tab: &Tab, site: &Site, need: Need) -> bool {
        let by_gate = |gate| self.verdict(&gate, site, need) == Some(true);
        tab.gate().map_or_else(|| self.require_unbarred(site).is_ok(), by_gate)
    }

    /// The site of a frame, if the agent may not see it.
    pub(crate) fn closed_site(&self, tab: &Tab, activity: &Activity, frame: &str) -> Option<Site> {
        activity.sites_of(frame).into_iter().find(|site| !self.has_leave(tab, site, Need::Use))
    }

    pub(crate) fn closed_page(&self, tab: &Tab) -> Option<Site> {
        let activity = tab.activity.borrow();
        self.closed_site(tab, &activity, &activity.main_frame)
    }

    /// Of a site that is not allowed, no more than the origin.
    pub(crate) fn address(&self, tab: &Tab) -> String {
        let activity = tab.activity.borrow();
        let is_closed = self.closed_site(tab, &activity, &activity.main_frame).is_some();
        if is_closed { origin_only(&activity.url) } else { activity.url.clone() }
    }

    /// The first line of a view.
    pub fn heading(&self, tab: &Tab) -> String {
        let title = tab.title.lock().clone();
        tab.heading_with(if self.closed_page(tab).is_some() { "" } else { &title }, &self.address(tab))
    }

    pub(crate) fn answer_time(&self) -> Duration {
        Duration::from_secs(self.surroundings().settings.policy.approval_seconds.into())
    }

    /// Asks the user unless they have decided, and waits a while.
    pub(crate) async fn obtain(self: &Arc<Self>, gate: &Gate, site: &Site, need: Need) -> Result<()> {
        let (mut verdict, mut is_withdrawn) = (self.verdict(gate, site, need), false);
        if verdict.is_none() {
            // A share that the browser has yet to tell of may settle it.
            if let Some(profile) = gate.paired() {
                profile.await_link().await?;
            }
            let approvals = &self.commons.approvals;
            let id = approvals.raise(
                self,
                Some(gate.clone()),
                None,
                Question::Site { site: site.clone(), scripts: need == Need::Scripts },
            )?;
            let is_over =
                || self.verdict(gate, site, need).is_some() || approvals.find(|asked| asked.id == id).is_none();
            is_withdrawn =
                timeout(self.answer_time(), self.commons.await_change(|| is_over().then_some(()))).await.is_ok();
            verdict = self.verdict(gate, site, need);
        }
        let wish = if need == Need::Scripts { "run scripts on" } else { "use" };
        match verdict {
            Some(true) => Ok(()),
            _ if let Some(stopped) = gate.stopped() => Err(stopped),
            Some(false) => {
                Err(Error::new(Code::Denied, format!("the user does not let you {wish} {site}"), "do without it"))
            }
            None if is_withdrawn => Err(self.revocation(None).unwrap_or_else(|| {
                Error::new(
                    Code::Cancelled,
                    format!("the question about {site} lapsed, as when the browser restarts"),
                    "repeat the call",
                )
            })),
            None => Err(Error::new(
                Code::Pending,
                format!("the user has been asked whether you may {wish} {site}, and has not answered yet"),
                "tell them that you are waiting, then repeat the call",
            )),
        }
    }

    pub(crate) fn take_decision(&self, gate: &Gate, site: Site, was_for_scripts: bool, decision: &Decision) {
        {
            let all = &mut self.principal().standing.lock().leave;
            let old = all.extract_if(.., |leave| leave.gate == gate.id() && leave.site == site).next();
            let (to_use, for_scripts) = old.map(|old| (old.to_use, old.for_scripts)).unwrap_or_default();
            let gives_scripts = decision.approved && decision.scripts;
            // A refusal of scripts says nothing of the site's other uses.
            let keeps_use = was_for_scripts && !decision.approved;
            all.push(Leave {
                gate: gate.id(),
                site,
                to_use: if keeps_use { to_use } else { Some(decision.approved) },
                for_scripts: (was_for_scripts || gives_scripts).then_some(gives_scripts).or(for_scripts),
            });
        }
        self.principal().save();
    }

    pub(crate) fn drop_leave(&self, is_meant: impl Fn(&Leave) -> bool) {
        self.principal().standing.lock().leave.retain(|leave| !is_meant(leave));
        self.principal().save();
    }

    pub(crate) fn note_revoked(&self, tab: u64, profile: &Profile) {
        {
            let mut standing = self.standing.lock();
            standing.revoked.insert(0, tab);
            standing.revoked.truncate(REMEMBERED_REVOCATIONS);
            standing.has_untold_revocation = true;
        }
        self.commons.approvals.withdraw(|asked| asked.is_from(self) && asked.is_about(profile) && asked.tab.is_none());
        self.drop_leave(|leave| leave.gate == profile.install && leave.to_use == Some(true));
    }
}
