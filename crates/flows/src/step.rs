//! One step: a verb, and the arguments of the tool that does it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::num::NonZeroU8;
use tabwire_base::{Error, Result, text::quote};
use tabwire_engine::{Entry, Locator, is_momentary, is_selector};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Navigate,
    Open,
    Close,
    Click,
    Hover,
    Drag,
    Fill,
    Keys,
    Scroll,
    Upload,
    Dialog,
    Wait,
    Expect,
    Checkpoint,
    Read,
    Extract,
    Evaluate,
    Screenshot,
    Pdf,
    Download,
    Ask,
    /// A site's own tool.
    Call,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "do")]
    pub verb: Verb,
    #[serde(flatten)]
    pub args: Map<String, Value>,
    /// The name of its result.
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Tabs are numbered in the order of their first use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<NonZeroU8>,
}

/// What a text that may hold parameters is for, which says how their values are put in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Plain,
    /// It is typed, so it may name secrets.
    Typed,
    Url,
    /// Text to look for, or a `/pattern/` or a selector.
    Query,
    Target,
    /// A name that says what a field is for, and so never echoes its value.
    Label,
}

impl Verb {
    /// The keys that it must have, and those that it may.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Navigate => ("url", "seconds"),
            Self::Open => ("url", ""),
            Self::Close => ("", ""),
            Self::Click => ("target", "button count modifiers"),
            Self::Hover => ("target", ""),
            Self::Drag => ("target to", ""),
            Self::Fill => ("fields", "submit"),
            Self::Keys => ("", "text press target"),
            Self::Scroll => ("", "direction target until pixels"),
            Self::Upload => ("target paths", ""),
            Self::Dialog => ("accept", "text message"),
            Self::Wait | Self::Expect => ("", "text gone url request target state seconds"),
            Self::Checkpoint => ("name", ""),
            Self::Read => ("", "format target url also max_chars"),
            Self::Extract => ("items", "fields limit"),
            Self::Evaluate => ("script", "target"),
            Self::Screenshot => ("", "target full_page annotate path region format quality inline"),
            Self::Pdf => ("", "path format landscape backgrounds scale"),
            Self::Download => ("", "action target url path seconds"),
            Self::Ask => ("message", "seconds"),
            Self::Call => ("tool", "args"),
        }
    }

    pub fn takes(self, key: &str) -> bool {
        let (required, optional) = self.keys();
        required.split(' ').chain(optional.split(' ')).any(|known| known == key && !key.is_empty())
    }

    /// Whether its target must fit in full.
    pub fn acts(self) -> bool {
        use Verb::*;
        matches!(self, Click | Hover | Drag | Fill | Keys | Upload | Evaluate | Download)
    }

    pub fn has_result(self) -> bool {
        use Verb::*;
        matches!(self, Read | Extract | Evaluate | Screenshot | Pdf | Download | Ask | Call)
    }
}

pub fn flaw(what: impl Into<String>) -> Error {
    Error::bad_argument(what, "correct it")
}

pub fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|cause| flaw(cause.to_string().replace(char::is_control, " ")))
}

pub fn entry_of(field: &Value) -> Entry {
    Entry::deserialize(&field["entry"]).unwrap_or_default()
}

/// Unset for a selector. A bare name, or `role "name"`, must fit in full.
pub fn as_locator(target: &Value) -> Option<Locator> {
    let Value::String(text) = target else { return Locator::deserialize(target).ok() };
    let quoted = text.find('"').and_then(|at| Some((text[..at].trim(), serde_json::from_str(&text[at..]).ok()?)));
    let (role, name) = quoted.filter(|(role, _)| !role.contains(' ')).unwrap_or(("", text.trim().to_owned()));
    let role = Some(role.to_owned()).filter(|role| !role.is_empty());
    (!is_selector(text)).then(|| Locator { role, name: Some(name), ..Locator::default() })
}

impl Step {
    pub fn new(verb: Verb, args: Map<String, Value>) -> Self {
        Self { verb, args, label: None, tab: None }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.args.get(key)?.as_str()
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.args.get(key) == Some(&Value::Bool(true))
    }

    pub fn tab_number(&self) -> u8 {
        self.tab.map_or(1, NonZeroU8::get)
    }

    pub fn fields(&self) -> &[Value] {
        let fields = self.args.get("fields").filter(|_| self.verb == Verb::Fill);
        fields.and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn targets(&self) -> Vec<&Value> {
        let own = ["target", "to"].into_iter().filter_map(|key| self.args.get(key));
        own.chain(self.fields().iter().filter_map(|field| field.get("target"))).collect()
    }

    /// In the order of `targets`.
    pub fn targets_mut(&mut self) -> Vec<&mut Value> {
        let (mut own, mut inner) = (Vec::new(), Vec::new());
        for (key, value) in &mut self.args {
            match (key.as_str(), value) {
                ("target", value) => own.insert(0, value),
                ("to", value) => own.push(value),
                ("fields", Value::Array(fields)) => {
                    inner.extend(fields.iter_mut().filter_map(|field| field.get_mut("target")))
                }
                _ => {}
            }
        }
        own.into_iter().chain(inner).collect()
    }

    /// Rewrites each text that may hold parameters.
    pub fn rewrite(&mut self, change: &mut dyn FnMut(Slot, &str) -> String) {
        let is_waiting = matches!(self.verb, Verb::Wait | Verb::Expect) || self.text("action") == Some("wait");
        for (key, value) in &mut self.args {
            match key.as_str() {
                "target" | "to" => rewrite_target(value, self.verb == Verb::Keys, change),
                "fields" => {
                    for field in value.as_array_mut().into_iter().flatten() {
                        let is_label = !matches!(entry_of(field), Entry::Toggle | Entry::Switch | Entry::Radio);
                        field.get_mut("target").into_iter().for_each(|target| rewrite_target(target, is_label, change));
                        field.get_mut("value").into_iter().for_each(|value| rewrite_all(value, Slot::Typed, change));
                    }
                }
                "text" if self.verb == Verb::Keys => rewrite_all(value, Slot::Typed, change),
                "text" | "gone" | "until" if self.verb != Verb::Dialog => rewrite_all(value, Slot::Query, change),
                "url" if !is_waiting => rewrite_all(value, Slot::Url, change),
                "text" | "url" | "request" | "paths" | "path" | "message" | "args" => {
                    rewrite_all(value, Slot::Plain, change)
                }
                _ => {}
            }
        }
    }

    pub fn check(&mut self) -> Result<()> {
        let (verb, (required, optional)) = (self.verb, self.verb.keys());
        if let Some(key) = self.args.keys().find(|key| !verb.takes(key)) {
            let known = format!("{required} {optional} as tab").trim().replace("  ", " ").replace(' ', ", ");
            return Err(Error::bad_argument(format!("{verb} has no key {}", quote(key, 40)), format!("use {known}")));
        }
        if let Some(key) = required.split_whitespace().find(|key| !self.args.contains_key(*key)) {
            return Err(flaw(format!("{verb} lacks {key}")));
        }
        if verb == Verb::Expect && self.args.keys().all(|key| key == "seconds") {
            return Err(Error::bad_argument("expect has no condition", "give text, gone, url, request or target"));
        }
        for (key, value) in &mut self.args {
            check_kind(verb, key, value).ok_or_else(|| flaw(format!("{key} has a value of the wrong kind")))?;
        }
        self.targets().into_iter().try_for_each(check_target)
    }
}

/// A number or a flag that stands for text becomes that text.
fn as_text(value: &mut Value) -> Option<()> {
    if value.is_number() || value.is_boolean() {
        *value = value.to_string().into();
    }
    value.is_string().then_some(())
}

fn check_kind(verb: Verb, key: &str, value: &mut Value) -> Option<()> {
    match key {
        "target" | "to" => Some(()),
        "fields" if verb == Verb::Fill => {
            value.as_array_mut().filter(|all| !all.is_empty())?.iter_mut().try_for_each(|field| {
                let field = field.as_object_mut()?;
                let is_known = |(key, value): (&String, &Value)| {
                    matches!(&**key, "target" | "value") || (key == "entry" && Entry::deserialize(value).is_ok())
                };
                (field.contains_key("target") && field.iter().all(is_known)).then_some(())?;
                as_text(field.get_mut("value")?)
            })
        }
        "fields" | "args" => value.is_object().then_some(()),
        "paths" | "modifiers" | "also" => value.as_array_mut()?.iter_mut().try_for_each(as_text),
        "seconds" | "count" | "pixels" | "limit" | "max_chars" | "quality" | "scale" => value.is_number().then_some(()),
        "submit" | "accept" | "full_page" | "annotate" | "inline" | "landscape" | "backgrounds" => {
            value.is_boolean().then_some(())
        }
        _ => as_text(value),
    }
}

fn check_target(target: &Value) -> Result<()> {
    match target {
        Value::String(text) if is_momentary(text) || text.trim().is_empty() => Err(Error::bad_argument(
            format!("the target {} would mean nothing in another run", quote(text, 40)),
            "give a name, a selector or a locator",
        )),
        Value::String(_) => Ok(()),
        table => match typed(table.clone())? {
            Locator { role: None, name: None, css: None, .. } => Err(flaw("a target has no role, name or css")),
            _ => Ok(()),
        },
    }
}

fn rewrite_all(value: &mut Value, slot: Slot, change: &mut dyn FnMut(Slot, &str) -> String) {
    match value {
        Value::String(text) => *text = change(slot, text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_all(item, slot, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite_all(field, slot, change)),
        _ => {}
    }
}

fn rewrite_target(target: &mut Value, is_label: bool, change: &mut dyn FnMut(Slot, &str) -> String) {
    let Value::Object(locator) = target else { return rewrite_all(target, Slot::Target, change) };
    let around = ["beside", "also", "under", "title"].map(|key| (key, Slot::Plain));
    for (key, slot) in [("name", if is_label { Slot::Label } else { Slot::Plain })].into_iter().chain(around) {
        locator.get_mut(key).into_iter().for_each(|text| rewrite_all(text, slot, change));
    }
}

/// One line, in which a page's words are quoted.
impl std::fmt::Display for Step {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let plain = |value: &Value| match value {
            Value::String(text) => quote(text, 200),
            other => tabwire_base::text::one_line(&other.to_string(), 200),
        };
        let target = |target: &Value| as_locator(target).map_or_else(|| plain(target), |locator| locator.to_string());
        let field = |field: &Value| format!("{} = {}", target(&field["target"]), plain(&field["value"]));
        write!(formatter, "{}", self.verb)?;
        for (key, value) in &self.args {
            match key.as_str() {
                "target" => write!(formatter, " {}", target(value))?,
                "to" => write!(formatter, " to {}", target(value))?,
                "fields" if self.verb == Verb::Fill => {
                    write!(formatter, " {}", self.fields().iter().map(field).collect::<Vec<_>>().join(", "))?;
                }
                _ => write!(formatter, " {key}={}", plain(value))?,
            }
        }
        self.label.iter().try_for_each(|label| write!(formatter, " as {}", quote(label, 60)))?;
        self.tab.iter().try_for_each(|tab| write!(formatter, " in tab {tab}"))
    }
}
