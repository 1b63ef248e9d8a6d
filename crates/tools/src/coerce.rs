//! Reading arguments as clients and models really send them.

use serde_json::Value;
use tabwire_sites::Schema;

/// Where an empty text or the word "null" is a value, not a way to leave an option out.
const VERBATIM: [&str; 3] = ["value", "text", "script"];
/// JSON text can hold misfits of its own, which show once it has been read.
const MENDING_ROUNDS: usize = 4;

/// Brings `value` as near to `schema` as is safe. What still does not fit is left for the type to refuse.
pub fn coerce(value: Value, schema: &Value) -> Value {
    let mut value = recast(value, schema);
    if let Some(fields) = value.as_object_mut().filter(|_| has_properties(schema)) {
        fields.retain(|name, value| !is_left_out(name, value, schema));
    }
    parts_of(&mut value, schema).for_each(|(part, schema)| *part = coerce(part.take(), schema));
    value
}

/// For a schema from outside. The shown one is only near it, so whatever fits as it is stays as it is.
pub fn mend(mut args: Value, schema: &Schema) -> Value {
    for _ in 0..MENDING_ROUNDS {
        let misfits = schema.misfits(&args);
        if misfits.is_empty() {
            break;
        }
        for place in misfits {
            mend_at(&mut args, schema.shown(), &place);
        }
    }
    args
}

fn mend_at(value: &mut Value, schema: &Value, place: &[String]) -> Option<()> {
    match (value, place) {
        (value, []) => recast_within(value, schema),
        (Value::Object(fields), [name]) if is_left_out(name, fields.get(name)?, schema) => {
            drop(fields.shift_remove(name))
        }
        (Value::Object(fields), [name, rest @ ..]) => {
            mend_at(fields.get_mut(name)?, &schema["properties"][name], rest)?
        }
        (value, [index, rest @ ..]) => mend_at(value.get_mut(index.parse::<usize>().ok()?)?, &schema["items"], rest)?,
    }
    Some(())
}

/// A choice of schemas fails as a whole, without saying where.
fn recast_within(value: &mut Value, schema: &Value) {
    match (schema["type"].as_str(), &*value) {
        (Some("array"), Value::Array(_)) | (Some("object"), Value::Object(_)) => {
            parts_of(value, schema).for_each(|(part, schema)| recast_within(part, schema));
        }
        (_, Value::Null) | (Some("string"), Value::Array(_)) => {}
        _ => *value = recast(value.take(), schema),
    }
}

/// The items or fields of `value`, each with its schema.
fn parts_of<'a>(value: &'a mut Value, schema: &'a Value) -> Box<dyn Iterator<Item = (&'a mut Value, &'a Value)> + 'a> {
    match value {
        Value::Array(items) => Box::new(items.iter_mut().map(|item| (item, &schema["items"]))),
        Value::Object(fields) => Box::new(fields.iter_mut().map(|(name, field)| (field, &schema["properties"][name]))),
        _ => Box::new(std::iter::empty()),
    }
}

/// Gives `value` the type of `schema`, without looking into it.
fn recast(value: Value, schema: &Value) -> Value {
    let parsed = |text: &str, fits: fn(&Value) -> bool| serde_json::from_str(text.trim()).ok().filter(fits);
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("string", Value::String(text)) if let Some(values) = schema["enum"].as_array() => {
            let lower = text.trim().to_lowercase();
            let near = || values.iter().find(|value| value.as_str().is_some_and(|value| value.to_lowercase() == lower));
            values.iter().find(|value| *value == text.trim()).or_else(near).cloned().unwrap_or(lower.into())
        }
        ("string", value @ (Value::Bool(_) | Value::Number(_) | Value::Array(_))) => {
            recast(value.to_string().into(), schema)
        }
        ("boolean", Value::String(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "1" => true.into(),
            "false" | "no" | "0" => false.into(),
            _ => text.into(),
        },
        ("boolean", Value::Number(number)) if matches!(number.as_u64(), Some(0 | 1)) => {
            (number.as_u64() == Some(1)).into()
        }
        ("integer" | "number", Value::String(text)) => {
            // A longer one would be rounded to another.
            let is_exact = |number: &Value| number.is_i64() || number.is_u64() || is_small(number);
            parsed(&text, is_exact).map_or(text.into(), |number| recast(number, schema))
        }
        ("integer", number)
            if number.is_f64()
                && is_small(&number)
                && let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0) =>
        {
            (whole as i64).into()
        }
        ("array", Value::String(text)) => parsed(&text, Value::is_array).unwrap_or_else(|| vec![text].into()),
        ("array", single) if !single.is_array() => vec![single].into(),
        ("object", Value::String(text)) => parsed(&text, Value::is_object).unwrap_or(text.into()),
        (_, value) => value,
    }
}

fn is_small(number: &Value) -> bool {
    number.as_f64().is_some_and(|number| number.abs() < 1e15)
}

fn has_properties(schema: &Value) -> bool {
    schema["properties"].as_object().is_some_and(|known| !known.is_empty())
}

/// `schema` is that of the object. What cannot be left out may well be the word "null", as a text to look for.
fn is_left_out(name: &str, value: &Value, schema: &Value) -> bool {
    let is_required = || schema["required"].as_array().is_some_and(|names| names.iter().any(|needed| needed == name));
    value.is_null() || (!VERBATIM.contains(&name) && (value == "" || (value == "null" && !is_required())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::built_in;
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;
    use std::sync::LazyLock;

    fn check(tool: &str, given: Value, expected: Value) {
        assert_eq!(
            coerce(given, &built_in().into_iter().find(|known| known.name.ends_with(tool)).unwrap().schema),
            expected
        );
    }

    #[test]
    fn reads_json_text_and_drops_unused_options() {
        check(
            "click",
            json!({ "target": 12, "count": "2.0", "button": "Right", "modifiers": "Shift", "tab": "null" }),
            json!({ "target": "12", "count": 2, "button": "right", "modifiers": ["Shift"] }),
        );
        check(
            "fill",
            json!({ "fields": r#"[{"target":"e1","value":""},{"target":"e2","value":true}]"#, "submit": "False", "tab": null }),
            json!({ "fields": [{ "target": "e1", "value": "" }, { "target": "e2", "value": "true" }], "submit": false }),
        );
    }

    #[test]
    fn leaves_what_does_not_fit() {
        check("click", json!({ "target": {}, "count": "many" }), json!({ "target": {}, "count": "many" }));
    }

    #[test]
    fn looks_for_the_word_null() {
        check("_find", json!({ "query": "null", "tab": "null" }), json!({ "query": "null" }));
    }

    static ORDER: LazyLock<Schema> = LazyLock::new(|| {
        let line = json!({ "type": "object", "properties": {
            "count": { "type": "integer" },
            "note": { "type": "string" },
            "parent": { "type": ["string", "null"] },
            "code": { "type": ["string", "number"] },
            "size": { "enum": ["m", "M"] },
        } });
        let properties =
            json!({ "lines": { "type": "array", "items": line }, "gift": { "anyOf": [{ "type": "null" }, line] } });
        Schema::new(json!({ "type": "object", "properties": properties })).unwrap()
    });

    #[test]
    fn mends_a_misfit_and_nothing_beside_it() {
        let line = |count: Value| json!({ "count": count, "note": "", "parent": null, "code": 5, "size": "M" });
        for lines in [json!([line("2".into())]), json!([line("2".into())]).to_string().into(), line("2".into())] {
            assert_eq!(mend(json!({ "lines": lines }), &ORDER), json!({ "lines": [line(2.into())] }));
        }
        let gift = |count: Value| json!({ "gift": { "count": count, "note": "", "parent": null, "size": "M" } });
        assert_eq!(mend(gift("2".into()), &ORDER), gift(2.into()));
        assert_eq!(mend(json!({ "lines": [{ "count": null }] }), &ORDER), json!({ "lines": [{}] }));
    }

    #[test]
    fn rounds_no_number() {
        let args = json!({ "lines": [{ "count": "123456789012345678901234" }] });
        assert_eq!(mend(args.clone(), &ORDER), args);
    }

    /// With the names and words that the schemas have, and with parts of it as JSON text.
    fn any_arguments() -> impl Strategy<Value = Value> {
        let name = "target|tab|count|button|modifiers|fields|value|submit|steps|tool|args|lines|gift|note|size|.{0,2}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            " ?(null|True|no|-?[0-9]{1,25}(\\.0|e9|e999)?|Right|[mM]|.{0,4})".prop_map(Value::from),
        ];
        let object = move |inner| prop::collection::vec((name, inner), 0..4).prop_map(Value::from_iter);
        let nested = leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                inner.clone().prop_map(|value| Value::from(value.to_string())),
                object(inner),
            ]
        });
        object(nested.boxed())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn any_arguments_are_settled_at_once(args in any_arguments()) {
            static TOOLS: LazyLock<Vec<crate::Tool>> = LazyLock::new(built_in);
            for tool in &*TOOLS {
                let once = coerce(args.clone(), &tool.schema);
                prop_assert_eq!(coerce(once.clone(), &tool.schema), once, "{}", tool.name);
            }
        }

        #[test]
        fn arguments_that_fit_stay_as_they_are(args in any_arguments()) {
            let mended = mend(args.clone(), &ORDER);
            for (name, value) in args.as_object().unwrap() {
                if ORDER.check(&json!({ name: value })).is_ok() {
                    prop_assert_eq!(&mended[name], value);
                }
            }
        }
    }
}
