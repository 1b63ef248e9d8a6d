//! The `[extension]` table of the settings.

use crate::{extension::is_of_firefox, pairing::Secret};
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtensionSettings {
    /// Further origins that may connect, for builds of the extension with another id.
    pub origins: Vec<String>,
    /// A pairing code that never runs out.
    pub token: Option<Secret>,
    /// Whether pairing needs no secret.
    pub open: bool,
    /// How long the debugger stays on a tab after its last call.
    pub detach_seconds: u32,
    /// An address that gives the newest version as JSON. Unset: nothing is checked.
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
