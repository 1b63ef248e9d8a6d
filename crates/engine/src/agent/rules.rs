//! The user's rules for each call, and the domain lists of the user and of the agent.

use super::Agent;
use crate::{Tab, tab::Lease};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use tabwire_base::{
    Code, Error, Result,
    site::{Domains, origin_only},
};
use url::Url;

const MOST_CALLS: usize = 128;

/// A call that is under way.
pub struct Call(Arc<Agent>, Arc<str>);

impl Drop for Call {
    fn drop(&mut self) {
        let mut calls = self.0.calls.lock();
        calls.iter().position(|tool| *tool == self.1).map(|at| calls.remove(at));
    }
}

impl Agent {
    /// Brings the rules up to date, and counts the call.
    pub async fn admit(self: &Arc<Self>, tool: &Arc<str>) -> Result<Call> {
        self.follow_settings()?;
        if self.has_new_settings.swap(false, Relaxed) {
            self.commons.browsers.all().iter().for_each(|browser| browser.follow(&self.surroundings()));
            for tab in self.tabs() {
                // A browser that is away is told when it is back.
                if self.tell_hold(&tab).await.is_err_and(|error| error.code == Code::Unsupported) {
                    tab.release();
                }
            }
        }
        if self.commons.profiles.is_halted() {
            return Err(halted());
        }
        let mut calls = self.calls.lock();
        if calls.len() >= MOST_CALLS {
            return Err(Error::new(
                Code::Busy,
                format!("you have {MOST_CALLS} calls under way"),
                "wait for some to end",
            ));
        }
        calls.push(tool.clone());
        Ok(Call(self.clone(), tool.clone()))
    }

    /// A tool that is off in any of the user's browsers is off everywhere.
    pub fn require_switched_on(&self, tool: &str) -> Result<()> {
        self.require_commissioned(tool)?;
        let is_in =
            |list: &[String]| list.iter().any(|name| name == tool || tool.strip_prefix("browser_") == Some(name));
        let profiles = self.commons.profiles.all();
        let place = if is_in(&self.surroundings().settings.policy.disabled_tools) {
            "with disabled_tools under [policy] in config.toml".into()
        } else if let Some(profile) =
            profiles.iter().find(|profile| is_in(&profile.record.lock().preferences.disabled_tools))
        {
            format!("under Settings in the extension of {}", profile.name())
        } else {
            return Ok(());
        };
        let next = format!("do without it; only the user can switch it on, {place}");
        Err(Error::new(Code::Forbidden, format!("the user has switched {tool} off"), next))
    }

    /// Returns when the user stops all agents, or this one.
    pub async fn await_halt(&self) -> Error {
        self.commons.await_change(|| self.commons.profiles.is_halted().then(halted).or_else(|| self.own_stop())).await
    }

    pub(crate) fn doing(&self) -> Option<Arc<str>> {
        self.calls.lock().last().cloned()
    }

    /// The lists for its new tabs.
    pub(crate) fn own_domains(&self) -> Domains {
        self.standing.lock().domains.clone()
    }

    /// What both the user's lists and the agent's own permit.
    pub(crate) fn domains_under(&self, lease: &Lease) -> Domains {
        self.surroundings().settings.policy.domains().and(&lease.domains)
    }

    /// Whether the user's lists, and the agent's own for its new tabs, permit it.
    pub fn permits(&self, url: &Url) -> bool {
        self.surroundings().settings.policy.domains().permits(url) && self.standing.lock().domains.permits(url)
    }

    pub(crate) fn require_within_lists(&self, lease: &Lease, url: &Url) -> Result<()> {
        let refuse = |whose, next| {
            Error::new(Code::Forbidden, format!("{} is outside {whose} domain lists", origin_only(url.as_str())), next)
        };
        if !self.surroundings().settings.policy.domains().permits(url) {
            return Err(refuse("the user's", "do without it"));
        }
        lease.domains.permits(url).then_some(()).ok_or_else(|| refuse("your own", "see them with browser_domains"))
    }

    /// Sets the agent's own lists for a tab, or without one for its new tabs. With no `lists`, it only tells them.
    pub async fn fence(self: &Arc<Self>, tab: Option<&Arc<Tab>>, lists: Option<Domains>) -> Result<String> {
        match (tab, lists) {
            (Some(tab), Some(lists)) => {
                self.take(tab).await?;
                tab.await_link().await?;
                let former = std::mem::replace(&mut tab.lease.lock().domains, lists);
                let is_refused = |error: &Error| error.code == Code::Unsupported;
                self.tell_hold(tab).await.inspect_err(|error| {
                    if is_refused(error) {
                        tab.lease.lock().domains = former
                    }
                })?;
            }
            (None, Some(lists)) => self.standing.lock().domains = lists,
            (_, None) => {}
        }
        self.save();
        let users = format!("the user's lists, for every tab: {}", self.surroundings().settings.policy.domains());
        let own = format!("your new tabs: {}", self.standing.lock().domains);
        let of_tabs = self.tabs().into_iter().map(|tab| format!("t{}: {}", tab.id, tab.lease.lock().domains));
        Ok([users, own].into_iter().chain(of_tabs).collect::<Vec<_>>().join("\n"))
    }
}

fn halted() -> Error {
    Error::new(Code::Stopped, "the user has stopped all agents", "tell the user, and do not go on until they say so")
}
