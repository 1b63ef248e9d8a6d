//! Commands, replies and events over any transport.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, value::RawValue};
use std::{
    collections::HashMap,
    sync::{Arc, mpsc},
};
use tabwire_base::{
    Code, Error, Result,
    text::{quote, repair_surrogates},
};
use tokio::sync::oneshot;

/// Empty for the browser itself.
pub type SessionId = Arc<str>;

type ReplySender = oneshot::Sender<Result<Box<RawValue>>>;

pub struct Connection {
    outgoing: mpsc::Sender<Vec<u8>>,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    last_id: u32,
    replies: HashMap<u32, (SessionId, ReplySender)>,
    is_closed: bool,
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
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(default)]
    session_id: &'a str,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

pub struct Notification<'a> {
    pub session: &'a str,
    pub method: &'a str,
    params: &'a RawValue,
}

impl Notification<'_> {
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

impl Connection {
    pub fn new(outgoing: mpsc::Sender<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self { outgoing, pending: Mutex::default() })
    }

    pub fn session(self: &Arc<Self>, id: &str) -> Session {
        Session { connection: self.clone(), id: id.into() }
    }

    /// Settles a reply, or hands back an event.
    pub fn receive<'a>(&self, message: &'a mut [u8]) -> Option<Notification<'a>> {
        repair_surrogates(message);
        let incoming: Incoming = serde_json::from_slice(message).ok()?;
        let Some(id) = incoming.id else {
            return Some(Notification {
                session: incoming.session_id,
                method: incoming.method?,
                params: incoming.params?,
            });
        };
        let (_, reply) = self.pending.lock().replies.remove(&id)?;
        let _ = reply.send(
            incoming.result.ok_or_else(|| refused(&incoming.error.map(|error| error.message).unwrap_or_default())),
        );
        None
    }

    /// Fails the commands that a session will never answer.
    pub fn abandon(&self, session: &str) {
        for (_, (_, reply)) in self.pending.lock().replies.extract_if(|_, (owner, _)| &**owner == session) {
            let _ = reply.send(Err(page_changed()));
        }
    }

    pub fn close(&self) {
        *self.pending.lock() = Pending { is_closed: true, ..Pending::default() };
    }

    pub fn is_open(&self) -> bool {
        !self.pending.lock().is_closed
    }
}

/// The browser, a tab, or a frame in a process of its own.
#[derive(Clone)]
pub struct Session {
    pub connection: Arc<Connection>,
    pub id: SessionId,
}

impl Session {
    /// Sends at once, so that commands keep their order however their replies are awaited.
    pub fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> impl Future<Output = Result<T>> + use<T> {
        let (sender, reply) = oneshot::channel();
        let mut pending = self.connection.pending.lock();
        pending.last_id = pending.last_id % i32::MAX as u32 + 1;
        let id = pending.last_id;
        if !pending.is_closed
            && let Ok(command) = serde_json::to_vec(&Command { id, method, params, session_id: &self.id })
            && self.connection.outgoing.send(command).is_ok()
        {
            pending.replies.insert(id, (self.id.clone(), sender));
        }
        drop(pending);
        async move {
            let gone =
                |_| Error::new(Code::TabClosed, "the browser has ended", "call browser_navigate to start it again");
            serde_json::from_str(reply.await.map_err(gone)??.get()).map_err(|error| refused(&error.to_string()))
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

pub fn page_changed() -> Error {
    Error::new(Code::PageChanged, "the page changed during the call", "take a browser_snapshot to see it now")
}

fn refused(message: &str) -> Error {
    const DOCUMENT_GONE: [&str; 7] = [
        "context was destroyed",
        "Cannot find context",
        "uniqueContextId not found",
        "navigated or closed",
        "Session with given id not found",
        "Not attached to an active page",
        "Promise was collected",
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
