//! A session's messages as server-sent events.

use crate::sessions::{EventId, Reader};
use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use std::{convert::Infallible, time::Duration};
use tokio::time::timeout;

/// Lets tunnels see that a stream is in use, and the daemon that its reader has gone.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub fn plain_event(json: &str) -> String {
    format!("event: message\ndata: {json}\n\n")
}

/// It ends when all its readers have.
pub fn event_stream(opening: String, readers: Vec<Reader>, frame: fn(EventId, &str) -> String) -> Response {
    let events_of = |reader| {
        Box::pin(stream::unfold(reader, move |mut reader: Reader| async move {
            let text = match timeout(KEEP_ALIVE, reader.next()).await {
                Ok(event) => event.map(|(id, json)| frame(id, &json))?,
                Err(_) => ":\n\n".into(),
            };
            Some((text, reader))
        }))
    };
    let events = stream::iter([opening]).chain(stream::select_all(readers.into_iter().map(events_of)));
    let headers = [(header::CONTENT_TYPE.as_str(), "text/event-stream"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response()
}
