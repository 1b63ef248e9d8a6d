//! A model behind an HTTP API.

use super::{
    Address, Offer, Prompt, REPLY_TOKENS, Reply, Tokens, client_for,
    frames::Frames,
    key, ollama,
    retry::{Setback, backoff},
};
use futures_util::StreamExt;
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{
        CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatRole, ChatStreamEvent, StopReason, StreamEnd, Tool,
    },
    resolver::{AuthData, Endpoint},
};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Error, Result,
    audience::{Audience, Progress},
    pairing::Secret,
    settings::AgentSettings,
};

/// A server that asks for a longer pause is given up on.
const LONGEST_PAUSE: Duration = Duration::from_secs(65);

pub struct Provider {
    client: Client,
    http: reqwest::Client,
    address: Address,
    key: Option<Secret>,
    retries: u8,
}

impl Provider {
    pub async fn open(address: Address, settings: &AgentSettings) -> Result<Self> {
        let key = key::find(&address, settings).await?;
        let http = client_for(&address.url, key.as_ref())?;
        let client = Client::builder().with_reqwest(http.clone()).build().map_err(Error::internal)?;
        Ok(Self { client, http, address, key, retries: settings.retries })
    }

    pub async fn reply_to(&self, prompt: &Prompt, audience: &dyn Audience) -> Result<Reply> {
        let mut retried = 0;
        loop {
            let Setback { mut error, may_pass, pause } = match self.attempt(prompt).await {
                Ok(reply) => return self.require_all_read(prompt).await.map(|()| reply),
                Err(setback) => setback,
            };
            error.what = format!("{} {}", self.address.origin(), error.what);
            let pause = pause.unwrap_or_else(|| backoff(retried));
            match may_pass {
                false => return Err(error),
                true if pause > LONGEST_PAUSE => {
                    return Err(error.noting(format!("it asks for a pause of {} s", pause.as_secs())));
                }
                true if retried == self.retries => return Err(error.noting(format!("try {}", retried as u16 + 1))),
                true => retried += 1,
            }
            let message = Some(format!("{}; trying again in {:.1} s", error.what, pause.as_secs_f32()));
            audience.progress(Progress { message, ..Progress::default() });
            tokio::time::sleep(pause).await;
        }
    }

    async fn require_all_read(&self, prompt: &Prompt) -> Result<()> {
        match &self.address {
            Address { kind: AdapterKind::Ollama, url, name, .. } => {
                ollama::require_room(&self.http, url, name, prompt.tokens()).await
            }
            _ => Ok(()),
        }
    }

    async fn attempt(&self, prompt: &Prompt) -> Result<Reply, Setback> {
        let frames = Arc::new(Mutex::new(Frames::default()));
        let end = self.stream(prompt, &frames).await;
        let frames = std::mem::take(&mut *frames.lock());
        match (end, &frames.error) {
            (_, Some(error)) => Err(Setback::in_stream(error, self.key.as_ref())),
            // Gemini gives no reason to stop when it blocks a prompt.
            (Err(_), None) if frames.refusal.is_some() => Ok(reply_of(StreamEnd::default(), frames)),
            (end, None) => Ok(reply_of(end?, frames)),
        }
    }

    /// Nothing of a stream counts until the model has said why it stopped.
    async fn stream(&self, prompt: &Prompt, frames: &Arc<Mutex<Frames>>) -> Result<StreamEnd, Setback> {
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(self.address.url.as_str()),
            auth: AuthData::from_single(self.key.as_ref().map_or("none", |key| &key.0)),
            model: ModelIden::new(self.address.kind, self.address.name.as_str()),
        };
        let reader = frames.clone();
        let options = options_for(&self.address).with_raw_frame_fn(move |_, frame| reader.lock().read(frame.data));
        let setback = |error| Setback::of(&error, self.key.as_ref());
        let response =
            self.client.exec_chat_stream(target, request_of(prompt, self.address.kind), Some(&options)).await;
        let mut events = response.map_err(setback)?.stream;
        while let Some(event) = events.next().await.filter(|_| !frames.lock().is_overlong()) {
            if let ChatStreamEvent::End(end) = event.map_err(setback)?
                && end.captured_stop_reason.is_some()
            {
                let has_failed = matches!(&end.captured_stop_reason, Some(StopReason::Other(why)) if why == "error");
                return if has_failed { Err(Setback::passing("failed during its answer")) } else { Ok(end) };
            }
        }
        Err(Setback::passing("broke off its answer"))
    }
}

fn options_for(Address { kind, name, .. }: &Address) -> ChatOptions {
    use AdapterKind::*;
    // For the rest, which speak Chat Completions, the library would make room for as many calls as a number says.
    let gathers_calls = matches!(
        kind,
        Anthropic | BedrockApi | Cohere | Gemini | GeminiIx | MiniMax | Ollama | OllamaCloud | OpenAIResp | Vertex
    );
    // Here the library asks for the thinking too, and a model that has none refuses the request.
    let may_lack_thinking = *kind == Gemini || (*kind == OpenAIResp && name.contains("gpt-4"));
    ChatOptions::default()
        .with_max_tokens(REPLY_TOKENS)
        .with_capture_usage(true)
        .with_capture_content(true)
        .with_capture_reasoning_content(!may_lack_thinking)
        .with_capture_tool_calls(gathers_calls)
}

/// The instructions, the opening and the whole are each marked for the providers that cache only when told to.
fn request_of(prompt: &Prompt, kind: AdapterKind) -> ChatRequest {
    let all = [ChatMessage::system(prompt.system.as_str())].into_iter().chain(prompt.messages.iter().cloned());
    let mark = |(at, message): (usize, ChatMessage)| match at <= 1 || at == prompt.messages.len() {
        true => message.with_options(CacheControl::Ephemeral),
        false => message,
    };
    let tool = |Offer { name, description, schema }: &Offer| {
        Tool::new(name.as_str()).with_description(description).with_schema(schema.clone())
    };
    // Of a message with several results, the library would send Ollama only the last.
    let split = |message: ChatMessage| match kind == AdapterKind::Ollama && message.role == ChatRole::Tool {
        true => message.content.into_tool_responses().into_iter().map(Into::into).collect(),
        false => vec![message],
    };
    let request = ChatRequest::from_messages(all.enumerate().map(mark).flat_map(split).collect());
    if prompt.offers.is_empty() { request } else { request.with_tools(prompt.offers.iter().map(tool)) }
}

fn reply_of(end: StreamEnd, mut frames: Frames) -> Reply {
    let usage = end.captured_usage.unwrap_or_default();
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
    let is_filtered = matches!(end.captured_stop_reason, Some(StopReason::ContentFilter(_)));
    Reply {
        refusal: frames.refusal.take().or(is_filtered.then(String::new)),
        content: end.captured_content.unwrap_or_default().into_iter().chain(frames.into_calls()).collect(),
        is_truncated: end.captured_stop_reason.is_some_and(|reason| reason.is_max_tokens()),
        tokens: Tokens {
            input: count(usage.prompt_tokens),
            cached: count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens)),
            output: count(usage.completion_tokens),
            estimated: false,
        },
    }
}
