//! JSON, with the comments and trailing commas that editors allow.

use super::Edit;
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};
use serde_json::Value;
use tabwire_base::text::repair_surrogates;

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn read(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(&repaired(text), &OPTIONS).map_err(|error| error.to_string())
}

pub fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    let root = CstRootNode::parse(&repaired(text), &OPTIONS).ok()?;
    for Edit { parents, key, value } in edits {
        let parent = parents.iter().try_fold(root.object_value_or_set(), |object, key| object.object_value(key))?;
        match (parent.get(key), value) {
            (Some(property), Some(value)) => property.set_value(input(value)),
            (None, Some(value)) => append(&parent, key, value)?,
            (property, None) => property?.remove(),
        }
    }
    Some(root.to_string())
}

/// JavaScript clients save half a surrogate pair where they cut a text short.
fn repaired(text: &str) -> String {
    let mut bytes = Vec::from(text);
    repair_surrogates(&mut bytes);
    String::from_utf8_lossy(&bytes).into()
}

fn append(parent: &CstObject, key: &str, value: &Value) -> Option<()> {
    if parent.properties().is_empty() || parent.children().iter().any(|child| child.is_newline()) {
        parent.append(key, input(value));
    } else {
        // Given an object, the library would spread a one-line parent over several lines.
        parent.append(key, "".into()).value()?.as_string_lit()?.set_raw_value(value.to_string());
    }
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
