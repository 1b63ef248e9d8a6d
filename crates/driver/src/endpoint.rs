//! HTTP requests to the endpoint of a browser that tabwire did not start.

use reqwest::{
    Client, Method,
    header::{CONTENT_TYPE, HeaderMap},
    redirect::Policy,
};
use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, settings::Endpoint, text::quote};

pub const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 4 << 20;

pub fn headers(endpoint: &Endpoint) -> Result<HeaderMap> {
    let pairs = endpoint.headers.iter().map(|(name, value)| Some((name.parse().ok()?, value.0.parse().ok()?)));
    let unfit = || Error::new(Code::BadSettings, "a header of the profile is unfit", "correct it in config.toml");
    pairs.collect::<Option<_>>().ok_or_else(unfit)
}

/// It names only the origin, since the rest may hold credentials.
pub fn out_of_reach(endpoint: &Endpoint, cause: &str) -> Error {
    let next = "ask the user to check it and its profile in config.toml, or use another browser";
    Error::new(Code::NoBrowser, format!("the endpoint {endpoint:?} {cause}"), next)
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The JSON answer from `path` below the endpoint.
pub async fn request(endpoint: &Endpoint, method: Method, path: &[&str], body: Option<Value>) -> Result<Value> {
    let failed = |error: reqwest::Error| {
        out_of_reach(endpoint, &format!("cannot be reached: {}", root_cause(&error.without_url())))
    };
    let mut url = endpoint.url.clone();
    url.path_segments_mut().map_err(|()| Error::internal("the endpoint has no path"))?.pop_if_empty().extend(path);
    let client = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_LIMIT);
    let mut request = client.build().map_err(failed)?.request(method, url).headers(headers(endpoint)?);
    if let Some(body) = body {
        request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
    }
    let (mut response, mut bytes) = (request.send().await.map_err(failed)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(failed)?.filter(|_| bytes.len() < MOST_BYTES) {
        bytes.extend(chunk);
    }
    let (status, answer) = (response.status(), serde_json::from_slice::<Value>(&bytes).unwrap_or_default());
    let reason = answer["value"]["message"].as_str().and_then(|message| message.lines().next());
    match reason {
        _ if status.is_success() && answer.is_object() => Ok(answer),
        _ if status.is_success() => Err(out_of_reach(endpoint, "gave no JSON, so it is some other server")),
        Some(reason) => Err(out_of_reach(endpoint, &format!("refused: {}", quote(reason, 300)))),
        None => Err(out_of_reach(endpoint, &format!("answered {status}"))),
    }
}
