//! Streamable HTTP at `/mcp`.

use super::{
    access::Access,
    body,
    events::{event_stream, plain_event},
    guard::text_of,
    refusal::Refused,
    stateless,
};
use crate::{
    message::{is_opening, refusal, request_id, typed},
    sessions::{Delivery, EventId, Reader, Visit},
};
use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json, value::RawValue};
use std::time::Duration;
use tabwire_base::{Error, Result, link::read_message, text::quote};
use tokio::time::timeout;

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
/// A quicker answer goes as plain JSON, which clients read faster. A slower one goes as a stream that can be resumed.
const PLAIN_TIME: Duration = Duration::from_millis(200);
const MOST_IN_BATCH: usize = 64;

pub async fn post(access: Access, request: Request) -> Result<Response, Refused> {
    let (parts, body) = request.into_parts();
    let mut bytes = body::read(&access.hub.engine, &parts.headers, body).await?;
    // Only one revision has batches, and all later ones name themselves.
    if text_of(&parts.headers, VERSION).is_none_or(|version| version == ProtocolVersion::V_2025_03_26.as_str())
        && let Ok(batch) = serde_json::from_slice::<Vec<&RawValue>>(&bytes)
    {
        return Ok(serve_batch(&access, &parts.headers, &batch).await?);
    }
    let message = read_message(&mut bytes)?;
    let id = request_id(&message);
    drop(bytes);
    Ok(serve(&access, parts, message).await.unwrap_or_else(|refused| refused.answering(id)))
}

async fn serve(access: &Access, parts: Parts, message: Value) -> Result<Response, Refused> {
    let (hub, headers) = (&access.hub, &parts.headers);
    let is_newest = text_of(headers, VERSION).is_some_and(|version| version >= ProtocolVersion::V_2026_07_28.as_str());
    let is_self_contained = message.pointer("/params/_meta/io.modelcontextprotocol~1protocolVersion").is_some();
    if is_self_contained || (is_newest && message["method"] != "initialize" && !headers.contains_key(SESSION)) {
        return stateless::serve(access, parts, message).await;
    }
    let message = typed(&message)?;
    let is_opening = is_opening(&message);
    let visit = match is_opening {
        true => hub.sessions.open(&hub.engine, &hub.registry, access.for_session()?, Delivery::ByRequest)?,
        false => visit(access, headers)?,
    };
    let session = is_opening.then(|| [(SESSION, visit.id().to_owned())]);
    let Some(mut reader) = visit.post(message).await? else { return Ok(StatusCode::ACCEPTED.into_response()) };
    let takes_streams = accepts(headers, "text/event-stream");
    let plain_time = if takes_streams { PLAIN_TIME } else { Duration::MAX };
    if let Ok(Some(answer)) = timeout(plain_time, reader.take_answer(!takes_streams)).await {
        return Ok((session, [(header::CONTENT_TYPE, "application/json")], answer).into_response());
    }
    Ok((session, resumable(reader, headers)).into_response())
}

/// Each member is answered, or refused, by an event of its own.
async fn serve_batch(access: &Access, headers: &HeaderMap, batch: &[&RawValue]) -> Result<Response> {
    if !(1..=MOST_IN_BATCH).contains(&batch.len()) {
        let what = format!("the batch has {} messages", batch.len());
        return Err(Error::bad_argument(what, format!("give 1 to {MOST_IN_BATCH}")));
    }
    let (session, mut refusals, mut readers) = (visit(access, headers)?, String::new(), Vec::new());
    for member in batch {
        let message = read_message(&mut member.get().as_bytes().to_vec());
        let id = message.as_ref().ok().and_then(request_id);
        let posted = match message.and_then(|message| typed(&message)) {
            Ok(message) if is_opening(&message) => {
                Err(Error::bad_argument("initialize is in a batch", "send it alone"))
            }
            Ok(message) => session.clone().post(message).await,
            Err(error) => Err(error),
        };
        match posted {
            Ok(reader) => readers.extend(reader),
            Err(error) => refusals += &plain_event(&json!(refusal(id, &error)).to_string()),
        }
    }
    Ok(match refusals.is_empty() && readers.is_empty() {
        true => StatusCode::ACCEPTED.into_response(),
        false => event_stream(refusals, readers, |_, json| plain_event(json)),
    })
}

pub async fn get(access: Access, headers: HeaderMap) -> Result<Response, Refused> {
    require_session_era(&headers)?;
    if !accepts(&headers, "text/event-stream") {
        let error = Error::bad_argument("a GET gives a stream", "accept text/event-stream");
        return Err(Refused(StatusCode::NOT_ACCEPTABLE, error));
    }
    let last = text_of(&headers, "last-event-id").map(str::parse::<EventId>).transpose()?;
    // 204 tells a client not to come back for that stream.
    Ok(visit(&access, &headers)?
        .listen(last)?
        .map_or(StatusCode::NO_CONTENT.into_response(), |reader| resumable(reader, &headers)))
}

pub async fn delete(access: Access, headers: HeaderMap) -> Result<StatusCode, Refused> {
    require_session_era(&headers)?;
    access.hub.sessions.end(visit(&access, &headers)?.id());
    Ok(StatusCode::OK)
}

fn require_session_era(headers: &HeaderMap) -> Result<(), Refused> {
    let error = || Error::bad_argument("only POST works without a session", "POST to /mcp, or use /sse for legacy SSE");
    headers.contains_key(SESSION).then_some(()).ok_or_else(|| Refused(StatusCode::METHOD_NOT_ALLOWED, error()))
}

fn visit(access: &Access, headers: &HeaderMap) -> Result<Visit> {
    let is_known = |version: &&str| ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == *version);
    if let Some(version) = text_of(headers, VERSION).filter(|version| !is_known(version)) {
        let what = format!("the protocol version {} is unknown", quote(version, 30));
        return Err(Error::bad_argument(what, "give the one that initialize answered with"));
    }
    let missing = || Error::bad_argument("the request has no Mcp-Session-Id", "send initialize first");
    access.hub.sessions.visit(text_of(headers, SESSION).ok_or_else(missing)?, access.token(), Delivery::ByRequest)
}

fn accepts(headers: &HeaderMap, kind: &str) -> bool {
    headers.get_all(header::ACCEPT).iter().any(|value| value.to_str().is_ok_and(|kinds| kinds.contains(kind)))
}

/// It starts with an id, so that it can be resumed before its first message.
fn resumable(reader: Reader, headers: &HeaderMap) -> Response {
    // Older clients try to read empty data as JSON.
    let takes_empty_data =
        text_of(headers, VERSION).is_some_and(|version| version >= ProtocolVersion::V_2025_11_25.as_str());
    let opening =
        format!("id: {}\nretry: 1000\n{}\n", reader.position(), if takes_empty_data { "data: \n" } else { "" });
    event_stream(opening, vec![reader], |id, json| format!("id: {id}\n{}", plain_event(json)))
}
