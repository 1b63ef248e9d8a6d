//! Pages and frames of sites that the user has not allowed. They are not seen, pictured or given input.

use crate::{Agent, Tab, Turn, agent::consent::Need, tab::activity::Activity};
use futures_util::future::join_all;
use serde_json::json;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, orders::Question, site::Site};
use tabwire_driver::DocumentId;
use tokio::time::{Instant, timeout};

/// A page that sends the tab on within this long is a hop on the way, such as a single sign-on.
const HOP: Duration = Duration::from_millis(1500);
pub const MOST_HOPS: usize = 8;
const SHUTTING_LIMIT: Duration = Duration::from_secs(2);
const PICTURE_ATTEMPTS: usize = 3;

pub fn not_allowed(site: &Site) -> Error {
    let what = format!("the tab has gone to {site}, which the user has not allowed");
    Error::new(Code::PageChanged, what, "take a browser_snapshot, which asks them")
}

impl Agent {
    pub(crate) fn closed_document(&self, tab: &Tab, document: &DocumentId) -> Option<Site> {
        let activity = tab.activity.borrow();
        self.closed_site(tab, &activity, activity.frame_with(document)?.0)
    }

    pub(crate) fn closed_documents(&self, tab: &Tab) -> Vec<(DocumentId, Site)> {
        let documents = if self.is_restricted_in(tab) { tab.activity.borrow().documents() } else { Vec::new() };
        documents
            .into_iter()
            .filter_map(|document| Some((document.clone(), self.closed_document(tab, &document)?)))
            .collect()
    }

    /// Takes a picture in which closed frames are blank. They blank themselves, where no script around them reaches.
    pub(crate) async fn picture<T, F: Future<Output = Result<T>>>(&self, tab: &Tab, take: impl Fn() -> F) -> Result<T> {
        let _camera = tab.camera.lock().await;
        if !self.is_restricted_in(tab) {
            return tab.unless_blocked(take()).await;
        }
        for _ in 0..PICTURE_ATTEMPTS {
            self.closed_page(tab).map_or(Ok(()), |site| Err(not_allowed(&site)))?;
            let (closed, began) = (self.closed_documents(tab), Instant::now());
            let _veils = Veils(tab, &closed);
            shut(tab, &closed, "veil").await?;
            let picture = tab.unless_blocked(take()).await?;
            let activity = tab.activity.borrow();
            let mut arrivals = activity.arrivals.iter().filter(|(_, since)| *since >= began);
            if !activity.is_asleep && arrivals.all(|(site, _)| self.has_leave(tab, site, Need::Use)) {
                return Ok(picture);
            }
        }
        Err(Error::new(Code::PageChanged, "frames of sites that are not allowed keep loading", "try again shortly"))
    }
}

struct Veils<'a>(&'a Tab, &'a [(DocumentId, Site)]);

impl Drop for Veils<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|(document, _)| self.0.page.tell(document, "veil", false.into()));
    }
}

async fn shut(tab: &Tab, closed: &[(DocumentId, Site)], method: &str) -> Result<()> {
    let calls = closed.iter().map(|(document, site)| async move {
        match timeout(SHUTTING_LIMIT, tab.call_unwatched::<()>(document, method, json!(true))).await {
            Ok(Ok(()) | Err(Error { code: Code::PageChanged, .. })) => Ok(()),
            _ => Err(Error::new(
                Code::Unresponsive,
                format!("a frame of {site}, which is not allowed, does not answer and so cannot be kept out"),
                "try again, or reload the page",
            )),
        }
    });
    tab.unless_blocked(async { join_all(calls).await.into_iter().collect() }).await
}

impl Turn {
    /// Has closed frames swallow input until the turn ends, wherever the page moves them or the focus.
    pub(crate) async fn seal_closed_frames(&self) -> Result<()> {
        let mut closed = self.agent.closed_documents(&self.tab);
        if let Some(only) = &self.confined {
            let others = self.tab.frames().into_iter().filter(|frame| frame.document != *only);
            let site = |sites: Vec<Site>| sites.into_iter().next().unwrap_or_else(Site::homemade);
            closed.extend(others.map(|frame| (frame.document, site(frame.sites))));
        }
        closed.retain(|(document, _)| !self.sealed.lock().contains(document));
        if closed.is_empty() {
            return Ok(());
        }
        self.sealed.lock().extend(closed.iter().map(|(document, _)| document.clone()));
        shut(&self.tab, &closed, "seal").await
    }

    pub(crate) fn unseal(&self) {
        self.sealed.lock().drain(..).for_each(|document| self.tab.page.tell(&document, "seal", false.into()));
    }

    /// True if the tab was on a closed page that has sent it on.
    pub(crate) async fn await_hop(&self) -> Result<bool> {
        let document = self.tab.activity.borrow().main().document.clone();
        let (Some(_), Some((document, since))) = (self.agent.closed_page(&self.tab), document) else {
            return Ok(false);
        };
        let has_left = |activity: &Activity| {
            activity.main().is_navigating() || activity.main_document().as_ref() != Some(&document)
        };
        self.tab.until(since + HOP, has_left).await
    }

    /// Gets leave for the page that the tab comes to rest on. True if it was closed.
    pub(crate) async fn open_page(&self) -> Result<bool> {
        for hops in 0..MOST_HOPS {
            let Some(site) = self.agent.closed_page(&self.tab) else { return Ok(hops > 0) };
            let mut activity = self.tab.activity.subscribe();
            let is_elsewhere =
                |activity: &Activity| activity.is_closed || !activity.sites_of(&activity.main_frame).contains(&site);
            let asking = async {
                let since = self
                    .tab
                    .activity
                    .borrow()
                    .arrivals
                    .iter()
                    .rfind(|(known, _)| *known == site)
                    .map(|(_, since)| *since);
                if let Some(since) = since {
                    tokio::time::sleep_until(since + HOP).await;
                }
                self.obtain(&site, Need::Use).await
            };
            tokio::select! {
                answer = asking => answer?,
                () = async { drop(activity.wait_for(is_elsewhere).await) } => self.withdraw_question(&site)?,
            }
        }
        self.agent.closed_page(&self.tab).map_or(Ok(true), |site| Err(not_allowed(&site)))
    }

    /// For a site that the tab has left. Fails if it has closed.
    fn withdraw_question(&self, site: &Site) -> Result<()> {
        let question = Question::Site { site: site.clone(), scripts: false };
        self.agent.commons.approvals.withdraw(|asked| asked.is_from(&self.agent) && asked.question == question);
        let activity = self.tab.activity.borrow();
        self.tab.obstacle(&activity).filter(|_| activity.is_closed).map_or(Ok(()), Err)
    }

    /// Gets leave for a frame that the agent targets, and brings it into the picture.
    pub(crate) async fn open_frame(&mut self, site: &Site) -> Result<()> {
        self.obtain(site, Need::Use).await?;
        self.unseal();
        self.look().await
    }

    pub(crate) async fn obtain(&self, site: &Site, need: Need) -> Result<()> {
        match self.tab.gate() {
            _ if let Err(barred) = self.agent.require_unbarred(site) => Err(barred),
            Some(gate) => self.agent.obtain(&gate, site, need).await,
            None => Ok(()),
        }
    }

    pub async fn obtain_scripts(&self, document: &DocumentId) -> Result<()> {
        let mut sites = {
            let activity = self.tab.activity.borrow();
            activity.frame_with(document).map(|(frame, _)| activity.sites_of(frame)).unwrap_or_default()
        };
        sites.extend(sites.is_empty().then(Site::homemade));
        for site in sites {
            self.obtain(&site, Need::Scripts).await?;
        }
        Ok(())
    }
}
