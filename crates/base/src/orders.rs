//! What the user is asked and what the user orders, the same from a shell, the extension and the dashboard.

use crate::{pairing::Secret, site::Site, text::quote};
use serde::{Deserialize, Serialize};

/// A decision that waits for the user.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub id: String,
    /// As the agent calls itself.
    pub agent: String,
    /// The user's browser that it is about.
    pub browser: Option<String>,
    #[serde(flatten)]
    pub question: Question,
}

/// An agent's words are quoted, and hold nothing that a terminal would obey.
impl std::fmt::Display for Approval {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { agent, browser, question, .. } = self;
        let quoted =
            |details: &[String]| details.iter().map(|detail| quote(detail, usize::MAX)).collect::<Vec<_>>().join(", ");
        let wish = match question {
            Question::Site { site, scripts: false } => format!("wants to use {site}"),
            Question::Site { site, scripts: true } => format!("wants to run scripts on {site}"),
            Question::Help { message } => format!("asks {}", quote(message, 1000)),
            Question::Uninstall { name, .. } => format!("wants you to remove the extension {}", quote(name, 100)),
            Question::App { origin, details, .. } => format!("at {origin} wants to offer tools: {}", quoted(details)),
            Question::HttpTool { name, details } => format!("proposes the tool {name}: {}", quoted(details)),
        };
        let place = browser.as_ref().map(|browser| format!(" in {browser}")).unwrap_or_default();
        formatter.write_str(&format!("{} {wish}{place}", quote(agent, 100)).replace(char::is_control, " "))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// May the agent use this site, and with `scripts` run its own code there?
    Site {
        site: Site,
        scripts: bool,
    },
    /// The agent needs a hand, such as with signing in.
    Help {
        message: String,
    },
    Uninstall {
        extension: String,
        name: String,
    },
    /// May the pages of this origin publish an app's tools? `details` are the page's own words.
    App {
        origin: String,
        app: String,
        details: Vec<String>,
    },
    /// May this request become a tool? `details` show all that it would send.
    HttpTool {
        name: String,
        details: Vec<String>,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub approved: bool,
    /// For every agent from now on, not for this agent's run.
    pub always: bool,
    pub scripts: bool,
    /// The user's words to the agent.
    pub note: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    ListApprovals,
    Decide {
        id: String,
        decision: Decision,
    },
    /// Gives a code that pairs one browser. The daemon stays for as long as the connection does.
    Invite,
    /// Ends every agent's work and refuses all calls.
    Halt,
    /// Also lets in those that were stopped one by one.
    Resume,
    /// Ends one agent's work and refuses its calls. `id` is the scene's.
    StopAgent {
        id: String,
    },
    ResumeAgent {
        id: String,
    },
    /// Lets whoever shows this ticket open the dashboard, once.
    Admit {
        ticket: Secret,
    },
    /// Unset: none is the default.
    MakeDefault {
        browser: Option<String>,
    },
    Rename {
        browser: String,
        name: String,
    },
    Forget {
        browser: String,
    },
    /// Has the extension take a tab out of agents' reach.
    TakeBack {
        tab: u64,
    },
    /// Has the extension show its list of tabs, where alone they are shared.
    OfferSharing {
        browser: String,
    },
    ListSites,
    ForgetSite {
        site: Site,
    },
}

/// A site that the user has allowed for good.
#[derive(Debug, Serialize, Deserialize)]
pub struct AllowedSite {
    pub browser: String,
    pub site: Site,
    pub scripts: bool,
}
