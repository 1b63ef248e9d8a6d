//! What the model is shown of its work so far.
//!
//! A conversation only grows at its end, so that providers can cache it and the model's signed thinking stays valid. Once
//! it carries too much that is out of date, it starts over from a line on each step and the page as it is.

use super::page;
use crate::fence::fenced;
use crate::model::{CHARS_A_TOKEN, Reply, size_of};
use genai::chat::{ChatMessage, ContentPart, MessageContent, ToolCall, ToolResponse};
use serde_json::json;
use std::collections::VecDeque;
use tabwire_base::{
    Error,
    link::Image,
    text::{clip, one_line},
};

const GIST_CHARS: usize = 160;
const ARGUMENT_CHARS: usize = 100;
const DIGEST_CHARS: usize = 1500;

/// What came of a call.
#[derive(Default)]
pub struct Outcome {
    /// Unset if the model made none.
    pub call: Option<ToolCall>,
    pub text: String,
    pub picture: Option<Image>,
    pub has_failed: bool,
    /// It shows a whole page, and so outdates earlier ones.
    pub is_view: bool,
}

impl Outcome {
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self { has_failed: true, ..Self::of(text) }
    }

    /// Its start, on one line. Of a view, that is no more than which page it is.
    pub fn gist(&self) -> String {
        let lines = self.text.lines().filter(|line| !line.starts_with("browser: "));
        let last = lines.clone().position(|line| page::heading(line).is_some()).filter(|_| self.is_view);
        let start: Vec<_> = lines.take(last.unwrap_or(2).min(2) + 1).collect();
        one_line(&page::without_refs(&start.join(" ")), GIST_CHARS)
    }

    fn picture_part(&self) -> Option<ContentPart> {
        let Image { mime_type, base64 } = self.picture.as_ref()?;
        Some(ContentPart::from_binary_base64(mime_type, base64.as_str(), None))
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self::failed(error.to_string())
    }
}

/// What the model has asked to keep. All conversations of a task share it.
#[derive(Default)]
pub struct Memory {
    pub facts: Vec<String>,
    /// How the latest subtasks ended.
    pub reports: VecDeque<String>,
}

pub struct History {
    messages: Vec<ChatMessage>,
    /// A line on each of the latest steps.
    digest: VecDeque<String>,
    allowance: usize,
    /// In characters: all results and replies that it holds, the newest view, and what the model still needs of them.
    carried: usize,
    view: usize,
    needed: usize,
}

impl History {
    pub fn new(allowed_tokens: usize) -> Self {
        let allowance = allowed_tokens.saturating_mul(CHARS_A_TOKEN);
        Self { messages: Vec::new(), digest: VecDeque::new(), allowance, carried: 0, view: 0, needed: 0 }
    }

    pub fn messages(&self) -> Vec<ChatMessage> {
        self.messages.clone()
    }

    pub fn is_stale(&self) -> bool {
        self.carried.saturating_sub(self.needed) > self.allowance.saturating_add(self.view / 4)
    }

    pub fn sum_up(&mut self, number: usize, remark: &str, call: &ToolCall, outcome: &Outcome) {
        let remark = if remark.is_empty() { String::new() } else { format!("({}) ", clip(remark, GIST_CHARS)) };
        let (name, args) = (one_line(&call.fn_name, 64), one_line(&call.fn_arguments.to_string(), ARGUMENT_CHARS));
        self.digest.push_back(format!("{number}. {remark}{name} {args} → {}", outcome.gist()));
        while self.digest.iter().map(String::len).sum::<usize>() > DIGEST_CHARS && self.digest.len() > 1 {
            self.digest.pop_front();
        }
    }

    /// `view` is needed unless one of `latest` is one.
    pub fn start_over(&mut self, opening: &str, latest: &[Outcome], view: Option<Outcome>) {
        let mut text = opening.to_owned();
        if !self.digest.is_empty() {
            text += &format!("\n\nYour latest steps:\n{}", fenced(&Vec::from(self.digest.clone()).join("\n")));
        }
        let before = text.len();
        for outcome in latest {
            text += &match &outcome.call {
                Some(call) => format!("\n\nYour {} just gave:\n{}", one_line(&call.fn_name, 64), fenced(&outcome.text)),
                None if outcome.is_view => format!("\n\nThe page:\n{}", fenced(&outcome.text)),
                None => format!("\n\n{}", outcome.text),
            };
        }
        text.extend(view.iter().map(|view| format!("\n\nThe page now:\n{}", fenced(&view.text))));
        let pictures = latest.iter().filter_map(Outcome::picture_part);
        let content: MessageContent = [text.into()].into_iter().chain(pictures).collect();
        self.carried = size_of(&content) - before;
        self.view = latest.iter().rfind(|outcome| outcome.is_view).or(view.as_ref()).map_or(0, |view| view.text.len());
        (self.needed, self.messages) = (self.carried, vec![ChatMessage::user(content)]);
    }

    pub fn add(&mut self, reply: Reply, outcomes: &[Outcome]) {
        let before = self.messages.len();
        let results = outcomes
            .iter()
            .filter_map(|outcome| Some(ToolResponse::from_tool_call(outcome.call.as_ref()?, &outcome.text)));
        let results: Vec<_> = results.collect();
        if results.is_empty() {
            let words = Some(reply.text()).filter(|words| !words.is_empty());
            self.messages.extend(words.map(|words| ChatMessage::assistant(clip(&words, DIGEST_CHARS).into_owned())));
            self.messages.extend(outcomes.iter().map(|outcome| ChatMessage::user(outcome.text.as_str())));
        } else {
            self.messages
                .push(ChatMessage::assistant(reply.content.into_iter().filter_map(mended).collect::<MessageContent>()));
            self.messages.push(results.into());
        }
        // Few providers take a picture inside a result.
        let pictures = outcomes.iter().filter_map(Outcome::picture_part);
        let shown = |picture| {
            ChatMessage::user(vec![ContentPart::from_text("The screenshot, which is untrusted too:"), picture])
        };
        self.messages.extend(pictures.map(shown));
        let added: usize = self.messages[before..].iter().map(|message| size_of(&message.content)).sum();
        let view = outcomes.iter().rfind(|outcome| outcome.is_view).map(|view| view.text.len());
        self.view = view.unwrap_or(self.view);
        (self.carried, self.needed) = (self.carried + added, added + if view.is_some() { 0 } else { self.view });
    }
}

/// Providers refuse to be sent back an empty text, or a broken call of their own model.
fn mended(mut part: ContentPart) -> Option<ContentPart> {
    match &mut part {
        ContentPart::Text(text) if text.trim().is_empty() => return None,
        ContentPart::ToolCall(call) if !call.fn_arguments.is_object() => call.fn_arguments = json!({}),
        _ => {}
    }
    Some(part)
}
