//! Numbers for tabs, refs and cursors that are never given out twice, even after a restart.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tabwire_base::{Result, home::Home, store};

/// Refs are reserved on disk this many at a time.
const REF_BLOCK: u64 = 1000;

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
struct Marks {
    tabs: u64,
    refs: u64,
}

pub struct Ids {
    path: PathBuf,
    /// The last numbers used, and the last ones reserved.
    marks: Mutex<(Marks, Marks)>,
}

impl Ids {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.state.join("ids.json");
        let reserved: Marks = store::load(&path)?;
        Ok(Self { path, marks: Mutex::new((reserved, reserved)) })
    }

    pub fn next_tab(&self) -> u64 {
        self.advance(|used| used.tabs += 1).tabs
    }

    pub fn next_ref(&self) -> u64 {
        self.advance(|used| used.refs += 1).refs
    }

    pub fn was_tab(&self, number: u64) -> bool {
        (1..=self.marks.lock().0.tabs).contains(&number)
    }

    pub fn was_ref(&self, number: u64) -> bool {
        (1..=self.marks.lock().0.refs).contains(&number)
    }

    /// Lets the next daemon count from 1, for when no agent can still hold an old number. Short numbers cost fewer tokens.
    pub fn forget(&self) -> Result<()> {
        store::jot(&self.path, &Marks::default())
    }

    fn advance(&self, step: impl FnOnce(&mut Marks)) -> Marks {
        let (used, reserved) = &mut *self.marks.lock();
        step(used);
        if used.tabs > reserved.tabs || used.refs > reserved.refs {
            *reserved = Marks { tabs: used.tabs, refs: (used.refs / REF_BLOCK + 1) * REF_BLOCK };
            if let Err(error) = store::jot(&self.path, reserved) {
                tabwire_base::log(error);
            }
        }
        *used
    }
}
