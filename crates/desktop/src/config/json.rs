//! JSON, with the comments and trailing commas that editors allow.

use super::Edit;
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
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
    edits.iter().try_fold(repaired(text), |text, Edit { parents, key, value }| {
        let root = CstRootNode::parse(&text, &OPTIONS).ok()?;
        let parent = parents.iter().try_fold(root.object_value_or_set(), |object, key| object.object_value(key))?;
        match (parent.get(key), value) {
            (Some(property), Some(value)) => property.set_value(input(value)),
            (None, Some(value)) if parent.properties().is_empty() => drop(parent.append(key, input(value))),
            (None, Some(value)) => return appended(text, &parent, key, value),
            (property, None) => property?.remove(),
        }
        Some(root.to_string())
    })
}

/// JavaScript clients save half a surrogate pair where they cut a text short.
fn repaired(text: &str) -> String {
    let mut bytes = Vec::from(text);
    repair_surrogates(&mut bytes);
    String::from_utf8_lossy(&bytes).into()
}

/// Only inserts text, whereas the library's `append` also rearranges the white space of the whole object.
fn appended(mut text: String, parent: &CstObject, key: &str, value: &Value) -> Option<String> {
    let last = parent.properties().pop()?;
    let before_brace = parent.children().into_iter().rev().skip(1).find(|c| !c.is_whitespace() && !c.is_newline())?;
    let (comma_at, property_at) = (end_of(last.clone().into()), end_of(before_brace));
    let has_trailing_comma = last.trailing_comma().is_some();
    let property = if parent.children().iter().any(CstNode::is_newline) {
        format!("\n{}{}", last.indent_text().unwrap_or_default(), parent.append(key, input(value)))
    } else {
        format!("{}:{value}", Value::from(key))
    };
    text.insert_str(property_at, &property);
    text.insert(if has_trailing_comma { property_at + property.len() } else { comma_at }, ',');
    Some(text)
}

/// The offset in the text at which `node` ends.
fn end_of(node: CstNode) -> usize {
    let lineage = std::iter::once(node.clone()).chain(node.ancestors().map(CstNode::from));
    let earlier = lineage.flat_map(|node| node.previous_siblings().collect::<Vec<_>>());
    earlier.chain([node.clone()]).map(|node| node.to_string().len()).sum()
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
