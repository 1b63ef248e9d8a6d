//! One agent, and what travels with its connection.

mod barred;
mod browsing;
pub mod consent;
pub mod deputy;
mod extensions;
pub mod files;
mod help;
pub mod jobs;
mod lease;
mod listing;
pub mod opening;
mod rules;
pub mod run;
pub mod sign_ins;

pub use lease::Intent;

use crate::{
    Tab,
    browsers::{Browser, jar::Jar},
    commons::Commons,
    downloads::Downloads,
    view::pager::Cursors,
};
use parking_lot::Mutex;
use run::Standing;
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};
use tabwire_base::{
    Result,
    files::Folders,
    link::Client,
    mask::{Masker, mask_stored},
    pairing::{Secret, random_word},
    settings::Settings,
    tokens::DEFAULT_NAME,
};
use tokio::{sync::watch, time::Instant};

/// What MCP libraries and their examples call a client that has not been named.
const GENERIC_NAMES: [&str; 8] =
    ["", "mcp", "rmcp", "client", "mcp-client", "example-client", "ai-sdk-mcp-client", "mcp-go"];

/// What travels with an agent's connection.
pub struct Surroundings {
    pub client: Client,
    pub settings: Settings,
    pub folders: Folders,
    roots: Vec<PathBuf>,
    /// The settings as the file has them.
    source: Arc<Settings>,
}

impl Surroundings {
    pub(crate) fn of(commons: &Commons, client: Client, roots: Vec<PathBuf>) -> Result<Arc<Self>> {
        let source = commons.settings.get()?;
        let settings = Settings::clone(&source).with(client.choices.clone());
        let working = client.folder.iter().chain(&roots).map(PathBuf::as_path);
        // What other agents have saved may come from the user's signed-in browser.
        let apart = client.token.as_ref().filter(|_| client.limits.no_roots);
        let mut home = commons.home.clone();
        home.artifacts.extend(apart.map(|token| format!("token-{token}")));
        home.artifacts.extend(&client.only_subfolder);
        let folders =
            Folders::new(&home, working, if client.only_subfolder.is_some() { &[] } else { &settings.folders });
        Ok(Arc::new(Self { client, settings, folders, roots, source }))
    }
}

pub struct Agent {
    /// Callers with the same key are this agent.
    pub(crate) key: String,
    pub(crate) joined: Instant,
    pub(crate) commons: Arc<Commons>,
    pub(crate) downloads: Downloads,
    pub(crate) masker: Arc<Masker>,
    pub(crate) cursors: Mutex<Cursors>,
    name: Mutex<String>,
    alias_key: Secret,
    surroundings: Mutex<Arc<Surroundings>>,
    has_new_settings: AtomicBool,
    has_typed_secret: AtomicBool,
    standing: Mutex<Standing>,
    /// The tools that it is calling.
    calls: Mutex<Vec<Arc<str>>>,
    saved: watch::Sender<files::SavedFiles>,
    /// When a call last found the user's browser unable.
    needed_launch: Mutex<Option<Instant>>,
    browsers: Mutex<Vec<Arc<Browser>>>,
    /// Those of its isolated jobs, by job.
    jars: Mutex<HashMap<u64, Arc<Jar>>>,
    /// Those that it has opened or taken.
    tabs: Mutex<Vec<Arc<Tab>>>,
    /// Set if it works for another agent.
    commission: Option<deputy::Commission>,
    deputies: Mutex<Vec<Weak<Agent>>>,
}

impl Agent {
    pub(crate) fn new(surroundings: Arc<Surroundings>, commons: Arc<Commons>) -> Self {
        Self {
            key: surroundings.client.agent.clone(),
            joined: Instant::now(),
            commons,
            downloads: Downloads::default(),
            masker: Arc::default(),
            cursors: Mutex::default(),
            name: Mutex::new(fit_name(&surroundings.client.name)),
            surroundings: Mutex::new(surroundings),
            alias_key: Secret(random_word()),
            has_new_settings: AtomicBool::default(),
            has_typed_secret: AtomicBool::default(),
            standing: Mutex::default(),
            calls: Mutex::default(),
            saved: watch::Sender::default(),
            needed_launch: Mutex::default(),
            browsers: Mutex::default(),
            jars: Mutex::default(),
            tabs: Mutex::default(),
            commission: None,
            deputies: Mutex::default(),
        }
    }

    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    /// Takes the name that its client gives itself, unless that is only a library's.
    pub fn rename(&self, given: &str) {
        let client = &self.surroundings().client;
        if !GENERIC_NAMES.contains(&given.trim().to_lowercase().replace([' ', '_'], "-").as_str()) {
            // A client can claim any name, but not any token.
            let token = client.token.as_ref().filter(|token| *token != DEFAULT_NAME && *token != given);
            *self.name.lock() = fit_name(&token.map_or_else(|| given.into(), |token| format!("{token}: {given}")));
        }
    }

    /// Tells this agent from others, and says nothing of it. Another `salt` gives an unrelated one.
    pub fn alias_for(&self, salt: &str) -> String {
        self.alias_key.sign(salt)[..16].into()
    }

    pub fn surroundings(&self) -> Arc<Surroundings> {
        self.surroundings.lock().clone()
    }

    fn move_to(&self, surroundings: Arc<Surroundings>) {
        let source = surroundings.source.clone();
        if !Arc::ptr_eq(&std::mem::replace(&mut *self.surroundings.lock(), surroundings).source, &source) {
            self.has_new_settings.store(true, Relaxed);
        }
    }

    /// Takes the surroundings that a further connection brings.
    pub(crate) fn welcome(&self, client: Client) -> Result<()> {
        let known = self.surroundings();
        if known.client != client {
            self.move_to(Surroundings::of(&self.commons, client, Vec::new())?);
        }
        self.follow_settings()
    }

    /// Takes in the user's changes to the settings.
    pub fn follow_settings(&self) -> Result<()> {
        let known = self.surroundings();
        if !Arc::ptr_eq(&self.commons.settings.get()?, &known.source) {
            self.move_to(Surroundings::of(&self.commons, known.client.clone(), known.roots.clone())?);
        }
        Ok(())
    }

    pub fn mask(&self, text: &str) -> String {
        if self.surroundings().settings.mask_secrets { self.masker.mask(text) } else { mask_stored(text) }
    }

    pub(crate) fn note_typed_secret(&self) {
        self.has_typed_secret.store(true, Relaxed);
    }

    /// A page could repeat it, and a picture cannot be masked.
    pub fn has_typed_secret(&self) -> bool {
        self.has_typed_secret.load(Relaxed)
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.tabs.lock();
        tabs.retain(|tab| !tab.is_closed() && tab.is_held_by(self));
        tabs.clone()
    }

    /// Whether it has anything that a later call could build on.
    pub fn has_stake(&self) -> bool {
        let has_asked = self.commons.approvals.find(|asked| asked.is_from(self)).is_some();
        let has_made = !self.browsers.lock().is_empty() || !self.saved.borrow().is_empty();
        has_asked || has_made || self.has_deputies() || !self.tabs().is_empty() || !self.standing.lock().is_empty()
    }

    /// Releases the agent's tabs. The future ends once each browser that nobody else uses is closed.
    pub(crate) fn end(&self) -> impl Future<Output = ()> + use<> {
        self.dismiss_deputies();
        self.commons.approvals.withdraw(|asked| asked.is_from(self));
        self.tabs().iter().for_each(|tab| tab.release());
        *self.standing.lock() = Standing::default();
        *self.cursors.lock() = Cursors::default();
        self.save();
        self.jars.lock().drain().for_each(|(_, jar)| jar.discard());
        self.leave_browsers(None)
    }
}

/// Short, on one line, and without the marks that turn the text around it.
pub fn fit_name(name: &str) -> String {
    let is_fit = |c: &char| !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.chars().filter(is_fit).take(60).collect()
}
