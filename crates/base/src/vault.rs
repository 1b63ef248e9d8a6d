//! The values that the user has stored with tabwire, each for one site.

use crate::{
    Code, Error, Result,
    home::Home,
    site::{Site, is_loopback},
    store,
    text::quote,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::PathBuf,
};
use url::Url;

const LONGEST_VALUE: usize = 32 << 10;
const OPENING: &str = "{{secret:";

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    sites: BTreeMap<Site, BTreeMap<String, String>>,
    /// Those that were stored for an `http:` address.
    #[serde(default)]
    unencrypted: BTreeSet<(Site, String)>,
}

pub struct Vault(PathBuf);

/// For a secret or a parameter.
pub fn is_fit_name(name: &str) -> bool {
    let is_fit = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    is_fit && name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_alphabetic())
}

pub fn placeholder(name: &str) -> String {
    format!("{OPENING}{name}}}}}")
}

/// The place and the name of each `{{secret:name}}`.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices(OPENING).filter_map(|(at, _)| {
        let rest = &text[at + OPENING.len()..];
        let (name, after) = rest.split_at(rest.find(['{', '}'])?);
        after.starts_with("}}").then(|| (at..at + OPENING.len() + name.len() + 2, name.trim()))
    })
}

fn site_of(url: &Url) -> Site {
    Site::of(url.as_str()).unwrap_or_else(Site::homemade)
}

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

    /// The value, if it may be typed into a page of `origin`.
    pub fn to_type(&self, origin: &Url, name: &str) -> Result<String> {
        let (stored, site) = (self.load()?, site_of(origin));
        let Some(value) = stored.sites.get(&site).and_then(|values| values.get(name)) else {
            let (name, origin) = (if is_fit_name(name) { name } else { "NAME" }, origin.origin().ascii_serialization());
            let next = format!("if it is meant for this site, have the user run `tabwire secret set {origin} {name}`");
            return Err(Error::new(
                Code::NotFound,
                format!("the field is on {site}, which has no secret {name}"),
                next,
            ));
        };
        let is_private = origin.scheme() == "https" || origin.host().is_some_and(|host| is_loopback(&host));
        if !is_private && !stored.unencrypted.contains(&(site, name.into())) {
            let what = format!("the secret {name} is for HTTPS, and the field's page is not encrypted");
            return Err(Error::new(Code::Forbidden, what, "go to the page's https: address"));
        }
        Ok(value.clone())
    }

    pub fn names(&self) -> Result<Vec<(Site, String)>> {
        let sites = self.load()?.sites.into_iter();
        Ok(sites.flat_map(|(site, values)| values.into_keys().map(move |name| (site.clone(), name))).collect())
    }

    pub fn set(&self, site: &Url, name: &str, value: &str) -> Result<()> {
        if !is_fit_name(name) {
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
        store::update(&self.0, |stored: &mut Stored| {
            stored.sites.entry(site_of(site)).or_default().insert(name.into(), value.into());
            match site.scheme() {
                "http" => stored.unencrypted.insert((site_of(site), name.into())),
                _ => stored.unencrypted.remove(&(site_of(site), name.into())),
            };
            Ok(())
        })
    }

    pub fn remove(&self, site: &Url, name: &str) -> Result<()> {
        let site = site_of(site);
        store::update(&self.0, |stored: &mut Stored| {
            stored.sites.get_mut(&site).and_then(|values| values.remove(name)).ok_or_else(|| {
                let what = format!("{site} has no secret {}", quote(name, 80));
                Error::new(Code::NotFound, what, "see `tabwire secret list`")
            })?;
            stored.unencrypted.remove(&(site, name.into()));
            stored.sites.retain(|_, values| !values.is_empty());
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_for_https_is_not_typed_into_an_unencrypted_page() {
        let folder = tempfile::tempdir().unwrap();
        let (vault, url) = (Vault::of(&Home::under(folder.path())), |address| Url::parse(address).unwrap());
        vault.set(&url("https://shop.example"), "key", "one").unwrap();
        assert_eq!(vault.to_type(&url("https://in.shop.example"), "key").unwrap(), "one");
        assert_eq!(vault.to_type(&url("http://shop.example"), "key").unwrap_err().code, Code::Forbidden);
        vault.set(&url("http://shop.example"), "key", "two").unwrap();
        assert_eq!(vault.to_type(&url("http://shop.example"), "key").unwrap(), "two");
    }
}
