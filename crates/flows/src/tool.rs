//! `browser_flow`.

use crate::{
    Approvals, Flow, Folder, Standing,
    approval::{propose, tool_name},
    edit::Edit,
    export,
    record::{self, Recording},
    repair,
    replay::{PATIENCE, Run},
    step::{Step, Verb},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{path::PathBuf, time::Duration};
use tabwire_base::{Code, Error, Result, home::Home, link::Output, text::quote};
use tabwire_tools::{Caller, Definition, Effect, Tool};

const MOST_SECONDS: f64 = 120.0;

pub fn tool() -> Tool {
    Tool::deferred::<FlowTool>(
        "Save what you or your task just did as a flow (recording, macro), and replay it with other parameters without \
         a model. Nothing needs starting first. Also lists, shows, edits, exports as a Playwright test, and proposes \
         a flow as a tool.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct FlowTool {
    /// recent numbers the actions that save can take
    action: Action,
    name: Option<String>,
    /// save, edit: names with the recorded values that they replace, such as {"city": "Oslo"}; run: their new values
    #[serde(default)]
    params: Map<String, Value>,
    /// save: the first action, by default the first since your last save or run; run: a step or checkpoint
    from: Option<String>,
    /// The last one, likewise
    to: Option<String>,
    description: Option<String>,
    /// save: a text that must show at the end
    expect: Option<String>,
    /// save: take the place of a flow with this name
    #[serde(default)]
    replace: bool,
    /// edit: the step to remove, set, make params in, or insert after (0: at the start)
    step: Option<String>,
    #[serde(default)]
    remove: bool,
    /// edit: new keys for the step, such as {"target": "e12"} or {"as": "total"}; null drops one
    #[serde(default)]
    set: Map<String, Value>,
    /// edit: a step, such as {"do": "expect", "text": "Saved"} or {"do": "checkpoint", "name": "signed_in"}
    #[serde(default)]
    insert: Map<String, Value>,
    /// run: go on after a step that fails
    #[serde(default)]
    keep_going: bool,
    /// run: let the model choose for a target that is not found, and offer the fix
    #[serde(default)]
    repair: bool,
    /// run: how long each target may take to come; 5 by default
    seconds: Option<f64>,
    /// export: the file; in the artifacts folder by default
    path: Option<PathBuf>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Action {
    Recent,
    Save,
    Run,
    List,
    Show,
    Edit,
    Export,
    Propose,
    Delete,
}

impl Definition for FlowTool {
    const NAME: &str = "browser_flow";
    const EFFECT: Effect = Effect::Changes;
    const IS_LISTED: bool = false;

    fn inner_time(&self, caller: &Caller) -> Duration {
        let name = self.name.as_ref().filter(|_| self.action == Action::Run);
        name.and_then(|name| Folder::of(caller.agent.home()).load(name).ok())
            .map(|flow| flow.time_limit())
            .unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (home, given) = (caller.agent.home(), self.name.clone());
        let folder = Folder::of(home);
        let name = || given.as_deref().ok_or_else(|| Error::bad_argument("no flow is named", "give name"));
        let text = match self.action {
            Action::Recent => recent(caller),
            Action::List => describe_all(home)?.0,
            Action::Save => self.save(caller, &folder, name()?)?,
            Action::Run => return self.replay(caller, name()?, &folder.load(name()?)?).await,
            Action::Show => folder.load(name()?)?.listing(name()?),
            Action::Edit => self.edit(caller, &folder, name()?).await?,
            Action::Export => {
                let (test, file) = (export(name()?, &folder.load(name()?)?)?, format!("{}.spec.js", name()?));
                format!("saved {}", caller.agent.save_text(self.path.as_deref(), &file, &test)?.display())
            }
            Action::Propose => propose(caller, name()?, folder.load(name()?)?).await?,
            Action::Delete => {
                folder.remove(name()?)?;
                Approvals::of(home).revoke(name()?)?;
                format!("deleted {}", name()?)
            }
        };
        Ok(text.into())
    }
}

fn recent(caller: &Caller) -> String {
    let trail = caller.registry.trails.of(&caller.agent);
    let mut lines = record::describe(caller, &trail);
    let first = record::latest(&trail).filter(|first| trail.deeds.iter().any(|deed| deed.number >= *first));
    lines.push(first.map_or_else(
        || "there is nothing new to save".into(),
        |first| format!("save starts at {first}, unless you give from"),
    ));
    lines.join("\n")
}

/// A line for each flow, and whether all are sound.
pub fn describe_all(home: &Home) -> Result<(String, bool)> {
    let (folder, mut lines, mut are_sound) = (Folder::of(home), Vec::new(), true);
    for name in folder.names() {
        let flow = folder.load(&name).inspect_err(|_| are_sound = false);
        lines.push(flow.map_or_else(
            |error| Ok(error.to_string()),
            |flow| Ok::<_, Error>(flow.summary(&name) + &remark_on(home, &name, &flow)?),
        )?);
    }
    Ok((if lines.is_empty() { "there is no flow".into() } else { lines.join("\n") }, are_sound))
}

fn remark_on(home: &Home, name: &str, flow: &Flow) -> Result<String> {
    Ok(match Approvals::of(home).standing(name, flow)? {
        Standing::Unapproved => String::new(),
        Standing::Approved => format!("; it is the tool {}", tool_name(name)),
        Standing::Changed => "; it has changed since it was approved, so it is no tool now".into(),
    })
}

impl FlowTool {
    fn save(self, caller: &Caller, folder: &Folder, name: &str) -> Result<String> {
        let number = |given: &String| {
            let unfit =
                |_| Error::bad_argument(format!("{} is no action's number", quote(given, 40)), "see action=recent");
            given.trim().parse().map_err(unfit)
        };
        let (from, to) = (self.from.as_ref().map(number).transpose()?, self.to.as_ref().map(number).transpose()?);
        let deeds = record::choose(&caller.registry.trails.of(&caller.agent), from, to)?;
        let mut lines = Vec::new();
        let flow = folder.create(name, self.replace, || {
            let Recording { mut flow, hidden, remarks } = record::record(caller, &deeds, &self.params)?;
            if flow.steps.is_empty() {
                return Err(Error::new(Code::NotFound, "none of the actions can be a step", "see action=recent"));
            }
            hidden.require_clean("expectation", self.expect.as_deref().unwrap_or_default())?;
            let last_tab = flow.steps.last().filter(|step| step.verb != Verb::Close).and_then(|step| step.tab);
            let expectation = |text: String| Map::from_iter([("text".into(), crate::template::escape(&text).into())]);
            flow.steps
                .extend(self.expect.map(|text| Step { tab: last_tab, ..Step::new(Verb::Expect, expectation(text)) }));
            let mut wanted = self.params;
            wanted.retain(|name, _| !flow.params.contains_key(name));
            flow.make_parameters(&wanted, 1..=flow.steps.len())?;
            let flow = Flow { description: self.description.unwrap_or_default(), ..flow }.checked()?;
            hidden.require_clean("description", &flow.description)?;
            lines = remarks.into_iter().chain(hidden.store()?).collect();
            Ok(flow)
        })?;
        caller.registry.trails.settle(&caller.agent);
        lines.insert(0, format!("saved the flow {}", listing(caller, name, &flow)?));
        Ok(lines.join("\n"))
    }

    async fn edit(self, caller: &Caller, folder: &Folder, name: &str) -> Result<String> {
        let Self { step, remove, set, insert, params, description, tab, .. } = self;
        let mut edit = Edit { step, remove, set, insert, params, description };
        edit.pin_targets(caller, tab.as_deref()).await?;
        Ok(format!(
            "changed the flow {}",
            listing(caller, name, &folder.change(name, |flow| edit.apply(caller, flow))?)?
        ))
    }

    async fn replay(self, caller: &Caller, name: &str, flow: &Flow) -> Result<Output> {
        let number = |given: &Option<String>| given.as_ref().map(|given| flow.number_of(given)).transpose();
        let numbers = number(&self.from)?.unwrap_or(1)..=number(&self.to)?.unwrap_or(flow.steps.len());
        if numbers.is_empty() {
            return Err(Error::bad_argument("to comes before from", "swap them"));
        }
        let seconds = self.seconds.unwrap_or(PATIENCE.as_secs_f64());
        if !(0.0..=MOST_SECONDS).contains(&seconds) {
            return Err(Error::bad_argument(format!("seconds is {seconds}"), format!("give 0 to {MOST_SECONDS}")));
        }
        if self.repair && !repair::is_possible(caller) {
            let next = "run without repair, or have the user set model under [agent]";
            return Err(Error::new(Code::BadSettings, "there is no model to repair with", next));
        }
        let (patience, whole) =
            (Duration::from_secs_f64(seconds), Run::whole(name, flow, &self.params, self.tab.as_deref()));
        Run { numbers, patience, keeps_going: self.keep_going, repairs: self.repair, ..whole }.start(caller).await
    }
}

fn listing(caller: &Caller, name: &str, flow: &Flow) -> Result<String> {
    Ok(flow.listing(name).replacen('\n', &(remark_on(caller.agent.home(), name, flow)? + "\n"), 1))
}
