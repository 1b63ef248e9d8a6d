//! Giving files to a page.

use super::{
    outcome::Silence,
    pointer::Click,
    settle::{Action, Patience},
};
use crate::{
    Turn,
    notes::note_sending,
    target::{Resolved, Wanted},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use std::{
    fs::File,
    io::Read,
    path::PathBuf,
    time::{Duration, UNIX_EPOCH},
};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
};
use tabwire_driver::{Capability, DocumentId, Element, FilePhase, Input};
use tokio::time::Instant;

/// How long after its work has settled a button may still open a chooser.
const CHOOSER_WATCH: Duration = Duration::from_millis(300);
const CHUNK_BYTES: u64 = 2 << 20;
const MOST_STAGED_BYTES: u64 = 256 << 20;

fn require_stageable(paths: &[PathBuf]) -> Result<()> {
    if paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum::<u64>() > MOST_STAGED_BYTES {
        let next = "upload fewer at a time, or ask the user with browser_ask";
        return Err(Error::new(Code::TooLarge, "this browser takes up to 256 MiB in one such upload", next));
    }
    Ok(())
}

impl Turn {
    pub async fn upload(&mut self, target: &str, paths: &[PathBuf]) -> Result<String> {
        let folders = &self.agent.surroundings().folders;
        let (paths, sizes): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| folders.readable(path)).collect::<Result<_>>()?;
        if !self.tab.page.kind().can(Capability::LocalFiles) {
            require_stageable(&paths)?;
        }
        let mut action = self.begin().await?;
        let target = self.resolve(target, Wanted::Anything).await?;
        let document = &target.element.document;
        self.follow(&mut action, document).await?;
        let token = self.noted_token(&target, false).await?;

        let input = match self.file_input(&target.element, paths.len()).await? {
            Some(input) => Some(input),
            None => self.open_chooser(&mut action, &target, paths.len()).await?,
        };
        note_sending();
        match &input {
            Some(input) => self
                .set_files(input, &paths)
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

    async fn set_files(&self, input: &Element, paths: &[PathBuf]) -> Result<()> {
        if self.tab.page.kind().can(Capability::LocalFiles) {
            return self.tab.unless_blocked(self.tab.page.set_files(input, paths)).await;
        }
        self.stage_files(&input.document, paths).await?;
        self.tab.call_on(input, "giveFiles", json!({})).await
    }

    /// Where the browser takes no file by its path, the page script builds each from its bytes.
    async fn stage_files(&self, document: &DocumentId, paths: &[PathBuf]) -> Result<()> {
        require_stageable(paths)?;
        self.tab.call::<()>(document, "clearFiles", json!({})).await?;
        for path in paths {
            let unreadable = |error| Error::file(path, error);
            let mut file = File::open(path).map_err(unreadable)?;
            let mut chunk = Vec::new();
            while (&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(unreadable)? > 0 {
                self.tab.call::<()>(document, "stageBytes", BASE64_STANDARD.encode(&chunk).into()).await?;
                chunk.clear();
            }
            let modified = file.metadata().and_then(|metadata| metadata.modified()).map_err(unreadable)?;
            let description = json!({
                "name": path.file_name().unwrap_or_default().to_string_lossy(),
                "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
                "lastModified": modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            });
            self.tab.call::<()>(document, "stageFile", description).await?;
        }
        Ok(())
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
        if !self.tab.page.kind().can(Capability::DropFiles) {
            self.stage_files(document, paths).await?;
            if self
                .tab
                .call_on(&target.element, "dropFiles", json!({}))
                .await
                .or_else(|error| if self.tab.is_effect(&error) { Ok(true) } else { Err(error) })?
            {
                return Ok(());
            }
        } else {
            self.send(document, &files(FilePhase::Hover)).await?;
            if self.tab.call(document, "acceptsDrop", json!({})).await? {
                return self.send_last(document, &files(FilePhase::Drop)).await;
            }
            self.send(document, &files(FilePhase::Cancel)).await?;
        }
        let what = format!("{token} was clicked, but opened no file chooser, and takes no dropped files");
        Err(Error::new(Code::NotAccepted, what, "name the file input, such as css=input[type=file]"))
    }
}
