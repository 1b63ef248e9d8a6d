//! The daemon's agents, and how long each stays.

use crate::{Agent, agent::Surroundings, commons::Commons, user::profile::Profile};
use parking_lot::Mutex;
use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    link::{AgentStatus, Client, Lock, PairedStatus, Status},
    settings::Settings,
};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

const MOST_AGENTS: usize = 1024;
const SETTINGS_CHECK: Duration = Duration::from_secs(1);

pub struct Engine {
    pub(crate) commons: Arc<Commons>,
    /// For the user to switch on and off.
    pub(crate) tool_names: Vec<Arc<str>>,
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
    /// Runs from the end of its last connection.
    lease: Option<AbortOnDropHandle<()>>,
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
}

impl Engine {
    /// The caller must be the home's only daemon.
    pub fn new(home: Home, tool_names: Vec<Arc<str>>) -> Result<Arc<Self>> {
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
                let runtime = engine.commons.runtime.clone();
                std::thread::spawn(move || {
                    let _inside = runtime.enter();
                    Lock::outlast(&home, &key);
                    drop(presence);
                });
            }
        }
        tokio::spawn(engine.clone().watch_settings());
        Ok(engine)
    }

    pub fn home(&self) -> &Home {
        &self.commons.home
    }

    /// As the file is now.
    pub fn settings(&self) -> Result<Arc<Settings>> {
        self.commons.settings.get()
    }

    /// Calls look for themselves. This is for clients that wait to hear of changes.
    async fn watch_settings(self: Arc<Self>) {
        let mut known = self.settings().unwrap_or_default();
        loop {
            tokio::time::sleep(SETTINGS_CHECK).await;
            if let Ok(settings) = self.settings()
                && !Arc::ptr_eq(&settings, &known)
            {
                if !settings.dashboard.activity {
                    self.forget_calls();
                }
                known = settings;
                self.note_new_offers();
            }
        }
    }

    pub fn note_new_offers(&self) {
        self.commons.offers.send_replace(());
    }

    /// Fires when the tools, prompts or resources on offer may have changed.
    pub fn offers(&self) -> watch::Receiver<()> {
        self.commons.offers.subscribe()
    }

    /// Agents' tabs are kept away from the daemon's own listener.
    pub fn listen_on(&self, port: u16) {
        let _ = self.commons.port.set(port);
    }

    pub fn port(&self) -> u16 {
        self.commons.port.get().copied().unwrap_or_default()
    }

    pub fn join(self: &Arc<Self>, client: Client, stay: Stay) -> Result<Presence> {
        self.join_as(client, stay, |client| {
            Ok(Agent::new(Surroundings::of(&self.commons, client, Vec::new())?, self.commons.clone()))
        })
    }

    /// `make` is for a client that is not here yet.
    pub(crate) fn join_as(
        self: &Arc<Self>,
        client: Client,
        stay: Stay,
        make: impl FnOnce(Client) -> Result<Agent>,
    ) -> Result<Presence> {
        let key = client.agent.clone();
        let mut members = self.members.lock();
        let is_full = members.len() >= MOST_AGENTS;
        let member = match members.entry(key.clone()) {
            Entry::Occupied(known) => known.get().agent.welcome(client).map(|()| known.into_mut())?,
            Entry::Vacant(_) if is_full => {
                return Err(Error::new(Code::Busy, format!("{MOST_AGENTS} agents are here"), "wait for some to end"));
            }
            Entry::Vacant(place) => {
                let agent = Arc::new(make(client)?);
                self.commons.note_change();
                place.insert(Member { agent, connections: 0, lease: None, stay, _occupant: self.occupy() })
            }
        };
        (member.connections, member.lease, member.stay) = (member.connections + 1, None, stay);
        let agent = member.agent.clone();
        self.commons.agent_count.send_replace(members.len());
        Ok(Presence { agent, engine: self.clone(), key })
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

    pub(crate) fn paired(&self) -> Vec<PairedStatus> {
        let profiles = &self.commons.profiles;
        let describe = |profile: &Arc<Profile>| PairedStatus {
            name: profile.name(),
            connected: profile.is_connected(),
            stopped: profile.is_stopped(),
            default: profiles.default().is_some_and(|default| Arc::ptr_eq(&default, profile)),
            outdated: profile.link.borrow().is_outdated,
            shared_tabs: profile.tabs().iter().filter(|tab| tab.is_shared()).count(),
        };
        profiles.all().iter().map(describe).collect()
    }

    pub fn status(&self) -> Status {
        let profiles = &self.commons.profiles;
        let describe = |agent: &Arc<Agent>| AgentStatus {
            name: agent.name(),
            tabs: agent.tabs().iter().map(|tab| agent.mask(&agent.heading(tab))).collect(),
        };
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            port: self.port(),
            halted: profiles.is_halted(),
            browsers: self.commons.browsers.status(),
            paired: self.paired(),
            agents: self.agents().iter().map(describe).collect(),
            pending_approvals: self.commons.approvals.open().len() + self.commons.petitions.open().len(),
            ..Status::default()
        }
    }

    /// Returns once every launched browser is gone. Only agents with a connection can take up their work again.
    pub async fn shut_down(&self) {
        let ended: Vec<_> = self.members.lock().extract_if(.., |_, member| member.stay == Stay::ByLease).collect();
        for (_, member) in ended {
            member.agent.end().await;
        }
        self.commons.browsers.close_all().await;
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
        let removed: Vec<_> = members.extract_if(.., |key, member| is_meant(key, member)).collect();
        self.commons.agent_count.send_replace(members.len());
        // A task cannot come back.
        let is_over = |key: &String| removed.iter().any(|(own, member)| own == key && member.agent.is_deputy());
        self.commons.stops.0.lock().retain(|stop| !is_over(&stop.key));
        removed.into_iter().map(|(_, member)| member.agent).collect()
    }

    /// Ends the agents that a token let in.
    pub fn expel(&self, token: &str) {
        self.end_members(|_, member| member.agent.surroundings().client.token.as_deref() == Some(token));
    }

    fn end_members(&self, is_meant: impl Fn(&String, &Member) -> bool) {
        self.remove_members(is_meant).iter().for_each(|agent| drop(tokio::spawn(agent.end())));
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let (engine, key) = (self.engine.clone(), std::mem::take(&mut self.key));
        let has_stake = self.agent.has_stake();
        let mut members = self.engine.members.lock();
        // Its token may have been revoked, and given anew under the same name.
        let Some(member) = members.get_mut(&key).filter(|member| Arc::ptr_eq(&member.agent, &self.agent)) else {
            return drop(tokio::spawn(self.agent.end()));
        };
        member.connections -= 1;
        if member.connections == 0 {
            let has_lease = member.stay == Stay::ByLease && has_stake;
            let seconds = if has_lease { self.agent.surroundings().settings.lease_seconds } else { 0 };
            member.lease = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                tokio::time::sleep(Duration::from_secs(seconds.into())).await;
                let is_this = |lease: &AbortOnDropHandle<()>| lease.abort_handle().id() == tokio::task::id();
                engine.end_members(|other, member| *other == key && member.lease.as_ref().is_some_and(is_this));
            })));
        }
    }
}
