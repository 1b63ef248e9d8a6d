//! An agent's downloads, from their start to a file in its folders.

use crate::{Agent, view::label::Label};
use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote, short_url},
};
use tokio::{sync::watch, time::timeout};

const REMEMBERED: usize = 100;

#[derive(Clone)]
pub struct Download {
    pub id: String,
    pub url: String,
    pub name: String,
    /// Unset while it runs. Then the file and its size.
    pub outcome: Option<Result<(PathBuf, u64)>>,
}

impl Download {
    pub fn line(&self) -> String {
        let name = quote(&self.name, 200);
        Label::Download.line(match &self.outcome {
            None => format!("{name} is still coming from {}", short_url(&self.url)),
            Some(Ok((path, size))) => {
                format!("{name} complete, {}, saved as {}", counted(*size as usize, "byte"), path.display())
            }
            Some(Err(error)) => format!("{name} failed: {}", error.what),
        })
    }
}

#[derive(Default)]
pub struct Downloads(watch::Sender<VecDeque<Download>>);

impl Downloads {
    pub fn record(&self, download: Download) {
        self.0.send_modify(|downloads| {
            downloads.retain(|known| known.id != download.id);
            downloads.push_back(download);
            if downloads.len() > REMEMBERED {
                downloads.pop_front();
            }
        });
    }

    pub fn get(&self, id: &str) -> Option<Download> {
        self.0.borrow().iter().find(|download| download.id == id).cloned()
    }
}

impl Agent {
    /// Moves a finished download out of the browser's folder.
    pub(crate) fn keep_download(&self, file: &Path, name: &str) -> Result<(PathBuf, u64)> {
        let path = self.surroundings().folders.claim_download(None, name)?;
        let moved = std::fs::rename(file, &path)
            .or_else(|_| std::fs::copy(file, &path).and_then(|_| std::fs::remove_file(file)));
        let size = moved.and_then(|()| path.metadata()).map_err(|error| Error::file(&path, error))?.len();
        Ok((path, size))
    }

    pub fn list_downloads(&self) -> String {
        let lines: Vec<_> = self.downloads.0.borrow().iter().map(Download::line).collect();
        if lines.is_empty() { "no downloads yet".into() } else { lines.join("\n") }
    }

    /// Waits for the newest download whose URL or name holds `filter`. One that has already finished counts.
    pub async fn await_download(&self, filter: &str, limit: Duration) -> Result<String> {
        let newest = |downloads: &VecDeque<Download>| {
            downloads.iter().rfind(|download| download.url.contains(filter) || download.name.contains(filter)).cloned()
        };
        let mut downloads = self.downloads.0.subscribe();
        let _ =
            timeout(limit, downloads.wait_for(|all| newest(all).is_some_and(|download| download.outcome.is_some())))
                .await;
        let found = newest(&downloads.borrow());
        match found {
            Some(download @ Download { outcome: Some(Ok(_)), .. }) => Ok(download.line()),
            Some(Download { outcome: Some(Err(error)), .. }) => Err(error),
            Some(running) => Err(Error::new(Code::Timeout, running.line(), "wait again")),
            None => {
                Err(Error::new(Code::Timeout, "no such download has begun", "click what starts it, then wait again"))
            }
        }
    }
}
