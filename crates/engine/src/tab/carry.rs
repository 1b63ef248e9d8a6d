//! Bringing a file here from the machine of a remote browser. No protocol reads files, but a file input does.

use super::Tab;
use crate::Agent;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use std::{
    fs::File,
    io::{Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{Code, Error, Result};
use tabwire_driver::Element;
use tokio::time::Instant;

const CHUNK_BYTES: u64 = 2 << 20;
/// How often the page may change meanwhile.
const MOST_DOCUMENTS: usize = 10;
const DOCUMENT_LIMIT: Duration = Duration::from_secs(10);

impl Tab {
    /// Gives a file that stays until it is moved, or the daemon ends.
    pub(super) async fn carry_download(&self, agent: &Agent, remote: &Path) -> Result<PathBuf> {
        let local = agent.commons.browsers.scratch_file()?;
        self.carry(remote, &local).await?;
        local.keep().map_err(Error::internal)
    }

    pub(crate) async fn carry(&self, remote: &Path, local: &Path) -> Result<()> {
        let mut file = File::create(local).map_err(|error| Error::file(local, error))?;
        let mut outcome = self.carry_on(remote, local, &mut file).await;
        for _ in 1..MOST_DOCUMENTS {
            if outcome.as_ref().is_err_and(|error| error.code == Code::PageChanged) {
                outcome = self.carry_on(remote, local, &mut file).await;
            }
        }
        outcome.map_err(|error| {
            let what = format!("the file is on the browser's machine, and could not be brought here: {}", error.what);
            Error::new(Code::DownloadFailed, what, "start it again, and keep its tab open")
        })
    }

    async fn carry_on(&self, remote: &Path, local: &Path, file: &mut File) -> Result<()> {
        self.until(Instant::now() + DOCUMENT_LIMIT, |activity| activity.main_document().is_some()).await?;
        let document = self.activity.borrow().main_document().ok_or_else(|| self.still_loading())?;
        let carrier = Element { id: self.call_unwatched(&document, "newCarrier", json!({})).await?, document };
        self.page.set_files(&carrier, &[remote.into()]).await?;
        let unwritten = |error| Error::file(local, error);
        loop {
            let part =
                json!({ "id": carrier.id, "from": file.stream_position().map_err(unwritten)?, "most": CHUNK_BYTES });
            let chunk: String = self.call_unwatched(&carrier.document, "readCarried", part).await?;
            let bytes = BASE64_STANDARD.decode(chunk).map_err(Error::internal)?;
            file.write_all(&bytes).map_err(unwritten)?;
            if (bytes.len() as u64) < CHUNK_BYTES {
                return Ok(());
            }
        }
    }
}
