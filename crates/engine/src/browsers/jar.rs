//! A running browser, and its sets of cookies and storage.

use crate::user::gate::Gate;
use parking_lot::Mutex;
use std::{collections::VecDeque, path::PathBuf, sync::Arc};
use tabwire_base::{
    Result,
    link::BrowserStatus,
    settings::{Settings, Source},
};
use tabwire_driver::{ContextId, Driver, Instance, Page};

pub const MOST_ORIGINS: usize = 100;

pub struct Running {
    pub instance: Instance,
    pub profile: Option<Arc<str>>,
    terms: Mutex<Terms>,
}

/// The part of a profile that holds from the moment the user changes it.
#[derive(Default)]
struct Terms {
    needs_leave: bool,
    shares_tabs: bool,
    downloads: Option<PathBuf>,
}

impl Running {
    pub fn new(instance: Instance, profile: Option<&str>) -> Arc<Self> {
        Arc::new(Self { instance, profile: profile.map(Into::into), terms: Mutex::default() })
    }

    pub fn follow(&self, settings: &Settings) {
        let Some(name) = &self.profile else { return };
        *self.terms.lock() = match settings.profile(name) {
            Some((_, profile)) => Terms {
                needs_leave: profile.consent.is_some(),
                shares_tabs: matches!(profile.source, Source::Cdp { shares_tabs: true, .. }),
                downloads: profile.downloads.clone(),
            },
            None => Terms { needs_leave: true, ..Terms::default() },
        };
    }

    pub fn gate(&self) -> Option<Gate> {
        self.profile.clone().filter(|_| self.terms.lock().needs_leave).map(Gate::Named)
    }

    pub fn shares_tabs(&self) -> bool {
        self.terms.lock().shares_tabs
    }

    pub fn download_folder(&self) -> Option<PathBuf> {
        self.terms.lock().downloads.clone()
    }

    pub fn status(&self) -> BrowserStatus {
        let Instance { name, is_headless, process_id, endpoint, .. } = &self.instance;
        let profile = self.profile.as_deref().map(Into::into);
        BrowserStatus {
            name: name.clone(),
            headless: *is_headless,
            pid: *process_id,
            profile,
            endpoint: endpoint.clone(),
        }
    }
}

/// The tabs in one jar are signed in as the same user.
pub struct Jar {
    pub running: Arc<Running>,
    /// Unset for the browser's own.
    pub context: Option<ContextId>,
    /// Those of the pages that its tabs have shown, the latest last.
    origins: Mutex<VecDeque<String>>,
}

impl Jar {
    pub fn new(running: Arc<Running>, context: Option<ContextId>) -> Arc<Self> {
        Arc::new(Self { running, context, origins: Mutex::default() })
    }

    pub fn driver(&self) -> &dyn Driver {
        &*self.running.instance.driver
    }

    pub async fn open_page(&self) -> Result<Arc<dyn Page>> {
        self.driver().open_page(self.context.as_ref()).await
    }

    /// An empty one in the same browser.
    pub async fn another(&self) -> Result<Arc<Self>> {
        Ok(Self::new(self.running.clone(), Some(self.driver().open_context().await?)))
    }

    /// Closes an isolated one, with its tabs.
    pub fn discard(&self) {
        self.context.iter().for_each(|context| self.driver().close_context(context));
    }

    pub fn note_origin(&self, origin: &str) {
        if origin.starts_with("http") {
            let mut origins = self.origins.lock();
            origins.retain(|known| known != origin);
            origins.push_back(origin.into());
            if origins.len() > MOST_ORIGINS {
                origins.pop_front();
            }
        }
    }

    pub fn origins(&self) -> Vec<String> {
        self.origins.lock().iter().cloned().collect()
    }

    /// Such as `chromium 156, headless, isolated`.
    pub fn describe(&self) -> String {
        format!("{}{}", self.running.status(), if self.context.is_some() { ", isolated" } else { "" })
    }
}
