//! What setup would write for each client, for those who paste it themselves.

use crate::{
    Desktop,
    clients::{CLIENTS, Client},
    disk,
    entry::ClientFile,
    places::Places,
};
use std::path::PathBuf;

pub struct Snippet {
    pub client: &'static str,
    pub file: PathBuf,
    pub text: String,
    /// Whether the client's file has an entry for tabwire.
    pub is_registered: bool,
}

impl Desktop {
    pub fn snippets(&self) -> Vec<Snippet> {
        let Ok(places) = Places::locate() else { return Vec::new() };
        let snippet = |client: &'static Client| {
            let files = client.files(&places, true);
            let has_entry = |file: &PathBuf| {
                let text = disk::read(file).ok().flatten().unwrap_or_default();
                ClientFile::parse(client, file, &text).is_ok_and(|parsed| parsed.has_entry())
            };
            let file = files.first()?.clone();
            let text = ClientFile::parse(client, &file, "").ok()?.with_entry(&self.server).ok()?;
            Some(Snippet { client: client.name, is_registered: files.iter().any(has_entry), file, text })
        };
        CLIENTS.iter().filter_map(snippet).collect()
    }
}
