//! Editing other programs' settings, so that the rest of the file stays as it is.

mod json;
mod lines;
mod toml;
mod yaml;

use serde_json::Value;
use std::path::Path;
use tabwire_base::{Code, Error, Result};

pub type Object = serde_json::Map<String, Value>;

/// Sets or, without a value, removes `key` in the object that `parents` lead to.
struct Edit<'a> {
    parents: Vec<&'a str>,
    key: &'a str,
    value: Option<&'a Value>,
}

/// Both get text with LF line ends and no BOM.
struct Format {
    /// An error quotes no values, since they may be tokens.
    read: fn(&str) -> Result<Value, String>,
    edit: fn(&str, &[Edit]) -> Option<String>,
}

pub struct Config<'a> {
    path: &'a Path,
    text: &'a str,
    format: Format,
    pub root: Object,
}

impl<'a> Config<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let format = match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Format { read: toml::read, edit: toml::edit },
            Some("yaml") => Format { read: yaml::read, edit: yaml::edit },
            _ => Format { read: json::read, edit: json::edit },
        };
        let mut config = Self { path, text, format, root: Object::new() };
        match (config.format.read)(&lines::plain(text)).map_err(|why| config.malformed(why))? {
            Value::Object(root) => config.root = root,
            Value::Null => {}
            _ => return Err(config.malformed("it does not hold keys and values".into())),
        }
        Ok(config)
    }

    /// The text that holds `wanted`, as proved by parsing it again.
    pub fn rewritten(&self, wanted: &Object) -> Result<String> {
        let edits = differences(&self.root, wanted, &[]);
        if edits.is_empty() {
            return Ok(self.text.into());
        }
        let plain = lines::plain(self.text);
        let versions = (self.format.edit)(&plain, &[]).zip((self.format.edit)(&plain, &edits));
        versions
            .map(|(printed, edited)| lines::transplant(self.text, &printed, &edited))
            .filter(|text| Config::parse(self.path, text).is_ok_and(|config| config.root == *wanted))
            .ok_or_else(|| {
                let what =
                    format!("{} cannot be edited without changing more than tabwire's entry", self.path.display());
                Error::new(
                    Code::BadSettings,
                    what,
                    "remove repeated keys, aliases and CR-only line ends, or edit the entry by hand",
                )
            })
    }

    pub fn malformed(&self, why: String) -> Error {
        Error::new(
            Code::BadSettings,
            format!("{}: {why}", self.path.display()),
            "correct the file, then run `tabwire setup`",
        )
    }
}

/// The smallest edits that turn `old` into `new`, so that comments beside unchanged values stay.
fn differences<'a>(old: &'a Object, new: &'a Object, parents: &[&'a str]) -> Vec<Edit<'a>> {
    let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
    keys.flat_map(|key| match (old.get(key), new.get(key)) {
        (before, after) if before == after => Vec::new(),
        (Some(Value::Object(old)), Some(Value::Object(new))) => differences(old, new, &[parents, &[key]].concat()),
        (_, value) => vec![Edit { parents: parents.into(), key, value }],
    })
    .collect()
}
