//! `devtools_performance`.

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Lenient, Pattern, choices, duration, needed},
    files::{TRACE, heavy, unreadable},
    ledger::{Reach, Setting},
    page::VITALS,
    report::{fit, size, time},
    support::Feature,
    trace::{self, HANDOVER_LIMIT, Summary, each_event},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{
    Error, Result,
    text::{clip, counted, defuse_json, one_line, quote},
};

const RECORD_SECONDS: f64 = 3.0;
/// After a reload has settled, late paints and shifts get this long.
const AFTER_LOAD_SECONDS: f64 = 1.0;
const SHOWN_EVENTS: usize = 20;
/// Each with the most that is good, and the most that is not poor.
const THRESHOLDS: [(&str, f64, f64); 6] = [
    ("LCP", 2500.0, 4000.0),
    ("CLS", 0.1, 0.25),
    ("INP", 200.0, 500.0),
    ("FID", 100.0, 300.0),
    ("FCP", 1800.0, 3000.0),
    ("TTFB", 800.0, 1800.0),
];

choices!(Action { Vitals, Metrics, Record, Start, Stop, Summary, Search, Compare, List });
choices!(pub Rating { Good, #[strum(to_string = "needs improvement")] Middling, Poor });

#[derive(Deserialize, JsonSchema)]
pub struct Performance {
    action: Option<Action>,
    /// For record and start
    #[serde(default)]
    reload: bool,
    /// For record; 3 by default, or 1 after a reload
    seconds: Option<f64>,
    #[serde(default)]
    screenshots: bool,
    /// Further trace categories
    #[serde(default)]
    categories: Vec<String>,
    /// A trace to save or read; the newest by default
    path: Option<PathBuf>,
    /// For compare: the earlier trace
    base: Option<PathBuf>,
    /// Text or /regex/ in an event's name or arguments
    query: Option<String>,
    /// For search: at least this many ms
    slower: Option<f64>,
    tab: Option<String>,
}

pub struct Vitals {
    /// The worst first.
    pub rated: Vec<(Rating, String)>,
    remarks: Vec<String>,
}

impl Devtool for Performance {
    fn asked_time(&self) -> Duration {
        let is_quick = matches!(self.action(), Action::Vitals | Action::Metrics | Action::List);
        if is_quick { Duration::ZERO } else { duration(self.seconds, 0.0).unwrap_or_default() + HANDOVER_LIMIT }
    }

    async fn run(self, call: Call) -> Result<String> {
        match self.action() {
            Action::Vitals => {
                let Vitals { rated, remarks } = call.visit(&self.tab, Feature::Page).await?.vitals().await?;
                Ok(fit(rated.into_iter().map(|(_, line)| line).chain(remarks), ""))
            }
            Action::Metrics => call.visit(&self.tab, Feature::Recording).await?.metric_lines().await,
            action @ (Action::Record | Action::Start | Action::Stop) => self.record(&call, action).await,
            Action::Summary => {
                let path = call.file(&self.path, &TRACE, None)?;
                let lines = summary(&call, &path).await?.lines(&call.placer(&self.tab, &path).await).await;
                Ok(fit(lines, ""))
            }
            Action::Compare => {
                let path = call.file(&self.path, &TRACE, None)?;
                let base = call.file(&self.base, &TRACE, Some(&path))?;
                let (before, after) = (summary(&call, &base).await?, summary(&call, &path).await?);
                Ok(fit(
                    [format!("from {} to {}", base.display(), path.display())]
                        .into_iter()
                        .chain(after.changes(&before)),
                    "",
                ))
            }
            Action::Search => self.search(&call).await,
            Action::List => Ok(call.list_files(&TRACE)),
        }
    }
}

pub async fn summary(call: &Call, path: &Path) -> Result<Summary> {
    call.tell("reading the trace");
    let path = path.to_owned();
    heavy(move || Summary::of(&path).map_err(|error| unreadable(&path, &TRACE, error))).await
}

impl Performance {
    fn action(&self) -> Action {
        self.action.unwrap_or(match self.path {
            _ if self.reload || self.seconds.is_some() => Action::Record,
            Some(_) => Action::Summary,
            None => Action::Vitals,
        })
    }

    async fn record(&self, call: &Call, action: Action) -> Result<String> {
        let length = duration(self.seconds, if self.reload { AFTER_LOAD_SECONDS } else { RECORD_SECONDS })?;
        call.agent.clear_path(self.path.as_deref())?;
        if action == Action::Start && self.path.is_some() {
            return Err(Error::bad_argument("a trace is saved when it stops", "give path then"));
        }
        let has_options = self.screenshots || !self.categories.is_empty();
        let mut visit =
            call.visit(&self.tab, if has_options { Feature::TraceOptions } else { Feature::Recording }).await?;
        if action != Action::Stop {
            let usual =
                trace::SAMPLES.into_iter().chain(trace::TIMELINE).chain(self.screenshots.then_some(trace::SCREENSHOTS));
            visit
                .start_trace(usual.chain(self.categories.iter().map(String::as_str)).collect(), "recording a trace")
                .await?;
            visit.while_recording(trace::KEY, self.reload, (action == Action::Record).then_some(length)).await?;
        }
        if action == Action::Start {
            return Ok("recording; act on the page, then use the action stop".into());
        }
        let recording = visit.stop_trace(call).await?;
        let (remark, Visit { probe, turn, .. }) = (recording.remark, visit);
        drop(turn);
        let path = probe.save_trace(recording, self.path.as_deref()).await?;
        let lines = summary(call, &path).await?.lines(&probe.note_recorded(&path)).await;
        Ok(format!("{}\nsaved to {}{remark}", fit(lines, ""), path.display()))
    }

    async fn search(&self, call: &Call) -> Result<String> {
        needed("query or slower", &self.query.as_ref().map(drop).or(self.slower.map(drop)))?;
        let (path, veil) = (call.file(&self.path, &TRACE, None)?, crate::veil::Veil::of(&call.agent));
        let (query, least) =
            (Pattern::text(self.query.as_deref().unwrap_or_default())?, self.slower.unwrap_or(0.0) * 1000.0);
        heavy(move || {
            let (mut count, mut total, mut zero, mut longest) = (0, 0.0, f64::MAX, Vec::<(f64, f64, String)>::new());
            let searched = each_event(&path, |event| {
                zero = if event.ts > 0.0 && event.ph == "X" { zero.min(event.ts) } else { zero };
                let fits_masked = || query.fits(event.args_text()) && query.fits(&veil.json_line(event.args_text()));
                if event.dur < least
                    || matches!(&*event.name, "Screenshot" | "ProfileChunk")
                    || !(query.fits(&event.name) || fits_masked())
                {
                    return;
                }
                (count, total) = (count + 1, total + event.dur);
                let at = longest.partition_point(|(length, ..)| *length >= event.dur);
                if at < SHOWN_EVENTS {
                    let args = defuse_json(&clip(&veil.json_line(&event.args().to_string()), 200)).into_owned();
                    longest.insert(at, (event.dur, event.ts, format!("{} {args}", quote(&event.name, 60))));
                    longest.truncate(SHOWN_EVENTS);
                }
            });
            searched.map_err(|error| unreadable(&path, &TRACE, error))?;
            let lead = format!(
                "{}, {} in all; the longest, with times from the trace's start:",
                counted(count, "event"),
                time(total / 1000.0)
            );
            let lines = longest.iter().map(|(length, start, what)| {
                format!("{} at {} {what}", time(length / 1000.0), time((start - zero).max(0.0) / 1000.0))
            });
            Ok(fit([lead].into_iter().chain(lines), "narrow the query"))
        })
        .await
    }
}

impl Visit {
    /// Reloads and waits, as asked. If that fails or is given up, the recording with this key ends.
    pub async fn while_recording(&mut self, key: &str, reloads: bool, length: Option<Duration>) -> Result<()> {
        let armed = scopeguard::guard(self.probe.clone(), |probe| _ = probe.unset(|known| known == key));
        if reloads {
            self.reload().await?;
        }
        if let Some(length) = length {
            self.let_pass(length).await?;
        }
        scopeguard::ScopeGuard::into_inner(armed);
        Ok(())
    }

    pub async fn vitals(&self) -> Result<Vitals> {
        let told: Value = self.run(&self.document, VITALS, "vitals", Value::Null).await?;
        let (mut rated, mut missing) = (Vec::new(), Vec::new());
        for (name, good, middling) in THRESHOLDS {
            let metric = &told["metrics"][name];
            let Some(value) = metric["value"].as_f64() else {
                missing.push(name);
                continue;
            };
            let rating = [Rating::Good, Rating::Middling, Rating::Poor]
                [usize::from(value > good) + usize::from(value > middling)];
            let cause = metric["cause"].as_str().map(|cause| format!(": {}", self.tab.spell(&self.document, cause)));
            let value = if name == "CLS" { format!("{value:.3}") } else { time(value) };
            rated.push((rating, format!("{name} {value} {rating}{}", cause.unwrap_or_default())));
        }
        rated.sort_by_key(|(rating, _)| std::cmp::Reverse(*rating));
        let mut remarks = Vec::from_iter(told["tasks"].as_array().map(|tasks| {
            let longest = tasks.iter().max_by(|one, other| one[1].number().total_cmp(&other[1].number()));
            let longest =
                longest.map(|task| format!(", the longest {} at {}", time(task[1].number()), time(task[0].number())));
            counted(tasks.len(), "long task") + &longest.unwrap_or_default()
        }));
        remarks.extend(
            (!missing.is_empty()).then(|| format!("not measured yet, or not by this browser: {}", missing.join(", "))),
        );
        Ok(Vitals { rated, remarks })
    }
}

impl Probe {
    /// The browser's counters for the top frame's process.
    pub async fn metrics(&self) -> Result<serde_json::Map<String, Value>> {
        self.ensure(
            Setting::new("Performance", Reach::Tab)
                .step("Performance.enable", json!({}))
                .undo("Performance.disable", json!({})),
        )
        .await?;
        let reply = self.ask("Performance.getMetrics", json!({})).await?;
        Ok(reply["metrics"]
            .items()
            .iter()
            .map(|metric| (one_line(metric["name"].text(), 60), metric["value"].clone()))
            .collect())
    }

    async fn metric_lines(&self) -> Result<String> {
        let metrics = Value::Object(self.metrics().await?);
        let (count, ms) = (
            |name: &str, noun| counted(metrics[name].number() as usize, noun),
            |name: &str| time(metrics[name].number() * 1000.0),
        );
        Ok([
            format!(
                "heap {} of {}",
                size(metrics["JSHeapUsedSize"].number()),
                size(metrics["JSHeapTotalSize"].number())
            ),
            [
                ("Nodes", "node"),
                ("JSEventListeners", "listener"),
                ("Documents", "document"),
                ("Frames", "frame"),
                ("LayoutObjects", "layout object"),
            ]
            .map(|(name, noun)| count(name, noun))
            .join(", "),
            format!(
                "since the first call: tasks {}, scripts {}, {} in {}, {} in {}",
                ms("TaskDuration"),
                ms("ScriptDuration"),
                count("LayoutCount", "layout"),
                ms("LayoutDuration"),
                count("RecalcStyleCount", "style update"),
                ms("RecalcStyleDuration")
            ),
        ]
        .join("\n"))
    }
}
