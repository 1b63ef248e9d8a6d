//! What differs between two pictures of a page.

use super::line::Line;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// Past this, the comparison settles for a longer list of changes.
const EFFORT: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Added(Line),
    /// The line holds the same first control as before.
    Altered {
        old: Line,
        new: Line,
    },
    Removed(Line),
}

/// In reading order, with what is new before what it replaces.
pub fn changes(old: &[Line], new: &[Line]) -> Vec<Change> {
    let mut changes = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + EFFORT)) {
        if matches!(operation, DiffOp::Equal { .. }) {
            continue;
        }
        let key = |line: &Line| line.controls().next().map(|id| (line.document.clone(), id));
        let mut gone: Vec<_> = old[operation.old_range()].iter().map(Some).collect();
        let by_control: HashMap<_, _> =
            gone.iter().flatten().enumerate().filter_map(|(at, line)| Some((key(line)?, at))).collect();
        for line in &new[operation.new_range()] {
            changes.push(match key(line).and_then(|key| gone[*by_control.get(&key)?].take()) {
                Some(old) => Change::Altered { old: old.clone(), new: line.clone() },
                None => Change::Added(line.clone()),
            });
        }
        changes.extend(gone.into_iter().flatten().cloned().map(Change::Removed));
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn lines(texts: &[String]) -> Vec<Line> {
        texts.iter().map(|text| Line::new(&"document".into(), &format!("t{text}"))).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn the_old_view_and_the_changes_give_the_new_one(
            old in prop::collection::vec("(\x01[1-4] button\x02)?[ab]", 0..12),
            new in prop::collection::vec("(\x01[1-4] button\x02)?[ab]", 0..12),
        ) {
            let (mut held, mut new) = (lines(&old), lines(&new));
            for change in changes(&held.clone(), &new) {
                let (gone, come) = match change {
                    Change::Added(line) => (None, Some(line)),
                    Change::Altered { old, new } => (Some(old), Some(new)),
                    Change::Removed(line) => (Some(line), None),
                };
                if let Some(gone) = gone {
                    held.remove(held.iter().position(|line| *line == gone).unwrap());
                }
                held.extend(come);
            }
            held.sort();
            new.sort();
            prop_assert_eq!(held, new);
        }
    }
}
