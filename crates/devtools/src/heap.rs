//! Heap snapshots: what fills the heap, and what keeps it alive.

mod dominators;
mod read;

pub use read::copy_veiled;

use crate::report::{largest, size, size_change};
use dominators::{Dominators, NONE};
use std::collections::{HashMap, HashSet, VecDeque};
use tabwire_base::text::{counted, grouped, one_line, quote};

const PATH_STEPS: usize = 8;
const SHOWN_PATHS: usize = 3;
const DETACHED: &str = "Detached ";

/// The graph, in columns. The first node is the root.
#[derive(Default)]
pub struct Heap {
    node_kinds: Vec<String>,
    edge_kinds: Vec<String>,
    kinds: Vec<u8>,
    names: Vec<u32>,
    ids: Vec<u32>,
    sizes: Vec<u32>,
    is_detached: Vec<bool>,
    /// Where each node's edges start, and where the last one's end.
    first_edges: Vec<u32>,
    targets: Vec<u32>,
    /// The kind in the top four bits, and a name or an index below them.
    labels: Vec<u32>,
    /// The start of each string, one after the other.
    text: String,
    text_ends: Vec<u32>,
}

#[derive(Default, Clone)]
pub struct Class {
    name: String,
    count: usize,
    size: f64,
    retained: f64,
}

const KIND_SHIFT: u32 = 28;

impl Heap {
    fn string(&self, number: u32) -> &str {
        let start = number.checked_sub(1).and_then(|before| self.text_ends.get(before as usize)).copied().unwrap_or(0);
        self.text_ends.get(number as usize).map_or("", |end| &self.text[start as usize..*end as usize])
    }

    fn edges(&self, node: usize) -> std::ops::Range<usize> {
        self.first_edges[node] as usize..self.first_edges[node + 1] as usize
    }

    fn edge_kind(&self, edge: usize) -> &str {
        self.edge_kinds.get((self.labels[edge] >> KIND_SHIFT) as usize).map_or("", String::as_str)
    }

    fn edge_name(&self, edge: usize) -> String {
        let name = self.labels[edge] & ((1 << KIND_SHIFT) - 1);
        if matches!(self.edge_kind(edge), "element" | "hidden") {
            format!("[{name}]")
        } else {
            one_line(self.string(name), 60)
        }
    }

    /// As Chrome's DevTools groups them. The content of strings is never told, since any may be a secret.
    fn class_name(&self, node: usize) -> String {
        let name = self.string(self.names[node]);
        let name = match self.node_kinds.get(self.kinds[node] as usize).map_or("", String::as_str) {
            "object" | "native" | "synthetic" => name.strip_prefix(DETACHED).unwrap_or(name),
            "closure" => "Function",
            "code" => "(compiled code)",
            "hidden" => "(system)",
            kind => return format!("({kind})"),
        };
        let name = match name.strip_prefix('<') {
            Some(tag) => format!("<{}>", tag.split([' ', '>']).next().unwrap_or_default()),
            None => one_line(name.split(" / scope").next().unwrap_or_default(), 80),
        };
        if self.is_detached[node] { format!("{DETACHED}{name}") } else { name }
    }

    /// Each node's class by its number, and the classes without what they retain.
    fn classify(&self) -> (Vec<u32>, Vec<Class>) {
        let is_named: Vec<_> =
            self.node_kinds.iter().map(|kind| matches!(&**kind, "object" | "native" | "synthetic")).collect();
        let (mut classes, mut by_name) = (Vec::<Class>::new(), HashMap::new());
        let (mut by_kind, mut by_string) = ([NONE; 512], vec![NONE; 2 * self.text_ends.len()]);
        let numbers = (0..self.kinds.len()).map(|node| {
            let (kind, side) = (self.kinds[node] as usize, usize::from(self.is_detached[node]));
            let slot = by_string
                .get_mut(2 * self.names[node] as usize + side)
                .filter(|_| is_named.get(kind) == Some(&true))
                .unwrap_or(&mut by_kind[2 * kind + side]);
            if *slot == NONE {
                *slot = *by_name.entry(self.class_name(node)).or_insert_with_key(|name| {
                    classes.push(Class { name: name.clone(), ..Class::default() });
                    classes.len() as u32 - 1
                });
            }
            let class = &mut classes[*slot as usize];
            (class.count, class.size) = (class.count + 1, class.size + f64::from(self.sizes[node]));
            *slot
        });
        (numbers.collect(), classes)
    }

    fn total(&self) -> f64 {
        self.sizes.iter().map(|size| f64::from(*size)).sum()
    }

    /// The browser marks only the nodes that scripts hold, so those within them are found here.
    fn spread_detachment(&mut self, is_attached: &[bool]) {
        let native = self.node_kinds.iter().position(|kind| kind == "native").map(|kind| kind as u8);
        let is_node = |heap: &Self, node: usize| {
            Some(heap.kinds[node]) == native && heap.string(heap.names[node]).starts_with('<')
        };
        for node in 0..self.kinds.len() {
            let name = self.string(self.names[node]);
            let is_named_so = Some(self.kinds[node]) == native && name.starts_with(DETACHED);
            // Every page has a detached comment, through which tabwire's own scripts talk.
            self.is_detached[node] = (self.is_detached[node] || is_named_so) && !name.ends_with("Comment");
        }
        let mut is_settled: Vec<_> =
            is_attached.iter().zip(&self.is_detached).map(|(attached, detached)| *attached || *detached).collect();
        for detaches in [false, true] {
            let mut open: Vec<_> = (0..self.kinds.len())
                .filter(|node| if detaches { self.is_detached[*node] } else { is_attached[*node] })
                .collect();
            while let Some(node) = open.pop() {
                for edge in self.edges(node) {
                    let target = self.targets[edge] as usize;
                    if !is_settled[target] && self.edge_kind(edge) != "weak" && is_node(self, target) {
                        (is_settled[target], self.is_detached[target]) = (true, detaches);
                        open.push(target);
                    }
                }
            }
        }
    }

    pub fn summary(&self, most: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let dominators = Dominators::of(self);
        let (numbers, mut classes) = self.classify();
        dominators.credit(&numbers, |class, retained| classes[class].retained += retained);
        let mut lines = vec![format!("{} in {}", size(self.total()), counted(self.kinds.len(), "object"))];
        let detached = || classes.iter().enumerate().filter(|(_, class)| class.name.starts_with(DETACHED));
        if let Some((worst, _)) = detached().max_by(|one, other| one.1.retained.total_cmp(&other.1.retained)) {
            let count = counted(detached().map(|(_, class)| class.count).sum(), "detached DOM node");
            let paths = self.paths(&dominators, |node| numbers[node] as usize == worst);
            lines.push(format!("{count}; the heaviest are {}", self.class_line(&classes[worst])));
            lines.extend(paths.into_iter().take(1).map(|path| format!("  {path}")));
        }
        let is_shown = |class: &Class| class.size > 0.0 && is_wanted(&class.name);
        let ranked = largest(
            classes.iter().enumerate().filter(|(_, class)| is_shown(class)).map(|(at, class)| (at, class.retained)),
            most,
        );
        lines.extend(ranked.into_iter().map(|(at, _)| self.class_line(&classes[at])));
        lines
    }

    fn class_line(&self, Class { name, count, size: own, retained }: &Class) -> String {
        format!("{name} ×{}, {}, retaining {}", grouped(*count), size(*own), size(*retained))
    }

    /// For a class, or for one object as `@id`.
    pub fn retainers(&self, wanted: &str) -> Option<Vec<String>> {
        let ((numbers, classes), id) =
            (self.classify(), wanted.strip_prefix('@').and_then(|id| id.parse::<u32>().ok()));
        let exact = classes.iter().position(|class| class.name == wanted);
        let fits: Vec<_> = classes
            .iter()
            .enumerate()
            .map(|(at, class)| {
                exact.map_or_else(|| class.name.to_lowercase().contains(&wanted.to_lowercase()), |exact| exact == at)
            })
            .collect();
        let is_wanted = |node: usize| id.map_or(fits[numbers[node] as usize], |id| self.ids[node] == id);
        let count = Some((0..self.kinds.len()).filter(|node| is_wanted(*node)).count()).filter(|count| *count > 0)?;
        let lead = format!("{} fit {}", counted(count, "object"), quote(wanted, 80));
        Some([lead].into_iter().chain(self.paths(&Dominators::of(self), is_wanted)).collect())
    }

    /// The shortest ways from the root, with those that are alike counted as one. The heaviest come first.
    fn paths(&self, dominators: &Dominators, is_wanted: impl Fn(usize) -> bool) -> Vec<String> {
        const SAMPLED: usize = 2000;
        let arrivals = self.arrivals();
        let wanted = (0..self.kinds.len()).filter(|node| is_wanted(*node) && arrivals[*node] != NONE);
        let (mut alike, mut sampled) = (HashMap::<String, (usize, f64, usize)>::new(), 0);
        for (node, retained) in largest(wanted.map(|node| (node, dominators.retained(node))), SAMPLED) {
            let entry = alike.entry(self.path(&arrivals, node)).or_insert((0, 0.0, node));
            (entry.0, entry.1, sampled) = (entry.0 + 1, entry.1 + retained, sampled + 1);
        }
        let of = if sampled == SAMPLED { format!(" of the {} heaviest", grouped(SAMPLED)) } else { String::new() };
        let lines = alike.into_iter().map(|(path, (count, retained, node))| {
            (format!("{count}{of}, such as @{}, held by {path}", self.ids[node]), retained)
        });
        largest(lines, SHOWN_PATHS).into_iter().map(|(line, _)| line).collect()
    }

    /// The edge by which each node is first reached. Ways through the page's own objects are preferred.
    fn arrivals(&self) -> Vec<u32> {
        let weak = self.edge_kinds.iter().position(|kind| kind == "weak").map(|kind| kind as u32);
        let synthetic = self.node_kinds.iter().position(|kind| kind == "synthetic").map(|kind| kind as u8);
        let (mut arrivals, mut open, mut later) = (vec![NONE; self.kinds.len()], VecDeque::from([0]), VecDeque::new());
        while let Some(node) = open.pop_front().or_else(|| later.pop_front()) {
            let is_root = Some(self.kinds[node]) == synthetic;
            for edge in self.edges(node) {
                let target = self.targets[edge] as usize;
                if target != 0 && arrivals[target] == NONE && Some(self.labels[edge] >> KIND_SHIFT) != weak {
                    arrivals[target] = edge as u32;
                    let name = if is_root { self.string(self.names[target]) } else { "" };
                    let is_own = !is_root
                        || Some(self.kinds[target]) == synthetic
                        || name.starts_with("Window")
                        || name.contains("NativeContext");
                    if is_own { open.push_back(target) } else { later.push_back(target) }
                }
            }
        }
        arrivals
    }

    fn path(&self, arrivals: &[u32], node: usize) -> String {
        let holder = |edge: u32| self.first_edges.partition_point(|first| *first <= edge) - 1;
        let arrival = |node: usize| Some(arrivals[node]).filter(|edge| *edge != NONE);
        let edges = std::iter::successors(arrival(node), |edge| arrival(holder(*edge)));
        let mut steps = Vec::new();
        for edge in edges.take(10 * PATH_STEPS) {
            let (holder, kind) = (holder(edge), self.edge_kind(edge as usize));
            let name = match self.node_kinds.get(self.kinds[holder] as usize).map(String::as_str) {
                Some("synthetic") if !steps.is_empty() => break,
                Some("closure") => format!("{}()", one_line(self.string(self.names[holder]), 60)),
                _ => self
                    .class_name(holder)
                    .split([' ', '['])
                    .next()
                    .filter(|name| *name == "Window")
                    .map_or_else(|| self.class_name(holder), String::from),
            };
            let is_window = name == "Window";
            steps.extend(match kind {
                "context" => Some(format!("variable {}", self.edge_name(edge as usize))),
                "property" | "shortcut" => Some(format!("{name}.{}", self.edge_name(edge as usize))),
                _ if name.starts_with('(') || name.starts_with("system") || name.contains("::") => None,
                "element" if name == "Array" => Some("Array[]".into()),
                _ => Some(name),
            });
            if is_window {
                break;
            }
        }
        steps.dedup();
        let cut = if steps.len() > PATH_STEPS { " < …" } else { "" };
        steps.truncate(PATH_STEPS);
        if steps.is_empty() { "the browser itself".into() } else { steps.join(" < ") + cut }
    }

    /// What a comparison needs, which is far less than the graph.
    pub fn census(self) -> Census {
        let (numbers, classes) = self.classify();
        Census { total: self.total(), objects: self.ids.into_iter().zip(numbers).collect(), classes }
    }
}

pub struct Census {
    total: f64,
    /// Each id with the number of its class.
    objects: Vec<(u32, u32)>,
    classes: Vec<Class>,
}

impl Census {
    /// Ids tell new objects from old only between snapshots of one page.
    pub fn changes(&self, before: &Self, most: usize) -> Vec<String> {
        let (old_ids, mut fresh): (HashSet<_>, _) =
            (before.objects.iter().map(|(id, _)| *id).collect(), vec![0; self.classes.len()]);
        self.objects.iter().filter(|(id, _)| !old_ids.contains(id)).for_each(|(_, class)| fresh[*class as usize] += 1);
        let mut changes: HashMap<_, _> =
            before.classes.iter().map(|class| (&class.name, (-(class.count as i64), -class.size, 0))).collect();
        for (class, fresh) in self.classes.iter().zip(fresh) {
            let change = changes.entry(&class.name).or_default();
            *change = (change.0 + class.count as i64, change.1 + class.size, fresh);
        }
        let lines = changes.into_iter().filter(|(_, (count, bytes, _))| *count != 0 || *bytes != 0.0).map(
            |(name, (count, bytes, fresh))| {
                (
                    format!("{name} {count:+}, {} ({} new)", size_change(bytes), grouped(fresh)),
                    if name.starts_with(DETACHED) { bytes.abs() + 1e15 } else { bytes.abs() },
                )
            },
        );
        let lead = format!(
            "{} ({} to {}), {:+} objects",
            size_change(self.total - before.total),
            size(before.total),
            size(self.total),
            self.objects.len() as i64 - before.objects.len() as i64
        );
        [lead].into_iter().chain(largest(lines, most).into_iter().map(|(line, _)| line)).collect()
    }
}
