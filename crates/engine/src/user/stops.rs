//! The agents that the user has stopped one by one.

use crate::{Agent, Engine, Occupant};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use tabwire_base::{Code, Error, Result};

/// The name of each, by its key. The daemon stays, since the next one would let them back in.
#[derive(Default)]
pub struct Stops(pub Mutex<BTreeMap<String, (String, Occupant)>>);

impl Engine {
    pub(super) fn stop_agent(&self, id: &str) -> Result<()> {
        let gone = || Error::new(Code::NotFound, "that agent has left", "look at the list again");
        let agent = self.agents().into_iter().find(|agent| super::scene::id_of(&agent.key) == id).ok_or_else(gone)?;
        self.commons.stops.0.lock().insert(agent.key.clone(), (agent.name(), self.occupy()));
        tokio::spawn(agent.end());
        Ok(())
    }

    pub(super) fn resume_agent(&self, id: &str) {
        self.commons.stops.0.lock().retain(|key, _| super::scene::id_of(key) != id);
    }
}

impl Agent {
    /// Set while the user has this one stopped.
    pub(crate) fn own_stop(&self) -> Option<Error> {
        let next = "tell the user, and do not go on until they say so";
        let is_stopped = self.commons.stops.0.lock().contains_key(&self.key);
        is_stopped.then(|| Error::new(Code::Stopped, "the user has stopped you", next)).or_else(|| self.dismissal())
    }
}
