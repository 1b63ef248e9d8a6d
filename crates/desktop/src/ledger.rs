//! What setup has done, so that it can be taken back.

use crate::{disk, target::Target};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};
use tabwire_base::{
    Result,
    home::{Home, create_private_folder},
    store,
};
use uuid::Uuid;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub records: Vec<Record>,
    /// Those that setup created.
    folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub target: Target,
    /// The backup of the file as it was without tabwire. None if there was no file.
    pub original: Option<PathBuf>,
    /// The digest of what setup wrote. None if that holds later edits of the user's.
    pub written: Option<String>,
}

impl Record {
    /// Whether `text` differs from the original only by what setup did.
    pub fn is_untouched(&self, text: &str) -> bool {
        self.written == Some(digest(text))
    }
}

pub fn digest(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.as_bytes()).to_string()
}

impl Ledger {
    pub fn load(home: &Home) -> Result<Self> {
        store::load(&file(home))
    }

    pub fn record(&self, path: &Path) -> Option<&Record> {
        self.records.iter().find(|record| record.target.path == path)
    }

    /// Comes before the write, so that a crash leaves nothing that undo does not know of.
    pub fn remember(&mut self, home: &Home, record: Record) -> Result<()> {
        create_private_folder(&home.state)?;
        self.folders.extend(disk::missing_folders(&record.target.path));
        self.records.retain(|known| known.target.path != record.target.path);
        self.records.push(record);
        store::save(&file(home), self)
    }

    /// Also removes the folders that setup created and that are now empty.
    pub fn forget(&mut self, home: &Home, path: &Path) -> Result<()> {
        self.records.retain(|known| known.target.path != path);
        for folder in self.folders.iter().rev() {
            // This fails for a folder that holds anything.
            let _ = std::fs::remove_dir(folder);
        }
        self.folders.retain(|folder| folder.exists());
        store::save(&file(home), self)
    }
}

/// Keeps `text` in a new private file, since clients' settings hold tokens.
pub fn back_up(home: &Home, target: &Target, text: &str) -> Result<PathBuf> {
    let folder = home.state.join("backups");
    create_private_folder(&folder)?;
    let extension = target.path.extension().unwrap_or_default().display();
    let mut names = (1..).map(|number: u64| folder.join(format!("{}.{number}.{extension}", target.name)));
    let backup = names.find(|name| !name.exists()).unwrap_or_default();
    store::replace(&backup, text.as_bytes())?;
    Ok(backup)
}

fn file(home: &Home) -> PathBuf {
    home.state.join("setup.json")
}
