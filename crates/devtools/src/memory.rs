//! `devtools_memory`.

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Lenient, Pattern, choices, duration, needed, passes},
    files::{self, ALLOCATIONS, SNAPSHOT, heavy, unreadable},
    heap::{Heap, copy_veiled},
    ledger::{Reach, Setting},
    report::{fit, largest, size, size_change},
    sources::Spot,
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
};

const SAMPLING: &str = "sampling";
const WATCH_SECONDS: f64 = 10.0;
const USUAL_CLASSES: usize = 10;
const SAMPLE_BYTES: u32 = 8192;
const WORK_LIMIT: Duration = Duration::from_secs(180);

choices!(Action { Usage, Growth, Snapshot, Summary, Retainers, Compare, List, Start, Stop });

#[derive(Deserialize, JsonSchema)]
pub struct Memory {
    action: Option<Action>,
    /// Collect garbage before measuring
    #[serde(default)]
    gc: bool,
    /// For growth; 10 by default
    seconds: Option<f64>,
    /// A snapshot to save or read; the newest by default
    path: Option<PathBuf>,
    /// For compare: the earlier snapshot
    base: Option<PathBuf>,
    /// A class, or for retainers also an @id
    query: Option<String>,
    limit: Option<usize>,
    tab: Option<String>,
}

/// The heap's bytes, and the counts of nodes and listeners.
type Usage = [f64; 3];

fn read(path: &Path) -> Result<Heap> {
    Heap::read(path).map_err(|error| unreadable(path, &SNAPSHOT, error))
}

impl Devtool for Memory {
    fn asked_time(&self) -> Duration {
        match self.action() {
            Action::Usage | Action::Growth | Action::List => duration(self.seconds, 0.0).unwrap_or_default(),
            _ => WORK_LIMIT,
        }
    }

    async fn run(self, call: Call) -> Result<String> {
        let most = self.limit.unwrap_or(USUAL_CLASSES);
        match self.action() {
            action @ (Action::Usage | Action::Growth) => self.measure(&call, action == Action::Growth).await,
            Action::Snapshot => {
                call.agent.clear_path(self.path.as_deref())?;
                let path = self.snapshot(&call).await?;
                Ok(format!("{}\nsaved to {}", self.summary(&call, path.clone()).await?, path.display()))
            }
            Action::Summary => self.summary(&call, call.file(&self.path, &SNAPSHOT, None)?).await,
            Action::Retainers => {
                let (wanted, path) = (needed("query", &self.query)?.clone(), call.file(&self.path, &SNAPSHOT, None)?);
                let missing = Error::new(
                    Code::NotFound,
                    format!("no object fits {}", quote(&wanted, 80)),
                    "see the action summary",
                );
                heavy(move || Ok(fit(read(&path)?.retainers(&wanted).ok_or(missing)?, ""))).await
            }
            Action::Compare => {
                let path = call.file(&self.path, &SNAPSHOT, None)?;
                let base = call.file(&self.base, &SNAPSHOT, Some(&path))?;
                call.tell("comparing the snapshots");
                heavy(move || {
                    let before = read(&base)?.census();
                    Ok(fit(read(&path)?.census().changes(&before, most), "give a lower limit"))
                })
                .await
            }
            Action::List => Ok(call.list_files(&SNAPSHOT)),
            Action::Start => {
                let visit = call.visit(&self.tab, Feature::Heap).await?;
                let setting = Setting::new(SAMPLING, Reach::Tab)
                    .label("sampling allocations")
                    .undo("HeapProfiler.stopSampling", json!({}));
                visit
                    .ensure(setting.step("HeapProfiler.startSampling", json!({ "samplingInterval": SAMPLE_BYTES })))
                    .await?;
                Ok("sampling allocations; act on the page, then use the action stop".into())
            }
            Action::Stop => self.stop_sampling(&call, most).await,
        }
    }
}

impl Probe {
    async fn usage(&self, collects: bool) -> Result<Usage> {
        if collects {
            self.ask("HeapProfiler.collectGarbage", json!({})).await?;
        }
        let metrics = Value::Object(self.metrics().await?);
        Ok(["JSHeapUsedSize", "Nodes", "JSEventListeners"].map(|name| metrics[name].number()))
    }
}

impl Memory {
    fn action(&self) -> Action {
        self.action.unwrap_or(match self.path {
            Some(_) => Action::Summary,
            None if self.seconds.is_some() => Action::Growth,
            None => Action::Usage,
        })
    }

    async fn measure(&self, call: &Call, watches: bool) -> Result<String> {
        let length = duration(self.seconds, WATCH_SECONDS)?;
        let mut visit = call.visit(&self.tab, if self.gc { Feature::Heap } else { Feature::Recording }).await?;
        let spell = |[heap, nodes, listeners]: Usage| {
            format!(
                "heap {}, {}, {}",
                size(heap),
                counted(nodes as usize, "node"),
                counted(listeners as usize, "listener")
            )
        };
        let before = visit.usage(self.gc).await?;
        if !watches {
            return Ok(spell(before));
        }
        visit.let_pass(length).await?;
        let after = visit.usage(self.gc).await?;
        let [heap, nodes, listeners] = [0, 1, 2].map(|at| after[at] - before[at]);
        let garbage = if self.gc { "" } else { "; without gc, garbage counts too" };
        Ok(format!(
            "in {} s: heap {}, {nodes:+} nodes, {listeners:+} listeners{garbage}\nnow {}",
            length.as_secs_f64(),
            size_change(heap),
            spell(after)
        ))
    }

    async fn snapshot(&self, call: &Call) -> Result<PathBuf> {
        let Visit { probe, turn, .. } = call.visit(&self.tab, Feature::Heap).await?;
        call.tell("the browser is writing the snapshot");
        let sinking = probe.open_sink()?;
        probe.ask("HeapProfiler.takeHeapSnapshot", json!({})).await?;
        let (scratch, veil) = (sinking.take()?.finish()?, probe.veil.clone());
        drop(turn);
        files::save(&probe.agent, self.path.as_deref(), &SNAPSHOT, move |file| copy_veiled(&scratch, &veil, file)).await
    }

    async fn summary(&self, call: &Call, path: PathBuf) -> Result<String> {
        let (query, most) =
            (self.query.as_deref().map(Pattern::text).transpose()?, self.limit.unwrap_or(USUAL_CLASSES));
        call.tell("reading the snapshot");
        heavy(move || Ok(fit(read(&path)?.summary(most, |name| passes(&query, name)), "give a lower limit"))).await
    }

    async fn stop_sampling(&self, call: &Call, most: usize) -> Result<String> {
        #[derive(Deserialize)]
        struct Stopped {
            profile: Box<RawValue>,
        }
        call.agent.clear_path(self.path.as_deref())?;
        let visit = call.visit(&self.tab, Feature::Heap).await?;
        if visit.state(|state| state.ledger.take(|key| key == SAMPLING)).is_empty() {
            return Err(Error::new(Code::NotFound, "no allocations are being sampled", "use the action start"));
        }
        visit.ask("HeapProfiler.collectGarbage", json!({})).await?;
        let Stopped { profile } =
            visit.tab.even_if_paused(visit.raw().tab_session().ask("HeapProfiler.stopSampling", json!({}))).await?;
        let (text, mut bytes) = (visit.agent.mask(profile.get()), HashMap::<_, f64>::new());
        let mut head: Vec<(&str, Option<Spot>)> =
            vec![(serde_json::from_str::<Allocations>(&text).map_err(Error::internal)?.head.get(), None)];
        // Level by level, since the tree is as deep as the page's stacks.
        while let Some((node, caller)) = head.pop() {
            let node: Allocator = serde_json::from_str(node).map_err(Error::internal)?;
            let spot = Some(Spot::of(&node.call_frame)).filter(|spot| !spot.url.is_empty()).or(caller);
            spot.iter().for_each(|spot| *bytes.entry(spot.clone()).or_default() += node.self_size);
            head.extend(node.children.iter().map(|child| (child.get(), spot.clone())));
        }
        let mut lines = vec![format!(
            "about {} that the page's scripts allocated is still alive",
            size(bytes.values().sum::<f64>().abs())
        )];
        for (spot, bytes) in largest(bytes.into_iter().filter(|(_, bytes)| *bytes > 0.0), most) {
            lines.push(format!("{} {}", size(bytes), visit.frame_line(&spot, u64::MAX).await));
        }
        let path =
            files::save(&visit.agent, self.path.as_deref(), &ALLOCATIONS, move |file| file.write_all(text.as_bytes()))
                .await?;
        Ok(format!("{}\nsaved to {}", fit(lines, "give a lower limit"), path.display()))
    }
}

#[derive(Deserialize)]
struct Allocations<'a> {
    #[serde(borrow)]
    head: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allocator<'a> {
    call_frame: Value,
    self_size: f64,
    #[serde(borrow)]
    children: Vec<&'a RawValue>,
}
