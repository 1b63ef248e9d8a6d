//! tabwire's entry in a client's list of servers.

use crate::{
    clients::Client,
    config::{Config, Object},
};
use serde_json::{Value, json};
use std::path::Path;
use tabwire_base::Result;

const NAME: &str = "tabwire";
const SUBCOMMAND: &str = "mcp";
const HOME_VARIABLE: &str = "TABWIRE_HOME";
const URL_KEYS: [&str; 3] = ["url", "httpUrl", "serverUrl"];

/// What an entry starts.
#[derive(PartialEq)]
pub struct Server {
    pub program: String,
    /// The value of `TABWIRE_HOME`.
    pub root: Option<String>,
}

pub struct ClientFile<'a> {
    client: &'static Client,
    config: Config<'a>,
    list_key: &'static str,
}

impl<'a> ClientFile<'a> {
    pub fn parse(client: &'static Client, path: &'a Path, text: &'a str) -> Result<Self> {
        let config = Config::parse(path, text)?;
        let in_use = client.list_keys.iter().find(|key| config.root.contains_key(**key));
        Ok(Self { client, list_key: in_use.unwrap_or(&client.list_keys[0]), config })
    }

    pub fn has_entry(&self) -> bool {
        self.entry().is_some()
    }

    /// Whether the user has chosen HTTP. A command beside the URL would spoil such an entry.
    pub fn uses_url(&self) -> bool {
        self.entry().is_some_and(|entry| URL_KEYS.iter().any(|key| entry[key].is_string()))
    }

    pub fn is_switched_off(&self) -> bool {
        self.entry().is_some_and(|entry| entry["enabled"] == false || entry["disabled"] == true)
    }

    pub fn server(&self) -> Option<Server> {
        let (launch, _) = self.launch()?;
        Some(Server {
            program: self.words().first()?.as_str()?.into(),
            root: launch[self.client.variables_key][HOME_VARIABLE].as_str().map(Into::into),
        })
    }

    pub fn runs_mcp(&self) -> bool {
        self.words().iter().any(|word| word == SUBCOMMAND)
    }

    /// The file's text with an entry for `server`. What the user added to the entry stays.
    pub fn with_entry(&self, server: &Server) -> Result<String> {
        let mut root = self.config.root.clone();
        if self.uses_url() {
            return self.config.rewritten(&root);
        }
        if let Some((key, version)) = self.client.schema_version {
            root.entry(key).or_insert(version.into());
        }
        let mut entry = self.object_in(self.object_in(&mut root, self.list_key)?, NAME)?;
        for (key, value) in self.client.fields {
            entry.entry(*key).or_insert(json!(value));
        }
        let program_key = self.launch().map_or("command", |(_, key)| key);
        if program_key != "command" {
            entry = self.object_in(entry, "command")?;
        }
        let options = self.words().into_iter().skip_while(|word| word != SUBCOMMAND).skip(1);
        let arguments = std::iter::once(json!(SUBCOMMAND)).chain(options);
        if self.client.joins_arguments {
            entry.insert(program_key.into(), std::iter::once(json!(server.program)).chain(arguments).collect());
        } else {
            entry.insert(program_key.into(), json!(server.program));
            entry.insert("args".into(), arguments.collect());
        }
        if let Some(home) = &server.root {
            self.object_in(entry, self.client.variables_key)?.insert(HOME_VARIABLE.into(), json!(home));
        }
        self.config.rewritten(&root)
    }

    /// The file's text with our entry as `original` had it, which is usually not at all.
    pub fn without_entry(&self, original: &ClientFile) -> Result<String> {
        let mut root = self.config.root.clone();
        if self.has_entry() {
            let list = self.object_in(&mut root, self.list_key)?;
            put_back(list, NAME, original.entry());
            let original_list = original.config.root.get(self.list_key);
            if list.is_empty() && !original_list.is_some_and(Value::is_object) {
                put_back(&mut root, self.list_key, original_list);
            }
        }
        self.config.rewritten(&root)
    }

    fn entry(&self) -> Option<&Value> {
        self.config.root.get(self.list_key)?.get(NAME)
    }

    /// The object that holds the command, and the program's key in it. Old builds of Zed nest it.
    fn launch(&self) -> Option<(&Value, &'static str)> {
        let entry = self.entry()?;
        Some(if entry["command"].is_object() { (&entry["command"], "path") } else { (entry, "command") })
    }

    /// The program and its arguments.
    fn words(&self) -> Vec<Value> {
        let parts = self.launch().into_iter().flat_map(|(launch, program_key)| [&launch[program_key], &launch["args"]]);
        let words = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        words.filter(|word| !word.is_null()).cloned().collect()
    }

    /// The object at `key`, which is created if there is nothing.
    fn object_in<'o>(&self, parent: &'o mut Object, key: &str) -> Result<&'o mut Object> {
        let value = parent.entry(key).or_insert(Value::Null);
        if value.is_null() {
            *value = json!({});
        }
        value.as_object_mut().ok_or_else(|| self.config.malformed(format!("`{key}` does not hold keys and values")))
    }
}

fn put_back(parent: &mut Object, key: &str, original: Option<&Value>) {
    match original {
        Some(value) => parent.insert(key.into(), value.clone()),
        None => parent.shift_remove(key),
    };
}
