//! Which failures of a model's server are worth another try, and when.

use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, pairing::Secret, text::quote};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const QUOTED_CHARS: usize = 300;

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
            // This is all that is left of Gemini's reply to a prompt that it blocks.
            genai::Error::ChatResponse { body, .. } if body.get("finishReason").is_some() => {
                Self::lasting(Code::Denied, "refused the prompt", "reword the goal, or use another model")
            }
            genai::Error::ChatResponse { body, .. } => {
                Self::passing(format!("failed during its answer: {}", words(&body.to_string(), key)))
            }
            _ => Self::passing("gave an answer that cannot be read"),
        }
    }

    fn of_status(status: u16, headers: &HeaderMap, body: &str, key: Option<&Secret>) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let what = format!("answered {status}: {}", words(body, key));
        let mut setback = match status {
            // Its words may repeat a part of the key.
            401 => {
                let next = "have the user store the right one with `tabwire key set`";
                return Self::lasting(Code::BadCredential, "did not take the key", next);
            }
            429 if json["error"]["code"] == "insufficient_quota" => {
                Self::lasting(Code::RequestFailed, what, "have the user check the account's billing")
            }
            408 | 409 | 429 | 500.. => Self::passing(what),
            _ => Self::lasting(Code::RequestFailed, what, "have the user check the key, and [agent] in config.toml"),
        };
        setback.may_pass = header("x-should-retry").and_then(|word| word.parse().ok()).unwrap_or(setback.may_pass);
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let mut details = json["error"]["details"].as_array().into_iter().flatten();
        setback.pause = (header("retry-after-ms").and_then(seconds).map(|pause| pause / 1000))
            .or_else(|| header("retry-after").and_then(seconds))
            .or_else(|| details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)));
        setback
    }
}

/// The server's message, without the key.
fn words(body: &str, key: Option<&Secret>) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let message = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
    quote(&super::key::hide(message.unwrap_or(body), key), QUOTED_CHARS)
}
