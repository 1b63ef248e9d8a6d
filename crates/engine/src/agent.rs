//! One agent, and what travels with its connection.

pub mod consent;
mod extensions;
mod help;
pub mod jobs;
mod lease;
mod listing;
pub mod opening;
mod rules;
pub mod run;

pub use lease::Intent;

use crate::{Tab, browsers::Browser, commons::Commons, downloads::Downloads, view::pager::Cursors};
use parking_lot::Mutex;
use run::Standing;
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::SystemTime,
};
use tabwire_base::{
    Result,
    files::Folders,
    home::Home,
    link::Client,
    mask::Masker,
    settings::{self, Settings},
};
use tokio::time::Instant;

/// What travels with an agent's connection.
pub struct Surroundings {
    pub client: Client,
    pub settings: Settings,
    pub folders: Folders,
    /// Of the settings' file.
    stamp: Option<(SystemTime, u64)>,
}

impl Surroundings {
    pub fn of(home: &Home, client: Client) -> Result<Arc<Self>> {
        let stamp = settings::stamp(home);
        let settings = Settings::load(home)?.with(client.choices.clone());
        let folders = Folders::new(home, client.folder.as_deref(), &settings.folders);
        Ok(Arc::new(Self { client, settings, folders, stamp }))
    }
}

pub struct Agent {
    /// Callers with the same key are this agent.
    pub(crate) key: String,
    pub(crate) commons: Arc<Commons>,
    pub(crate) downloads: Downloads,
    pub(crate) masker: Masker,
    pub(crate) cursors: Mutex<Cursors>,
    name: Mutex<String>,
    surroundings: Mutex<Arc<Surroundings>>,
    has_new_settings: AtomicBool,
    standing: Mutex<Standing>,
    /// The tools that it is calling.
    calls: Mutex<Vec<&'static str>>,
    /// When a call last found the user's browser unable.
    needed_launch: Mutex<Option<Instant>>,
    browsers: Mutex<Vec<Arc<Browser>>>,
    /// Those that it has opened or taken.
    tabs: Mutex<Vec<Arc<Tab>>>,
}

impl Agent {
    pub(crate) fn new(surroundings: Arc<Surroundings>, commons: Arc<Commons>) -> Arc<Self> {
        Arc::new(Self {
            key: surroundings.client.agent.clone(),
            commons,
            downloads: Downloads::default(),
            masker: Masker::default(),
            cursors: Mutex::default(),
            name: Mutex::new(fit_name(&surroundings.client.name)),
            surroundings: Mutex::new(surroundings),
            has_new_settings: AtomicBool::default(),
            standing: Mutex::default(),
            calls: Mutex::default(),
            needed_launch: Mutex::default(),
            browsers: Mutex::default(),
            tabs: Mutex::default(),
        })
    }

    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    pub fn rename(&self, name: &str) {
        *self.name.lock() = fit_name(name);
    }

    pub fn surroundings(&self) -> Arc<Surroundings> {
        self.surroundings.lock().clone()
    }

    pub(crate) fn move_to(&self, surroundings: Arc<Surroundings>) {
        let stamp = surroundings.stamp;
        if std::mem::replace(&mut *self.surroundings.lock(), surroundings).stamp != stamp {
            self.has_new_settings.store(true, Relaxed);
        }
    }

    /// Reads the settings again if the user has changed them. True once for each change.
    fn follow_settings(&self) -> Result<bool> {
        let (known, home) = (self.surroundings(), &self.commons.home);
        if settings::stamp(home) != known.stamp {
            self.move_to(Surroundings::of(home, known.client.clone())?);
        }
        Ok(self.has_new_settings.swap(false, Relaxed))
    }

    pub fn mask(&self, text: &str) -> String {
        if self.surroundings().settings.mask_secrets { self.masker.mask(text) } else { text.into() }
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.tabs.lock();
        tabs.retain(|tab| !tab.is_closed() && tab.is_held_by(self));
        tabs.clone()
    }

    /// Whether it has anything that a later call could build on.
    pub(crate) fn has_stake(&self) -> bool {
        let has_asked = self.commons.approvals.find(|asked| std::ptr::eq(&*asked.agent, self)).is_some();
        has_asked || !self.browsers.lock().is_empty() || !self.tabs().is_empty() || !self.standing.lock().is_empty()
    }

    /// Releases the agent's tabs. The future closes each launched browser that nobody else uses.
    pub(crate) fn end(&self) -> impl Future<Output = ()> + use<> {
        self.commons.approvals.withdraw(|asked| std::ptr::eq(&*asked.agent, self));
        self.tabs().iter().for_each(|tab| tab.release());
        *self.standing.lock() = Standing::default();
        *self.cursors.lock() = Cursors::default();
        self.save();
        let browsers = std::mem::take(&mut *self.browsers.lock());
        async move {
            for browser in browsers.into_iter().filter_map(Arc::into_inner) {
                browser.close().await;
            }
        }
    }
}

/// Short, on one line, and without the marks that turn the text around it.
fn fit_name(name: &str) -> String {
    let is_fit = |c: &char| !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.chars().filter(is_fit).take(60).collect()
}
