//! The loop of a task: ask the model, carry out its calls, and tell it what came of them.

mod browsing;
mod check;
mod history;
mod instructions;
mod moves;
mod outside;
mod page;
mod repeats;
mod toolbox;

pub use toolbox::barred_tools;

use crate::{
    Tasks,
    model::{Model, Offer, Prompt, Reply},
    notes::Note,
    record::{Ending, Status, Step},
    task::Task,
};
use futures_util::FutureExt;
use genai::chat::ToolCall;
use history::{History, Memory, Outcome};
use outside::Outside;
use repeats::{Repeats, Rut};
use std::{collections::BTreeSet, panic::AssertUnwindSafe, sync::Arc, time::Duration};
use tabwire_base::{
    Error,
    audience::{Audience, Silent},
    settings::{AgentSettings, Mode, Noting},
    site::Site,
    text::{grouped, one_line, quote},
};
use tabwire_engine::{Agent, Presence};
use tabwire_sites::Schema;
use tabwire_tools::{Caller, Registry};

const MOST_CALLS_A_TURN: usize = 10;
/// Replies in a row that call nothing.
const MOST_IDLE_REPLIES: usize = 3;
const SUBTASK_STEPS: usize = 15;
const REPLAN_EVERY: usize = 10;
const REMARK_CHARS: usize = 300;

/// `Err` ends the whole task, at once.
type Flow<T> = Result<T, Ending>;

pub struct Brief {
    pub goal: String,
    pub url: Option<String>,
    pub schema: Option<Schema>,
    pub mode: Mode,
    pub max_steps: u64,
    pub max_tokens: u64,
    pub max_seconds: u64,
    pub keeps_tabs: bool,
}

pub struct Work {
    task: Arc<Task>,
    /// As the task's own agent.
    caller: Caller,
    model: Model,
    settings: AgentSettings,
    brief: Brief,
    outside: Outside,
    memory: Memory,
    /// Those that it has written, which count only once it is done.
    notes: Vec<Note>,
    /// All that it has been on.
    sites: BTreeSet<Site>,
}

/// One conversation with the model: the task's own, or a subtask's.
struct Thread {
    /// Set in a subtask.
    part: Option<String>,
    history: History,
    repeats: Repeats,
    idle_replies: usize,
    rejected_claims: usize,
    ending: Option<Ending>,
}

impl Work {
    pub fn new(
        task: Arc<Task>,
        registry: Arc<Registry>,
        deputy: &Arc<Agent>,
        model: Model,
        mut settings: AgentSettings,
        brief: Brief,
    ) -> Self {
        // These reach past what a token's limits can bind.
        if deputy.surroundings().client.limits != Default::default() {
            (settings.notes, settings.servers) = (Noting::Off, Default::default());
        }
        let caller = Caller::new(registry, deputy.clone(), Arc::new(Silent));
        let (outside, memory, notes, sites) = Default::default();
        Self { task, caller, model, settings, brief, outside, memory, notes, sites }
    }

    pub async fn run(mut self, deputy: Presence) {
        let (task, agent, seconds) = (self.task.clone(), deputy.agent.clone(), self.brief.max_seconds);
        let ending = tokio::select! {
            biased;
            halted = agent.await_halt() => halted.into(),
            () = task.stop.cancelled() => Ending::Short(Status::Stopped, "it was cancelled".into()),
            () = tokio::time::sleep(Duration::from_secs(seconds)) => match task.record().asking.clone() {
                Some(asking) => Ending::Short(Status::NeedsUser, asking),
                None => Ending::failed(format!("it reached its limit of {seconds} s")),
            },
            ending = AssertUnwindSafe(self.do_all()).catch_unwind() => match ending {
                Ok(Ok(ending) | Err(ending)) => ending,
                Err(_) => Error::internal("the task panicked").into(),
            },
        };
        if matches!(ending, Ending::Done { .. }) {
            self.file_notes();
        }
        if self.brief.keeps_tabs && !matches!(ending, Ending::Short(Status::Stopped, _)) {
            let left = agent.hand_back_tabs().await;
            task.record.send_modify(|record| record.left_tabs = left);
        }
        Tasks::get().conclude(&task, ending, &agent);
    }

    async fn do_all(&mut self) -> Flow<Ending> {
        self.outside = Outside::connect(&self.settings.servers).await?;
        let mut start = self.open_start_page().await?;
        if let Some(view) = start.last_mut() {
            self.illustrate(view).await?;
        }
        self.pursue(None, start).await
    }

    /// `latest` is what the conversation starts from.
    async fn pursue(&mut self, part: Option<String>, mut latest: Vec<Outcome>) -> Flow<Ending> {
        let history = History::new(self.settings.history_tokens);
        let (repeats, idle_replies, rejected_claims, ending) = Default::default();
        let mut thread = Thread { part, history, repeats, idle_replies, rejected_claims, ending };
        let (system, offers) = (instructions::system(self.brief.mode), self.offers(thread.part.is_some()));
        let (first_step, mut briefed) = (self.step_count(), None);
        loop {
            self.require_step_left()?;
            if thread.part.is_some() && self.step_count() - first_step >= SUBTASK_STEPS {
                return Ok(Ending::failed(format!("it was not done in {SUBTASK_STEPS} steps")));
            }
            let briefing = Some(self.briefing()?);
            if thread.history.is_stale() || briefing != briefed {
                briefed = briefing;
                let view = if latest.iter().any(|outcome| outcome.is_view) { None } else { Some(self.look().await?) };
                let opening =
                    instructions::opening(self, thread.part.as_deref(), briefed.as_deref().unwrap_or_default());
                thread.history.start_over(&opening, &latest, view);
            }
            let messages = thread.history.messages();
            let reply = self.consult(Prompt { system: system.clone(), offers: offers.clone(), messages }).await?;
            latest = self.carry_out(&mut thread, &reply, &offers).await?;
            if let Some(ending) = thread.ending.take() {
                return Ok(ending);
            }
            thread.history.add(reply, &latest);
        }
    }

    fn step_count(&self) -> usize {
        self.task.record().steps.len()
    }

    fn require_step_left(&self) -> Flow<()> {
        let most = self.brief.max_steps;
        if (self.step_count() as u64) < most {
            Ok(())
        } else {
            Err(Ending::failed(format!("it reached its limit of {most} steps")))
        }
    }

    async fn consult(&self, prompt: Prompt) -> Flow<Reply> {
        let most = self.brief.max_tokens;
        if self.task.record().tokens.total() + prompt.tokens() > most {
            return Err(Ending::failed(format!("it reached its limit of {} tokens", grouped(most as usize))));
        }
        // The user must not be shown an idle agent meanwhile.
        let _working = self.caller.agent.admit(&"thinking".into()).await?;
        let reply = self.model.reply_to(prompt, &(self.task.clone() as Arc<dyn Audience>)).await?;
        self.task.record.send_modify(|record| record.tokens += reply.tokens);
        Ok(reply.unless_refused()?)
    }

    /// Gives an outcome for each call, or one without a call if the reply cannot be used.
    async fn carry_out(&mut self, thread: &mut Thread, reply: &Reply, offers: &[Offer]) -> Flow<Vec<Outcome>> {
        let (calls, mut remark) = (reply.calls(), one_line(&self.caller.agent.mask(&reply.text()), REMARK_CHARS));
        if reply.is_truncated || calls.is_empty() {
            return Ok(vec![self.turn_down(thread, reply.is_truncated, remark)]);
        }
        thread.idle_replies = 0;
        let mut outcomes: Vec<Outcome> = Vec::new();
        for call in calls {
            let outcome = if thread.ending.is_some() || outcomes.last().is_some_and(|last| last.has_failed) {
                Outcome::failed("not run, as a call before it failed")
            } else if outcomes.len() >= MOST_CALLS_A_TURN {
                Outcome::failed(format!("not run; make up to {MOST_CALLS_A_TURN} calls at a time"))
            } else {
                self.take_step(thread, &call, offers, std::mem::take(&mut remark)).await?
            };
            outcomes.push(Outcome { call: Some(call), ..outcome });
        }
        if let (None, Some(last)) = (&thread.ending, outcomes.last_mut()) {
            self.illustrate(last).await?;
        }
        Ok(outcomes)
    }

    fn turn_down(&self, thread: &mut Thread, is_truncated: bool, remark: String) -> Outcome {
        let fault = if is_truncated { "was cut short" } else { "had no tool call that could be read" };
        thread.idle_replies += 1;
        if thread.idle_replies == MOST_IDLE_REPLIES {
            let mut reason = format!("{MOST_IDLE_REPLIES} replies of the model in a row could not be used");
            if !remark.is_empty() {
                reason += &format!("; it said {}", quote(&remark, REMARK_CHARS));
            }
            // Some servers drop the tools in silence if their model has none.
            if !is_truncated && !self.model.is_plain && self.settings.base_url.is_some() {
                reason += "; if it has no tool calls, have the user set plain_tools = true under [agent]";
            }
            thread.ending = Some(Ending::failed(reason));
        }
        self.note_step(thread, "model", &Outcome::failed(format!("its reply {fault}")), remark);
        Outcome::failed(format!(
            "Your reply {fault}, so nothing was done. Call a tool; to end, call finish or give_up."
        ))
    }

    async fn take_step(
        &mut self,
        thread: &mut Thread,
        call: &ToolCall,
        offers: &[Offer],
        remark: String,
    ) -> Flow<Outcome> {
        self.require_step_left()?;
        let (name, args) = (call.fn_name.as_str(), &call.fn_arguments);
        let is_offered = offers.iter().any(|offer| offer.name == name);
        let mut outcome = if !args.is_object() && !args.is_null() {
            Error::bad_argument("the arguments are no JSON object", "repeat the call with valid JSON").into()
        } else if is_offered && moves::NAMES.contains(&name) {
            self.make_move(thread, name, args).await?
        } else if let Some(tool) = self.outside.named(name) {
            tool.call(&self.caller.agent, args).await
        } else {
            self.browse(name, args).await?
        };
        self.note_step(thread, name, &outcome, remark.clone());
        thread.history.sum_up(self.step_count(), &remark, call, &outcome);
        match thread.repeats.note(call, &outcome) {
            Rut::Out => {}
            Rut::Near => {
                outcome.text += "\nYou are repeating yourself with no progress. Try another way, or call give_up."
            }
            Rut::In => drop(thread.ending.get_or_insert(Ending::failed("it went in circles, with no progress"))),
        }
        if self.brief.mode == Mode::Expert && thread.part.is_none() && self.step_count().is_multiple_of(REPLAN_EVERY) {
            outcome.text += "\nCompare your progress with your plan now, and call plan if that has changed.";
        }
        Ok(outcome)
    }

    fn note_step(&self, thread: &Thread, tool: &str, outcome: &Outcome, remark: String) {
        self.add_step(tool, outcome, remark, thread.part.is_some());
    }

    fn add_step(&self, tool: &str, outcome: &Outcome, remark: String, in_subtask: bool) {
        let step =
            Step { tool: one_line(tool, 64), summary: outcome.gist(), failed: outcome.has_failed, remark, in_subtask };
        let line = step.line(self.step_count() + 1);
        self.task.record.send_modify(|record| record.steps.push(step));
        self.task.tell(line);
    }

    /// Without the user, only a task that has seen no other site may keep a note.
    fn file_notes(&mut self) {
        let is_trusted =
            self.settings.notes == Noting::Keep && self.sites.len() == 1 && self.settings.servers.is_empty();
        for note in self.notes.drain(..) {
            let note = Note { kept: is_trusted, text: self.caller.agent.mask(&note.text), ..note };
            if let Err(error) = Tasks::get().notes.add(note) {
                tabwire_base::log(format!("a task's note is lost: {error}"));
            }
        }
    }
}
