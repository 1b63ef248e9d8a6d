//! The tokens that let MCP clients in over HTTP, and what each may do.

use crate::{
    pairing::Secret,
    settings::{Choices, ToolSet},
};
use serde::{Deserialize, Serialize};

/// The name of the token that `tabwire url` and `tabwire serve` give unless another is asked for.
pub const DEFAULT_NAME: &str = "default";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub secret: Secret,
    pub limits: Limits,
    /// The browser and its mode, as the command that last printed it had them.
    pub choices: Choices,
    /// The port of the URL that was last printed.
    pub port: u16,
}

/// What a client may not do. One on stdio runs as the user, and has no limits.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Unset: all.
    pub sets: Option<Vec<ToolSet>>,
    pub read_only: bool,
    /// Its roots are no allowed folders.
    pub no_roots: bool,
}

impl Limits {
    pub fn allows_set(&self, set: ToolSet) -> bool {
        self.sets.as_deref().is_none_or(|sets| set.is_in(sets))
    }
}

impl std::fmt::Display for Limits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.sets {
            Some(sets) => {
                write!(formatter, "{} tools", sets.iter().map(ToolSet::to_string).collect::<Vec<_>>().join(" and "))?
            }
            None => formatter.write_str("all tools")?,
        }
        let marks = [(self.read_only, ", read-only"), (self.no_roots, ", no roots")];
        marks.iter().filter(|(is_so, _)| *is_so).try_for_each(|(_, mark)| formatter.write_str(mark))
    }
}

impl Token {
    /// `route` is `/mcp` or `/sse`. The token is in the path, since some clients drop a query.
    pub fn url(&self, route: &str) -> String {
        format!("http://127.0.0.1:{}/t/{}{route}", self.port, self.secret.0)
    }
}

/// A token as listings show it, without its secret.
#[derive(Debug, Serialize, Deserialize)]
pub struct TokenStatus {
    pub name: String,
    #[serde(flatten)]
    pub limits: Limits,
    pub port: u16,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenOrder {
    /// Gives the token of that name, and makes it if there is none. What is unset stays as it is.
    Give {
        name: String,
        limits: Option<Limits>,
        choices: Option<Choices>,
    },
    Revoke {
        name: String,
    },
}
