//! The calls that have ended. Nothing is noted unless the user is watching, or has switched activity on.

use crate::{Agent, Engine};
use parking_lot::Mutex;
use std::{
    collections::VecDeque,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};
use tabwire_base::{
    Code, Result,
    link::Output,
    scene::{AFTERGLOW, CallRecord, tokens_in},
    text::{one_line, short_url},
};
use tokio::{sync::watch, time::Instant};

const KEPT_CALLS: usize = 500;
const MOST_GLOWING: usize = 256;
const SUMMARY_CHARS: usize = 200;
/// About what models count for a screenshot.
const IMAGE_TOKENS: usize = 1200;

#[derive(Default)]
pub struct Journal {
    /// The newest comes first.
    calls: Mutex<VecDeque<CallRecord>>,
    glowing: Mutex<VecDeque<Glow>>,
    /// Fires as calls begin and end. Each receiver is a watcher.
    pulse: watch::Sender<()>,
}

struct Glow {
    agent: String,
    tool: Arc<str>,
    tab: Option<u64>,
    since: Instant,
}

/// A call under way, which is noted when this is dropped.
pub struct Entry {
    agent: Arc<Agent>,
    tool: Arc<str>,
    is_nested: bool,
    began: Instant,
    tokens: usize,
    error: Option<Code>,
    summary: String,
}

impl Journal {
    pub fn wipe(&self) {
        *self.calls.lock() = VecDeque::new();
    }

    pub fn glow_of(&self, agent: &Agent) -> Option<(Arc<str>, Option<u64>)> {
        let glowing = self.glowing.lock();
        let latest = glowing.iter().find(|glow| glow.agent == agent.key && glow.since.elapsed() < AFTERGLOW)?;
        Some((latest.tool.clone(), latest.tab))
    }
}

impl Engine {
    /// Fires as calls begin and end.
    pub fn pulse(&self) -> watch::Receiver<()> {
        self.commons.journal.pulse.subscribe()
    }

    /// The newest comes first.
    pub fn calls<T>(&self, read: impl FnOnce(&VecDeque<CallRecord>) -> T) -> T {
        read(&self.commons.journal.calls.lock())
    }

    pub fn forget_calls(&self) {
        self.commons.journal.wipe();
    }
}

impl Agent {
    /// Unset if nobody wants to know.
    pub fn note_call(self: &Arc<Self>, tool: &str, is_nested: bool) -> Option<Box<Entry>> {
        let pulse = &self.commons.journal.pulse;
        (pulse.send(()).is_ok() || self.surroundings().settings.dashboard.activity).then(|| {
            Box::new(Entry {
                agent: self.clone(),
                tool: one_line(tool, 64).into(),
                is_nested,
                began: Instant::now(),
                tokens: 0,
                error: Some(Code::Cancelled),
                summary: String::new(),
            })
        })
    }
}

impl Entry {
    /// Refs mean nothing to the user's page, so they need no escaping there.
    fn fit(&self, text: &str) -> String {
        one_line(&self.agent.masker.mask(text), SUMMARY_CHARS).replace("\\[e", "[e")
    }

    /// With `says_deed`, a result's first line is tabwire's account of what was done, and not what a page holds.
    pub fn end(&mut self, result: &Result<Output>, says_deed: bool) {
        let (text, error, images) = match result {
            Ok(output) => (&output.text, None, output.images.len()),
            Err(error) => (&error.what, Some(error.code), 0),
        };
        (self.error, self.tokens) = (error, tokens_in(text) + images * IMAGE_TOKENS);
        // These errors may repeat what a script has read, or what was to be typed.
        let is_plain = error.map_or(says_deed, |code| !matches!(code, Code::ScriptError | Code::BadArgument));
        if is_plain && self.agent.surroundings().settings.dashboard.activity {
            self.summary = self.fit(text.lines().next().filter(|line| !names_place(line)).unwrap_or_default());
        }
    }
}

/// A reply that starts with a tab's heading, or with its browser.
fn names_place(line: &str) -> bool {
    line.starts_with("browser: ")
        || line.strip_prefix('t').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

impl Drop for Entry {
    fn drop(&mut self) {
        let (agent, journal) = (&self.agent, &self.agent.commons.journal);
        let tabs = agent.tabs().into_iter().chain(agent.shared_tabs());
        let used =
            tabs.max_by_key(|tab| tab.rest.lock().last_turn).filter(|tab| tab.rest.lock().last_turn >= self.began);
        let tab = used.as_ref().map(|tab| tab.id);
        if journal.pulse.receiver_count() > 0 {
            let mut glowing = journal.glowing.lock();
            glowing.retain(|glow| glow.agent != agent.key);
            glowing.push_front(Glow { agent: agent.key.clone(), tool: self.tool.clone(), tab, since: Instant::now() });
            glowing.truncate(MOST_GLOWING);
        }
        if agent.commons.settings.get().is_ok_and(|settings| settings.dashboard.activity) {
            let place = || used.map(|tab| self.fit(&short_url(&agent.address(&tab)))).unwrap_or_default();
            let summary = if self.summary.is_empty() { place() } else { self.summary.clone() };
            let (mut calls, taken) = (journal.calls.lock(), self.began.elapsed());
            let record = CallRecord {
                number: calls.front().map_or(1, |latest| latest.number + 1),
                at: (SystemTime::now() - taken).duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
                agent: agent.name(),
                tool: self.tool.clone(),
                nested: self.is_nested,
                tab,
                milliseconds: taken.as_millis() as u64,
                tokens: self.tokens,
                error: self.error,
                summary,
            };
            calls.truncate(KEPT_CALLS - 1);
            calls.push_front(record);
        }
        let _ = journal.pulse.send(());
    }
}
