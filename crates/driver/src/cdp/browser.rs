//! One browser's targets: attaching to tabs and frames, and routing events to their tab.

use super::{
    connection::{Notification, Session, SessionId, page_changed},
    tab::Tab,
};
use crate::{Event, Scripts};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::{collections::HashMap, path::PathBuf, sync::Arc};
use tabwire_base::Result;

pub const WORLD: &str = "tabwire";

pub struct Browser {
    pub root: Session,
    scripts: Scripts,
    viewport: Option<(u32, u32)>,
    download_folder: PathBuf,
    /// A tab is here under its own session, and under that of each frame in another process.
    tabs: Mutex<HashMap<SessionId, Arc<Tab>>>,
    downloads: Mutex<HashMap<String, Arc<Tab>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    #[serde(rename = "type", default)]
    kind: String,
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
}

#[derive(Deserialize, Default)]
struct Located {
    url: String,
}

impl Browser {
    pub fn new(root: Session, scripts: Scripts, viewport: Option<(u32, u32)>, download_folder: PathBuf) -> Arc<Self> {
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] });
        root.tell("Target.setAutoAttach", attach);
        let downloads = json!({ "behavior": "allowAndName", "downloadPath": download_folder.to_string_lossy(), "eventsEnabled": true });
        root.tell("Browser.setDownloadBehavior", downloads);
        Arc::new(Self { root, scripts, viewport, download_folder, tabs: Mutex::default(), downloads: Mutex::default() })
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

    pub fn receive(&self, message: &mut [u8]) {
        if let Some(event) = self.root.connection.receive(message) {
            self.route(&event);
        }
    }

    pub fn disconnected(&self) {
        self.root.connection.close();
        let tabs = std::mem::take(&mut *self.tabs.lock());
        for (session, tab) in tabs {
            tab.detached(&session);
        }
    }

    fn route(&self, event: &Notification) -> Option<()> {
        let tab = self.tabs.lock().get(event.session).cloned();
        match event.method {
            "Target.attachedToTarget" => self.attached(event.params()?, tab, event.session),
            "Target.detachedFromTarget" => {
                let Fields { session_id, .. } = event.params()?;
                let tab = self.tabs.lock().remove(session_id.as_str())?;
                tab.detached(&session_id);
                self.root.connection.abandon(&session_id);
            }
            "Fetch.requestPaused" => {
                let Fields { request_id, frame_id, request, .. } = event.params()?;
                if self.tab_with_frame(&frame_id).is_some_and(|tab| tab.may_load_file(&request.url)) {
                    self.root.tell("Fetch.continueRequest", json!({ "requestId": request_id }));
                } else {
                    self.root
                        .tell("Fetch.failRequest", json!({ "requestId": request_id, "errorReason": "AccessDenied" }));
                }
            }
            "Browser.downloadWillBegin" => {
                let Fields { guid, frame_id, url, suggested_filename, .. } = event.params()?;
                let tab = self.tab_with_frame(&frame_id)?;
                tab.emit(Event::DownloadStarted { download: guid.clone(), url, name: suggested_filename });
                self.downloads.lock().insert(guid, tab);
            }
            "Browser.downloadProgress" => {
                let Fields { guid, state, .. } =
                    event.params().filter(|fields: &Fields| fields.state != "inProgress")?;
                let tab = self.downloads.lock().remove(&guid)?;
                let file = (state == "completed").then(|| self.download_folder.join(&guid));
                tab.emit(Event::DownloadEnded { download: guid, file });
            }
            _ => tab?.receive(event),
        }
        Some(())
    }

    fn attached(&self, Attached { session_id, target_info }: Attached, parent: Option<Arc<Tab>>, parent_session: &str) {
        let session = self.root.connection.session(&session_id);
        let tab = match (target_info.kind.as_str(), parent) {
            ("page", None) => {
                let tab = Tab::new(self.root.clone(), session.clone(), target_info.target_id.into());
                self.prepare_tab(&session);
                if let Some(opener) = target_info.opener_id.and_then(|opener| self.tab_with_frame(&opener)) {
                    opener.emit(Event::PopupOpened(tab.clone()));
                }
                tab
            }
            ("iframe", Some(tab)) => tab,
            _ => {
                session.tell("Runtime.runIfWaitingForDebugger", json!({}));
                let parent = self.root.connection.session(parent_session);
                return parent.tell("Target.detachFromTarget", json!({ "sessionId": session_id }));
            }
        };
        self.prepare_frames(&session);
        self.tabs.lock().insert(session.id.clone(), tab);
    }

    fn prepare_tab(&self, session: &Session) {
        session.tell("Inspector.enable", json!({}));
        if let Some((width, height)) = self.viewport {
            let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
            session.tell("Emulation.setDeviceMetricsOverride", metrics);
        } else {
            // A tab behind another paints once a second, unless it is being filmed. No frame is ever asked for again.
            session.tell(
                "Page.startScreencast",
                json!({ "format": "jpeg", "quality": 1, "maxWidth": 32, "maxHeight": 32 }),
            );
        }
    }

    /// The target waits, so none of its scripts runs before ours.
    fn prepare_frames(&self, session: &Session) {
        session.tell("Page.enable", json!({}));
        session.tell("Runtime.enable", json!({}));
        session.tell(
            "Network.enable",
            json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1 }),
        );
        let isolated = json!({ "source": self.scripts.isolated, "worldName": WORLD, "runImmediately": true });
        session.tell("Page.addScriptToEvaluateOnNewDocument", isolated);
        session.tell(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": self.scripts.hook, "runImmediately": true }),
        );
        session.tell("Page.setInterceptFileChooserDialog", json!({ "enabled": true }));
        session.tell("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        session.tell(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
        session.tell("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn tab_with_frame(&self, frame: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().values().find(|tab| tab.has_frame(frame)).cloned()
    }
}
