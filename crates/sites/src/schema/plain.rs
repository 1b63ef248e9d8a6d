//! The plain form of a schema, which every client and model API takes.

use serde_json::{Map, Value};
use tabwire_base::text::one_line;

pub const DESCRIPTION_CHARS: usize = 400;
const KINDS: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];

pub fn is_fit_value(value: &Value) -> bool {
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
pub fn is_fit_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}
