//! An agent's downloads, from their start to a file in its folders.

use crate::{Agent, Tab, agent::consent::Need, tab::Place, view::label::Label};
use futures_util::future::OptionFuture;
use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    files::claim_name,
    site::Site,
    text::{counted, quote, short_url},
};
use tokio::{fs, sync::watch, time::timeout};

const REMEMBERED: usize = 100;

#[derive(Clone)]
pub struct Download {
    pub id: String,
    pub url: String,
    pub name: String,
    /// Unset while it runs. Then the file and its size.
    pub outcome: Option<Result<(PathBuf, u64)>>,
    /// In the user's browser, the file also stays.
    pub place: Place,
    /// Those that it may have come from.
    pub sites: Vec<Site>,
    /// One of them, while that is not allowed. Until then `outcome` is the user's own file.
    pub closed: Option<Site>,
}

impl Download {
    pub fn line(&self) -> String {
        if let Some(site) = &self.closed {
            let next = "browser_download with action=wait asks the user for it";
            return Label::Download.line(format!("a file from {site}, which is not allowed yet; {next}"));
        }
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
    pub(crate) fn note_download(&self, tab: &Tab, id: &str, frame: &str, url: String, name: String) {
        // A `data:` file belongs to the frame that made it, which may be any if it has gone.
        let sites = Site::of(&url).map_or_else(
            || {
                let activity = tab.activity.borrow();
                let makers =
                    activity.frames.keys().filter(|known| ***known == *frame || !activity.frames.contains_key(frame));
                makers.flat_map(|maker| activity.sites_of(maker)).collect()
            },
            |site| vec![site],
        );
        let mut download =
            Download { id: id.into(), url, name, outcome: None, place: tab.place.clone(), sites, closed: None };
        download.closed = self.closed_source(&download);
        self.downloads.record(download);
    }

    fn closed_source(&self, Download { place, sites, .. }: &Download) -> Option<Site> {
        let gate = place.gate()?;
        sites.iter().find(|site| self.verdict(&gate, site, Need::Use) != Some(true)).cloned()
    }

    /// Gives the line that tells of it.
    pub(crate) async fn finish_download(&self, id: &str, file: Result<PathBuf>, name: String) -> Option<String> {
        let mut download = self.downloads.get(id)?;
        download.closed = self.closed_source(&download);
        if download.name.is_empty() {
            download.name = name;
        }
        download.outcome = Some(match file {
            Ok(file) if download.closed.is_none() => self.keep_download(&download, &file).await,
            file => file.map(|file| (file, 0)),
        });
        self.downloads.record(download.clone());
        Some(download.line())
    }

    /// Moves the file out of a launched browser's folder, or copies it from the user's.
    async fn keep_download(&self, download: &Download, file: &Path) -> Result<(PathBuf, u64)> {
        let is_users = matches!(download.place, Place::Users(_));
        let path = self.claim_download(&download.place, None, &download.name)?;
        self.fill_download(path, file, !is_users).await
    }

    /// Creates the empty file.
    pub(crate) fn claim_download(&self, place: &Place, given: Option<&Path>, name: &str) -> Result<PathBuf> {
        match (place, given) {
            (Place::Driven(jar), None) if let Some(folder) = jar.running.download_folder() => claim_name(&folder, name),
            _ => self.surroundings().folders.claim_download(given, name),
        }
    }

    /// Gives the claimed `path` the content of `file`, and tells its size. A failure leaves no part of it there.
    pub(crate) async fn fill_download(&self, path: PathBuf, file: &Path, moves: bool) -> Result<(PathBuf, u64)> {
        let filled = async {
            // A file cannot be renamed onto another disk.
            if !moves || fs::rename(file, &path).await.is_err() {
                fs::copy(file, &path).await?;
                OptionFuture::from(moves.then(|| fs::remove_file(file))).await;
            }
            fs::metadata(&path).await
        };
        let filled = filled.await.inspect_err(|_| drop(std::fs::remove_file(&path)));
        let size = filled.map_err(|error| Error::file(&path, error))?.len();
        self.note_saved(&path);
        Ok((path, size))
    }

    /// Gets leave for the site of a download that has ended, and then takes its file.
    async fn open_download(self: &Arc<Self>, download: Download) -> Result<Download> {
        let (Some(_), Some(gate), Some(outcome)) = (&download.closed, download.place.gate(), &download.outcome) else {
            return Ok(download);
        };
        for site in &download.sites {
            self.obtain(&gate, site, Need::Use).await?;
        }
        let outcome = Some(match outcome {
            Ok((file, _)) => self.keep_download(&download, file).await,
            failed => failed.clone(),
        });
        let opened = Download { outcome, closed: None, ..download };
        self.downloads.record(opened.clone());
        Ok(opened)
    }

    pub fn list_downloads(&self) -> String {
        let lines: Vec<_> = self.downloads.0.borrow().iter().map(Download::line).collect();
        if lines.is_empty() { "no downloads yet".into() } else { lines.join("\n") }
    }

    /// Waits for the newest download whose URL or name holds `filter`. One that has already finished counts.
    pub async fn await_download(self: &Arc<Self>, filter: &str, limit: Duration) -> Result<String> {
        let newest = |downloads: &VecDeque<Download>| {
            let fits = |download: &&Download| match &download.closed {
                Some(site) => site.to_string().contains(filter),
                None => download.url.contains(filter) || download.name.contains(filter),
            };
            downloads.iter().rfind(fits).cloned()
        };
        let mut downloads = self.downloads.0.subscribe();
        let _ =
            timeout(limit, downloads.wait_for(|all| newest(all).is_some_and(|download| download.outcome.is_some())))
                .await;
        let found = newest(&downloads.borrow());
        let found = match found {
            Some(download) => Some(self.open_download(download).await?),
            None => None,
        };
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
