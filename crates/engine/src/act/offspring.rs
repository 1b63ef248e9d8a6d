//! Waiting for the popups and downloads that an action started, so that its reply can name them.

use super::settle::{Action, PARSE_MS};
use crate::{
    Agent, Tab, Turn,
    tab::activity::{Activity, Notice},
};
use futures_util::future::join_all;
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tabwire_base::Result;
use tokio::time::{Instant, timeout_at};

/// How long after its first sign a window or a download has to appear.
const APPEARS: Duration = Duration::from_millis(500);
/// How long a new window stays blank before it is taken to be meant so.
const BLANK: Duration = Duration::from_millis(100);
const FIRST_PAGE: Duration = Duration::from_millis(1500);

impl Turn {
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
