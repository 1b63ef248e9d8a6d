//! The `[agent]` table of the settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use url::Url;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// Such as `claude-sonnet-4-5` or `ollama::qwen3`. Unset: the calling client's own.
    pub model: Option<String>,
    /// The address of a compatible server, such as `http://127.0.0.1:8080/v1`.
    #[schemars(with = "String")]
    pub base_url: Option<Url>,
    /// The environment variable that holds the key.
    pub key_variable: Option<String>,
    /// Whether the model takes pictures. Unset: those of Anthropic, OpenAI and Google do.
    pub vision: Option<bool>,
    /// Whether tools are described and called in plain text, for a model without tool calls.
    pub plain_tools: bool,
    /// How often a request that the provider allows to be repeated is sent again.
    pub retries: u8,
    /// How much care a task takes: `"fast"`, `"normal"` or `"expert"`.
    #[schemars(with = "String")]
    pub mode: Mode,
    /// The most tool calls in a task, the start page included.
    pub max_steps: u32,
    /// The most tokens that a task uses, cached ones included.
    pub max_tokens: u64,
    /// The longest that a task runs.
    pub max_seconds: u32,
    /// How long a task waits for the user's answer. With 0, its model cannot ask them.
    pub ask_seconds: u32,
    /// How much of the earlier results the prompt carries before they are summed up, besides a quarter of the view's size.
    pub history_tokens: usize,
    /// Those of tabwire's own that tasks get besides the usual ones, such as `browser_evaluate`.
    pub more_tools: Vec<String>,
    /// Notes that a task writes for next time: `"ask"` the user first, `"keep"` them, or `"off"`.
    #[schemars(with = "String")]
    pub notes: Noting,
    /// How many ended tasks are kept on disk, without the words of their goals.
    pub kept_tasks: usize,
    /// Whether a screenshot and 40,000 characters of HTML are saved after each action, with the task.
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Noting {
    Ask,
    Keep,
    Off,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutsideServer {
    /// Its Streamable HTTP address.
    #[schemars(with = "String")]
    pub url: Url,
    /// The environment variable that holds its bearer token.
    pub key_variable: Option<String>,
    /// Unset: all that it has.
    pub tools: Option<Vec<String>>,
}
