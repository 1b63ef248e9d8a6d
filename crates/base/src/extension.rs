//! The names by which browsers know the extension and its native host.

use serde::{Deserialize, Serialize};

/// The extension has a form for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Chromium,
    Firefox,
}

/// Follows from the `key` of the manifest, so it is the same wherever the extension is loaded from.
pub const ID: &str = "lodhcgjlflkjbokafonpdonohkbojaha";
pub const FIREFOX_ID: &str = "tabwire@tabwire";
pub const NATIVE_HOST: &str = "tabwire";

pub fn origin() -> String {
    format!("chrome-extension://{ID}")
}

/// Firefox draws an origin for each installation, so this holds for any of its extensions.
pub fn is_of_firefox(origin: &str) -> bool {
    origin.starts_with("moz-extension://")
}
