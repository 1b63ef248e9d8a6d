//! Saving what is at an address through the user's browser, of either family.

use crate::{Fetched, connection::Session, failure::not_fetched};
use serde::Deserialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use tabwire_base::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    url: String,
    name: String,
    file_path: PathBuf,
    failure: Option<String>,
}

pub async fn fetch(tab: &Session, url: &str, path: &Path) -> Result<Fetched> {
    let Saved { url: source, name, file_path, failure } = tab.ask("Tabwire.download", json!({ "url": url })).await?;
    // Where redirects led may be a site that the agent has no leave for.
    failure.map_or(Ok(()), |cause| Err(not_fetched(url, &cause)))?;
    std::fs::copy(&file_path, path).map_err(|error| Error::file(&file_path, error))?;
    Ok(Fetched { url: source, name: Some(name), remote: None })
}
