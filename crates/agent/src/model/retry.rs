//! Which failures of a model's server are worth another try, and when.

use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, pairing::Secret, text::quote};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const QUOTED_CHARS: usize = 300;
const CHECK_BILLING: &str = "have the user check the account's billing and quota";
const CHECK_SETTINGS: &str = "have the user check the key, and [agent] in config.toml";

pub struct Setback {
    /// Its text goes on from the server's name.
    pub error: Error,
    pub may_pass: bool,
    /// What the server asked for.
    pub pause: Option<Duration>,
}

/// It doubles, less up to a quarter, so that tasks do not all come back at once.
pub fn backoff(retried: u8) -> Duration {
    (FIRST_PAUSE * (1 << retried.min(8))).min(LONGEST_BACKOFF).mul_f32(1.0 - fastrand::f32() / 4.0)
}

impl Setback {
    pub fn passing(what: impl Into<String>) -> Self {
        let error = Error::new(Code::RequestFailed, what, "try again later, or check base_url under [agent]");
        Self { error, may_pass: true, pause: None }
    }

    fn lasting(code: Code, what: impl Into<String>, next: &str) -> Self {
        Self { error: Error::new(code, what, next), may_pass: false, pause: None }
    }

    /// The library's own words are never passed on, as they may hold the whole request.
    pub fn of(error: &genai::Error, key: Option<&Secret>) -> Self {
        match error {
            genai::Error::HttpError { status, body, headers, .. } => {
                Self::of_status(status.as_u16(), headers, body, key)
            }
            genai::Error::WebStream { error, .. } => match error.downcast_ref() {
                Some(inner) => Self::of(inner, key),
                None => {
                    let cause = std::iter::successors(error.source(), |cause| cause.source()).last();
                    let cause = cause.map(|cause| format!(": {}", words(&cause.to_string(), key))).unwrap_or_default();
                    Self::passing(format!("gave no whole answer{cause}"))
                }
            },
            _ => Self::passing("gave an answer that cannot be read"),
        }
    }

    /// An error that came after the status 200.
    pub fn in_stream(error: &Value, key: Option<&Secret>) -> Self {
        let message = error.as_str().map_or_else(|| error.to_string(), Into::into);
        let what = format!("failed during its answer: {}", words(&message, key));
        let is_unfit = error["type"] == "invalid_request_error"
            || error["code"] == 400
            || matches!(error["code"].as_str(), Some("context_length_exceeded" | "invalid_prompt"));
        match is_used_up(error) {
            true => Self::lasting(Code::RequestFailed, what, CHECK_BILLING),
            false if is_unfit => Self::lasting(Code::RequestFailed, what, CHECK_SETTINGS),
            false => Self::passing(what),
        }
    }

    fn of_status(status: u16, headers: &HeaderMap, body: &str, key: Option<&Secret>) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let (error, what) = (&json["error"], format!("answered {status}: {}", words(body, key)));
        // Its words may repeat a part of the key. Gemini says so with the status 400.
        if status == 401 || items(&error["details"]).any(|detail| detail["reason"] == "API_KEY_INVALID") {
            let next = "have the user store the right one with `tabwire key set`";
            return Self::lasting(Code::BadCredential, "did not take the key", next);
        }
        if status == 402 || is_used_up(error) {
            return Self::lasting(Code::RequestFailed, what, CHECK_BILLING);
        }
        let mut setback = match status {
            408 | 409 | 429 | 500.. => Self::passing(what),
            _ => Self::lasting(Code::RequestFailed, what, CHECK_SETTINGS),
        };
        setback.may_pass = header("x-should-retry").and_then(|word| word.parse().ok()).unwrap_or(setback.may_pass);
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let mut details = items(&error["details"]);
        setback.pause = (header("retry-after-ms").and_then(seconds).map(|pause| pause / 1000))
            .or_else(|| header("retry-after").and_then(seconds))
            .or_else(|| details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)));
        setback
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Each provider gives this the status of a rate limit, but no pause helps.
fn is_used_up(error: &Value) -> bool {
    let mut violations = items(&error["details"]).flat_map(|detail| items(&detail["violations"]));
    error["type"] == "insufficient_quota"
        || error["code"] == "insufficient_quota"
        || error["details"]["error_code"] == "enforced_spend_limit_reached"
        || violations.any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
}

/// The server's message, without the key.
fn words(body: &str, key: Option<&Secret>) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let message = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
    quote(&super::key::hide(message.unwrap_or(body), key), QUOTED_CHARS)
}
