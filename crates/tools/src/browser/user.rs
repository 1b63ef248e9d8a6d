//! Tools that turn to the user, or to what the user has set.

use super::{declare, duration};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, link::Output, site};

const ASK_SECONDS: f64 = 40.0;

/// Ask the user to sign in, solve a CAPTCHA, confirm or share a tab, and wait. The tab is theirs meanwhile.
#[derive(Deserialize, JsonSchema)]
pub struct Ask {
    #[serde(default)]
    message: String,
    /// How long to wait; 40 by default
    seconds: Option<f64>,
    /// Stop asking, and take the tab back
    #[serde(default)]
    cancel: bool,
    tab: Option<String>,
}

impl Definition for Ask {
    declare!("browser_ask", Browses);
    const EXTRAS: &[&str] = &["seconds", "cancel"];

    fn asked_time(&self) -> Duration {
        duration(self.seconds, ASK_SECONDS).unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        if self.cancel {
            return Ok(caller.agent.stop_asking().into());
        }
        if self.message.trim().is_empty() {
            return Err(Error::bad_argument("there is no message", "say what the user should do"));
        }
        let tab = match caller.agent.tab_for(self.tab.as_deref(), &[]).await {
            Err(error) if self.tab.is_none() && error.code == Code::NoTab => None,
            tab => Some(tab?),
        };
        Ok(caller.agent.ask(tab, &self.message, duration(self.seconds, ASK_SECONDS)?).await?.into())
    }
}

/// See, set or clear your own policy of domains to allow and block, which tightens the user's. It covers subdomains and
/// all of a tab's traffic.
#[derive(Deserialize, JsonSchema)]
pub struct Domains {
    /// Only these
    #[serde(default)]
    allow: Vec<String>,
    #[serde(default)]
    block: Vec<String>,
    #[serde(default)]
    clear: bool,
    /// Without it, the lists are for your new tabs, from their first request
    tab: Option<String>,
}

impl Definition for Domains {
    declare!("browser_domains", Browses, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let lists = Some(site::Domains::parse(self.allow, self.block)?).filter(|lists| self.clear || !lists.is_open());
        let tab = match self.tab.as_deref() {
            None => None,
            named => Some(caller.agent.tab_for(named, &[]).await?),
        };
        Ok(caller.agent.fence(tab.as_ref(), lists).await?.into())
    }
}

/// Manage the other extensions of the user's browser, once the user has allowed that. The user confirms an uninstall.
#[derive(Deserialize, JsonSchema)]
pub struct Extensions {
    /// details if there is an id, else list
    action: Option<ExtensionAction>,
    id: Option<String>,
    /// What to send, as JSON
    #[schemars(with = "Option<String>")]
    message: Option<Value>,
    /// As for browser_tabs
    browser: Option<String>,
}

#[derive(Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum ExtensionAction {
    List,
    Details,
    Enable,
    Disable,
    Uninstall,
    Send,
    Options,
}

impl Definition for Extensions {
    declare!("browser_extensions", Changes, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let action =
            self.action.unwrap_or(if self.id.is_some() { ExtensionAction::Details } else { ExtensionAction::List });
        let message = self.message.unwrap_or_default();
        let message = message.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(message);
        let id = self.id.unwrap_or_default();
        Ok(caller.agent.manage_extensions(self.browser.as_deref(), action.into(), &id, message).await?.into())
    }
}
