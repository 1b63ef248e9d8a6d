//! What is under way in the user's browsers. Those outlast a daemon, so the next one takes it up from `work.json`.

use crate::agent::run::Run;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf};
use tabwire_base::{Result, home::Home, pairing::random_word, store};
use tabwire_driver::TabKey;

pub struct Work {
    path: PathBuf,
    content: Mutex<Content>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    /// Pages keep their refs under this name. It changes when refs start again from 1.
    pub era: String,
    /// By the id of the extension's installation.
    pub browsers: BTreeMap<String, BrowserRun>,
    /// By the id of the agent.
    pub agents: BTreeMap<String, Run>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BrowserRun {
    pub run: String,
    /// Each tab's key and id.
    pub tabs: Vec<(TabKey, u64)>,
}

impl Default for Content {
    fn default() -> Self {
        Self { era: random_word(), browsers: BTreeMap::new(), agents: BTreeMap::new() }
    }
}

impl Work {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.state.join("work.json");
        Ok(Self { content: Mutex::new(store::load(&path)?), path })
    }

    pub fn read<T>(&self, read: impl FnOnce(&Content) -> T) -> T {
        read(&self.content.lock())
    }

    /// The work goes on even if it cannot be saved.
    pub fn change(&self, change: impl FnOnce(&mut Content)) {
        let mut content = self.content.lock();
        change(&mut content);
        if let Err(error) = store::jot(&self.path, &*content) {
            tabwire_base::log(error);
        }
    }
}
