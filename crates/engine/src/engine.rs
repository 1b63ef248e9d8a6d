//! The daemon's agents, and how long each stays.

use crate::{Agent, agent::Surroundings, commons::Commons, user::profile::Profile};
use parking_lot::Mutex;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tabwire_base::{
    Result,
    home::Home,
    link::{AgentStatus, Client, Lock, PairedStatus, Status},
};
use tokio::sync::watch;

pub struct Engine {
    pub(crate) commons: Arc<Commons>,
    /// For the user to switch on and off.
    pub(crate) tool_names: Vec<&'static str>,
    members: Mutex<BTreeMap<String, Member>>,
    occupants: watch::Sender<usize>,
}

/// Keeps the daemon from ending idle.
pub struct Occupant(watch::Sender<usize>);

impl Drop for Occupant {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

struct Member {
    agent: Arc<Agent>,
    connections: usize,
    /// Counts arrivals, so that a lease can tell whether it was renewed.
    visits: u64,
    stay: Stay,
    _occupant: Occupant,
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
    pub fn new(home: Home, tool_names: Vec<&'static str>) -> Result<Arc<Self>> {
        let engine = Arc::new(Self {
            commons: Commons::load(home)?,
            tool_names,
            members: Mutex::default(),
            occupants: watch::Sender::new(0),
        });
        for run in engine.commons.work.read(|work| work.agents.clone()).into_values() {
            let (home, key) = (engine.commons.home.clone(), run.client.agent.clone());
            let presence =
                engine.join(run.client.clone(), if run.is_lasting { Stay::WhileConnected } else { Stay::ByLease })?;
            let is_lasting = run.is_lasting;
            presence.agent.take_up(run);
            // Its front connects with its next call, however late, so its process stands in for a connection.
            if is_lasting {
                let runtime = tokio::runtime::Handle::current();
                std::thread::spawn(move || {
                    let _inside = runtime.enter();
                    Lock::outlast(&home, &key);
                    drop(presence);
                });
            }
        }
        Ok(engine)
    }

    /// Agents' tabs are kept away from the daemon's own listener.
    pub fn listen_on(&self, port: u16) {
        let _ = self.commons.port.set(port);
    }

    pub fn join(self: &Arc<Self>, client: Client, stay: Stay) -> Result<Presence> {
        let key = client.agent.clone();
        let surroundings = Surroundings::of(&self.commons.home, client)?;
        let mut members = self.members.lock();
        let member = members.entry(key.clone()).or_insert_with(|| {
            self.commons.note_change();
            let agent = Agent::new(surroundings.clone(), self.commons.clone());
            Member { agent, connections: 0, visits: 0, stay, _occupant: self.occupy() }
        });
        member.agent.move_to(surroundings);
        (member.connections, member.visits, member.stay) = (member.connections + 1, member.visits + 1, stay);
        let agent = member.agent.clone();
        self.commons.agent_count.send_replace(members.len());
        Ok(Presence { agent, engine: self.clone(), key, stay })
    }

    pub fn has_agents(&self) -> bool {
        *self.commons.agent_count.borrow() > 0
    }

    pub fn occupy(&self) -> Occupant {
        self.occupants.send_modify(|count| *count += 1);
        Occupant(self.occupants.clone())
    }

    /// Counts agents, connected extensions and whatever else needs the daemon.
    pub fn occupants(&self) -> watch::Receiver<usize> {
        self.occupants.subscribe()
    }

    pub(crate) fn agents(&self) -> Vec<Arc<Agent>> {
        self.members.lock().values().map(|member| member.agent.clone()).collect()
    }

    pub fn status(&self) -> Status {
        let profiles = &self.commons.profiles;
        let describe = |agent: &Arc<Agent>| AgentStatus {
            name: agent.name(),
            tabs: agent.tabs().iter().map(|tab| agent.mask(&agent.heading(tab))).collect(),
        };
        let describe_paired = |profile: &Arc<Profile>| PairedStatus {
            name: profile.name(),
            connected: profile.is_connected(),
            stopped: profile.is_stopped(),
            default: profiles.default().is_some_and(|default| Arc::ptr_eq(&default, profile)),
            outdated: profile.link.borrow().is_outdated,
            shared_tabs: profile.tabs().iter().filter(|tab| tab.is_shared()).count(),
        };
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            port: self.commons.port.get().copied().unwrap_or_default(),
            port_problem: None,
            halted: profiles.is_halted(),
            browsers: self.commons.launched.status(),
            paired: profiles.all().iter().map(describe_paired).collect(),
            agents: self.agents().iter().map(describe).collect(),
            pending_approvals: self.commons.approvals.open().len(),
        }
    }

    /// Returns once every launched browser is gone. Only agents with a connection can take up their work again.
    pub async fn shut_down(&self) {
        let ended: Vec<_> = self.members.lock().extract_if(.., |_, member| member.stay == Stay::ByLease).collect();
        for (_, member) in ended {
            member.agent.end().await;
        }
        self.commons.launched.close_all().await;
    }

    /// For when no agent can still hold a tab id or a ref.
    pub fn forget_ids(&self) -> Result<()> {
        self.commons.work.change(|work| *work = Default::default());
        self.commons.ids.forget()
    }

    /// Ends the work of every agent. Those with a connection keep it.
    pub(crate) fn end_all(&self) {
        self.agents().iter().for_each(|agent| drop(tokio::spawn(agent.end())));
        self.remove_members(|_, member| member.connections == 0);
    }

    fn remove_members(&self, is_meant: impl Fn(&String, &Member) -> bool) -> Vec<Arc<Agent>> {
        let mut members = self.members.lock();
        let removed =
            members.extract_if(.., |key, member| is_meant(key, member)).map(|(_, member)| member.agent).collect();
        self.commons.agent_count.send_replace(members.len());
        removed
    }

    async fn end_unless_back(&self, agent: &str, visits: u64) {
        for agent in
            self.remove_members(|key, member| key == agent && member.connections == 0 && member.visits == visits)
        {
            agent.end().await;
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
        let has_lease = self.stay == Stay::ByLease && self.agent.has_stake();
        let lease =
            Duration::from_secs(if has_lease { self.agent.surroundings().settings.lease_seconds.into() } else { 0 });
        let (engine, key) = (self.engine.clone(), std::mem::take(&mut self.key));
        tokio::spawn(async move {
            tokio::time::sleep_until(tokio::time::Instant::now() + lease).await;
            engine.end_unless_back(&key, visits).await;
        });
    }
}
