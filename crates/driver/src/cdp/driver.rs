//! The browser's primitives, as protocol commands.

use super::{
    browser::{Browser, TargetInfo, Tenure},
    connection::page_changed,
    tab::Tab,
};
use crate::{ContextId, Cookie, Driver, Found, FoundPage, Kind, Page};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};
use tabwire_base::Result;
use tokio::time::timeout;

const PARTING_LIMIT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    product: String,
    pub user_agent: String,
}

impl Version {
    pub fn brand_and_number(&self) -> (&str, &str) {
        self.product.split_once('/').unwrap_or((&self.product, ""))
    }
}

/// The fields that these commands' replies use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Reply {
    target_id: String,
    target_infos: Vec<TargetInfo>,
    browser_context_id: ContextId,
    cookies: Vec<Cookie>,
}

pub fn within(context: Option<&ContextId>, mut params: Value) -> Value {
    context.into_iter().for_each(|context| params["browserContextId"] = json!(context));
    params
}

impl Browser {
    pub async fn open_tab(&self, context: Option<&ContextId>) -> Result<Arc<Tab>> {
        // Headless, a window of its own keeps each tab painting.
        let is_headless = self.viewport().is_some();
        let needs_window =
            is_headless || context.is_some() || (self.tenure.is_launched() && self.tabs.lock().is_empty());
        let background = !needs_window || (self.tenure == Tenure::Guest && !is_headless);
        let mut place =
            within(context, json!({ "url": "about:blank", "newWindow": needs_window, "background": background }));
        if is_headless {
            // Otherwise the browser paints a toolbar that nobody sees, at each navigation.
            place["windowState"] = "fullscreen".into();
        }
        let Reply { target_id, .. } = self.root.ask("Target.createTarget", place).await?;
        if self.tenure != Tenure::Own {
            let tab = self.claim(&target_id, false).await?;
            return tab.attach().await.map(|()| tab);
        }
        // The browser attaches to a new target before it answers.
        let tab = self.tab_with_frame(&target_id).ok_or_else(page_changed)?;
        // Navigating before the renderer has taken the setup can crash it.
        tab.session.run("Runtime.getIsolateId", json!({})).await.map(|()| tab)
    }

    /// Where others open tabs too, only those that are asked for are kept. The page hears nothing of this yet.
    async fn claim(&self, target: &str, is_found: bool) -> Result<Arc<Tab>> {
        if self.claims.lock().insert(target.into(), is_found).is_none() {
            let attached = self.root.run("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
            attached.await.inspect_err(|_| _ = self.claims.lock().remove(target))?;
        }
        self.tab_with_frame(target).ok_or_else(page_changed)
    }
}

#[async_trait]
impl Driver for Browser {
    fn kind(&self) -> Kind {
        self.tenure.kind()
    }

    fn is_connected(&self) -> bool {
        self.root.connection.is_open()
    }

    async fn open_page(&self, context: Option<&ContextId>) -> Result<Arc<dyn Page>> {
        Ok(self.open_tab(context).await?)
    }

    async fn find_pages(&self, wanted: bool) -> Result<Found> {
        let Reply { target_infos, .. } = self.root.ask("Target.getTargets", json!({})).await?;
        let mut found = Found::default();
        for TargetInfo { target_id, url, title, .. } in target_infos.into_iter().filter(|target| target.kind == "page")
        {
            let tab = match self.tab_with_frame(&target_id) {
                Some(tab) if !tab.is_found => continue,
                known if wanted && self.is_for_agents(&url) => match known {
                    None => self.claim(&target_id, true).await.ok(),
                    known => known,
                },
                _ => None,
            };
            found.others += usize::from(tab.is_none());
            found.pages.extend(tab.map(|page| FoundPage { page, url, title }));
        }
        Ok(found)
    }

    async fn open_context(&self) -> Result<ContextId> {
        let reply: Reply = self.root.ask("Target.createBrowserContext", json!({ "disposeOnDetach": true })).await?;
        self.follow_downloads(Some(&reply.browser_context_id));
        Ok(reply.browser_context_id)
    }

    fn close_context(&self, context: &ContextId) {
        self.root.tell("Target.disposeBrowserContext", within(Some(context), json!({})));
    }

    async fn cookies(&self, context: Option<&ContextId>) -> Result<Vec<Cookie>> {
        Ok(self.root.ask::<Reply>("Storage.getCookies", within(context, json!({}))).await?.cookies)
    }

    async fn set_cookie(&self, context: Option<&ContextId>, cookie: &Cookie) -> Result<()> {
        self.root.run("Storage.setCookies", within(context, json!({ "cookies": [cookie] }))).await
    }

    async fn leave(&self) {
        if self.tenure.is_launched() {
            return self.root.tell("Browser.close", json!({}));
        }
        let tabs: Vec<_> = self.tabs.lock().values().cloned().collect();
        tabs.iter().for_each(|tab| tab.release());
        // Once this is answered, the browser has taken all that came before.
        let _ = timeout(PARTING_LIMIT, self.root.run("Browser.getVersion", json!({}))).await;
        self.disconnected();
    }
}
