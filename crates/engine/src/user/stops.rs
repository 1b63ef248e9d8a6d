//! The agents that the user has stopped one by one.

use super::scene::id_of;
use crate::{Agent, Engine, Occupant};
use parking_lot::Mutex;
use std::path::PathBuf;
use tabwire_base::{Code, Error, Result};
use tokio::time::Instant;

#[derive(Default)]
pub struct Stops(pub Mutex<Vec<Stop>>);

pub struct Stop {
    pub key: String,
    pub name: String,
    token: Option<String>,
    folder: Option<PathBuf>,
    since: Instant,
    /// The daemon stays, since the next one would let the agent back in.
    _occupant: Occupant,
}

impl Stop {
    /// An agent that is its connection comes back as a newcomer of the same description.
    pub fn binds(&self, agent: &Agent) -> bool {
        let client = &agent.surroundings().client;
        let is_alike = || (&self.token, &self.folder, &self.name) == (&client.token, &client.folder, &agent.name());
        self.key == agent.key || (agent.joined >= self.since && is_alike())
    }
}

impl Engine {
    pub(super) fn stop_agent(&self, id: &str) -> Result<()> {
        let gone = || Error::new(Code::NotFound, "that agent has left", "look at the list again");
        let agent = self.agents().into_iter().find(|agent| id_of(&agent.key) == id).ok_or_else(gone)?;
        let client = &agent.surroundings().client;
        let stop = Stop {
            key: agent.key.clone(),
            name: agent.name(),
            token: client.token.clone(),
            folder: client.folder.clone(),
            since: Instant::now(),
            _occupant: self.occupy(),
        };
        let mut stops = self.commons.stops.0.lock();
        stops.retain(|known| known.key != stop.key);
        stops.push(stop);
        drop(stops);
        tokio::spawn(agent.end());
        Ok(())
    }

    pub(super) fn resume_agent(&self, id: &str) {
        let agent = self.agents().into_iter().find(|agent| id_of(&agent.key) == id);
        let is_meant = |stop: &Stop| id_of(&stop.key) == id || agent.as_ref().is_some_and(|agent| stop.binds(agent));
        self.commons.stops.0.lock().retain(|stop| !is_meant(stop));
    }
}

impl Agent {
    /// Set while the user has this one stopped.
    pub(crate) fn own_stop(&self) -> Option<Error> {
        let next = "tell the user, and do not go on until they say so";
        let is_stopped = self.commons.stops.0.lock().iter().any(|stop| stop.binds(self));
        is_stopped.then(|| Error::new(Code::Stopped, "the user has stopped you", next)).or_else(|| self.dismissal())
    }
}
