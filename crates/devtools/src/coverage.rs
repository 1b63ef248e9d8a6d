//! `devtools_coverage`. Like the browser, it counts the units of UTF-16, which for most code are bytes.

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Lenient, Pattern, choices, duration, passes},
    ledger::{Reach, Setting},
    report::{fit, largest, share},
    sources::{Map, Source},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result, text::grouped};

const KEY: &str = "coverage";
const SHOWN_RANGES: usize = 8;
const SHOWN_ORIGINALS: usize = 5;
const KEPT_UNITS: usize = 64 << 20;

choices!(Action { Report, Record, Start, Stop });
choices!(Kind { All, Js, Css });

#[derive(Deserialize, JsonSchema)]
pub struct Coverage {
    action: Option<Action>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// For start; record always reloads
    #[serde(default)]
    reload: bool,
    /// For record: go on this long after the load
    seconds: Option<f64>,
    /// Show all ranges of the files that fit this
    url: Option<String>,
    tab: Option<String>,
}

/// Whether each unit has been used, by whether its file is a style sheet and by that file's id. The browser tells of
/// each use only once.
#[derive(Default)]
pub struct Usage {
    used: HashMap<(bool, String), Vec<bool>>,
    kind: Kind,
    /// The page that was loaded at the start, whose code had partly run already.
    load: u64,
}

#[derive(Default)]
struct Tally {
    total: usize,
    unused: usize,
    /// Whether each line with code on it has any that was used.
    lines: BTreeMap<u32, bool>,
}

impl Tally {
    fn add(&mut self, line: u32, units: &[bool]) {
        let unused = units.iter().filter(|is_used| !**is_used).count();
        (self.total, self.unused) = (self.total + units.len(), self.unused + unused);
        *self.lines.entry(line).or_default() |= unused < units.len();
    }

    fn ranges(&self) -> Vec<String> {
        let lines: Vec<_> = self.lines.iter().collect();
        let runs = lines.chunk_by(|one, other| one.1 == other.1).filter(|run| !run[0].1);
        runs.map(|run| match (run[0].0 + 1, run[run.len() - 1].0 + 1) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        })
        .collect()
    }

    fn line(&self, name: &str, ranges: &[String], most: usize) -> String {
        let more = if ranges.len() > most { ", …" } else { "" };
        let ranges = if ranges.is_empty() {
            String::new()
        } else {
            format!(" at {}{more}", ranges[..ranges.len().min(most)].join(", "))
        };
        format!(
            "{name}: {} of {} bytes unused ({}){ranges}",
            grouped(self.unused),
            grouped(self.total),
            share(self.unused as f64, self.total as f64)
        )
    }
}

impl Devtool for Coverage {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, call: Call) -> Result<String> {
        let (filter, length) = (self.url.as_deref().map(Pattern::glob).transpose()?, duration(self.seconds, 0.0)?);
        let mut visit = call
            .visit(&self.tab, if self.kind == Some(Kind::Js) { Feature::ScriptCoverage } else { Feature::Recording })
            .await?;
        let action = self.action.unwrap_or(if self.reload { Action::Record } else { Action::Report });
        if matches!(action, Action::Record | Action::Start) {
            visit.start_coverage(self.kind.unwrap_or_default()).await?;
            visit
                .while_recording(
                    KEY,
                    self.reload || action == Action::Record,
                    (action == Action::Record).then_some(length),
                )
                .await?;
        }
        if action == Action::Start {
            return Ok("measuring; act on the page, then use the action report or stop".into());
        }
        if !visit.is_set(KEY) {
            return Err(Error::new(
                Code::NotFound,
                "coverage is not being measured",
                "use the action record, which reloads the page, or start",
            ));
        }
        let report = visit.coverage_report(&filter).await;
        if action != Action::Report {
            visit.unset(|key| key == KEY);
            visit.state(|state| state.usage = Usage::default());
        }
        report
    }
}

impl Visit {
    async fn start_coverage(&self, kind: Kind) -> Result<()> {
        let kind = if Feature::ScriptCoverage.works_in(&self.tab) { kind } else { Kind::Css };
        self.unset(|key| key == KEY);
        let mut setting = Setting::new(KEY, Reach::Tab).label("measuring coverage");
        if kind != Kind::Css {
            self.hear_scripts().await?;
            setting = setting
                .step("Profiler.enable", json!({}))
                .step("Profiler.startPreciseCoverage", json!({ "detailed": true }));
            setting = setting.undo("Profiler.stopPreciseCoverage", json!({}));
        }
        if kind != Kind::Js {
            self.hear_styles().await?;
            setting =
                setting.step("CSS.startRuleUsageTracking", json!({})).undo("CSS.stopRuleUsageTracking", json!({}));
        }
        self.state(|state| state.usage = Usage { kind, load: self.tab.loads(), ..Usage::default() });
        self.set(setting).await.map(drop)
    }

    /// Gives the files that are being measured.
    async fn take_usage(&self, kind: Kind) -> Result<Vec<Arc<Source>>> {
        let scripts =
            if kind == Kind::Css { Value::Null } else { self.ask("Profiler.takePreciseCoverage", json!({})).await? };
        let rules = if kind == Kind::Js { Value::Null } else { self.ask("CSS.takeCoverageDelta", json!({})).await? };
        let (mut sources, top) = (self.sources(), self.raw().tab_session());
        sources
            .retain(|source| *source.session == *top.id && kind != if source.is_style { Kind::Js } else { Kind::Css });
        if sources.iter().map(|source| source.length as usize).sum::<usize>() > KEPT_UNITS {
            return Err(Error::new(
                Code::TooLarge,
                "the page has more than 64 MB of code",
                "measure one type at a time",
            ));
        }
        let fill = |units: &mut [bool], range: &Value, is_used| {
            let [start, end] =
                ["startOffset", "endOffset"].map(|name| (range[name].number() as usize).min(units.len()));
            units[start..end.max(start)].fill(is_used);
        };
        self.state(|state| {
            let mut before = std::mem::take(&mut state.usage.used);
            for source in &sources {
                let (key, mut fresh) = ((source.is_style, source.id.clone()), vec![false; source.length as usize]);
                let functions = scripts["result"]
                    .items()
                    .iter()
                    .filter(|script| !source.is_style && script["scriptId"] == source.id);
                let mut ranges: Vec<_> = functions
                    .flat_map(|script| script["functions"].items())
                    .flat_map(|function| function["ranges"].items())
                    .collect();
                // An inner range overrides the one around it.
                ranges.sort_by_key(|range| {
                    (range["startOffset"].as_u64(), std::cmp::Reverse(range["endOffset"].as_u64()))
                });
                ranges.into_iter().for_each(|range| fill(&mut fresh, range, range["count"].number() > 0.0));
                let own = rules["coverage"]
                    .items()
                    .iter()
                    .filter(|rule| source.is_style && rule["styleSheetId"] == source.id && rule["used"] == true);
                own.for_each(|rule| fill(&mut fresh, rule, true));
                fresh
                    .iter_mut()
                    .zip(before.remove(&key).unwrap_or_default())
                    .for_each(|(unit, was_used)| *unit |= was_used);
                state.usage.used.insert(key, fresh);
            }
        });
        Ok(sources)
    }

    async fn coverage_report(&self, filter: &Option<Pattern>) -> Result<String> {
        let (kind, load) = self.state(|state| (state.usage.kind, state.usage.load));
        let (mut whole, mut files) = (Tally::default(), Vec::new());
        for source in
            self.take_usage(kind).await?.iter().filter(|source| self.sees_url(&source.url) && source.length > 0.0)
        {
            let used = self
                .state(|state| state.usage.used.get(&(source.is_style, source.id.clone())).cloned())
                .unwrap_or_default();
            let Ok(text) = self.text_of_source(source).await else { continue };
            let (tally, lines) = self.file_lines(source, &text, &used, filter).await;
            (whole.total, whole.unused) = (whole.total + tally.total, whole.unused + tally.unused);
            files.push((lines, tally.unused as f64));
        }
        let mut lines = vec![whole.line(["in all", "scripts", "style sheets"][kind as usize], &[], 0)];
        lines.push(match self.tab.loads() == load {
            true => "what ran only before the start counts as unused; reload to measure the load too".into(),
            false => "only since this page was loaded".into(),
        });
        let has_others = self.raw().sessions().len() > 1;
        lines.extend(has_others.then(|| "frames of other sites are left out".into()));
        lines.extend(
            Feature::ScriptCoverage.require(&self.tab).err().map(|error| format!("{}; {}", error.what, error.next)),
        );
        Ok(fit(
            lines.into_iter().chain(largest(files, usize::MAX).into_iter().flat_map(|(lines, _)| lines)),
            "narrow with url",
        ))
    }
}

impl Probe {
    async fn file_lines(
        &self,
        source: &Source,
        text: &str,
        used: &[bool],
        filter: &Option<Pattern>,
    ) -> (Tally, Vec<String>) {
        let (mut tally, mut starts) = (Tally::default(), vec![0]);
        for (number, line) in (source.start.0..).zip(text.split_inclusive('\n')) {
            let start = starts[starts.len() - 1];
            starts.push((start + line.encode_utf16().count()).min(used.len()));
            let units = &used[start..starts[starts.len() - 1]];
            let indent = line.len() - line.trim_start().len();
            let code = &units[indent.min(units.len())
                ..line.trim_end().encode_utf16().count().clamp(indent.min(units.len()), units.len())];
            (tally.total, tally.unused) =
                (tally.total + units.len(), tally.unused + units.iter().filter(|is_used| !**is_used).count());
            tally.lines.extend((!code.is_empty()).then(|| (number, code.contains(&true))));
        }
        let (addresses, most) = (self.addresses(), if filter.is_some() { usize::MAX } else { SHOWN_RANGES });
        let map = if source.is_inline { None } else { self.map_of(&source.url).await };
        let is_minified = used.len() > 200 * tally.lines.len();
        let ranges = match &map {
            Some(_) => Vec::new(),
            None if is_minified => spans(used, &starts, source.start.0),
            None => tally.ranges(),
        };
        let what = if source.is_style { "style" } else { "script" };
        let name = addresses.short(&source.url)
            + &if source.is_inline || source.url.is_empty() { format!(" (inline {what})") } else { String::new() };
        let fits = |url: &str| passes(filter, &self.agent.mask(url));
        let mut lines = vec![tally.line(name.trim(), &ranges, most)];
        if let Some(map) = map {
            let originals = originals(&map, used, &starts).into_iter().zip(&map.sources);
            let shown = originals.filter(|(original, url)| original.unused > 0 && (fits(&source.url) || fits(url)));
            let shown = shown.map(|(original, url)| {
                (
                    format!("  {}", original.line(&addresses.short(url), &original.ranges(), most)),
                    original.unused as f64,
                )
            });
            lines.extend(
                largest(shown, if filter.is_some() { usize::MAX } else { SHOWN_ORIGINALS })
                    .into_iter()
                    .map(|(line, _)| line),
            );
        }
        (tally, if lines.len() > 1 || fits(&source.url) { lines } else { Vec::new() })
    }
}

/// The unused ranges as `line:column`, the longest first. `starts` has where each line starts.
fn spans(used: &[bool], starts: &[usize], first_line: u32) -> Vec<String> {
    let position = |at: usize| {
        let line = starts.partition_point(|start| *start <= at) - 1;
        format!("{}:{}", first_line as usize + line + 1, at - starts[line] + 1)
    };
    let mut end = 0;
    let runs = used.chunk_by(|one, other| one == other).filter_map(|run| {
        end += run.len();
        (!run[0]).then_some(((end - run.len(), end - 1), run.len() as f64))
    });
    largest(runs, 200).into_iter().map(|((first, last), _)| format!("{}-{}", position(first), position(last))).collect()
}

/// One for each of the map's sources.
fn originals(map: &Map, used: &[bool], starts: &[usize]) -> Vec<Tally> {
    let mut tallies: Vec<_> = map.sources.iter().map(|_| Tally::default()).collect();
    let offset = |(line, column): (u32, u32)| {
        starts.get(line as usize).map_or(used.len(), |start| (start + column as usize).min(used.len()))
    };
    let mut spans = map.spans().peekable();
    while let Some((position, original)) = spans.next() {
        let line_end = offset((position.0 + 1, 0));
        let (start, end) = (offset(position), spans.peek().map_or(line_end, |(next, _)| offset(*next).min(line_end)));
        if let Some(original) = original.filter(|_| start < end) {
            tallies[original.source].add(original.line, &used[start..end]);
        }
    }
    tallies
}
