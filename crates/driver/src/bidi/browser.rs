//! One session's tabs, and routing events to them.

use super::{events::Fields, network::Traffic, script, socket::Socket, tab::Tab};
use crate::{
    Event, FrameId, Page, Scripts,
    connection::{Connection, Notification, Session, page_changed},
    process::Opener,
};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde_json::json;
use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, OnceLock},
};
use tabwire_base::{Error, Result};
use tokio::sync::OnceCell;

const EVENTS: &[&str] = &[
    "browsingContext.contextCreated",
    "browsingContext.contextDestroyed",
    "browsingContext.downloadEnd",
    "browsingContext.downloadWillBegin",
    "browsingContext.fragmentNavigated",
    "browsingContext.historyUpdated",
    "browsingContext.navigationCommitted",
    "browsingContext.navigationFailed",
    "browsingContext.navigationStarted",
    "browsingContext.userPromptClosed",
    "browsingContext.userPromptOpened",
    "input.fileDialogOpened",
    "log.entryAdded",
    "network.beforeRequestSent",
    "network.fetchError",
    "network.responseCompleted",
    "network.responseStarted",
    "script.message",
    "script.realmCreated",
    "script.realmDestroyed",
];

pub struct Browser {
    pub root: Session,
    scripts: Scripts,
    pub viewport: OnceLock<(u32, u32)>,
    /// A tab is here under each of its frames.
    pub tabs: Mutex<HashMap<FrameId, Arc<Tab>>>,
    /// The isolated worlds, by realm.
    realms: Mutex<HashMap<String, Realm>>,
    /// Those that run, each with its address and its tab, which may close first.
    downloads: Mutex<Vec<(String, String, Arc<Tab>)>>,
    /// The tab that has the focus, if that is known.
    pub focused: Mutex<Option<FrameId>>,
    /// Set once requests wait to be checked against domain lists.
    pub interception: OnceCell<()>,
}

/// The two halves come in either order.
#[derive(Default)]
struct Realm {
    frame_and_origin: Option<(FrameId, String)>,
    document: Option<Arc<str>>,
}

impl Browser {
    /// Commands fail with `gone` once the socket has closed.
    pub fn new(socket: Socket, scripts: Scripts, gone: Error) -> Arc<Self> {
        let connection = Connection::without_sessions(gone);
        let (viewport, tabs, realms, downloads, focused, interception) = Default::default();
        let root = connection.session("");
        let browser = Arc::new(Self { root, scripts, viewport, tabs, realms, downloads, focused, interception });
        let (receiver, closer) = (browser.clone(), browser.clone());
        socket.serve(
            &connection,
            move |message| _ = receiver.root.connection.receive(message).and_then(|event| receiver.route(&event)),
            move || closer.disconnected(),
        );
        browser
    }

    /// Makes a new session ready for tabs.
    pub async fn take_over(&self, viewport: Option<(u32, u32)>, download_folder: &Path) -> Result<()> {
        // One after the other, since they run in the order in which they were added.
        for script in script::preloads(self.scripts) {
            self.root.run("script.addPreloadScript", script).await?;
        }
        let downloads = json!({ "type": "allowed", "destinationFolder": download_folder.to_string_lossy() });
        let mut steps = vec![
            self.root.run("session.subscribe", json!({ "events": EVENTS })),
            self.root.run("browser.setDownloadBehavior", json!({ "downloadBehavior": downloads })),
        ];
        steps.extend(viewport.map(|(width, height)| {
            self.viewport.get_or_init(|| (width, height));
            let size = json!({ "userContexts": ["default"], "viewport": { "width": width, "height": height } });
            self.root.run("browsingContext.setViewport", size)
        }));
        try_join_all(steps).await.map(drop)
    }

    /// `kind` is `window` or `tab`.
    pub async fn open_tab(&self, kind: &str) -> Result<Arc<Tab>> {
        let place = json!({ "type": kind, "background": kind == "tab" });
        let Fields { context, .. } = self.root.ask("browsingContext.create", place).await?;
        // The browser tells of a new context before it answers.
        self.tab_with(&context.unwrap_or_default()).ok_or_else(page_changed)
    }

    pub fn tab_with(&self, frame: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().get(frame).cloned()
    }

    fn disconnected(&self) {
        self.root.connection.close();
        self.downloads.lock().drain(..).collect::<Vec<_>>().into_iter().for_each(|(download, _, tab)| {
            tab.emit(Event::DownloadEnded { download, file: None, name: String::new() });
        });
        let tabs = std::mem::take(&mut *self.tabs.lock());
        tabs.iter().filter(|(frame, tab)| **frame == tab.id).for_each(|(_, tab)| {
            tab.emit(Event::BrowserEnded);
            tab.closed();
        });
    }

    fn route(self: &Arc<Self>, event: &Notification) -> Option<()> {
        let (module, name) = event.method.split_once('.')?;
        if module == "network" {
            self.traffic(name, event.params::<Traffic>()?, event);
            return Some(());
        }
        let mut fields: Fields = event.params()?;
        match name {
            "contextCreated" => self.context_created(fields),
            "contextDestroyed" => self.context_destroyed(fields.context?),
            "realmCreated" if fields.sandbox.as_deref() == Some(script::WORLD) => {
                let place = Some((fields.context?, fields.origin));
                self.learn_realm(fields.realm, |realm| realm.frame_and_origin = place)
            }
            "message" if fields.channel == script::DIALOGS => {
                let frame = fields.source.context?;
                self.tab_with(&frame).map(|tab| tab.set_held(frame, fields.data.value == true))
            }
            "message" => {
                let document = fields.data.value.as_str().map(Into::into);
                self.learn_realm(fields.source.realm, |realm| realm.document = document)
            }
            "realmDestroyed" => {
                let realm = self.realms.lock().remove(&fields.realm)?;
                let document = realm.document?;
                self.tab_with(&realm.frame_and_origin?.0).map(|tab| tab.forget_documents(|known, _| *known == document))
            }
            "downloadWillBegin" => {
                let frame = fields.context.clone()?;
                let (tab, download) = (self.tab_with(&frame)?, uuid::Uuid::new_v4().to_string());
                self.downloads.lock().push((download.clone(), fields.url.clone(), tab.clone()));
                tab.stop_navigation(&frame, fields.navigation.as_deref());
                tab.emit(Event::DownloadStarted { download, frame, url: fields.url, name: fields.suggested_filename });
                Some(())
            }
            "downloadEnd" => {
                let is_meant = |(_, url, tab): &mut (_, String, Arc<Tab>)| {
                    let owner = fields.context.as_ref().and_then(|frame| self.tab_with(frame));
                    *url == fields.url && owner.is_none_or(|owner| owner.id == tab.id)
                };
                let (download, _, tab) = self.downloads.lock().extract_if(.., is_meant).next()?;
                tab.emit(Event::DownloadEnded { download, file: fields.filepath, name: String::new() });
                Some(())
            }
            _ => {
                let frame = fields.context.take().or(fields.source.context.take())?;
                self.tab_with(&frame)?.receive(name, frame, fields, event)
            }
        }
    }

    fn context_created(self: &Arc<Self>, fields: Fields) -> Option<()> {
        let frame = fields.context?;
        if let Some(parent) = fields.parent {
            let tab = self.tab_with(&parent)?;
            self.tabs.lock().insert(frame.clone(), tab.clone());
            tab.state.lock().parents.insert(frame.clone(), parent.clone());
            tab.emit(Event::FrameAttached { frame, parent });
            return Some(());
        }
        let tab = Tab::new(self, frame.clone());
        self.tabs.lock().insert(frame, tab.clone());
        *self.focused.lock() = None;
        let opener = self.tab_with(&fields.original_opener?)?;
        tab.state.lock().domains = opener.state.lock().domains.clone();
        opener.emit(Event::PopupOpened(tab));
        Some(())
    }

    fn context_destroyed(&self, frame: FrameId) -> Option<()> {
        let tab = self.tab_with(&frame)?;
        // Only the outermost frame is told of.
        let gone = tab.forget_frame(&frame);
        self.tabs.lock().retain(|known, _| !gone.contains(known));
        self.realms.lock().retain(|_, realm| realm.frame_and_origin.as_ref().is_none_or(|(at, _)| !gone.contains(at)));
        if frame == tab.id {
            *self.focused.lock() = None;
            tab.closed();
        } else {
            tab.forget_documents(|_, holder| gone.contains(holder));
            tab.emit(Event::FrameDetached { frame });
        }
        Some(())
    }

    fn learn_realm(&self, id: String, learn: impl FnOnce(&mut Realm)) -> Option<()> {
        let ((frame, origin), document) = {
            let mut realms = self.realms.lock();
            let realm = realms.entry(id).or_default();
            learn(realm);
            (realm.frame_and_origin.clone()?, realm.document.clone()?)
        };
        self.tab_with(&frame).map(|tab| tab.document_ready(frame, document, origin))
    }
}

#[async_trait]
impl Opener for Browser {
    fn is_connected(&self) -> bool {
        self.root.connection.is_open()
    }

    async fn open_page(&self) -> Result<Arc<dyn Page>> {
        // A tab behind another is hidden, and pages slow down or pause for that.
        Ok(self.open_tab("window").await?)
    }
}
