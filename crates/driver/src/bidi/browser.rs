//! One session's tabs, and routing events to them.

use super::{cookies, events::Fields, network::Traffic, script, tab::Tab};
use crate::{
    ContextId, Cookie, Driver, Event, Found, FrameId, Kind, Page, Scripts,
    connection::{Connection, Notification, Session, page_changed},
    failure,
    process::HEADLESS_VIEWPORT,
    socket::Socket,
};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::{collections::HashMap, path::PathBuf, sync::Arc};
use tabwire_base::Result;
use tokio::sync::OnceCell;

pub const OWN_CONTEXT: &str = "default";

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

pub struct Setup {
    pub kind: Kind,
    pub is_firefox: bool,
    pub has_set_viewport: bool,
    /// Unset: downloads go where the browser puts them.
    pub download_folder: Option<PathBuf>,
}

pub struct Browser {
    pub root: Session,
    pub setup: Setup,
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
    pub fn new(setup: Setup) -> Arc<Self> {
        let gone = if setup.kind.is_remote() { failure::link_ended() } else { failure::browser_ended() };
        let (tabs, realms, downloads, focused, interception) = Default::default();
        let root = Connection::without_sessions(gone).session("");
        Arc::new(Self { root, setup, tabs, realms, downloads, focused, interception })
    }

    pub fn over(mut socket: Socket, setup: Setup) -> Arc<Self> {
        socket.acknowledges = setup.is_firefox;
        let browser = Self::new(setup);
        let (receiver, closer) = (browser.clone(), browser.clone());
        socket.serve(&browser.root.connection, move |message| receiver.receive(message), move || closer.disconnected());
        browser
    }

    /// Makes a new session ready for tabs.
    pub async fn take_over(&self, scripts: Scripts) -> Result<()> {
        // One after the other, since they run in the order in which they were added.
        for script in script::preloads(scripts, self.setup.is_firefox) {
            self.root.run("script.addPreloadScript", script).await?;
        }
        let subscribed = self.root.run("session.subscribe", json!({ "events": EVENTS }));
        self.prepare(OWN_CONTEXT).await.and(subscribed.await)
    }

    async fn prepare(&self, context: &str) -> Result<()> {
        let downloads = self.setup.download_folder.as_ref().map(|folder| {
            let behavior = json!({ "type": "allowed", "destinationFolder": folder.to_string_lossy() });
            self.root
                .run("browser.setDownloadBehavior", json!({ "userContexts": [context], "downloadBehavior": behavior }))
        });
        let viewport = self.setup.has_set_viewport.then(|| {
            let size = json!({ "width": HEADLESS_VIEWPORT.0, "height": HEADLESS_VIEWPORT.1 });
            self.root.run("browsingContext.setViewport", json!({ "userContexts": [context], "viewport": size }))
        });
        try_join_all(downloads.into_iter().chain(viewport)).await.map(drop)
    }

    /// `kind` is `window` or `tab`.
    pub async fn open_tab(&self, kind: &str, context: &str) -> Result<Arc<Tab>> {
        let place = json!({ "type": kind, "background": kind == "tab", "userContext": context });
        let Fields { context, .. } = self.root.ask("browsingContext.create", place).await?;
        // The browser tells of a new context before it answers.
        self.tab_with(&context.unwrap_or_default()).ok_or_else(page_changed)
    }

    pub fn tab_with(&self, frame: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().get(frame).cloned()
    }

    pub fn disconnected(&self) {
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

    pub fn receive(self: &Arc<Self>, message: &mut [u8]) {
        if let Some(event) = self.root.connection.receive(message) {
            self.route(&event);
        }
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
                let name = (!self.setup.is_firefox).then(|| fields.realm.as_str().into());
                self.learn_realm(fields.realm, |realm| {
                    (realm.frame_and_origin, realm.document) = (place, realm.document.take().or(name))
                })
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
        // A subscription tells of those that are there already.
        let frame = fields.context.filter(|frame| self.tab_with(frame).is_none())?;
        if let Some(parent) = fields.parent {
            let tab = self.tab_with(&parent)?;
            self.tabs.lock().insert(frame.clone(), tab.clone());
            tab.state.lock().parents.insert(frame.clone(), parent.clone());
            tab.emit(Event::FrameAttached { frame, parent });
            return Some(());
        }
        let opener = fields.original_opener.and_then(|opener| self.tab_with(&opener));
        let tab = Tab::new(self, frame.clone(), fields.user_context);
        self.tabs.lock().insert(frame, tab.clone());
        *self.focused.lock() = None;
        let opener = opener?;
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

fn named(context: Option<&ContextId>) -> &str {
    context.map_or(OWN_CONTEXT, |context| context)
}

#[async_trait]
impl Driver for Browser {
    fn kind(&self) -> Kind {
        self.setup.kind
    }

    fn is_connected(&self) -> bool {
        self.root.connection.is_open()
    }

    async fn open_page(&self, context: Option<&ContextId>) -> Result<Arc<dyn Page>> {
        // A tab behind another is hidden, and pages slow down or pause for that.
        Ok(self.open_tab("window", named(context)).await?)
    }

    /// A session is nobody else's.
    async fn find_pages(&self, _: bool) -> Result<Found> {
        Ok(Found::default())
    }

    async fn open_context(&self) -> Result<ContextId> {
        let Fields { user_context, .. } = self.root.ask("browser.createUserContext", json!({})).await?;
        self.prepare(&user_context).await.map(|()| user_context.into())
    }

    fn close_context(&self, context: &ContextId) {
        self.root.tell("browser.removeUserContext", json!({ "userContext": context }));
    }

    async fn cookies(&self, context: Option<&ContextId>) -> Result<Vec<Cookie>> {
        cookies::read(&self.root, jar(context)).await
    }

    async fn set_cookie(&self, context: Option<&ContextId>, cookie: &Cookie) -> Result<()> {
        cookies::write(&self.root, jar(context), cookie).await
    }

    async fn leave(&self) {
        if self.setup.kind.is_remote() { self.disconnected() } else { self.root.tell("browser.close", json!({})) }
    }
}

fn jar(context: Option<&ContextId>) -> Value {
    json!({ "type": "storageKey", "userContext": named(context) })
}
