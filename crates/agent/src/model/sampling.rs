//! The calling client's own model, by MCP sampling.

use super::{Prompt, REPLY_TOKENS, Reply, Tokens};
use genai::chat::{BinarySource, ChatMessage, ChatRole};
use serde_json::{Value, json};
use tabwire_base::{
    Result,
    audience::{Audience, Inquiry, Service},
    pairing::random_word,
};

/// The prompt must be plain.
pub async fn reply_to(prompt: &Prompt, audience: &dyn Audience) -> Result<Reply> {
    let messages: Vec<_> = prompt.messages.iter().flat_map(as_messages).collect();
    let params = json!({ "systemPrompt": prompt.system, "messages": messages, "maxTokens": REPLY_TOKENS });
    let answer = audience.ask(Inquiry { key: random_word(), service: Service::Sampling, params }).await?;
    let blocks = answer["content"].as_array().map_or(std::slice::from_ref(&answer["content"]), Vec::as_slice);
    let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
    Ok(Reply {
        content: text.into(),
        tokens: Tokens::default(),
        is_truncated: answer["stopReason"] == "maxTokens",
        refusal: (answer["stopReason"] == "refusal").then(String::new),
    })
}

/// The older revisions take one block a message.
fn as_messages(message: &ChatMessage) -> Vec<Value> {
    let role = if message.role == ChatRole::Assistant { "assistant" } else { "user" };
    let pictures = message.content.binaries().into_iter().filter_map(|picture| match &picture.source {
        BinarySource::Base64(data) => Some(json!({ "type": "image", "data": data, "mimeType": picture.content_type })),
        BinarySource::Url(_) => None,
    });
    let text = message.content.joined_texts().map(|text| json!({ "type": "text", "text": text }));
    pictures.chain(text).map(|content| json!({ "role": role, "content": content })).collect()
}
