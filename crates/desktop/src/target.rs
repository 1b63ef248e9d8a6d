//! The files that setup writes.

use crate::manifest;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tabwire_base::{Error, Result, extension::Family};

#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    /// Of the client or browser that reads the file.
    pub name: String,
    pub path: PathBuf,
    pub(crate) kind: Kind,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A client's settings, of which one entry is ours.
    Client,
    /// The script that manifests name.
    Launcher,
    /// A browser's manifest. Windows finds it through the registry.
    Browser { registry_key: Option<String> },
    /// As `Browser`, in the form that Firefox and Zen read.
    Firefox { registry_key: Option<String> },
    /// The manifest in a folder that `--user-data-dir` gave.
    UserDataDir(PathBuf),
}

impl Target {
    pub(crate) fn user_data_dir(folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder).map_err(|error| Error::file(folder, error))?;
        crate::disk::as_text(&folder)?;
        Ok(Self { name: "user-data-dir".into(), path: manifest::path_in(&folder), kind: Kind::UserDataDir(folder) })
    }

    pub fn family(&self) -> Family {
        if matches!(self.kind, Kind::Firefox { .. }) { Family::Firefox } else { Family::Chromium }
    }

    pub(crate) fn registry_key(&self) -> Option<&str> {
        match &self.kind {
            Kind::Browser { registry_key } | Kind::Firefox { registry_key } => registry_key.as_deref(),
            _ => None,
        }
    }

    /// The advice to write this file again.
    pub(crate) fn fix(&self) -> String {
        match &self.kind {
            Kind::Client => format!("run `tabwire setup --client {}`", self.name),
            Kind::UserDataDir(folder) => {
                format!("run `tabwire setup --user-data-dir {}`", crate::launcher::quote(&folder.to_string_lossy()))
            }
            Kind::Launcher | Kind::Browser { .. } | Kind::Firefox { .. } => "run `tabwire setup`".into(),
        }
    }
}
