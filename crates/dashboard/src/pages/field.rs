//! One setting: how it is shown, and how it is written.

use super::parts::with_code;
use crate::config::Config;
use Kind::{Address, Choice, List, Number, Switch, Text};
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{Error, Result, text::quote};
use toml_edit::{Item, Value};
use url::Url;

pub struct Field {
    pub key: &'static str,
    label: &'static str,
    help: &'static str,
    kind: Kind,
    /// As the control spells it.
    default: &'static str,
    /// The values that the user must confirm, and why.
    risk: Option<(&'static [&'static str], &'static str)>,
    pub needs_restart: bool,
}

pub enum Kind {
    Switch,
    /// Each value with its label. An empty one leaves the key out.
    Choice(&'static [(&'static str, &'static str)]),
    Number,
    /// `default` is only a placeholder.
    Text,
    /// It may hold a password, so only its origin is shown.
    Address,
    /// One item a line.
    List,
}

pub const fn field(
    key: &'static str,
    label: &'static str,
    help: &'static str,
    kind: Kind,
    default: &'static str,
) -> Field {
    Field { key, label, help, kind, default, risk: None, needs_restart: false }
}

fn spell(value: &Value) -> String {
    match value {
        Value::String(text) => text.value().clone(),
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join("\n"),
        other => other.clone().decorated("", "").to_string(),
    }
}

impl Field {
    pub const fn risky(self, values: &'static [&'static str], why: &'static str) -> Self {
        Self { risk: Some((values, why)), ..self }
    }

    pub const fn at_restart(self) -> Self {
        Self { needs_restart: true, ..self }
    }

    pub fn path<'a>(&self, profile: Option<&'a str>) -> Vec<&'a str> {
        profile.map_or_else(|| self.key.split('.').collect(), |name| vec!["profiles", name, self.key])
    }

    /// Unset: the key is left out.
    pub fn written(&self, given: &serde_json::Value) -> Result<Option<Value>> {
        let text = given.as_str().map_or_else(|| given.to_string(), |text| text.trim().into());
        let unfit = |next| Error::bad_argument(format!("{} does not fit {}", quote(&text, 60), self.key), next);
        Ok(match self.kind {
            Address if text.is_empty() => return Err(unfit("give an address")),
            _ if text.is_empty() || given.is_null() => None,
            Switch => Some(text.parse::<bool>().map_err(|_| unfit("give true or false"))?.into()),
            Choice(_) => Some(text.parse::<bool>().map_or_else(|_| text.as_str().into(), Value::from)),
            Number => Some(i64::from(text.parse::<u32>().map_err(|_| unfit("give a whole number"))?).into()),
            Text | Address => Some(text.as_str().into()),
            List => Some(text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()),
        })
    }

    /// What the file has, as the control spells it.
    pub fn spelt(&self, config: &Config, profile: Option<&str>) -> Option<String> {
        config.get(&self.path(profile)).and_then(Item::as_value).map(spell)
    }

    pub fn draw(&self, config: &Config, profile: Option<&str>) -> Markup {
        let written = self.spelt(config, profile);
        let (id, current) = (format!("set-{}", self.key), written.as_deref().unwrap_or(self.default));
        let is_listed = matches!(self.kind, Choice(options) if options.iter().all(|(value, _)| *value != current));
        html! {
            form.row.setting data-key=(self.key) data-auto data-clear[matches!(self.kind, List)]
                data-replaces=[is_listed.then_some(current)] data-risky=[self.risk.map(|(values, _)| json!(values))]
                data-detail=[self.risk.map(|(_, why)| why)]
                data-act=(json!({ "do": "settings", "change": "set", "key": self.key, "profile": profile }).to_string()) {
                div.grow {
                    label.strong for=(id) { (self.label) }
                    @if !self.help.is_empty() { p.hint { (with_code(self.help)) } }
                    output {}
                }
                @match self.kind {
                    Switch => input id=(id) type="checkbox" role="switch" name="value" checked[current != "false"];,
                    Choice(options) => select id=(id) name="value" {
                        @if is_listed { option selected disabled { "As listed in the file" } }
                        @for (value, label) in options { option value=(value) data-key=(value) selected[*value == current] { (label) } }
                    },
                    Number | Text => input id=(id) type="text" name="value" value=(written.as_deref().unwrap_or_default())
                        inputmode=[matches!(self.kind, Number).then_some("numeric")] placeholder=(self.default) autocomplete="off" spellcheck="false";,
                    Address => input id=(id) type="text" name="value" autocomplete="off" spellcheck="false"
                        placeholder=(Url::parse(current).map(|url| url.origin().ascii_serialization()).unwrap_or_default());,
                    List => textarea id=(id) name="value" data-source rows="2" placeholder=(self.default) spellcheck="false" { (written.as_deref().unwrap_or_default()) },
                }
            }
        }
    }
}
