//! Where tabwire keeps its settings, state and artifacts.

use crate::{Code, Error, Result, extension::Family};
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};

/// The folders of one daemon. Two homes are two independent daemons.
#[derive(Debug, Clone)]
pub struct Home {
    /// Set if all lies under one folder.
    pub root: Option<PathBuf>,
    pub config: PathBuf,
    pub state: PathBuf,
    /// Screenshots, PDFs and downloads: the one folder here that agents may use.
    pub artifacts: PathBuf,
}

impl Home {
    /// `TABWIRE_HOME`, or else the platform's usual folders.
    pub fn locate() -> Result<Self> {
        if let Some(root) = std::env::var_os("TABWIRE_HOME").filter(|root| !root.is_empty()) {
            let root = std::path::absolute(&root).map_err(|error| Error::file(root.as_ref(), error))?;
            return Ok(Self::under(&root));
        }
        let platform = etcetera::choose_base_strategy()
            .map_err(|error| Error::new(Code::BadSettings, error.to_string(), "set TABWIRE_HOME to a folder"))?;
        let data = platform.data_dir().join("tabwire");
        Ok(Self { root: None, config: platform.config_dir().join("tabwire"), ..Self::under(&data) })
    }

    pub fn under(root: &Path) -> Self {
        Self {
            root: Some(root.into()),
            config: root.into(),
            state: root.join("state"),
            artifacts: root.join("artifacts"),
        }
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn log_file(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    /// Where the extension is written out, for browsers to load.
    pub fn extension_folder(&self, family: Family) -> PathBuf {
        self.artifacts.with_file_name(if family == Family::Firefox { "extension-firefox" } else { "extension" })
    }

    /// Throw-away profiles and unfinished downloads. The daemon empties it when it starts and ends.
    pub fn scratch(&self) -> PathBuf {
        self.state.join("scratch")
    }
}

/// Creates a folder, with its parents, that only the user can enter.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| Error::unwritten(folder, error))
}
