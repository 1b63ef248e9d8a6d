//! Tool calls in plain text, for models that have no other kind.

use super::{Offer, Prompt};
use crate::fence::fenced;
use genai::chat::{ChatMessage, ChatRole, ContentPart, MessageContent, ToolCall};
use serde_json::{Deserializer, Value, json};

const RULES: &str = "To call a tool, write a line of JSON such as {\"tool\": \"NAME\", \"args\": {…}}. Write nothing \
after your calls; their results come in the next message. The tools, each with the JSON Schema of its args:";

/// The same prompt with nothing but text and pictures, and roles that take turns.
pub fn spell_out(Prompt { system, offers, messages }: Prompt) -> Prompt {
    let manual = |Offer { name, description, schema }: &Offer| format!("\n{name}: {description} {schema}");
    let system = format!("{system}\n\n{RULES}{}", offers.iter().map(manual).collect::<String>());
    let mut spelt: Vec<ChatMessage> = Vec::new();
    for ChatMessage { role, content, .. } in messages {
        let parts = content.into_iter().filter_map(|part| match part {
            ContentPart::ToolCall(call) => {
                Some(json!({ "tool": call.fn_name, "args": call.fn_arguments }).to_string().into())
            }
            ContentPart::ToolResponse(result) => {
                Some(format!("Result of {}:\n{}", result.fn_name.unwrap_or_default(), fenced(&result.content)).into())
            }
            ContentPart::Text(_) | ContentPart::Binary(_) => Some(part),
            _ => None,
        });
        let role = if role == ChatRole::Assistant { role } else { ChatRole::User };
        match spelt.last_mut().filter(|last| last.role == role) {
            Some(last) => last.content.extend(parts),
            None => spelt.push(ChatMessage::new(role, parts.collect::<MessageContent>())),
        }
    }
    Prompt { system, offers: Vec::new(), messages: spelt }
}

/// Only JSON that starts a line is a call, so that one which the model quotes from a page is not.
pub fn read_calls(text: &str) -> MessageContent {
    let (mut words, mut calls, mut rest) = (Vec::new(), Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let end = match values.next() {
            Some(Ok(mut value)) if value["tool"].is_string() => {
                calls.push(ContentPart::ToolCall(ToolCall {
                    call_id: format!("call_{}", calls.len()),
                    fn_name: value["tool"].as_str().unwrap_or_default().into(),
                    fn_arguments: value["args"].take(),
                    thought_signatures: None,
                }));
                values.byte_offset()
            }
            _ => {
                let line = rest.split('\n').next().unwrap_or(rest);
                words.extend(Some(line).filter(|line| !line.starts_with("```")));
                line.len()
            }
        };
        rest = rest[end..].trim_start();
    }
    (!words.is_empty()).then(|| words.join("\n").into()).into_iter().chain(calls).collect()
}
