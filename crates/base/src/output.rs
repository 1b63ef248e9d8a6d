//! What a tool returns.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    pub images: Vec<Image>,
    /// Further MCP content blocks of a site's: audio and embedded resources.
    pub blocks: Vec<Value>,
    /// The same as `text`, for programs.
    pub structured: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Image {
    pub mime_type: String,
    pub base64: String,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl Output {
    /// As MCP content blocks. Model APIs refuse an empty text.
    pub fn into_content(self) -> Vec<Value> {
        let text = Some(self.text).filter(|text| !text.is_empty()).map(|text| json!({ "type": "text", "text": text }));
        let image = |Image { mime_type, base64 }| json!({ "type": "image", "data": base64, "mimeType": mime_type });
        text.into_iter().chain(self.images.into_iter().map(image)).chain(self.blocks).collect()
    }
}
