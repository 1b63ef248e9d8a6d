//! All of tabwire's own tools.

use std::sync::{Arc, LazyLock};
use tabwire_tools::{Tool, built_in, is_name_of};

pub fn all() -> Vec<Tool> {
    built_in().into_iter().chain([tabwire_flows::tool()]).chain(tabwire_agent::tools()).collect()
}

/// Whether the name means one of them, or may come to.
pub fn is_own_name(name: &str) -> bool {
    static NAMES: LazyLock<Vec<Arc<str>>> = LazyLock::new(|| all().into_iter().map(|tool| tool.name).collect());
    ["browser_", "devtools_", "flow_", "site_"].iter().any(|start| name.starts_with(start))
        || NAMES.iter().any(|own| is_name_of(name, own))
}
