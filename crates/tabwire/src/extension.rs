//! Writing the extension out, for browsers to load.

use std::path::PathBuf;
use tabwire_base::{Result, home::Home, store};

pub fn write_out(home: &Home) -> Result<PathBuf> {
    let folder = home.extension_folder();
    store::replace(&folder.join("manifest.json"), br#"{"manifest_version":3,"name":"tabwire","version":"0"}"#)?;
    Ok(folder)
}
