//! File locks that keep a home to one daemon. The system frees them when their holder dies.

use crate::{
    Error, Result,
    home::{Home, create_private_folder},
};
use std::fs::File;

/// Held until dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits until no daemon runs in this home. The daemon holds this for its whole life.
    pub fn daemon(home: &Home) -> Result<Self> {
        Self::take(home, "daemon.lock", File::lock)
    }

    /// Waits until no other client is starting a daemon.
    pub(super) fn starting(home: &Home) -> Result<Self> {
        Self::take(home, "start.lock", File::lock)
    }

    /// Marks an agent that outlasts daemons, and so may hold the refs of an earlier one.
    pub fn lasting_agent(home: &Home) -> Result<Self> {
        Self::take(home, "agents.lock", File::lock_shared)
    }

    /// Succeeds only while there is no such agent.
    pub fn no_lasting_agents(home: &Home) -> Result<Self> {
        Self::take(home, "agents.lock", |file| Ok(file.try_lock()?))
    }

    fn take(home: &Home, name: &str, lock: fn(&File) -> std::io::Result<()>) -> Result<Self> {
        create_private_folder(&home.state)?;
        let path = home.state.join(name);
        let file = File::create(&path).and_then(|file| lock(&file).map(|()| file));
        Ok(Self { _file: file.map_err(|error| Error::file(&path, error))? })
    }
}
