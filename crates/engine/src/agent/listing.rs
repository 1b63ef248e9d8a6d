//! Telling an agent of its tabs and its browsers.

use super::{Agent, opening::Choice};
use crate::{Tab, user::profile::Profile, view::label::Label};
use futures_util::future::join_all;
use std::collections::BTreeSet;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Result,
    text::{counted, quote},
};
use tabwire_driver::Kind;
use tokio::time::timeout;

const TITLE_LIMIT: Duration = Duration::from_millis(100);
const LISTING_LIMIT: Duration = Duration::from_secs(2);
const MOST_LISTED: usize = 200;

impl Agent {
    /// Attaches to no tab. While a job runs, the agent's tabs outside it are only counted.
    pub async fn list_tabs(&self, job: Option<&str>) -> Result<String> {
        let job = self.job_for(job)?;
        let profiles = self.commons.profiles.all();
        let mut remarks = join_all(profiles.iter().map(|profile| self.survey(profile))).await;
        remarks.extend(timeout(LISTING_LIMIT, self.survey_attached()).await.unwrap_or_default());
        let (own, shared) = (job.as_ref().map_or_else(|| self.tabs(), |job| self.tabs_of(job)), self.shared_tabs());
        let mut lines = join_all(own.iter().chain(&shared).take(MOST_LISTED).map(|tab| self.summary(tab))).await;
        if let Some(left_out) = (own.len() + shared.len()).checked_sub(MOST_LISTED + 1) {
            lines.push(format!("and {}", counted(left_out + 1, "more tab")));
        }
        match job {
            Some(job) => lines.insert(
                0,
                format!(
                    "in {}; you have {}",
                    job.label(),
                    counted(self.tabs().len().saturating_sub(own.len()), "other tab")
                ),
            ),
            None if own.is_empty() => lines.insert(0, "you have no tabs; browser_navigate opens one".into()),
            None => {}
        }
        Ok(lines.into_iter().chain(remarks).collect::<Vec<_>>().join("\n"))
    }

    /// Brings its sleeping tabs up to date, and says what else there is to know of it.
    async fn survey(&self, profile: &Arc<Profile>) -> String {
        let listed = timeout(LISTING_LIMIT, async { profile.await_link().await.and(profile.relay.list_tabs().await) });
        let state = match listed.await {
            Ok(Ok(reach)) => {
                profile.learn(&reach);
                let seen = profile.tabs().iter().filter(|tab| tab.is_shared() || tab.is_held_by(self)).count();
                format!(
                    "has {} that you cannot see",
                    counted((reach.others + reach.tabs.len()).saturating_sub(seen), "tab")
                )
            }
            _ if profile.is_stopped() => "is closed to agents".into(),
            _ if profile.is_connected() => "is slow to answer".into(),
            _ => "is not connected".into(),
        };
        Label::Browser.line(format!("{}, the user's own, {state}", profile.name()))
    }

    async fn summary(&self, tab: &Arc<Tab>) -> String {
        let _ = timeout(TITLE_LIMIT, tab.refresh_title()).await;
        let holder = tab
            .holder()
            .filter(|_| !tab.is_held_by(self))
            .map(|holder| format!("held by {}", quote(&holder.name(), 100)));
        let has_several = self.browsers().len() + self.commons.profiles.all().len() > 1;
        let browser = tab
            .profile()
            .filter(|_| self.commons.profiles.all().len() > 1)
            .map(|profile| profile.name())
            .or_else(|| tab.jar().filter(|_| has_several)?.running.profile.as_deref().map(Into::into))
            .map(|name| format!("in {name}"));
        let marks = [tab.is_popup().then(|| "popup".into()), tab.is_shared().then(|| "shared".into()), holder, browser];
        let marks: Vec<String> = marks.into_iter().flatten().collect();
        self.introduce(tab) + &if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) }
    }

    /// Its heading, and whatever keeps the agent from using it.
    pub(crate) fn introduce(&self, tab: &Tab) -> String {
        let obstacle = match self.closed_page(tab) {
            Some(site) => Some(format!("{site} is not allowed yet; using the tab asks the user")),
            None => tab.obstacle(&tab.activity.borrow()).map(|error| format!("{}; {}", error.what, error.next)),
        };
        self.heading(tab) + &obstacle.map(|obstacle| format!(" ({obstacle})")).unwrap_or_default()
    }

    /// The daemon as this agent may know it. Of other agents, it gets only a count.
    pub fn overview(&self) -> Vec<String> {
        let others = counted(self.commons.agent_count.borrow().saturating_sub(1), "other agent");
        let mut lines =
            vec![format!("tabwire {}; you are {}, with {others}", env!("CARGO_PKG_VERSION"), quote(&self.name(), 100))];
        let running = self.commons.browsers.status();
        lines.extend(running.iter().map(|browser| Label::Browser.line(browser)));
        let kinds: BTreeSet<_> = self.tabs().iter().map(|tab| tab.page.kind()).collect();
        lines.extend(kinds.into_iter().filter_map(Kind::limits).map(|limits| Label::Browser.line(limits)));
        let outlook = match self.choose(None, None) {
            Ok(Choice::Paired(profile)) => Ok(format!("new tabs open in {}", profile.name())),
            Ok(Choice::Driven(ref key)) if let Some(name) = key.profile() => Ok(format!("new tabs open in {name}")),
            Ok(_) if !running.is_empty() => return lines,
            other => other.map(|_| "none runs yet; navigating starts one".into()),
        };
        lines.push(Label::Browser.line(outlook.unwrap_or_else(|error| error.to_string())));
        lines
    }
}
