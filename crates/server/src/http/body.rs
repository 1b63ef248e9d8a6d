//! Reading a request's one message, within the limits.

use super::{guard::text_of, refusal::Refused};
use axum::{
    body::{Body, HttpBody, to_bytes},
    http::{HeaderMap, StatusCode, header},
};
use rmcp::model::ClientJsonRpcMessage;
use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, link::read_message};
use tabwire_engine::Engine;
use tokio::time::timeout;

pub async fn read(engine: &Engine, headers: &HeaderMap, body: Body) -> Result<Value, Refused> {
    let kind = text_of(headers, header::CONTENT_TYPE).and_then(|kind| kind.split(';').next()).unwrap_or_default();
    if !kind.trim().eq_ignore_ascii_case("application/json") {
        let error = Error::bad_argument("the body is not marked as JSON", "send Content-Type: application/json");
        return Err(Refused(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    let limits = &engine.settings().unwrap_or_default().http;
    let too_large = || {
        let what = format!("the body is over {} bytes, or broke off", limits.body_bytes);
        Error::new(Code::TooLarge, what, "send less, or raise body_bytes under [http] in config.toml")
    };
    if body.size_hint().lower() > limits.body_bytes.into() {
        return Err(too_large().into());
    }
    let too_slow =
        |_| Error::new(Code::Timeout, format!("the body took over {} s", limits.body_seconds), "send it at once");
    let reading = timeout(Duration::from_secs(limits.body_seconds.into()), to_bytes(body, limits.body_bytes as usize));
    let bytes = reading.await.map_err(too_slow)?.map_err(|_| too_large())?;
    Ok(read_message(&mut Vec::from(bytes))?)
}

pub fn typed(message: Value) -> Result<ClientJsonRpcMessage> {
    serde_json::from_value(message)
        .map_err(|_| Error::bad_argument("the message is no JSON-RPC 2.0", "give jsonrpc, a method and an id"))
}
