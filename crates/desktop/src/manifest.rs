//! The native-messaging manifest, which lets the extension start tabwire.

use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tabwire_base::{
    Error, Result,
    extension::{NATIVE_HOST, origin},
};

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    name: String,
    description: String,
    pub path: PathBuf,
    r#type: String,
    allowed_origins: Vec<String>,
}

pub fn path_in(user_data: &Path) -> PathBuf {
    user_data.join("NativeMessagingHosts").join(format!("{NATIVE_HOST}.json"))
}

impl Manifest {
    pub fn naming(launcher: PathBuf) -> Self {
        Self {
            name: NATIVE_HOST.into(),
            description: "Connects the tabwire extension to its daemon".into(),
            path: launcher,
            r#type: "stdio".into(),
            allowed_origins: vec![format!("{}/", origin())],
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(Error::internal)? + "\n")
    }

    /// Whether a browser would start this host for our extension.
    pub fn admits_extension(&self) -> bool {
        let ours = Self::naming(PathBuf::new());
        self.name == ours.name
            && self.r#type == ours.r#type
            && ours.allowed_origins.iter().all(|origin| self.allowed_origins.contains(origin))
    }
}
