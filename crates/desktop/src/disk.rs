//! Reading and replacing files that belong to the user.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};
use tabwire_base::{Code, Error, Result, store};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(Error::new(Code::BadSettings, format!("{} is not UTF-8", path.display()), "save it as UTF-8 text"))
        }
        read => read.map(Some).map_err(|error| Error::file(path, error)),
    }
}

/// Replaces the file atomically, and keeps its permissions and the links to it. A new file is private.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let file = behind_links(path);
    let permissions = fs::metadata(&file).ok().map(|metadata| metadata.permissions());
    store::replace(&file, text.as_bytes())?;
    permissions.map_or(Ok(()), |kept| fs::set_permissions(&file, kept)).map_err(|error| Error::file(path, error))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(behind_links(path)).map_err(|error| Error::file(path, error))
}

/// Replacing a file gets past its permissions, so they must be asked.
pub fn ensure_writable(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(Error::new(Code::FileError, format!("{} is read-only", path.display()), "make it writable"));
    }
    Ok(())
}

pub fn is_executable(path: &Path) -> bool {
    which::which(path).is_ok()
}

pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    let outcome = fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    #[cfg(not(unix))]
    let outcome = std::io::Result::Ok(());
    outcome.map_err(|error| Error::file(path, error))
}

/// The folders that writing this file would create.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    behind_links(path).ancestors().skip(1).take_while(|folder| !folder.exists()).map(Into::into).collect()
}

pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::new(Code::FileError, format!("the path {} is not UTF-8", path.display()), "use another folder")
    })
}

/// Unlike `canonicalize`, this follows a link whose file does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
