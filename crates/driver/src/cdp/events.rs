//! Turning protocol events into the driver's own.

use super::{
    connection::Notification,
    script::{Exception, RemoteObject},
    setup::WORLD,
    tab::{Tab, World},
};
use crate::{Event, FrameId, Kind, Page, Request, RequestKind, Sent, Topic, event::TEXT_CHARS};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc};
use tabwire_base::text::clip;

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct PageFields {
    frame_id: FrameId,
    parent_frame_id: FrameId,
    frame: Frame,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    result: bool,
    backend_node_id: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Frame {
    pub id: FrameId,
    pub parent_id: Option<FrameId>,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
}

impl Frame {
    /// Its address, and whether it shows the browser's error page for that.
    fn place(&self) -> (String, bool) {
        let loaded = || (format!("{}{}", self.url, self.url_fragment), false);
        self.unreachable_url.clone().map_or_else(loaded, |url| (url, true))
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct NetworkFields {
    request_id: String,
    loader_id: String,
    frame_id: Option<FrameId>,
    #[serde(rename = "type")]
    kind: String,
    request: Outgoing,
    response: Incoming,
    error_text: String,
    canceled: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Outgoing {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
    has_post_data: bool,
    post_data: Option<String>,
}

impl Outgoing {
    fn sent(self) -> Option<Arc<Sent>> {
        let body = if self.has_post_data { self.post_data } else { Some(String::new()) };
        Sent::bounded(self.url, self.headers.into_iter().collect(), body)
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Incoming {
    status: u16,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct RuntimeFields {
    context: Context,
    execution_context_unique_id: String,
    execution_context_id: i64,
    #[serde(rename = "type")]
    level: String,
    args: Vec<RemoteObject>,
    exception_details: Option<Exception>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Context {
    id: i64,
    unique_id: String,
    origin: String,
    name: String,
    aux_data: ContextOwner,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct ContextOwner {
    frame_id: FrameId,
    is_default: bool,
}

impl Tab {
    pub fn receive(&self, event: &Notification) {
        // No action waits for a worker's requests.
        let is_from_worker = self.state.lock().workers.iter().any(|worker| &*worker.id == event.session);
        let translated = if is_from_worker { None } else { self.translate(event) };
        let (topic, frame) = translated.as_ref().and_then(Topic::of).unwrap_or((topic_of(event.method), None));
        translated.into_iter().for_each(|event| self.emit(event));
        self.audience.emit_raw(event.raw(topic, frame));
    }

    fn translate(&self, event: &Notification) -> Option<Event> {
        match event.method.split_once('.') {
            Some(("Page", "javascriptDialogOpening")) => event.params().map(Event::DialogOpened),
            Some(("Page", name)) => self.page_event(name, event),
            Some(("Network", name)) => network_event(name, event),
            Some(("Runtime", name)) => self.runtime_event(name, event),
            Some(("Input", "dragIntercepted")) => {
                self.state.lock().dragged = event.params::<Value>().and_then(|params| params.get("data").cloned());
                None
            }
            Some(("Inspector", "targetCrashed")) => {
                if event.session == &*self.session.id {
                    self.emit(Event::Crashed);
                }
                self.forget_worlds(|_, world| &*world.session.id == event.session);
                self.root.connection.abandon(event.session);
                None
            }
            _ => None,
        }
    }

    /// Gives up an attached tab that the user has taken to one of the browser's own pages.
    pub fn place_in_reach(&self, frame: &Frame) -> Option<(String, bool)> {
        let (browser, place) = (self.browser.upgrade()?, frame.place());
        if self.kind() != Kind::Attached || frame.parent_id.is_some() || place.1 || browser.is_for_agents(&place.0) {
            return Some(place);
        }
        self.root.tell("Target.detachFromTarget", json!({ "sessionId": self.session.id }));
        self.emit(Event::Closed);
        None
    }

    fn page_event(&self, name: &str, event: &Notification) -> Option<Event> {
        let fields: PageFields = event.params()?;
        let frame = fields.frame_id;
        Some(match name {
            "frameAttached" => {
                self.state.lock().frames.insert(frame.clone());
                Event::FrameAttached { frame, parent: fields.parent_frame_id }
            }
            // The other reason is a move to another process, which the frame survives.
            "frameDetached" if fields.reason == "remove" => {
                let mut state = self.state.lock();
                state.frames.remove(&frame);
                state.main_worlds.remove(&frame);
                Event::FrameDetached { frame }
            }
            "frameRequestedNavigation" if fields.disposition == "currentTab" => Event::NavigationRequested { frame },
            "frameRequestedNavigation" if fields.disposition != "download" => Event::PopupRequested,
            "frameStartedNavigating" if !fields.navigation_type.to_lowercase().ends_with("samedocument") => {
                Event::NavigationStarted { frame, url: fields.url }
            }
            "frameNavigated" => {
                // After a move to another process, the old one may be slow to say that its document is gone.
                self.forget_worlds(|_, world| world.frame == fields.frame.id && &*world.session.id != event.session);
                let (url, failed) = self.place_in_reach(&fields.frame)?;
                self.emit(Event::Navigated { frame: fields.frame.id, url, failed });
                // Such a page brings its frames back with no event. Waking surveys them.
                match (fields.kind.as_str(), self.key) {
                    ("BackForwardCacheRestore", Some(_)) => self.fall_asleep(),
                    ("BackForwardCacheRestore", None) => self.survey(&self.session),
                    _ => {}
                }
                return None;
            }
            "navigatedWithinDocument" => Event::UrlChanged { frame, url: fields.url },
            "frameStoppedLoading" => {
                if frame == self.state.lock().main_frame {
                    self.force_frame();
                }
                Event::LoadingStopped { frame }
            }
            "javascriptDialogClosed" => Event::DialogClosed { accepted: fields.result },
            "windowOpen" => Event::PopupRequested,
            "fileChooserOpened" => {
                self.state.lock().chooser = Some((frame, fields.backend_node_id));
                Event::ChooserOpened
            }
            _ => return None,
        })
    }

    fn runtime_event(&self, name: &str, event: &Notification) -> Option<Event> {
        let fields: RuntimeFields = event.params()?;
        match name {
            "executionContextCreated" => return self.context_created(fields.context, event.session),
            "executionContextDestroyed" => {
                self.forget_worlds(|document, _| **document == fields.execution_context_unique_id)
            }
            "executionContextsCleared" => self.forget_worlds(|_, world| &*world.session.id == event.session),
            "consoleAPICalled" => {
                let text = fields.args.iter().map(RemoteObject::text).collect::<Vec<_>>().join(" ");
                let frame = self.frame_of(event.session, fields.execution_context_id);
                return Some(Event::Logged { frame, level: fields.level, text: clip(&text, TEXT_CHARS).into() });
            }
            "exceptionThrown" => {
                let thrown = fields.exception_details?;
                let frame = self.frame_of(event.session, thrown.execution_context_id);
                return Some(Event::Threw { frame, text: thrown.message() });
            }
            _ => {}
        }
        None
    }

    /// The frame whose own world has that number.
    fn frame_of(&self, session: &str, context: i64) -> Option<FrameId> {
        let state = self.state.lock();
        let is_meant = |frame| state.main_worlds.get(frame).is_some_and(|(_, number)| *number == context);
        let found = state.worlds.values().find(|world| &*world.session.id == session && is_meant(&world.frame));
        found.map(|world| world.frame.clone())
    }

    fn context_created(&self, context: Context, session: &str) -> Option<Event> {
        let ContextOwner { frame_id: frame, is_default } = context.aux_data;
        let mut state = self.state.lock();
        if is_default {
            state.main_worlds.insert(frame, (context.unique_id, context.id));
            return None;
        }
        (context.name == WORLD && !context.origin.starts_with("chrome-extension:")).then(|| {
            let world =
                World { session: self.root.connection.session(session), frame: frame.clone(), context: context.id };
            state.worlds.insert(context.unique_id.as_str().into(), world);

            Event::DocumentReady { frame, document: context.unique_id.into(), origin: context.origin }
        })
    }
}

fn topic_of(method: &str) -> Topic {
    match method.strip_prefix("Network.") {
        None | Some("dataReceived" | "policyUpdated" | "resourceChangedPriority") => Topic::Other,
        Some("requestWillBeSent" | "webSocketCreated") => Topic::Request,
        Some("webSocketFrameSent" | "webSocketFrameReceived" | "eventSourceMessageReceived") => Topic::Stream,
        Some(_) => Topic::Traffic,
    }
}

fn network_event(name: &str, event: &Notification) -> Option<Event> {
    if !matches!(name, "requestWillBeSent" | "responseReceived" | "loadingFinished" | "loadingFailed") {
        return None;
    }
    let fields: NetworkFields = event.params()?;
    let request = fields.request_id;
    Some(match name {
        "requestWillBeSent" => Event::RequestStarted(Request {
            id: request,
            frame: fields.frame_id,
            method: fields.request.method.clone(),
            url: clip(&fields.request.url, TEXT_CHARS).into(),
            kind: match fields.kind.as_str() {
                "Document" => RequestKind::Document,
                // A worker's own script has no loader, and its end is told to the worker alone.
                "Script" | "Stylesheet" if !fields.loader_id.is_empty() => RequestKind::Code,
                "Fetch" | "XHR" => RequestKind::Data,
                _ => RequestKind::Other,
            },
            sent: matches!(&*fields.kind, "Document" | "Fetch" | "XHR").then(|| fields.request.sent()).flatten(),
        }),
        "responseReceived" => Event::Responded { request, status: fields.response.status },
        _ => Event::RequestEnded {
            request,
            failure: (name == "loadingFailed" && !fields.canceled).then_some(fields.error_text),
        },
    })
}
