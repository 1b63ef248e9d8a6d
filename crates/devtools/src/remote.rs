//! Script values as text.

use crate::{
    call::Probe,
    fields::{Lenient, number_of},
};
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use std::collections::VecDeque;
use tabwire_base::{
    Code, Error, Result,
    mask::{MASK, names_secret},
    text::{clip, one_line, quote},
};
use tabwire_driver::Session;

pub const MOST_DEPTH: u32 = 4;
/// Objects in this group live until the tools are stopped.
pub const GROUP: &str = "tabwire devtools";
const SHOWN_PROPERTIES: usize = 30;
/// How many objects are opened for one value, at most.
const OPENED_OBJECTS: usize = 200;
const KEPT_HANDLES: usize = 100;

/// The objects that the agent holds, each with its session.
#[derive(Default)]
pub struct Handles {
    kept: VecDeque<(u64, Session, String)>,
    last: u64,
}

impl Handles {
    pub fn add(&mut self, session: &Session, object: &str) -> u64 {
        self.last += 1;
        self.kept.push_front((self.last, session.clone(), object.into()));
        self.kept.truncate(KEPT_HANDLES);
        self.last
    }

    pub fn get(&self, id: &str) -> Result<(Session, String)> {
        let number = number_of(id, 'h')?;
        let found = self.kept.iter().find(|(known, ..)| *known == number);
        let gone = || Error::new(Code::StaleRef, format!("there is no handle h{number}"), "evaluate again with handle");
        found.map(|(_, session, object)| (session.clone(), object.clone())).ok_or_else(gone)
    }
}

/// A value on one line, from the preview that came with it. With `masks`, what is named like a secret is hidden.
pub fn brief(object: &Value, masks: bool) -> String {
    let description = object["description"].text();
    match (object["type"].text(), object["subtype"].text()) {
        ("string", _) => quote(object["value"].text(), 300),
        ("undefined", _) => "undefined".into(),
        ("function", _) => format!("ƒ {}", one_line(description.split(['{', '\n']).next().unwrap_or_default(), 60)),
        (_, "error") => one_line(description.split("\n    at ").next().unwrap_or_default(), 500),
        (_, "node" | "date" | "regexp") => one_line(description, 100),
        _ if object["preview"].is_object() => preview(&object["preview"], masks),
        _ if description.is_empty() => object["value"].to_string(),
        _ => one_line(description, 100),
    }
}

fn preview(shown: &Value, masks: bool) -> String {
    if shown["type"] != "object" {
        let text = shown["description"].text();
        return if shown["type"] == "string" { quote(text, 100) } else { one_line(text, 100) };
    }
    let is_list = matches!(shown["subtype"].text(), "array" | "typedarray");
    let property = |property: &Value| {
        let name = property["name"].text();
        let value = match property["type"].text() {
            "string" | "number" if masks && names_secret(name) => MASK.into(),
            "string" => quote(property["value"].text(), 100),
            "function" => "ƒ".into(),
            _ if property["valuePreview"].is_object() => preview(&property["valuePreview"], masks),
            _ => one_line(property["value"].text(), 100),
        };
        if is_list { value } else { format!("{}: {value}", one_line(name, 40)) }
    };
    let entry = |entry: &Value| match &entry["key"] {
        Value::Null => preview(&entry["value"], masks),
        key if masks && names_secret(key["description"].text()) => format!("{} => {MASK}", preview(key, masks)),
        key => format!("{} => {}", preview(key, masks), preview(&entry["value"], masks)),
    };
    let mut parts: Vec<_> = match shown["entries"].items() {
        [] => shown["properties"].items().iter().map(property).collect(),
        entries => entries.iter().map(entry).collect(),
    };
    parts.extend((shown["overflow"] == true).then(|| "…".into()));
    enclose(shown["description"].text(), is_list, &parts)
}

fn enclose(class: &str, is_list: bool, parts: &[String]) -> String {
    let is_plain =
        class == "Object" || (class.starts_with("Array(") && parts.last().is_none_or(|last| !last.starts_with('…')));
    let class = if is_plain { String::new() } else { format!("{} ", one_line(class, 60)) };
    let (open, close) = if is_list { ('[', ']') } else { ('{', '}') };
    format!("{class}{open}{}{close}", parts.join(", "))
}

/// As `brief`, for a value as WebDriver BiDi spells it.
pub fn brief_of_bidi(remote: &Value, masks: bool) -> String {
    let (kind, value) = (remote["type"].text(), &remote["value"]);
    let entry = |entry: &Value| match entry[0].as_str() {
        Some(name) if masks && names_secret(name) => format!("{}: {MASK}", one_line(name, 40)),
        Some(name) => format!("{}: {}", one_line(name, 40), brief_of_bidi(&entry[1], masks)),
        None => format!("{} => {}", brief_of_bidi(&entry[0], masks), brief_of_bidi(&entry[1], masks)),
    };
    let parts = |part: &dyn Fn(&Value) -> String| {
        let more = (value.items().len() > SHOWN_PROPERTIES).then(|| "…".into());
        value.items().iter().take(SHOWN_PROPERTIES).map(part).chain(more).collect::<Vec<_>>()
    };
    match (kind, value) {
        ("string", _) => quote(value.text(), 300),
        ("array" | "set", Value::Array(_)) => enclose("Object", true, &parts(&|item| brief_of_bidi(item, masks))),
        ("object" | "map", Value::Array(_)) => enclose("Object", false, &parts(&entry)),
        ("node", _) => one_line(value["localName"].as_str().unwrap_or(kind), 40),
        (_, Value::String(text)) => one_line(text, 100),
        (_, Value::Number(_) | Value::Bool(_)) => value.to_string(),
        _ => one_line(kind, 40),
    }
}

/// The message of the exception in a reply, if there is one.
pub fn thrown(reply: &Value) -> Result<()> {
    let details = &reply["exceptionDetails"];
    if details.is_null() {
        return Ok(());
    }
    let message = if details["exception"].is_null() {
        details["text"].text().into()
    } else {
        brief(&details["exception"], false)
    };
    Err(Error::new(Code::ScriptError, format!("the script threw {}", quote(&message, 500)), "correct the script"))
}

impl Probe {
    /// No getter is run.
    pub async fn properties(&self, session: &Session, object: &Value) -> Result<Vec<Value>> {
        let wanted = json!({ "objectId": object["objectId"], "ownProperties": true, "generatePreview": true });
        let reply = self.ask_in(session, "Runtime.getProperties", wanted).await?;
        let lists = ["result", "privateProperties", "internalProperties"].map(|list| reply[list].items());
        let is_noise = |name: &str| name == "[[Prototype]]" || (name == "length" && object["subtype"] == "array");
        Ok(lists.into_iter().flatten().filter(|property| !is_noise(property["name"].text())).cloned().collect())
    }

    /// Opens objects `depth` levels down.
    pub async fn expand(&self, session: &Session, object: &Value, depth: u32) -> Result<String> {
        self.expand_within(session, object, depth, OPENED_OBJECTS).await.map(|text| clip(&text, 20_000).into())
    }

    fn expand_within<'a>(
        &'a self,
        session: &'a Session,
        object: &'a Value,
        depth: u32,
        most: usize,
    ) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let (masks, subtype) = (self.veil.is_on(), object["subtype"].text());
            if object["type"] != "object" || matches!(subtype, "null" | "node" | "date" | "regexp" | "error") {
                return Ok(brief(object, masks));
            }
            if depth == 0 || most == 0 {
                return Ok(one_line(object["description"].text(), 100));
            }
            let (properties, is_list) =
                (self.properties(session, object).await?, matches!(subtype, "array" | "typedarray"));
            let shown = &properties[..properties.len().min(SHOWN_PROPERTIES)];
            let each =
                (most - 1) / shown.iter().filter(|property| property["value"]["type"] == "object").count().max(1);
            let mut parts = Vec::new();
            for property in shown {
                parts.push(async move {
                    let (name, value) = (property["name"].text(), &property["value"]);
                    let text = match value {
                        Value::Null => "(getter)".into(),
                        _ if self.veil.hides(name, value["value"].text()) => MASK.into(),
                        // The entries of a map or a set are no level of their own.
                        _ => {
                            self.expand_within(
                                session,
                                value,
                                depth - u32::from(!name.starts_with("[[") && value["subtype"] != "internal#entry"),
                                each,
                            )
                            .await?
                        }
                    };
                    Ok(if is_list { text } else { format!("{}: {text}", one_line(name, 60)) })
                });
            }
            let mut parts = join_all(parts).await.into_iter().collect::<Result<Vec<_>>>()?;
            parts
                .extend((properties.len() > shown.len()).then(|| format!("… {} more", properties.len() - shown.len())));
            Ok(enclose(object["description"].text(), is_list, &parts))
        })
    }
}
