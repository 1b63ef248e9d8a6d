//! `devtools_events`, and the journal of a tab's events.

use crate::{
    Call, Devtool,
    call::Probe,
    fields::{Pattern, choices, duration, passes},
    report::{choose, fit},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use std::{collections::VecDeque, time::Duration};
use tabwire_base::{
    Result,
    site::Site,
    text::{clip, counted, defuse_json, grouped, quote},
};
use tabwire_engine::Heard;

const KEPT: usize = 2000;
/// Longer parameters are not kept, since a part could not be masked.
const KEPT_BYTES: usize = 2000;
const SHOWN_CHARS: usize = 200;
const WAIT_SECONDS: f64 = 30.0;

#[derive(Clone)]
struct Entry {
    number: u64,
    name: Box<str>,
    sites: Vec<Site>,
    /// The message or request that it is about.
    subject: Option<(char, u64)>,
    params: Box<str>,
}

#[derive(Default)]
pub struct Journal {
    entries: VecDeque<Entry>,
    last: u64,
    pub dropped: usize,
}

impl Journal {
    pub fn note(&mut self, heard: &Heard, subject: Option<(char, u64)>) {
        self.last += 1;
        // Where sites need leave, parameters may speak of other sites than their frame's.
        let is_kept = subject.is_none() && heard.sites.is_empty() && heard.params.len() <= KEPT_BYTES;
        let params = if is_kept { heard.params.clone() } else { "".into() };
        self.entries.push_back(Entry {
            number: self.last,
            name: heard.method.clone(),
            sites: heard.sites.clone(),
            subject,
            params,
        });
        if self.entries.len() > KEPT {
            self.entries.pop_front();
            self.dropped += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn clear(&mut self) -> usize {
        self.dropped = 0;
        std::mem::take(&mut self.entries).len()
    }
}

choices!(Action { List, Wait });

#[derive(Deserialize, JsonSchema)]
pub struct Events {
    action: Option<Action>,
    /// Glob, such as Network.*
    name: Option<String>,
    /// Text or /regex/
    query: Option<String>,
    /// Go on after this id
    after: Option<u64>,
    limit: Option<usize>,
    /// How long to wait; 30 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

impl Devtool for Events {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit(&self.tab, Feature::History).await?;
        let name = self.name.as_deref().map(Pattern::glob).transpose()?;
        let query = self.query.as_deref().map(Pattern::text).transpose()?;
        let lines_after = |probe: &Probe, after: &mut u64| {
            let (entries, last) = probe.state(|state| {
                let wanted =
                    state.journal.entries.iter().filter(|entry| entry.number > *after && passes(&name, &entry.name));
                (wanted.cloned().collect::<Vec<_>>(), state.journal.last)
            });
            *after = last;
            entries
                .iter()
                .filter_map(|entry| probe.event_line(entry))
                .filter(|line| passes(&query, line))
                .collect::<Vec<_>>()
        };
        if self.action == Some(Action::Wait) {
            let mut after = self.after.unwrap_or_else(|| visit.state(|state| state.journal.last));
            let first = |probe: &Probe| lines_after(probe, &mut after).into_iter().next();
            return visit.wait("such event", duration(self.seconds, WAIT_SECONDS)?, first).await;
        }
        let mut lines = lines_after(&visit, &mut self.after.unwrap_or(0));
        let (mut lead, most) = (counted(lines.len(), "event"), self.limit.unwrap_or(usize::MAX));
        if let dropped @ 1.. = visit.state(|state| state.journal.dropped) {
            lead += &format!("; {} older ones were dropped", grouped(dropped));
        }
        if self.after.is_some() {
            lines.truncate(most);
        } else if choose(&mut lines, most, |_| false, String::len) > 0 {
            lead += "; these are the newest, and after=0 starts at the oldest";
        }
        Ok(fit([lead].into_iter().chain(lines), "go on with after"))
    }
}

impl Probe {
    fn event_line(&self, entry: &Entry) -> Option<String> {
        let detail = match entry.subject {
            _ if !self.sees(&entry.sites) => return None,
            Some(('r', number)) => {
                self.state(|state| state.exchanges.get(number).and_then(|exchange| self.request_name(exchange)))?
            }
            Some((_, number)) => {
                let text = self.state(|state| state.messages.get(number).map(|message| self.text_of(message)))?;
                format!("m{number} {}", quote(&text, SHOWN_CHARS))
            }
            None => serde_json::from_str(&entry.params).map_or(String::new(), |mut params| {
                self.veil.json(&mut params);
                defuse_json(&clip(&params.to_string(), SHOWN_CHARS)).into_owned()
            }),
        };
        Some(format!("{} {} {detail}", entry.number, entry.name).trim_end().into())
    }
}
