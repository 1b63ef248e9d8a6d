//! The `[profiles.NAME]` tables of the settings: browsers to launch in a certain way, or to attach to.

use crate::{pairing::Secret, policy::Sites, site::Site};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::BTreeMap, num::NonZeroU16, path::PathBuf};
use url::Url;

const USUAL_SESSIONS: NonZeroU16 = NonZeroU16::new(4).unwrap();

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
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
        sessions: NonZeroU16,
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    /// A job's first page.
    #[schemars(with = "String")]
    start_url: Option<Url>,
    /// Where downloads go, if not to the artifacts folder. Agents cannot read it, unless `folders` has it too.
    downloads: Option<PathBuf>,
    /// As under [`[policy]`](#policy), and in its place. Agents then ask for any other site.
    #[schemars(with = "String")]
    sites: Option<Sites>,
    /// Likewise, with `sites`.
    #[schemars(with = "String")]
    scripts: Option<Sites>,
    /// Launched: its name or path. Unset: the first found.
    browser: Option<String>,
    /// Launched: hides its window. Unset: the client's mode.
    headless: Option<bool>,
    /// Launched: keeps its data in `state/profiles/NAME`, unless this is `false`. Cookies without an end date last
    /// until the browser closes.
    persistent: Option<bool>,
    /// Launched: an `http://`, `socks4://` or `socks5://` address without a password.
    proxy: Option<String>,
    /// With `proxy`: hosts to reach directly.
    proxy_bypass: Option<Vec<String>>,
    /// Launched: further command-line switches.
    switches: Option<Vec<String>>,
    /// Launched: folders of unpacked extensions.
    extensions: Option<Vec<PathBuf>>,
    /// Launched: `true` opens the browser's developer tools, on each tab in Chromium and on the first in Firefox.
    devtools: Option<bool>,
    /// Launched: `true` or a port. Playwright or Puppeteer can then attach to a Chromium at the `endpoint` in `tabwire
    /// status`.
    #[schemars(with = "String")]
    expose: Option<Expose>,
    /// The `http`, `https`, `ws` or `wss` address of a DevTools endpoint: a Chrome with remote debugging on, an
    /// Electron app, or a hosted browser.
    cdp: Option<String>,
    /// With `cdp`: agents may take the tabs that the browser has. An Electron app needs this. Unset: as `disposable`.
    share_tabs: Option<bool>,
    /// The address of a W3C WebDriver server that offers BiDi, such as Selenium Grid or chromedriver.
    webdriver: Option<String>,
    /// With `webdriver`: what to ask for.
    capabilities: Option<Map<String, Value>>,
    /// With `webdriver`: how many browsers tabwire takes at most. Unset: 4.
    sessions: Option<NonZeroU16>,
    /// Remote: sent to that host, such as `{ Authorization = "Bearer …" }`. No result shows them, or more than the
    /// origin.
    #[schemars(with = "String")]
    headers: Option<BTreeMap<String, Secret>>,
    /// Remote: `true` says that nothing there is yours. Agents then need no leave, and their tabs close with them.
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
