//! Jobs, profiles and saved sign-ins.

use super::{declare, tabs::open};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use tabwire_base::{Error, Result, link::Output};
use tabwire_engine::{JobWishes, Shelf, Whose};

/// Start, end or list named jobs (sessions); close browsers or delete a profile's data; save or load sign-ins (storage
/// state). A job's tabs stand in their own tab group, and its id works as tab. An isolated job is another signed-in user.
#[derive(Deserialize, JsonSchema)]
pub struct Session {
    /// start if there is a name, else list
    action: Option<SessionAction>,
    /// The task, which the user sees as the group's title
    name: Option<String>,
    /// The first page
    url: Option<String>,
    /// As for browser_tabs. close also takes all
    browser: Option<String>,
    /// Give the job cookies and storage of its own; the default if it starts with a state
    isolated: Option<bool>,
    /// The name of the sign-ins to save, load or start with
    state: Option<String>,
    /// A Playwright storage-state file, in place of state
    path: Option<PathBuf>,
    /// grey, blue, red, yellow, green, pink, purple, cyan or orange
    color: Option<String>,
    /// false makes no group
    group: Option<bool>,
    /// The job to end, save or load, by id or name
    session: Option<String>,
    /// Close its tabs at the end, instead of leaving them to the user
    #[serde(default)]
    close: bool,
    /// Whose sign-ins to save or load, in place of session or browser
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum SessionAction {
    Start,
    End,
    List,
    Close,
    Delete,
    Save,
    Load,
}

impl Definition for Session {
    declare!("browser_session", Browses, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (agent, job) = (&caller.agent, self.session.as_deref().or(self.name.as_deref()));
        let browser =
            || self.browser.as_deref().ok_or_else(|| Error::bad_argument("no browser is named", "give one as browser"));
        let shelf = || self.shelf()?.ok_or_else(|| Error::bad_argument("no state is named", "give state or path"));
        let whose = Whose { tab: self.tab.as_deref(), job, browser: self.browser.as_deref() };
        let text = match self.action.unwrap_or(if self.name.is_some() {
            SessionAction::Start
        } else {
            SessionAction::List
        }) {
            SessionAction::List => {
                let lines = [agent.list_jobs()].into_iter().chain(agent.list_profiles()).chain(agent.list_sign_ins());
                lines.collect::<Vec<_>>().join("\n")
            }
            SessionAction::Start => self.start(caller).await?,
            SessionAction::End => agent.end_job(job, self.close).await?,
            SessionAction::Close => agent.close_browsers(browser()?).await?,
            SessionAction::Delete => agent.delete_profile(browser()?).await?,
            SessionAction::Save => agent.save_sign_ins(whose, shelf()?).await?,
            SessionAction::Load => agent.load_sign_ins(whose, shelf()?).await? + "; open pages see them once reloaded",
        };
        Ok(text.into())
    }
}

impl Session {
    fn shelf(&self) -> Result<Option<Shelf<'_>>> {
        match (&self.state, &self.path) {
            (Some(_), Some(_)) => Err(Error::bad_argument("both state and path are given", "give one")),
            (name, path) => Ok(name.as_deref().map(Shelf::Named).or(path.as_deref().map(Shelf::File))),
        }
    }

    async fn start(&self, caller: &Caller) -> Result<String> {
        let (agent, shelf, browser) = (&caller.agent, self.shelf()?, self.browser.as_deref());
        let unnamed = || Error::bad_argument("the job has no name", "give the task as name");
        let is_isolated = self.isolated.unwrap_or(shelf.is_some());
        let (start_url, has_tabs) = agent.start_of(browser)?;
        let job = agent.start_job(JobWishes {
            name: self.name.as_deref().or(browser).ok_or_else(unnamed)?,
            color: self.color.clone(),
            has_group: self.group.unwrap_or(true),
            browser: self.browser.clone(),
            is_isolated,
        })?;
        let job = scopeguard::guard(job, |job| agent.drop_job(&job));
        let (handle, mut lines) = (job.handle(), vec![format!("started {}", job.label())]);
        if let Some(shelf) = shelf {
            lines.push(agent.load_sign_ins(Whose { job: Some(&handle), ..Whose::default() }, shelf).await?);
        }
        lines.push(match self.url.as_deref().or(start_url.as_deref()) {
            // An app may be unable to open a tab.
            None if has_tabs && !is_isolated => agent.attach_to(browser).await.map(|()| agent.list_tabs(None))?.await?,
            url => open(caller, None, Some(&handle), url).await?,
        });
        scopeguard::ScopeGuard::into_inner(job);
        Ok(lines.join("\n"))
    }
}
