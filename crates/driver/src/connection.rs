//! Commands, replies and events over any transport. CDP and WebDriver BiDi frame them alike.

use crate::{FrameId, RawEvent, Topic};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, value::RawValue};
use std::{collections::HashMap, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    text::{quote, repair_surrogates},
};
use tokio::sync::oneshot;

/// Empty for the browser itself.
pub type SessionId = Arc<str>;

/// Takes a command to the browser. False once that has gone.
pub type Transport = Box<dyn Fn(Vec<u8>) -> bool + Send>;

type OnReply = Box<dyn FnOnce(Result<Box<RawValue>>) + Send>;

pub struct Connection {
    pending: Mutex<Pending>,
    /// What commands fail with while there is no transport.
    gone: Error,
    /// Otherwise a session only groups the commands that are abandoned together.
    names_sessions: bool,
}

#[derive(Default)]
struct Pending {
    transport: Option<Transport>,
    last_id: u32,
    replies: HashMap<u32, (SessionId, OnReply)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Command<'a> {
    id: u32,
    method: &'a str,
    params: Value,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u32>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
    #[serde(default)]
    message: String,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(default)]
    session_id: &'a str,
}

/// What is left to read of a reply that has no known form.
#[derive(Deserialize)]
struct Numbered {
    id: u32,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Refusal {
    /// BiDi gives the message beside it.
    Code(String),
    Described {
        message: String,
        /// Set if it is the extension that refuses.
        own: Option<Error>,
    },
}

pub struct Notification<'a> {
    pub session: &'a str,
    pub method: &'a str,
    params: &'a str,
}

impl Notification<'_> {
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params).ok()
    }

    pub fn raw(&self, topic: Topic, frame: Option<FrameId>) -> RawEvent<'_> {
        RawEvent { session: self.session, method: self.method, params: self.params, frame, topic }
    }
}

impl Connection {
    pub fn new(gone: Error) -> Arc<Self> {
        Arc::new(Self { pending: Mutex::default(), gone, names_sessions: true })
    }

    pub fn without_sessions(gone: Error) -> Arc<Self> {
        Arc::new(Self { pending: Mutex::default(), gone, names_sessions: false })
    }

    pub fn open(&self, transport: Transport) {
        self.pending.lock().transport = Some(transport);
    }

    pub fn session(self: &Arc<Self>, id: &str) -> Session {
        Session { connection: self.clone(), id: id.into() }
    }

    /// Settles a reply, or hands back an event.
    pub fn receive<'a>(&self, message: &'a mut [u8]) -> Option<Notification<'a>> {
        repair_surrogates(message);
        let message = Some(&*message).filter(|message| message.trim_ascii_start().starts_with(b"{"))?;
        let Ok(incoming) = serde_json::from_slice::<Incoming>(message) else {
            let Numbered { id } = serde_json::from_slice(message).ok()?;
            self.settle(id, Err(refused("something that cannot be read")));
            return None;
        };
        let Some(id) = incoming.id else {
            return Some(Notification {
                session: incoming.session_id,
                method: incoming.method?,
                params: incoming.params.map_or("{}", RawValue::get),
            });
        };
        let reply = match incoming.error {
            Some(Refusal::Code(code)) => Err(refused(&format!("{code}: {}", incoming.message))),
            Some(Refusal::Described { message, own }) => Err(own.unwrap_or_else(|| refused(&message))),
            None => incoming.result.ok_or_else(|| refused("nothing")),
        };
        self.settle(id, reply);
        None
    }

    fn settle(&self, id: u32, reply: Result<Box<RawValue>>) {
        let waiting = self.pending.lock().replies.remove(&id);
        if let Some((_, on_reply)) = waiting {
            on_reply(reply);
        }
    }

    /// The number of the latest command that has no reply yet.
    pub(crate) fn last_unanswered(&self) -> Option<u32> {
        self.pending.lock().replies.keys().max().copied()
    }

    /// Fails the commands that a session will never answer.
    pub fn abandon(&self, session: &str) {
        self.fail(|owner| owner == session, &page_changed());
    }

    pub fn close(&self) {
        self.pending.lock().transport = None;
        self.fail(|_| true, &self.gone);
    }

    fn fail(&self, is_lost: impl Fn(&str) -> bool, error: &Error) {
        let lost: Vec<_> = self.pending.lock().replies.extract_if(|_, (owner, _)| is_lost(owner)).collect();
        lost.into_iter().for_each(|(_, (_, on_reply))| on_reply(Err(error.clone())));
    }

    pub fn is_open(&self) -> bool {
        self.pending.lock().transport.is_some()
    }
}

/// The browser, a tab, or a frame in a process of its own.
#[derive(Clone)]
pub struct Session {
    pub connection: Arc<Connection>,
    pub id: SessionId,
}

impl Session {
    /// Another session of the same connection.
    #[must_use]
    pub fn sibling(&self, id: &str) -> Self {
        self.connection.session(id)
    }

    /// Sends at once, so that commands keep their order however their replies are awaited.
    pub fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> impl Future<Output = Result<T>> + use<T> {
        let (sender, reply) = oneshot::channel();
        self.send(method, params, Box::new(|reply| drop(sender.send(reply))));
        async move { parse(reply.await.map_err(Error::internal)?) }
    }

    /// `then` takes the reply in its place among the events.
    pub fn ask_then<T: DeserializeOwned, F: FnOnce(T) + Send + 'static>(
        &self,
        method: &str,
        params: Value,
        then: F,
    ) -> impl Future<Output = Result<()>> + use<T, F> {
        let (sender, done) = oneshot::channel();
        self.send(method, params, Box::new(|reply| drop(sender.send(parse(reply).map(then)))));
        async move { done.await.map_err(Error::internal)? }
    }

    fn send(&self, method: &str, params: Value, on_reply: OnReply) {
        let mut pending = self.connection.pending.lock();
        pending.last_id = pending.last_id % i32::MAX as u32 + 1;
        let id = pending.last_id;
        let session_id = if self.connection.names_sessions { &*self.id } else { "" };
        if let Some(transport) = &pending.transport
            && serde_json::to_vec(&Command { id, method, params, session_id }).is_ok_and(transport)
        {
            pending.replies.insert(id, (self.id.clone(), on_reply));
        } else {
            drop(pending);
            on_reply(Err(self.connection.gone.clone()));
        }
    }

    /// For commands whose reply only says that they are done.
    pub fn run(&self, method: &str, params: Value) -> impl Future<Output = Result<()>> + use<> {
        let reply = self.ask::<IgnoredAny>(method, params);
        async move { reply.await.map(drop) }
    }

    /// For commands whose outcome changes nothing for the caller.
    pub fn tell(&self, method: &str, params: Value) {
        drop(self.run(method, params));
    }
}

fn parse<T: DeserializeOwned>(reply: Result<Box<RawValue>>) -> Result<T> {
    serde_json::from_str(reply?.get()).map_err(|error| refused(&error.to_string()))
}

pub fn page_changed() -> Error {
    Error::new(Code::PageChanged, "the page changed during the call", "take a browser_snapshot to see it now")
}

fn refused(message: &str) -> Error {
    const DOCUMENT_GONE: [&str; 12] = [
        "context was destroyed",
        "Cannot find context",
        "uniqueContextId not found",
        "navigated or closed",
        "Session with given id not found",
        "Not attached to an active page",
        "Promise was collected",
        "no such frame",
        "no such handle",
        "no such node",
        "destroyed before query",
        "Failed to dispatch event",
    ];
    if DOCUMENT_GONE.iter().any(|sign| message.contains(sign)) {
        return page_changed();
    }
    Error::new(
        Code::BrowserError,
        format!("the browser answered {}", quote(message, 300)),
        "try again, or reload the page",
    )
}
