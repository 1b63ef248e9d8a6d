//! All that the user can do, from a page or from a script.

mod http_tools;
mod settings;
pub mod tasks;

use crate::{Dashboard, Refusal, State, as_json, clipboard};
use axum::{extract, response::Response};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;
use tabwire_base::{
    Error, Result,
    apps::{AppOrder, Origin},
    audience::Silent,
    link::{Answer, Client},
    orders::{Decision, Order},
    settings::ToolSet,
    tokens::{Limits, TokenOrder},
};
use tabwire_engine::{Presence, Stay};
use tabwire_tools::Caller;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Action {
    Order(Order),
    Decide {
        id: String,
        #[serde(flatten)]
        decision: Decision,
    },
    /// Gives a token's URL, and makes the token if there is none.
    GiveToken {
        name: String,
        #[serde(default)]
        read_only: bool,
        /// The one set that it is for. Empty: all.
        #[serde(default)]
        set: String,
    },
    RevokeToken {
        name: String,
    },
    AllowApp {
        origin: Origin,
    },
    RevokeApp {
        origin: Origin,
    },
    PairApp {
        origin: Origin,
    },
    ClearActivity,
    Settings(settings::Change),
    Http(http_tools::Change),
    Task(tasks::Change),
}

/// What the page does next.
#[derive(Default, Serialize)]
struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
    /// For the clipboard.
    #[serde(skip_serializing_if = "Option::is_none")]
    copy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// The place to go to.
    #[serde(skip_serializing_if = "Option::is_none")]
    go: Option<String>,
}

impl Reply {
    fn notice(words: impl Into<String>) -> Self {
        Self { notice: Some(words.into()), ..Self::default() }
    }
}

pub async fn perform(extract::State(dashboard): State, body: String) -> Result<Response, Refusal> {
    let unfit = |cause: serde_json::Error| {
        let cause = cause.to_string();
        Error::bad_argument(cause.split(" at line ").next().unwrap_or_default(), "nothing was changed")
    };
    Ok(as_json(&json!(dashboard.perform(serde_json::from_str(&body).map_err(unfit)?).await?)))
}

impl Dashboard {
    /// An agent of the dashboard's own, under every rule that binds the others.
    fn join(&self, key: String, name: &str, stay: Stay) -> Result<(Presence, Caller)> {
        let client = Client { folder: None, ..Client::here(key, name.into(), Default::default()) };
        let presence = self.engine.join(client, stay)?;
        let caller = Caller::new(self.registry.clone(), presence.agent.clone(), Arc::new(Silent));
        Ok((presence, caller))
    }

    async fn perform(&self, action: Action) -> Result<Reply> {
        let (engine, apps) = (&self.engine, &self.registry.sites.apps);
        let answer = match action {
            Action::Order(order) => engine.obey(order)?,
            Action::Decide { id, decision } => engine.obey(Order::Decide { id, decision })?,
            Action::GiveToken { name, read_only, set } => {
                let set = (!set.is_empty()).then(|| ToolSet::named(&set)).transpose();
                let sets = set.map_err(|next| Error::bad_argument("there is no such set", next))?.map(|set| vec![set]);
                let limits =
                    Some(Limits { sets, read_only, no_roots: false }).filter(|given| *given != Limits::default());
                self.doors.obey(TokenOrder::Give { name, limits, choices: None })?
            }
            Action::RevokeToken { name } => self.doors.obey(TokenOrder::Revoke { name })?,
            Action::AllowApp { origin } => apps.obey(AppOrder::Allow(origin))?,
            Action::RevokeApp { origin } => apps.obey(AppOrder::Revoke(origin))?,
            Action::PairApp { origin } => apps.obey(AppOrder::Pair(origin))?,
            Action::ClearActivity => {
                engine.forget_calls();
                Answer::Ready
            }
            Action::Settings(change) => return self.change_settings(change),
            Action::Task(change) => return self.change_tasks(change).await,
            Action::Http(change) => return self.change_http_tools(change).await,
        };
        let copied = |text, notice| Reply { copy: Some(text), ..Reply::notice(notice) };
        Ok(match answer {
            Answer::Token(token) => {
                let url = token.url("/mcp");
                let notice = match clipboard::clear_later(url.clone(), engine.occupy()) {
                    true => "Copied the URL. It carries a token, so the clipboard is cleared in a minute.",
                    false => "Copied the URL. It carries a token, so clear the clipboard once you have pasted it.",
                };
                copied(url, notice)
            }
            Answer::Secret(token) => copied(token.0, "Copied a token that lets one page in within two minutes."),
            Answer::Invitation(invitation) => copied(invitation.text(), "Copied a code. Paste it in the extension."),
            _ => Reply::default(),
        })
    }
}
