//! The transport of the first revision: one stream at `/sse`, and messages posted to `/messages`.

use super::{access::Access, body, refusal::Refused, streamable::event_stream};
use crate::sessions::Delivery;
use axum::{extract::Request, http::StatusCode, response::Response};
use tabwire_base::Error;

pub async fn open(access: Access) -> Result<Response, Refused> {
    let hub = &access.hub;
    let visit = hub.sessions.open(&hub.engine, &hub.registry, access.for_session()?, Delivery::OneStream)?;
    // A client that was given only a URL has no other way to show its token again.
    let token = access.in_url.as_ref().map(|token| format!("/t/{}", token.trim())).unwrap_or_default();
    let opening = format!("event: endpoint\ndata: {token}/messages?sessionId={}\n\n", visit.id());
    Ok(event_stream(opening, visit.read_all(), |_, json| format!("event: message\ndata: {json}\n\n")))
}

pub async fn post(access: Access, request: Request) -> Result<StatusCode, Refused> {
    let missing = || Error::bad_argument("the URL has no sessionId", "post to the endpoint that /sse names");
    let visit = access.hub.sessions.visit(
        &access.parameter("sessionId").ok_or_else(missing)?,
        access.token(),
        Delivery::OneStream,
    )?;
    let (parts, body) = request.into_parts();
    visit.post(body::typed(body::read(&access.hub.engine, &parts.headers, body).await?)?).await?;
    Ok(StatusCode::ACCEPTED)
}
