//! A model behind an HTTP API.

use super::{
    Offer, Prompt, REPLY_TOKENS, Reply, Tokens, key, no_model, refusal,
    retry::{Setback, backoff},
};
use futures_util::StreamExt;
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{
        CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatRole, ChatStreamEvent, ContentPart, StopReason,
        StreamEnd, Tool,
    },
    resolver::{AuthData, Endpoint},
};
use std::time::Duration;
use tabwire_base::{
    Code, Error, Result,
    audience::{Audience, Progress},
    pairing::Secret,
    settings::AgentSettings,
    site::is_loopback,
};
use url::Url;

const CONNECTING: Duration = Duration::from_secs(10);
/// A model on a laptop can take this long to read a prompt.
const SILENCE: Duration = Duration::from_secs(5 * 60);
/// A server that asks for a longer pause is given up on.
const LONGEST_PAUSE: Duration = Duration::from_secs(65);
/// Far more than a reply within its limit has.
const MOST_EVENTS: usize = 16 * REPLY_TOKENS as usize;

/// Where the configured model is.
pub struct Address {
    pub name: String,
    pub url: Url,
    pub(super) kind: AdapterKind,
    /// It is the provider's own server.
    pub(super) is_usual: bool,
}

impl Address {
    pub async fn of(settings: &AgentSettings) -> Result<Self> {
        let unfit = |what: &str, next| Error::new(Code::BadSettings, format!("{what} under [agent]"), next);
        let name = settings.model.as_deref().map(str::trim).filter(|name| !name.is_empty()).ok_or_else(no_model)?;
        let has_path = settings.base_url.as_ref().is_some_and(|url| url.path() != "/");
        let kind = match AdapterKind::from_model(name).map_err(Error::internal)? {
            // Every name that means no provider comes out as Ollama's.
            AdapterKind::Ollama if name.contains("::") && !name.starts_with("ollama::") => {
                let next = "write anthropic::, openai::, openai_resp::, gemini:: or ollama:: before its name";
                return Err(unfit("the model has an unknown provider", next));
            }
            AdapterKind::Ollama if has_path && !name.contains("::") => AdapterKind::OpenAI,
            kind => kind,
        };
        let client = Client::builder().with_reqwest(http_client(false)?).build().map_err(Error::internal)?;
        let usual = client.resolve_service_target(ModelIden::new(kind, name)).await.map_err(Error::internal)?;
        let usual = Url::parse(usual.endpoint.base_url()).map_err(Error::internal)?;
        let mut url = settings.base_url.clone().unwrap_or_else(|| usual.clone());
        if !matches!(url.scheme(), "http" | "https") || url.password().is_some() {
            return Err(unfit("base_url is unfit", "give an http or https address without a password"));
        }
        url.set_path(&format!("{}/", if has_path { url.path() } else { usual.path() }.trim_end_matches('/')));
        Ok(Self { name: name.into(), is_usual: url.origin() == usual.origin(), url, kind })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub(super) fn is_known_to_see(&self) -> bool {
        use AdapterKind::{Anthropic, Gemini, GeminiIx, OpenAI, OpenAIResp};
        self.is_usual && matches!(self.kind, Anthropic | Gemini | GeminiIx | OpenAI | OpenAIResp)
    }
}

fn is_local(url: &Url) -> bool {
    url.host().is_some_and(|host| is_loopback(&host))
}

/// It follows no redirect, which would take a key along.
fn http_client(is_local: bool) -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let builder = builder.connect_timeout(CONNECTING).read_timeout(SILENCE);
    let builder = builder.user_agent(concat!("tabwire/", env!("CARGO_PKG_VERSION")));
    if is_local { builder.no_proxy() } else { builder }.build().map_err(Error::internal)
}

/// For a server of the settings.
pub fn client_for(url: &Url, key: Option<&Secret>) -> Result<reqwest::Client> {
    if key.is_some() && url.scheme() != "https" && !is_local(url) {
        let what = format!("the key for {} would travel unencrypted", url.origin().ascii_serialization());
        return Err(Error::new(Code::BadSettings, what, "have the user give an https address under [agent]"));
    }
    http_client(is_local(url))
}

pub struct Provider {
    client: Client,
    address: Address,
    key: Option<Secret>,
    retries: u8,
}

impl Provider {
    pub async fn open(address: Address, settings: &AgentSettings) -> Result<Self> {
        let key = key::find(&address, settings).await?;
        let client = Client::builder().with_reqwest(client_for(&address.url, key.as_ref())?);
        Ok(Self { client: client.build().map_err(Error::internal)?, address, key, retries: settings.retries })
    }

    pub async fn reply_to(&self, prompt: &Prompt, audience: &dyn Audience) -> Result<Reply> {
        let mut retried = 0;
        loop {
            let Setback { mut error, may_pass, pause } = match self.attempt(prompt).await {
                Ok(end) => return reply_of(end),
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

    /// Nothing of a stream counts until the model has said why it stopped.
    async fn attempt(&self, prompt: &Prompt) -> Result<StreamEnd, Setback> {
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(self.address.url.as_str()),
            auth: AuthData::from_single(self.key.as_ref().map_or("none", |key| &key.0)),
            model: ModelIden::new(self.address.kind, self.address.name.as_str()),
        };
        let options = ChatOptions::default()
            .with_max_tokens(REPLY_TOKENS)
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true);
        let setback = |error| Setback::of(&error, self.key.as_ref());
        let response =
            self.client.exec_chat_stream(target, request_of(prompt, self.address.kind), Some(&options)).await;
        let mut events = response.map_err(setback)?.stream.take(MOST_EVENTS);
        while let Some(event) = events.next().await {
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

fn reply_of(end: StreamEnd) -> Result<Reply> {
    if matches!(end.captured_stop_reason, Some(StopReason::ContentFilter(_))) {
        return Err(refusal());
    }
    let usage = end.captured_usage.unwrap_or_default();
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
    let mut parts: Vec<_> = end.captured_content.unwrap_or_default().into_iter().collect();
    // The library fills a gap in the calls' numbers with copies.
    parts.dedup_by(|one, other| match (one, other) {
        (ContentPart::ToolCall(one), ContentPart::ToolCall(other)) => {
            (&one.call_id, &one.fn_name, &one.fn_arguments) == (&other.call_id, &other.fn_name, &other.fn_arguments)
        }
        _ => false,
    });
    Ok(Reply {
        content: parts.into_iter().collect(),
        is_truncated: end.captured_stop_reason.is_some_and(|reason| reason.is_max_tokens()),
        tokens: Tokens {
            input: count(usage.prompt_tokens),
            cached: count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens)),
            output: count(usage.completion_tokens),
            estimated: false,
        },
    })
}
