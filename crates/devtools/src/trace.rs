//! Recording a trace of one tab.

mod read;
mod summary;

pub use read::each_event;
pub use summary::Summary;

use crate::{
    Call,
    call::Probe,
    files::{self, MARK, TRACE},
    ledger::{Reach, Setting},
    veil::Veil,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    borrow::Cow,
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};
use tabwire_base::{Code, Error, Result};
use tempfile::TempPath;

pub const KEY: &str = "trace";
pub const SAMPLES: [&str; 4] =
    ["devtools.timeline", "disabled-by-default-devtools.timeline", "disabled-by-default-v8.cpu_profiler", "v8.execute"];
pub const TIMELINE: [&str; 4] =
    ["disabled-by-default-devtools.timeline.frame", "blink.user_timing", "loading", "latencyInfo"];
pub const SCREENSHOTS: &str = "disabled-by-default-devtools.screenshot";
pub const HANDOVER_LIMIT: Duration = Duration::from_secs(120);
const BUFFER_KILOBYTES: u32 = 400_000;

/// A trace as it came, with one event on each line.
pub struct Recording {
    file: TempPath,
    /// Those of the tab, as far as the agent may see them.
    processes: HashSet<u64>,
    marked: Vec<Value>,
    pub remark: &'static str,
}

impl Probe {
    pub async fn start_trace(&self, categories: Vec<&str>, label: &str) -> Result<()> {
        if self.is_set(KEY) {
            return Err(Error::new(Code::Busy, "the tab is being traced already", "stop that first"));
        }
        let config = json!({ "includedCategories": categories, "excludedCategories": ["*"], "traceBufferSizeInKb": BUFFER_KILOBYTES });
        let start = json!({ "traceConfig": config, "transferMode": "ReportEvents" });
        self.ask("Tracing.start", start).await.map_err(|error| match error.what.contains("already been started") {
            true => Error::new(Code::Busy, "the browser is tracing another tab", "try again when that has ended"),
            false => error,
        })?;
        self.ensure(Setting::new(KEY, Reach::Tab).label(label).undo("Tracing.end", json!({}))).await
    }

    pub async fn stop_trace(&self, call: &Call) -> Result<Recording> {
        if self.state(|state| state.ledger.take(|key| key == KEY)).is_empty() {
            return Err(Error::new(Code::NotFound, "nothing is being recorded", "use the action start or record"));
        }
        call.tell("the browser is handing the trace over");
        let sinking = self.open_sink()?;
        let has_all = !self.tab.needs_leave() || self.mark_frames().await;
        self.ask("Tracing.end", json!({})).await?;
        let has_ended = || self.inspection.sink.lock().as_ref().and_then(|sink| sink.has_lost_data);
        let late = || Error::new(Code::Timeout, "the browser did not hand the trace over", "record a shorter one");
        let has_lost_data =
            self.tab.even_if_paused(async { self.until(HANDOVER_LIMIT, has_ended).await.ok_or_else(late) }).await?;
        let mut sink = sinking.take()?;
        let closed: HashSet<_> =
            sink.processes.iter().filter(|(_, url)| !self.sees_url(url)).map(|(process, _)| *process).collect();
        let processes =
            sink.processes.iter().map(|(process, _)| *process).filter(|process| !closed.contains(process)).collect();
        if HashSet::is_empty(&processes) {
            let what = "the page shares its process with a frame of a site that is not allowed";
            return Err(Error::new(Code::Forbidden, what, "target that frame, which asks the user, and record again"));
        }
        let remark = match (has_lost_data, closed.is_empty() && has_all) {
            (true, _) => "; the browser's buffer ran over, so its end is missing",
            (_, false) => "; the processes of sites that are not allowed are left out",
            _ => "",
        };
        Ok(Recording { marked: std::mem::take(&mut sink.marked), file: sink.finish()?, processes, remark })
    }

    /// An extension's trace does not say whose its processes are. False if a frame is left out for lack of leave.
    async fn mark_frames(&self) -> bool {
        let frames = self.tab.frames();
        let realms: Vec<_> =
            frames.iter().filter_map(|frame| Some((frame, self.raw().realm(&frame.document).ok()?.session))).collect();
        let closed: Vec<_> =
            realms.iter().filter(|(frame, _)| !self.sees(&frame.sites)).map(|(_, session)| &session.id).collect();
        for (frame, session) in realms.iter().filter(|(_, session)| !closed.contains(&&session.id)) {
            let is_top = frame.parent.is_none();
            let facts = json!({ "frame": frame.id, "parent": frame.parent, "name": "", "isOutermostMainFrame": is_top, "isInPrimaryMainFrame": is_top });
            let mark =
                format!("console.timeStamp({} + JSON.stringify({{ ...{facts}, url: location.href }}))", json!(MARK));
            let _ = self
                .ask_in(session, "Runtime.evaluate", json!({ "expression": mark, "uniqueContextId": frame.document }))
                .await;
        }
        closed.is_empty()
    }

    pub async fn save_trace(&self, recording: Recording, path: Option<&Path>) -> Result<PathBuf> {
        let veil = self.veil.clone();
        files::save(&self.agent, path, &TRACE, move |file| recording.write(&veil, file)).await
    }
}

impl Recording {
    /// The browser's own process serves every tab, so only its word on this one's frames is kept.
    pub fn write(&self, veil: &Veil, file: &mut dyn Write) -> io::Result<()> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Origin<'a> {
            pid: u64,
            #[serde(borrow)]
            name: Cow<'a, str>,
            ts: f64,
        }
        let (mut separator, mut start) = ("", f64::MAX);
        file.write_all(b"{\"traceEvents\":[")?;
        files::each_line(&self.file, |line| {
            let origin: Origin = serde_json::from_str(line).unwrap_or_default();
            start = if origin.ts > 0.0 { start.min(origin.ts) } else { start };
            let line = match &*origin.name {
                "TracingStartedInBrowser" | "FrameCommittedInBrowser" => self.without_closed_frames(line),
                "Screenshot" | "thread_name" | "process_name" => Some(line.into()),
                _ => self.processes.contains(&origin.pid).then(|| line.into()),
            };
            line.map_or(Ok(()), |line| {
                write!(file, "{}\n{}", std::mem::replace(&mut separator, ","), veil.json_line(line.trim_end()))
            })
        })?;
        if !self.marked.is_empty() {
            let (category, args) = (
                "disabled-by-default-devtools.timeline",
                json!({ "data": { "frames": self.marked, "persistentIds": true } }),
            );
            let placement = json!({ "name": "TracingStartedInBrowser", "cat": category, "ph": "I", "pid": 0, "tid": 0, "ts": start, "args": args });
            write!(file, "{separator}\n{}", veil.json_line(&placement.to_string()))?;
        }
        file.write_all(b"\n]}\n")
    }

    fn without_closed_frames(&self, line: &str) -> Option<Cow<'static, str>> {
        let mut event: Value = serde_json::from_str(line).ok()?;
        let is_open =
            |frame: &Value| frame["processId"].as_u64().is_some_and(|process| self.processes.contains(&process));
        match event.pointer_mut("/args/data/frames").and_then(|frames| frames.as_array_mut()) {
            Some(frames) => frames.retain(is_open),
            None => is_open(&event["args"]["data"]).then_some(())?,
        }
        Some(event.to_string().into())
    }
}
