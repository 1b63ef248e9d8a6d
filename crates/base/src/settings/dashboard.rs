//! The `[dashboard]` table of the settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DashboardSettings {
    /// Whether the latest calls are [kept](dashboard.md#settings), in memory.
    pub activity: bool,
    /// Whether the menu has the graph.
    pub graph: bool,
    /// Or `"light"`, `"dark"`.
    #[schemars(with = "String")]
    pub theme: Theme,
}

impl Default for DashboardSettings {
    fn default() -> Self {
        Self { activity: false, graph: true, theme: Theme::System }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Theme {
    System,
    Light,
    Dark,
}
