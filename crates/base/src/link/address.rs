//! The name of a home's socket.

use crate::{Error, Result, home::Home};
use interprocess::local_socket::Name;
use uuid::Uuid;

fn fingerprint(home: &Home) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, home.state.as_os_str().as_encoded_bytes()).simple().to_string()
}

#[cfg(unix)]
pub fn socket_name(home: &Home) -> Result<Name<'static>> {
    use interprocess::local_socket::{GenericFilePath, ToFsName};
    use std::{os::unix::fs::MetadataExt, path::PathBuf};
    /// The least that any supported system allows for a socket's path.
    const LONGEST_PATH: usize = 103;

    let mut path = home.state.join("daemon.sock");
    if path.as_os_str().len() > LONGEST_PATH {
        let user = rustix::process::geteuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/tabwire-{user}"));
        crate::home::create_private_folder(&folder)?;
        let found = folder.symlink_metadata().map_err(|error| Error::file(&folder, error))?;
        if found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(Error::file(&folder, "others can use this folder"));
        }
        path = folder.join(fingerprint(home));
    }
    path.clone().to_fs_name::<GenericFilePath>().map_err(|error| Error::file(&path, error))
}

#[cfg(windows)]
pub fn socket_name(home: &Home) -> Result<Name<'static>> {
    use interprocess::local_socket::{GenericNamespaced, ToNsName};
    format!("tabwire-{}", fingerprint(home)).to_ns_name::<GenericNamespaced>().map_err(Error::internal)
}
