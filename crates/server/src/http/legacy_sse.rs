//! The transport of the first revision: one stream at `/sse`, and messages posted to `/messages`.

use super::{
    access::Access,
    body,
    events::{event_stream, plain_event},
    refusal::Refused,
};
use crate::{
    message::{request_id, typed},
    sessions::Delivery,
};
use axum::{
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tabwire_base::{Error, link::read_message};

pub async fn open(access: Access) -> Result<Response, Refused> {
    let hub = &access.hub;
    let visit = hub.sessions.open(&hub.engine, &hub.registry, access.for_session()?, Delivery::OneStream)?;
    // A client that was given only a URL has no other way to show its token again.
    let token = access.in_url.as_ref().map(|token| format!("/t/{}", token.trim())).unwrap_or_default();
    let opening = format!("event: endpoint\ndata: {token}/messages?sessionId={}\n\n", visit.id());
    Ok(event_stream(opening, vec![visit.read_all()], |_, json| plain_event(json)))
}

pub async fn post(access: Access, request: Request) -> Result<Response, Refused> {
    let missing = || Error::bad_argument("the URL has no sessionId", "post to the endpoint that /sse names");
    let visit = access.hub.sessions.visit(
        &access.parameter("sessionId").ok_or_else(missing)?,
        access.token(),
        Delivery::OneStream,
    )?;
    let (parts, body) = request.into_parts();
    let message = read_message(&mut body::read(&access.hub.engine, &parts.headers, body).await?)?;
    Ok(match async { visit.post(typed(&message)?).await }.await {
        Ok(_) => StatusCode::ACCEPTED.into_response(),
        Err(error) => Refused::from(error).answering(request_id(&message)),
    })
}
