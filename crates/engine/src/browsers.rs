//! Launched browsers: one for each program and mode, running while any agent uses it.

use crate::agent::Surroundings;
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};
use tabwire_base::{Error, Result, home::create_private_folder, link::BrowserStatus};
use tabwire_driver::{Driver, LaunchOptions, Scripts, find_browser, launch};
use tempfile::{NamedTempFile, TempPath};

pub const SCRIPTS: Scripts = Scripts {
    isolated: include_str!(concat!(env!("OUT_DIR"), "/isolated.js")),
    hook: include_str!(concat!(env!("OUT_DIR"), "/hook.js")),
};

pub struct Browsers {
    scratch: PathBuf,
    /// By program and headless mode. The agents hold the browsers.
    running: Mutex<HashMap<(PathBuf, bool), Weak<Browser>>>,
}

/// A browser that is started when first needed, and again if it has died.
pub struct Browser {
    program: PathBuf,
    is_headless: bool,
    driver: tokio::sync::Mutex<Option<Arc<dyn Driver>>>,
}

impl Browsers {
    pub fn new(scratch: PathBuf) -> Self {
        // What a killed daemon left behind.
        let _ = std::fs::remove_dir_all(&scratch);
        Self { scratch, running: Mutex::default() }
    }

    pub fn choose(&self, brand: Option<&str>, surroundings: &Surroundings) -> Result<Arc<Browser>> {
        let Surroundings { client, settings, .. } = surroundings;
        let folder = client.folder.as_deref().unwrap_or(Path::new("/"));
        let program = find_browser(brand.or(settings.browser.as_deref()), client.search_path.as_deref(), folder)?;
        let has_display = !cfg!(target_os = "linux") || client.display.keys().any(|name| name.ends_with("DISPLAY"));
        let is_headless = settings.headless.unwrap_or(!has_display);
        let mut running = self.running.lock();
        let entry = running.entry((program.clone(), is_headless)).or_default();
        Ok(entry.upgrade().unwrap_or_else(|| {
            let browser = Arc::new(Browser { program, is_headless, driver: tokio::sync::Mutex::default() });
            *entry = Arc::downgrade(&browser);
            browser
        }))
    }

    pub async fn driver(&self, browser: &Browser, surroundings: &Surroundings) -> Result<Arc<dyn Driver>> {
        let mut current = browser.driver.lock().await;
        if let Some(driver) = current.as_ref().filter(|driver| driver.is_connected()) {
            return Ok(driver.clone());
        }
        let options = LaunchOptions {
            program: browser.program.clone(),
            headless: browser.is_headless,
            scratch: self.scratch.clone(),
            environment: surroundings.client.display.clone(),
            scripts: SCRIPTS,
        };
        Ok(current.insert(launch(options).await?).clone())
    }

    /// A file that no agent can read, and that goes when it is dropped.
    pub fn scratch_file(&self) -> Result<TempPath> {
        create_private_folder(&self.scratch)?;
        Ok(NamedTempFile::new_in(&self.scratch).map_err(|error| Error::file(&self.scratch, error))?.into_temp_path())
    }

    fn all(&self) -> Vec<Arc<Browser>> {
        self.running.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub fn status(&self) -> Vec<BrowserStatus> {
        let describe = |browser: &Arc<Browser>| {
            let driver = browser.driver.try_lock().ok()?.clone().filter(|driver| driver.is_connected())?;
            Some(browser.status(&*driver))
        };
        self.all().iter().filter_map(describe).collect()
    }

    pub async fn close_all(&self) {
        for browser in self.all() {
            browser.close().await;
        }
        let _ = std::fs::remove_dir_all(&self.scratch);
    }
}

impl Browser {
    pub fn status(&self, driver: &dyn Driver) -> BrowserStatus {
        BrowserStatus { name: driver.name(), headless: self.is_headless, pid: driver.process_id() }
    }

    pub async fn close(&self) {
        if let Some(driver) = self.driver.lock().await.take() {
            driver.close().await;
        }
    }
}
