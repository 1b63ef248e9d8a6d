//! Carrying out the user's orders. No tool leads here.

use super::{approvals::Asked, gate, profile::Profile};
use crate::Engine;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    link::Answer,
    orders::{Decision, Order, Question},
    pairing::Invitation,
    site::Site,
    text::quote,
};

impl Engine {
    pub fn obey(self: &Arc<Self>, order: Order) -> Result<Answer> {
        let (commons, profiles) = (&self.commons, &self.commons.profiles);
        match order {
            Order::ListApprovals => {
                let of_agents = commons.approvals.open();
                return Ok(Answer::Approvals(
                    of_agents.iter().map(Asked::approval).chain(commons.petitions.open()).collect(),
                ));
            }
            Order::ListSites => {
                let of_paired = profiles.all().into_iter().flat_map(|profile| {
                    let record = profile.record.lock();
                    gate::listed(&record.name, &record.sites)
                });
                return Ok(Answer::Sites(of_paired.chain(commons.grants.list()).collect()));
            }
            Order::Invite => {
                return Ok(Answer::Invitation(Invitation { port: self.port(), code: profiles.invite()? }));
            }
            Order::Decide { id, decision } => self.decide(&id, decision)?,
            Order::Halt => {
                let saved = profiles.insist(|choices| choices.is_halted = true);
                commons.note_change();
                self.end_all();
                saved?;
            }
            Order::Resume if profiles.is_halted() => profiles.change(|choices| choices.is_halted = false)?,
            Order::Resume => commons.stops.0.lock().clear(),
            Order::StopAgent { id } => self.stop_agent(&id)?,
            Order::ResumeAgent { id } => self.resume_agent(&id),
            Order::Admit { ticket } => return self.admit(ticket).map(|()| Answer::Port(self.port())),
            Order::MakeDefault { browser } => {
                let chosen = browser.map(|name| profiles.require(&name)).transpose()?;
                profiles.change(|choices| choices.default = chosen.map(|profile| profile.install.clone()))?;
            }
            Order::Rename { browser, name } => profiles.rename(&profiles.require(&browser)?, &name)?,
            Order::Forget { browser } => {
                let profile = profiles.require(&browser)?;
                self.withdraw_leave(&profile);
                profiles.forget(&profile)?;
                self.note_new_offers();
            }
            Order::TakeBack { tab } => {
                let tab = self.tab(tab)?;
                let launched = || Error::bad_argument("that tab is not in your own browser", "stop its agent instead");
                let (profile, key) = tab.profile().zip(tab.page.key()).ok_or_else(launched)?;
                connected(profile)?.relay.revoke(key);
            }
            Order::OfferSharing { browser } => connected(&*profiles.require(&browser)?)?.relay.offer_sharing(),
            Order::ForgetSite { site } => self.forget_site(&site)?,
        }
        commons.note_change();
        Ok(Answer::Ready)
    }

    fn decide(&self, id: &str, decision: Decision) -> Result<()> {
        if self.commons.petitions.answer(id, decision.approved) {
            return Ok(());
        }
        let approvals = &self.commons.approvals;
        let asked = approvals.open().into_iter().find(|asked| asked.id == id).ok_or_else(|| {
            Error::new(Code::NotFound, format!("no question {} is open", quote(id, 40)), "see `tabwire approvals`")
        })?;
        let (Question::Site { site, scripts: was_for_scripts }, Some(gate)) = (asked.question, &asked.gate) else {
            asked.tab.iter().for_each(|tab| self.commons.takeovers.hand_back(tab));
            approvals.answer(id, decision);
            asked.agent.save();
            return Ok(());
        };
        if decision.approved && decision.always {
            gate.always_allow(&self.commons, &site, decision.scripts)?;
        }
        asked.agent.take_decision(gate, site, was_for_scripts, &decision);
        Ok(())
    }

    fn forget_site(&self, site: &Site) -> Result<()> {
        let profiles = &self.commons.profiles;
        let in_paired = profiles.all().iter().filter_map(|profile| profile.record.lock().sites.remove(site)).count();
        if in_paired + self.commons.grants.forget(site)? == 0 {
            return Err(Error::new(Code::NotFound, format!("{site} is not always allowed"), "see `tabwire sites`"));
        }
        self.agents().iter().for_each(|agent| agent.drop_leave(|leave| leave.site == *site));
        profiles.save()
    }

    /// Every agent must ask anew in this browser.
    pub(super) fn withdraw_leave(&self, profile: &Profile) {
        self.agents().iter().for_each(|agent| agent.drop_leave(|leave| leave.gate == profile.install));
        self.commons.approvals.withdraw(|asked| asked.is_about(profile));
    }
}

fn connected(profile: &Profile) -> Result<&Profile> {
    let away = || Error::new(Code::NoBrowser, format!("{} is not connected", profile.name()), "start that browser");
    profile.is_connected().then_some(profile).ok_or_else(away)
}
