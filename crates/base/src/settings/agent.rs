//! The `[agent]` table of the settings.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use url::Url;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// Such as `claude-sonnet-4-5` or `ollama::qwen3`. Unset: the calling client's own.
    pub model: Option<String>,
    pub base_url: Option<Url>,
    /// The environment variable that holds the key.
    pub key_variable: Option<String>,
    /// Whether the model takes pictures. Unset: those of Anthropic, OpenAI and Google do.
    pub vision: Option<bool>,
    /// Whether tools are described and called in plain text, for a model without tool calls.
    pub plain_tools: bool,
    pub retries: u8,
    pub mode: Mode,
    pub max_steps: u32,
    pub max_tokens: u64,
    pub max_seconds: u32,
    /// How long a task waits for the user's answer. With 0, its model cannot ask them.
    pub ask_seconds: u32,
    /// How much of the earlier results the prompt carries before they are summed up.
    pub history_tokens: usize,
    /// Those of tabwire's own that tasks get besides the usual ones.
    pub more_tools: Vec<String>,
    pub notes: Noting,
    /// How many ended tasks are kept on disk.
    pub kept_tasks: usize,
    /// Whether each step's page is saved with its task.
    pub save_pages: bool,
    /// Other MCP servers whose tools tasks may call.
    pub servers: BTreeMap<String, OutsideServer>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            model: None,
            base_url: None,
            key_variable: None,
            vision: None,
            plain_tools: false,
            retries: 3,
            mode: Mode::Normal,
            max_steps: 100,
            max_tokens: 1_000_000,
            max_seconds: 600,
            ask_seconds: 180,
            history_tokens: 600,
            more_tools: Vec::new(),
            notes: Noting::Ask,
            kept_tasks: 50,
            save_pages: false,
            servers: BTreeMap::new(),
        }
    }
}

/// How much care a task takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Fast,
    Normal,
    Expert,
}

/// What becomes of the notes that a task writes for next time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Noting {
    Ask,
    Keep,
    Off,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutsideServer {
    pub url: Url,
    /// The environment variable that holds its bearer token.
    pub key_variable: Option<String>,
    /// Unset: all that it has.
    pub tools: Option<Vec<String>>,
}
