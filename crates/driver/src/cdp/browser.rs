//! One browser's targets: attaching to tabs and frames, and routing events to their tab.

use super::{
    connection::{Notification, Session, SessionId},
    driver::within,
    front::Fronts,
    tab::Tab,
};
use crate::{ContextId, Event, Kind, Scripts, process::HEADLESS_VIEWPORT};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

/// Whose browser it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Own,
    /// It is launched, and other programs drive it too.
    Exposed,
    /// It was running, and nobody wants the agents' tabs after them.
    Borrowed,
    /// It is the user's.
    Guest,
}

impl Tenure {
    pub fn is_launched(self) -> bool {
        matches!(self, Self::Own | Self::Exposed)
    }

    pub fn kind(self) -> Kind {
        if self.is_launched() { Kind::Chromium } else { Kind::Attached }
    }
}

#[derive(Default)]
pub struct Traits {
    pub is_headless: bool,
    /// It is built on Chromium, and its windows are local pages.
    pub is_app: bool,
}

pub struct Browser {
    pub root: Session,
    pub scripts: Scripts,
    pub tenure: Tenure,
    traits: OnceLock<Traits>,
    download_folder: OnceLock<PathBuf>,
    /// A tab is here under its own session, and under that of each of its workers and frames in another process.
    pub tabs: Mutex<HashMap<SessionId, Arc<Tab>>>,
    /// The targets that are being attached to, and whether someone else opened them.
    pub claims: Mutex<HashMap<String, bool>>,
    downloads: Mutex<HashMap<String, Arc<Tab>>>,
    pub fronts: Mutex<Option<Fronts>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
    waiting_for_debugger: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
    pub title: String,
    opener_id: Option<String>,
}

/// The fields that the browser-wide events use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    session_id: String,
    frame_id: String,
    request_id: String,
    request: Located,
    guid: String,
    url: String,
    suggested_filename: String,
    state: String,
    file_path: Option<PathBuf>,
}

#[derive(Deserialize, Default)]
struct Located {
    url: String,
}

impl Browser {
    pub fn new(root: Session, scripts: Scripts, tenure: Tenure) -> Arc<Self> {
        let (traits, download_folder, tabs, claims, downloads, fronts) = Default::default();
        Arc::new(Self { root, scripts, tenure, traits, download_folder, tabs, claims, downloads, fronts })
    }

    /// Has every tab wait as it opens, so that a popup runs nothing before it is ready.
    /// Without a folder, downloads go where the browser puts them.
    pub fn take_over(&self, traits: Traits, download_folder: Option<PathBuf>) {
        let _ = (self.traits.set(traits), download_folder.map(|folder| self.download_folder.set(folder)));
        let filter = json!([{ "type": "page" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        self.root.tell("Target.setAutoAttach", attach);
        self.follow_downloads(None);
    }

    pub fn follow_downloads(&self, context: Option<&ContextId>) {
        let mut downloads = json!({ "behavior": "default", "eventsEnabled": true });
        if let Some(folder) = self.download_folder.get() {
            (downloads["behavior"], downloads["downloadPath"]) =
                ("allowAndName".into(), folder.to_string_lossy().into());
        }
        self.root.tell("Browser.setDownloadBehavior", within(context, downloads));
    }

    pub fn viewport(&self) -> Option<(u32, u32)> {
        self.traits.get()?.is_headless.then_some(HEADLESS_VIEWPORT)
    }

    /// Whether it was running already, and has windows that somebody may be working in.
    pub fn is_watched(&self) -> bool {
        !self.tenure.is_launched() && self.traits.get().is_some_and(|traits| !traits.is_headless)
    }

    /// In a browser that others use too, the other pages would lead to the user's files and settings.
    pub fn is_for_agents(&self, url: &str) -> bool {
        match url.split(':').next().unwrap_or_default() {
            "" | "http" | "https" | "data" | "blob" => true,
            "devtools" | "chrome" | "chrome-extension" => false,
            _ => url.starts_with("about:blank") || self.traits.get().is_some_and(|traits| traits.is_app),
        }
    }

    pub fn disconnected(&self) {
        self.root.connection.close();
        let tabs = std::mem::take(&mut *self.tabs.lock());
        for (session, tab) in tabs {
            tab.emit(Event::BrowserEnded);
            tab.detached(&session);
        }
    }

    pub fn receive(self: &Arc<Self>, message: &mut [u8]) {
        if let Some(event) = self.root.connection.receive(message) {
            self.route(&event);
        }
    }

    pub fn route(self: &Arc<Self>, event: &Notification) -> Option<()> {
        let tab = self.tabs.lock().get(event.session).cloned();
        match event.method {
            "Target.attachedToTarget" => self.attached(event.params()?, tab),
            "Target.detachedFromTarget" => {
                let Fields { session_id, .. } = event.params()?;
                let tab = self.tabs.lock().remove(session_id.as_str())?;
                tab.detached(&session_id);
                self.root.connection.abandon(&session_id);
            }
            "Fetch.requestPaused" if event.session.is_empty() => {
                let Fields { request_id, frame_id, request, .. } = event.params()?;
                if self.tab_with_frame(&frame_id).is_some_and(|tab| tab.audience.may_load_file(&request.url)) {
                    self.root.tell("Fetch.continueRequest", json!({ "requestId": request_id }));
                } else {
                    self.root
                        .tell("Fetch.failRequest", json!({ "requestId": request_id, "errorReason": "AccessDenied" }));
                }
            }
            "Fetch.requestPaused" if tab.as_ref().is_some_and(|tab| tab.state.lock().serves_blanks) => {
                let Fields { request_id, .. } = event.params()?;
                let headers = json!([{ "name": "Content-Type", "value": "text/html" }, { "name": "Cache-Control", "value": "no-store" }]);
                let blank =
                    json!({ "requestId": request_id, "responseCode": 200, "responseHeaders": headers, "body": "" });
                tab?.session.tell("Fetch.fulfillRequest", blank);
            }
            "Fetch.requestPaused"
                if let Some(answers) = tab.as_ref().and_then(|tab| tab.state.lock().answers.clone()) =>
            {
                answers.send(event.params()?).ok()?
            }
            "Browser.downloadWillBegin" | "Tabwire.downloadBegan" => {
                let Fields { guid, frame_id, url, suggested_filename, .. } = event.params()?;
                let tab = tab.or_else(|| self.tab_with_frame(&frame_id))?;
                tab.emit(Event::DownloadStarted {
                    download: guid.clone(),
                    frame: frame_id.into(),
                    url,
                    name: suggested_filename,
                });
                self.downloads.lock().insert(guid, tab);
            }
            "Browser.downloadProgress" | "Tabwire.downloadEnded" => {
                let Fields { guid, state, file_path, suggested_filename: name, .. } =
                    event.params().filter(|fields: &Fields| fields.state != "inProgress")?;
                let tab = self.downloads.lock().remove(&guid)?;
                let own = self.download_folder.get().filter(|_| state == "completed");
                let file = file_path.or_else(|| own.map(|folder| folder.join(&guid)));
                tab.emit(Event::DownloadEnded { download: guid, file, name });
            }
            _ => tab?.receive(event),
        }
        Some(())
    }

    fn attached(self: &Arc<Self>, attached: Attached, parent: Option<Arc<Tab>>) {
        let Attached { session_id, target_info, waiting_for_debugger } = attached;
        let session = self.root.connection.session(&session_id);
        let tab = match (target_info.kind.as_str(), parent) {
            ("page", None) => {
                let Some(tab) = self.page_attached(&session, target_info, waiting_for_debugger) else {
                    session.tell("Runtime.runIfWaitingForDebugger", json!({}));
                    return self.root.tell("Target.detachFromTarget", json!({ "sessionId": session_id }));
                };
                tab
            }
            ("iframe", Some(tab)) => {
                tab.prepare(&session, !waiting_for_debugger);
                tab
            }
            (_, Some(tab)) => {
                tab.prepare_worker(&session, target_info.url);
                tab
            }
            (_, None) => return session.tell("Runtime.runIfWaitingForDebugger", json!({})),
        };
        self.tabs.lock().insert(session.id.clone(), tab);
    }

    /// Unset for a tab that is none of tabwire's business.
    fn page_attached(self: &Arc<Self>, session: &Session, target: TargetInfo, is_waiting: bool) -> Option<Arc<Tab>> {
        let new = |is_found| Tab::new(self, session.clone(), target.target_id.as_str().into(), None, is_found);
        if let Some(is_found) = self.claims.lock().remove(&target.target_id) {
            return Some(new(is_found)).inspect(|tab| tab.emit(Event::Asleep));
        }
        let opener = target.opener_id.as_ref().and_then(|opener| self.tab_with_frame(opener));
        let opener =
            opener.filter(|opener| self.tenure == Tenure::Own || (is_waiting && opener.state.lock().is_driven));
        let tab = (opener.is_some() || self.tenure == Tenure::Own).then(|| new(false))?;
        // Before the opener hears of it, since it may be woken or given up at once.
        if let Some(opener) = &opener {
            let (mut own, opener) = (tab.state.lock(), opener.state.lock());
            (own.domains, own.context) = (opener.domains.clone(), opener.context.clone());
        }
        tab.prepare(session, false);
        self.restore_fronts(session);
        opener.iter().for_each(|opener| opener.emit(Event::PopupOpened(tab.clone())));
        Some(tab)
    }

    pub fn tab_with_frame(&self, frame: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().values().find(|tab| tab.has_frame(frame)).cloned()
    }
}
