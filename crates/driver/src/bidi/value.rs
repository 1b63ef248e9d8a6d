//! Script values, as the protocol spells them.

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Remote {
    #[serde(rename = "type")]
    pub kind: String,
    pub value: Value,
    pub handle: Option<String>,
    pub shared_id: Option<String>,
}

impl Remote {
    /// For a primitive, or what `keyed.js` gives. `None` stands for `undefined`.
    pub fn into_json(self) -> Option<Value> {
        plain(&self.kind, self.value)
    }
}

fn plain(kind: &str, value: Value) -> Option<Value> {
    // A page can have a promise give something else than `keyed.js` did.
    let inner = |entry: &mut Value| serde_json::from_value::<Remote>(entry.get_mut(1)?.take()).ok()?.into_json();
    Some(match (kind, value) {
        ("undefined", _) => return None,
        ("object", mut wrapper) => {
            let entries = wrapper.pointer_mut("/0/1/value")?.as_array_mut().map(std::mem::take)?.into_iter();
            if wrapper[0][0] == "items" {
                entries.map(|mut entry| inner(&mut entry).unwrap_or_default()).collect()
            } else {
                let field = |mut entry: Value| Some((entry[0].as_str()?.to_owned(), inner(&mut entry)?));
                Value::Object(entries.filter_map(field).collect())
            }
        }
        ("bigint", Value::String(digits)) => format!("{digits}n").into(),
        (_, value) => value,
    })
}

pub fn text(text: &str) -> Value {
    json!({ "type": "string", "value": text })
}
