//! The keys under `HKCU` through which browsers on Windows find a manifest. No target has one on other systems.

use crate::target::Target;
use tabwire_base::{Code, Error, Result};

/// True for a target that needs no key.
pub fn points_to(target: &Target) -> bool {
    target.registry_key().is_none_or(|key| system::get(key).is_ok_and(|path| target.path == *path))
}

pub fn add(target: &Target) -> Result<()> {
    let Some(key) = target.registry_key() else { return Ok(()) };
    system::set(key, &target.path.to_string_lossy()).map_err(|error| refused(key, error))
}

/// Leaves a key that another home has taken over.
pub fn remove(target: &Target) -> Result<()> {
    let Some(key) = target.registry_key().filter(|_| points_to(target)) else { return Ok(()) };
    system::remove(key).map_err(|error| refused(key, error))
}

fn refused(key: &str, cause: std::io::Error) -> Error {
    Error::new(Code::FileError, format!(r"HKCU\{key}: {cause}"), "check the key's permissions, or use `tabwire pair`")
}

#[cfg(windows)]
mod system {
    use std::io::Result;
    use windows_registry::CURRENT_USER;

    pub fn get(key: &str) -> Result<String> {
        Ok(CURRENT_USER.open(key)?.get_string("")?)
    }

    pub fn set(key: &str, value: &str) -> Result<()> {
        Ok(CURRENT_USER.create(key)?.set_string("", value)?)
    }

    pub fn remove(key: &str) -> Result<()> {
        Ok(CURRENT_USER.remove_tree(key)?)
    }
}

#[cfg(not(windows))]
mod system {
    use std::io::{ErrorKind::Unsupported, Result};

    pub fn get(_key: &str) -> Result<String> {
        Err(Unsupported.into())
    }

    pub fn set(_key: &str, _value: &str) -> Result<()> {
        Err(Unsupported.into())
    }

    pub fn remove(_key: &str) -> Result<()> {
        Err(Unsupported.into())
    }
}
