//! Requests of the revision that has no sessions.

use super::{access::Access, refusal::Refused};
use crate::{mcp::Handler, sessions::Applicant};
use axum::{
    body::Body,
    extract::Request,
    http::request::Parts,
    response::{IntoResponse, Response},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;
use std::sync::Arc;

pub async fn serve(access: &Access, parts: Parts, message: Value) -> Result<Response, Refused> {
    let name = message["params"]["_meta"]["io.modelcontextprotocol/clientInfo"]["name"].as_str().unwrap_or_default();
    let Applicant { client, stay, ended } = access.by_name(name)?;
    let handler = Arc::new(Handler::new(&access.hub.engine, &access.hub.registry, client, stay)?);
    // The guards and the body's limit have been through it.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_legacy_session_mode(false)
        .with_stateless_protocol_metadata_required(true)
        .with_json_response(true)
        .with_cancellation_token(ended);
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);
    Ok(service.handle(Request::from_parts(parts, Body::from(message.to_string()))).await.into_response())
}
