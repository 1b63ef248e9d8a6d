//! Stored state: JSON files that carry a format version and are replaced atomically.

use crate::{Code, Error, Result, home::create_private_folder, link::Lock, written};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{io::Write, path::Path};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// It is read before the rest, which a newer format may shape in any way.
#[derive(Deserialize)]
pub struct Version {
    format: u32,
}

impl Version {
    pub fn require_known(&self, path: &Path) -> Result<()> {
        let what = || format!("{}: it has the newer format {}", path.display(), self.format);
        (self.format <= FORMAT).then_some(()).ok_or_else(|| Error::new(Code::Unreadable, what(), "update tabwire"))
    }
}

/// The stored value, or its default where there is no file.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(T::default()),
        read => written::decode(&read.map_err(|error| Error::file(path, error))?, path)?,
    };
    // The parser's own words may quote a secret.
    let damaged = |cause: serde_json::Error| {
        let what = format!("{}: it is damaged at line {}, column {}", path.display(), cause.line(), cause.column());
        Error::new(Code::FileError, what, "correct it, or delete it to do without what it held")
    };
    serde_json::from_str::<Version>(&text).map_err(damaged)?.require_known(path)?;
    serde_json::from_str(&text).map_err(damaged)
}

pub fn save<T: Serialize>(path: &Path, content: &T) -> Result<()> {
    replace(path, &prepare(path, content)?)
}

/// As `save`, but without waiting for the disk: for what calls change often, and what means nothing after a power cut.
pub fn jot<T: Serialize>(path: &Path, content: &T) -> Result<()> {
    write(path, &prepare(path, content)?, false)
}

fn prepare<T: Serialize>(path: &Path, content: &T) -> Result<Vec<u8>> {
    path.parent().map(create_private_folder).transpose()?;
    serde_json::to_vec(&Versioned { format: FORMAT, content }).map_err(Error::internal)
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

/// Changes a file that several processes write. They take turns, so that none undoes another's change.
pub fn update<T: Serialize + DeserializeOwned + Default, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    let _turn = Lock::take(&path.with_extension("lock"))?;
    let mut content = load(path)?;
    let outcome = change(&mut content)?;
    save(path, &content).map(|()| outcome)
}

/// Writes a file that only the user can read. Readers see the old content or the new, never a part.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes, true)
}

fn write(path: &Path, bytes: &[u8], is_lasting: bool) -> Result<()> {
    let old_size = path.metadata().ok().map(|old| old.len());
    // What changes nothing works on a full disk too.
    if old_size == Some(bytes.len() as u64) && std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.as_file_mut().write_all(bytes)?;
        // Some file systems tell only now that they are full, and the old content must not go before that.
        if is_lasting && old_size.is_some_and(|size| size > 0) {
            file.as_file().sync_all()?;
        }
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::unwritten(path, cause))
}
