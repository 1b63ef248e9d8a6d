//! `devtools_debugger`.

mod breakpoints;
mod pause;

pub use pause::position_of;

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Pattern, choices, duration, glob_source, needed, within},
    ledger::{Reach, Setting},
    remote::{MOST_DEPTH, brief, thrown},
    report::{fit, listing},
    sources::STACK_FRAMES,
    support::Feature,
};
use breakpoints::{Breakpoints, Change, locate, no_code};
use pause::Pause;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    text::{one_line, quote},
};
use tabwire_driver::Session;
use tabwire_engine::{Heard, Need, Tab};

const PAUSING: &str = "pausing";
const WAIT_SECONDS: f64 = 30.0;
/// A step or a pause that has not landed by then has run out of code.
const LANDING: Duration = Duration::from_millis(500);
const MOST_WATCHES: usize = 20;

#[derive(Default)]
pub struct Debugging {
    pub pause: Option<Arc<Pause>>,
    is_wanted: bool,
    /// Counts pauses and their ends.
    changes: u64,
    breakpoints: Breakpoints,
    watches: Vec<String>,
    ignored: Vec<String>,
}

impl Debugging {
    pub fn hear(&mut self, heard: &Heard, params: &Value, tab: &Tab, session: &Session) {
        if &*heard.method == "Debugger.resumed" {
            self.pause.take_if(|pause| pause.session.id == session.id);
        } else {
            let has_leave = tab
                .holder()
                .is_some_and(|agent| heard.sites.iter().all(|site| agent.has_leave(tab, site, Need::Scripts)));
            // Only one frame's process is held at a time, so that resuming frees the tab.
            if !self.is_wanted || !has_leave || self.pause.is_some() {
                return session.tell("Debugger.resume", json!({}));
            }
            self.pause = Some(Arc::new(Pause { session: session.clone(), params: params.clone() }));
        }
        self.changes += 1;
        tab.set_paused(self.pause.is_some());
    }

    /// Numbers go on, so that none comes to mean another breakpoint.
    pub fn clear(&mut self) {
        self.breakpoints.clear();
        *self = Self { breakpoints: std::mem::take(&mut self.breakpoints), ..Self::default() };
    }
}

choices!(Action {
    Status,
    Break,
    Enable,
    Disable,
    Remove,
    Exceptions,
    Pause,
    Wait,
    Resume,
    StepOver,
    StepInto,
    StepOut,
    RunTo,
    Scopes,
    Watch,
    Unwatch,
    Set,
    Ignore,
});
choices!(Exceptions { Uncaught, All, None });

#[derive(Deserialize, JsonSchema)]
pub struct Debugger {
    action: Option<Action>,
    /// A served or an original file, by a part of its URL
    url: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    /// Pause only if this is true, or throws
    condition: Option<String>,
    /// Log these expressions instead of pausing
    log: Option<String>,
    /// Break when this element changes
    target: Option<String>,
    change: Option<Change>,
    /// Break on this event, such as click
    event: Option<String>,
    /// Break on requests whose URL has this
    request: Option<String>,
    /// For exceptions: which ones pause
    mode: Option<Exceptions>,
    /// A breakpoint such as b1; all by default
    id: Option<String>,
    /// For watch, unwatch and set
    script: Option<String>,
    /// For set: the variable
    name: Option<String>,
    /// 0, the default, is the top of the stack
    call_frame: Option<usize>,
    /// For scopes: open objects this deep, up to 4
    depth: Option<u32>,
    /// How much of the stack to show; 8 by default
    frames: Option<usize>,
    /// For ignore: globs of the files to step over. They replace the earlier ones
    #[serde(default)]
    patterns: Vec<String>,
    /// How long to wait; 30 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

impl Devtool for Debugger {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit_at(&self.tab, &self.target, Feature::Debugger).await?;
        let names_place = [&self.url, &self.target, &self.event, &self.request].iter().any(|given| given.is_some());
        let action = self.action.unwrap_or(if names_place { Action::Break } else { Action::Status });
        if matches!(
            action,
            Action::Break
                | Action::Enable
                | Action::Exceptions
                | Action::Pause
                | Action::Wait
                | Action::Watch
                | Action::Ignore
        ) {
            visit.obtain_scripts().await?;
            visit.allow_pauses().await?;
        }
        let id = self.id.as_deref();
        match action {
            Action::Status => {
                let mut lines = visit.breakpoint_lines();
                lines.extend(visit.state(|state| state.ledger.labels("debug ")));
                let state = match visit.pause() {
                    Ok(_) => visit.describe_stack(self.frames.unwrap_or(STACK_FRAMES)).await?,
                    Err(_) if lines.is_empty() => "running, with no breakpoints".into(),
                    Err(_) => "running".into(),
                };
                Ok(format!("{state}\n{}", fit(lines, "remove some")).trim_end().into())
            }
            Action::Break => self.add_breakpoint(&mut visit).await,
            Action::Enable => visit.enable_breakpoints(id).await,
            Action::Disable | Action::Remove => visit.disable_breakpoints(id, action == Action::Remove).await,
            Action::Exceptions => {
                let mode = self.mode.unwrap_or_default();
                let label = format!("pausing on exceptions: {mode}");
                let [on, off] = [mode, Exceptions::None].map(|mode| json!({ "state": mode.to_string() }));
                visit
                    .set(Setting::new("debug exceptions", Reach::Frames).label(&label).switch(
                        "Debugger.setPauseOnExceptions",
                        on,
                        off,
                    ))
                    .await?;
                Ok(label)
            }
            Action::Pause if visit.pause().is_ok() => visit.describe_pause().await,
            Action::Pause => {
                visit.ask("Debugger.pause", json!({})).await?;
                match visit.until(LANDING, || visit.pause().ok()).await {
                    Some(_) => visit.describe_pause().await,
                    None => Ok("no script runs now; the page will pause at its next statement".into()),
                }
            }
            Action::Wait => {
                visit.wait("pause", duration(self.seconds, WAIT_SECONDS)?, |probe| probe.pause().ok()).await?;
                visit.describe_pause().await
            }
            Action::Resume => visit.step("Debugger.resume", json!({})).await,
            Action::StepOver => visit.step("Debugger.stepOver", json!({})).await,
            Action::StepInto => visit.step("Debugger.stepInto", json!({})).await,
            Action::StepOut => visit.step("Debugger.stepOut", json!({})).await,
            Action::RunTo => self.run_to(&mut visit).await,
            Action::Scopes => {
                let depth = self.depth.map(|depth| within("depth", depth, 0..=MOST_DEPTH)).transpose()?;
                Ok(fit(visit.scope_lines(self.call_frame.unwrap_or(0), depth).await?, "ask devtools_evaluate for one"))
            }
            Action::Watch | Action::Unwatch => self.watch(&visit, action == Action::Watch).await,
            Action::Set => self.set_variable(&visit).await,
            Action::Ignore => visit.ignore(&self.patterns).await,
        }
    }
}

impl Debugger {
    async fn add_breakpoint(&self, visit: &mut Visit) -> Result<String> {
        match (&self.url, &self.target, &self.event, &self.request) {
            (Some(url), None, None, None) => {
                let place = locate(visit, url, *needed("line", &self.line)?, self.column).await?;
                visit.break_at(place, self.condition.as_deref(), self.log.as_deref()).await
            }
            _ if self.condition.is_some() || self.log.is_some() => {
                Err(Error::bad_argument("only a line takes a condition or a log", "give url and line"))
            }
            (None, Some(target), None, None) => visit.break_on_change(target, self.change.unwrap_or_default()).await,
            (None, None, Some(event), None) => visit.break_on_event(event).await,
            (None, None, None, Some(request)) => visit.break_on_request(request).await,
            _ => {
                Err(Error::bad_argument("a breakpoint has one place", "give url and line, or target, event or request"))
            }
        }
    }

    async fn run_to(&self, visit: &mut Visit) -> Result<String> {
        let (pause, line) = (visit.pause()?, *needed("line", &self.line)?);
        let top = visit.call_frame(&pause, 0)?.spot;
        let here =
            visit.map_of(&top.url).await.and_then(|map| Some(map.sources[map.original(top.position?)?.source].clone()));
        let (_, spot) =
            locate(visit, self.url.as_ref().or(here.as_ref()).unwrap_or(&top.url), line, self.column).await?;
        let position = spot.position.unwrap_or_default();
        let is_around = |source: &Arc<crate::sources::Source>| {
            !source.is_style
                && source.url == spot.url
                && *source.session == *pause.session.id
                && source.start.0 <= position.0
        };
        let script = visit
            .sources()
            .into_iter()
            .filter(is_around)
            .max_by_key(|source| source.start)
            .ok_or_else(|| no_code(line))?;
        let location = json!({ "scriptId": script.id, "lineNumber": position.0, "columnNumber": position.1 });
        visit.step("Debugger.continueToLocation", json!({ "location": location })).await
    }

    async fn watch(&self, visit: &Visit, adds: bool) -> Result<String> {
        let added = if adds { Some(needed("script", &self.script)?.clone()) } else { None };
        let watches = visit.state(|state| {
            let watches = &mut state.debugging.watches;
            watches.retain(|known| self.script.as_ref().is_some_and(|script| script != known));
            watches.extend(added);
            watches.drain(..watches.len().saturating_sub(MOST_WATCHES));
            watches.clone()
        });
        let mut lines = Vec::new();
        for script in watches {
            lines.push(if visit.pause().is_ok() {
                visit.watch_line(&script).await
            } else {
                format!("watch {}", one_line(&script, 100))
            });
        }
        Ok(listing("watched expression", lines, "remove some"))
    }

    async fn set_variable(&self, visit: &Visit) -> Result<String> {
        let (pause, name, at) = (visit.pause()?, needed("name", &self.name)?, self.call_frame.unwrap_or(0));
        let frame = visit.call_frame(&pause, at)?;
        let variables = visit.variables(&pause, &frame, |_| true).await?;
        let found = variables
            .iter()
            .find(|variable| variable.name == *name)
            .or(variables.iter().find(|variable| variable.minified == *name));
        let variable = found.ok_or_else(|| {
            Error::new(Code::NotFound, format!("no scope has {}", quote(name, 60)), "see the action scopes")
        })?;
        let (_, reply) =
            visit.evaluate_paused(at, &format!("({}\n)", needed("script", &self.script)?), "backtrace").await?;
        thrown(&reply)?;
        let value = reply["result"].as_object().into_iter().flatten();
        let value: serde_json::Map<_, _> = value
            .filter(|(field, _)| ["value", "unserializableValue", "objectId"].contains(&field.as_str()))
            .map(|(field, value)| (field.clone(), value.clone()))
            .collect();
        let params = json!({ "scopeNumber": variable.scope, "variableName": variable.minified, "newValue": value, "callFrameId": frame.told["callFrameId"] });
        visit.ask_in(&pause.session, "Debugger.setVariableValue", params).await?;
        let (_, now) = visit.evaluate_paused(at, name, "backtrace").await?;
        Ok(format!("{} = {}", one_line(name, 60), brief(&now["result"], visit.veil.is_on())))
    }
}

impl Probe {
    async fn allow_pauses(&self) -> Result<()> {
        self.hear_scripts().await?;
        self.load_maps_ahead().await;
        self.state(|state| state.debugging.is_wanted = true);
        let setting = Setting::new(PAUSING, Reach::Frames)
            .label("the debugger may pause the page")
            .step("Debugger.setBreakpointsActive", json!({ "active": true }))
            .step("Debugger.setAsyncCallStackDepth", json!({ "maxDepth": STACK_FRAMES }));
        self.ensure(setting).await
    }

    async fn ignore(&self, globs: &[String]) -> Result<String> {
        globs.iter().try_for_each(|glob| Pattern::glob(glob).map(drop))?;
        let patterns: Vec<_> =
            globs.iter().map(|glob| glob_source(glob)).chain(["^chrome-extension:".into()]).collect();
        let names: Vec<_> = globs.iter().map(|glob| quote(glob, 100)).collect();
        let label = format!("ignoring {}", if names.is_empty() { "no files".into() } else { names.join(", ") });
        let params = json!({ "patterns": patterns, "skipAnonymous": true });
        self.set(
            Setting::new("debug ignore", Reach::Frames).label(&label).step("Debugger.setBlackboxPatterns", params),
        )
        .await?;
        self.state(|state| state.debugging.ignored = globs.to_vec());
        self.ignore_originals().await.map(|()| label)
    }

    /// The browser knows nothing of source maps, so it is told which parts of each bundle are ignored.
    async fn ignore_originals(&self) -> Result<()> {
        let patterns = self.state(|state| {
            state.debugging.ignored.iter().map(|glob| Pattern::glob(glob)).collect::<Result<Vec<_>>>()
        })?;
        for script in self.sources().into_iter().filter(|source| !source.is_style && !source.map_url.is_empty()) {
            let Some(map) = self.map_of(&script.url).await else { continue };
            let is_ignored: Vec<_> =
                map.sources.iter().map(|url| patterns.iter().any(|pattern| pattern.fits(url))).collect();
            let (mut edges, mut is_inside) = (Vec::new(), false);
            for (position, original) in map.spans() {
                if original.is_some_and(|original| is_ignored[original.source] != is_inside)
                    && edges.last() != Some(&position)
                {
                    is_inside = !is_inside;
                    edges.push(position);
                }
            }
            edges.extend(is_inside.then_some((i32::MAX as u32, 0)));
            let positions: Vec<_> =
                edges.iter().map(|(line, column)| json!({ "lineNumber": line, "columnNumber": column })).collect();
            self.session(&script.session)
                .tell("Debugger.setBlackboxedRanges", json!({ "scriptId": script.id, "positions": positions }));
        }
        Ok(())
    }
}

impl Visit {
    /// Replies with the next pause, or else with what came of the work that was paused.
    async fn step(&mut self, method: &str, params: Value) -> Result<String> {
        let pause = self.pause()?;
        if self.state(|state| !state.debugging.ignored.is_empty()) {
            self.ignore_originals().await?;
        }
        let Self { probe, turn, .. } = self;
        let before = probe.state(|state| state.debugging.changes);
        let has_changed = |times: u64| probe.state(|state| (state.debugging.changes >= before + times).then_some(()));
        let resuming = async {
            probe.ask_in(&pause.session, method, params).await?;
            probe.until(LANDING, || has_changed(1)).await;
            if method != "Debugger.resume" {
                probe.until(LANDING, || has_changed(2)).await;
            }
            Ok(())
        };
        let reply = turn.go_on("resumed".into(), resuming).await?;
        Ok(if reply.contains("resumed\npaused:") { reply.replacen("resumed\n", "", 1) } else { reply })
    }
}
