//! What the library does not read of a stream, or not safely: refusals, errors, and the calls of Chat Completions.

use genai::chat::{ContentPart, ToolCall};
use serde_json::Value;
use std::collections::BTreeMap;

/// Far more than a reply within its limit takes on any wire.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Frames {
    bytes: usize,
    /// With what the model said, if anything.
    pub refusal: Option<String>,
    pub error: Option<Value>,
    /// By the server's numbers, which may have gaps of any size.
    calls: BTreeMap<u64, Call>,
}

#[derive(Default)]
struct Call {
    id: Option<String>,
    name: String,
    arguments: String,
}

fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

impl Frames {
    pub fn is_overlong(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    pub fn read(&mut self, data: &str) {
        self.bytes += data.len();
        let Some(frame) = (!self.is_overlong()).then(|| data.parse::<Value>().ok()).flatten() else { return };
        let (delta, response) = (&frame["choices"][0]["delta"], &frame["response"]);
        let refused = if frame["type"] == "response.refusal.delta" { &frame["delta"] } else { &delta["refusal"] };
        let is_filtered = response["incomplete_details"]["reason"] == "content_filter"
            || words(&frame["promptFeedback"]["blockReason"]).is_some();
        if let Some(said) = words(refused).or(is_filtered.then_some("")) {
            self.refusal.get_or_insert_default().push_str(said);
        }
        let error = [&frame["error"], &response["error"]].into_iter().find(|error| !error.is_null());
        if let Some(error) = error.or((frame["type"] == "error").then_some(&frame)) {
            self.error = Some(error.clone());
        }
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|piece| self.add_to_call(piece));
    }

    fn add_to_call(&mut self, piece: &Value) {
        // Some servers send each call whole, with no number.
        let next = self.calls.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
        let call = self.calls.entry(piece["index"].as_u64().unwrap_or(next)).or_default();
        if let Some(name) = words(&piece["function"]["name"]) {
            call.name = name.into();
        }
        call.id = call.id.take().or(words(&piece["id"]).map(Into::into));
        call.arguments += piece["function"]["arguments"].as_str().unwrap_or_default();
    }

    /// Arguments that are no JSON stay text.
    pub fn into_calls(self) -> impl Iterator<Item = ContentPart> {
        self.calls.into_iter().map(|(number, Call { id, name, arguments })| {
            let is_bare = arguments.trim().is_empty();
            ContentPart::ToolCall(ToolCall {
                call_id: id.unwrap_or_else(|| format!("call_{number}")),
                fn_name: name,
                fn_arguments: if is_bare { Value::Null } else { arguments.parse().unwrap_or(Value::String(arguments)) },
                thought_signatures: None,
            })
        })
    }
}
