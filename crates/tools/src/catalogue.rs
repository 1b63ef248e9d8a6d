//! All tools as the user sees them, whichever agent may call them.

use crate::{Registry, Tool};
use serde_json::json;
use std::sync::Arc;
use tabwire_base::{scene::tokens_in, settings::ToolSet};

impl Registry {
    pub fn own_tools(&self) -> &[Arc<Tool>] {
        &self.own
    }

    /// The approved flows, the HTTP tools that are on, and the tools of connected apps.
    pub fn site_tools(&self) -> Vec<Arc<Tool>> {
        let of_sites = self.sites.approved_tools().into_iter().map(Tool::of_site);
        self.of_source().into_iter().chain(of_sites).collect()
    }
}

impl Tool {
    pub fn set(&self) -> ToolSet {
        self.set
    }

    /// False if only `find_tools` shows it.
    pub fn is_listed(&self) -> bool {
        self.is_listed
    }

    /// What it adds to a conversation whose list has it.
    pub fn tokens(&self) -> usize {
        let listed = json!({ "name": self.name, "description": self.description, "inputSchema": self.listed_schema() });
        tokens_in(&listed.to_string())
    }
}
