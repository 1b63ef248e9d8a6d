//! Keeping agents' tabs away from browsers' endpoints, which tell of every tab there and take orders.

use super::Agent;
use crate::Tab;
use tabwire_base::{Code, Error, Result, settings::ProfileSettings, site::Site};
use url::Url;

impl Agent {
    fn endpoints(&self) -> Vec<Url> {
        if self.surroundings().settings.profiles.is_empty() {
            return Vec::new();
        }
        let exposed = self
            .commons
            .browsers
            .all()
            .into_iter()
            .filter_map(|browser| Url::parse(browser.jar()?.running.instance.endpoint.as_ref()?).ok());
        self.surroundings()
            .settings
            .profiles
            .values()
            .filter_map(ProfileSettings::endpoint)
            .cloned()
            .chain(exposed)
            .collect()
    }

    /// Whether the tab may have pages or frames that the agent must not see.
    pub(crate) fn is_restricted_in(&self, tab: &Tab) -> bool {
        tab.gate().is_some() || !self.surroundings().settings.profiles.is_empty()
    }

    /// Only on loopback is a site no more than one server, which has many names.
    pub(crate) fn is_endpoint(&self, site: &Site) -> bool {
        let port_of = |url: &Url| Site::of(url.as_str())?.port();
        site.port().is_some_and(|port| self.endpoints().iter().any(|known| port_of(known) == Some(port)))
    }

    pub(crate) fn require_no_endpoint(&self, url: &Url) -> Result<()> {
        let is_it =
            |known: &Url| (known.host(), known.port_or_known_default()) == (url.host(), url.port_or_known_default());
        if self.endpoints().iter().any(is_it) || Site::of(url.as_str()).is_some_and(|site| self.is_endpoint(&site)) {
            return Err(refusal());
        }
        Ok(())
    }
}

pub fn refusal() -> Error {
    Error::new(Code::Forbidden, "that address is a browser's endpoint", "name its profile as browser")
}
