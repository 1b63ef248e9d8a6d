//! What the agent that started a task is told of it.

use crate::{
    model::Tokens,
    record::{Evidence, Record, Status},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwire_base::{
    link::Output,
    text::{counted, defuse_json, grouped, one_line, quote},
};

const LISTED_STEPS: usize = 20;
const REASON_CHARS: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub id: String,
    pub status: Status,
    /// Set only if it is done.
    pub answer: Option<Value>,
    reason: Option<String>,
    checked: bool,
    evidence: Vec<Evidence>,
    steps: usize,
    last_steps: Vec<String>,
    tokens: Tokens,
    seconds: f64,
    tabs: Vec<String>,
}

impl Report {
    pub(crate) fn of(record: &Record) -> Self {
        let lines = (1..).zip(&record.steps).skip(record.steps.len().saturating_sub(LISTED_STEPS));
        Self {
            id: record.id.clone(),
            status: record.status,
            answer: record.answer.clone(),
            reason: record
                .reason
                .clone()
                .or(record.asking.as_ref().map(|asking| format!("it waits for the user: {asking}"))),
            checked: record.checked,
            evidence: record.evidence.clone(),
            steps: record.steps.len(),
            last_steps: lines.map(|(number, step)| step.line(number)).collect(),
            tokens: record.tokens,
            seconds: record.elapsed_seconds(),
            tabs: record.left_tabs.clone(),
        }
    }

    /// One line, which starts with the status.
    pub fn verdict(&self) -> String {
        let words = match (self.status, &self.reason) {
            (_, Some(reason)) => one_line(reason, REASON_CHARS),
            (Status::Done, _) if self.checked => "the final check agrees".into(),
            (Status::Done, _) => "its quotes are on the page; no final check was run".into(),
            _ => "it has not ended yet".into(),
        };
        format!("{}: {words}", self.status)
    }

    /// The evidence, the tabs and the cost.
    pub fn grounds(&self) -> Vec<String> {
        let evidence =
            self.evidence.iter().map(|found| format!("evidence: {} {}", quote(&found.quote, 500), found.source()));
        let tabs = self.tabs.iter().map(|heading| format!("now yours: {heading}"));
        let cost = format!("task {}: {}, {}, {:.1} s", self.id, counted(self.steps, "step"), self.tokens, self.seconds);
        evidence.chain(tabs).chain([cost]).collect()
    }
}

impl From<Report> for Output {
    fn from(report: Report) -> Self {
        let mut lines = vec![report.verdict()];
        lines.extend(report.answer.iter().map(|answer| format!("answer: {}", defuse_json(&answer.to_string()))));
        lines.extend(report.grounds().into_iter().chain(report.last_steps.iter().cloned()));
        if report.status == Status::Running {
            lines.push(format!("call wait_task with id={} to wait on, or with cancel=true too", report.id));
        }
        Self { structured: Some(json!(report)), ..lines.join("\n").into() }
    }
}

impl std::fmt::Display for Tokens {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let about = if self.estimated { "about " } else { "" };
        let [input, cached, output] = [self.input, self.cached, self.output].map(|count| grouped(count as usize));
        let cached = if self.cached > 0 { format!(" ({cached} cached)") } else { String::new() };
        write!(formatter, "{about}{input} tokens in{cached} and {output} out")
    }
}
