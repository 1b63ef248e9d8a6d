//! Stored state: JSON files that carry a format version and are replaced atomically.

use crate::{Code, Error, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{io::Write, path::Path};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// The stored value, or its default where there is no file.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(T::default()),
        read => read.map_err(|error| Error::file(path, error))?,
    };
    let unreadable = |what: String, next| Error::new(Code::FileError, format!("{}: {what}", path.display()), next);
    match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(Versioned { format: FORMAT, content }) => Ok(content),
        Ok(Versioned { format, .. }) => Err(unreadable(format!("it has the newer format {format}"), "update tabwire")),
        Err(error) => Err(unreadable(error.to_string(), "delete the damaged file")),
    }
}

pub fn save<T: Serialize>(path: &Path, content: &T) -> Result<()> {
    replace(path, &serde_json::to_vec(&Versioned { format: FORMAT, content }).map_err(Error::internal)?)
}

/// Changes `content` only if the change can be saved.
pub fn change<T: Serialize + Clone, R>(
    path: &Path,
    content: &mut T,
    change: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    let mut changed = content.clone();
    let outcome = change(&mut changed)?;
    save(path, &changed)?;
    *content = changed;
    Ok(outcome)
}

/// Writes a file that only the user can read. Readers see the old content or the new, never a part.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| Error::file(path, error))
}
