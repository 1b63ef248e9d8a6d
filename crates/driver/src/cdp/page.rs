//! The page primitives, as protocol commands.

use super::{
    browser::{Browser, Tenure},
    script::isolated_call,
    tab::Tab,
};
use crate::{
    Capability, Capture, DocumentId, Element, Fetched, FrameId, Holder, Input, Kind, Observer, Page, Paper, Raw,
    TabKey, extension::download, failure,
};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};
use tabwire_base::{Error, Result, site::Domains};

/// The fields that these commands' replies use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Reply {
    error_text: Option<String>,
    is_download: bool,
    current_index: i32,
    entries: Vec<Value>,
    data: String,
    base64_encoded: bool,
    eof: bool,
    stream: String,
    cookies: Vec<Cookie>,
}

#[derive(Deserialize)]
struct Cookie {
    name: String,
    value: String,
}

#[async_trait]
impl Page for Tab {
    fn observe(&self, observer: Arc<dyn Observer>) {
        self.audience.admit(&observer);
    }

    fn main_frame(&self) -> FrameId {
        self.state.lock().main_frame.clone()
    }

    fn key(&self) -> Option<TabKey> {
        self.key
    }

    fn kind(&self) -> Kind {
        if self.key.is_some() { Kind::Extension } else { self.tenure.kind() }
    }

    fn raw(&self) -> Option<&dyn Raw> {
        Some(self)
    }

    async fn wake(&self, to_act: bool) -> Result<()> {
        self.attach().await?;
        if to_act {
            self.set_driven(true);
            self.browser.upgrade().inspect(Browser::note_fronts);
        }
        Ok(())
    }

    fn rest(&self) {
        if self.key.is_some() {
            self.session.tell("Tabwire.detach", json!({}));
            self.fall_asleep();
        }
    }

    async fn hold(&self, holder: &Holder) -> Result<()> {
        // The extension has the lists too, for popups and for the time that the tab sleeps.
        if self.key.is_some() {
            self.session.run("Tabwire.hold", json!({ "holder": holder })).await?;
        }
        self.fence(&holder.domains).await
    }

    fn release(&self) {
        match self.key {
            Some(_) => {
                self.session.tell("Tabwire.hold", json!({ "holder": null }));
                self.state.lock().domains = Domains::default();
                self.fall_asleep();
            }
            None if self.is_found => {
                self.set_driven(false);
                drop(self.fence(&Domains::default()));
            }
            None if self.outlasts_release() => {
                self.root.tell("Target.detachFromTarget", json!({ "sessionId": self.session.id }))
            }
            None => self.close(false),
        }
    }

    fn outlasts_release(&self) -> bool {
        (self.tenure == Tenure::Guest || self.is_found) && self.state.lock().context.is_none()
    }

    async fn serve_blanks(&self) -> Result<()> {
        self.kind().require(Capability::Contexts)?;
        self.state.lock().serves_blanks = true;
        self.session.tell("Network.setBypassServiceWorker", json!({ "bypass": true }));
        self.session.run("Fetch.enable", json!({})).await
    }

    async fn call(&self, document: &DocumentId, method: &str, argument: Value) -> Result<String> {
        self.call_isolated(document, method, argument).await
    }

    fn tell(&self, document: &DocumentId, method: &str, argument: Value) {
        if let Ok(world) = self.world(document) {
            world.session.tell("Runtime.callFunctionOn", isolated_call(document, method, &argument));
        }
    }

    async fn frame_owner(&self, parent: &DocumentId, frame: &FrameId) -> Result<u32> {
        self.owner_of(parent, frame).await
    }

    async fn reveal_shadow_roots(&self, document: &DocumentId) -> Result<bool> {
        self.reveal_roots(document).await
    }

    async fn evaluate(&self, document: &DocumentId, script: &str, element: Option<u32>) -> Result<Option<Value>> {
        self.run_script(document, script, element).await
    }

    async fn ping(&self, document: &DocumentId) -> Result<()> {
        self.world(document)?
            .session
            .run("Runtime.evaluate", json!({ "expression": "0", "uniqueContextId": document }))
            .await
    }

    async fn poke(&self, document: &DocumentId) -> Result<()> {
        // One of the few commands that interrupt a script. Its answer does not matter.
        self.world(document)?.session.run("Performance.getMetrics", json!({})).await
    }

    async fn interrupt(&self, document: &DocumentId) -> Result<()> {
        self.kind().require(Capability::EndScripts)?;
        self.world(document)?.session.run("Runtime.terminateExecution", json!({})).await
    }

    async fn navigate(&self, url: &str) -> Result<()> {
        // Only a local page can load local files, so the guard can wait for the first one.
        if url.starts_with("file:") {
            self.kind().require(Capability::FilePages)?;
            self.root.run("Fetch.enable", json!({ "patterns": [{ "urlPattern": "file:*" }] })).await?;
        }
        let Reply { error_text, is_download, .. } = self.session.ask("Page.navigate", json!({ "url": url })).await?;
        // An aborted navigation leaves the page as it was, and an error status is still an answer; events tell of both.
        const ANSWERS: [&str; 2] = ["net::ERR_ABORTED", failure::ERROR_STATUS];
        match error_text.filter(|cause| !is_download && !cause.is_empty() && !ANSWERS.contains(&cause.as_str())) {
            Some(cause) => Err(failure::not_loaded(url, &cause)),
            None => Ok(()),
        }
    }

    async fn traverse(&self, steps: i32) -> Result<bool> {
        if steps == 0 {
            return self.session.run("Page.reload", json!({})).await.map(|()| true);
        }
        let Reply { current_index, entries, .. } = self.session.ask("Page.getNavigationHistory", json!({})).await?;
        let index = usize::try_from(current_index.saturating_add(steps)).ok();
        // The blank page that a tab starts with is nowhere that the agent has been.
        let entry =
            index.and_then(|index| entries.get(index).filter(|entry| index > 0 || entry["url"] != "about:blank"));
        let Some(entry) = entry else { return Ok(false) };
        self.session.run("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await.map(|()| true)
    }

    fn stop_loading(&self) {
        self.session.tell("Page.stopLoading", json!({}));
    }

    async fn input(&self, _: &DocumentId, inputs: &[Input]) -> Result<()> {
        let commands = inputs.iter().flat_map(|input| self.commands_for(input));
        let replies: Vec<_> = commands.map(|(method, params)| self.session.run(method, params)).collect();
        try_join_all(replies).await.map(drop)
    }

    async fn set_files(&self, element: &Element, paths: &[PathBuf]) -> Result<()> {
        let handles = self.handles(&element.document)?;
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let params = json!({ "objectId": handles.element(element.id).await?, "files": files });
        handles.session().run("DOM.setFileInputFiles", params).await
    }

    async fn chooser_element(&self) -> Result<Element> {
        self.last_chooser().await
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()> {
        self.session
            .run("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text.unwrap_or_default() }))
            .await
    }

    async fn capture(&self, capture: Capture) -> Result<String> {
        let mut params = json!({ "optimizeForSpeed": true, "captureBeyondViewport": capture.beyond_viewport });
        if let Some(quality) = capture.jpeg_quality {
            (params["format"], params["quality"]) = ("jpeg".into(), quality.into());
        }
        if let Some((area, scale)) = capture.clip {
            // A clip is not in CSS pixels once the user has zoomed the page.
            let metrics: Value = self.session.ask("Page.getLayoutMetrics", json!({})).await?;
            let zoom = metrics["cssVisualViewport"]["zoom"].as_f64().unwrap_or(1.0);
            let [x, y, width, height] = [area.x, area.y, area.width, area.height].map(|length| length * zoom);
            params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale });
        }
        Ok(self.session.ask::<Reply>("Page.captureScreenshot", params).await?.data)
    }

    async fn print(&self, paper: Paper) -> Result<Vec<u8>> {
        let params = json!({
            "paperWidth": paper.inches.0,
            "paperHeight": paper.inches.1,
            "landscape": paper.landscape,
            "printBackground": paper.backgrounds,
            "scale": paper.scale,
            "transferMode": "ReturnAsStream",
        });
        let Reply { stream, .. } = self.session.ask("Page.printToPDF", params).await?;
        let mut pdf = Vec::new();
        self.drain(&stream, |bytes| pdf.write_all(bytes).map_err(Error::internal)).await.map(|()| pdf)
    }

    async fn fetch(&self, url: &str, path: &Path) -> Result<Fetched> {
        if self.key.is_some() {
            return download::fetch(&self.session, url, path).await;
        }
        let context = self.state.lock().context.clone();
        self.save(context, url, path, &super::fetch::REDIRECTS).await
    }

    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>> {
        let Reply { cookies, .. } = self.session.ask("Network.getCookies", json!({ "urls": [url] })).await?;
        Ok(cookies.into_iter().map(|Cookie { name, value }| (name, value)).collect())
    }

    async fn show(&self) -> Result<()> {
        self.session.run(if self.key.is_some() { "Tabwire.show" } else { "Page.bringToFront" }, json!({})).await
    }

    fn close(&self, politely: bool) {
        if politely {
            self.session.tell("Page.close", json!({}));
        } else if self.key.is_some() {
            self.session.tell("Tabwire.close", json!({}));
        } else {
            self.root.tell("Target.closeTarget", json!({ "targetId": self.main_frame() }));
        }
    }
}

impl Tab {
    pub async fn drain(&self, stream: &str, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        loop {
            let Reply { data, base64_encoded, eof, .. } =
                self.session.ask("IO.read", json!({ "handle": stream, "size": 1 << 20 })).await?;
            take(&if base64_encoded {
                BASE64_STANDARD.decode(data).map_err(Error::internal)?
            } else {
                data.into_bytes()
            })?;
            if eof {
                return self.session.run("IO.close", json!({ "handle": stream })).await;
            }
        }
    }
}
