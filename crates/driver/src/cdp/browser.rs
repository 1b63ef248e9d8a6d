//! One browser's targets: attaching to tabs and frames, and routing events to their tab.

use super::{
    connection::{Notification, Session, SessionId, page_changed},
    tab::Tab,
};
use crate::{Event, Scripts};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
};
use tabwire_base::Result;

pub struct Browser {
    pub root: Session,
    pub scripts: Scripts,
    pub viewport: Option<(u32, u32)>,
    download_folder: OnceLock<PathBuf>,
    /// A tab is here under its own session, and under that of each of its workers and frames in another process.
    pub tabs: Mutex<HashMap<SessionId, Arc<Tab>>>,
    downloads: Mutex<HashMap<String, Arc<Tab>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
    waiting_for_debugger: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(default)]
    url: String,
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
    pub fn new(root: Session, scripts: Scripts, viewport: Option<(u32, u32)>) -> Arc<Self> {
        let (tabs, downloads) = Default::default();
        Arc::new(Self { root, scripts, viewport, download_folder: OnceLock::new(), tabs, downloads })
    }

    /// For a browser that is tabwire's own: every tab is attached to as it opens.
    pub fn take_over(&self, download_folder: PathBuf) {
        let filter = json!([{ "type": "page" }]);
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        self.root.tell("Target.setAutoAttach", attach);
        let path = self.download_folder.get_or_init(|| download_folder).to_string_lossy();
        let downloads = json!({ "behavior": "allowAndName", "downloadPath": path, "eventsEnabled": true });
        self.root.tell("Browser.setDownloadBehavior", downloads);
    }

    pub async fn open_tab(&self) -> Result<Arc<Tab>> {
        // Headless, a window of its own keeps each tab painting.
        let needs_window = self.viewport.is_some() || self.tabs.lock().is_empty();
        let mut place = json!({ "url": "about:blank", "newWindow": needs_window, "background": !needs_window });
        if self.viewport.is_some() {
            // Otherwise the browser paints a toolbar that nobody sees, at each navigation.
            place["windowState"] = "fullscreen".into();
        }
        let created: TargetInfo = self.root.ask("Target.createTarget", place).await?;
        // The browser attaches to a new target before it answers.
        let tab = self.tab_with_frame(&created.target_id).ok_or_else(page_changed)?;
        // Navigating before the renderer has taken the setup can crash it.
        tab.session.run("Runtime.getIsolateId", json!({})).await.map(|()| tab)
    }

    pub fn disconnected(&self) {
        self.root.connection.close();
        let tabs = std::mem::take(&mut *self.tabs.lock());
        for (session, tab) in tabs {
            tab.emit(Event::BrowserEnded);
            tab.detached(&session);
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
                let file = own.map(|folder| folder.join(&guid)).or(file_path);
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
                let tab = Tab::new(self, session.clone(), target_info.target_id.into(), None);
                if let Some(opener) = target_info.opener_id.and_then(|opener| self.tab_with_frame(&opener)) {
                    tab.state.lock().domains = opener.state.lock().domains.clone();
                    opener.emit(Event::PopupOpened(tab.clone()));
                }
                tab.prepare(&session, false);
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

    fn tab_with_frame(&self, frame: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().values().find(|tab| tab.has_frame(frame)).cloned()
    }
}
