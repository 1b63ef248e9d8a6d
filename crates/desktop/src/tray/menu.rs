//! What the tray shows, on any system.

use super::icon::Mood;
use tabwire_base::{
    link::Status,
    orders::{Approval, Question},
    text::{counted, one_line},
};

const MOST_QUESTIONS: usize = 8;
const QUESTION_CHARS: usize = 90;

pub struct Sight {
    pub status: Status,
    pub approvals: Vec<Approval>,
}

#[derive(Clone, PartialEq)]
pub enum Command {
    Start,
    Stop,
    Restart,
    Halt,
    Resume,
    Decide { id: String, approved: bool },
    OpenDashboard,
    OpenLog,
    CopyUrl,
    AtLogin(bool),
    Quit,
}

#[derive(Clone, PartialEq)]
pub enum Item {
    Text(String),
    Button(&'static str, Command),
    Tick(&'static str, bool, Command),
    Menu(String, Vec<Item>),
    Line,
}

#[derive(Clone, PartialEq)]
pub struct Look {
    pub mood: Mood,
    pub state: String,
    pub items: Vec<Item>,
}

use Item::{Button, Line, Menu, Text, Tick};

pub fn look(sight: Option<&Sight>, starts_at_login: bool) -> Look {
    let (mood, state) = match sight {
        None => (Mood::Off, "tabwire is not running".into()),
        Some(sight) if sight.status.halted => (Mood::Halted, "All agents are stopped".into()),
        Some(Sight { approvals, .. }) if !approvals.is_empty() => {
            (Mood::Asking, format!("{} for you", counted(approvals.len(), "question")))
        }
        Some(sight) => (Mood::On, format!("tabwire is running on port {}", sight.status.port)),
    };
    let mut items = vec![Text(state.clone())];
    match sight {
        None => {
            items.extend([Line, Button("Start", Command::Start), Button("Open the dashboard", Command::OpenDashboard)])
        }
        Some(Sight { status, approvals }) => {
            let browsers = status.browsers.len() + status.paired.iter().filter(|browser| browser.connected).count();
            let tabs = status.agents.iter().map(|agent| agent.tabs.len()).sum();
            let counts = [counted(status.agents.len(), "agent"), counted(browsers, "browser"), counted(tabs, "tab")];
            items.extend([Text(counts.join(", ")), Line]);
            items.extend(approvals.iter().take(MOST_QUESTIONS).map(question));
            items.extend([
                Button("Open the dashboard", Command::OpenDashboard),
                if status.halted {
                    Button("Resume agents", Command::Resume)
                } else {
                    Button("Stop all agents", Command::Halt)
                },
                Button("Copy the MCP URL", Command::CopyUrl),
                Line,
                Button("Restart tabwire", Command::Restart),
                Button("Stop tabwire", Command::Stop),
            ]);
        }
    }
    items.extend([
        Button("Show the log", Command::OpenLog),
        Tick("Start at login", starts_at_login, Command::AtLogin(!starts_at_login)),
        Line,
        Button("Quit the tray", Command::Quit),
    ]);
    Look { mood, state, items }
}

/// Only what a menu's line shows in full can be allowed from there.
fn question(approval: &Approval) -> Item {
    let (words, decide) = (approval.to_string(), |approved| Command::Decide { id: approval.id.clone(), approved });
    let is_plain = matches!(approval.question, Question::Site { scripts: false, .. });
    let allow = (is_plain && words.chars().count() <= QUESTION_CHARS).then(|| Button("Allow this run", decide(true)));
    let answers = [Button("Review in the dashboard", Command::OpenDashboard)].into_iter().chain(allow);
    Menu(one_line(&words, QUESTION_CHARS), answers.chain([Button("Deny", decide(false))]).collect())
}
