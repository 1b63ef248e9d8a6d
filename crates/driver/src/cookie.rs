//! A cookie, as Playwright's storage state and the DevTools protocol both write it.

use serde::{Deserialize, Serialize};
use tabwire_base::site::is_loopback;
use url::Url;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a dot in front, it covers subdomains.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970, or -1 for the browser's run.
    #[serde(default = "with_the_run")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default)]
    pub same_site: SameSite,
    /// Set if it holds only under one top-level site.
    #[serde(skip_serializing)]
    pub partition_key: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum SameSite {
    Strict,
    #[default]
    Lax,
    None,
}

pub(crate) fn with_the_run() -> f64 {
    -1.0
}

impl Cookie {
    pub(crate) fn is_for(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = url.host().is_some_and(|host| is_loopback(&host));
        let rest = url.path().strip_prefix(&self.path);
        (host == self.domain || (self.domain.starts_with('.') && format!(".{host}").ends_with(&self.domain)))
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || self.path.ends_with('/'))
            && (!self.secure || url.scheme() == "https" || is_local)
    }
}
