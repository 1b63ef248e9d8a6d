//! The folders that an agent's client names, and the files that have been saved for the agent.

use super::{Agent, Surroundings};
use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};
use tabwire_base::Result;
use tokio::sync::watch;

const REMEMBERED: usize = 200;

/// The newest comes last.
pub type SavedFiles = VecDeque<PathBuf>;

impl Agent {
    /// Allows the client's roots, in place of its earlier ones.
    pub fn take_roots(&self, roots: Vec<PathBuf>) -> Result<()> {
        let known = self.surroundings();
        if known.roots != roots && !known.client.limits.no_roots {
            self.move_to(Surroundings::of(&self.commons, known.client.clone(), roots)?);
        }
        Ok(())
    }

    /// Checks a path to save to, before the work that fills it.
    pub fn clear_path(&self, given: Option<&Path>) -> Result<()> {
        let (Some(given), surroundings) = (given, self.surroundings()) else { return Ok(()) };
        self.require_full_token("choose where a file goes", "leave out path, and it gets a new name")?;
        surroundings.folders.confine(given).map(drop)
    }

    pub(crate) fn save_file(&self, given: Option<&Path>, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.surroundings().folders.save(given, name, bytes).inspect(|path| self.note_saved(path))
    }

    pub(crate) fn note_saved(&self, path: &Path) {
        self.saved.send_modify(|saved| {
            saved.retain(|known| known != path);
            saved.push_back(path.into());
            saved.drain(..saved.len().saturating_sub(REMEMBERED));
        });
    }

    pub fn saved_files(&self) -> watch::Receiver<SavedFiles> {
        self.saved.subscribe()
    }
}
