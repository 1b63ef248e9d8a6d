//! The local socket between the daemon and the commands that use it.
//!
//! A client sends one [`Hello`] line and gets one [`Answer`] line. After [`Ask::Mcp`], MCP messages follow.

mod address;
mod client;
mod lock;
mod message;

pub use crate::output::{Image, Output};
pub use address::socket_name;
pub use client::Link;
pub use lock::Lock;
pub use message::read_message;

use crate::{
    Error,
    apps::{AppOrder, OriginStatus},
    orders::{AllowedSite, Approval, Order},
    pairing::{Invitation, Secret},
    settings::Choices,
    tokens::{Limits, Token, TokenOrder, TokenStatus},
    variable,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    path::PathBuf,
    time::{SystemTime, UNIX_EPOCH},
};

/// The longest message that the daemon takes.
pub const MESSAGE_BYTES: usize = 16 << 20;

/// Variables that tell a browser where to show its window.
const DISPLAY_VARIABLES: [&str; 4] = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub build: Build,
    pub ask: Ask,
}

/// Orders builds: by version, then by the age of the program file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    version: Vec<u32>,
    modified: u64,
}

impl Build {
    pub fn current() -> Self {
        let modified = std::env::current_exe().and_then(|program| program.metadata()?.modified()).ok();
        Self {
            version: env!("CARGO_PKG_VERSION").split(['.', '-']).map_while(|part| part.parse().ok()).collect(),
            modified: modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |age| age.as_secs()),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Mcp(Client),
    Call {
        client: Client,
        tool: String,
        args: serde_json::Value,
    },
    /// A call that tells its progress. It starts at the client's next byte, and each answer is a line.
    Follow {
        client: Client,
        tool: String,
        args: serde_json::Value,
    },
    /// The manuals of the tools that this client can call.
    Tools(Client),
    Order(Order),
    Token(TokenOrder),
    Apps(AppOrder),
    /// Keeps the daemon for as long as the connection lasts, and has it serve URL clients in these surroundings.
    /// An idle daemon makes way instead. The answer is its status, and one more byte if it ends in good order.
    Serve(Client),
    Status,
    Stop,
}

/// Who is calling, and the surroundings that travel with the connection.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    /// Set if it may use no files but those in this folder among the artifacts.
    #[serde(skip)]
    pub only_subfolder: Option<String>,
    /// Callers with the same id are one agent, and share tabs.
    pub agent: String,
    pub name: String,
    pub choices: Choices,
    pub folder: Option<PathBuf>,
    pub search_path: Option<String>,
    pub display: BTreeMap<String, String>,
    /// The name of the token that let it in.
    pub token: Option<String>,
    pub limits: Limits,
}

impl Client {
    /// A client in this process's folder and environment.
    pub fn here(agent: String, name: String, choices: Choices) -> Self {
        Self {
            only_subfolder: None,
            agent,
            name,
            choices,
            folder: std::env::current_dir().ok().filter(|folder| folder.to_str().is_some()),
            search_path: variable("PATH"),
            display: DISPLAY_VARIABLES.iter().filter_map(|name| Some(((*name).into(), variable(name)?))).collect(),
            token: None,
            limits: Limits::default(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Ready,
    /// The daemon is idle and makes way for the client's newer build, or for one in the foreground.
    Retiring,
    Output(Output),
    Progress(String),
    Status(Status),
    Approvals(Vec<Approval>),
    Sites(Vec<AllowedSite>),
    Invitation(Invitation),
    /// That of the listener.
    Port(u16),
    Token(Token),
    Apps(Vec<OriginStatus>),
    Secret(Secret),
    Tools(Vec<Manual>),
    Failed(Error),
}

/// All that a caller needs to know of a tool.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manual {
    pub name: String,
    pub description: String,
    pub read_only: bool,
    pub input_schema: serde_json::Value,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    /// On 127.0.0.1.
    pub port: u16,
    /// Why that is not a port that the settings ask for.
    pub port_problem: Option<String>,
    /// Whether `tabwire serve` keeps it from ending idle.
    pub served: bool,
    pub tokens: Vec<TokenStatus>,
    /// Those of MCP clients over HTTP.
    pub sessions: usize,
    /// The last request that the listener turned away, and why.
    pub last_refusal: Option<Refusal>,
    /// Whether the user has stopped all agents.
    pub halted: bool,
    /// Those that tabwire launched.
    pub browsers: Vec<BrowserStatus>,
    /// The user's own browsers.
    pub paired: Vec<PairedStatus>,
    pub agents: Vec<AgentStatus>,
    pub pending_approvals: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub at: SystemTime,
    pub error: Error,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PairedStatus {
    pub name: String,
    pub connected: bool,
    /// Whether the user has pressed its emergency stop.
    pub stopped: bool,
    /// Whether new tabs open in it.
    pub default: bool,
    /// Whether its extension is of another build than the daemon, even after a reload.
    pub outdated: bool,
    pub shared_tabs: usize,
}

impl std::fmt::Display for PairedStatus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let state = if self.stopped {
            "stopped"
        } else if self.connected {
            "connected"
        } else {
            "away"
        };
        write!(formatter, "{}, {state}, {}", self.name, crate::text::counted(self.shared_tabs, "shared tab"))?;
        let marks = [(self.default, ", default"), (self.outdated, ", with an extension of another build")];
        marks.iter().filter(|(is_so, _)| *is_so).try_for_each(|(_, mark)| formatter.write_str(mark))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BrowserStatus {
    pub name: String,
    pub headless: bool,
    pub pid: Option<u32>,
    pub profile: Option<String>,
    /// Where Playwright or Puppeteer can attach.
    pub endpoint: Option<String>,
}

impl std::fmt::Display for BrowserStatus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let profile = self.profile.as_ref().map(|name| format!("profile {name}"));
        let endpoint = self.endpoint.as_ref().map(|endpoint| format!("endpoint {endpoint}"));
        let parts = [Some(self.name.clone()), self.headless.then(|| "headless".into()), profile, endpoint];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AgentStatus {
    pub name: String,
    /// One line a tab: its id, title and URL.
    pub tabs: Vec<String>,
}
