//! All that is known of one task, as it runs and afterwards.

use crate::model::Tokens;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{path::PathBuf, time::SystemTime};
use tabwire_base::{Code, Error, site::Site, text::rewrite_texts};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Done,
    Failed,
    NeedsUser,
    Stopped,
}

/// Words that tabwire itself found on a page.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// Of a frame, only its site is known.
    pub url: String,
    /// The address of the page around that frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    pub quote: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Step {
    pub tool: String,
    /// The start of its result. Its arguments are not kept, as they may hold a password.
    pub summary: String,
    pub failed: bool,
    /// What the model said with it.
    pub remark: String,
    pub in_subtask: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PlanItem {
    pub text: String,
    #[serde(default)]
    pub done: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// Empty if an earlier daemon ran it.
    pub goal: String,
    /// The first that it was on.
    pub site: Option<Site>,
    /// The name of the one that started it.
    pub agent: String,
    pub model: String,
    pub began: Option<SystemTime>,
    /// Set at its end.
    pub seconds: f64,
    pub status: Status,
    pub answer: Option<Value>,
    /// Why it is not done.
    pub reason: Option<String>,
    pub evidence: Vec<Evidence>,
    /// Whether a model with a fresh context has agreed to the answer.
    pub checked: bool,
    pub plan: Vec<PlanItem>,
    pub steps: Vec<Step>,
    pub tokens: Tokens,
    /// What it waits for the user to do.
    #[serde(skip)]
    pub asking: Option<String>,
    /// The tab that it works in.
    #[serde(skip)]
    pub tab: Option<u64>,
    /// The headings of the tabs that it left to its agent.
    #[serde(skip)]
    pub left_tabs: Vec<String>,
    /// Where its pages are saved.
    pub folder: Option<PathBuf>,
}

/// How a task, or a part of one, has ended.
pub enum Ending {
    Done { answer: Value, checked: bool },
    Short(Status, String),
}

impl Ending {
    pub fn failed(reason: impl Into<String>) -> Self {
        Self::Short(Status::Failed, reason.into())
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        match error.code {
            Code::Stopped => Self::Short(Status::Stopped, error.what),
            _ => Self::failed(error.to_string()),
        }
    }
}

impl Evidence {
    pub fn source(&self) -> String {
        self.within.as_ref().map_or_else(|| self.url.clone(), |page| format!("in a frame of {} on {page}", self.url))
    }
}

impl Record {
    pub fn title(&self) -> String {
        match &self.site {
            _ if !self.goal.is_empty() => self.goal.clone(),
            Some(site) => format!("A task on {site}"),
            None => "A task".into(),
        }
    }

    pub fn elapsed_seconds(&self) -> f64 {
        let so_far = self.began.filter(|_| self.status == Status::Running).and_then(|began| began.elapsed().ok());
        so_far.map_or(self.seconds, |so_far| (so_far.as_secs_f64() * 10.0).round() / 10.0)
    }

    pub(crate) fn end(&mut self, ending: Ending) {
        (self.seconds, self.asking, self.tab) = (self.elapsed_seconds(), None, None);
        match ending {
            Ending::Done { answer, checked } => {
                (self.status, self.answer, self.checked) = (Status::Done, Some(answer), checked)
            }
            Ending::Short(status, reason) => (self.status, self.reason) = (status, Some(reason)),
        }
    }

    /// A goal's password is known to be one only once it has been typed.
    pub(crate) fn mask(&mut self, mask: impl Fn(&str) -> String) {
        let of_steps = self.steps.iter_mut().flat_map(|step| [&mut step.summary, &mut step.remark]);
        let of_evidence = self.evidence.iter_mut().map(|evidence| &mut evidence.quote);
        let of_plan = self.plan.iter_mut().map(|item| &mut item.text);
        for text in of_steps.chain(of_evidence).chain(of_plan).chain(&mut self.reason).chain([&mut self.goal]) {
            *text = mask(text);
        }
        self.answer.iter_mut().for_each(|answer| rewrite_texts(answer, &mask));
    }
}

impl Step {
    pub fn line(&self, number: usize) -> String {
        format!("{number}. {}{}: {}", if self.in_subtask { "(subtask) " } else { "" }, self.tool, self.summary)
    }
}
