//! The browsers in which agents need the user's leave for each site.

use super::profile::Profile;
use crate::commons::Commons;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};
use tabwire_base::{Error, Result, home::Home, orders::AllowedSite, site::Site, store};

#[derive(Clone)]
pub enum Gate {
    Paired(Arc<Profile>),
    /// A profile of the settings.
    Named(Arc<str>),
}

impl Gate {
    /// What leave is kept under.
    pub fn id(&self) -> String {
        match self {
            Self::Paired(profile) => profile.install.clone(),
            Self::Named(name) => format!("profile {name}"),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Paired(profile) => profile.name(),
            Self::Named(name) => name.to_string(),
        }
    }

    pub fn paired(&self) -> Option<&Arc<Profile>> {
        if let Self::Paired(profile) = self { Some(profile) } else { None }
    }

    /// Set if the user has stopped all agents there.
    pub fn stopped(&self) -> Option<Error> {
        self.paired().filter(|profile| profile.is_stopped()).map(|profile| profile.stopped())
    }

    /// Whether the user has allowed that for every agent.
    pub fn allows(&self, commons: &Commons, site: &Site, with_scripts: bool) -> bool {
        let scripts = match self {
            Self::Paired(profile) if !with_scripts => return profile.allows(site),
            Self::Paired(profile) => profile.record.lock().sites.get(site).copied(),
            Self::Named(name) => {
                commons.grants.stored.lock().profiles.get(&**name).and_then(|sites| sites.get(site).copied())
            }
        };
        scripts.is_some_and(|scripts| scripts || !with_scripts)
    }

    pub fn always_allow(&self, commons: &Commons, site: &Site, with_scripts: bool) -> Result<()> {
        let allow = |sites: &mut BTreeMap<Site, bool>| *sites.entry(site.clone()).or_default() |= with_scripts;
        match self {
            Self::Paired(profile) => commons.profiles.change_record(profile, |record| allow(&mut record.sites)),
            Self::Named(name) => {
                commons.grants.change(|stored| allow(stored.profiles.entry(name.to_string()).or_default()))
            }
        }
    }
}

/// The sites that are always allowed in the profiles of the settings.
pub struct Grants {
    path: PathBuf,
    stored: Mutex<Stored>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    /// Each site with whether scripts are allowed there.
    profiles: BTreeMap<String, BTreeMap<Site, bool>>,
}

impl Grants {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.state.join("profile-sites.json");
        Ok(Self { stored: Mutex::new(store::load(&path)?), path })
    }

    fn change<T>(&self, change: impl FnOnce(&mut Stored) -> T) -> Result<T> {
        store::change(&self.path, &mut *self.stored.lock(), |stored| Ok(change(stored)))
    }

    pub fn list(&self) -> Vec<AllowedSite> {
        self.stored.lock().profiles.iter().flat_map(|(name, sites)| listed(name, sites)).collect()
    }

    /// Counts the profiles that had it.
    pub fn forget(&self, site: &Site) -> Result<usize> {
        self.change(|stored| stored.profiles.values_mut().filter_map(|sites| sites.remove(site)).count())
    }
}

pub fn listed(browser: &str, sites: &BTreeMap<Site, bool>) -> Vec<AllowedSite> {
    sites
        .iter()
        .map(|(site, scripts)| AllowedSite { browser: browser.into(), site: site.clone(), scripts: *scripts })
        .collect()
}
