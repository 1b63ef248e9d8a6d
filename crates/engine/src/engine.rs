//! The daemon's agents, and how long each stays.

use crate::{Agent, agent::Surroundings, browsers::Browsers, ids::Ids};
use parking_lot::Mutex;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tabwire_base::{
    Result,
    home::Home,
    link::{AgentStatus, Client, Status},
};
use tokio::sync::watch;

pub struct Engine {
    home: Home,
    ids: Arc<Ids>,
    browsers: Arc<Browsers>,
    members: Mutex<BTreeMap<String, Member>>,
    agent_count: watch::Sender<usize>,
}

struct Member {
    agent: Arc<Agent>,
    connections: usize,
    /// Counts arrivals, so that a lease can tell whether it was renewed.
    visits: u64,
}

/// How long an agent outlasts its connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stay {
    WhileConnected,
    /// Until it has been idle for the lease time of the settings.
    ByLease,
}

/// One connection of an agent.
pub struct Presence {
    pub agent: Arc<Agent>,
    engine: Arc<Engine>,
    key: String,
    stay: Stay,
}

impl Engine {
    /// The caller must be the home's only daemon.
    pub fn new(home: Home) -> Result<Arc<Self>> {
        let ids = Arc::new(Ids::load(&home)?);
        let browsers = Arc::new(Browsers::new(home.scratch()));
        Ok(Arc::new(Self { home, ids, browsers, members: Mutex::default(), agent_count: watch::Sender::new(0) }))
    }

    pub fn join(self: &Arc<Self>, client: Client, stay: Stay) -> Result<Presence> {
        let key = client.agent.clone();
        let surroundings = Surroundings::of(&self.home, client)?;
        let mut members = self.members.lock();
        let member = members.entry(key.clone()).or_insert_with(|| {
            let agent = Agent::new(surroundings.clone(), self.ids.clone(), self.browsers.clone(), self.agent_count());
            Member { agent, connections: 0, visits: 0 }
        });
        member.agent.move_to(surroundings);
        member.connections += 1;
        member.visits += 1;
        let agent = member.agent.clone();
        self.agent_count.send_replace(members.len());
        Ok(Presence { agent, engine: self.clone(), key, stay })
    }

    pub fn agent_count(&self) -> watch::Receiver<usize> {
        self.agent_count.subscribe()
    }

    fn agents(&self) -> Vec<Arc<Agent>> {
        self.members.lock().values().map(|member| member.agent.clone()).collect()
    }

    pub fn status(&self) -> Status {
        let describe = |agent: &Arc<Agent>| AgentStatus {
            name: agent.name(),
            tabs: agent.tabs().iter().map(|tab| agent.mask(&tab.heading())).collect(),
        };
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            browsers: self.browsers.status(),
            agents: self.agents().iter().map(describe).collect(),
            ..Status::default()
        }
    }

    /// Returns once every launched browser is gone.
    pub async fn shut_down(&self) {
        self.browsers.close_all().await;
    }

    /// For when no agent can still hold a tab id or a ref.
    pub fn forget_ids(&self) -> Result<()> {
        self.ids.forget()
    }

    async fn end_unless_back(&self, key: &str, visits: u64) {
        let ended = {
            let mut members = self.members.lock();
            let is_away = members.get(key).is_some_and(|member| member.connections == 0 && member.visits == visits);
            let ended = is_away.then(|| members.remove(key)).flatten();
            self.agent_count.send_replace(members.len());
            ended
        };
        if let Some(member) = ended {
            member.agent.end().await;
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let Some(visits) = self.engine.members.lock().get_mut(&self.key).map(|member| {
            member.connections -= 1;
            member.visits
        }) else {
            return;
        };
        let has_lease = self.stay == Stay::ByLease && self.agent.has_launched();
        let lease =
            Duration::from_secs(if has_lease { self.agent.surroundings().settings.lease_seconds.into() } else { 0 });
        let (engine, key) = (self.engine.clone(), std::mem::take(&mut self.key));
        tokio::spawn(async move {
            tokio::time::sleep_until(tokio::time::Instant::now() + lease).await;
            engine.end_unless_back(&key, visits).await;
        });
    }
}
