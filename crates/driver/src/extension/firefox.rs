//! The page primitives in the user's Firefox, as commands to its extension.

use super::{download, input};
use crate::{
    Capability, Capture, DocumentId, Element, Event, Fetched, FrameId, Holder, Input, Kind, Observer, Page, Paper,
    TabKey,
    audience::Audience,
    connection::{Session, page_changed},
    failure,
    forms::{Forms, TO_PLAIN},
};
use async_trait::async_trait;
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use tabwire_base::{Error, Result, site::Domains};
use url::Url;

pub struct Tab {
    key: TabKey,
    session: Session,
    /// Held while it is being woken.
    waking: tokio::sync::Mutex<()>,
    pub state: Mutex<State>,
    pub audience: Audience,
}

#[derive(Default)]
pub struct State {
    pub is_awake: bool,
    /// An agent acts here, so dialogs and file choosers are kept from the user.
    is_driven: bool,
    pub domains: Domains,
    pub chooser: Option<Element>,
}

#[derive(Deserialize)]
struct Answer<T> {
    value: T,
}

/// The fields that the other replies use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Reply {
    url: String,
    failure: Option<String>,
    /// That of a script that ran, as JSON.
    outcome: Option<String>,
    /// Why a script did not compile.
    invalid: String,
}

impl Tab {
    pub const MAIN_FRAME: &str = "0";

    pub fn new(key: TabKey, session: Session) -> Arc<Self> {
        let (waking, state, audience) = Default::default();
        Arc::new(Self { key, session, waking, state, audience })
    }

    pub fn fall_asleep(&self) {
        let mut state = self.state.lock();
        state.is_driven = false;
        if std::mem::take(&mut state.is_awake) {
            drop(state);
            self.audience.emit(Event::Asleep);
        }
    }

    async fn value<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        Ok(self.session.ask::<Answer<T>>(method, params).await?.value)
    }

    /// Asks the content script of `document`.
    async fn ask<T: DeserializeOwned>(&self, document: &DocumentId, method: &str, given: Value) -> Result<T> {
        self.value("Tabwire.ask", json!({ "document": document, "method": method, "given": given })).await
    }
}

/// The body of a function that runs `body`, and gives its value or what it threw as plain data.
fn runner(body: &str) -> String {
    format!(
        "return (async () => {{ try {{ return {{ value: await ({TO_PLAIN})((async () => {{{body}\n}})()) }} }}
        catch (error) {{ return {{ thrown: await ({TO_PLAIN})(error) ?? null }} }} }})()"
    )
}

#[async_trait]
impl Page for Tab {
    fn observe(&self, observer: Arc<dyn Observer>) {
        self.audience.admit(&observer);
    }

    fn main_frame(&self) -> FrameId {
        Self::MAIN_FRAME.into()
    }

    fn key(&self) -> Option<TabKey> {
        Some(self.key)
    }

    fn kind(&self) -> Kind {
        Kind::FirefoxExtension
    }

    async fn wake(&self, to_act: bool) -> Result<()> {
        let _waking = self.waking.lock().await;
        if !self.state.lock().is_awake {
            self.session.run("Tabwire.attach", json!({})).await?;
        }
        if to_act && !std::mem::replace(&mut self.state.lock().is_driven, true) {
            self.session.tell("Tabwire.drive", json!({}));
        }
        Ok(())
    }

    fn rest(&self) {
        self.session.tell("Tabwire.detach", json!({}));
        self.fall_asleep();
    }

    async fn hold(&self, holder: &Holder) -> Result<()> {
        self.state.lock().domains = holder.domains.clone();
        self.session.run("Tabwire.hold", json!({ "holder": holder })).await
    }

    fn release(&self) {
        self.session.tell("Tabwire.hold", json!({ "holder": null }));
        self.state.lock().domains = Domains::default();
        self.fall_asleep();
    }

    async fn call(&self, document: &DocumentId, method: &str, argument: Value) -> Result<String> {
        self.ask(document, "call", json!({ "method": method, "argument": argument })).await
    }

    fn tell(&self, document: &DocumentId, method: &str, argument: Value) {
        let given = json!({ "method": method, "argument": argument });
        self.session.tell("Tabwire.ask", json!({ "document": document, "method": "call", "given": given }));
    }

    async fn frame_owner(&self, parent: &DocumentId, frame: &FrameId) -> Result<u32> {
        self.ask::<Option<u32>>(parent, "owner", json!(frame)).await?.ok_or_else(page_changed)
    }

    async fn reveal_shadow_roots(&self, document: &DocumentId) -> Result<bool> {
        self.ask(document, "revealRoots", Value::Null).await
    }

    async fn evaluate(&self, document: &DocumentId, script: &str, element: Option<u32>) -> Result<Option<Value>> {
        if let Some(element) = element {
            self.ask::<()>(document, "handOver", element.into()).await?;
        }
        let mut complaint = String::new();
        // One that does not compile runs not at all, so no part of the script runs twice.
        for body in (Forms { script, has_element: element.is_some() }).returning_bodies() {
            let params = json!({ "document": document, "body": runner(&body) });
            let Reply { outcome, invalid, .. } = self.session.ask("Tabwire.evaluate", params).await?;
            let Some(outcome) = outcome else {
                complaint = invalid;
                continue;
            };
            let mut outcome = outcome.into_bytes();
            tabwire_base::text::repair_surrogates(&mut outcome);
            let mut outcome: Value = serde_json::from_slice(&outcome).map_err(Error::internal)?;
            return match outcome.get("thrown") {
                Some(Value::String(thrown)) => Err(failure::threw(thrown)),
                Some(thrown) => Err(failure::threw(&thrown.to_string())),
                None => Ok(outcome.get_mut("value").map(Value::take)),
            };
        }
        Err(failure::threw(&complaint))
    }

    async fn ping(&self, document: &DocumentId) -> Result<()> {
        self.ask::<Value>(document, "ping", Value::Null).await.map(drop)
    }

    /// Nothing reaches a busy page, so a long layout counts as a script.
    async fn poke(&self, _: &DocumentId) -> Result<()> {
        Ok(())
    }

    async fn interrupt(&self, _: &DocumentId) -> Result<()> {
        self.kind().require(Capability::EndScripts)
    }

    async fn navigate(&self, url: &str) -> Result<()> {
        let Reply { url: reached, failure, .. } = self.session.ask("Tabwire.navigate", json!({ "url": url })).await?;
        let Some(cause) = failure else { return Ok(()) };
        // The browser shows no page for a navigation that the domain lists ended.
        if Url::parse(&reached).is_ok_and(|reached| !self.state.lock().domains.permits(&reached)) {
            return Err(failure::barred(&reached));
        }
        Err(failure::not_loaded(url, &cause))
    }

    async fn traverse(&self, steps: i32) -> Result<bool> {
        self.value("Tabwire.traverse", json!({ "steps": steps })).await
    }

    fn stop_loading(&self) {
        self.session.tell("Tabwire.stopLoading", json!({}));
    }

    async fn input(&self, document: &DocumentId, inputs: &[Input]) -> Result<()> {
        let inputs: Vec<_> = inputs.iter().map(input::describe).collect::<Result<_>>()?;
        self.session.run("Tabwire.input", json!({ "document": document, "inputs": inputs })).await
    }

    async fn set_files(&self, _: &Element, _: &[PathBuf]) -> Result<()> {
        Err(self.kind().refusal("take a file by its path"))
    }

    async fn chooser_element(&self) -> Result<Element> {
        self.state.lock().chooser.clone().ok_or_else(page_changed)
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()> {
        self.session.run("Tabwire.answerDialog", json!({ "accept": accept, "text": text })).await
    }

    async fn capture(&self, capture: Capture) -> Result<String> {
        let mut options = match capture.jpeg_quality {
            Some(quality) => json!({ "format": "jpeg", "quality": quality }),
            None => json!({ "format": "png" }),
        };
        if let Some((area, scale)) = capture.clip {
            options["rect"] = json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height });
            options["scale"] = scale.into();
        }
        self.value("Tabwire.capture", options).await
    }

    async fn print(&self, _: Paper) -> Result<Vec<u8>> {
        self.kind().require(Capability::PrintPdfs).map(|()| Vec::new())
    }

    async fn fetch(&self, url: &str, path: &Path) -> Result<Fetched> {
        download::fetch(&self.session, url, path).await
    }

    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>> {
        self.value("Tabwire.cookies", json!({ "url": url })).await
    }

    async fn show(&self) -> Result<()> {
        self.session.run("Tabwire.show", json!({})).await
    }

    fn close(&self, politely: bool) {
        self.session.tell(if politely { "Tabwire.closePolitely" } else { "Tabwire.close" }, json!({}));
    }
}
