//! `devtools_profile`.

use crate::{
    Call, Devtool,
    call::Visit,
    fields::{choices, duration, within},
    files::{self, PROFILE, heavy, unreadable},
    ledger::{Reach, Setting},
    performance::summary,
    report::fit,
    samples::{Placer, Ranking, Samples},
    support::Feature,
    trace::{self, HANDOVER_LIMIT},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::{
    fs::File,
    io::{BufReader, Write},
    path::PathBuf,
    time::Duration,
};
use tabwire_base::{Code, Error, Result};

const KEY: &str = "profile";
const RECORD_SECONDS: f64 = 3.0;
const USUAL_FUNCTIONS: usize = 10;
const USUAL_INTERVAL: u32 = 500;

choices!(Action { Summary, Record, Start, Stop, List });

#[derive(Deserialize, JsonSchema)]
pub struct Profile {
    action: Option<Action>,
    /// For record; 3 by default
    seconds: Option<f64>,
    /// For record and start
    #[serde(default)]
    reload: bool,
    /// Microseconds between samples
    interval: Option<u32>,
    /// A profile to save or read; the newest by default
    path: Option<PathBuf>,
    /// How many functions to rank
    limit: Option<usize>,
    tab: Option<String>,
}

#[derive(Deserialize)]
struct Stopped {
    profile: Samples,
}

impl Devtool for Profile {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
            + if self.action == Some(Action::List) { Duration::ZERO } else { HANDOVER_LIMIT }
    }

    async fn run(self, call: Call) -> Result<String> {
        match self.action.unwrap_or(if self.reload || self.seconds.is_some() {
            Action::Record
        } else {
            Action::Summary
        }) {
            Action::List => Ok(call.list_files(&PROFILE)),
            Action::Summary => {
                let path = call.file(&self.path, &PROFILE, None)?;
                self.rank(path.clone(), &call.placer(&self.tab, &path).await).await
            }
            action => self.record(&call, action).await,
        }
    }
}

impl Profile {
    async fn rank(&self, path: PathBuf, placer: &Placer) -> Result<String> {
        let most = self.limit.unwrap_or(USUAL_FUNCTIONS).min(100);
        let ranking = heavy(move || {
            let file = BufReader::new(File::open(&path).map_err(|error| Error::file(&path, error))?);
            Ok(Ranking::of(&serde_json::from_reader(file).map_err(|error| unreadable(&path, &PROFILE, error))?, most))
        });
        Ok(fit(ranking.await?.lines(placer).await, "give a lower limit"))
    }

    async fn record(&self, call: &Call, action: Action) -> Result<String> {
        let length = duration(self.seconds, if self.reload { 0.0 } else { RECORD_SECONDS })?;
        call.agent.clear_path(self.path.as_deref())?;
        if action == Action::Start && self.path.is_some() {
            return Err(Error::bad_argument("a profile is saved when it stops", "give path then"));
        }
        let mut visit = call.visit(&self.tab, Feature::Recording).await?;
        // The user's browser has no profiler for an extension, but its traces hold the same samples.
        let by_trace = visit.tab.needs_leave();
        if action != Action::Stop {
            self.start(&visit, by_trace).await?;
            visit
                .while_recording(
                    if by_trace { trace::KEY } else { KEY },
                    self.reload,
                    (action == Action::Record).then_some(length),
                )
                .await?;
        }
        if action == Action::Start {
            return Ok("profiling; act on the page, then use the action stop".into());
        }
        let mut samples = if by_trace { from_trace(call, &visit).await? } else { from_profiler(&visit).await? };
        let Visit { probe, turn, .. } = visit;
        drop(turn);
        samples.nodes.iter_mut().for_each(|node| node.call_frame.url = probe.agent.mask(&node.call_frame.url));
        let path = files::save(&probe.agent, self.path.as_deref(), &PROFILE, move |file| {
            Ok(serde_json::to_writer(file, &samples)?)
        })
        .await?;
        Ok(format!("{}\nsaved to {}", self.rank(path.clone(), &probe.note_recorded(&path)).await?, path.display()))
    }

    async fn start(&self, visit: &Visit, by_trace: bool) -> Result<()> {
        const LABEL: &str = "recording a CPU profile";
        if by_trace {
            self.interval
                .map_or(Ok(()), |_| Err(crate::support::refusal(&visit.tab, "sample at a chosen interval")))?;
            return visit.start_trace(trace::SAMPLES.into(), LABEL).await;
        }
        if visit.is_set(KEY) {
            return Err(Error::new(Code::Busy, "the tab is being profiled already", "stop that first"));
        }
        let interval = within("interval", self.interval.unwrap_or(USUAL_INTERVAL), 50..=100_000)?;
        let setting = Setting::new(KEY, Reach::Tab)
            .label(LABEL)
            .step("Profiler.enable", json!({}))
            .step("Profiler.setSamplingInterval", json!({ "interval": interval }))
            .step("Profiler.start", json!({}))
            .undo("Profiler.stop", json!({}));
        visit.set(setting).await.map(drop)
    }
}

async fn from_profiler(visit: &Visit) -> Result<Samples> {
    if visit.state(|state| state.ledger.take(|key| key == KEY)).is_empty() {
        return Err(Error::new(Code::NotFound, "nothing is being recorded", "use the action start or record"));
    }
    Ok(visit.tab.even_if_paused(visit.raw().tab_session().ask::<Stopped>("Profiler.stop", json!({}))).await?.profile)
}

async fn from_trace(call: &Call, visit: &Visit) -> Result<Samples> {
    let (recording, veil, (mut file, path)) =
        (visit.stop_trace(call).await?, visit.veil.clone(), files::scratch(&visit.agent)?);
    let none = Error::new(
        Code::NotFound,
        format!("the browser took no samples{}", recording.remark),
        "record while the page's scripts run",
    );
    heavy(move || recording.write(&veil, &mut file).and_then(|()| file.flush()).map_err(Error::internal)).await?;
    summary(call, &path).await?.samples.ok_or(none)
}
