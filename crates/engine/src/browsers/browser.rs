//! A browser that is started when first needed, and again if it has died.

use super::{
    Browsers, Key, SCRIPTS,
    jar::{Jar, Running},
    program_and_mode,
};
use crate::{
    Tab,
    agent::Surroundings,
    ids::Ids,
    tab::{Lease, Place, Share},
};
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use tabwire_base::{
    Code, Error, Result,
    settings::{Launch, ProfileSettings, Source},
};
use tabwire_driver::{FoundPage, Instance, LaunchOptions, attach, launch, rent};
use tokio::{runtime::Handle, task::JoinHandle};

pub struct Browser {
    pub key: Key,
    /// Its own cookies and storage, once it runs.
    jar: Mutex<Option<Arc<Jar>>>,
    /// The tabs that it had, if the user shares them.
    found: Mutex<Vec<Arc<Tab>>>,
    pub(super) is_starting: AtomicBool,
    /// Held while it starts or closes.
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl Browser {
    pub fn new(key: Key, folder_turn: Arc<tokio::sync::Mutex<()>>) -> Self {
        // The tenants of a grid need not wait for each other.
        let turn = if matches!(key, Key::Profile { tenant: None, .. }) { folder_turn } else { Arc::default() };
        Self { key, jar: Mutex::default(), found: Mutex::default(), is_starting: AtomicBool::default(), turn }
    }

    /// Unset unless it runs.
    pub fn jar(&self) -> Option<Arc<Jar>> {
        self.jar.lock().clone().filter(|jar| jar.driver().is_connected())
    }

    pub async fn start(&self, browsers: &Browsers, surroundings: &Surroundings) -> Result<Arc<Jar>> {
        let _turn = self.turn.lock().await;
        let profile = self.key.profile().and_then(|name| surroundings.settings.profile(name));
        let is_meant = |jar: &Arc<Jar>| profile.is_none() || jar.running.settings_in(&surroundings.settings).is_some();
        if let Some(jar) = self.jar().filter(is_meant) {
            jar.running.follow(&surroundings.settings);
            return Ok(jar);
        }
        OptionFuture::from(self.give_up()).await;
        let settings = profile.map(|(_, settings)| settings);
        let _starting = scopeguard::guard((), |()| self.is_starting.store(false, Relaxed));
        browsers.admit(self, settings)?;
        let running = Running::new(self.new_instance(browsers, settings, surroundings).await?, profile);
        running.follow(&surroundings.settings);
        Ok(self.jar.lock().insert(Jar::new(running, None)).clone())
    }

    async fn new_instance(
        &self,
        browsers: &Browsers,
        settings: Option<&ProfileSettings>,
        surroundings: &Surroundings,
    ) -> Result<Instance> {
        let options = |(program, headless), wishes: &Launch| LaunchOptions {
            program,
            headless,
            scratch: browsers.scratch.clone(),
            lasting_profile: self.key.profile().filter(|_| wishes.is_persistent).map(|name| browsers.folder_of(name)),
            holds_window: settings.is_some(),
            wishes: wishes.clone(),
            environment: surroundings.client.display.clone(),
            scripts: SCRIPTS,
        };
        match (&self.key, settings.map(|settings| (&settings.source, settings.consent.is_none()))) {
            (Key::Plain { program, is_headless }, _) => {
                launch(options((program.clone(), *is_headless), &Launch::default())).await
            }
            (_, Some((Source::Launch(wishes), _))) => {
                launch(options(program_and_mode(wishes, surroundings)?, wishes)).await
            }
            (_, Some((Source::Cdp { endpoint, .. }, is_disposable))) => attach(endpoint, is_disposable, SCRIPTS).await,
            (_, Some((Source::WebDriver { endpoint, capabilities, .. }, _))) => {
                rent(endpoint, capabilities, SCRIPTS).await
            }
            (Key::Profile { name, .. }, None) => Err(Error::new(
                Code::NoBrowser,
                format!("the user has removed the profile {name}"),
                "use another browser",
            )),
        }
    }

    pub fn shared_tabs(&self) -> Vec<Arc<Tab>> {
        let mut found = self.found.lock();
        found.retain(|tab| !tab.is_closed());
        found.iter().filter(|tab| tab.is_shared()).cloned().collect()
    }

    /// Learns of the tabs that others have opened there, and counts those that agents cannot see.
    pub async fn survey(&self, jar: &Arc<Jar>, ids: &Arc<Ids>, is_barred: impl Fn(&str) -> bool) -> Result<usize> {
        let mut found = jar.driver().find_pages(jar.running.shares_tabs()).await?;
        found.others += found.pages.extract_if(.., |page| is_barred(&page.url)).count();
        let mut known = self.found.lock();
        known.iter().for_each(|tab| *tab.share.lock() = None);
        for FoundPage { page, url, title } in found.pages {
            let at = known.iter().position(|tab| !tab.is_closed() && tab.page.main_frame() == page.main_frame());
            let tab = match at {
                Some(at) => &known[at],
                None => {
                    known.push_mut(Tab::new(ids, ids.next_tab(), page, Place::Driven(jar.clone()), Lease::default()))
                }
            };
            *tab.share.lock() = Some(Share { site: None });
            if tab.activity.send_if_modified(|activity| activity.learn_address(&url)) {
                *tab.title.lock() = title;
            }
        }
        Ok(found.others)
    }

    /// Takes in the user's changes to its profile.
    pub fn follow(&self, surroundings: &Surroundings) {
        let Some(jar) = self.jar() else { return };
        jar.running.follow(&surroundings.settings);
        if !jar.running.shares_tabs() {
            for tab in self.shared_tabs() {
                *tab.share.lock() = None;
                tab.release();
            }
        }
    }

    pub async fn close(&self) {
        let _turn = self.turn.lock().await;
        OptionFuture::from(self.give_up()).await;
    }

    /// As `close`, without waiting. Whoever asks for its profile next waits until that is saved.
    pub fn retire(&self) -> Option<JoinHandle<()>> {
        let (closing, turn) = (self.give_up()?, self.turn.clone());
        let taken = turn.clone().try_lock_owned();
        Some(Handle::try_current().ok()?.spawn(async move {
            let _turn = if let Ok(turn) = taken { turn } else { turn.lock_owned().await };
            closing.await;
        }))
    }

    /// It has no jar from now on. The future closes what it had, and needs the turn.
    fn give_up(&self) -> Option<impl Future<Output = ()> + use<>> {
        self.found.lock().clear();
        let jar = self.jar.lock().take()?;
        Some(async move { jar.running.instance.close().await })
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.retire();
    }
}
