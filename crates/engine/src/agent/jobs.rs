//! Named jobs, and the tab group that each job or agent has.

use super::Agent;
use crate::{Tab, tab::Lease};
use serde::{Deserialize, Serialize};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, quote},
};
use tabwire_driver::{Group, Holder};

const MOST_JOBS: usize = 32;
const TITLE_CHARS: usize = 40;
/// Those that browsers have for tab groups. The first two are never picked unasked, as they read as off and as a fault.
const COLORS: [&str; 9] = ["grey", "red", "blue", "green", "purple", "cyan", "orange", "pink", "yellow"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    name: String,
    color: String,
    has_group: bool,
    /// Where its tabs open.
    pub(super) browser: Option<String>,
    /// It has cookies and storage of its own.
    pub(super) is_isolated: bool,
}

pub struct JobWishes<'a> {
    pub name: &'a str,
    pub color: Option<String>,
    pub has_group: bool,
    pub browser: Option<String>,
    pub is_isolated: bool,
}

impl Job {
    pub fn handle(&self) -> String {
        format!("j{}", self.id)
    }

    pub fn label(&self) -> String {
        format!("{} {}{}", self.handle(), quote(&self.name, 100), if self.is_isolated { " (isolated)" } else { "" })
    }
}

impl Agent {
    pub fn start_job(&self, JobWishes { name, color, has_group, browser, is_isolated }: JobWishes) -> Result<Job> {
        if let Some(color) = color.as_deref().filter(|color| !COLORS.contains(color)) {
            return Err(Error::bad_argument(
                format!("{} is no group colour", quote(color, 30)),
                format!("use one of {}", COLORS.join(", ")),
            ));
        }
        if self.standing.lock().jobs.len() >= MOST_JOBS {
            return Err(Error::new(Code::TooLarge, format!("you have {MOST_JOBS} jobs"), "end some first"));
        }
        let job = Job {
            id: self.commons.ids.next_ref(),
            name: super::fit_name(name),
            color: color.unwrap_or_else(next_color),
            has_group,
            browser,
            is_isolated,
        };
        self.standing.lock().jobs.push(job.clone());
        self.save();
        Ok(job)
    }

    /// Releases its tabs, or closes them.
    pub async fn end_job(self: &Arc<Self>, named: Option<&str>, closes: bool) -> Result<String> {
        let jobs = self.standing.lock().jobs.clone();
        if named.is_none() && jobs.len() > 1 {
            return Err(Error::new(
                Code::Ambiguous,
                format!("you have several jobs:\n{}\n", self.list_jobs()),
                "name one with session",
            ));
        }
        let job =
            self.job_for(named)?.ok_or_else(|| Error::new(Code::NotFound, "you have no job", "start one first"))?;
        self.require_none_taken_over(&self.tabs_of(&job))?;
        let mut lines = vec![format!("ended {}", job.label())];
        for tab in self.tabs_of(&job) {
            // What the user has taken over is not the job's to close.
            let closes = closes || job.is_isolated;
            let is_users =
                self.require_not_handed_over(&tab).is_err() || (tab.is_shared() && self.closed_page(&tab).is_some());
            lines.push(if closes && !is_users { tab.close(false).await? } else { self.release(&tab).await? });
        }
        self.drop_job(&job);
        Ok(lines.join("\n"))
    }

    pub fn drop_job(&self, job: &Job) {
        self.standing.lock().jobs.retain(|other| other.id != job.id);
        self.jars.lock().remove(&job.id).inspect(|jar| jar.discard());
        self.save();
    }

    pub fn list_jobs(&self) -> String {
        let jobs = self.standing.lock().jobs.clone();
        let lines: Vec<_> =
            jobs.iter().map(|job| format!("{}, {}", job.label(), counted(self.tabs_of(job).len(), "tab"))).collect();
        if lines.is_empty() { "you have no job".into() } else { lines.join("\n") }
    }

    pub(super) fn job_named(&self, name: &str) -> Option<Job> {
        let is_meant = |job: &&Job| job.handle() == name.trim() || job.name == name;
        self.standing.lock().jobs.iter().rfind(is_meant).cloned()
    }

    /// The named job, or else the newest.
    pub(super) fn job_for(&self, named: Option<&str>) -> Result<Option<Job>> {
        let Some(name) = named else { return Ok(self.standing.lock().jobs.last().cloned()) };
        let missing = || {
            Error::new(Code::NotFound, format!("you have no job {}", quote(name, 60)), "list them with browser_session")
        };
        self.job_named(name).map(Some).ok_or_else(missing)
    }

    pub(super) fn tabs_of(&self, job: &Job) -> Vec<Arc<Tab>> {
        self.tabs().into_iter().filter(|tab| tab.lease.lock().job == Some(job.id)).collect()
    }

    pub(crate) fn as_holder(&self, lease: &Lease) -> Holder {
        let job = self.standing.lock().jobs.iter().find(|job| Some(job.id) == lease.job).cloned();
        let mut hasher = DefaultHasher::new();
        (&self.key, lease.job).hash(&mut hasher);
        let own_color = || self.standing.lock().color.get_or_insert_with(next_color).clone();
        let group = job.as_ref().is_none_or(|job| job.has_group).then(|| Group {
            key: format!("{:x}", hasher.finish()),
            title: clip(&job.as_ref().map_or_else(|| self.name(), |job| job.name.clone()), TITLE_CHARS).into(),
            color: job.map_or_else(own_color, |job| job.color),
        });
        Holder { name: self.name(), group, domains: self.domains_under(lease) }
    }

    /// Tells the browser who works in the tab, and within which domains.
    pub(crate) async fn tell_hold(&self, tab: &Tab) -> Result<()> {
        let lease = tab.lease.lock().clone();
        tab.page.hold(&self.as_holder(&lease)).await
    }
}

/// In turn, so that groups which work side by side differ.
fn next_color() -> String {
    static PICKED: AtomicUsize = AtomicUsize::new(0);
    COLORS[2 + PICKED.fetch_add(1, Ordering::Relaxed) % (COLORS.len() - 2)].into()
}
