//! What a session has to say, by the stream that it belongs on.

use rmcp::{
    model::{
        ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, JsonRpcRequest, ProgressToken, RequestId,
        ServerJsonRpcMessage, ServerNotification,
    },
    service::OriginatingRequestId,
};
use std::{
    collections::{BTreeMap, VecDeque},
    str::FromStr,
    sync::Arc,
};
use tabwire_base::{Code, Error, Result};

/// The stream for whatever belongs to no request.
pub const COMMON: u64 = 0;
const MOST_EVENTS: usize = 256;
const MOST_OPEN: usize = 256;
/// Of the streams that have ended, as a client may have missed their ends.
const KEPT_STREAMS: usize = 32;
const KEPT_BYTES: usize = 4 << 20;

/// Marks a notification as part of that request's answer.
#[derive(Clone)]
pub struct During(pub RequestId);

/// A place in a stream: after that many events.
#[derive(Clone, Copy)]
pub struct EventId {
    pub stream: u64,
    pub count: usize,
}

impl std::fmt::Display for EventId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}-{}", self.stream, self.count)
    }
}

impl FromStr for EventId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read =
            |(stream, count): (&str, &str)| Some(Self { stream: stream.parse().ok()?, count: count.parse().ok()? });
        text.split_once('-').and_then(read).ok_or_else(unknown_event)
    }
}

pub fn unknown_event() -> Error {
    Error::bad_argument(
        "that Last-Event-ID is unknown, or too old",
        "check what the call did, then repeat it if need be",
    )
}

struct Event {
    json: Arc<str>,
    /// Nobody waits for it.
    is_notice: bool,
}

#[derive(Default)]
pub struct Stream {
    /// Set until it is answered or cancelled.
    request: Option<(RequestId, Option<ProgressToken>)>,
    events: VecDeque<Event>,
    /// How many came before those.
    dropped: usize,
    /// How many have gone to a reader.
    pub sent: usize,
    /// Counts readers. Only the latest reads.
    pub readers: u64,
    pub is_answered: bool,
    pub has_ended: bool,
}

impl Stream {
    pub fn count(&self) -> usize {
        self.dropped + self.events.len()
    }

    /// The first event that it still has after `count`, with its own count.
    pub fn after(&self, count: usize) -> Option<(usize, Arc<str>)> {
        let count = count.max(self.dropped);
        Some((count + 1, self.events.get(count - self.dropped)?.json.clone()))
    }

    pub fn drop_up_to(&mut self, count: usize) {
        self.dropped += self.events.drain(..count.saturating_sub(self.dropped)).count();
    }

    /// When it is full, what has been read goes first, and then the oldest notice. An answer or a question never does.
    fn push(&mut self, event: Event) {
        self.events.push_back(event);
        self.drop_up_to(self.count().saturating_sub(MOST_EVENTS).min(self.sent));
        if self.events.len() > MOST_EVENTS {
            self.events.iter().position(|event| event.is_notice).map(|at| self.events.remove(at));
        }
    }
}

pub struct Outbox {
    pub streams: BTreeMap<u64, Stream>,
    opened: u64,
}

impl Default for Outbox {
    fn default() -> Self {
        Self { streams: [(COMMON, Stream::default())].into(), opened: COMMON }
    }
}

impl Outbox {
    pub fn open(&mut self, request: &JsonRpcRequest<ClientRequest>) -> Result<u64> {
        if self.stream_of(|(id, _)| *id == request.id).is_some() {
            return Err(Error::bad_argument("a request with that id is under way", "give each its own"));
        }
        if self.streams.values().filter(|stream| stream.request.is_some()).count() >= MOST_OPEN {
            return Err(Error::new(Code::Busy, format!("{MOST_OPEN} requests are under way"), "wait for some to end"));
        }
        self.opened += 1;
        let request = Some((request.id.clone(), request.request.get_meta().get_progress_token()));
        self.streams.insert(self.opened, Stream { request, ..Stream::default() });
        Ok(self.opened)
    }

    /// For a session whose answers all wait on the common stream.
    pub fn require_read(&self) -> Result<()> {
        let unread = self.streams[&COMMON].events.iter().filter(|event| !event.is_notice).count();
        let full = || Error::new(Code::Busy, format!("{unread} answers have not been read"), "read the stream");
        (unread < MOST_EVENTS).then_some(()).ok_or_else(full)
    }

    pub fn push(&mut self, message: &ServerJsonRpcMessage, json: Arc<str>) {
        let answered = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let number = self.stream_of(|(id, progress)| match message {
            JsonRpcMessage::Request(request) => {
                request.request.extensions().get::<OriginatingRequestId>().is_some_and(|origin| origin.0 == *id)
            }
            JsonRpcMessage::Notification(notification) => match &notification.notification {
                ServerNotification::ProgressNotification(told) => {
                    Some(&told.params.progress_token) == progress.as_ref()
                }
                other => other.extensions().get::<During>().is_some_and(|during| during.0 == *id),
            },
            _ => answered == Some(id),
        });
        let stream = self.streams.entry(number.unwrap_or(COMMON)).or_default();
        stream.push(Event { json, is_notice: matches!(message, JsonRpcMessage::Notification(_)) });
        if let Some(id) = answered.filter(|_| number.is_some()) {
            stream.is_answered = true;
            self.end(id);
        }
    }

    pub fn end(&mut self, request: &RequestId) {
        self.make_room();
        for stream in self.streams.values_mut() {
            stream.has_ended |= stream.request.take_if(|(id, _)| id == request).is_some();
        }
    }

    /// Forgets the oldest streams that have ended. An answer that nobody has read yet stays longer.
    fn make_room(&mut self) {
        let (mut count, mut bytes) = (0, 0);
        let mut is_spare = |stream: &Stream| {
            (count, bytes) = (count + 1, bytes + stream.events.iter().map(|event| event.json.len()).sum::<usize>());
            count > MOST_OPEN || (stream.sent == stream.count() && (count > KEPT_STREAMS || bytes > KEPT_BYTES))
        };
        let spare = self.streams.iter().rev().filter(|(_, stream)| stream.has_ended && is_spare(stream));
        for number in spare.map(|(number, _)| *number).collect::<Vec<_>>() {
            self.streams.remove(&number);
        }
    }

    fn stream_of(&self, is_meant: impl Fn(&(RequestId, Option<ProgressToken>)) -> bool) -> Option<u64> {
        self.streams
            .iter()
            .find(|(_, stream)| stream.request.as_ref().is_some_and(&is_meant))
            .map(|(number, _)| *number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_reader_loses_notices_but_no_answer() {
        let mut stream = Stream::default();
        for number in 0..3 * MOST_EVENTS {
            stream.push(Event { json: number.to_string().into(), is_notice: number % 2 == 1 });
        }
        let read = std::iter::successors(stream.after(0), |(count, _)| stream.after(*count));
        let answers = (0..3 * MOST_EVENTS).step_by(2).map(|number| number.to_string());
        assert_eq!(read.map(|(_, json)| json.to_string()).collect::<Vec<_>>(), answers.collect::<Vec<_>>());
    }
}
