//! Giving files to a page, and saving its media.

use super::{
    outcome::Silence,
    pointer::Click,
    settle::{Action, Patience},
};
use crate::{
    Turn,
    downloads::Download,
    target::{Resolved, Wanted},
    view::pager::{DEFAULT_BUDGET, Listing},
};
use serde_json::json;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
};
use tabwire_driver::{Element, FilePhase, Input};
use tokio::time::Instant;

/// How long after its work has settled a button may still open a chooser.
const CHOOSER_WATCH: Duration = Duration::from_millis(300);

impl Turn {
    pub async fn upload(&mut self, target: &str, paths: &[PathBuf]) -> Result<String> {
        let folders = &self.agent.surroundings().folders;
        let (paths, sizes): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| folders.readable(path)).collect::<Result<_>>()?;
        let mut action = self.begin().await?;
        let target = self.resolve(target, Wanted::Anything).await?;
        let document = &target.element.document;
        self.follow(&mut action, document).await?;
        let token = self.token_of(&target.element).await?;

        let input = match self.file_input(&target.element, paths.len()).await? {
            Some(input) => Some(input),
            None => self.open_chooser(&mut action, &target, paths.len()).await?,
        };
        match &input {
            Some(input) => self
                .tab
                .unless_blocked(self.tab.page.set_files(input, &paths))
                .await
                .or_else(|error| if error.code == Code::DialogOpen { Ok(()) } else { Err(error) })?,
            None => self.drop_files(&mut action, &target, &paths, &token).await?,
        }
        let holder = input.as_ref().map_or(document, |input| &input.document);
        let asked = self.tab.call::<Vec<u64>>(holder, "receivedFiles", json!({}));
        if self.unless_leaving(asked).await.ok().flatten().is_some_and(|received| received != sizes) {
            return Err(Error::new(
                Code::NotAccepted,
                format!("{token} did not get the files"),
                "check what kinds it takes",
            ));
        }
        let described = paths.iter().zip(sizes).map(|(path, size)| {
            format!(
                "{} ({})",
                quote(&path.file_name().unwrap_or_default().to_string_lossy(), 100),
                counted(size as usize, "byte")
            )
        });
        let line = format!("uploaded {} to {token}", described.collect::<Vec<_>>().join(", "));
        self.conclude(action, vec![line], Silence::Expected).await
    }

    async fn file_input(&self, element: &Element, count: usize) -> Result<Option<Element>> {
        let id: Option<u32> = self.tab.call_on(element, "fileInput", json!({ "count": count })).await?;
        Ok(id.map(|id| Element { document: element.document.clone(), id }))
    }

    /// Clicks the target, and gives the input whose chooser that opens.
    async fn open_chooser(&mut self, action: &mut Action, target: &Resolved, count: usize) -> Result<Option<Element>> {
        self.press(action, target, Click::plain()).await?;
        self.settle(action, Patience::STEP).await?;
        if !self.tab.until(Instant::now() + CHOOSER_WATCH, |activity| action.covers(activity.chooser_opened)).await? {
            return Ok(None);
        }
        self.tab.activity.send_modify(|activity| activity.chooser_opened = None);
        self.file_input(&self.tab.page.chooser_element().await?, count).await
    }

    async fn drop_files(&self, action: &mut Action, target: &Resolved, paths: &[PathBuf], token: &str) -> Result<()> {
        let document = &target.element.document;
        let at = self.aim(action, target, false).await?.point;
        let files = |phase| [Input::Files { phase, at, paths: paths.to_vec() }];
        self.tab.call::<()>(document, "expectDrop", json!({})).await?;
        self.send(document, &files(FilePhase::Hover)).await?;
        if self.tab.call(document, "acceptsDrop", json!({})).await? {
            return self.send_last(document, &files(FilePhase::Drop)).await;
        }
        self.send(document, &files(FilePhase::Cancel)).await?;
        let what = format!("{token} was clicked, but opened no file chooser, and takes no dropped files");
        Err(Error::new(Code::NotAccepted, what, "name the file input, such as css=input[type=file]"))
    }

    /// Saves what `target` shows or links to, or else what is at `url`, with the page's cookies.
    pub async fn save_media(&mut self, target: Option<&str>, url: &str, path: Option<&Path>) -> Result<String> {
        let mut action = self.begin().await?;
        let (document, address) = match target {
            Some(target) => {
                let element = self.resolve(target, Wanted::Anything).await?.element;
                (element.document.clone(), self.tab.call_on(&element, "mediaAddress", json!({})).await?)
            }
            None => (self.document().await?, url.to_owned()),
        };
        let url = self.agent.permit(&address)?;
        if !url.scheme().starts_with("http") {
            self.follow(&mut action, &document).await?;
            self.tab.call::<()>(&document, "saveLocal", json!({ "url": url.as_str() })).await?;
            return self
                .conclude(action, vec!["asked the browser to save it".into()], Silence::Suspect(Duration::from_secs(3)))
                .await;
        }
        let name = url.path_segments().and_then(|mut segments| segments.next_back()).unwrap_or_default();
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned();
        let file = self.agent.surroundings().folders.claim_download(path, &name)?;
        let fetched = self.tab.unless_blocked(self.tab.page.fetch(url.as_str(), &file)).await;
        fetched.inspect_err(|_| drop(std::fs::remove_file(&file)))?;
        let size = file.metadata().map_err(|error| Error::file(&file, error))?.len();
        let download = Download { id: file.display().to_string(), url: address, name, outcome: Some(Ok((file, size))) };
        let line = download.line();
        self.agent.downloads.record(download);
        Ok(self.reply(vec![line], Listing::default(), DEFAULT_BUDGET))
    }
}
