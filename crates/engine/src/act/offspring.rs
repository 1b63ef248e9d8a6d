//! Waiting for the popups and downloads that an action started, so that its reply can name them.

use super::settle::{Action, PARSE_MS};
use crate::{
    Agent, Tab, Turn,
    tab::activity::{Activity, Notice},
};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Error, Result};
use tokio::time::{Instant, timeout_at};

/// How long after its first sign a window or a download has to appear.
const APPEARS: Duration = Duration::from_millis(500);
/// How long a new window stays blank before it is taken to be meant so.
const BLANK: Duration = Duration::from_millis(100);
const FIRST_PAGE: Duration = Duration::from_millis(1500);

/// One to a new tab, which the page script has kept the browser from opening.
#[derive(Deserialize)]
pub struct Link {
    url: String,
    referrer: String,
}

impl Turn {
    /// It is a popup like any other, but the browser's window stays where it is.
    pub(super) async fn open_link(&self, Link { url, referrer }: Link) -> Result<()> {
        let holder = self.agent.as_holder(&self.tab.lease.lock().clone());
        let opened = async {
            let url = self.agent.permit(&url)?;
            let popup = self.tab.adopt_popup(&self.agent, self.tab.place.open_page(&holder).await?);
            popup.wake(&self.agent).await.map(|()| popup.page.follow_link(url.as_str(), &referrer))
        };
        opened.await.map_err(|error: Error| error.noting("the link was clicked, but its tab did not open"))
    }

    pub(super) async fn await_offspring(&self, action: &Action, limit: Instant) -> Result<()> {
        let requested = self.tab.activity.borrow().popup_requested;
        if let Some(requested) = requested {
            self.tab.until(requested + APPEARS, |activity| activity.popup_requested.is_none()).await?;
        }
        let popups = self.unannounced_popups();
        let first_pages = join_all(popups.iter().map(|popup| popup.await_first_page(&self.agent)));
        let _ = timeout_at(limit.min(Instant::now() + FIRST_PAGE), first_pages).await;

        let has_fizzled = |activity: &Activity| {
            action.covers(activity.fizzled) || (activity.is_closed && activity.url == "about:blank")
        };
        if popups.iter().chain([&self.tab]).any(|tab| has_fizzled(&tab.activity.borrow())) {
            self.tab.until(Instant::now() + APPEARS, |activity| action.covers(activity.last_download)).await?;
        }
        self.tab
            .until(limit, |activity| activity.downloads.iter().all(|(_, since)| *since < action.began))
            .await
            .map(drop)
    }

    fn unannounced_popups(&self) -> Vec<Arc<Tab>> {
        let popup = |notice: &Notice| if let Notice::Popup(popup) = notice { Some(popup.clone()) } else { None };
        self.tab.activity.borrow().notices.iter().filter_map(popup).collect()
    }
}

impl Tab {
    async fn await_first_page(self: &Arc<Self>, agent: &Agent) -> Result<()> {
        self.wake(agent).await?;
        let is_under_way = |activity: &Activity| activity.main().is_navigating() || activity.url != "about:blank";
        self.until(Instant::now() + BLANK, is_under_way).await?;
        let has_arrived = |activity: &Activity| !activity.main().is_navigating() && activity.main_document().is_some();
        self.until(Instant::now() + FIRST_PAGE, has_arrived).await?;
        let Some(document) = self.activity.borrow().main_document() else { return Ok(()) };
        self.call::<bool>(&document, "loaded", json!({ "parse": PARSE_MS, "load": 0 })).await?;
        self.refresh_title().await
    }
}
