//! One agent: its surroundings, its tabs, and which of them a call means.

use crate::{
    Tab,
    browsers::{Browser, Browsers},
    downloads::Downloads,
    ids::Ids,
    tab::Purpose,
    target::ref_number,
    view::{label::Label, pager::Cursors},
};
use parking_lot::Mutex;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    files::Folders,
    home::Home,
    link::Client,
    mask::Masker,
    settings::Settings,
    text::{counted, quote},
};
use tabwire_driver::{BRANDS, Page};
use tokio::sync::watch;

const MOST_TABS: usize = 256;

/// What travels with an agent's connection.
pub struct Surroundings {
    pub client: Client,
    pub settings: Settings,
    pub folders: Folders,
}

impl Surroundings {
    pub fn of(home: &Home, client: Client) -> Result<Arc<Self>> {
        let settings = Settings::load(home)?.with(client.choices.clone());
        let folders = Folders::new(home, client.folder.as_deref(), &settings.folders);
        Ok(Arc::new(Self { client, settings, folders }))
    }
}

pub struct Agent {
    pub(crate) ids: Arc<Ids>,
    pub(crate) downloads: Downloads,
    pub(crate) masker: Masker,
    pub(crate) cursors: Mutex<Cursors>,
    name: Mutex<String>,
    surroundings: Mutex<Arc<Surroundings>>,
    all_browsers: Arc<Browsers>,
    agent_count: watch::Receiver<usize>,
    browsers: Mutex<Vec<Arc<Browser>>>,
    tabs: Mutex<Vec<Arc<Tab>>>,
}

impl Agent {
    pub(crate) fn new(
        surroundings: Arc<Surroundings>,
        ids: Arc<Ids>,
        all_browsers: Arc<Browsers>,
        agent_count: watch::Receiver<usize>,
    ) -> Arc<Self> {
        Arc::new(Self {
            ids,
            downloads: Downloads::default(),
            masker: Masker::default(),
            cursors: Mutex::default(),
            name: Mutex::new(surroundings.client.name.clone()),
            surroundings: Mutex::new(surroundings),
            all_browsers,
            agent_count,
            browsers: Mutex::default(),
            tabs: Mutex::default(),
        })
    }

    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    pub fn rename(&self, name: &str) {
        *self.name.lock() = name.chars().filter(|character| !character.is_control()).take(60).collect();
    }

    pub fn surroundings(&self) -> Arc<Surroundings> {
        self.surroundings.lock().clone()
    }

    pub(crate) fn move_to(&self, surroundings: Arc<Surroundings>) {
        *self.surroundings.lock() = surroundings;
    }

    pub fn mask(&self, text: &str) -> String {
        if self.surroundings().settings.mask_secrets { self.masker.mask(text) } else { text.into() }
    }

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.tabs.lock();
        tabs.retain(|tab| !tab.is_closed());
        tabs.clone()
    }

    /// The daemon as this agent may know it. Of other agents, it gets only a count.
    pub fn overview(&self) -> Vec<String> {
        let others = counted(self.agent_count.borrow().saturating_sub(1), "other agent");
        let mut lines =
            vec![format!("tabwire {}; you are {}, with {others}", env!("CARGO_PKG_VERSION"), quote(&self.name(), 100))];
        let running = self.all_browsers.status();
        lines.extend(running.iter().map(|browser| Label::Browser.line(browser)));
        if running.is_empty() {
            let found = self.all_browsers.choose(None, &self.surroundings());
            lines.push(
                Label::Browser.line(
                    found.map_or_else(|error| error.to_string(), |_| "none runs yet; navigating starts one".into()),
                ),
            );
        }
        lines
    }

    pub(crate) fn has_launched(&self) -> bool {
        !self.browsers.lock().is_empty()
    }

    /// Opens a blank tab, in the browser of that brand or else of the settings.
    pub async fn open_tab(self: &Arc<Self>, brand: Option<&str>) -> Result<Arc<Tab>> {
        self.open_for(Purpose::Work, brand).await
    }

    pub(crate) async fn open_for(self: &Arc<Self>, purpose: Purpose, brand: Option<&str>) -> Result<Arc<Tab>> {
        // An agent names a brand, never a program.
        if let Some(brand) = brand.filter(|brand| !BRANDS.iter().any(|known| known.name.eq_ignore_ascii_case(brand))) {
            let next = format!("use one of {}", BRANDS.map(|brand| brand.name).join(", "));
            return Err(Error::bad_argument(format!("{} is no browser that tabwire knows", quote(brand, 60)), next));
        }
        if self.tabs().len() >= MOST_TABS {
            return Err(Error::new(Code::TooLarge, format!("you have {MOST_TABS} tabs"), "close some first"));
        }
        let surroundings = self.surroundings();
        let browser = self.all_browsers.choose(brand, &surroundings)?;
        if let mut used = self.browsers.lock()
            && !used.iter().any(|known| Arc::ptr_eq(known, &browser))
        {
            used.push(browser.clone());
        }
        let driver = self.all_browsers.driver(&browser, &surroundings).await?;
        let name = browser.status(&*driver).to_string();
        Ok(self.adopt(driver.open_page().await?, name, purpose))
    }

    pub(crate) fn adopt(self: &Arc<Self>, page: Arc<dyn Page>, browser: String, purpose: Purpose) -> Arc<Tab> {
        let tab = Tab::new(self, page, browser, purpose);
        let mut tabs = self.tabs.lock();
        // A page must not be able to open windows without end.
        if tabs.len() >= MOST_TABS && tab.is_popup() {
            tab.page.close(false);
        }
        tabs.extend((!tab.is_temporary()).then(|| tab.clone()));
        tab
    }

    /// The tab that a call means: that of its refs, the one that it names, or the agent's only one.
    pub fn tab_for(&self, named: Option<&str>, targets: &[&str]) -> Result<Arc<Tab>> {
        let tabs = self.tabs();
        let mut meant = named.map(|name| self.named_tab(&tabs, name)).transpose()?;
        for number in targets.iter().filter_map(|target| ref_number(target)) {
            let holder =
                tabs.iter().find(|tab| tab.element_of(number).is_some()).ok_or_else(|| self.lost_ref(number))?;
            if let Some(other) = meant.replace(holder).filter(|other| other.id != holder.id) {
                let what = format!("e{number} is in t{}, not in t{}", holder.id, other.id);
                return Err(Error::bad_argument(what, "use refs of one tab, and leave out tab"));
            }
        }
        if let Some(tab) = meant {
            return Ok(tab.clone());
        }
        let opened: Vec<_> = tabs.iter().filter(|tab| !tab.is_popup()).cloned().collect();
        match if opened.is_empty() { &tabs[..] } else { &opened[..] } {
            [] => Err(Error::new(Code::NoTab, "you have no open tab", "call browser_navigate to open one")),
            [only] => Ok(only.clone()),
            _ => Err(Error::new(
                Code::Ambiguous,
                format!("you have several tabs: {}", listed(&tabs)),
                "name one with tab",
            )),
        }
    }

    fn named_tab<'a>(&self, tabs: &'a [Arc<Tab>], name: &str) -> Result<&'a Arc<Tab>> {
        let number = name.trim().trim_start_matches('t').parse::<u64>().ok();
        tabs.iter().find(|tab| Some(tab.id) == number).ok_or_else(|| {
            let next = match tabs {
                [] => "call browser_navigate without tab to open one".into(),
                _ => format!("use one of yours: {}", listed(tabs)),
            };
            match number.filter(|number| self.ids.was_tab(*number)) {
                Some(number) => Error::new(Code::TabClosed, format!("t{number} is closed, or is not yours"), next),
                None => Error::new(Code::NoTab, format!("there is no tab {}", quote(name, 40)), next),
            }
        })
    }

    pub(crate) fn lost_ref(&self, number: u64) -> Error {
        let (code, what) = match self.ids.was_ref(number) {
            true => (Code::StaleRef, format!("e{number} is no longer on any page of yours")),
            false => (Code::UnknownRef, format!("e{number} was never given out")),
        };
        Error::new(code, what, "take a browser_snapshot for fresh refs")
    }

    /// Closes the agent's tabs, and each browser that nobody else uses.
    pub(crate) async fn end(&self) {
        for tab in std::mem::take(&mut *self.tabs.lock()) {
            tab.page.close(false);
        }
        let browsers = std::mem::take(&mut *self.browsers.lock());
        for browser in browsers.into_iter().filter_map(Arc::into_inner) {
            browser.close().await;
        }
    }
}

fn listed(tabs: &[Arc<Tab>]) -> String {
    tabs.iter().take(20).map(|tab| tab.heading()).collect::<Vec<_>>().join(", ")
}
