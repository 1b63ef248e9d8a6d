//! Input schemas in the plain form that every MCP client and model API accepts.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;
use tabwire_sites::plain_schema;

/// The type's description, and its schema.
pub fn describe<T: JsonSchema>() -> (String, Value) {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = plain_schema(generator.into_root_schema_for::<T>().as_value());
    let description = schema.remove("description").and_then(|text| text.as_str().map(String::from));
    (description.unwrap_or_default(), schema.into())
}

pub struct Parameter<'a> {
    pub name: &'a str,
    /// Such as `number`, `up|down` or `[{target, value}]`.
    pub kind: String,
    pub description: &'a str,
    pub is_required: bool,
    /// All that it takes, where they are few.
    pub values: Vec<&'a str>,
}

pub fn parameters(schema: &Value) -> impl Iterator<Item = Parameter<'_>> {
    schema["properties"].as_object().into_iter().flatten().map(|(name, property)| Parameter {
        name,
        kind: kind_of(property),
        values: match property["type"] == "boolean" {
            true => vec!["true", "false"],
            false => property["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
        },
        description: property["description"].as_str().unwrap_or_default(),
        is_required: schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|required| required == name)),
    })
}

/// For parameters that many tools have. The server's instructions explain them once, so their schemas do not.
pub fn usual_meaning(name: &str) -> &'static str {
    match name {
        "target" => "A ref (e12), a visible name (Save), css=…, xpath=… or x,y",
        "tab" => "Such as t2; needed only if you have several",
        "cursor" => "From the last line of a reply that ends in more:",
        _ => "",
    }
}

/// Such as `target: string, button?: left|right`.
pub fn signature(schema: &Value) -> String {
    let spell = |parameter: Parameter| {
        format!("{}{}: {}", parameter.name, if parameter.is_required { "" } else { "?" }, parameter.kind)
    };
    parameters(schema).map(spell).collect::<Vec<_>>().join(", ")
}

fn kind_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(values), _) => values.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("|"),
        (None, Some("array")) => format!("[{}]", kind_of(&schema["items"])),
        (None, Some("object")) if parameters(schema).next().is_some() => format!("{{{}}}", signature(schema)),
        (None, kind) => kind.unwrap_or_default().into(),
    }
}
