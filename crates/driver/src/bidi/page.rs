//! The page primitives, as protocol commands.

use super::{cookies, network::CANCELLED, tab::Tab};
use crate::{
    Capability, Capture, DocumentId, Element, Fetched, FrameId, Holder, Input, Kind, Observer, Page, Paper, Raw,
    TabKey, connection::page_changed, failure,
};
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result};
use tokio::time::timeout;

const FOCUS_LIMIT: Duration = Duration::from_millis(500);
const CM_PER_INCH: f64 = 2.54;

#[derive(Deserialize)]
struct Encoded {
    data: String,
}

#[async_trait]
impl Page for Tab {
    fn observe(&self, observer: Arc<dyn Observer>) {
        self.audience.admit(&observer);
    }

    fn main_frame(&self) -> FrameId {
        self.id.clone()
    }

    fn key(&self) -> Option<TabKey> {
        None
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn raw(&self) -> Option<&dyn Raw> {
        (!self.kind.is_remote()).then_some(self)
    }

    async fn wake(&self, to_act: bool) -> Result<()> {
        // Only the window that has the focus gets focus events.
        let has_focus =
            || Ok::<_, Error>(self.browser()?.focused.lock().replace(self.id.clone()).as_ref() == Some(&self.id));
        if to_act && self.is_firefox && !has_focus()? {
            // A page that is stuck never answers this.
            let _ = timeout(FOCUS_LIMIT, self.show()).await;
        }
        Ok(())
    }

    fn rest(&self) {}

    async fn hold(&self, holder: &Holder) -> Result<()> {
        if !holder.domains.is_open() {
            self.browser()?.intercept().await?;
        }
        self.state.lock().domains = Some(holder.domains.clone());
        Ok(())
    }

    fn release(&self) {
        self.close(false);
    }

    async fn serve_blanks(&self) -> Result<()> {
        let requests = json!({ "phases": ["beforeRequestSent"], "contexts": [self.id] });
        let intercept = self.session.ask("network.addIntercept", requests).await?;
        self.state.lock().blanks_intercept = Some(intercept);
        Ok(())
    }

    async fn call(&self, document: &DocumentId, method: &str, argument: Value) -> Result<String> {
        self.until_free().await;
        let answer = self.call_isolated(document, method, &argument).await?;
        self.until_free().await;
        match answer.value {
            Value::String(json) => Ok(json),
            _ => Err(Error::internal("the page script gave no text")),
        }
    }

    fn tell(&self, document: &DocumentId, method: &str, argument: Value) {
        drop(self.call_isolated(document, method, &argument));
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
        self.isolated(document, "() => {}", &[]).await.map(drop)
    }

    /// Nothing reaches a busy page, so a long layout counts as a script.
    async fn poke(&self, _: &DocumentId) -> Result<()> {
        Ok(())
    }

    /// The browser ends a script by itself, at the limit in its preferences.
    async fn interrupt(&self, document: &DocumentId) -> Result<()> {
        if self.kind.is_remote() {
            self.kind.require(Capability::EndScripts)?;
        }
        self.ping(document).await
    }

    async fn navigate(&self, url: &str) -> Result<()> {
        // What a local page loads from the disk cannot be intercepted, and only a local page can load any.
        if url.starts_with("file:") {
            self.kind().require(Capability::FilePages)?;
        }
        self.state.lock().barred = None;
        match self.session.run("browsingContext.navigate", self.with(json!({ "url": url }))).await {
            // A navigation that is given up leaves the page as it was; events tell of that.
            Err(error) if error.code == Code::BrowserError => match (self.barred(), cause(&error)) {
                (Some(barred), _) => Err(barred),
                (None, Some(cause)) if CANCELLED.contains(&cause) || cause == failure::ERROR_STATUS => Ok(()),
                (None, cause) => Err(failure::not_loaded(url, cause.unwrap_or(&error.what))),
            },
            outcome => outcome,
        }
    }

    async fn traverse(&self, steps: i32) -> Result<bool> {
        let lost = Some(self.state.lock()).filter(|state| state.is_crashed).map(|state| state.url.clone());
        let moved = match (steps, lost) {
            (0, Some(url)) => self.navigate(&url).await,
            (0, None) => self.session.run("browsingContext.reload", self.with(json!({}))).await,
            _ => self.session.run("browsingContext.traverseHistory", self.with(json!({ "delta": steps }))).await,
        };
        match moved {
            Err(error) if error.what.contains("no such history entry") => Ok(false),
            // Events tell how the load went.
            Err(error) if cause(&error).is_none() => Err(error),
            _ => Ok(true),
        }
    }

    fn stop_loading(&self) {
        if let Ok(document) = self.document_in(&self.id) {
            drop(self.isolated(&document, "() => window.stop()", &[]));
        }
    }

    async fn input(&self, document: &DocumentId, inputs: &[Input]) -> Result<()> {
        self.perform(document, inputs).await
    }

    async fn set_files(&self, element: &Element, paths: &[PathBuf]) -> Result<()> {
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        let (frame, node) = (self.frame_of(&element.document)?, self.node(&element.document, element.id).await?);
        self.session.run("input.setFiles", json!({ "context": frame, "element": node, "files": files })).await
    }

    async fn chooser_element(&self) -> Result<Element> {
        let (frame, node) = self.state.lock().chooser.clone().ok_or_else(page_changed)?;
        let document = self.document_in(&frame)?;
        Ok(Element { id: self.id_of(&document, &node).await?, document })
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()> {
        let answer = json!({ "accept": accept, "userText": text.unwrap_or_default() });
        self.session.run("browsingContext.handleUserPrompt", self.with(answer)).await
    }

    async fn capture(&self, capture: Capture) -> Result<String> {
        let mut params = self.with(json!({}));
        if let Some(quality) = capture.jpeg_quality {
            params["format"] = json!({ "type": "image/jpeg", "quality": f64::from(quality) / 100.0 });
        }
        if let Some((area, _)) = capture.clip {
            params["origin"] = "document".into();
            params["clip"] =
                json!({ "type": "box", "x": area.x, "y": area.y, "width": area.width, "height": area.height });
        }
        Ok(self.session.ask::<Encoded>("browsingContext.captureScreenshot", params).await?.data)
    }

    async fn print(&self, paper: Paper) -> Result<Vec<u8>> {
        let params = json!({
            "page": { "width": paper.inches.0 * CM_PER_INCH, "height": paper.inches.1 * CM_PER_INCH },
            "orientation": if paper.landscape { "landscape" } else { "portrait" },
            "background": paper.backgrounds,
            "scale": paper.scale,
        });
        let Encoded { data } = self.session.ask("browsingContext.print", self.with(params)).await?;
        BASE64_STANDARD.decode(data).map_err(Error::internal)
    }

    async fn fetch(&self, url: &str, path: &Path) -> Result<Fetched> {
        self.save(url, path).await
    }

    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>> {
        let url = url::Url::parse(url).map_err(Error::internal)?;
        let cookies = cookies::read(&self.session, self.with(json!({ "type": "context" }))).await?;
        Ok(cookies.into_iter().filter(|cookie| cookie.is_for(&url)).map(|cookie| (cookie.name, cookie.value)).collect())
    }

    async fn show(&self) -> Result<()> {
        self.session.run("browsingContext.activate", self.with(json!({}))).await
    }

    fn close(&self, politely: bool) {
        self.session.tell("browsingContext.close", self.with(json!({ "promptUnload": politely })));
    }
}

impl Tab {
    /// The error for a navigation that the domain lists ended. The browser shows no page for that.
    pub fn barred(&self) -> Option<Error> {
        self.state.lock().barred.as_deref().map(failure::barred)
    }
}

/// The network's name for what went wrong, such as `NS_ERROR_UNKNOWN_HOST`.
fn cause(error: &Error) -> Option<&str> {
    let start = ["NS_", "net::ERR_"].into_iter().find_map(|start| error.what.find(start))?;
    error.what[start..]
        .split(|sign: char| !sign.is_ascii_alphanumeric() && !"_:".contains(sign))
        .next()
        .map(|word| word.trim_end_matches(':'))
}
