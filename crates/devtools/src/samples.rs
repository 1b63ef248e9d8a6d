//! CPU profiles: where the time of their samples went.

use crate::{
    Call,
    call::{Addresses, Probe},
    report::{largest, share, time},
    sources::{Place, Spot},
};
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, path::Path};
use tabwire_base::text::one_line;

const KEPT_FILES: usize = 100;
const PATHS: usize = 3;
const PATH_FRAMES: usize = 6;
/// Deeper stacks are cut, which also ends a cycle in a damaged file.
const DEEPEST: usize = 1000;

/// As a `.cpuprofile` file has it. Times are in microseconds.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Samples {
    pub nodes: Vec<Node>,
    pub start_time: f64,
    pub end_time: f64,
    pub samples: Vec<u32>,
    pub time_deltas: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: u32,
    pub call_frame: CallFrame,
    #[serde(default)]
    pub children: Vec<u32>,
    /// A trace has this instead of children.
    #[serde(default, skip_serializing)]
    pub parent: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallFrame {
    #[serde(default)]
    function_name: String,
    #[serde(default)]
    script_id: serde_json::Value,
    #[serde(default)]
    pub url: String,
    #[serde(default = "unknown")]
    line_number: i64,
    #[serde(default = "unknown")]
    column_number: i64,
}

fn unknown() -> i64 {
    -1
}

impl CallFrame {
    pub fn spot(&self) -> Spot {
        let position = u32::try_from(self.line_number).ok().map(|line| (line, self.column_number.max(0) as u32));
        Spot { url: self.url.clone(), position, function: one_line(&self.function_name, 80), is_async: false }
    }

    /// Code without an address is tabwire's own, or the agent's.
    fn is_ours(&self) -> bool {
        self.url.is_empty() && self.line_number >= 0
    }
}

/// The call tree, with each node's function.
pub struct Tree {
    parents: HashMap<u32, u32>,
    /// The function that a node's own time is put down to. Built-ins count as their caller.
    owners: HashMap<u32, usize>,
    /// Set for the page's own functions.
    functions: HashMap<u32, usize>,
    pub spots: Vec<Spot>,
}

impl Samples {
    /// For those that were put together from a trace.
    pub fn link(&mut self) {
        let mut children = HashMap::<_, Vec<_>>::new();
        self.nodes
            .iter()
            .filter_map(|node| Some((node.parent?, node.id)))
            .for_each(|(parent, id)| children.entry(parent).or_default().push(id));
        self.nodes.iter_mut().for_each(|node| node.children = children.remove(&node.id).unwrap_or_default());
        self.end_time = self.start_time + self.time_deltas.iter().sum::<f64>();
    }

    /// Each sample's node, its start, and how long it stands for.
    pub fn timed(&self) -> impl Iterator<Item = (u32, f64, f64)> {
        let mut now = self.start_time;
        self.samples.iter().zip(&self.time_deltas).enumerate().map(move |(at, (node, delta))| {
            now += delta;
            (*node, now, self.time_deltas.get(at + 1).map_or(0.0, |next| next.max(0.0)))
        })
    }

    pub fn tree(&self) -> Tree {
        let parents: HashMap<_, _> =
            self.nodes.iter().flat_map(|node| node.children.iter().map(|child| (*child, node.id))).collect();
        let frames: HashMap<_, _> = self.nodes.iter().map(|node| (node.id, &node.call_frame)).collect();
        let (mut spots, mut numbers) = (Vec::new(), HashMap::new());
        let mut number_of = |spot: Spot| {
            *numbers.entry(spot).or_insert_with_key(|spot| {
                spots.push(spot.clone());
                spots.len() - 1
            })
        };
        let own = self.nodes.iter().filter(|node| !node.call_frame.url.is_empty());
        let functions: HashMap<_, _> = own.map(|node| (node.id, number_of(node.call_frame.spot()))).collect();
        let mut owner = |node: &Node| {
            let path = || std::iter::successors(Some(node.id), |id| parents.get(id).copied()).take(DEEPEST);
            let is_ours = || path().any(|id| frames.get(&id).is_some_and(|frame| frame.is_ours()));
            let is_state = node.call_frame.function_name.starts_with('(');
            path().find_map(|id| functions.get(&id).copied()).filter(|_| !is_state).unwrap_or_else(|| {
                let function = match node.call_frame.spot().function {
                    _ if !is_state && is_ours() => "(tabwire)".into(),
                    name if name.is_empty() => "(unnamed)".into(),
                    name => name,
                };
                number_of(Spot { function, ..Spot::default() })
            })
        };
        let owners = self.nodes.iter().map(|node| (node.id, owner(node))).collect();
        Tree { parents, owners, functions, spots }
    }
}

impl Tree {
    pub fn owner(&self, node: u32) -> Option<usize> {
        self.owners.get(&node).copied()
    }

    /// The page's own functions on the stack, from the inside out.
    fn stack(&self, node: u32) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |id| self.parents.get(id).copied())
            .take(DEEPEST)
            .filter_map(|id| self.functions.get(&id).copied())
    }
}

/// In milliseconds.
pub struct Ranking {
    length: f64,
    busy: f64,
    /// With their own time, and that with their callees'.
    functions: Vec<(Spot, f64, f64)>,
    paths: Vec<(Vec<Spot>, f64)>,
    rest: Vec<(String, f64)>,
}

impl Ranking {
    pub fn of(samples: &Samples, most: usize) -> Self {
        let (tree, mut by_node) = (samples.tree(), HashMap::<_, f64>::new());
        samples.timed().for_each(|(node, _, length)| *by_node.entry(node).or_default() += length / 1000.0);
        let (mut own, mut total, mut paths) =
            (vec![0.0; tree.spots.len()], vec![0.0; tree.spots.len()], HashMap::<Vec<_>, f64>::new());
        for (node, ms) in by_node {
            let mut stack: Vec<_> = tree.stack(node).collect();
            tree.owner(node).into_iter().for_each(|owner| own[owner] += ms);
            stack.dedup();
            *paths.entry(stack.iter().copied().take(PATH_FRAMES).collect()).or_default() += ms;
            stack.sort_unstable();
            stack.dedup();
            stack.into_iter().for_each(|function| total[function] += ms);
        }
        let (named, rest): (Vec<_>, Vec<_>) = own
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, ms)| *ms > 0.0)
            .partition(|(at, _)| !tree.spots[*at].url.is_empty());
        let rest = largest(rest.into_iter().map(|(at, ms)| (tree.spots[at].function.clone(), ms)), 5);
        let spots = |path: Vec<usize>| path.into_iter().map(|at| tree.spots[at].clone()).collect();
        Self {
            length: (samples.end_time - samples.start_time) / 1000.0,
            busy: named.iter().map(|(_, ms)| ms).sum::<f64>().abs(),
            functions: largest(named, most)
                .into_iter()
                .map(|(at, ms)| (tree.spots[at].clone(), ms, total[at]))
                .collect(),
            paths: largest(paths.into_iter().filter(|(path, _)| path.len() > 1), PATHS)
                .into_iter()
                .map(|(path, ms)| (spots(path), ms))
                .collect(),
            rest,
        }
    }

    pub async fn lines(&self, placer: &Placer) -> Vec<String> {
        let rest: Vec<_> = self.rest.iter().map(|(name, ms)| format!("{name} {}", time(*ms))).collect();
        let mut lines = vec![format!(
            "the page's scripts ran for {} of {}; besides: {}",
            time(self.busy),
            time(self.length),
            rest.join(", ")
        )];
        for (spot, own, total) in &self.functions {
            let callees =
                if *total > own * 1.1 { format!(" ({} with its callees)", time(*total)) } else { String::new() };
            lines.push(format!(
                "{} {} {}{callees}",
                time(*own),
                share(*own, self.busy),
                placer.place(spot).await.line()
            ));
        }
        for (path, ms) in &self.paths {
            let mut names = Vec::new();
            for spot in path.iter().rev() {
                let place = placer.place(spot).await;
                names.push(if place.function.is_empty() { place.address } else { place.function });
            }
            lines.push(format!("hot path {}: {}", time(*ms), names.join(" > ")));
        }
        lines
    }
}

/// Names positions from a file, with the source maps of the tab that recorded it, and the number of its page then.
#[derive(Default)]
pub struct Placer(Option<Probe>, u64);

impl Call {
    pub(crate) async fn placer(&self, tab: &Option<String>, file: &Path) -> Placer {
        let probe = self.probe_if_any(tab).await;
        let load = probe.as_ref().and_then(|probe| {
            probe.state(|state| state.recorded.iter().find(|(path, _)| path == file).map(|(_, load)| *load))
        });
        Placer(probe.filter(|_| load.is_some()), load.unwrap_or_default())
    }
}

impl Probe {
    pub fn note_recorded(&self, file: &Path) -> Placer {
        let load = self.tab.loads();
        self.state(|state| {
            state.recorded.insert(0, (file.into(), load));
            state.recorded.truncate(KEPT_FILES);
        });
        Placer(Some(self.clone()), load)
    }
}

impl Placer {
    pub async fn place(&self, spot: &Spot) -> Place {
        match &self.0 {
            Some(probe) => probe.place(spot, self.1).await,
            None => Place::unmapped(spot, &Addresses::default()),
        }
    }

    pub fn short(&self, url: &str) -> String {
        self.0.as_ref().map(Probe::addresses).unwrap_or_default().short(url)
    }
}
