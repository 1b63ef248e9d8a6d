//! The settings that the dashboard offers: how each is shown, and how it is written.

use crate::config::Config;
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{Error, Result, text::quote};
use toml_edit::{Item, Value};

use super::parts::with_code;

pub struct Field {
    pub key: &'static str,
    label: &'static str,
    help: &'static str,
    kind: Kind,
    /// As the control spells it.
    default: &'static str,
    /// The value that the user must confirm, and why.
    risk: Option<(&'static str, &'static str)>,
    pub needs_restart: bool,
}

enum Kind {
    Switch,
    /// Each value with its label. An empty one leaves the key out.
    Choice(&'static [(&'static str, &'static str)]),
    Number,
    /// `default` is only a placeholder.
    Text,
    /// One item a line.
    List,
}

const fn field(key: &'static str, label: &'static str, help: &'static str, kind: Kind, default: &'static str) -> Field {
    Field { key, label, help, kind, default, risk: None, needs_restart: false }
}

use Kind::{Choice, List, Number, Switch, Text};

pub const LOOK: &[Field] = &[
    field(
        "dashboard.theme",
        "Theme",
        "",
        Choice(&[("system", "As the system"), ("light", "Light"), ("dark", "Dark")]),
        "system",
    ),
    field("dashboard.graph", "Show the graph", "", Switch, "true"),
    field(
        "dashboard.activity",
        "Keep activity",
        "The last 500 calls, in memory. Switching it off wipes them.",
        Switch,
        "false",
    ),
];

pub const POLICY: &[Field] = &[
    Field {
        risk: Some(("all", "Agents could then use every site that you are signed in to, without asking.")),
        ..field(
            "policy.sites",
            "Sites in your browser",
            "",
            Choice(&[("ask", "Ask for each"), ("all", "Allow all")]),
            "ask",
        )
    },
    Field {
        risk: Some(("all", "An agent's scripts can read passwords, and masking does not bind them.")),
        ..field(
            "policy.scripts",
            "Scripts on allowed sites",
            "",
            Choice(&[("", "As for sites"), ("ask", "Ask for each"), ("all", "Allow all")]),
            "",
        )
    },
    field(
        "policy.launch",
        "Launching browsers",
        "Whether agents may start a separate, signed-out browser.",
        Choice(&[("always", "Always"), ("when_needed", "When needed"), ("never", "Never")]),
        "always",
    ),
    field(
        "policy.allow_domains",
        "Only these domains",
        "One a line, with its subdomains. Empty allows all.",
        List,
        "example.com",
    ),
    field("policy.block_domains", "Blocked domains", "One a line. Blocking wins over allowing.", List, "ads.example"),
    field(
        "folders",
        "Further folders",
        "Agents may use files here, besides their working folder.",
        List,
        "~/Downloads",
    ),
    field(
        "policy.approval_seconds",
        "Seconds to wait for your answer",
        "The question stays open after that.",
        Number,
        "25",
    ),
    Field {
        risk: Some(("false", "Passwords and tokens in addresses and logs would reach agents.")),
        ..field("mask_secrets", "Mask secrets", "Hides passwords and tokens in what agents get.", Switch, "true")
    },
    Field {
        risk: Some(("true", "An agent with a shell could then answer its own questions.")),
        ..field(
            "policy.shell_approvals",
            "Approve without a terminal",
            "Lets scripts run `tabwire approve`.",
            Switch,
            "false",
        )
    },
];

pub const LAUNCHING: &[Field] = &[
    field(
        "browser",
        "Browser for new tabs",
        "A paired one's name, a brand such as `firefox`, or a path.",
        Text,
        "Automatic",
    ),
    field(
        "headless",
        "Window",
        "",
        Choice(&[("", "Where there is a display"), ("false", "Always shown"), ("true", "Never shown")]),
        "",
    ),
];

pub const DAEMON: &[Field] = &[
    Field { needs_restart: true, ..field("port", "Port", "One port, a range, or 0 for any.", Text, "9223-9242") },
    Field {
        risk: Some(("loopback", "Every program and every other user on this machine could then drive your browsers.")),
        ..field(
            "auth",
            "Clients by URL",
            "",
            Choice(&[("token", "Need a token"), ("loopback", "Need none here")]),
            "token",
        )
    },
    Field { needs_restart: true, ..field("idle_seconds", "Seconds to stay when idle", "", Number, "60") },
    field("call_seconds", "Seconds that a call may take", "Many clients give up after 60.", Number, "44"),
];

pub fn all() -> impl Iterator<Item = &'static Field> {
    [LOOK, POLICY, LAUNCHING, DAEMON].into_iter().flatten()
}

fn spell(value: &Value) -> String {
    match value {
        Value::String(text) => text.value().clone(),
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join("\n"),
        other => other.clone().decorated("", "").to_string(),
    }
}

impl Field {
    /// Unset: the key is left out.
    pub fn written(&self, given: &serde_json::Value) -> Result<Option<Value>> {
        let text = given.as_str().map_or_else(|| given.to_string(), |text| text.trim().into());
        let unfit = |next| Error::bad_argument(format!("{} does not fit {}", quote(&text, 60), self.key), next);
        Ok(match self.kind {
            _ if text.is_empty() || given.is_null() => None,
            Switch => Some(text.parse::<bool>().map_err(|_| unfit("give true or false"))?.into()),
            Choice(_) => Some(text.parse::<bool>().map_or_else(|_| text.as_str().into(), Value::from)),
            Number => Some(i64::from(text.parse::<u32>().map_err(|_| unfit("give a whole number"))?).into()),
            Text => Some(text.as_str().into()),
            List => Some(text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()),
        })
    }

    pub fn draw(&self, config: &Config) -> Markup {
        let item = config.get(&self.key.split('.').collect::<Vec<_>>());
        let written = item.and_then(Item::as_value).map(spell);
        let (id, current) = (format!("set-{}", self.key), written.as_deref().unwrap_or(self.default));
        html! {
            form.row.setting data-key=(self.key) data-auto data-risky=[self.risk.map(|(value, _)| value)]
                data-detail=[self.risk.map(|(_, why)| why)]
                data-act=(json!({ "do": "settings", "change": "set", "key": self.key }).to_string()) {
                div.grow {
                    label.strong for=(id) { (self.label) }
                    @if !self.help.is_empty() { p.hint { (with_code(self.help)) } }
                    output {}
                }
                @match self.kind {
                    Switch => input id=(id) type="checkbox" role="switch" name="value" checked[current == "true"];,
                    Choice(options) => select id=(id) name="value" {
                        @if options.iter().all(|(value, _)| *value != current) { option selected disabled { "As listed in the file" } }
                        @for (value, label) in options { option value=(value) data-key=(value) selected[*value == current] { (label) } }
                    },
                    Number | Text => input id=(id) type="text" name="value" value=(written.as_deref().unwrap_or_default())
                        inputmode=[matches!(self.kind, Number).then_some("numeric")] placeholder=(self.default) autocomplete="off" spellcheck="false";,
                    List => textarea id=(id) name="value" rows="2" placeholder=(self.default) spellcheck="false" { (written.as_deref().unwrap_or_default()) },
                }
            }
        }
    }
}
