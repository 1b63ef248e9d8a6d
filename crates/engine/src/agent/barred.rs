//! The addresses that no leave opens: tabwire's own, and browsers' endpoints. Both tell of every tab and take orders.

use super::Agent;
use crate::Tab;
use tabwire_base::{Code, Error, Result, settings::ProfileSettings, site::Site};
use url::Url;

impl Agent {
    fn endpoints(&self) -> Vec<Url> {
        let profiles = &self.surroundings().settings.profiles;
        let running = if profiles.is_empty() { Vec::new() } else { self.commons.browsers.all() };
        let exposed =
            running.iter().filter_map(|browser| Url::parse(browser.jar()?.running.instance.endpoint.as_ref()?).ok());
        profiles.values().filter_map(ProfileSettings::endpoint).cloned().chain(exposed).collect()
    }

    /// Each with `*` for any text, for a browser that tabwire does not drive.
    pub fn barred_patterns(&self) -> Vec<String> {
        let on_port = |port: &u16| format!("*://*:{port}/*");
        let pattern =
            |url: Url| url.port().as_ref().map_or_else(|| format!("*://{}/*", url.host_str().unwrap_or("*")), on_port);
        self.commons.port.get().map(on_port).into_iter().chain(self.endpoints().into_iter().map(pattern)).collect()
    }

    /// Whether the tab may have frames that must not be pictured. No page can frame tabwire's own.
    pub(crate) fn is_restricted_in(&self, tab: &Tab) -> bool {
        tab.gate().is_some() || !self.endpoints().is_empty()
    }

    /// Only on loopback is a site no more than one server, which has many names.
    pub(crate) fn require_unbarred(&self, site: &Site) -> Result<()> {
        let Some(port) = site.port() else { return Ok(()) };
        if self.commons.port.get() == Some(&port) {
            return Err(Error::new(
                Code::Forbidden,
                "that address is tabwire's own",
                "leave it to the user, and go elsewhere",
            ));
        }
        self.require_no_endpoint(|known| Site::of(known.as_str()).and_then(|site| site.port()) == Some(port))
    }

    pub fn is_barred(&self, address: &str) -> bool {
        Url::parse(address).is_ok_and(|url| self.require_unbarred_url(&url).is_err())
    }

    pub(crate) fn require_unbarred_url(&self, url: &Url) -> Result<()> {
        Site::of(url.as_str()).map_or(Ok(()), |site| self.require_unbarred(&site))?;
        let server = (url.host(), url.port_or_known_default());
        self.require_no_endpoint(|known| (known.host(), known.port_or_known_default()) == server)
    }

    /// A redirect, a link or the history may have brought the tab where the agent could not send it.
    pub(crate) fn require_unbarred_page(&self, tab: &Tab) -> Result<()> {
        let activity = tab.activity.borrow();
        if activity.main().is_navigating() {
            return Ok(());
        }
        let sites = activity.sites_of(&activity.main_frame);
        sites
            .iter()
            .try_for_each(|site| self.require_unbarred(site))
            .and_then(|()| Url::parse(&activity.url).map_or(Ok(()), |url| self.require_unbarred_url(&url)))
            .map_err(|error| error.noting(format!("t{} is there", tab.id)))
    }

    fn require_no_endpoint(&self, is_meant: impl Fn(&Url) -> bool) -> Result<()> {
        let refusal =
            || Error::new(Code::Forbidden, "that address is a browser's endpoint", "name its profile as browser");
        if self.endpoints().iter().any(is_meant) { Err(refusal()) } else { Ok(()) }
    }
}
