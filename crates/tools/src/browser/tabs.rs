//! Opening, listing and closing tabs, and going places.

use super::{declare, duration};
use crate::{Caller, registry::Definition};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, link::Output};
use tabwire_engine::Destination;

const LOAD_SECONDS: f64 = 30.0;

/// List, open, close, show or release your tabs.
#[derive(Deserialize, JsonSchema)]
pub struct Tabs {
    action: Option<TabAction>,
    url: Option<String>,
    /// chrome, chromium, brave or edge
    browser: Option<String>,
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
    declare!("browser_tabs", Browser, changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let tab = || caller.agent.tab_for(self.tab.as_deref(), &[]);
        let text = match self.action.unwrap_or(if self.url.is_some() { TabAction::Open } else { TabAction::List }) {
            TabAction::List => list_tabs(caller).await,
            TabAction::Open => {
                let destination = caller.agent.destination(self.url.as_deref().unwrap_or("about:blank"))?;
                open(caller, self.browser.as_deref(), &destination, duration(None, LOAD_SECONDS)?).await?
            }
            TabAction::Close => tab()?.close(true).await?,
            TabAction::Show => tab()?.show().await?,
            // In a launched browser, nobody else could take the tab over.
            TabAction::Release => tab()?.close(false).await?,
        };
        Ok(text.into())
    }
}

async fn list_tabs(caller: &Caller) -> String {
    let lines = join_all(caller.agent.tabs().iter().map(|tab| tab.summary())).await;
    if lines.is_empty() { "you have no tabs; browser_navigate opens one".into() } else { lines.join("\n") }
}

/// A new tab at `destination`, and its view. If the page does not load, no blank tab is left over.
async fn open(caller: &Caller, browser: Option<&str>, destination: &Destination, limit: Duration) -> Result<String> {
    if matches!(destination, Destination::History(_)) {
        return Err(Error::new(Code::NoTab, "a new tab has no history", "give a URL"));
    }
    let tab = caller.agent.open_tab(browser).await?;
    let mut turn = caller.agent.turn(tab.clone()).await;
    match turn.navigate(destination, limit).await {
        Ok(view) => Ok(view),
        Err(error) => tab.close(false).await.and(Err(error)),
    }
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
    declare!("browser_navigate", Browser, changes);
    const EXTRAS: &[&str] = &["seconds"];

    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (destination, limit) = (caller.agent.destination(&self.url)?, duration(self.seconds, LOAD_SECONDS)?);
        if self.tab.is_none() && caller.agent.tabs().is_empty() {
            return Ok(open(caller, None, &destination, limit).await?.into());
        }
        Ok(caller.turn(self.tab.as_deref(), &[]).await?.navigate(&destination, limit).await?.into())
    }
}

/// Status: browsers, other agents, your tabs with any open dialog, and a tab's log of recent network requests and console messages.
#[derive(Deserialize, JsonSchema)]
pub struct Status {
    /// Whose log to show
    tab: Option<String>,
}

impl Definition for Status {
    declare!("browser_status", All, reads);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let mut lines = caller.agent.overview();
        lines.push(list_tabs(caller).await);
        match caller.agent.tab_for(self.tab.as_deref(), &[]) {
            Ok(tab) => lines.extend(tab.recent_log()),
            Err(error) if self.tab.is_some() => return Err(error),
            Err(_) => {}
        }
        Ok(lines.join("\n").into())
    }
}
