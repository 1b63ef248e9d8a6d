//! The browsers that tabwire launches or attaches to. Each runs while any agent uses it.

mod browser;
pub mod jar;

pub use browser::Browser;

use crate::{Agent, agent::Surroundings};
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Weak, atomic::Ordering::Relaxed},
};
use tabwire_base::{
    Code, Error, Result,
    home::{Home, create_private_folder},
    link::BrowserStatus,
    settings::{Launch, ProfileSettings, Source},
    text::counted,
};
use tabwire_driver::{Scripts, find_browser};
use tempfile::{NamedTempFile, TempPath};

pub const SCRIPTS: Scripts = Scripts {
    isolated: include_str!(concat!(env!("OUT_DIR"), "/isolated.js")),
    hook: include_str!(concat!(env!("OUT_DIR"), "/hook.js")),
};

pub struct Browsers {
    scratch: PathBuf,
    lasting: PathBuf,
    /// The agents hold the browsers.
    running: Mutex<HashMap<Key, Weak<Browser>>>,
    /// Held while a persistent profile's browser starts or saves, or its folder is deleted.
    folder_turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

/// What agents ask for to get the same browser.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Plain {
        program: PathBuf,
        is_headless: bool,
    },
    /// On a grid, each agent is the tenant of a browser of its own.
    Profile {
        name: String,
        tenant: Option<String>,
    },
}

impl Key {
    pub fn of(named: Option<&str>, agent: &Agent) -> Result<Self> {
        let surroundings = agent.surroundings();
        if let Some((name, profile)) = named.and_then(|name| surroundings.settings.profile(name)) {
            let tenant = matches!(profile.source, Source::WebDriver { .. }).then(|| agent.key.clone());
            return Ok(Self::Profile { name: name.into(), tenant });
        }
        let wishes = Launch { browser: named.map(Into::into), ..Launch::default() };
        program_and_mode(&wishes, &surroundings).map(|(program, is_headless)| Self::Plain { program, is_headless })
    }

    pub fn profile(&self) -> Option<&str> {
        if let Self::Profile { name, .. } = self { Some(name) } else { None }
    }
}

/// Gives whether it is headless too.
fn program_and_mode(wishes: &Launch, Surroundings { client, settings, .. }: &Surroundings) -> Result<(PathBuf, bool)> {
    let folder = client.folder.as_deref().unwrap_or(Path::new("/"));
    let program = find_browser(wishes.browser.as_deref(), client.search_path.as_deref(), folder)?;
    let has_display = !cfg!(target_os = "linux") || client.display.keys().any(|name| name.ends_with("DISPLAY"));
    Ok((program, wishes.headless.or(settings.headless).unwrap_or(!has_display)))
}

impl Browsers {
    pub fn new(home: &Home) -> Self {
        // What a killed daemon left behind.
        let _ = std::fs::remove_dir_all(home.scratch());
        let (running, folder_turns) = Default::default();
        Self { scratch: home.scratch(), lasting: home.state.join("profiles"), running, folder_turns }
    }

    /// It may not run yet.
    pub fn choose(&self, key: Key) -> Arc<Browser> {
        let mut running = self.running.lock();
        running.retain(|_, browser| browser.strong_count() > 0);
        if let Some(browser) = running.get(&key).and_then(Weak::upgrade) {
            return browser;
        }
        let folder_turn = key.profile().map(|name| self.folder_turn(name)).unwrap_or_default();
        let browser = Arc::new(Browser::new(key.clone(), folder_turn));
        running.insert(key, Arc::downgrade(&browser));
        browser
    }

    /// Counts it as starting, unless its grid has lent all that it may.
    fn admit(&self, browser: &Browser, settings: Option<&ProfileSettings>) -> Result<()> {
        let (Some(name), Some(Source::WebDriver { sessions, .. })) =
            (browser.key.profile(), settings.map(|found| &found.source))
        else {
            return Ok(());
        };
        let running = self.running.lock();
        let tenants =
            running.iter().filter(|(key, _)| key.profile() == Some(name)).filter_map(|(_, tenant)| tenant.upgrade());
        let (live, lost): (Vec<_>, Vec<_>) =
            tenants.partition(|tenant| tenant.is_starting.load(Relaxed) || tenant.jar().is_some());
        // The grid still holds a session whose link has broken.
        lost.iter().for_each(|tenant| drop(tenant.retire()));
        if live.len() >= sessions.get().into() {
            let what = format!("other agents have the {} that {name} may take", counted(live.len(), "browser"));
            return Err(Error::new(Code::Busy, what, "try again once one has ended, or use another browser"));
        }
        browser.is_starting.store(true, Relaxed);
        Ok(())
    }

    fn folder_turn(&self, profile: &str) -> Arc<tokio::sync::Mutex<()>> {
        self.folder_turns.lock().entry(profile.into()).or_default().clone()
    }

    pub fn folder_of(&self, profile: &str) -> PathBuf {
        self.lasting.join(profile)
    }

    /// False if there was nothing to delete.
    pub async fn delete(&self, profile: &str) -> Result<bool> {
        let (_turn, folder) = (self.folder_turn(profile).lock_owned().await, self.folder_of(profile));
        if self.all().iter().any(|browser| browser.key.profile() == Some(profile)) {
            return Err(Error::new(Code::Busy, format!("another agent uses {profile}"), "try again once it has ended"));
        }
        match tokio::fs::remove_dir_all(&folder).await {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(|error| Error::file(&folder, error)),
        }
    }

    /// A file that no agent can read, and that goes when it is dropped.
    pub fn scratch_file(&self) -> Result<TempPath> {
        create_private_folder(&self.scratch)?;
        Ok(NamedTempFile::new_in(&self.scratch).map_err(|error| Error::file(&self.scratch, error))?.into_temp_path())
    }

    pub fn all(&self) -> Vec<Arc<Browser>> {
        self.running.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub fn status(&self) -> Vec<BrowserStatus> {
        self.all().iter().filter_map(|browser| Some(browser.jar()?.running.status())).collect()
    }

    pub async fn close_all(&self) {
        futures_util::future::join_all(self.all().iter().map(|browser| browser.close())).await;
        // The browsers of agents that have just ended may still be saving.
        let turns: Vec<_> = self.folder_turns.lock().values().cloned().collect();
        for turn in turns {
            drop(turn.lock().await);
        }
        let _ = std::fs::remove_dir_all(&self.scratch);
    }
}
