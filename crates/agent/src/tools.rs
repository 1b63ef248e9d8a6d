//! The tools of the set `agent`.

use crate::{
    Report, Tasks,
    model::Model,
    record::Record,
    task::{LAST_ANSWER, Listening, Task},
    work::{Brief, Work, barred_tools},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::time::{Duration, SystemTime};
use tabwire_base::{
    Error, Result,
    link::Output,
    pairing::random_word,
    settings::{Mode, ToolSet},
    site::Domains,
    text::grouped,
};
use tabwire_engine::Terms;
use tabwire_sites::Schema;
use tabwire_tools::{Caller, Definition, Effect, Tool};

const GOAL_CHARS: usize = 10_000;
const ID_CHARS: usize = 10;
/// The usual wait ends this much before the limit on calls.
const REPORTING: Duration = Duration::from_secs(4);

pub const NAMES: [&str; 2] = [RunTask::NAME, WaitTask::NAME];

pub fn tools() -> [Tool; 2] {
    [
        Tool::deferred::<RunTask>(
            "Hand a whole task to the built-in agent, which works in tabs of its own. Returns done, failed or needs_user, \
             with the answer and quoted evidence; or running, with an id for wait_task.",
        ),
        Tool::deferred::<WaitTask>("Wait for the result of a task that is still running, or cancel it."),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct RunTask {
    /// What to do or find out, in plain words, with all that is needed
    goal: String,
    /// The page to start on
    url: Option<String>,
    /// A JSON Schema for the answer
    schema: Option<Map<String, Value>>,
    /// fast skips the final check; expert plans, and runs subtasks
    #[schemars(with = "Option<ModeName>")]
    mode: Option<Mode>,
    /// Keep it within these
    #[serde(default)]
    domains: Vec<String>,
    /// Let it upload from and save to your working folder
    #[serde(default)]
    files: bool,
    /// Its tabs become yours at the end
    #[serde(default)]
    keep_tabs: bool,
    /// As for browser_tabs
    browser: Option<String>,
    /// Lowers the user's limit
    max_steps: Option<u32>,
    /// Lowers the user's limit
    max_tokens: Option<u64>,
    /// Lowers the user's limit
    max_seconds: Option<u32>,
    /// How long this call waits; 40 by default
    seconds: Option<f64>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
#[expect(dead_code, reason = "it only describes `Mode`, whose crate knows no schemas")]
enum ModeName {
    Fast,
    Normal,
    Expert,
}

impl Definition for RunTask {
    const NAME: &str = "run_task";
    const EFFECT: Effect = Effect::Relays;
    const SET: ToolSet = ToolSet::Agent;
    const EXTRAS: &[&str] = &["browser", "max_steps", "max_tokens", "max_seconds", "seconds"];

    fn inner_time(&self, caller: &Caller) -> Duration {
        patience(caller, self.seconds).unwrap_or_default() + LAST_ANSWER
    }

    async fn run(mut self, caller: &Caller) -> Result<Output> {
        let (tasks, agent, settings) =
            (Tasks::get(), &caller.agent, caller.agent.surroundings().settings.agent.clone());
        let (limit, brief) = (patience(caller, self.seconds)?, self.brief(caller)?);
        let opening = caller.registry.get(agent, "browser_navigate")?.require_open_to(agent);
        opening.map_err(|error| error.noting("a task has only your rights"))?;
        let model = Model::open(&settings, &*caller.audience).await?;
        let id = random_word()[..ID_CHARS].to_owned();
        let terms = Terms {
            // Browsers store and sync a group's title, and a goal may hold a password.
            title: &format!("Task {id}"),
            browser: self.browser.as_deref(),
            domains: Domains::parse(self.domains, Vec::new())?,
            has_folders: self.files,
            barred_tools: barred_tools(&caller.registry, &settings, &model),
        };
        let deputy = tasks.engine.depute(agent, terms)?;
        let record = Record {
            id,
            goal: agent.mask(&brief.goal),
            agent: agent.name(),
            model: model.name.clone(),
            began: Some(SystemTime::now()),
            ..Record::default()
        };
        let task = tasks.admit(agent, record)?;
        let listening = attend(&task, caller, limit);
        let work = Work::new(task.clone(), caller.registry.clone(), &deputy.agent, model, settings, brief);
        tokio::spawn(work.run(deputy));
        Ok(report(&task, listening, limit).await)
    }
}

impl RunTask {
    fn brief(&mut self, caller: &Caller) -> Result<Brief> {
        let (settings, goal) = (&caller.agent.surroundings().settings.agent, self.goal.trim());
        if !(1..=GOAL_CHARS).contains(&goal.chars().count()) {
            let next = format!("say what to do in up to {} characters", grouped(GOAL_CHARS));
            return Err(Error::bad_argument("the goal is empty or too long", next));
        }
        let url = self.url.take().filter(|url| !url.trim().is_empty());
        url.as_deref().map(|url| caller.agent.destination(url)).transpose()?;
        let schema = self.schema.take().filter(|schema| !schema.is_empty()).map(|schema| Schema::new(schema.into()));
        let unfit = |cause| Error::bad_argument(format!("the schema is unfit: {cause}"), "give a JSON Schema");
        Ok(Brief {
            goal: goal.into(),
            url,
            schema: schema.transpose().map_err(unfit)?,
            mode: self.mode.unwrap_or(settings.mode),
            max_steps: lowered("max_steps", self.max_steps.map(Into::into), settings.max_steps.into())?,
            max_tokens: lowered("max_tokens", self.max_tokens, settings.max_tokens)?,
            max_seconds: lowered("max_seconds", self.max_seconds.map(Into::into), settings.max_seconds.into())?,
            keeps_tabs: self.keep_tabs,
        })
    }
}

fn lowered(name: &str, given: Option<u64>, most: u64) -> Result<u64> {
    let Some(given) = given.filter(|given| !(1..=most).contains(given)) else { return Ok(given.unwrap_or(most)) };
    let next = format!("give 1 to {most}; only the user can raise that, under [agent] in config.toml");
    Err(Error::bad_argument(format!("{name} is {given}"), next))
}

#[derive(Deserialize, JsonSchema)]
struct WaitTask {
    id: String,
    #[serde(default)]
    cancel: bool,
    /// How long this call waits; 40 by default
    seconds: Option<f64>,
}

impl Definition for WaitTask {
    const NAME: &str = "wait_task";
    const EFFECT: Effect = Effect::Relays;
    const SET: ToolSet = ToolSet::Agent;

    fn inner_time(&self, caller: &Caller) -> Duration {
        patience(caller, self.seconds).unwrap_or_default() + LAST_ANSWER
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let (task, limit) = (Tasks::get().find_of(&caller.agent, &self.id)?, patience(caller, self.seconds)?);
        if self.cancel {
            task.cancel().await;
        }
        Ok(report(&task, attend(&task, caller, limit), limit).await)
    }
}

/// How long a call waits for its task.
fn patience(caller: &Caller, seconds: Option<f64>) -> Result<Duration> {
    let settings = &caller.agent.surroundings().settings;
    let whole = Duration::from_secs(settings.agent.max_seconds.into()) + REPORTING;
    match seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds)
            .map(|asked| asked.min(whole))
            .map_err(|_| Error::bad_argument(format!("seconds is {seconds}"), "give 0 or more")),
        None if caller.audience.is_patient() => Ok(whole),
        None => Ok(Duration::from_secs(settings.call_seconds.into()).saturating_sub(REPORTING)),
    }
}

fn attend(task: &std::sync::Arc<Task>, caller: &Caller, limit: Duration) -> Listening {
    if task.is_running() && !limit.is_zero() {
        caller.audience.foretell_length();
    }
    task.listen(&caller.audience)
}

async fn report(task: &Task, listening: Listening, limit: Duration) -> Output {
    listening.wait(limit).await;
    Report::of(&task.record()).into()
}
