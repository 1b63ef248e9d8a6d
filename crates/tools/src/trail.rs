//! What each agent has just done, which a flow can be saved from. It is never written to disk.

use crate::{Effect, Tool};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Weak},
};
use tabwire_engine::{Agent, Notes};

const MOST_DEEDS: usize = 200;
const MOST_BYTES: usize = 256 << 10;
/// A shell's agent ends with its last tab, but its user may still want to save what it did.
const KEPT_OF_ENDED: usize = 16;
/// Those that change nothing, but that a flow may need for its timing or its results.
const READING_STEPS: [&str; 6] =
    ["browser_wait", "browser_read", "browser_extract", "browser_screenshot", "browser_pdf", "browser_ask"];

/// A call that had an effect.
pub struct Deed {
    pub number: usize,
    pub tool: Arc<str>,
    pub args: Value,
    pub notes: Notes,
    /// False for a fill that failed after some of its fields.
    pub is_whole: bool,
    /// The key of the agent that did it, which for a task is not the trail's.
    pub doer: Arc<str>,
    pub is_of_task: bool,
    bytes: usize,
}

/// The agent's last run of a flow, if that did not come to its end.
#[derive(Clone)]
pub struct Unfinished {
    pub flow: String,
    pub values: Map<String, Value>,
    /// The id of each of the flow's tabs.
    pub ids: BTreeMap<u8, u64>,
    /// The tabs that were there before it.
    pub older: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Trail {
    pub deeds: VecDeque<Arc<Deed>>,
    /// The number of the last deed before the work at hand.
    pub settled: usize,
    unfinished: Option<Unfinished>,
    count: usize,
    bytes: usize,
}

/// With the key of its agent, and that agent while it lasts.
type Keyed = (Arc<str>, Weak<Agent>, Trail);

#[derive(Default)]
pub struct Trails(Mutex<Vec<Keyed>>);

impl Tool {
    pub(crate) fn leaves_trail(&self) -> bool {
        let is_of_flows = *self.name == *"browser_flow" || self.name.starts_with("flow_");
        match self.effect {
            Effect::Reads => !self.is_uncounted || READING_STEPS.contains(&&*self.name),
            Effect::Browses | Effect::Changes => !is_of_flows,
            Effect::Relays => false,
        }
    }
}

fn size_of_value(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size_of_value).sum(),
            Value::Object(fields) => fields.iter().map(|(name, field)| name.len() + size_of_value(field)).sum(),
            _ => 0,
        }
}

impl Trails {
    pub(crate) fn add(&self, agent: &Arc<Agent>, tool: &Tool, args: Value, notes: Notes, is_whole: bool) {
        let (bytes, tool, doer) = (size_of_value(&args), tool.name.clone(), agent.key().into());
        let is_of_task = agent.key() != agent.principal().key();
        self.with(agent, |trail| {
            trail.count += 1;
            trail.bytes += bytes;
            trail.deeds.push_back(Arc::new(Deed {
                number: trail.count,
                tool,
                args,
                notes,
                is_whole,
                doer,
                is_of_task,
                bytes,
            }));
            while trail.deeds.len() > MOST_DEEDS || trail.bytes > MOST_BYTES {
                trail.bytes -= trail.deeds.pop_front().map_or(0, |deed| deed.bytes);
            }
        });
    }

    pub fn of(&self, agent: &Arc<Agent>) -> Trail {
        self.with(agent, |trail| trail.clone())
    }

    /// What comes next is other work.
    pub fn settle(&self, agent: &Arc<Agent>) {
        self.with(agent, |trail| trail.settled = trail.count);
    }

    /// Gives the one that was kept before.
    pub fn keep_run(&self, agent: &Arc<Agent>, run: Option<Unfinished>) -> Option<Unfinished> {
        self.with(agent, |trail| std::mem::replace(&mut trail.unfinished, run))
    }

    fn with<T>(&self, agent: &Arc<Agent>, work: impl FnOnce(&mut Trail) -> T) -> T {
        let (mut all, key) = (self.0.lock(), agent.principal().key());
        let place = all.iter().position(|(known, ..)| **known == *key).unwrap_or_else(|| {
            let ended = all.iter().filter(|(_, agent, _)| agent.strong_count() == 0).count();
            all.extract_if(.., |(_, agent, _)| agent.strong_count() == 0)
                .take(ended.saturating_sub(KEPT_OF_ENDED))
                .for_each(drop);
            all.push((key.into(), Weak::new(), Trail::default()));
            all.len() - 1
        });
        let (_, holder, trail) = &mut all[place];
        if agent.key() == key || holder.strong_count() == 0 {
            *holder = Arc::downgrade(agent);
        }
        work(trail)
    }
}
