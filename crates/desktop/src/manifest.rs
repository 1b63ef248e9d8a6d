//! The native-messaging manifest, which lets the extension start tabwire.

use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tabwire_base::{
    Error, Result,
    extension::{FIREFOX_ID, Family, NATIVE_HOST, origin},
};

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    name: String,
    description: String,
    pub path: PathBuf,
    r#type: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allowed_origins: Vec<String>,
    /// Firefox takes these instead, and refuses a manifest that has the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allowed_extensions: Vec<String>,
}

pub fn path_in(user_data: &Path) -> PathBuf {
    user_data.join("NativeMessagingHosts").join(format!("{NATIVE_HOST}.json"))
}

impl Manifest {
    pub fn naming(launcher: PathBuf, family: Family) -> Self {
        let only_in = |own, name: String| Vec::from_iter((family == own).then_some(name));
        Self {
            name: NATIVE_HOST.into(),
            description: "Connects the tabwire extension to its daemon".into(),
            path: launcher,
            r#type: "stdio".into(),
            allowed_origins: only_in(Family::Chromium, format!("{}/", origin())),
            allowed_extensions: only_in(Family::Firefox, FIREFOX_ID.into()),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(Error::internal)? + "\n")
    }

    /// Whether a browser would start this host for our extension.
    pub fn admits_extension(&self, family: Family) -> bool {
        let ours = Self::naming(PathBuf::new(), family);
        self.name == ours.name
            && self.r#type == ours.r#type
            && ours.allowed_origins.iter().all(|origin| self.allowed_origins.contains(origin))
            && ours.allowed_extensions.iter().all(|id| self.allowed_extensions.contains(id))
    }
}
