//! Reading arguments as clients and models really send them.

use serde_json::Value;

/// Where an empty text or the word "null" is a value, not a way to leave an option out.
const VERBATIM: [&str; 3] = ["value", "text", "script"];

/// Brings `value` as near to `schema` as is safe. What still does not fit is left for the type to refuse.
pub fn coerce(value: Value, schema: &Value) -> Value {
    let parsed = |text: &str, fits: fn(&Value) -> bool| serde_json::from_str(text.trim()).ok().filter(fits);
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("string", Value::String(text)) if let Some(values) = schema["enum"].as_array() => {
            let text = text.trim().to_lowercase();
            values
                .iter()
                .find(|value| value.as_str().is_some_and(|value| value.to_lowercase() == text))
                .cloned()
                .unwrap_or(text.into())
        }
        ("string", value @ (Value::Bool(_) | Value::Number(_) | Value::Array(_))) => value.to_string().into(),
        ("boolean", Value::String(text)) => match text.trim().to_lowercase().as_str() {
            "true" | "yes" | "1" => true.into(),
            "false" | "no" | "0" => false.into(),
            _ => text.into(),
        },
        ("boolean", Value::Number(number)) if matches!(number.as_u64(), Some(0 | 1)) => {
            (number.as_u64() == Some(1)).into()
        }
        ("integer" | "number", Value::String(text)) => {
            parsed(&text, Value::is_number).map_or(text.into(), |number| coerce(number, schema))
        }
        ("integer", Value::Number(number))
            if number.as_f64().is_some_and(|number| number.fract() == 0.0 && number.abs() < 1e15)
                && number.is_f64() =>
        {
            (number.as_f64().unwrap_or_default() as i64).into()
        }
        ("array", Value::Array(items)) => items.into_iter().map(|item| coerce(item, &schema["items"])).collect(),
        ("array", Value::String(text)) => {
            coerce(parsed(&text, Value::is_array).unwrap_or_else(|| vec![text].into()), schema)
        }
        ("array", single) => coerce(vec![single].into(), schema),
        ("object", Value::String(text)) => {
            parsed(&text, Value::is_object).map_or(text.into(), |object| coerce(object, schema))
        }
        ("object", Value::Object(fields))
            if schema["properties"].as_object().is_some_and(|known| !known.is_empty()) =>
        {
            let given = fields.into_iter().filter(|(name, value)| !is_left_out(name, value));
            given.map(|(name, value)| (name.clone(), coerce(value, &schema["properties"][name]))).collect()
        }
        (_, value) => value,
    }
}

fn is_left_out(name: &str, value: &Value) -> bool {
    value.is_null() || (!VERBATIM.contains(&name) && matches!(value.as_str(), Some("" | "null")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::built_in;
    use serde_json::json;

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
}
