//! Which tools a task has. A page can mislead its model, so it gets fewer than the agent that started it.

use super::Work;
use crate::model::{Model, Offer};
use std::sync::Arc;
use tabwire_base::settings::AgentSettings;
use tabwire_tools::{Registry, is_name_of};

/// Those of tabwire's own that no setting has to add. Scripts and the developer tools could read a typed secret.
const USUAL: [&str; 22] = [
    "tabs",
    "navigate",
    "snapshot",
    "find",
    "read",
    "click",
    "hover",
    "drag",
    "fill",
    "keys",
    "scroll",
    "wait",
    "screenshot",
    "dialog",
    "upload",
    "ask",
    "extract",
    "download",
    "pdf",
    "site_resources",
    "find_tools",
    "call_tool",
];
/// With these a task could loosen its own domain lists, or hide a call from the loop.
const NEVER: [&str; 2] = ["browser_domains", "browser_batch"];

pub fn barred_tools(registry: &Registry, settings: &AgentSettings, model: &Model) -> Vec<Arc<str>> {
    let is_allowed = |name: &str| match name {
        "browser_ask" => settings.ask_seconds > 0,
        "browser_screenshot" => model.can_see || settings.save_pages,
        _ if NEVER.contains(&name) || crate::tools::NAMES.contains(&name) => false,
        _ => USUAL.iter().any(|usual| is_name_of(usual, name)) || is_added(settings, name),
    };
    registry.own_tools().iter().map(|tool| tool.name.clone()).filter(|name| !is_allowed(name)).collect()
}

fn is_added(settings: &AgentSettings, name: &str) -> bool {
    settings.more_tools.iter().any(|added| is_name_of(added, name))
}

impl Work {
    /// They stay the same for a whole conversation. Sites' tools are reached through `find_tools`.
    pub(super) fn offers(&self, is_subtask: bool) -> Vec<Offer> {
        let own = self.caller.registry.own_tools().iter().filter(|tool| {
            (tool.is_listed() || is_added(&self.settings, &tool.name))
                && tool.require_open_to(&self.caller.agent).is_ok()
                && (self.model.can_see || *tool.name != *"browser_screenshot")
        });
        let own = own.map(|tool| Offer {
            name: tool.name.to_string(),
            description: tool.description.clone(),
            schema: tool.listed_schema().into(),
        });
        own.chain(self.outside.offers()).chain(self.moves(is_subtask)).collect()
    }
}
