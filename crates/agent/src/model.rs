//! One turn of a conversation with a model: the configured one, or the calling client's own.

mod address;
mod frames;
pub mod key;
mod ollama;
mod plain;
mod provider;
mod retry;
mod sampling;

pub use address::{Address, client_for};

use genai::chat::{ChatMessage, ContentPart, MessageContent, ToolCall};
use provider::Provider;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    audience::{Audience, Service},
    settings::AgentSettings,
    text::quote,
};

/// Room for a model's thinking, and a long answer.
const REPLY_TOKENS: u32 = 8192;
const REFUSAL_CHARS: usize = 300;
pub const CHARS_A_TOKEN: usize = 4;
/// What a picture costs, as text.
const PICTURE_CHARS: usize = 1200 * CHARS_A_TOKEN;

/// A tool, as a model is told of it.
#[derive(Clone)]
pub struct Offer {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone)]
pub struct Prompt {
    pub system: String,
    pub offers: Vec<Offer>,
    pub messages: Vec<ChatMessage>,
}

pub struct Reply {
    pub content: MessageContent,
    pub tokens: Tokens,
    /// It ran out of room, so its last call may be only a part of one.
    pub is_truncated: bool,
    /// With what the model said, if anything. It has cost tokens all the same.
    refusal: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    /// The part of the input that came from the provider's cache.
    pub cached: u64,
    pub output: u64,
    /// The model's server did not count them all.
    pub estimated: bool,
}

pub struct Model {
    /// Unset: the client's own.
    provider: Option<Provider>,
    pub name: String,
    pub can_see: bool,
    /// Its tools are described and called in text.
    pub is_plain: bool,
}

impl Model {
    /// Whether there is one to open.
    pub fn is_set(settings: &AgentSettings, audience: &dyn Audience) -> bool {
        settings.model.is_some() || audience.has(Service::Sampling)
    }

    pub async fn open(settings: &AgentSettings, audience: &dyn Audience) -> Result<Self> {
        if settings.model.is_none() && audience.has(Service::Sampling) {
            let (name, can_see) = ("the client's model".into(), settings.vision.unwrap_or(false));
            return Ok(Self { provider: None, name, can_see, is_plain: true });
        }
        let address = Address::of(settings).await?;
        Ok(Self {
            name: address.name.clone(),
            can_see: settings.vision.unwrap_or(address.is_known_to_see()),
            is_plain: settings.plain_tools,
            provider: Some(Provider::open(address, settings).await?),
        })
    }

    /// `audience` hears of retries, and is asked if the model is its own.
    pub async fn reply_to(&self, prompt: Prompt, audience: &Arc<dyn Audience>) -> Result<Reply> {
        let prompt = if self.is_plain { plain::spell_out(prompt) } else { prompt };
        let mut reply = match &self.provider {
            Some(provider) => provider.reply_to(&prompt, &**audience).await?,
            None => sampling::reply_to(&prompt, &**audience).await?,
        };
        if reply.tokens.total() == 0 {
            let output = (size_of(&reply.content) / CHARS_A_TOKEN) as u64;
            reply.tokens = Tokens { input: prompt.tokens(), cached: 0, output, estimated: true };
        }
        if self.is_plain {
            reply.content = plain::read_calls(&reply.text());
        }
        Ok(reply)
    }
}

pub fn no_model() -> Error {
    let next = "have the user add model = \"claude-sonnet-4-5\" (or gpt-…, gemini-…, ollama::NAME) under [agent] in \
                config.toml, and run `tabwire key set`; a client with MCP sampling needs neither";
    Error::new(Code::BadSettings, "no model is set", next)
}

impl Prompt {
    /// An estimate.
    pub fn tokens(&self) -> u64 {
        let offers = self.offers.iter().map(|offer| offer.description.len() + offer.schema.to_string().len());
        let messages = self.messages.iter().map(|message| size_of(&message.content));
        ((self.system.len() + offers.chain(messages).sum::<usize>()) / CHARS_A_TOKEN) as u64
    }
}

/// In characters, without the model's thinking.
pub fn size_of(content: &MessageContent) -> usize {
    let size = |part: &ContentPart| match part {
        ContentPart::Binary(_) => PICTURE_CHARS,
        ContentPart::ToolCall(call) => call.call_id.len() + call.fn_name.len() + call.fn_arguments.to_string().len(),
        ContentPart::Text(_) | ContentPart::ToolResponse(_) => part.size(),
        _ => 0,
    };
    content.iter().map(size).sum()
}

impl Reply {
    pub fn unless_refused(self) -> Result<Self> {
        let Some(said) = &self.refusal else { return Ok(self) };
        let said = if said.is_empty() { String::new() } else { format!(": {}", quote(said, REFUSAL_CHARS)) };
        let what = format!("the model refused to answer{said}");
        Err(Error::new(Code::Denied, what, "reword the goal, or use another model"))
    }

    pub fn text(&self) -> String {
        self.content.joined_texts().unwrap_or_default().trim().into()
    }

    pub fn calls(&self) -> Vec<ToolCall> {
        self.content.tool_calls().into_iter().cloned().collect()
    }
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.input + self.output
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.cached += more.cached;
        self.output += more.output;
        self.estimated |= more.estimated;
    }
}
