//! The commands with which the user answers agents, stops them, and looks after the paired browsers.

use crate::terminal::{confirm, say, say_all};
use clap::Subcommand;
use tabwire_base::{
    Result,
    home::Home,
    link::{Answer, Ask, Link, Status},
    orders::{Approval, Decision, Order, Question},
    site::Site,
};

#[derive(Subcommand)]
pub enum Command {
    /// List the questions that wait for you.
    Approvals {
        /// Print a list of objects with id, agent, browser, kind and that kind's fields
        #[arg(long)]
        json: bool,
    },
    /// Say yes to a question. This asks at a terminal.
    Approve {
        /// From `tabwire approvals`
        id: String,
        /// Allow the site for every agent from now on, not only for this one's run
        #[arg(long)]
        always: bool,
        /// Also let it run scripts there, which can read passwords
        #[arg(long)]
        scripts: bool,
        /// Words for an agent that asked for help
        #[arg(long, default_value = "", hide_default_value = true)]
        note: String,
    },
    /// Say no to a question.
    Deny {
        /// From `tabwire approvals`
        id: String,
        /// Words for an agent that asked for help
        #[arg(long, default_value = "", hide_default_value = true)]
        note: String,
    },
    /// End every agent's work, and refuse their calls until `tabwire resume`.
    Halt,
    /// Let agents back in. This asks at a terminal.
    Resume,
    /// List, name and forget your paired browsers.
    Browsers {
        #[command(subcommand)]
        change: Option<BrowserChange>,
    },
    /// List the sites that you always allow.
    Sites {
        /// Have agents ask for this one again
        #[arg(long, value_name = "SITE", value_parser = Site::parse)]
        forget: Option<Site>,
    },
}

#[derive(Subcommand)]
pub enum BrowserChange {
    /// Open new tabs in this one. With no name, agents must choose.
    Default { browser: Option<String> },
    /// Give it the name that agents choose it by.
    Rename { browser: String, name: String },
    /// End its pairing, and drop the sites allowed in it.
    Forget { browser: String },
}

pub fn run(home: &Home, command: Command) -> Result<()> {
    let (order, done) = match command {
        Command::Approvals { json } => return approvals(home).map(|open| list(&open, json)),
        Command::Approve { id, always, scripts, note } => {
            let asked = approvals(home)?.into_iter().find(|approval| approval.id == id);
            let scripts =
                scripts || matches!(asked, Some(Approval { question: Question::Site { scripts: true, .. }, .. }));
            // The daemon says so if there is no such question.
            if let Some(asked) = asked {
                let terms = [(always, ", always"), (scripts, ", with scripts")]
                    .map(|(is_so, term)| if is_so { term } else { "" });
                confirm(home, &format!("{asked}. Approve{}?", terms.concat()))?;
            }
            (Order::Decide { id, decision: Decision { approved: true, always, scripts, note } }, "approved")
        }
        Command::Deny { id, note } => {
            (Order::Decide { id, decision: Decision { note, ..Decision::default() } }, "denied")
        }
        Command::Halt => (Order::Halt, "all agents are stopped until `tabwire resume`"),
        Command::Resume => (confirm(home, "Let agents back in?").map(|()| Order::Resume)?, "agents can work again"),
        Command::Browsers { change: None } => {
            say_all(status(home)?.paired, "no browser is paired; `tabwire setup` shows how");
            return Ok(());
        }
        Command::Browsers { change: Some(BrowserChange::Default { browser }) } => {
            (Order::MakeDefault { browser }, "done")
        }
        Command::Browsers { change: Some(BrowserChange::Rename { browser, name }) } => {
            (Order::Rename { browser, name }, "renamed")
        }
        Command::Browsers { change: Some(BrowserChange::Forget { browser }) } => {
            (Order::Forget { browser }, "forgotten")
        }
        Command::Sites { forget: Some(site) } => (Order::ForgetSite { site }, "forgotten"),
        Command::Sites { forget: None } => {
            let Answer::Sites(sites) = send(home, Ask::Order(Order::ListSites))? else { return Err(Link::lost()) };
            let lines = sites.iter().map(|allowed| {
                format!(
                    "{} in {}{}",
                    allowed.site,
                    allowed.browser,
                    if allowed.scripts { ", with scripts" } else { "" }
                )
            });
            say_all(lines.collect(), "no site is always allowed");
            return Ok(());
        }
    };
    send(home, Ask::Order(order)).map(|_| say(done))
}

pub fn send(home: &Home, ask: Ask) -> Result<Answer> {
    Ok(Link::open(home, &ask)?.answer)
}

/// Starts the daemon if none runs.
pub fn status(home: &Home) -> Result<Status> {
    if let Answer::Status(status) = send(home, Ask::Status)? { Ok(status) } else { Err(Link::lost()) }
}

fn approvals(home: &Home) -> Result<Vec<Approval>> {
    match Link::to_running(home, &Ask::Order(Order::ListApprovals))?.map(|link| link.answer) {
        Some(Answer::Approvals(open)) => Ok(open),
        _ => Ok(Vec::new()),
    }
}

fn list(open: &[Approval], as_json: bool) {
    if as_json {
        return say(serde_json::json!(open));
    }
    say_all(open.iter().map(|approval| format!("{}  {approval}", approval.id)).collect(), "nothing waits for you");
    if open.iter().any(|approval| matches!(approval.question, Question::Help { .. })) {
        eprintln!("`tabwire dashboard` shows the tab, also a headless one, and gives you its mouse and keyboard.");
    }
}
