//! The `[profiles.NAME]` tables of the settings: browsers to launch in a certain way, or to attach to.

use crate::{pairing::Secret, policy::Sites, site::Site};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::BTreeMap, path::PathBuf};
use url::Url;

const USUAL_SESSIONS: u16 = 4;

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Written")]
pub struct ProfileSettings {
    pub source: Source,
    /// Where a job starts that names no page.
    pub start_url: Option<Url>,
    /// Unset: the artifacts folder.
    pub downloads: Option<PathBuf>,
    /// Unset if agents need no leave there.
    pub consent: Option<Consent>,
}

#[derive(Debug, Clone)]
pub enum Source {
    Launch(Launch),
    /// A browser that runs already, by its DevTools endpoint.
    Cdp {
        endpoint: Endpoint,
        shares_tabs: bool,
    },
    /// A server that lends up to `sessions` browsers.
    WebDriver {
        endpoint: Endpoint,
        capabilities: Map<String, Value>,
        sessions: u16,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub browser: Option<String>,
    pub headless: Option<bool>,
    pub is_persistent: bool,
    pub proxy: Option<Url>,
    pub proxy_bypass: Vec<String>,
    pub switches: Vec<String>,
    pub extensions: Vec<PathBuf>,
    pub opens_devtools: bool,
    /// The port on which other programs may drive it too. 0 is any.
    pub exposed_port: Option<u16>,
}

#[derive(Clone)]
pub struct Endpoint {
    /// It may hold credentials.
    pub url: Url,
    pub headers: BTreeMap<String, Secret>,
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.url.origin().ascii_serialization())
    }
}

#[derive(Debug, Clone)]
pub enum Consent {
    /// As in the user's own browser.
    ByPolicy,
    Own {
        sites: Sites,
        scripts: Option<Sites>,
    },
}

impl Consent {
    /// Unset where the policy decides.
    pub fn allows(&self, site: &Site, with_scripts: bool) -> Option<bool> {
        let Self::Own { sites, scripts } = self else { return None };
        Some(if with_scripts { sites.allows_scripts(scripts.as_ref(), site) } else { sites.has(site) })
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give true, false or a port")]
enum Expose {
    Any(bool),
    Port(u16),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    start_url: Option<Url>,
    downloads: Option<PathBuf>,
    sites: Option<Sites>,
    scripts: Option<Sites>,
    browser: Option<String>,
    headless: Option<bool>,
    persistent: Option<bool>,
    proxy: Option<String>,
    proxy_bypass: Option<Vec<String>>,
    switches: Option<Vec<String>>,
    extensions: Option<Vec<PathBuf>>,
    devtools: Option<bool>,
    expose: Option<Expose>,
    cdp: Option<String>,
    share_tabs: Option<bool>,
    webdriver: Option<String>,
    capabilities: Option<Map<String, Value>>,
    sessions: Option<u16>,
    headers: Option<BTreeMap<String, Secret>>,
    disposable: Option<bool>,
}

/// Never repeats what was given, which may hold a password.
fn address(key: &str, given: &str, schemes: &[&str]) -> Result<Url, String> {
    let url = Url::parse(given.trim()).ok().filter(|url| schemes.contains(&url.scheme()) && url.has_host());
    url.ok_or_else(|| format!("{key} must be an address that starts with {}://", schemes.join(":// or ")))
}

impl Written {
    /// A key that would have no effect is most likely a mistake.
    fn require_fitting_keys(&self) -> Result<(), String> {
        macro_rules! only {
            ($fits:expr, $place:literal: $($key:ident)*) => {$(
                if self.$key.is_some() && !$fits {
                    return Err(concat!(stringify!($key), " is only for a profile ", $place).into());
                }
            )*};
        }
        let is_launched = self.cdp.is_none() && self.webdriver.is_none();
        only!(is_launched, "that is launched": browser headless persistent proxy switches extensions devtools expose);
        only!(!is_launched, "with cdp or webdriver": headers disposable);
        only!(self.proxy.is_some(), "with a proxy": proxy_bypass);
        only!(self.cdp.is_some(), "with cdp": share_tabs);
        only!(self.cdp.is_none(), "without cdp": webdriver);
        only!(self.webdriver.is_some(), "with webdriver": capabilities sessions);
        only!(self.sites.is_some(), "with sites": scripts);
        only!(self.disposable != Some(true), "that is not disposable": sites);
        only!(matches!(self.expose, None | Some(Expose::Any(false))), "that is not exposed": sites);
        Ok(())
    }

    fn launch(self) -> Result<Launch, String> {
        let proxy = self.proxy.map(|given| address("proxy", &given, &["http", "socks4", "socks5"])).transpose()?;
        if proxy.as_ref().is_some_and(|proxy| !proxy.username().is_empty() || proxy.password().is_some()) {
            return Err(
                "browsers take no name or password in a proxy's address; use a local proxy that adds them".into()
            );
        }
        Ok(Launch {
            browser: self.browser,
            headless: self.headless,
            is_persistent: self.persistent.unwrap_or(true),
            proxy,
            proxy_bypass: self.proxy_bypass.unwrap_or_default(),
            switches: self.switches.unwrap_or_default(),
            extensions: self.extensions.unwrap_or_default(),
            opens_devtools: self.devtools.unwrap_or_default(),
            exposed_port: self.expose.and_then(|expose| match expose {
                Expose::Any(is_on) => is_on.then_some(0),
                Expose::Port(port) => Some(port),
            }),
        })
    }
}

impl TryFrom<Written> for ProfileSettings {
    type Error = String;

    fn try_from(mut written: Written) -> Result<Self, String> {
        written.require_fitting_keys()?;
        let (start_url, downloads) = (written.start_url.take(), written.downloads.take());
        let own = written.sites.take().map(|sites| Consent::Own { sites, scripts: written.scripts.take() });
        let (is_disposable, headers) = (written.disposable == Some(true), written.headers.take().unwrap_or_default());
        let source = match (&written.cdp, &written.webdriver) {
            (Some(given), _) => Source::Cdp {
                endpoint: Endpoint { url: address("cdp", given, &["http", "https", "ws", "wss"])?, headers },
                shares_tabs: written.share_tabs.unwrap_or(is_disposable),
            },
            (_, Some(given)) => Source::WebDriver {
                endpoint: Endpoint { url: address("webdriver", given, &["http", "https"])?, headers },
                capabilities: written.capabilities.unwrap_or_default(),
                sessions: written.sessions.unwrap_or(USUAL_SESSIONS),
            },
            _ => Source::Launch(written.launch()?),
        };
        let is_users = !matches!(source, Source::Launch(_)) && !is_disposable;
        Ok(Self { source, start_url, downloads, consent: own.or(is_users.then_some(Consent::ByPolicy)) })
    }
}

impl ProfileSettings {
    pub fn endpoint(&self) -> Option<&Url> {
        match &self.source {
            Source::Cdp { endpoint, .. } | Source::WebDriver { endpoint, .. } => Some(&endpoint.url),
            Source::Launch(_) => None,
        }
    }

    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let extensions =
            if let Source::Launch(launch) = &mut self.source { &mut launch.extensions[..] } else { &mut [] };
        self.downloads.iter_mut().chain(extensions)
    }
}
