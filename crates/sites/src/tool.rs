//! A tool that a site offers, of whatever kind.

use crate::Schema;
use async_trait::async_trait;
use serde_json::{Map, Value};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Result,
    apps::Origin,
    audience::Audience,
    link::Output,
    text::{one_line, quote},
};
use tabwire_engine::Agent;

pub struct SiteTool {
    pub name: Arc<str>,
    pub description: String,
    pub schema: Schema,
    pub is_read_only: bool,
    /// Only what the user has approved enters `tools/list`.
    pub is_approved: bool,
    pub listing: Listing,
    pub time_limit: Duration,
    pub runner: Arc<dyn Runner>,
}

/// What else `tools/list` has of a tool.
#[derive(Default, Clone, Hash)]
pub struct Listing {
    /// It is listed beyond the limits on sites' tools.
    pub is_certain: bool,
    /// MCP's annotations, apart from `readOnlyHint`.
    pub hints: Map<String, Value>,
    pub output_schema: Option<Value>,
}

pub struct Call {
    pub agent: Arc<Agent>,
    pub audience: Arc<dyn Audience>,
    /// They fit the tool's schema.
    pub args: Value,
}

/// A call is cancelled by dropping its future.
#[async_trait]
pub trait Runner: Send + Sync {
    async fn run(&self, call: Call) -> Result<Output>;
}

/// Only the names of pages' tools have a double `_`.
pub fn is_of_page(name: &str) -> bool {
    name.contains("__")
}

/// A page's words for one of its offers: bounded, quoted, and marked with whose they are.
pub fn describe(origin: &Origin, words: &str) -> String {
    format!("From {origin}: {}", quote(&one_line(words, 1000), 1000))
}
