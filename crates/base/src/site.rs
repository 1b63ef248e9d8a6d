//! Sites, which the user allows, and lists of domains, which fence a tab's traffic.

use crate::{Error, Result, text::quote};
use serde::{Deserialize, Serialize};
use std::fmt;
use url::{Host, Url};

const MOST_DOMAINS: usize = 1000;

/// A registrable domain, an IP address, or a host and port on loopback.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site(String);

impl Site {
    /// Unset for an address such as `about:blank`, whose page belongs to whoever made it.
    pub fn of(address: &str) -> Option<Self> {
        let url = Url::parse(address).ok()?;
        let name = match (url.scheme(), url.host()) {
            ("about" | "data", _) => return None,
            ("blob" | "filesystem", _) => return Self::of(url.path()),
            ("http" | "https" | "ws" | "wss", Some(host)) if is_loopback(&host) => {
                format!("{host}:{}", url.port_or_known_default()?)
            }
            ("http" | "https" | "ws" | "wss", Some(Host::Domain(domain))) => {
                let domain = domain.trim_end_matches('.');
                psl::domain_str(domain).unwrap_or(domain).into()
            }
            ("http" | "https" | "ws" | "wss", Some(number)) => number.to_string(),
            (scheme, _) => format!("{scheme}: pages"),
        };
        Some(Self(name))
    }

    /// Set on loopback.
    pub fn port(&self) -> Option<u16> {
        self.0.rsplit_once(':')?.1.parse().ok()
    }

    /// What an agent writes itself. Such a page can frame any site and send the tab anywhere, so it needs leave too.
    pub fn homemade() -> Self {
        Self("blank pages".into())
    }

    /// As a person writes it. A subdomain is refused, since allowing it would allow its whole site.
    pub fn parse(given: &str) -> Result<Self, String> {
        let url = lenient_url(given).ok_or_else(|| format!("{} is no site", quote(given, 100)))?;
        let (site, host) = (Self::of(url.as_str()).unwrap_or_else(Self::homemade), url.host_str().unwrap_or_default());
        if site.0.starts_with(host.trim_start_matches("www.").trim_end_matches('.')) || site.0.starts_with(host) {
            return Ok(site);
        }
        Err(format!("{host} is only a part of the site {site}, which is what can be allowed"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub fn is_loopback(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(domain) => is_within(domain.trim_end_matches('.'), "localhost"),
        Host::Ipv4(number) => number.is_loopback() || number.is_unspecified(),
        Host::Ipv6(number) => number.to_canonical().is_loopback() || number.is_unspecified(),
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The address without its path and query, which may hold a site's secrets.
pub fn origin_only(address: &str) -> String {
    match Url::parse(address) {
        Ok(url) if url.origin().is_tuple() => format!("{}/…", url.origin().ascii_serialization()),
        _ => format!("{}:…", address.split(':').next().unwrap_or_default()),
    }
}

fn lenient_url(given: &str) -> Option<Url> {
    let given = given.trim();
    let address = if given.contains("://") { given.into() } else { format!("http://{given}") };
    let url = Url::parse(&address.replace("://*.", "://").replace("://.", "://")).ok()?;
    let is_plain =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_:[]".contains(c));
    let is_host = url.host_str()?.trim_end_matches('.').split('.').all(is_plain);
    (is_host && is_web(&url) && url.path() == "/" && url.username().is_empty()).then_some(url)
}

fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// A host name, which stands for its subdomains too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Domain(String);

impl TryFrom<String> for Domain {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        let url = lenient_url(&given).filter(|url| url.port().is_none());
        let host = url.as_ref().and_then(Url::host_str).map(|host| Self(host.trim_end_matches('.').into()));
        host.ok_or_else(|| format!("{} is no domain, such as example.com without a port or path", quote(&given, 100)))
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The hosts that a tab may connect to. Blocking wins over allowing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domains {
    /// Unset: all.
    pub allow: Option<Vec<Domain>>,
    pub block: Vec<Domain>,
}

impl Domains {
    pub fn parse(allow: Vec<String>, block: Vec<String>) -> Result<Self> {
        if allow.len() + block.len() > MOST_DOMAINS {
            return Err(Error::bad_argument("the lists are too long", format!("give up to {MOST_DOMAINS} domains")));
        }
        let parse = |list: Vec<String>| list.into_iter().map(Domain::try_from).collect::<Result<Vec<_>, _>>();
        let bad = |what| Error::bad_argument(what, "give host names");
        let allow = Some(parse(allow).map_err(bad)?).filter(|allow| !allow.is_empty());
        Ok(Self { allow, block: parse(block).map_err(bad)? })
    }

    pub fn is_open(&self) -> bool {
        *self == Self::default()
    }

    pub fn permits(&self, url: &Url) -> bool {
        let Some(host) = url.host_str().map(|host| host.trim_end_matches('.')) else { return true };
        let is_in = |list: &Vec<Domain>| list.iter().any(|domain| is_within(host, &domain.0));
        !is_in(&self.block) && self.allow.as_ref().is_none_or(is_in)
    }

    /// What both permit.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let inside = |inner: &[Domain], outer: &[Domain]| {
            let kept = inner.iter().filter(|host| outer.iter().any(|domain| is_within(&host.0, &domain.0)));
            kept.cloned().collect::<Vec<_>>()
        };
        let allow = match (&self.allow, &other.allow) {
            (Some(one), Some(two)) => Some([inside(one, two), inside(two, one)].concat()),
            (one, two) => one.clone().or(two.clone()),
        };
        Self { allow, block: [&self.block[..], &other.block].concat() }
    }
}

impl fmt::Display for Domains {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let listed = |list: &[Domain]| list.iter().map(|domain| &*domain.0).collect::<Vec<_>>().join(", ");
        match &self.allow {
            None => write!(formatter, "all domains")?,
            Some(allow) => write!(formatter, "only {}", listed(allow))?,
        }
        if self.block.is_empty() { Ok(()) } else { write!(formatter, " but not {}", listed(&self.block)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_site_is_a_registrable_domain_or_a_loopback_port() {
        for (address, site) in [
            ("https://mail.example.co.uk/x", Some("example.co.uk")),
            ("https://EXAMPLE.com.:8443", Some("example.com")),
            ("https://one.github.io", Some("one.github.io")),
            ("https://example.com@other.org", Some("other.org")),
            ("blob:https://a.example.com/1", Some("example.com")),
            ("http://localhost:3000", Some("localhost:3000")),
            ("http://0x7f.1", Some("127.0.0.1:80")),
            ("http://192.168.0.1:8080", Some("192.168.0.1")),
            ("http://intranet", Some("intranet")),
            ("chrome://settings", Some("chrome: pages")),
            ("about:blank", None),
            ("blob:null/1", None),
        ] {
            assert_eq!(Site::of(address), site.map(|site| Site(site.into())), "{address}");
        }
    }

    #[test]
    fn sites_and_domains_are_read_as_people_write_them() {
        for given in ["example.com", " Example.COM ", "https://www.example.com/", "*.example.com"] {
            assert_eq!(Site::parse(given), Ok(Site("example.com".into())), "{given}");
        }
        assert_eq!(Domain::try_from("https://*.Bücher.example".to_owned()), Ok(Domain("xn--bcher-kva.example".into())));
        for given in ["app.example.com", "example.com/app", "", "*"] {
            assert!(Site::parse(given).is_err(), "{given}");
        }
        for given in ["example.com:8080", "..", "...example.com", "example..com", "httpx://EXAMPLE.com/"] {
            assert!(Domain::try_from(given.to_owned()).is_err(), "{given}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_rule_covers_its_subdomains_and_no_lookalike(
            domain in r"[a-c]{1,3}\.(com|co\.uk)",
            opening in r"(https?://)?(\*?\.)?",
            ending in r"\.?/?",
            label in "[a-c][a-c-]?[a-c]",
            scheme in "https?|wss?",
            port in r"\.?(:8080)?",
        ) {
            let rule = vec![format!("{opening}{}{ending}", domain.to_uppercase())];
            let (only, blocking) = (Domains::parse(rule.clone(), vec![]).unwrap(), Domains::parse(vec![], rule.clone()).unwrap());
            let both = Domains::parse(rule.clone(), rule).unwrap();
            for (host, is_covered) in [
                (domain.clone(), true),
                (format!("{label}.{domain}").to_uppercase(), true),
                (format!("other.org@{domain}"), true),
                (format!("{label}{domain}"), false),
                (format!("{domain}.{label}.org"), false),
                (format!("{domain}@other.org"), false),
            ] {
                let url = Url::parse(&format!("{scheme}://{host}{port}/{domain}?{domain}")).unwrap();
                prop_assert_eq!([&only, &blocking, &both].map(|lists| lists.permits(&url)), [is_covered, !is_covered, false]);
                prop_assert_eq!(Site::of(url.as_str()) == Some(Site(domain.clone())), is_covered, "{}", url);
            }
        }

        /// Rules are stored, and one that could not be read again would keep the daemon from starting.
        #[test]
        fn a_rule_that_is_taken_reads_back_the_same(given in r"(https?x?://)?([aA1.*é:/]|\.|\[::1\]){0,5}") {
            if let Ok(domain) = Domain::try_from(given) {
                prop_assert_eq!(Domain::try_from(domain.to_string()), Ok(domain));
            }
        }

        #[test]
        fn joined_lists_permit_what_both_do(
            lists in prop::array::uniform4(prop::collection::vec(r"([ab]{1,2}\.){0,2}x", 0..3)),
            host in r"([ab]{1,2}\.){0,3}x",
        ) {
            let [a, b, c, d] = lists;
            let (one, two) = (Domains::parse(a, b).unwrap(), Domains::parse(c, d).unwrap());
            let url = Url::parse(&format!("http://{host}")).unwrap();
            prop_assert_eq!(one.and(&two).permits(&url), one.permits(&url) && two.permits(&url));
        }
    }
}
