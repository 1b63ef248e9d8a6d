//! Turning protocol events into the driver's own.

use super::{
    browser::WORLD,
    connection::Notification,
    script::{Exception, RemoteObject},
    tab::{Tab, World},
};
use crate::{Event, FrameId, Request, RequestKind};
use serde::Deserialize;
use serde_json::Value;
use tabwire_base::text::clip;

/// Logs keep this much of each URL and message.
const TEXT_CHARS: usize = 2000;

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
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Frame {
    id: FrameId,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct NetworkFields {
    request_id: String,
    loader_id: String,
    frame_id: Option<FrameId>,
    #[serde(rename = "type")]
    kind: String,
    request: Exchange,
    response: Exchange,
    error_text: String,
    canceled: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Exchange {
    url: String,
    method: String,
    status: u16,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct RuntimeFields {
    context: Context,
    execution_context_unique_id: String,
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
        let translated = match event.method.split_once('.') {
            Some(("Page", "javascriptDialogOpening")) => event.params().map(Event::DialogOpened),
            Some(("Page", name)) => self.page_event(name, event),
            Some(("Network", name)) => network_event(name, event),
            Some(("Runtime", name)) => self.runtime_event(name, event),
            Some(("Input", "dragIntercepted")) => {
                self.state.lock().dragged = event.params::<Value>().map(|mut params| params["data"].take());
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
        };
        if let Some(event) = translated {
            self.emit(event);
        }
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
                let Frame { id, url, url_fragment, unreachable_url } = fields.frame;
                // After a move to another process, the old one may be slow to say that its document is gone.
                self.forget_worlds(|_, world| world.frame == id && &*world.session.id != event.session);
                Event::Navigated {
                    frame: id,
                    failed: unreachable_url.is_some(),
                    url: unreachable_url.unwrap_or(url + &url_fragment),
                }
            }
            "navigatedWithinDocument" => Event::UrlChanged { frame, url: fields.url },
            "frameStoppedLoading" => Event::LoadingStopped { frame },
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
                return Some(Event::Logged { level: fields.level, text: clip(&text, TEXT_CHARS).into() });
            }
            "exceptionThrown" => return Some(Event::Threw { text: fields.exception_details?.message() }),
            _ => {}
        }
        None
    }

    fn context_created(&self, context: Context, session: &str) -> Option<Event> {
        let ContextOwner { frame_id: frame, is_default } = context.aux_data;
        let mut state = self.state.lock();
        if is_default {
            state.main_worlds.insert(frame, (context.unique_id, context.id));
            return None;
        }
        (context.name == WORLD).then(|| {
            let world =
                World { session: self.root.connection.session(session), frame: frame.clone(), context: context.id };
            state.worlds.insert(context.unique_id.as_str().into(), world);
            Event::DocumentReady { frame, document: context.unique_id.into() }
        })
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
            method: fields.request.method,
            url: clip(&fields.request.url, TEXT_CHARS).into(),
            kind: match fields.kind.as_str() {
                "Document" => RequestKind::Document,
                // A worker's own script has no loader, and its end is told to the worker alone.
                "Script" | "Stylesheet" if !fields.loader_id.is_empty() => RequestKind::Code,
                "Fetch" | "XHR" => RequestKind::Data,
                _ => RequestKind::Other,
            },
        }),
        "responseReceived" => Event::Responded { request, status: fields.response.status },
        _ => Event::RequestEnded {
            request,
            failure: (name == "loadingFailed" && !fields.canceled).then_some(fields.error_text),
        },
    })
}
