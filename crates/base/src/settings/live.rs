//! Settings that follow their file.

use super::Settings;
use crate::{Result, home::Home};
use parking_lot::Mutex;
use std::{sync::Arc, time::SystemTime};

/// Tells one state of the file from another, without reading it.
type Stamp = Option<(SystemTime, u64)>;

pub struct LiveSettings {
    home: Home,
    known: Mutex<Option<(Stamp, Result<Arc<Settings>>)>>,
}

impl LiveSettings {
    pub fn new(home: Home) -> Self {
        Self { home, known: Mutex::default() }
    }

    /// The same `Arc` for as long as the file stays the same.
    pub fn get(&self) -> Result<Arc<Settings>> {
        let stamp =
            self.home.settings_file().metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        let mut known = self.known.lock();
        known.take_if(|(old, _)| *old != stamp);
        known.get_or_insert_with(|| (stamp, Settings::load(&self.home).map(Arc::new))).1.clone()
    }
}
