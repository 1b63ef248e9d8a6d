//! File locks that keep a home to one daemon. The system frees them when their holder dies.

use crate::{
    Error, Result,
    home::{Home, create_private_folder},
};
use std::{
    fs::File,
    path::{Path, PathBuf},
};
use uuid::Uuid;

const AGENTS: &str = "agents";

/// Held until dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits until no daemon runs in this home. The daemon holds this for its whole life.
    pub fn daemon(home: &Home) -> Result<Self> {
        Self::take(&home.state.join("daemon.lock"))
    }

    /// Waits until no other client is starting a daemon.
    pub fn starting(home: &Home) -> Result<Self> {
        Self::take(&home.state.join("start.lock"))
    }

    /// Marks an agent that outlasts daemons, and so may hold the tabs and refs of an earlier one.
    pub fn lasting_agent(home: &Home, agent: &str) -> Result<Self> {
        Self::take(&agent_file(home, agent))
    }

    pub fn is_lasting(home: &Home, agent: &str) -> bool {
        is_held(&agent_file(home, agent))
    }

    /// Waits until that agent's process has ended.
    pub fn outlast(home: &Home, agent: &str) {
        let path = agent_file(home, agent);
        let _ = File::open(&path).and_then(|file| file.lock_shared());
    }

    /// Whether there is any such agent. It also clears away the marks of those that have ended.
    pub fn has_lasting_agents(home: &Home) -> bool {
        let files = std::fs::read_dir(home.state.join(AGENTS)).into_iter().flatten().flatten().map(|file| file.path());
        let (held, free): (Vec<_>, Vec<_>) = files.partition(|path| is_held(path));
        // One that has just been made may be about to be locked.
        let is_old = |path: &&PathBuf| {
            path.metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|made| made.elapsed().is_ok_and(|age| age.as_secs() > 0))
        };
        free.iter().filter(is_old).for_each(|path| drop(std::fs::remove_file(path)));
        !held.is_empty()
    }

    pub(crate) fn take(path: &Path) -> Result<Self> {
        create_private_folder(path.parent().unwrap_or(path))?;
        let file = File::create(path).and_then(|file| file.lock().map(|()| file));
        Ok(Self { _file: file.map_err(|error| Error::unwritten(path, error))? })
    }
}

fn agent_file(home: &Home, agent: &str) -> PathBuf {
    home.state.join(AGENTS).join(Uuid::new_v5(&Uuid::nil(), agent.as_bytes()).to_string())
}

fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}
