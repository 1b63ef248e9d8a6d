//! TOML.

use super::Edit;
use serde_json::Value;
use tabwire_base::written::line_at;
use toml_edit::{DocumentMut, Item, Table};

pub fn read(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| format!("{} on line {}", error.message(), line_at(text, error.span()).0))
}

pub fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    for Edit { parents, key, value } in edits {
        let parent = parents.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key))?;
        let is_inline = parent.is_inline_table();
        let table = parent.as_table_like_mut()?;
        match (table.get_mut(key), value) {
            (Some(Item::Value(old)), Some(value)) => {
                let comments = old.decor().clone();
                *old = item(value)?.into_value().ok()?;
                *old.decor_mut() = comments;
            }
            (_, Some(value)) if is_inline => drop(table.insert(key, item(value)?.into_value().ok()?.into())),
            (_, Some(value)) => drop(table.insert(key, item(value)?)),
            (_, None) => drop(table.remove(key)),
        }
    }
    Some(document.to_string())
}

fn item(value: &Value) -> Option<Item> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.to_string().parse().ok()?,
        Value::String(text) => text.into(),
        Value::Array(items) => toml_edit::value(
            items.iter().map(|value| item(value)?.into_value().ok()).collect::<Option<toml_edit::Array>>()?,
        ),
        Value::Object(fields) => {
            let mut table: Table =
                fields.iter().map(|(key, value)| Some((key, item(value)?))).collect::<Option<_>>()?;
            // A table that only holds tables needs no heading.
            table.set_implicit(!fields.is_empty());
            table.into()
        }
    })
}
