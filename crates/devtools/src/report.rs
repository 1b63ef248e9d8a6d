//! The words and the budget that all results share.

use std::{
    collections::HashMap,
    hash::Hash,
    time::{Duration, SystemTime, UNIX_EPOCH},
};
use tabwire_base::text::{clip, counted};
use tabwire_engine::DEFAULT_BUDGET;

const HINT_CHARS: usize = 200;
const SHORTEST_SERIES: usize = 10;

/// As many of `lines` as fit. `hint` says how to get at the others.
pub fn fit(lines: impl IntoIterator<Item = String>, hint: &str) -> String {
    let (mut room, mut left_out, mut text) = (DEFAULT_BUDGET - HINT_CHARS, 0, String::new());
    for line in lines {
        let line = clip(&line, DEFAULT_BUDGET / 2);
        match room.checked_sub(line.chars().count() + 1).filter(|_| left_out == 0) {
            Some(rest) => {
                room = rest;
                text.extend([&line, "\n"]);
            }
            None => left_out += 1,
        }
    }
    if left_out > 0 {
        text += &format!("left out: {}; {hint}", counted(left_out, "line"));
    }
    text.trim_end().into()
}

/// The lines, after their count.
pub fn listing(noun: &str, lines: Vec<String>, hint: &str) -> String {
    fit([counted(lines.len(), noun)].into_iter().chain(lines), hint)
}

pub fn size(bytes: f64) -> String {
    match bytes.abs() {
        ..1000.0 => format!("{bytes:.0} B"),
        ..1e6 => format!("{:.1} kB", bytes / 1e3),
        ..1e9 => format!("{:.1} MB", bytes / 1e6),
        _ => format!("{:.1} GB", bytes / 1e9),
    }
}

pub fn size_change(bytes: f64) -> String {
    format!("{}{}", if bytes < 0.0 { "" } else { "+" }, size(bytes))
}

pub fn time(ms: f64) -> String {
    match ms.abs() {
        ..0.95 => format!("{ms:.1} ms"),
        ..10_000.0 => format!("{ms:.0} ms"),
        _ => format!("{:.1} s", ms / 1000.0),
    }
}

pub fn share(part: f64, whole: f64) -> String {
    format!("{:.0}%", if whole > 0.0 { part / whole * 100.0 } else { 0.0 })
}

/// Milliseconds since 1970.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0
}

/// Such as `2027-01-04T11:22:57.123Z`.
pub fn date(ms: f64) -> String {
    const YEAR_9999_MS: f64 = 253_370_764_800_000.0;
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(ms.min(YEAR_9999_MS) as u64)).to_string()
}

/// The keys with the largest amounts, largest first.
pub fn largest<K: Ord>(amounts: impl IntoIterator<Item = (K, f64)>, most: usize) -> Vec<(K, f64)> {
    let mut all: Vec<_> = amounts.into_iter().collect();
    all.sort_by(|one, other| other.1.total_cmp(&one.1).then_with(|| one.0.cmp(&other.0)));
    all.truncate(most);
    all
}

/// Of lines in their order, keeps the urgent and then the newest, as far as they fit. Gives how many were left out.
pub fn choose<T>(
    lines: &mut Vec<T>,
    most: usize,
    is_urgent: impl Fn(&T) -> bool,
    chars: impl Fn(&T) -> usize,
) -> usize {
    let mut order: Vec<_> = (0..lines.len()).rev().collect();
    order.sort_by_key(|at| !is_urgent(&lines[*at]));
    let (mut room, mut is_kept) = (DEFAULT_BUDGET - 3 * HINT_CHARS, vec![false; lines.len()]);
    for at in order.into_iter().take(most) {
        let Some(rest) = room.checked_sub(chars(&lines[at]) + 1) else { break };
        (room, is_kept[at]) = (rest, true);
    }
    let mut verdicts = is_kept.iter();
    lines.retain(|_| verdicts.next() == Some(&true));
    is_kept.len() - lines.len()
}

/// One line of a list. If it stands for a series, `rest` has how many more there are, and the last.
pub struct Folded<T> {
    pub first: T,
    pub rest: Option<(usize, T)>,
}

/// Folds each long series of items with the same key, and a text that differs only in its numbers, into its first.
pub fn fold_series<T, K: Hash + Eq>(items: Vec<T>, likeness: impl Fn(&T) -> Option<(K, &str)>) -> Vec<Folded<T>> {
    let shape = |(key, text): (K, &str)| (key, text.split(|c: char| c.is_ascii_digit()).collect::<String>());
    let (mut firsts, mut lengths) = (HashMap::new(), vec![0; items.len()]);
    let first_of = |(at, item)| likeness(item).map_or(at, |likeness| *firsts.entry(shape(likeness)).or_insert(at));
    let firsts: Vec<_> = items.iter().enumerate().map(first_of).collect();
    firsts.iter().for_each(|first| lengths[*first] += 1);
    let mut lines: Vec<Option<Folded<T>>> = Vec::new();
    for (item, first) in items.into_iter().zip(firsts) {
        let line = match lines.get_mut(first).and_then(Option::as_mut).filter(|_| lengths[first] >= SHORTEST_SERIES) {
            Some(series) => {
                series.rest = Some((lengths[first] - 1, item));
                None
            }
            None => Some(Folded { first: item, rest: None }),
        };
        lines.push(line);
    }
    lines.into_iter().flatten().collect()
}

pub const SERIES_HINT: &str = "lines that differ only in numbers are folded; a query lists each";
