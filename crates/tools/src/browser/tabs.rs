//! Opening, listing and closing tabs, and going places.

use super::{declare, duration};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;
use tabwire_base::{Code, Result, link::Output};
use tabwire_engine::{Intent, Opening};

const LOAD_SECONDS: f64 = 30.0;

/// List your tabs and the user's shared ones, or open, close, show or release one.
#[derive(Deserialize, JsonSchema)]
pub struct Tabs {
    action: Option<TabAction>,
    url: Option<String>,
    /// A name of the user's, a profile, or chrome, chromium, brave, edge, firefox or zen to launch
    browser: Option<String>,
    /// The job to list or open in; the newest by default
    session: Option<String>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum TabAction {
    List,
    Open,
    Close,
    Show,
    Release,
}

impl Definition for Tabs {
    declare!("browser_tabs", Browses);
    const EXTRAS: &[&str] = &["session"];

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (agent, job) = (&caller.agent, self.session.as_deref());
        let tab = || agent.tab_for(self.tab.as_deref(), &[]);
        let text = match self.action.unwrap_or(if self.url.is_some() { TabAction::Open } else { TabAction::List }) {
            TabAction::List => agent.attach_to(self.browser.as_deref()).await.map(|()| agent.list_tabs(job))?.await?,
            TabAction::Open => open(caller, self.browser.as_deref(), job, self.url.as_deref()).await?,
            TabAction::Close => agent.close(&tab().await?).await?,
            TabAction::Show => agent.show(&tab().await?).await?,
            TabAction::Release => agent.release(&tab().await?).await?,
        };
        Ok(text.into())
    }
}

/// The view of a new tab.
pub async fn open(caller: &Caller, browser: Option<&str>, job: Option<&str>, url: Option<&str>) -> Result<String> {
    let (opening, destination) =
        (Opening { browser, job, ..Opening::default() }, caller.agent.destination(url.unwrap_or("about:blank"))?);
    Ok(caller.agent.open(opening, &destination, duration(None, LOAD_SECONDS)?).await?.1)
}

/// Go to a URL, or back, forward or reload. Opens a tab if you have none. Returns the page.
#[derive(Deserialize, JsonSchema)]
pub struct Navigate {
    url: String,
    /// How long the server may take to answer; 30 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

impl Definition for Navigate {
    declare!("browser_navigate", Browses);
    const EXTRAS: &[&str] = &["seconds"];

    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (destination, limit) = (caller.agent.destination(&self.url)?, duration(self.seconds, LOAD_SECONDS)?);
        let tab = match caller.agent.tab_for(self.tab.as_deref(), &[]).await {
            Err(error) if error.code == Code::NoTab && self.tab.is_none() => {
                let opening = Opening { is_implied: true, ..Opening::default() };
                return Ok(caller.agent.open(opening, &destination, limit).await?.1.into());
            }
            tab => tab?,
        };
        Ok(caller.agent.turn(tab, Intent::Act).await?.navigate(&destination, limit).await?.into())
    }
}

/// Status: browsers, other agents, your tabs with any open dialog, and a tab's log of recent network requests and console messages.
#[derive(Deserialize, JsonSchema)]
pub struct Status {
    /// Whose log to show
    tab: Option<String>,
}

impl Definition for Status {
    declare!("browser_status", Reads, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let mut lines = caller.agent.overview();
        lines.extend(caller.agent.list_profiles());
        lines.push(caller.agent.list_tabs(None).await?);
        match caller.agent.tab_for(self.tab.as_deref(), &[]).await {
            Ok(tab) => lines.extend(tab.recent_log(&caller.agent)),
            Err(error) if self.tab.is_some() => return Err(error),
            Err(_) => {}
        }
        Ok(lines.join("\n").into())
    }
}
