//! YAML. It is read by another library than the one that edits it, so that the check of an edit is independent.

use super::Edit;
use serde_json::Value;
use yaml_edit::{Document, YamlFile};

pub fn read(text: &str) -> Result<Value, String> {
    serde_saphyr::from_str(text).map_err(|error| error.without_snippet().to_string())
}

pub fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let Some(root) = file.document().and_then(|document| document.as_mapping()) else {
        // There are only comments so far.
        let added: Option<String> = edits.iter().map(|edit| Some(block(edit.key, edit.value?, ""))).collect();
        return Some(text.lines().map(|line| format!("{line}\n")).chain([added?]).collect());
    };
    for Edit { parents, key, value } in edits {
        let parent = parents.iter().try_fold(root.clone(), |mapping, key| mapping.get_mapping(*key))?;
        let Some(value) = value else {
            parent.remove(*key);
            continue;
        };
        let source = if parent.is_flow_style() { format!("value: {value}") } else { block("value", value, "") };
        parent.set(*key, source.parse::<Document>().ok()?.get("value")?);
    }
    Some(file.to_string())
}

/// Objects as indented blocks, and all else as JSON, which is YAML too.
fn block(key: &str, value: &Value, indent: &str) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let deeper = format!("{indent}  ");
            let lines: String = fields.iter().map(|(key, value)| block(key, value, &deeper)).collect();
            format!("{indent}{key}:\n{lines}")
        }
        _ => format!("{indent}{key}: {value}\n"),
    }
}
