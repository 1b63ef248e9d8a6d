//! The issues that the browser itself reports.

use crate::{call::Probe, fields::Lenient, ledger::Setting};
use serde_json::{Value, json};
use std::collections::VecDeque;
use tabwire_base::{
    Result,
    site::{Site, origin_only},
    text::one_line,
};
use tabwire_engine::Heard;

const KEPT: usize = 500;
const KEPT_BYTES: usize = 8 << 10;
/// These say nothing to a reader, or hold a secret.
const UNTOLD: [&str; 5] = ["Id", "rawCookieLine", "clientSecurityState", "columnNumber", "siteForCookies"];

#[derive(Clone)]
struct Issue {
    told: Value,
    session: Box<str>,
    sites: Vec<Site>,
    load: u64,
}

#[derive(Default)]
pub struct Issues(VecDeque<Issue>);

impl Issues {
    pub fn hear(&mut self, heard: &Heard, params: &Value) {
        let told = params["issue"].clone();
        if heard.params.len() <= KEPT_BYTES
            && !self.0.iter().any(|known| known.load == heard.load && known.told == told)
        {
            self.0.push_front(Issue {
                told,
                session: heard.session.clone(),
                sites: heard.sites.clone(),
                load: heard.load,
            });
            self.0.truncate(KEPT);
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The plain values at any depth, each with the name of its field.
fn leaves<'a>(name: &'a str, value: &'a Value) -> Vec<(&'a str, &'a Value)> {
    match value {
        Value::Object(fields) if name != "clientSecurityState" => {
            fields.iter().flat_map(|(name, field)| leaves(name, field)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        leaf => vec![(name, leaf)],
    }
}

impl Probe {
    /// Those of the page that is loaded, each with its code.
    pub async fn issues(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        self.ensure(Setting::domain("Audits.enable", "Audits.disable")).await?;
        // The issues of forms are looked for only on demand.
        self.ask("Audits.checkFormsIssues", json!({})).await?;
        self.flush().await?;
        let mut issues: Vec<_> = self.state(|state| state.issues.0.iter().rev().cloned().collect());
        issues.retain(|issue| {
            issue.load == self.tab.loads() && self.sees(&issue.sites) && is_wanted(issue.told["code"].text())
        });
        let (addresses, mut lines) = (self.addresses(), Vec::new());
        for issue in issues {
            let mut words = Vec::new();
            for (name, value) in leaves("", &issue.told["details"]) {
                match value {
                    Value::Number(_) if name.to_lowercase().ends_with("nodeid") => {
                        words.extend(self.ref_of_node(&issue.session, value).await)
                    }
                    _ if UNTOLD.iter().any(|untold| name.ends_with(untold)) => {}
                    Value::String(url) if url.contains("://") && !self.sees_url(url) => {
                        words.push(format!("{name}={}", origin_only(url)))
                    }
                    Value::String(url) if url.contains("://") => words.push(format!("{name}={}", addresses.short(url))),
                    Value::String(text) if !text.is_empty() => words.push(format!("{name}={}", one_line(text, 80))),
                    Value::Number(line) if name == "lineNumber" => {
                        words.push(format!("line={}", line.as_u64().unwrap_or_default() + 1))
                    }
                    Value::Bool(true) => words.push(name.into()),
                    _ => {}
                }
            }
            let line = format!("{} {}", one_line(issue.told["code"].text(), 60), words.join(" "));
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        Ok(lines)
    }
}
