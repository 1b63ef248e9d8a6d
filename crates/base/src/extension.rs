//! The names by which browsers know the extension and its native host.

/// Follows from the `key` of the manifest, so it is the same wherever the extension is loaded from.
pub const ID: &str = "lodhcgjlflkjbokafonpdonohkbojaha";
pub const NATIVE_HOST: &str = "tabwire";

pub fn origin() -> String {
    format!("chrome-extension://{ID}")
}
