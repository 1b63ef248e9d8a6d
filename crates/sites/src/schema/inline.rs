//! Writing a schema's references out, within bounds.

use super::plain::{DESCRIPTION_CHARS, is_fit_name, is_fit_value};
use serde_json::{Map, Value};
use tabwire_base::text::{one_line, quote};

/// With references written out, so that a small schema cannot stand for a huge one.
const MOST_NODES: usize = 5000;
const MOST_BYTES: usize = 256 << 10;
const MOST_LEVELS: usize = 48;

pub fn inlined(root: &Value) -> Result<Value, String> {
    Inliner { root, open: Vec::new(), nodes: 0, bytes: 0 }.inline(root, 0)
}

pub fn target_of<'a>(reference: &str, root: &'a Value) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that lead here. One that leads back to itself is left out.
    open: Vec<&'a str>,
    nodes: usize,
    bytes: usize,
}

impl<'a> Inliner<'a> {
    fn inline(&mut self, value: &'a Value, level: usize) -> Result<Value, String> {
        self.nodes += 1;
        self.bytes += value.as_str().map_or(0, str::len);
        if self.nodes > MOST_NODES || self.bytes > MOST_BYTES || level > MOST_LEVELS {
            return Err(format!("the schema has over {MOST_NODES} parts, {MOST_LEVELS} levels or 256 KiB"));
        }
        let fields = match value {
            Value::Array(items) => return items.iter().map(|item| self.inline(item, level + 1)).collect(),
            Value::Object(fields) => fields,
            _ => return Ok(value.clone()),
        };
        let mut whole = Map::new();
        for (key, field) in fields {
            self.bytes += key.len();
            match (&**key, field.as_str()) {
                ("$ref", Some(reference)) if self.open.contains(&reference) => {}
                ("$ref", Some(reference)) => {
                    let target = target_of(reference, self.root)
                        .ok_or("a $ref is no pointer into the schema, such as #/$defs/name")?;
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
                ("default" | "const" | "enum" | "examples", _) => {
                    self.bytes += field.to_string().len();
                    whole.insert(key.clone(), field.clone());
                }
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs" | "definitions",
                    _,
                ) if let Value::Object(named) = field => {
                    self.bytes += named.keys().map(String::len).sum::<usize>();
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
