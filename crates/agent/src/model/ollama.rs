//! Ollama drops the start of a prompt that is too long for its context, and with it the goal, and does not say so.

use serde_json::Value;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, text::grouped};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(5);
const ADVISED_CONTEXT: u64 = 16_384;

/// Only a loaded model has a context, so this follows its reply. A server that names none is believed.
pub async fn require_room(http: &reqwest::Client, server: &Url, model: &str, prompt_tokens: u64) -> Result<()> {
    // The estimate is low for JSON and for views.
    let needed = prompt_tokens * 5 / 4;
    let Some(context) = context_of(http, server, model).await.filter(|context| *context < needed) else {
        return Ok(());
    };
    let [context, tokens] = [context, needed].map(|count| grouped(count as usize));
    let what = format!("Ollama gives the model a context of {context} tokens, and the prompt has about {tokens}");
    let advised = needed.next_power_of_two().max(ADVISED_CONTEXT);
    Err(Error::new(Code::BadSettings, what, format!("have the user start it with OLLAMA_CONTEXT_LENGTH={advised}")))
}

async fn context_of(http: &reqwest::Client, server: &Url, model: &str) -> Option<u64> {
    let answer = http.get(server.join("api/ps").ok()?).timeout(PATIENCE).send().await.ok()?;
    let loaded: Value = serde_json::from_slice(&answer.bytes().await.ok()?).ok()?;
    let untagged = |name: &str| name.trim_start_matches("ollama::").trim_end_matches(":latest").to_lowercase();
    let is_it = |one: &&Value| one["name"].as_str().is_some_and(|name| untagged(name) == untagged(model));
    loaded["models"].as_array()?.iter().find(is_it)?["context_length"].as_u64().filter(|context| *context > 0)
}
