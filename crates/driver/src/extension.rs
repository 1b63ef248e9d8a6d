//! The extension's files, which the binary carries.

use include_dir::{Dir, File, include_dir};
use serde_json::Value;
use std::{path::Path, sync::LazyLock};
use tabwire_base::{Error, Result, home::create_private_folder, store};
use uuid::Uuid;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/extension");
const MANIFEST: &str = "manifest.json";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The version and a digest of the files, which a loaded extension gives as its `version_name`.
pub static BUILD: LazyLock<String> = LazyLock::new(|| {
    let digest = files(&FOLDER).iter().fold(Uuid::nil(), |digest, file| Uuid::new_v5(&digest, file.contents()));
    format!("{VERSION}+{:08x}", digest.as_fields().0)
});

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.dirs().flat_map(files).chain(folder.files()).collect()
}

/// Whether an extension of `build` is not from a later version, and so should become this one.
pub fn replaces(build: &str) -> bool {
    let version =
        |build: &str| build.split(['.', '+', '-']).take(3).map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    build != *BUILD && version(build) <= version(VERSION)
}

/// The manifest goes last, so that a folder which names this build holds all of it.
pub fn write_to(folder: &Path) -> Result<()> {
    create_private_folder(folder)?;
    let (manifests, others): (Vec<_>, Vec<_>) = files(&FOLDER).into_iter().partition(|file| file.path() == MANIFEST);
    others.iter().try_for_each(|file| store::replace(&folder.join(file.path()), file.contents()))?;
    let mut manifest: Value = serde_json::from_slice(manifests[0].contents()).map_err(Error::internal)?;
    (manifest["version"], manifest["version_name"]) = (VERSION.split('-').next().into(), BUILD.as_str().into());
    store::replace(&folder.join(MANIFEST), format!("{manifest:#}\n").as_bytes())
}
