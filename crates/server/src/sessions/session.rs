//! One session: its MCP connection, and the requests that come and go meanwhile.

use super::outbox::{COMMON, EventId, Outbox, unknown_event};
use crate::mcp::Handler;
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, pairing::random_word};
use tabwire_engine::Agent;
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

const QUEUED_MESSAGES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// Each request is answered on its own stream.
    ByRequest,
    /// All goes by one stream, with which the session ends.
    OneStream,
}

pub struct Session {
    pub id: String,
    pub token: Option<String>,
    pub delivery: Delivery,
    pub ended: CancellationToken,
    agent: Arc<Agent>,
    inbox: mpsc::Sender<Box<ClientJsonRpcMessage>>,
    outbox: watch::Sender<Outbox>,
    /// How many requests and streams are open, and when one last closed.
    visits: watch::Sender<(usize, Instant)>,
}

pub fn over() -> Error {
    Error::new(Code::NotFound, "that session has ended", "start another with initialize")
}

impl Session {
    /// The future serves it, and returns when it is over.
    pub fn start(
        handler: Handler,
        token: Option<String>,
        delivery: Delivery,
        ended: CancellationToken,
        grace_seconds: u32,
    ) -> (Visit, Arc<Self>, impl Future<Output = ()>) {
        let (inbox, incoming) = mpsc::channel(QUEUED_MESSAGES);
        let (outbox, visits) = (watch::Sender::default(), watch::Sender::new((0, Instant::now())));
        let agent = handler.agent().clone();
        let session = Arc::new(Self { id: random_word(), token, delivery, ended, agent, inbox, outbox, visits });
        let grace = Duration::from_secs(if delivery == Delivery::ByRequest { grace_seconds.into() } else { 0 });
        (Visit::new(session.clone()), session.clone(), session.serve(handler, incoming, grace))
    }

    async fn serve(
        self: Arc<Self>,
        handler: Handler,
        incoming: mpsc::Receiver<Box<ClientJsonRpcMessage>>,
        grace: Duration,
    ) {
        let serving = async {
            let wire = Wire { session: self.clone(), incoming };
            if let Ok(service) = Box::pin(handler.serve_with_ct(wire, self.ended.child_token())).await {
                let _ = service.waiting().await;
            }
        };
        let mut visits = self.visits.subscribe();
        let vanished = async {
            while visits.wait_for(|(open, _)| *open == 0).await.is_ok()
                && timeout(grace, visits.changed()).await.is_ok()
            {}
        };
        tokio::select! {
            () = serving => {}
            () = vanished => {}
        }
        self.ended.cancel();
    }

    /// Set while its client would lose nothing by its end but the id.
    pub fn spare_since(&self) -> Option<Instant> {
        let (open, since) = *self.visits.borrow();
        (open == 0 && !self.agent.has_stake()).then_some(since)
    }
}

struct Wire {
    session: Arc<Session>,
    incoming: mpsc::Receiver<Box<ClientJsonRpcMessage>>,
}

impl Transport<RoleServer> for Wire {
    type Error = serde_json::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), Self::Error>> + 'static {
        let push = |json: String| self.session.outbox.send_modify(|outbox| outbox.push(&message, json.into()));
        std::future::ready(serde_json::to_string(&message).map(push))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await.map(|message| *message)
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// An open request or stream. While there is one, the client has not vanished.
pub struct Visit(Arc<Session>);

impl Clone for Visit {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.0.visits.send_modify(|visits| *visits = (visits.0 - 1, Instant::now()));
    }
}

impl Visit {
    pub fn new(session: Arc<Session>) -> Self {
        session.visits.send_modify(|visits| visits.0 += 1);
        Self(session)
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Passes a message on. A request that has a stream of its own gets its reader.
    pub async fn post(self, message: ClientJsonRpcMessage) -> Result<Option<Reader>> {
        let session = self.0.clone();
        let place = session.inbox.reserve().await.map_err(|_| over())?;
        let mut stream = Ok(None);
        session.outbox.send_modify(|outbox| match &message {
            JsonRpcMessage::Request(request) if session.delivery == Delivery::ByRequest => {
                stream = outbox.open(request).map(Some);
            }
            JsonRpcMessage::Request(_) => stream = outbox.require_read().map(|()| None),
            JsonRpcMessage::Notification(told) => {
                if let ClientNotification::CancelledNotification(cancelled) = &told.notification {
                    cancelled.params.request_id.iter().for_each(|id| outbox.end(id));
                }
            }
            _ => {}
        });
        let reader = stream?.map(|stream| self.read_from(EventId { stream, count: 0 }));
        place.send(Box::new(message));
        Ok(reader)
    }

    /// Resumes the stream of `last`, or else opens the common one. Unset if that stream has no more to give.
    pub fn listen(self, last: Option<EventId>) -> Result<Option<Reader>> {
        let Some(last) = last else { return Ok(Some(self.read_all())) };
        let state = self.0.outbox.borrow().streams.get(&last.stream).map(|stream| (stream.count(), stream.has_ended));
        let (count, has_ended) = state.filter(|(count, _)| last.count <= *count).ok_or_else(unknown_event)?;
        Ok((!has_ended || last.count < count).then(|| self.read_from(last)))
    }

    /// The common stream, from what no reader has had.
    pub fn read_all(self) -> Reader {
        let count = self.0.outbox.borrow().streams.get(&COMMON).map_or(0, |stream| stream.sent);
        self.read_from(EventId { stream: COMMON, count })
    }

    fn read_from(self, position: EventId) -> Reader {
        let mut turn = 0;
        self.0.outbox.send_modify(|outbox| {
            if let Some(stream) = outbox.streams.get_mut(&position.stream) {
                stream.readers += 1;
                turn = stream.readers;
            }
        });
        Reader { changes: self.0.outbox.subscribe(), visit: self, position, turn }
    }
}

pub struct Reader {
    visit: Visit,
    changes: watch::Receiver<Outbox>,
    position: EventId,
    turn: u64,
}

impl Reader {
    pub fn position(&self) -> EventId {
        self.position
    }

    /// Returns once there is an event to read, or never will be. With `to_end`, only once the stream has ended.
    async fn await_news(&mut self, to_end: bool) {
        let (EventId { stream, count }, turn) = (self.position, self.turn);
        let has_news = |outbox: &Outbox| {
            let stream = outbox.streams.get(&stream);
            stream
                .is_none_or(|stream| stream.has_ended || stream.readers != turn || (!to_end && stream.count() > count))
        };
        self.visit.0.ended.run_until_cancelled(self.changes.wait_for(has_news)).await;
    }

    /// Unset at the stream's end, or once another reader has taken it over.
    pub async fn next(&mut self) -> Option<(EventId, Arc<str>)> {
        self.await_news(false).await;
        let (session, mut event) = (&self.visit.0, None);
        session.outbox.send_if_modified(|outbox| {
            if let Some(stream) =
                outbox.streams.get_mut(&self.position.stream).filter(|stream| stream.readers == self.turn)
            {
                event = stream.after(self.position.count).inspect(|(count, _)| stream.sent = *count);
                if session.delivery == Delivery::OneStream {
                    stream.drop_up_to(stream.sent);
                }
            }
            false
        });
        let (count, json) = event?;
        self.position.count = count;
        Some((self.position, json))
    }

    /// The answer, if it is all that the stream holds, or with `skips_rest` in any case. The stream is then forgotten.
    pub async fn take_answer(&mut self, skips_rest: bool) -> Option<String> {
        self.await_news(skips_rest).await;
        let (number, mut answer) = (self.position.stream, None);
        self.visit.0.outbox.send_if_modified(|outbox| {
            if outbox
                .streams
                .get(&number)
                .is_some_and(|stream| stream.is_answered && (skips_rest || stream.count() == 1))
            {
                answer = outbox.streams.remove(&number).and_then(|stream| stream.after(stream.count() - 1));
            }
            false
        });
        answer.map(|(_, json)| json.to_string())
    }
}
