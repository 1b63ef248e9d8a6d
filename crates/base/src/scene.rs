//! What the user is shown of agents, tabs and calls, and what they do in a tab that they have taken over.

use crate::{Code, link::PairedStatus, orders::Approval};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};

/// One moment of the daemon. Its texts are masked.
#[derive(Serialize)]
pub struct Scene {
    pub halted: bool,
    pub agents: Vec<AgentView>,
    /// The user's own browsers.
    pub paired: Vec<PairedStatus>,
    /// The names of those that tabwire has launched or attached to.
    pub launched: Vec<String>,
    pub tabs: Vec<TabView>,
    pub approvals: Vec<Waiting>,
    /// Whether any agent has had a tab.
    pub has_browsed: bool,
}

#[derive(Serialize)]
pub struct AgentView {
    pub id: String,
    pub name: String,
    /// The name of the token that let it in.
    pub token: Option<String>,
    pub folder: Option<String>,
    /// The tool that it is calling.
    pub doing: Option<Arc<str>>,
    /// The tool of a call that has just ended, and its tab.
    pub did: Option<(Arc<str>, Option<u64>)>,
    /// Whether the user has stopped this one.
    pub stopped: bool,
}

#[derive(Serialize)]
pub struct TabView {
    pub id: u64,
    pub title: String,
    pub url: String,
    pub browser: String,
    /// Whether that is the user's own.
    pub own: bool,
    /// The id of its agent.
    pub holder: Option<String>,
    pub shared: bool,
    pub popup: bool,
    /// The tab that opened it.
    pub opener: Option<u64>,
    /// Developer tools have set something in it, such as a mock or a breakpoint.
    pub inspected: bool,
    /// The debugger is off it.
    pub asleep: bool,
    /// A call is under way in it.
    pub busy: bool,
    /// The user has taken it over, or has been asked to.
    pub with_user: bool,
    /// Changes with each call, and so tells when a picture of it is stale.
    pub version: u64,
}

#[derive(Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub approval: Approval,
    pub tab: Option<u64>,
}

/// A call that has ended. Its summary is what was done, what went wrong, or else the tab's address.
#[derive(Clone, Serialize)]
pub struct CallRecord {
    pub number: u64,
    /// Milliseconds since 1970.
    pub at: u64,
    pub agent: String,
    pub tool: Arc<str>,
    /// A batch or `call_tool` made it.
    pub nested: bool,
    pub tab: Option<u64>,
    pub milliseconds: u64,
    pub tokens: usize,
    pub error: Option<Code>,
    pub summary: String,
}

/// How long a call that has ended still shows.
pub const AFTERGLOW: Duration = Duration::from_millis(1200);

/// An estimate, since each model counts in its own way.
pub fn tokens_in(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// A tab as it looks now.
#[derive(PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sight {
    Picture {
        /// In base64.
        jpeg: String,
        /// Its pixels to a CSS pixel.
        density: f64,
    },
    /// The page draws nothing until this is answered.
    Dialog { message: String, asks_text: bool },
}

/// Places are in CSS pixels of the viewport.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Gesture {
    Move {
        x: f64,
        y: f64,
    },
    /// `button` counts as a `MouseEvent` does.
    Click {
        x: f64,
        y: f64,
        button: u8,
        nth: u8,
        modifiers: Vec<String>,
    },
    Grab {
        x: f64,
        y: f64,
    },
    Drag {
        x: f64,
        y: f64,
    },
    Release {
        x: f64,
        y: f64,
    },
    Wheel {
        x: f64,
        y: f64,
        right: f64,
        down: f64,
    },
    Press {
        chord: String,
    },
    Text {
        text: String,
    },
    /// Through the history; 0 reloads.
    Go {
        steps: i32,
    },
    Answer {
        accept: bool,
        text: String,
    },
}
