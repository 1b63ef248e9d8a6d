//! Turning what a page's handler returned into what an agent gets. Nothing in it is trusted.

use crate::Schema;
use base64::{Engine, prelude::BASE64_STANDARD};
use imagesize::ImageType;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    apps::Origin,
    link::{Image, Output},
    text::{clip, defuse_json, defuse_refs, grouped, one_line, quote, rewrite_texts},
};
use tabwire_engine::{MAX_BUDGET, defuse_lines};

const MOST_BLOCKS: usize = 64;
const LONGEST_SIDE: usize = 2000;
const IMAGE_CHARS: usize = 900_000;

/// Who speaks.
#[derive(Clone, Copy)]
pub struct Speaker<'a> {
    pub origin: &'a Origin,
    /// What its URIs start with, so that none can pass for a file's or another app's.
    pub space: &'a str,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Block {
    Text { text: String },
    Image { data: String },
    Audio { data: String, mime_type: String },
    Resource { resource: Contents },
    ResourceLink { uri: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contents {
    uri: Option<String>,
    mime_type: Option<String>,
    text: Option<String>,
    blob: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: Value,
}

impl Speaker<'_> {
    pub fn failure(self, words: &str) -> Error {
        Error::new(
            Code::SiteError,
            format!("{} says {}", self.origin, quote(words, 2000)),
            "act on that, or use the page itself",
        )
    }

    fn unfit(self, cause: impl std::fmt::Display) -> Error {
        let what = format!(
            "the handler at {} ran, but its result is unfit: {}",
            self.origin,
            one_line(&cause.to_string(), 300)
        );
        Error::new(Code::SiteError, what, "check what it did before you repeat the call")
    }

    fn parse<T: for<'a> Deserialize<'a>>(self, value: Value) -> Result<T> {
        serde_json::from_value(value).map_err(|cause| self.unfit(cause))
    }

    /// `value` is an MCP result, a text, or any other JSON.
    pub fn tool_result(self, mut value: Value, promised: Option<&Schema>) -> Result<Output> {
        let is_block = |block: &Value| Block::deserialize(block).is_ok();
        if value["isError"] == true {
            let words: Vec<_> =
                value["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str()).collect();
            return Err(self.failure(&if words.is_empty() { value.to_string() } else { words.join("\n") }));
        }
        let has_blocks = value["content"].as_array().is_some_and(|blocks| blocks.first().is_none_or(is_block));
        let is_result = has_only(&value, &["content", "structuredContent", "isError", "_meta"])
            && (has_blocks || value.get("structuredContent").is_some());
        let (blocks, mut data) = match is_result {
            true => (value["content"].take(), value["structuredContent"].take()),
            false => (Value::Null, value),
        };
        promised.map(|schema| schema.check(&data)).transpose().map_err(|misfit| self.unfit(misfit))?;
        let (mut room, json) = (Room(MAX_BUDGET), data.to_string());
        let mut output = self.gather(self.parse::<Option<Vec<Block>>>(blocks)?.unwrap_or_default(), &mut room)?;
        let is_only_text = output.images.is_empty() && output.blocks.is_empty();
        // Some clients drop all else when there is structured content, and others fail without what was promised.
        let is_kept = data.is_object() && (is_only_text || promised.is_some()) && json.len() <= MAX_BUDGET;
        if promised.is_some() && data.is_object() && !is_kept {
            return Err(self.unfit(format!("it is over {} bytes", grouped(MAX_BUDGET))));
        }
        let of_data = match &data {
            Value::Null if is_only_text && output.text.is_empty() => "done; it gave no result".into(),
            Value::Null => String::new(),
            _ if is_kept && !output.text.is_empty() => String::new(),
            Value::String(text) if !text.is_empty() => room.fit(text),
            _ => room.fit(&json),
        };
        output.text = [output.text, of_data].into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
        rewrite_texts(&mut data, &|text| defuse_refs(text, "\\[").into());
        Ok(Output { structured: is_kept.then_some(data), ..output })
    }

    fn gather(self, blocks: Vec<Block>, room: &mut Room) -> Result<Output> {
        if blocks.len() > MOST_BLOCKS {
            return Err(self.unfit(format!("it has over {MOST_BLOCKS} blocks")));
        }
        let (mut texts, mut output) = (Vec::new(), Output::default());
        for block in blocks {
            match block {
                Block::Text { text } => texts.push(room.fit(&text)),
                Block::ResourceLink { uri } => texts.push(room.fit(&format!("resource {}{uri}", self.space))),
                Block::Image { data } => match as_image(data) {
                    Some(image) => output.images.push(image),
                    None => texts.push(format!("(an image was left out, as it is no PNG, JPEG, GIF or WebP within {LONGEST_SIDE} px and 900 KB)")),
                },
                Block::Audio { data, mime_type } => {
                    output.blocks.push(json!({ "type": "audio", "data": self.base64(data)?, "mimeType": one_line(&mime_type, 100) }));
                }
                Block::Resource { mut resource } => {
                    resource.text = resource.text.map(|text| room.fit(&text));
                    output.blocks.push(json!({ "type": "resource", "resource": self.contents(resource, "", None)? }));
                }
            }
        }
        Ok(Output { text: texts.join("\n"), ..output })
    }

    fn base64(self, data: String) -> Result<String> {
        BASE64_STANDARD.decode(&data).map(|_| data).map_err(|_| self.unfit("its data is no base64"))
    }

    fn contents(self, given: Contents, uri: &str, kind: Option<&str>) -> Result<Value> {
        let uri = format!("{}{}", self.space, one_line(given.uri.as_deref().unwrap_or(uri), 2000));
        let mut contents = match (given.text, given.blob) {
            (Some(text), None) => json!({ "uri": uri, "text": text }),
            (None, Some(blob)) => json!({ "uri": uri, "blob": self.base64(blob)? }),
            _ => return Err(self.unfit("a resource needs either text or blob")),
        };
        if let Some(kind) = given.mime_type.as_deref().or(kind) {
            contents["mimeType"] = one_line(kind, 100).into();
        }
        Ok(contents)
    }

    /// As `resources/read` answers. `value` is that, one of its contents, a text, or any other JSON.
    pub fn resource_result(self, mut value: Value, uri: &str, kind: Option<&str>) -> Result<Value> {
        let is_contents = |value: &Value| {
            has_only(value, &["uri", "mimeType", "text", "blob"])
                && (value["text"].is_string() || value["blob"].is_string())
        };
        let all = match &value {
            Value::Null => {
                return Err(Error::new(Code::NotFound, format!("{} has nothing there", self.origin), "check the URI"));
            }
            Value::String(text) => json!([{ "text": text }]),
            _ if has_only(&value, &["contents", "_meta"]) && is_contents(&value["contents"][0]) => {
                value["contents"].take()
            }
            _ if is_contents(&value) => json!([value]),
            data => json!([{ "text": data.to_string(), "mimeType": "application/json" }]),
        };
        let all = self.parse::<Vec<Contents>>(all)?.into_iter().map(|contents| self.contents(contents, uri, kind));
        Ok(json!({ "contents": all.collect::<Result<Vec<_>>>()? }))
    }

    /// As `prompts/get` answers. `value` is that, its messages, or one text of the user's.
    pub fn prompt_result(self, mut value: Value) -> Result<Value> {
        let given = match value {
            Value::String(_) => json!([{ "role": "user", "content": value }]),
            Value::Object(_) => value["messages"].take(),
            _ => value,
        };
        let (mut messages, mut room) = (Vec::new(), Room(MAX_BUDGET));
        for Message { role, content } in self.parse::<Vec<Message>>(given)? {
            if !matches!(&*role, "user" | "assistant") {
                return Err(self.unfit("a message's role is neither user nor assistant"));
            }
            let block = if let Value::String(text) = content { Block::Text { text } } else { self.parse(content)? };
            let blocks = self.gather(vec![block], &mut room)?.into_content();
            messages.extend(blocks.into_iter().map(|content| json!({ "role": role, "content": content })));
        }
        Ok(json!({ "messages": messages }))
    }
}

/// A resource's or a prompt's result, for a client that only calls tools.
pub fn as_output(result: &Value) -> Output {
    let contents = result["contents"].as_array().into_iter().flatten();
    let blocks = result["messages"].as_array().into_iter().flatten().map(|message| &message["content"]);
    let (mut texts, mut output) = (Vec::new(), Output::default());
    for part in contents.chain(blocks.map(|block| block.get("resource").unwrap_or(block))) {
        let image = part["blob"].as_str().or(part["data"].as_str()).and_then(|data| as_image(data.into()));
        match (part["text"].as_str(), image) {
            (Some(text), _) => texts.push(text.to_owned()),
            (None, Some(image)) => output.images.push(image),
            (None, None) if part["type"] == "audio" => output.blocks.push(part.clone()),
            (None, None) => output.blocks.push(json!({ "type": "resource", "resource": part })),
        }
    }
    Output { text: Room(MAX_BUDGET).fit(&texts.join("\n")), ..output }
}

fn has_only(value: &Value, keys: &[&str]) -> bool {
    value.as_object().is_some_and(|fields| fields.keys().all(|key| keys.contains(&&**key)))
}

/// The characters that are left for all texts of one result.
struct Room(usize);

impl Room {
    /// Bounded, and unable to pass for a ref or a line of tabwire's. JSON stays JSON.
    fn fit(&mut self, text: &str) -> String {
        let (kept, length) = (clip(text, self.0), text.chars().count());
        let is_json = text.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        let cut =
            (length > self.0).then(|| format!("\n(cut after {} of {} characters)", grouped(self.0), grouped(length)));
        self.0 = self.0.saturating_sub(length);
        (if is_json { defuse_json(&kept).into() } else { defuse_lines(&kept) }) + &cut.unwrap_or_default()
    }
}

/// A model API that refuses an image refuses every later turn too, so the bytes decide, not the page's word.
fn as_image(base64: String) -> Option<Image> {
    let bytes = BASE64_STANDARD.decode(&base64).ok().filter(|_| base64.len() <= IMAGE_CHARS)?;
    imagesize::blob_size(&bytes).ok().filter(|size| size.width.max(size.height) <= LONGEST_SIDE)?;
    let kind = match imagesize::image_type(&bytes).ok()? {
        ImageType::Png => "png",
        ImageType::Jpeg => "jpeg",
        ImageType::Gif => "gif",
        ImageType::Webp => "webp",
        _ => return None,
    };
    Some(Image { mime_type: format!("image/{kind}"), base64 })
}
