//! The model's key, from the environment or the system's keyring. A key is for one server.

use super::Address;
use keyring::Entry;
use tabwire_base::{Code, Error, Result, pairing::Secret, settings::AgentSettings};

const SERVICE: &str = "tabwire";

/// Unset for a server that may need none.
pub(super) async fn find(address: &Address, settings: &AgentSettings) -> Result<Option<Secret>> {
    // A provider's usual variable is not for whatever other server `base_url` names.
    let usual = address.kind.default_key_env_name().filter(|_| address.is_usual && address.url.scheme() == "https");
    let variable = settings.key_variable.as_deref().or(usual);
    if let Some(key) = variable.and_then(in_variable) {
        return Ok(Some(key));
    }
    let origin = address.origin();
    let stored = tokio::task::spawn_blocking(move || Entry::new(SERVICE, &origin)?.get_password()).await;
    match (stored.map_err(Error::internal)?, variable) {
        (Ok(key), _) => Ok(Some(Secret(key))),
        (Err(_), None) => Ok(None),
        (Err(_), Some(variable)) => Err(Error::new(
            Code::BadCredential,
            format!("there is no key for {}", address.origin()),
            format!("have the user run `tabwire key set`, or {}", by_variable(variable)),
        )),
    }
}

pub(crate) fn in_variable(name: &str) -> Option<Secret> {
    std::env::var(name).ok().map(|key| Secret(key.trim().into())).filter(|key| !key.0.is_empty())
}

/// A running daemon keeps the environment that it started in.
pub(crate) fn by_variable(name: &str) -> String {
    // A key that was written in place of its variable's name must not be repeated.
    let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    format!("set {} where tabwire starts and run `tabwire stop`", if is_name { name } else { "the key_variable" })
}

pub(crate) fn hide(text: &str, key: Option<&Secret>) -> String {
    key.map_or_else(|| text.into(), |key| text.replace(&key.0, "***"))
}

pub fn store(address: &Address, key: &str) -> Result<()> {
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_graphic()) {
        return Err(Error::bad_argument("that is no key", "give it alone, on one line"));
    }
    Entry::new(SERVICE, &address.origin()).and_then(|entry| entry.set_password(key)).map_err(keyring_error)
}

pub fn remove(address: &Address) -> Result<()> {
    Entry::new(SERVICE, &address.origin()).and_then(|entry| entry.delete_credential()).map_err(keyring_error)
}

fn keyring_error(error: keyring::Error) -> Error {
    match error {
        keyring::Error::NoEntry => Error::new(Code::NotFound, "no key is stored", "store one with `tabwire key set`"),
        error => Error::new(
            Code::Unsupported,
            format!("the system's keyring cannot be used: {error}"),
            "put the key in an environment variable, and name that with key_variable under [agent]",
        ),
    }
}
