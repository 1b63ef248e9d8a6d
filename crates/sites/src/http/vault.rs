//! The values that the user has stored with tabwire, each for one site.

use super::{spec::site_of, template::is_parameter_name};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf};
use tabwire_base::{Code, Error, Result, home::Home, site::Site, store, text::quote};
use url::Url;

const LONGEST_VALUE: usize = 32 << 10;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    sites: BTreeMap<Site, BTreeMap<String, String>>,
}

pub struct Vault(PathBuf);

impl Vault {
    pub fn of(home: &Home) -> Self {
        Self(home.state.join("secrets.json"))
    }

    fn load(&self) -> Result<Stored> {
        store::load(&self.0)
    }

    pub fn get(&self, site: &Url, name: &str) -> Result<Option<String>> {
        Ok(self.load()?.sites.remove(&site_of(site)).and_then(|mut values| values.remove(name)))
    }

    pub fn names(&self) -> Result<Vec<(Site, String)>> {
        let sites = self.load()?.sites.into_iter();
        Ok(sites.flat_map(|(site, values)| values.into_keys().map(move |name| (site.clone(), name))).collect())
    }

    pub fn set(&self, site: &Url, name: &str, value: &str) -> Result<()> {
        if !is_parameter_name(name) {
            return Err(Error::bad_argument(
                format!("{} is no fit name", quote(name, 80)),
                "use letters, digits and _",
            ));
        }
        if !(1..=LONGEST_VALUE).contains(&value.len()) {
            return Err(Error::bad_argument(
                "the value is empty or too long",
                format!("give 1 to {LONGEST_VALUE} bytes"),
            ));
        }
        let mut stored = self.load()?;
        stored.sites.entry(site_of(site)).or_default().insert(name.into(), value.into());
        self.save(&stored)
    }

    pub fn remove(&self, site: &Url, name: &str) -> Result<()> {
        let (mut stored, site) = (self.load()?, site_of(site));
        stored.sites.get_mut(&site).and_then(|values| values.remove(name)).ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("{site} has no secret {}", quote(name, 80)),
                "see `tabwire http secrets`",
            )
        })?;
        stored.sites.retain(|_, values| !values.is_empty());
        self.save(&stored)
    }

    fn save(&self, stored: &Stored) -> Result<()> {
        self.0.parent().map(tabwire_base::home::create_private_folder).transpose()?;
        store::save(&self.0, stored)
    }
}
