//! The user's `config.toml`.

use crate::{Code, Error, Result, home::Home};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A group of tools that `tools/list` can offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolSet {
    Browser,
    Devtools,
    Agent,
    All,
}

/// The settings that belong to one client, whoever started the daemon. Unset ones come from the file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Choices {
    pub browser: Option<String>,
    pub headless: Option<bool>,
    pub tools: Option<Vec<ToolSet>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Path or name of the browser to launch.
    pub browser: Option<String>,
    pub headless: Option<bool>,
    pub tools: Vec<ToolSet>,
    /// Folders that agents may use besides their working folder and the artifacts folder.
    pub folders: Vec<PathBuf>,
    pub mask_secrets: bool,
    /// How long the daemon stays after its last user has gone.
    pub idle_seconds: u32,
    /// How long a caller without a connection keeps its tabs between calls.
    pub lease_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            browser: None,
            headless: None,
            tools: vec![ToolSet::Browser],
            folders: Vec::new(),
            mask_secrets: true,
            idle_seconds: 60,
            lease_seconds: 30 * 60,
        }
    }
}

impl Settings {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.settings_file();
        let bad = |what: String, next| Error::new(Code::BadSettings, format!("{}: {what}", path.display()), next);
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|error| bad(error.to_string(), "save it as readable UTF-8 text"))?,
        };
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count()) + 1;
            bad(format!("line {line}: {}", error.message()), "correct that line")
        })?;
        for folder in &mut settings.folders {
            if let (Ok(rest), Some(user_home)) = (folder.strip_prefix("~"), std::env::home_dir()) {
                *folder = user_home.join(rest);
            }
            if !folder.is_absolute() {
                return Err(bad(format!("the folder {} is relative", folder.display()), "give its full path"));
            }
        }
        Ok(settings)
    }

    /// These settings with a client's variables and flags on top.
    #[must_use]
    pub fn with(self, choices: Choices) -> Self {
        Self {
            browser: choices.browser.or(self.browser),
            headless: choices.headless.or(self.headless),
            tools: choices.tools.unwrap_or(self.tools),
            ..self
        }
    }
}
