//! What each object alone keeps alive, by the Semi-NCA algorithm. Nodes are numbered in depth-first order within.

use super::{Heap, KIND_SHIFT};

pub const NONE: u32 = u32::MAX;

pub struct Dominators {
    /// Each node's number, unless only weak edges lead to it.
    numbers: Vec<u32>,
    nodes: Vec<u32>,
    /// The immediate dominator, which has a lower number.
    parents: Vec<u32>,
    retained: Vec<f64>,
}

/// The items of each number's list, one list after the other.
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// `each` is run twice, and gives every list's number with each of its items.
    fn of(count: usize, each: impl Fn(&mut dyn FnMut(u32, u32))) -> Self {
        let mut starts = vec![0; count + 1];
        each(&mut |list, _| starts[list as usize] += 1);
        (1..=count).for_each(|list| starts[list] += starts[list - 1]);
        let mut items = vec![0; starts[count] as usize];
        each(&mut |list, item| {
            starts[list as usize] -= 1;
            items[starts[list as usize] as usize] = item;
        });
        Self { starts, items }
    }

    fn get(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

impl Dominators {
    pub fn of(heap: &Heap) -> Self {
        let weak = heap.edge_kinds.iter().position(|kind| kind == "weak").map(|kind| kind as u32);
        let is_strong = |edge: &usize| Some(heap.labels[*edge] >> KIND_SHIFT) != weak;
        let (mut numbers, mut nodes, mut parents) = (vec![NONE; heap.kinds.len()], vec![0], vec![0]);
        numbers[0] = 0;
        let mut open = vec![(0, heap.edges(0))];
        while let Some((number, edges)) = open.last_mut() {
            let Some(node) =
                edges.filter(is_strong).map(|edge| heap.targets[edge] as usize).find(|node| numbers[*node] == NONE)
            else {
                open.pop();
                continue;
            };
            numbers[node] = nodes.len() as u32;
            nodes.push(node as u32);
            parents.push(*number);
            open.push((numbers[node], heap.edges(node)));
        }
        drop(open);

        let sources = Lists::of(nodes.len(), |add| {
            for (node, number) in numbers.iter().enumerate().filter(|(_, number)| **number != NONE) {
                heap.edges(node).filter(is_strong).for_each(|edge| add(numbers[heap.targets[edge] as usize], *number));
            }
        });
        let semi = semidominators(&parents, &sources);
        drop(sources);
        for number in 1..nodes.len() {
            while parents[number] > semi[number] {
                parents[number] = parents[parents[number] as usize];
            }
        }
        let mut retained: Vec<_> = nodes.iter().map(|node| f64::from(heap.sizes[*node as usize])).collect();
        (1..nodes.len()).rev().for_each(|number| retained[parents[number] as usize] += retained[number]);
        Self { numbers, nodes, parents, retained }
    }

    pub fn retained(&self, node: usize) -> f64 {
        self.retained.get(self.numbers[node] as usize).copied().unwrap_or_default()
    }

    /// Gives each class what its objects retain. One within another of its class is not counted again.
    pub fn credit(&self, classes: &[u32], mut credit: impl FnMut(usize, f64)) {
        let children = Lists::of(self.nodes.len(), |add| {
            (1..self.nodes.len()).for_each(|number| add(self.parents[number], number as u32))
        });
        let mut depths = vec![0_u32; classes.iter().max().map_or(0, |last| *last as usize + 1)];
        let mut open = vec![(0, true)];
        while let Some((number, enters)) = open.pop() {
            let class = classes[self.nodes[number as usize] as usize] as usize;
            if !enters {
                depths[class] -= 1;
                continue;
            }
            if depths[class] == 0 {
                credit(class, self.retained[number as usize]);
            }
            depths[class] += 1;
            open.push((number, false));
            open.extend(children.get(number as usize).iter().map(|child| (*child, true)));
        }
    }
}

fn semidominators(parents: &[u32], sources: &Lists) -> Vec<u32> {
    let mut semi: Vec<_> = (0..parents.len() as u32).collect();
    // For the numbers that are done: an ancestor, and the least semidominator on the way there.
    let (mut ancestors, mut least, mut path) = (parents.to_vec(), semi.clone(), Vec::new());
    for number in (1..parents.len()).rev() {
        for source in sources.get(number) {
            let mut at = *source as usize;
            while at > number && ancestors[at] as usize > number {
                path.push(at);
                at = ancestors[at] as usize;
            }
            while let Some(inner) = path.pop() {
                (least[inner], ancestors[inner]) = (least[inner].min(least[at]), ancestors[at]);
                at = inner;
            }
            semi[number] = semi[number].min(least[*source as usize]);
        }
        least[number] = semi[number];
    }
    semi
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::damage::seeded;
    use proptest::prelude::*;

    /// What the root reaches without passing `skipped`.
    fn reached(edges: &[Vec<u32>], skipped: usize) -> usize {
        let (mut seen, mut open) = (vec![0], vec![0]);
        while let Some(node) = open.pop() {
            for target in edges[node].iter().map(|target| *target as usize).filter(|target| *target != skipped) {
                if !seen.contains(&target) {
                    seen.push(target);
                    open.push(target);
                }
            }
        }
        seen.len()
    }

    proptest! {
        #![proptest_config(seeded(256))]
        #[test]
        fn a_node_retains_what_would_go_with_it(edges in prop::collection::vec(prop::collection::vec(0..16_u32, 0..4), 16)) {
            let targets = edges.concat();
            let first_edges = (0..=edges.len()).map(|node| edges[..node].concat().len() as u32).collect();
            let heap = Heap { kinds: vec![0; 16], sizes: vec![1; 16], labels: vec![0; targets.len()], targets, first_edges, ..Heap::default() };
            let dominators = Dominators::of(&heap);
            for node in 1..edges.len() {
                prop_assert_eq!(dominators.retained(node) as usize, reached(&edges, usize::MAX) - reached(&edges, node));
            }
        }
    }
}
