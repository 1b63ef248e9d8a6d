//! What the developer tools need of an agent, a tab and a turn.

use crate::{Agent, Need, Tab, Turn, target::Wanted};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use tabwire_base::{Code, Error, Result, home::Home, site::Site, text::repair_surrogates};
use tabwire_driver::{DocumentId, Element, FrameId, Kind, Raw, Recipe};
use tempfile::TempPath;
use url::Url;

pub struct FrameFacts {
    pub id: FrameId,
    pub parent: Option<FrameId>,
    pub document: DocumentId,
    pub sites: Vec<Site>,
}

impl Agent {
    pub fn home(&self) -> &Home {
        &self.commons.home
    }

    /// Whether any domain list holds for the tab.
    pub fn is_fenced(&self, tab: &Tab) -> bool {
        !self.domains_under(&tab.lease.lock()).is_open()
    }

    /// Checks the kind of address and the tab's domain lists.
    pub fn require_loadable(&self, tab: &Tab, url: &Url) -> Result<()> {
        self.permit(url.as_str())?;
        self.require_within_lists(&tab.lease.lock().clone(), url)
    }

    /// A file that no agent can read, and that goes when it is dropped.
    pub fn scratch_file(&self) -> Result<TempPath> {
        self.commons.browsers.scratch_file()
    }

    /// Creates an empty file at `given`, or under a fresh form of `name`, for the caller to fill.
    pub fn reserve_file(&self, given: Option<&Path>, name: &str) -> Result<PathBuf> {
        self.clear_path(given)?;
        self.save_file(given, name, &[])
    }
}

impl Tab {
    pub fn raw(&self) -> Option<&dyn Raw> {
        self.page.raw()
    }

    pub fn kind(&self) -> Kind {
        self.page.kind()
    }

    /// Whether its browser is one that tabwire has started.
    pub fn is_launched(&self) -> bool {
        matches!(self.kind(), Kind::Chromium | Kind::Firefox)
    }

    /// Whether sites need the user's leave here.
    pub fn needs_leave(&self) -> bool {
        self.gate().is_some()
    }

    pub fn url(&self) -> String {
        self.activity.borrow().url.clone()
    }

    pub fn main_frame(&self) -> FrameId {
        self.page.main_frame()
    }

    /// How many top documents it has loaded.
    pub fn loads(&self) -> u64 {
        self.activity.borrow().loads
    }

    /// Those that have a document, the top one first.
    pub fn frames(&self) -> Vec<FrameFacts> {
        let activity = self.activity.borrow();
        let mut frames: Vec<_> =
            activity.frames.iter().filter_map(|(id, frame)| Some((id, frame, frame.document.clone()?))).collect();
        frames.sort_by_key(|(id, _, (_, since))| (**id != activity.main_frame, *since));
        let facts = frames.into_iter().map(|(id, frame, (document, _))| FrameFacts {
            id: id.clone(),
            parent: frame.parent.clone(),
            document,
            sites: activity.sites_of(id),
        });
        facts.collect()
    }

    /// Runs `work` unless a dialog, a pause, a stuck script or the tab's end comes first.
    pub async fn guarded<T>(&self, document: &DocumentId, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.watched(document, work).await.map_err(|error| self.unless_cut_off(error))
    }

    /// Runs `work` unless a dialog, a crash or the tab's end comes first.
    pub async fn even_if_paused<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.unless(|error| error.code != Code::Paused, work).await.map_err(|error| self.unless_cut_off(error))
    }

    /// Keeps the requests for `url` out of the logs while `work` runs.
    pub async fn unlogged<T>(&self, url: &str, work: impl Future<Output = T>) -> T {
        self.activity.send_modify(|activity| activity.log.expect_own(Some(url)));
        scopeguard::defer!(self.activity.send_modify(|activity| activity.log.expect_own(None)));
        work.await
    }

    /// The JSON text that `function(argument)` gives in the isolated world.
    pub async fn run_isolated(
        &self,
        raw: &dyn Raw,
        document: &DocumentId,
        function: &str,
        argument: Value,
    ) -> Result<Vec<u8>> {
        let mut json = self.guarded(document, raw.run(document, function, argument)).await?.into_bytes();
        repair_surrogates(&mut json);
        Ok(json)
    }

    /// What another browser needs to be like this tab's, if tabwire has launched that.
    pub fn recipe(&self) -> Option<Recipe> {
        self.jar()?.running.instance.recipe.clone()
    }
}

impl Turn {
    pub fn tab(&self) -> &Arc<Tab> {
        &self.tab
    }

    /// The top document, once the agent has leave for it.
    pub async fn cleared_document(&self) -> Result<DocumentId> {
        self.require_page_within_lists()?;
        self.open_page().await?;
        match self.top_if_held() {
            Some(document) => Ok(document),
            None => self.document().await,
        }
    }

    fn top_if_held(&self) -> Option<DocumentId> {
        let activity = self.tab.activity.borrow();
        activity.main_document().filter(|_| activity.is_paused || activity.dialog.is_some() || activity.is_crashed)
    }

    /// Asks the user unless they have decided.
    pub async fn obtain_leave(&self, sites: &[Site], need: Need) -> Result<()> {
        for site in sites {
            self.obtain(site, need).await?;
        }
        Ok(())
    }

    /// The element that `target` means, and the document in it if it is a frame.
    pub async fn element(&mut self, target: &str) -> Result<(Element, Option<DocumentId>)> {
        self.look().await?;
        let element = self.resolve(target, Wanted::Anything).await?.element;
        self.token_of(&element).await?;
        let content = self.memory.mirrors.content_of(&element).cloned();
        Ok((element, content))
    }

    /// Lets other calls use the tab while `waiting`.
    pub async fn meanwhile<T>(&mut self, waiting: impl Future<Output = T>) -> Result<T> {
        let tab = self.tab.clone();
        let is_final = |error: &Error| matches!(error.code, Code::Stopped | Code::TabClosed);
        self.aside(tab.unless(is_final, async { Ok(waiting.await) })).await
    }
}
