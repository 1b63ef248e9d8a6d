//! The paired browsers, the codes that pair more, and what else the user has set. All of it is in `browsers.json`.

use super::{
    profile::{Profile, Record},
    work::Work,
};
use crate::ids::Ids;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};
use tabwire_base::{
    Code, Error, Result,
    extension::Family,
    home::Home,
    pairing::{Secret, random_word},
    store,
    text::{plain_name, quote},
};
use tabwire_driver::{BRANDS, Preferences};

const CODE_LASTS: Duration = Duration::from_secs(12 * 60 * 60);
const MOST_CODES: usize = 32;

pub struct Profiles {
    path: PathBuf,
    all: Mutex<Vec<Arc<Profile>>>,
    choices: Mutex<Choices>,
    ids: Arc<Ids>,
    work: Arc<Work>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Choices {
    /// The installation in which new tabs open.
    pub default: Option<String>,
    pub is_halted: bool,
    /// Each with its end.
    codes: Vec<(Secret, SystemTime)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    browsers: Vec<Record>,
    choices: Choices,
}

impl Profiles {
    pub fn load(home: &Home, ids: &Arc<Ids>, work: &Arc<Work>) -> Result<Self> {
        let path = home.state.join("browsers.json");
        let Stored { browsers, choices } = store::load(&path)?;
        let all = browsers.into_iter().map(|record| Profile::new(record, ids.clone(), work.clone())).collect();
        Ok(Self { path, all: Mutex::new(all), choices: Mutex::new(choices), ids: ids.clone(), work: work.clone() })
    }

    /// Also saves the profiles' records. A change that cannot be saved is not made.
    pub fn change(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        let mut choices = self.choices.lock();
        let browsers = self.all().iter().map(|profile| profile.record.lock().clone()).collect();
        let mut stored = Stored { browsers, choices: choices.clone() };
        change(&mut stored.choices);
        store::save(&self.path, &stored).map(|()| *choices = stored.choices)
    }

    /// The same, for one profile's record.
    pub fn change_record(&self, profile: &Profile, change: impl FnOnce(&mut Record)) -> Result<()> {
        let before = profile.record.lock().clone();
        change(&mut profile.record.lock());
        self.save().inspect_err(|_| *profile.record.lock() = before)
    }

    /// For what takes rights away, and so holds even if it cannot be saved.
    pub fn insist(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        change(&mut self.choices.lock());
        self.save()
    }

    pub fn save(&self) -> Result<()> {
        self.change(|_| {})
    }

    pub fn all(&self) -> Vec<Arc<Profile>> {
        self.all.lock().clone()
    }

    pub fn is_halted(&self) -> bool {
        self.choices.lock().is_halted
    }

    pub fn named(&self, name: &str) -> Option<Arc<Profile>> {
        self.all().into_iter().find(|profile| profile.name().to_lowercase() == name.trim().to_lowercase())
    }

    pub fn require(&self, name: &str) -> Result<Arc<Profile>> {
        self.named(name).ok_or_else(|| {
            Error::new(
                Code::NoBrowser,
                format!("no paired browser is named {}", quote(name, 60)),
                "see `tabwire browsers`",
            )
        })
    }

    /// The one that the user chose, or else the only one.
    pub fn default(&self) -> Option<Arc<Profile>> {
        let (chosen, all) = (self.choices.lock().default.clone(), self.all());
        all.iter().find(|profile| all.len() == 1 || Some(&profile.install) == chosen.as_ref()).cloned()
    }

    pub fn invite(&self) -> Result<Secret> {
        let code = Secret(random_word());
        self.change(|Choices { codes, .. }| {
            codes.insert(0, (code.clone(), SystemTime::now() + CODE_LASTS));
            codes.truncate(MOST_CODES);
        })?;
        Ok(code)
    }

    pub fn codes(&self) -> Vec<Secret> {
        let codes = self.choices.lock().codes.clone();
        codes.into_iter().filter(|(_, end)| *end > SystemTime::now()).map(|(code, _)| code).collect()
    }

    pub fn with_install(&self, install: &str) -> Option<Arc<Profile>> {
        self.all().into_iter().find(|profile| profile.install == install)
    }

    /// Uses up the code. A browser that pairs again keeps its name and its sites.
    pub fn pair(&self, code: &Secret, install: &str, key: Secret, brands: &[String]) -> Result<Arc<Profile>> {
        let profile = self.with_install(install).unwrap_or_else(|| {
            let mut all = self.all.lock();
            let name = free_name(brands, &all);
            let record = Record {
                install: install.into(),
                key: key.clone(),
                name,
                family: if brands.iter().any(|brand| brand == "Gecko") { Family::Firefox } else { Family::Chromium },
                preferences: Preferences::default(),
                sites: Default::default(),
            };
            all.push_mut(Profile::new(record, self.ids.clone(), self.work.clone())).clone()
        });
        profile.record.lock().key = key;
        self.insist(|choices| choices.codes.retain(|(known, _)| known != code)).map(|()| profile)
    }

    pub fn rename(&self, profile: &Arc<Profile>, name: &str) -> Result<()> {
        let name = plain_name(name)?;
        let is_taken = self.named(name).is_some_and(|other| !Arc::ptr_eq(&other, profile));
        if is_taken || BRANDS.iter().any(|brand| brand.name.eq_ignore_ascii_case(name)) {
            return Err(Error::bad_argument(format!("{name} already means another browser"), "choose another name"));
        }
        self.change_record(profile, |record| record.name = name.into())
    }

    pub fn forget(&self, profile: &Arc<Profile>) -> Result<()> {
        self.all.lock().retain(|other| !Arc::ptr_eq(other, profile));
        for key in profile.tabs().iter().filter_map(|tab| tab.page.key()) {
            profile.remove(key, true);
        }
        profile.link.send_modify(|link| link.is_forgotten = true);
        self.work.change(|work| drop(work.browsers.remove(&profile.install)));
        self.insist(|choices| drop(choices.default.take_if(|install| *install == profile.install)))
    }
}

/// Such as `my-chrome`, since `chrome` alone means one to launch.
fn free_name(brands: &[String], taken: &[Arc<Profile>]) -> String {
    let brands = brands.join(" ").to_lowercase();
    let mut named = BRANDS.iter().map(|brand| brand.name).filter(|name| *name != "chromium" && brands.contains(name));
    let first = format!("my-{}", named.next().unwrap_or(if brands.contains("gecko") { "firefox" } else { "chromium" }));
    let mut names = std::iter::once(first.clone()).chain((2..).map(|number| format!("{first}-{number}")));
    names.find(|name| taken.iter().all(|profile| profile.name() != *name)).unwrap_or_default()
}
