//! `devtools_session`, `devtools_capabilities` and `devtools_cdp`.

use crate::{Call, Devtool, call::Probe, fields::choices, report::fit, support::Feature};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, defuse_json, grouped},
};
use tabwire_engine::MAX_BUDGET;

choices!(Action { Status, Start, Clear, Stop });
choices!(Kept { All, Console, Network, Events, Issues });

#[derive(Deserialize, JsonSchema)]
pub struct Session {
    action: Option<Action>,
    /// For start: keep response bodies of up to 1 MB, across navigations
    #[serde(default)]
    bodies: bool,
    /// For clear
    kind: Option<Kept>,
    tab: Option<String>,
}

impl Devtool for Session {
    async fn run(self, call: Call) -> Result<String> {
        let visit = call.visit(&self.tab, Feature::History).await?;
        match self.action.unwrap_or(if self.bodies { Action::Start } else { Action::Status }) {
            Action::Status => {}
            Action::Start => {
                visit.hear_browser().await;
                visit.hold_bodies().await;
                visit.keep_bodies(self.bodies).await?;
            }
            Action::Clear => visit.state(|state| {
                let is_meant = |kind| self.kind.is_none_or(|meant| meant == Kept::All || meant == kind);
                is_meant(Kept::Console).then(|| state.messages.clear());
                is_meant(Kept::Network).then(|| state.exchanges.clear());
                is_meant(Kept::Events).then(|| state.journal.clear());
                is_meant(Kept::Issues).then(|| state.issues.clear());
            }),
            Action::Stop => {
                let undone = visit.inspection.undo(&visit.tab, visit.raw());
                visit.flush().await?;
                let undone =
                    if undone.is_empty() { "nothing was set".into() } else { format!("undid {}", undone.join("; ")) };
                return Ok(fit([format!("stopped; {undone}")], ""));
            }
        }
        Ok(fit(visit.status(), "stop undoes all"))
    }
}

impl Probe {
    fn status(&self) -> Vec<String> {
        let (messages, requests) = (self.messages(&Default::default()), self.requests(&Default::default()));
        let line = |count, noun, dropped| format!("{}, {} dropped", counted(count, noun), grouped(dropped));
        self.state(|state| {
            let mut lines = vec![
                line(messages.iter().map(|message| message.repeats).sum(), "console message", state.messages.dropped),
                line(requests.len(), "request", state.exchanges.dropped),
                line(state.journal.count(), "event", state.journal.dropped),
            ];
            lines.extend(state.debugging.pause.as_ref().map(|_| "the page is paused".into()));
            lines.extend(state.ledger.labels("").into_iter().map(|label| format!("set: {label}")));
            lines
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Capabilities {
    tab: Option<String>,
}

impl Devtool for Capabilities {
    async fn run(self, call: Call) -> Result<String> {
        let tab = call.agent.tab_for(self.tab.as_deref(), &[]).await?;
        let mut lines = vec![format!("t{} is in {}", tab.id, tab.browser())];
        for (opening, works) in [("can", true), ("cannot", false)] {
            let features = Feature::all().filter(|feature| feature.works_in(&tab) == works);
            let features: Vec<_> = features.map(|feature| feature.to_string()).collect();
            lines.extend((!features.is_empty()).then(|| format!("it {opening} {}", features.join("; "))));
        }
        lines
            .extend(crate::packages::missing(call.agent.home()).map(|error| format!("{}; {}", error.what, error.next)));
        lines.extend(require_raw_protocol(&call).err().map(|error| error.what));
        Ok(lines.join("\n"))
    }
}

choices!(Scope { Tab, Browser });

#[derive(Deserialize, JsonSchema)]
pub struct Cdp {
    /// Such as Page.getLayoutMetrics
    method: Option<String>,
    #[serde(default)]
    params: Map<String, Value>,
    scope: Option<Scope>,
    tab: Option<String>,
}

fn require_raw_protocol(call: &Call) -> Result<()> {
    if call.agent.surroundings().settings.policy.raw_protocol {
        return Ok(());
    }
    let next = "do without it; only the user can switch it on, with raw_protocol under [policy] in config.toml";
    Err(Error::new(Code::Forbidden, "the user has not switched devtools_cdp on", next))
}

impl Devtool for Cdp {
    async fn run(self, call: Call) -> Result<String> {
        require_raw_protocol(&call)?;
        let visit = call.visit(&self.tab, Feature::RawCommands).await?;
        if visit.agent.is_fenced(&visit.tab) {
            let what = "raw commands could lift this tab's domain lists";
            return Err(Error::new(Code::Forbidden, what, "use the other developer tools"));
        }
        let session =
            if self.scope == Some(Scope::Browser) { visit.raw().browser_session() } else { visit.raw().tab_session() };
        let mut reply =
            visit.ask_in(&session, self.method.as_deref().unwrap_or("Browser.getVersion"), self.params.into()).await?;
        visit.veil.json(&mut reply);
        Ok(clip(&defuse_json(&reply.to_string()), MAX_BUDGET).into())
    }
}
