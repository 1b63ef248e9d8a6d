//! The MCP clients, and how each one lists its servers.

use crate::places::{
    Place::{self, App, Home, LocalApp, Xdg},
    Places, by_system,
};
use std::path::{Path, PathBuf};
use tabwire_base::{Error, Result, variable};

pub struct Client {
    pub name: &'static str,
    /// The files that it reads, the preferred one first.
    files: &'static [Place],
    /// The folder that shows it to be installed, where that is not the folder of its file.
    sign: Option<Place>,
    /// The variable that moves its file to another folder.
    moved_by: Option<&'static str>,
    /// The key that holds the servers, then other spellings, which are used if the file has them.
    pub list_keys: &'static [&'static str],
    /// Fields that an entry gets unless it has them.
    pub fields: &'static [(&'static str, &'static str)],
    /// Whether `command` is a list that holds the arguments too.
    pub joins_arguments: bool,
    pub variables_key: &'static str,
    /// A key that the root of the file must have, and its value.
    pub schema_version: Option<(&'static str, u32)>,
}

const USUAL: Client = Client {
    name: "",
    files: &[],
    sign: None,
    moved_by: None,
    list_keys: &["mcpServers"],
    fields: &[],
    joins_arguments: false,
    variables_key: "env",
    schema_version: None,
};

const STDIO: &[(&str, &str)] = &[("type", "stdio")];

pub static CLIENTS: [Client; 12] = [
    Client {
        name: "claude-code",
        files: &[Home(".claude.json")],
        sign: Some(Home(".claude")),
        moved_by: Some("CLAUDE_CONFIG_DIR"),
        fields: STDIO,
        ..USUAL
    },
    Client { name: "claude-desktop", files: &[App("Claude/claude_desktop_config.json")], ..USUAL },
    Client {
        name: "codex",
        files: &[Home(".codex/config.toml")],
        moved_by: Some("CODEX_HOME"),
        list_keys: &["mcp_servers"],
        ..USUAL
    },
    Client { name: "cursor", files: &[Home(".cursor/mcp.json")], fields: STDIO, ..USUAL },
    Client { name: "vscode", files: &[App("Code/User/mcp.json")], list_keys: &["servers"], fields: STDIO, ..USUAL },
    Client {
        name: "opencode",
        files: &[Xdg("opencode/opencode.json"), Xdg("opencode/opencode.jsonc")],
        list_keys: &["mcp"],
        fields: &[("type", "local")],
        joins_arguments: true,
        variables_key: "environment",
        ..USUAL
    },
    Client { name: "gemini", files: &[Home(".gemini/settings.json")], ..USUAL },
    Client {
        name: "antigravity",
        files: &[Home(".gemini/config/mcp_config.json"), Home(".gemini/antigravity/mcp_config.json")],
        ..USUAL
    },
    Client { name: "windsurf", files: &[Home(".codeium/windsurf/mcp_config.json")], ..USUAL },
    Client {
        name: "zed",
        files: &[by_system(Xdg("zed/settings.json"), Home(".config/zed/settings.json"), App("Zed/settings.json"))],
        list_keys: &["context_servers"],
        ..USUAL
    },
    Client {
        name: "hermes",
        files: &[if cfg!(windows) { LocalApp("hermes/config.yaml") } else { Home(".hermes/config.yaml") }],
        moved_by: Some("HERMES_HOME"),
        list_keys: &["mcp_servers"],
        ..USUAL
    },
    Client {
        name: "muse",
        files: &[Xdg("muse/settings.json")],
        list_keys: &["mcp_servers", "mcpServers"],
        fields: &[("transport", "stdio"), ("mode", "optional")],
        schema_version: Some(("schema_version", 1)),
        ..USUAL
    },
];

pub fn client_names() -> impl Iterator<Item = &'static str> {
    CLIENTS.iter().map(|client| client.name)
}

impl Client {
    pub fn named(name: &str) -> Result<&'static Self> {
        CLIENTS.iter().find(|client| client.name == name).ok_or_else(|| {
            let names = client_names().collect::<Vec<_>>().join(", ");
            Error::bad_argument(format!("no client is named {name}"), format!("use one of {names}"))
        })
    }

    /// Each of its files that exists, or else the one to create. None if it is neither found nor `asked_for`.
    pub fn files(&self, places: &Places, asked_for: bool) -> Vec<PathBuf> {
        let moved_to = self.moved_by.and_then(variable).and_then(|folder| std::path::absolute(folder).ok());
        let locate = |place: &Place| {
            let usual = places.path(*place);
            moved_to.as_ref().zip(usual.file_name()).map_or_else(|| usual.clone(), |(folder, name)| folder.join(name))
        };
        let (existing, missing): (Vec<_>, Vec<_>) = self.files.iter().map(locate).partition(|file| file.exists());
        if !existing.is_empty() {
            return existing;
        }
        let has_sign = |file: &&PathBuf| match self.sign {
            Some(sign) if moved_to.is_none() => places.path(sign).is_dir(),
            _ => file.parent().is_some_and(Path::is_dir),
        };
        missing.iter().find(has_sign).or(missing.first().filter(|_| asked_for)).cloned().into_iter().collect()
    }
}
