//! Parameters: making them of recorded values, and giving each its value for a run.

use crate::{
    Flow,
    render::{in_url, is_only_text},
    step::{Slot, Step, flaw},
    template,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::ops::{Not, RangeInclusive};
use tabwire_base::{Error, Result, text::quote};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Param {
    /// Unset: that of the default, or else text.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its value is masked in results.
    #[serde(skip_serializing_if = "Not::not")]
    pub private: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
}

pub type Values = Map<String, Value>;

pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Param {
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(match &self.default {
            Some(Value::Number(_)) => Kind::Number,
            Some(Value::Bool(_)) => Kind::Boolean,
            _ => Kind::String,
        })
    }

    /// The value as one of its type. A shell gives only text.
    fn fit(&self, value: &Value) -> Option<Value> {
        (value.is_string() || value.is_number() || value.is_boolean()).then_some(())?;
        let parsed = serde_json::from_str::<Value>(&text_of(value)).ok();
        match self.kind() {
            Kind::String => Some(text_of(value).into()),
            Kind::Integer => parsed.filter(Value::is_i64),
            Kind::Number => parsed.filter(Value::is_number),
            Kind::Boolean => parsed.filter(Value::is_boolean),
        }
    }

    pub fn check(&self, name: &str) -> Result<()> {
        if !template::is_parameter_name(name) || name == "tab" {
            let what = format!("{} is no fit name for a parameter", quote(name, 60));
            return Err(Error::bad_argument(what, "use letters, digits and _, and not tab"));
        }
        match &self.default {
            Some(value) if self.fit(value).is_none() => {
                Err(flaw(format!("the default of {name} is no {}", self.kind())))
            }
            _ => Ok(()),
        }
    }
}

impl Flow {
    /// A value for each parameter.
    pub(crate) fn bind(&self, given: &Values) -> Result<Values> {
        let usage = || match self.params.is_empty() {
            true => "give none".to_owned(),
            false => format!("the flow takes {}", self.params.keys().cloned().collect::<Vec<_>>().join(", ")),
        };
        if let Some(name) = given.keys().find(|name| !self.params.contains_key(*name)) {
            return Err(Error::bad_argument(format!("there is no parameter {}", quote(name, 60)), usage()));
        }
        let bind = |(name, param): (&String, &Param)| {
            let value = given.get(name).filter(|value| !value.is_null()).or(param.default.as_ref());
            let value = value.ok_or_else(|| Error::bad_argument(format!("{name} has no value"), usage()))?;
            Ok((name.clone(), param.fit(value).ok_or_else(|| flaw(format!("{name} is no {}", param.kind())))?))
        };
        self.params.iter().map(bind).collect()
    }

    /// Whether the step is a script that reads a parameter. Any other may have a `params` of its own, or the page's.
    pub(crate) fn gives_values_to(&self, step: &Step) -> bool {
        let script = step.text("script").unwrap_or_default();
        self.params.keys().any(|name| template::whole_words(script, &format!("params.{name}")).next().is_some())
    }

    pub(crate) fn input_schema(&self) -> Value {
        let property = |(name, param): (&String, &Param)| {
            let default = param.default.as_ref().map(|value| format!("{} by default", quote(&text_of(value), 80)));
            let description = param.description.iter().cloned().chain(default).collect::<Vec<_>>().join("; ");
            (name.clone(), json!({ "type": param.kind(), "description": description }))
        };
        let mut properties: Values = self.params.iter().map(property).collect();
        properties.insert("tab".into(), json!({ "type": "string" }));
        let required: Vec<_> =
            self.params.iter().filter(|(_, param)| param.default.is_none()).map(|(name, _)| name).collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    /// Makes a parameter of each value, wherever the steps with these numbers have it. It stays as the default.
    pub(crate) fn make_parameters(&mut self, wanted: &Values, numbers: RangeInclusive<usize>) -> Result<()> {
        let mut wanted: Vec<_> = wanted.iter().collect();
        wanted.sort_by_key(|(_, value)| std::cmp::Reverse(text_of(value).len()));
        for (name, value) in wanted {
            let param = Param { default: Some(value.clone()), ..Param::default() };
            param.check(name)?;
            let (text, mut is_used) = (text_of(value), false);
            for step in self.steps[numbers.start() - 1..*numbers.end()].iter_mut().filter(|_| !text.is_empty()) {
                let before = step.clone();
                step.rewrite(&mut |slot, template| with_parameter(slot, template, name, &text));
                step.args.get_mut("args").into_iter().for_each(|args| replace_number(args, name, &text));
                step.targets_mut().into_iter().zip(before.targets()).for_each(|(new, old)| generalize(new, old));
                is_used |= *step != before;
            }
            if !is_used {
                let what = format!("no step has the value that was given for {name}");
                return Err(Error::bad_argument(what, "give it as it was typed or as the page had it"));
            }
            self.params.entry(name.clone()).or_insert(param);
        }
        Ok(())
    }
}

fn with_parameter(slot: Slot, template: &str, name: &str, value: &str) -> String {
    match slot {
        Slot::Label => template.into(),
        Slot::Target | Slot::Query if !is_only_text(template) => template.into(),
        Slot::Url if value.contains("://") => match template.strip_prefix(value) {
            Some(rest) if !rest.starts_with(char::is_alphanumeric) || value.ends_with('/') => {
                template::placeholder(name) + rest
            }
            _ => template.into(),
        },
        Slot::Url => {
            let host = template.find("://").map_or(0, |at| at + 3);
            let path = template[host..].find(['/', '?', '#']).map_or(template.len(), |at| host + at);
            let encoded = in_url(value);
            let spellings = [encoded.replace("%20", "+"), encoded].into_iter();
            let spellings = spellings.chain((!value.contains(['/', '?', '&', '#'])).then(|| value.into()));
            spellings.fold(template.into(), |url, spelling| template::with_parameter(&url, name, &spelling, path))
        }
        _ => template::with_parameter(template, name, value, 0),
    }
}

/// In the arguments of a site's tool, whose schema makes a number of the text again.
fn replace_number(args: &mut Value, name: &str, value: &str) {
    match args {
        Value::Number(number) if number.to_string() == value => *args = template::placeholder(name).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_number(item, name, value)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace_number(field, name, value)),
        _ => {}
    }
}

/// Drops from a locator what held only for the element of the recorded value.
fn generalize(new: &mut Value, old: &Value) {
    let is_renamed = new["name"] != old["name"];
    let is_another = is_renamed || ["beside", "also", "under"].iter().any(|key| new[key] != old[key]);
    let Some(locator) = new.as_object_mut().filter(|_| is_another) else { return };
    let varies = |text: &Value| text.as_str().is_some_and(|text| template::names(text).count() > 0);
    let also = locator.get("also").and_then(Value::as_array);
    let stays_beside = locator.get("beside").into_iter().chain(also.into_iter().flatten()).any(varies);
    let goes = |key: &str| match key {
        "beside" | "also" | "levels" => is_renamed && !stays_beside,
        "css" => !stays_beside,
        key => matches!(key, "or" | "href" | "id" | "test_id" | "field"),
    };
    locator.retain(|key, _| !goes(key));
}
