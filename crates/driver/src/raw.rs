//! The browser's own protocol, for the developer tools alone.

use crate::{DocumentId, Event, FrameId, Session, failure::not_fetched};
use async_trait::async_trait;
use serde_json::Value;
use std::path::Path;
use tabwire_base::Result;

/// Told once the driver has set a session up, and before a new frame runs its first script.
pub const SESSION_READY: &str = "Tabwire.sessionReady";
/// The same for a worker.
pub const WORKER_READY: &str = "Tabwire.workerReady";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Cdp,
    Bidi,
}

/// An event as the browser sent it.
pub struct RawEvent<'a> {
    pub session: &'a str,
    pub method: &'a str,
    /// JSON text.
    pub params: &'a str,
    /// Unset if the driver cannot tell.
    pub frame: Option<FrameId>,
    pub topic: Topic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// An exception, or a message at the level of errors.
    Fault,
    Message,
    /// The start of a request.
    Request,
    /// All else about requests.
    Traffic,
    /// A message on a socket or an event stream.
    Stream,
    /// A session has been set up.
    Session,
    Other,
}

impl Topic {
    /// The topic and the frame of an event that the driver has translated.
    pub(crate) fn of(event: &Event) -> Option<(Self, Option<FrameId>)> {
        match event {
            Event::Threw { frame, .. } => Some((Self::Fault, frame.clone())),
            Event::Logged { frame, level, .. } if level == "error" => Some((Self::Fault, frame.clone())),
            Event::Logged { frame, .. } => Some((Self::Message, frame.clone())),
            Event::RequestStarted(request) => Some((Self::Request, request.frame.clone())),
            _ => None,
        }
    }
}

/// Where the scripts of one document run.
pub struct Realm {
    pub session: Session,
    pub frame: FrameId,
    /// The numbers of its execution contexts. BiDi has none.
    pub isolated: i64,
    pub main: i64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Throttle {
    pub is_offline: bool,
    pub latency_ms: f64,
    /// In bytes a second. Negative: no limit.
    pub down: f64,
    pub up: f64,
}

#[async_trait]
pub trait Raw: Send + Sync {
    fn protocol(&self) -> Protocol;
    fn tab_session(&self) -> Session;
    fn browser_session(&self) -> Session;
    /// The id of the tab's cookies and permissions. Unset for Chromium's own.
    fn context(&self) -> Option<String>;
    /// The tab's own first, then those of its frames in other processes.
    fn sessions(&self) -> Vec<Session>;
    /// Each with the address of its script.
    fn workers(&self) -> Vec<(Session, String)>;
    /// The frames that a session speaks for.
    fn frames_of(&self, session: &str) -> Vec<FrameId>;
    fn realm(&self, document: &DocumentId) -> Result<Realm>;
    /// Awaits `function(argument)` in the isolated world, and returns the text that it gives.
    async fn run(&self, document: &DocumentId, function: &str, argument: Value) -> Result<String>;
    /// Saves what is at `url` itself: a redirect fails. Only Chromium's protocol can.
    async fn load(&self, url: &str, _: &Path, _with_cookies: bool) -> Result<()> {
        Err(not_fetched(url, "no way to load it"))
    }
    /// Takes effect with the next command. The domain lists stay in force.
    fn throttle(&self, throttle: Option<Throttle>);
    /// For a viewport that is shown smaller than it is, since the browser takes points in the window.
    fn scale_input(&self, _: Option<f64>) {}
    /// Brings back the size that the tab had before any emulation.
    fn restore_viewport(&self);
}
