//! A JSON Schema from outside, and checking values against it.

mod effort;
mod inline;
mod plain;

pub use plain::plain_schema;

use serde_json::{Map, Value, json};
use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};
use tabwire_base::text::one_line;

const MOST_BACKTRACKS: usize = 100_000;
const MOST_MISFITS: usize = 5000;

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
        let shown = plain_schema(&inline::inlined(&json)?).into();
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

    /// The keys that lead to each part of the arguments that does not fit.
    pub fn misfits(&self, args: &Value) -> BTreeSet<Vec<String>> {
        let keys_in =
            |place: &str| place.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
        let misfits = effort::is_affordable(&self.json, args).then(|| self.validator.iter_errors(args));
        let places =
            misfits.into_iter().flatten().take(MOST_MISFITS).map(|misfit| keys_in(misfit.instance_path().as_str()));
        places.filter(|keys: &Vec<String>| !keys.is_empty()).collect()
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
        if !effort::is_affordable(&self.json, value) {
            return Err("it is too large or too deep to be checked against that schema".into());
        }
        self.validator.validate(value).map_err(|misfit| {
            let place = misfit.instance_path().as_str().strip_prefix('/').map(|place| format!("{place}: "));
            one_line(&format!("{}{misfit}", place.unwrap_or_default()), 300)
        })
    }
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
        assert_eq!(schema.misfits(&json!({ "default": "x", "size": 2 })), [vec!["default".to_owned()]].into());
        assert_eq!(schema.shown()["properties"]["size"], json!({ "type": "number", "description": "(one of [1,2])" }));
    }

    #[test]
    fn refuses_a_check_that_would_never_end_but_not_a_deep_tree() {
        let deep = (0..60).fold(json!({}), |inner, _| json!({ "a": inner }));
        let again = json!({ "$ref": "#" });
        for choice in ["allOf", "anyOf", "oneOf"] {
            let schema = Schema::new(json!({ "properties": { "a": { choice: [again, again] } } })).unwrap();
            assert!(schema.check(&deep).unwrap_err().contains("too deep") && schema.misfits(&deep).is_empty());
        }
        let any = json!({ "anyOf": [{ "type": "array", "items": again }, { "type": "object", "additionalProperties": again }] });
        assert_eq!(Schema::new(any).unwrap().check(&json!(vec![deep; 100])), Ok(()));
    }

    #[test]
    fn refuses_a_small_schema_that_stands_for_a_huge_one() {
        let properties: Map<_, _> = (0..500).map(|at| (format!("p{at}"), json!({ "$ref": "#/$defs/a" }))).collect();
        for large in [json!({ "enum": vec!["a"; 5000] }), json!({ "description": "a".repeat(20_000) })] {
            assert!(Schema::new(json!({ "$defs": { "a": large }, "properties": properties })).is_err());
        }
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
