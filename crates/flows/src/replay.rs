//! Doing a flow's steps again, each as a call of its own.

mod tabs;

use crate::{
    Flow,
    export::selector_of,
    params::{Values, text_of},
    repair,
    step::{Step, Verb, as_locator, entry_of},
};
use serde_json::{Value, json};
use std::{ops::RangeInclusive, time::Duration};
use tabs::Tabs;
use tabwire_base::{
    Code, Error, Result,
    audience::Progress,
    link::Output,
    mask::Secret,
    text::{clip, counted, quote, rewrite_texts},
};
use tabwire_engine::{Condition, Entry, Locator, is_selector};
use tabwire_tools::Caller;
use tokio::time::{Instant, sleep};

pub const PATIENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const VIEW_CHARS: usize = 2400;
const LAST_REPLY_CHARS: usize = 3000;
/// The lines of a step's reply that matter even though the run went on.
const WARNINGS: [&str; 4] = ["no change yet", "failed request: ", "still loading: ", "download: "];

pub struct Run<'a> {
    pub name: &'a str,
    pub flow: &'a Flow,
    pub given: &'a Values,
    pub numbers: RangeInclusive<usize>,
    pub tab: Option<&'a str>,
    /// How long a target or an expectation may take to come.
    pub patience: Duration,
    pub keeps_going: bool,
    pub repairs: bool,
}

struct Replay<'a> {
    run: &'a Run<'a>,
    caller: &'a Caller,
    values: Values,
    tabs: Tabs,
    /// Results, warnings and offered fixes.
    told: Vec<String>,
    secrets: &'a [Secret],
    /// The lines of those from before the run, which no step may take for its own.
    older_downloads: String,
}

impl<'a> Run<'a> {
    pub fn whole(name: &'a str, flow: &'a Flow, given: &'a Values, tab: Option<&'a str>) -> Self {
        let numbers = 1..=flow.steps.len();
        Self { name, flow, given, numbers, tab, patience: PATIENCE, keeps_going: false, repairs: false }
    }

    pub async fn start(&self, caller: &Caller) -> Result<Output> {
        let values = self.flow.bind(self.given)?;
        let private = self.flow.params.iter().filter(|(_, param)| param.private);
        let private: Vec<_> = private.map(|(name, _)| text_of(&values[name])).collect();
        private.iter().for_each(|value| caller.agent.remember_private(value));
        let mut secrets: Vec<_> = private.iter().map(|value| Secret::from(&**value)).collect();
        Secret::sort(&mut secrets);
        let mask = |text: &str| Secret::mask_all(&secrets, text);
        let outcome = self.with(caller, values, &secrets).await;
        let mut output = outcome.map_err(|error| Error { what: mask(&error.what), ..error })?;
        output.structured.iter_mut().for_each(|value| rewrite_texts(value, &mask));
        Ok(Output { text: mask(&output.text), ..output })
    }

    async fn with(&self, caller: &Caller, values: Values, secrets: &[Secret]) -> Result<Output> {
        let tabs = Tabs::new(caller, self.tab).await?;
        let older_downloads = if *self.numbers.start() == 1 { caller.agent.list_downloads() } else { String::new() };
        let mut replay = Replay { run: self, caller, values, tabs, told: Vec::new(), secrets, older_downloads };
        // A slip in a late step must not leave the early ones half done.
        let check = |number: usize| {
            let step = self.flow.steps[number - 1].rendered(&replay.values)?;
            replay
                .call_of(&step)?
                .into_iter()
                .try_for_each(|(tool, args)| caller.check(&tool, args))
                .map(|()| (number, step))
        };
        let steps = self
            .numbers
            .clone()
            .map(|number| check(number).map_err(|error| error.noting(format!("in step {number}; no step was run"))));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let trails = &caller.registry.trails;
        if let Some(earlier) = trails.keep_run(&caller.agent, None) {
            replay.tabs.resume(caller, self, earlier);
        }
        let outcome = replay.all(steps).await;
        if outcome.is_err() || *self.numbers.end() < self.flow.steps.len() {
            trails.keep_run(&caller.agent, Some(replay.tabs.unfinished(self.name, replay.values)));
        }
        trails.settle(&caller.agent);
        outcome
    }
}

/// No later step could fare better, or the user wants none.
fn ends_everything(error: &Error) -> bool {
    use Code::*;
    matches!(error.code, Stopped | Denied | Pending | Cancelled | Forbidden | Disconnected | NoBrowser | Busy)
}

pub fn is_missing(error: &Error) -> bool {
    error.code == Code::NotFound && error.what.starts_with("nothing on the page")
}

/// The place among the step's targets of the one that the error names.
pub fn culprit(step: &Step, error: &Error) -> Option<usize> {
    let name = |target: &Value| match target {
        Value::String(text) => quote(text, 100),
        table => as_locator(table).unwrap_or_default().to_string(),
    };
    let what = error.what.split(" (done before that").next().unwrap_or_default().lines().next().unwrap_or_default();
    let named = step.targets().into_iter().map(name).enumerate().filter(|(_, name)| what.contains(name));
    named.max_by_key(|(_, name)| name.len()).map(|(place, _)| place)
}

fn as_target(target: &Value) -> Value {
    if target.is_object() { as_locator(target).as_ref().map(Locator::as_target).into() } else { target.clone() }
}

impl Replay<'_> {
    async fn all(&mut self, steps: Vec<(usize, Step)>) -> Result<Output> {
        let (name, total) = (self.run.name, self.run.flow.steps.len());
        let (mut failures, mut last) = (Vec::new(), Output::default());
        for (number, step) in &steps {
            let message = Some(format!("step {number} of {total}: {}", step.verb));
            self.caller.audience.progress(Progress { done: Some(*number as f64), total: Some(total as f64), message });
            match self.attempt(*number, step).await {
                Ok(output) if step.verb.has_result() => {
                    let label = step.label.as_ref().map(|label| format!(", {}", quote(label, 60))).unwrap_or_default();
                    self.told.push(format!("step {number}{label}:\n{}", output.text));
                    last = Output { text: String::new(), ..output };
                }
                Ok(_) if step.verb == Verb::Checkpoint => {}
                Ok(output) => {
                    let warnings =
                        output.text.lines().filter(|line| WARNINGS.iter().any(|start| line.starts_with(start)));
                    let is_last = steps.last().is_some_and(|(last, _)| last == number);
                    self.told.extend(warnings.filter(|_| !is_last).map(|line| format!("step {number}: {line}")));
                    last.text = format!("step {number}:\n{}", clip(&output.text, LAST_REPLY_CHARS));
                }
                Err(error) if self.run.keeps_going && !ends_everything(&error) => failures.push((*number, error)),
                Err(error) => return Err(self.stopped(*number, step, error, &failures).await),
            }
        }
        if let Some((_, first)) = failures.first() {
            let what = format!("{} of {name} failed, and the others were run:", counted(failures.len(), "step"));
            let lines = [what].into_iter().chain(failures.iter().map(failure_line)).chain(self.told.clone());
            return Err(Error::new(first.code, lines.collect::<Vec<_>>().join("\n") + "\n", "check what took effect"));
        }
        let (first, end) = self.run.numbers.clone().into_inner();
        let part = if steps.len() == total {
            format!("all {}", counted(total, "step"))
        } else {
            format!("steps {first} to {end} of {total}")
        };
        let lines = [format!("ran {name}: {part}")].into_iter().chain(self.told.clone()).chain([last.text.clone()]);
        Ok(Output { text: lines.collect::<Vec<_>>().join("\n").trim_end().into(), ..last })
    }

    /// The error of a run, with the page as it stands.
    async fn stopped(&self, number: usize, step: &Step, error: Error, earlier: &[(usize, Error)]) -> Error {
        let Run { name, flow, .. } = self.run;
        let opening = format!("{name} stopped at step {number} of {}, and no later one was run", flow.steps.len());
        // What is left of a value after the cut may be too short to be known again.
        let brief = |text: &str, limit| clip(&Secret::mask_all(self.secrets, text), limit).into_owned();
        let mut lines = vec![format!("{opening} ({}): {}", brief(&step.to_string(), 200), brief(&error.what, 700))];
        lines.extend(earlier.iter().map(failure_line).chain(self.told.iter().map(|told| brief(told, 300))));
        if let Some(tab) = self.tabs.known(step).filter(|_| !ends_everything(&error)) {
            lines.extend(self.candidate(step, &error, &tab).await);
            let view =
                Box::pin(self.caller.call("browser_snapshot", json!({ "tab": tab, "max_chars": VIEW_CHARS }))).await;
            lines.extend(view.map(|view| view.text));
        }
        let again = format!("go on with browser_flow action=run name={name} from=");
        let next = match repair::could_help(step, &error) {
            true => {
                let by_model = if repair::is_possible(self.caller) { ", or with repair=true" } else { "" };
                format!(
                    "do the step yourself and {again}{}; or edit its target and run from={number}{by_model}",
                    number + 1
                )
            }
            false if ends_everything(&error) && error.code != Code::Pending => error.next,
            false => format!("{}; then {again}{number}", error.next),
        };
        Error::new(error.code, lines.join("\n") + "\n", next)
    }

    /// What has the id or the address of a missing target, but not its name.
    async fn candidate(&self, step: &Step, error: &Error, tab: &str) -> Option<String> {
        let identity = as_locator(step.targets()[culprit(step, error).filter(|_| is_missing(error))?])?.or?;
        let args = json!({ "query": format!("css={}", selector_of(&identity)), "tab": tab });
        let found = Box::pin(self.caller.call("browser_find", args)).await.ok()?.text;
        let line = found.lines().find(|line| line.contains("[e"))?;
        Some(format!("this may be it, or may do something else: {}", clip(line, 300)))
    }

    /// Tries until the page is ready for it. Only a call that did nothing is made again.
    async fn attempt(&mut self, number: usize, step: &Step) -> Result<Output> {
        let (deadline, mut pause) = (Instant::now() + self.run.patience, FIRST_PAUSE);
        let error = loop {
            let error = match self.perform(step).await {
                Err(error) => error,
                done => return done,
            };
            let is_unsure = step.targets().iter().any(|target| target["unsure"] == true);
            let may_pass =
                matches!(error.code, Code::Covered | Code::Disabled | Code::Hidden | Code::StaleRef | Code::Ambiguous);
            let may_come = is_missing(&error)
                || (error.code == Code::NoTab && step.tab.is_some())
                || (error.code == Code::NotFound && step.text("action") == Some("wait"));
            let left = deadline.saturating_duration_since(Instant::now());
            if is_unsure || left.is_zero() || !(may_pass || may_come) {
                break error;
            }
            match culprit(step, &error).filter(|_| is_missing(&error) && pause == FIRST_PAUSE) {
                Some(place) => {
                    let target = as_target(step.targets()[place]);
                    let args = json!({ "target": target, "seconds": left.as_secs_f64(), "tab": self.tabs.known(step) });
                    drop(Box::pin(self.caller.call("browser_wait", args)).await);
                }
                None => sleep(pause.min(left)).await,
            }
            pause *= 2;
        };
        let tab = self.tabs.known(step).filter(|_| self.run.repairs && repair::could_help(step, &error));
        let Some(tab) = tab else { return Err(error) };
        let fix = match repair::find(self.caller, self.run.flow, number, step, &error, &tab).await {
            Ok(fix) => fix,
            Err(why) => return Err(error.noting(format!("not repaired: {}", why.what))),
        };
        let output = self.perform(&fix.step).await?;
        self.told.push(fix.offer(self.run.name, number));
        Ok(output)
    }

    async fn perform(&mut self, step: &Step) -> Result<Output> {
        let mut output = Output::default();
        for (tool, mut args) in self.call_of(step)? {
            if let Some(tab) = self.tabs.tab_for(self.caller, step)? {
                self.require_dialog(step, &tab).await?;
                args["tab"] = tab.into();
            }
            let before = self.caller.agent.tabs();
            output = Box::pin(self.caller.call(&tool, args)).await?;
            self.tabs.learn(self.caller, step, &before);
            require_chosen(step, &output.text)?;
            if step.text("action") == Some("wait") && self.older_downloads.lines().any(|line| line == output.text) {
                return Err(Error::new(
                    Code::NotFound,
                    "no such download has begun in this run",
                    "check what starts it",
                ));
            }
        }
        Ok(output)
    }

    /// A question that is not the recorded one is not answered.
    async fn require_dialog(&self, step: &Step, tab: &str) -> Result<()> {
        let Some(expected) = step.text("message").filter(|_| step.verb == Verb::Dialog) else { return Ok(()) };
        match self.caller.agent.tab_for(Some(tab), &[]).await?.dialog_message() {
            Some(asked) if asked != expected => Err(Error::new(
                Code::DialogOpen,
                format!("the dialog says {}, which is not what the flow expects", quote(&asked, 300)),
                "answer it with browser_dialog, or edit the step's message",
            )),
            _ => Ok(()),
        }
    }

    /// The tools and arguments that do the step, without its tab.
    fn call_of(&self, step: &Step) -> Result<Vec<(String, Value)>> {
        let mut step = step.clone();
        step.targets_mut().into_iter().for_each(|target| *target = as_target(target));
        let chooses = step.fields().iter().any(|field| entry_of(field) == Entry::Choice);
        let mut args = Value::from(step.args.clone());
        let tool = match step.verb {
            Verb::Checkpoint => return Ok(Vec::new()),
            Verb::Call => return site_call(self.caller, &step),
            Verb::Open | Verb::Close => {
                args["action"] = step.verb.to_string().into();
                "tabs".into()
            }
            Verb::Expect => {
                args["seconds"] = step.args.get("seconds").cloned().unwrap_or(self.run.patience.as_secs_f64().into());
                for key in ["text", "gone"] {
                    if let Some(text) = step.text(key).filter(|text| !is_selector(text)) {
                        args[key] = format!("{}{text}", Condition::STATED).into();
                    }
                }
                "wait".into()
            }
            Verb::Dialog => {
                args["message"] = Value::Null;
                "dialog".into()
            }
            // Values reach a script as data, never as a part of its text.
            Verb::Evaluate
                if let Some(script) = step.text("script").filter(|_| self.run.flow.gives_values_to(&step)) =>
            {
                args["script"] = format!("{{ const params = {}; {{\n{script}\n}} }}", json!(self.values)).into();
                "evaluate".into()
            }
            // Nothing is submitted until each choice is known to have been made.
            Verb::Fill if chooses && step.is_set("submit") => {
                let submitting = json!({ "fields": [step.fields().last()], "submit": true });
                args["submit"] = false.into();
                return Ok(vec![("browser_fill".into(), args), ("browser_fill".into(), submitting)]);
            }
            verb => verb.to_string(),
        };
        Ok(vec![(format!("browser_{tool}"), args)])
    }
}

fn site_call(caller: &Caller, step: &Step) -> Result<Vec<(String, Value)>> {
    let tool = step.text("tool").unwrap_or_default();
    if tool.starts_with("flow_")
        || caller.registry.own_tools().iter().any(|own| tabwire_tools::is_name_of(tool, &own.name))
    {
        return Err(Error::bad_argument(
            format!("{} is no tool of a site's", quote(tool, 60)),
            "use the step's own verb",
        ));
    }
    Ok(vec![(tool.into(), step.args.get("args").cloned().unwrap_or_else(|| json!({})))])
}

/// To an agent, an option that was not there is news. To a flow, it is a failure.
fn require_chosen(step: &Step, reply: &str) -> Result<()> {
    let searches = step.fields().iter().filter(|field| entry_of(field) == Entry::Search).count();
    let unchosen: Vec<_> = reply.lines().filter(|line| line.starts_with("not chosen: ")).collect();
    if unchosen.len() > searches {
        return Err(Error::new(Code::NoOption, unchosen.join("\n"), "give a value that is one of the options"));
    }
    Ok(())
}

fn failure_line((number, error): &(usize, Error)) -> String {
    format!("step {number} failed: {}: {}", error.code, clip(&error.what, 300))
}
