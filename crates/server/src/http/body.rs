//! Reading a request's body, within the limits.

use super::{guard::text_of, refusal::Refused};
use axum::{
    body::{Body, HttpBody},
    http::{HeaderMap, StatusCode, header},
};
use futures_util::StreamExt;
use std::time::Duration;
use tabwire_base::{Code, Error, Result};
use tabwire_engine::Engine;
use tokio::time::timeout;

pub async fn read(engine: &Engine, headers: &HeaderMap, body: Body) -> Result<Vec<u8>, Refused> {
    let kind = text_of(headers, header::CONTENT_TYPE).and_then(|kind| kind.split(';').next()).unwrap_or_default();
    if !kind.trim().eq_ignore_ascii_case("application/json") {
        let error = Error::bad_argument("the body is not marked as JSON", "send Content-Type: application/json");
        return Err(Refused(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    let limits = &engine.settings().unwrap_or_default().http;
    let (most, patience) = (limits.body_bytes as usize, Duration::from_secs(limits.body_seconds.into()));
    let (mut promised, mut chunks, mut bytes) =
        (body.size_hint().lower() as usize, body.into_data_stream(), Vec::new());
    let reading = async {
        while promised <= most
            && let Some(chunk) = chunks.next().await
        {
            bytes.extend(chunk.map_err(|_| Error::bad_argument("the body broke off", "send it again"))?);
            promised = promised.max(bytes.len());
        }
        Ok::<_, Error>(())
    };
    let too_slow =
        |_| Error::new(Code::Timeout, format!("the body took over {} s", limits.body_seconds), "send it at once");
    timeout(patience, reading).await.map_err(too_slow)??;
    if promised > most {
        // A client whose sending is cut off shows that failure, and not the answer.
        tokio::spawn(timeout(patience, chunks.take_while(|chunk| std::future::ready(chunk.is_ok())).count()));
        let next = "send less, or raise body_bytes under [http] in config.toml";
        return Err(Error::new(Code::TooLarge, format!("the body is over {most} bytes"), next).into());
    }
    Ok(bytes)
}
