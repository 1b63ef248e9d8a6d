//! The `[extension]` table of the settings.

use crate::{extension::is_of_firefox, pairing::Secret};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExtensionSettings {
    /// Further `chrome-extension://` origins, for builds with another id. `open` holds for Firefox only if its
    /// `moz-extension://` origin is listed.
    pub origins: Vec<String>,
    /// A pairing code that never runs out, of 20 or more letters, digits, `-` and `_`. Paste it as
    /// `tabwire:PORT:TOKEN`.
    #[schemars(with = "String")]
    pub token: Option<Secret>,
    /// Takes the code `tabwire:PORT:open`, and so lets any program on this machine pose as a browser.
    pub open: bool,
    /// How long the debugger stays on a tab after its last call.
    pub detach_seconds: u32,
    /// An address that gives `{"version": "1.2.3"}`. If it is set, the extension checks it every 6 hours.
    pub release_feed: Option<String>,
}

impl Default for ExtensionSettings {
    fn default() -> Self {
        Self { origins: Vec::new(), token: None, open: false, detach_seconds: 30, release_feed: None }
    }
}

impl ExtensionSettings {
    /// A web origin is never let in, even if it is listed.
    pub fn lists(&self, origin: &str) -> bool {
        (origin.starts_with("chrome-extension://") || is_of_firefox(origin))
            && self.origins.iter().any(|listed| listed.trim_end_matches('/') == origin)
    }
}
