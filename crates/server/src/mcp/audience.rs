//! An MCP client as the audience of its call: what the call tells it and asks it, in the protocol's terms.

use super::{Context, is_newest};
use crate::sessions::During;
use parking_lot::Mutex;
use rmcp::model::{
    CancelledNotificationParam, ClientCapabilities, ClientResult, CreateMessageResult, ElicitResult, InputRequest,
    LoggingLevel, LoggingMessageNotification, LoggingMessageNotificationParam, ServerNotification, ServerRequest,
};
use scopeguard::ScopeGuard;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    audience::{Answering, Audience, Inquiry, Level, Log, Progress, Service},
};
use tokio::sync::{mpsc, oneshot};

const QUEUED_EVENTS: usize = 64;
/// Where each question means repeating the request, clients give up after about ten.
const MOST_ROUNDS: usize = 6;

pub enum Event {
    Progress(Progress),
    Log(Log),
    /// The call will take long, and the client has the tasks extension.
    Length,
    Question(String, Box<Question>),
}

pub struct Question {
    pub request: InputRequest,
    answer: oneshot::Sender<Result<Value>>,
}

pub struct Waiting {
    events: mpsc::Sender<Event>,
    services: [Option<Service>; 2],
    has_tasks: bool,
    asks_by_answer: bool,
    /// One that the call asked for in vain.
    missed: Mutex<Option<Service>>,
}

impl Waiting {
    pub fn new(context: &Context) -> (Arc<Self>, mpsc::Receiver<Event>) {
        let capabilities = context.client_capabilities().unwrap_or_default();
        let (has_tasks, asks_by_answer) = (capabilities.supports_tasks(), is_newest(context));
        let ClientCapabilities { sampling, elicitation, .. } = capabilities;
        let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let services = [sampling.map(|_| Service::Sampling), has_forms.then_some(Service::Elicitation)];
        let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
        (Arc::new(Self { events, services, has_tasks, asks_by_answer, missed: Mutex::default() }), receiver)
    }

    pub fn missed(&self) -> Option<ClientCapabilities> {
        serde_json::from_value(json!({ (*self.missed.lock())?.to_string(): {} })).ok()
    }
}

impl Audience for Waiting {
    fn progress(&self, progress: Progress) {
        let _ = self.events.try_send(Event::Progress(progress));
    }

    fn log(&self, log: Log) {
        let _ = self.events.try_send(Event::Log(log));
    }

    fn is_patient(&self) -> bool {
        self.has_tasks
    }

    fn foretell_length(&self) {
        self.has_tasks.then(|| self.events.try_send(Event::Length));
    }

    fn most_questions(&self) -> usize {
        if self.asks_by_answer && !self.has_tasks { MOST_ROUNDS } else { usize::MAX }
    }

    fn has(&self, service: Service) -> bool {
        self.services.contains(&Some(service))
    }

    fn ask(&self, Inquiry { key, service, params }: Inquiry) -> Answering {
        let (events, is_there) = (self.events.clone(), self.has(service));
        if !is_there {
            *self.missed.lock() = Some(service);
        }
        Box::pin(async move {
            is_there.then_some(()).ok_or_else(|| service.missing())?;
            let method = if service == Service::Sampling { "sampling/createMessage" } else { "elicitation/create" };
            let request = serde_json::from_value(json!({ "method": method, "params": params }));
            let request = request
                .map_err(|_| Error::bad_argument(format!("those are not the params of {method}"), "see MCP's"))?;
            let (answer, answered) = oneshot::channel();
            let _ = events.send(Event::Question(key, Box::new(Question { request, answer }))).await;
            answered.await.map_err(|_| Error::new(Code::Cancelled, "the call ended before its answer", "ask again"))?
        })
    }
}

/// The client's own words stay with it, as they may tell of its model or its account.
fn unanswered() -> Error {
    Error::new(Code::Denied, "the client gave no answer", "do without it")
}

impl Question {
    /// False once whoever asked has given up.
    pub fn is_open(&self) -> bool {
        !self.answer.is_closed()
    }

    /// Gives it back while it is open, unless `response` is a fit answer.
    pub fn settle(self, response: Option<Value>) -> Option<Self> {
        let is_fit = |response: &Value| match self.request {
            InputRequest::CreateMessage(_) => CreateMessageResult::deserialize(response).is_ok(),
            _ => ElicitResult::deserialize(response).is_ok(),
        };
        let Some(response) = response.filter(is_fit) else { return self.is_open().then_some(self) };
        let _ = self.answer.send(Ok(response));
        None
    }

    /// For the revisions in which a server makes requests.
    pub async fn put_to(mut self, context: &Context) {
        let request = match self.request.clone() {
            InputRequest::CreateMessage(request) => ServerRequest::CreateMessageRequest(request),
            InputRequest::Elicitation(request) => ServerRequest::ElicitRequest(request),
            _ => return,
        };
        let result = tokio::select! {
            result = answer_to(request, context) => result.and_then(|result| serde_json::to_value(result).ok()),
            () = self.answer.closed() => None,
        };
        self.settle(result).map(|unsettled| unsettled.answer.send(Err(unanswered())));
    }
}

/// If this is dropped, the client is told, so that it takes its form away or stops its model.
pub async fn answer_to(request: ServerRequest, context: &Context) -> Option<ClientResult> {
    let handle = context.peer.send_cancellable_request(request, Default::default()).await.ok()?;
    let withdrawal = scopeguard::guard((context.peer.clone(), handle.id.clone()), |(peer, id)| {
        tokio::spawn(async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await });
    });
    let result = handle.await_response().await;
    ScopeGuard::into_inner(withdrawal);
    result.ok()
}

pub async fn tell(context: &Context, Log { level, source, text }: Log, least: Option<LoggingLevel>) {
    let level = match level {
        Level::Debug => LoggingLevel::Debug,
        Level::Info => LoggingLevel::Info,
        Level::Warning => LoggingLevel::Warning,
        Level::Error => LoggingLevel::Error,
    };
    if least.is_some_and(|least| level as u8 >= least as u8) {
        let mut notice = LoggingMessageNotification::new(
            LoggingMessageNotificationParam::new(level, text.into()).with_logger(source),
        );
        notice.extensions.insert(During(context.id.clone()));
        let _ = context.peer.send_notification(ServerNotification::LoggingMessageNotification(notice)).await;
    }
}
