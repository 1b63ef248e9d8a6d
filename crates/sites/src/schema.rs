//! JSON Schemas: checking values against one from outside, and the plain form that every client and model API takes.

use serde_json::{Map, Value, json};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};
use tabwire_base::text::{one_line, quote};

/// With references written out, so that a small schema cannot stand for endless checking.
const MOST_NODES: usize = 5000;
const MOST_LEVELS: usize = 48;
const MOST_BACKTRACKS: usize = 100_000;
const DESCRIPTION_CHARS: usize = 400;
const KINDS: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];

pub struct Schema {
    json: Value,
    validator: jsonschema::Validator,
    shown: Arc<Value>,
    /// The size of `shown` as JSON, and a hash of it.
    pub measure: (usize, u64),
    /// The argument that names a tab, which is not for the site.
    tab_key: Option<&'static str>,
}

impl Schema {
    /// Fails with the reason. References to other documents are never followed.
    pub fn new(json: Value) -> Result<Self, String> {
        let shown = plain_schema(&Inliner { root: &json, open: Vec::new(), nodes: 0 }.inline(&json, 0)?).into();
        let options = jsonschema::options()
            .with_pattern_options(jsonschema::PatternOptions::fancy_regex().backtrack_limit(MOST_BACKTRACKS));
        let validator = options.build(&json).map_err(|cause| one_line(&cause.to_string(), 300))?;
        Ok(Self { json, validator, shown: Arc::default(), measure: (0, 0), tab_key: None }.showing(shown))
    }

    fn showing(self, shown: Value) -> Self {
        let (text, mut hasher) = (shown.to_string(), DefaultHasher::new());
        text.hash(&mut hasher);
        Self { shown: shown.into(), measure: (text.len(), hasher.finish()), ..self }
    }

    /// For a page's tool. With `is_verbatim`, clients are shown the page's own form.
    pub(crate) fn of_arguments(given: Option<Value>, is_verbatim: bool) -> Result<Self, String> {
        let mut json = given.unwrap_or_else(|| json!({}));
        if json.as_object_mut().is_none_or(|json| json.entry("type").or_insert("object".into()) != "object") {
            return Err("the input schema is not of the type object".into());
        }
        let schema = Self::new(json.clone())?;
        let tab_key = if json["properties"].get("tab").or(schema.shown["properties"].get("tab")).is_some() {
            "tabwire_tab"
        } else {
            "tab"
        };
        let mut shown = Value::clone(&schema.shown);
        shown["properties"][tab_key] = json!({ "type": "string" });
        Ok(Self { tab_key: Some(tab_key), ..schema }.showing(if is_verbatim { json } else { shown }))
    }

    /// For a result: only the top's fields, so that no client can fail on it or refuse what fits the whole.
    pub(crate) fn outline(&self) -> Option<Value> {
        let outline = |(name, shown): (&String, &Value)| {
            let kind = Some(&shown["type"]).filter(|kind| **kind == self.json["properties"][name]["type"]);
            let parts = [("type", kind), ("description", shown.get("description"))].into_iter();
            (name.clone(), parts.filter_map(|(key, part)| Some((key, part?.clone()))).collect::<Value>())
        };
        let properties: Map<_, _> = self.shown["properties"].as_object()?.iter().map(outline).collect();
        (self.json["type"] == "object").then(|| json!({ "type": "object", "properties": properties }))
    }

    /// The names of the arguments that do not fit.
    pub fn misfits(&self, args: &Value) -> Vec<String> {
        let name_in = |place: &str| Some(place.split('/').nth(1)?.replace("~1", "/").replace("~0", "~"));
        self.validator
            .iter_errors(args)
            .take(MOST_NODES)
            .filter_map(|misfit| name_in(misfit.instance_path().as_str()))
            .collect()
    }

    pub fn as_json(&self) -> &Value {
        &self.json
    }

    pub fn shown(&self) -> &Arc<Value> {
        &self.shown
    }

    pub(crate) fn take_tab(&self, args: &mut Value) -> Option<String> {
        let tab = args.as_object_mut()?.shift_remove(self.tab_key?)?;
        Some(tab.as_str().map_or_else(|| tab.to_string(), String::from)).filter(|tab| !matches!(&**tab, "" | "null"))
    }

    /// Fails with the first misfit.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        if self.tab_key.is_some_and(|key| value.get(key).is_some()) {
            let mut own = value.clone();
            self.take_tab(&mut own);
            return self.check(&own);
        }
        self.validator.validate(value).map_err(|misfit| {
            let place = misfit.instance_path().as_str().strip_prefix('/').map(|place| format!("{place}: "));
            one_line(&format!("{}{misfit}", place.unwrap_or_default()), 300)
        })
    }
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that lead here. One that leads back to itself is left out.
    open: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Inliner<'a> {
    fn inline(&mut self, value: &'a Value, level: usize) -> Result<Value, String> {
        self.nodes += 1;
        if self.nodes > MOST_NODES || level > MOST_LEVELS {
            return Err(format!("the schema has over {MOST_NODES} parts or {MOST_LEVELS} levels"));
        }
        let fields = match value {
            Value::Array(items) => return items.iter().map(|item| self.inline(item, level + 1)).collect(),
            Value::Object(fields) => fields,
            _ => return Ok(value.clone()),
        };
        let mut whole = Map::new();
        for (key, field) in fields {
            match (&**key, field.as_str()) {
                ("$ref", Some(reference)) if self.open.contains(&reference) => {}
                ("$ref", Some(reference)) => {
                    let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
                    let target = target.ok_or("a $ref is no pointer into the schema, such as #/$defs/name")?;
                    self.open.push(reference);
                    if let Value::Object(target) = self.inline(target, level + 1)? {
                        target.into_iter().for_each(|(key, field)| _ = whole.entry(key).or_insert(field));
                    }
                    self.open.pop();
                }
                ("$dynamicRef" | "$recursiveRef", Some(_)) => return Err(format!("{key} is not supported")),
                ("$id", Some(_)) if !std::ptr::eq(value, self.root) => {
                    return Err("only the top of a schema may have an $id".into());
                }
                ("default" | "const" | "enum" | "examples", _) => drop(whole.insert(key.clone(), field.clone())),
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs" | "definitions",
                    _,
                ) if let Value::Object(named) = field => {
                    let named = named.iter().map(|(name, schema)| Ok((name.clone(), self.inline(schema, level + 2)?)));
                    whole.insert(key.clone(), named.collect::<Result<_, String>>()?);
                }
                _ => drop(whole.insert(key.clone(), self.inline(field, level + 1)?)),
            }
        }
        let notes = notes_on(fields);
        if !notes.is_empty() {
            let own =
                one_line(whole.get("description").and_then(Value::as_str).unwrap_or_default(), DESCRIPTION_CHARS / 2);
            whole.insert("description".into(), format!("{own} ({})", notes.join("; ")).into());
        }
        Ok(whole.into())
    }
}

/// What the plain form has no keyword for, and a caller still needs to know.
fn notes_on(schema: &Map<String, Value>) -> Vec<String> {
    let is_lost =
        |values: &&Value| !values.as_array().into_iter().flatten().all(|value| value.is_null() || is_fit_value(value));
    let choices = schema.get("enum").filter(is_lost).map(|values| format!("one of {values}"));
    let keywords = ["default", "format", "minimum", "maximum"]
        .into_iter()
        .filter_map(|key| Some(format!("{key} {}", schema.get(key)?)));
    let names = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    let hidden = names.filter(|name| !is_fit_name(name)).map(|name| format!("also takes {}", quote(name, 64)));
    choices.into_iter().chain(keywords).chain(hidden).collect()
}

fn is_fit_value(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty() && one_line(text, 100) == text)
}

/// Keeps only the keywords that no client rejects, and no mention of `null`. `schema` has no references.
pub fn plain_schema(schema: &Value) -> Map<String, Value> {
    let branches = |key| schema[key].as_array().into_iter().flatten().filter(|branch| branch["type"] != "null");
    let always: Vec<_> = branches("allOf").map(plain_schema).collect();
    let either: Vec<_> = branches("anyOf").chain(branches("oneOf")).map(plain_schema).collect();
    let parts = || always.iter().chain(&either);
    let mut values: Vec<_> = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).collect();
    if either.iter().all(|part| part.contains_key("enum")) {
        values.extend(parts().filter_map(|part| part.get("enum")?.as_array()).flatten());
    }
    values.retain(|value| !value.is_null());
    let kind = kind_of(schema).or_else(|| parts().next()?["type"].as_str()).unwrap_or("string");

    let mut plain = Map::from_iter([("type".into(), kind.into())]);
    if let Some(description) = schema["description"].as_str() {
        plain.insert("description".into(), one_line(description, DESCRIPTION_CHARS).into());
    }
    if kind == "string" && !values.is_empty() && values.iter().all(|value| is_fit_value(value)) {
        plain.insert("enum".into(), values.into_iter().cloned().collect());
    }
    if kind == "array" {
        let inherited = parts().find_map(|part| part.get("items").cloned()).filter(|_| schema.get("items").is_none());
        plain.insert("items".into(), inherited.unwrap_or_else(|| plain_schema(&schema["items"]).into()));
    }
    if kind == "object" {
        let inherited = parts().filter_map(|part| part.get("properties")?.as_object()).flatten();
        let mut properties: Map<_, _> = inherited.map(|(name, property)| (name.clone(), property.clone())).collect();
        let own = schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| is_fit_name(name));
        properties.extend(own.map(|(name, property)| (name.clone(), plain_schema(property).into())));
        let lists = always.iter().filter_map(|part| part.get("required")).chain(schema.get("required"));
        let needed: Vec<_> = lists.filter_map(Value::as_array).flatten().collect();
        let required: Vec<_> =
            properties.keys().filter(|name| needed.iter().any(|need| need == name)).cloned().collect();
        plain.insert("properties".into(), properties.into());
        plain.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    }
    plain
}

fn kind_of(schema: &Value) -> Option<&str> {
    let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let sample = schema.get("const").unwrap_or(&schema["enum"][0]);
    let implied = [
        (schema.get("properties").is_some(), "object"),
        (schema.get("items").is_some(), "array"),
        (sample.is_number(), "number"),
        (sample.is_boolean(), "boolean"),
    ];
    let stated = kinds.iter().filter_map(Value::as_str).find(|kind| KINDS.contains(kind));
    stated.or_else(|| implied.into_iter().find(|(is_so, _)| *is_so).map(|(_, kind)| kind))
}

/// One other name fails every request to some model APIs.
fn is_fit_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_references_and_choices_plainly_and_checks_them_in_full() {
        let schema = Schema::new(json!({
            "type": "object",
            "$defs": { "node": { "properties": { "next": { "$ref": "#/$defs/node" } } } },
            "allOf": [{ "properties": { "size": { "anyOf": [{ "type": "null" }, { "type": "integer", "minimum": 1 }] } }, "required": ["size"] }],
            "properties": { "list": { "$ref": "#/$defs/node" }, "mode": { "oneOf": [{ "const": "A" }, { "const": "B" }] }, "a b": {} },
        }))
        .unwrap();
        let shown = &schema.shown()["properties"];
        assert_eq!(shown.as_object().unwrap().keys().collect::<Vec<_>>(), ["size", "list", "mode"]);
        assert_eq!(
            [&shown["size"], &shown["mode"]],
            [&json!({ "type": "integer" }), &json!({ "type": "string", "enum": ["A", "B"] })]
        );
        assert_eq!(schema.shown()["description"], r#"(also takes "a b")"#);
        assert_eq!(schema.shown()["required"], json!(["size"]));
        assert!(schema.check(&json!({ "size": 0 })).is_err() && schema.check(&json!({ "size": null })).is_ok());
    }

    #[test]
    fn takes_lookaheads_and_data_that_reads_like_a_schema() {
        let default = json!({ "$id": "a", "$ref": "b" });
        let schema = Schema::new(json!({ "properties": { "default": { "pattern": "^(?!x)" }, "note": { "default": default }, "size": { "enum": [1, 2] } } })).unwrap();
        assert_eq!(schema.misfits(&json!({ "default": "x", "size": 2 })), ["default"]);
        assert_eq!(schema.shown()["properties"]["size"], json!({ "type": "number", "description": "(one of [1,2])" }));
    }

    #[test]
    fn refuses_what_is_elsewhere_or_endless() {
        let doubling = (0..40)
            .map(|at| (at.to_string(), json!({ "allOf": vec![json!({ "$ref": format!("#/$defs/{}", at + 1) }); 2] })));
        let definitions: Map<_, _> = doubling.chain([("40".into(), json!({}))]).collect();
        for schema in
            [json!({ "$ref": "http://127.0.0.1/schema" }), json!({ "$defs": definitions, "$ref": "#/$defs/0" })]
        {
            assert!(Schema::new(schema).is_err());
        }
    }
}
