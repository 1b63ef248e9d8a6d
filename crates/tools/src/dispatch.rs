//! The one path of every call, from any door: coerce, check the policy, run under a deadline, mask, bound and note.

use crate::{Effect, Registry, Tool, coerce::coerce, schema::signature, tool::Prepared};
use futures_util::FutureExt;
use serde_json::{Value, json};
use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    audience::Audience,
    link::Output,
    mask::Masker,
    settings::ToolSet,
    text::{clip, rewrite_texts},
};
use tabwire_engine::{Agent, Intent, MAX_BUDGET, Turn, noting};
use tokio::time::{Instant, timeout_at};

/// What a call that asked for time gets on top of it.
const GRACE: Duration = Duration::from_secs(14);
/// A step ends this much before its batch, so that the batch can still report.
const REPORTING: Duration = Duration::from_millis(200);
const ERROR_CHARS: usize = 4000;

/// An agent at one of the doors, for the length of one call.
#[derive(Clone)]
pub struct Caller {
    pub registry: Arc<Registry>,
    pub agent: Arc<Agent>,
    pub audience: Arc<dyn Audience>,
    /// Set inside a call that makes others.
    deadline: Option<Instant>,
    intent: Intent,
}

impl Caller {
    pub fn new(registry: Arc<Registry>, agent: Arc<Agent>, audience: Arc<dyn Audience>) -> Self {
        Self { registry, agent, audience, deadline: None, intent: Intent::Act }
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Arc<Tool>> {
        self.registry.get(&self.agent, name)
    }

    /// Fails as the call would before it does anything.
    pub fn check(&self, name: &str, args: Value) -> Result<()> {
        let tool = self.tool(name)?;
        tool.require_open_to(&self.agent)?;
        prepare(self, &tool, args).map(drop)
    }

    /// Dropping the future cancels the call.
    pub async fn call(&self, name: &str, args: Value) -> Result<Output> {
        let tool = self.tool(name);
        let entry = self.agent.note_call(tool.as_ref().map_or(name, |tool| &tool.name), self.deadline.is_some());
        let result = match &tool {
            Ok(tool) => self.call_found(tool, args).await,
            Err(error) => Err(error.clone()),
        };
        if let Some(mut entry) = entry {
            let acts =
                |tool: Arc<Tool>| tool.name.starts_with("browser_") && tool.effect != Effect::Reads && !tool.may_echo;
            entry.end(&result, tool.is_ok_and(acts));
        }
        result
    }

    async fn call_found(&self, tool: &Tool, args: Value) -> Result<Output> {
        let kept = tool
            .leaves_trail()
            .then(|| if tool.is_uncounted { coerce(args.clone(), &tool.schema) } else { args.clone() });
        let (result, notes) = noting(async { self.run(tool, prepare(self, tool, args)?).await }).await;
        let result = result.map_err(|error| notes.qualify(error));
        let did_some = result.is_ok() || notes.has_done_marks;
        if let Some(args) = kept.filter(|_| did_some) {
            self.registry.trails.add(&self.agent, tool, args, notes, result.is_ok());
        }
        if ToolSet::Devtools.is_in(&self.agent.surroundings().settings.tools) {
            tabwire_devtools::attend(&self.agent);
        }
        let is_masked = self.agent.surroundings().settings.mask_secrets;
        let mask =
            |text: &str| if tool.may_echo && is_masked { Masker::default().mask(text) } else { self.agent.mask(text) };
        match result {
            Ok(mut output) => {
                output.blocks.iter_mut().chain(&mut output.structured).for_each(|value| rewrite_texts(value, &mask));
                Ok(Output { text: clip(&mask(&output.text), MAX_BUDGET + ERROR_CHARS).into(), ..output })
            }
            Err(error) => {
                let limit = if tool.may_echo { MAX_BUDGET } else { ERROR_CHARS };
                Err(Error {
                    what: clip(&mask(&error.what), limit).into(),
                    next: clip(&mask(&error.next), ERROR_CHARS).into(),
                    ..error
                })
            }
        }
    }

    async fn run(&self, tool: &Tool, Prepared { asked_time, run }: Prepared) -> Result<Output> {
        let began = Instant::now();
        let limit = Duration::from_secs(self.agent.surroundings().settings.call_seconds.into());
        let own_deadline = began + if asked_time.is_zero() { limit } else { limit.max(asked_time + GRACE) };
        let deadline = self.deadline.map_or(own_deadline, |outer| own_deadline.min(outer - REPORTING));
        let intent = if tool.effect == Effect::Reads { Intent::Read } else { Intent::Act };
        let admitted = async {
            let _call = self.agent.admit(&tool.name).await?;
            tool.require_open_to(&self.agent)?;
            tokio::select! {
                biased;
                halted = self.agent.await_halt() => Err(halted),
                result = run(Self { deadline: Some(deadline), intent, ..self.clone() }) => result,
            }
        };
        let work = AssertUnwindSafe(admitted).catch_unwind();
        let late = |_| {
            let what = format!("the call was stopped after {} s", began.elapsed().as_secs());
            Error::new(Code::Timeout, what, "take a browser_snapshot to see what took effect")
        };
        timeout_at(deadline, work).await.map_err(late)?.map_err(|_| Error::internal("the call panicked"))?
    }

    /// Waits for the turn of the tab that `tab` and `targets` mean.
    pub async fn turn(&self, tab: Option<&str>, targets: &[&str]) -> Result<Turn> {
        self.agent.turn(self.agent.tab_for(tab, targets).await?, self.intent).await
    }
}

pub(crate) fn prepare(caller: &Caller, tool: &Tool, args: Value) -> Result<Prepared> {
    let usage = || format!("{} takes {}", tool.name, signature(&tool.schema));
    let prepared = (tool.prepare)(caller, if args.is_null() { json!({}) } else { args });
    prepared.map_err(|cause| Error::bad_argument(clip(&cause, 300).replace('\n', " "), usage()))
}
