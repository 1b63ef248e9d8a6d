//! The tools that belong to the loop itself.

use super::{Flow, Thread, Work, history::Outcome};
use crate::{
    model::Offer,
    notes::Note,
    record::{Ending, Evidence, PlanItem, Status},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    pairing::random_word,
    settings::{Mode, Noting},
    text::{clip, grouped, one_line},
};
use tabwire_tools::schema::describe;

pub const NAMES: [&str; 6] = ["finish", "give_up", "remember", "plan", "note", "subtask"];
const ANSWER_CHARS: usize = 20_000;
const MEMORY_CHARS: usize = 20_000;
const LINE_CHARS: usize = 300;
const REPORT_CHARS: usize = 2000;
const MOST_REJECTIONS: usize = 3;
const MOST_PLAN_ITEMS: usize = 20;
const MOST_NOTES: usize = 3;
const KEPT_REPORTS: usize = 5;

/// End the task, once its goal is met.
#[derive(Deserialize, JsonSchema)]
struct Finish {
    /// What was asked for, or what was done
    #[schemars(with = "String")]
    answer: Value,
    /// Exact quotes that prove it, from an open page or from those that you remembered
    evidence: Quotes,
}

#[derive(Deserialize, JsonSchema, Default)]
#[serde(from = "OneOrMany")]
#[schemars(with = "Vec<String>")]
struct Quotes(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Quotes {
    fn from(given: OneOrMany) -> Self {
        Self(match given {
            OneOrMany::One(text) => serde_json::from_str(&text).unwrap_or_else(|_| vec![text]),
            OneOrMany::Many(all) => all,
        })
    }
}

/// End the task without meeting its goal.
#[derive(Deserialize, JsonSchema)]
struct GiveUp {
    /// Why, and what has been done
    reason: String,
    /// The user could help, as by signing in or deciding
    #[serde(default)]
    needs_user: bool,
}

/// Keep facts for the rest of this task.
#[derive(Deserialize, JsonSchema)]
struct Remember {
    text: String,
    /// Exact quotes from this page, to use as evidence later
    #[serde(default)]
    quotes: Quotes,
}

/// Set or update your plan, which the user sees. Use it for a long task.
#[derive(Deserialize, JsonSchema)]
struct Plan {
    steps: Vec<PlanItem>,
}

/// Leave a short hint on how this site works for later tasks, if that was hard to find out. No personal data.
#[derive(Deserialize, JsonSchema)]
struct Hint {
    text: String,
}

/// Have a part of the task done in a fresh conversation, in your tabs, in up to 15 steps. Returns its answer.
#[derive(Deserialize, JsonSchema)]
struct Subtask {
    goal: String,
}

fn offer<T: JsonSchema>(name: &str) -> Offer {
    let (description, schema) = describe::<T>();
    Offer { name: name.into(), description, schema }
}

fn read<T: DeserializeOwned>(args: &Value) -> Result<T> {
    let unfit =
        |cause: serde_json::Error| Error::bad_argument(one_line(&cause.to_string(), LINE_CHARS), "see its schema");
    T::deserialize(args).map_err(unfit)
}

impl Work {
    pub(super) fn moves(&self, is_subtask: bool) -> Vec<Offer> {
        let mut finish = offer::<Finish>("finish");
        if let Some(schema) = self.brief.schema.as_ref().filter(|_| !is_subtask) {
            finish.schema["properties"]["answer"] = Value::clone(schema.shown());
        }
        let mut moves = vec![finish, offer::<GiveUp>("give_up"), offer::<Remember>("remember")];
        let is_careful = !is_subtask && self.brief.mode != Mode::Fast;
        moves.extend(is_careful.then(|| offer::<Plan>("plan")));
        moves.extend((is_careful && self.settings.notes != Noting::Off).then(|| offer::<Hint>("note")));
        moves.extend((is_careful && self.brief.mode == Mode::Expert).then(|| offer::<Subtask>("subtask")));
        moves
    }

    pub(super) async fn make_move(&mut self, thread: &mut Thread, name: &str, args: &Value) -> Flow<Outcome> {
        let args = if args.is_null() { &json!({}) } else { args };
        let text = match name {
            "finish" => self.finish(thread, args).await?,
            "give_up" => read(args).map(|GiveUp { reason, needs_user }| {
                let reason = one_line(&reason, REPORT_CHARS);
                thread.ending =
                    Some(Ending::Short(if needs_user { Status::NeedsUser } else { Status::Failed }, reason.clone()));
                reason
            }),
            "remember" => self.remember(args).await?,
            "plan" => read(args).and_then(|plan| self.plan(plan)),
            "note" => read(args).and_then(|hint| self.hint(hint)),
            _ => self.subtask(args).await?,
        };
        let outcome = text.map_or_else(Outcome::from, Outcome::of);
        Ok(Outcome { text: self.caller.agent.mask(&outcome.text), ..outcome })
    }

    async fn finish(&mut self, thread: &mut Thread, args: &Value) -> Flow<Result<String>> {
        let is_whole = thread.part.is_none();
        let objection = match self.claim(args, is_whole).await? {
            Ok((answer, evidence)) => {
                let checked = is_whole && self.brief.mode != Mode::Fast;
                match if checked { self.final_check(&answer, &evidence).await? } else { None } {
                    Some(reason) => {
                        let what = format!("the final check disagrees: {reason}");
                        Error::new(Code::NotAccepted, what, "go on until the goal is met, or call give_up")
                    }
                    None => {
                        self.keep_evidence(evidence);
                        thread.ending = Some(Ending::Done { answer, checked });
                        return Ok(Ok(
                            if checked { "the final check agrees" } else { "its quotes are on the page" }.into()
                        ));
                    }
                }
            }
            Err(error) => error,
        };
        thread.rejected_claims += 1;
        if thread.rejected_claims == MOST_REJECTIONS {
            let reason = format!("its claim to be done was rejected {MOST_REJECTIONS} times: {}", objection.what);
            thread.ending = Some(Ending::failed(reason));
        }
        Ok(Err(objection))
    }

    async fn claim(&self, args: &Value, is_whole: bool) -> Flow<Result<(Value, Vec<Evidence>)>> {
        match read(args).and_then(|finish| self.require_fit(finish, is_whole)) {
            Ok(Finish { answer, evidence }) => Ok(self.find_quotes(&evidence.0).await?.map(|found| (answer, found))),
            Err(error) => Ok(Err(error)),
        }
    }

    fn require_fit(&self, Finish { mut answer, evidence }: Finish, is_whole: bool) -> Result<Finish> {
        if evidence.0.is_empty() {
            return Err(Error::bad_argument("there is no evidence", "quote what the page shows"));
        }
        if answer.to_string().len() > ANSWER_CHARS {
            let next = format!("give up to {} characters", grouped(ANSWER_CHARS));
            return Err(Error::bad_argument("the answer is too long", next));
        }
        if let Some(schema) = self.brief.schema.as_ref().filter(|_| is_whole)
            && let Err(misfit) = schema.check(&answer)
        {
            // Models often give JSON as text.
            let parsed =
                answer.as_str().and_then(|text| text.parse().ok()).filter(|parsed| schema.check(parsed).is_ok());
            answer = parsed.ok_or_else(|| {
                Error::bad_argument(format!("the answer does not fit its schema: {misfit}"), "correct it")
            })?;
        }
        Ok(Finish { answer, evidence })
    }

    async fn remember(&mut self, args: &Value) -> Flow<Result<String>> {
        let Remember { text, quotes } = match read(args) {
            Ok(remember) => remember,
            Err(error) => return Ok(Err(error)),
        };
        let found = match self.find_quotes(&quotes.0).await? {
            Ok(found) => found,
            Err(error) => return Ok(Err(error.noting("nothing was remembered"))),
        };
        let quoted: String = found.iter().map(|found| format!(" (quote: {})", json!(found.quote))).collect();
        let fact = format!("{}{quoted}", text.trim());
        if self.memory.facts.iter().map(String::len).sum::<usize>() + fact.len() > MEMORY_CHARS {
            return Ok(Err(Error::new(
                Code::TooLarge,
                "your memory is full",
                "keep less, or finish with what you have",
            )));
        }
        self.memory.facts.push(fact);
        self.keep_evidence(found);
        Ok(Ok(format!("kept: {}", one_line(&text, LINE_CHARS / 3))))
    }

    fn plan(&self, Plan { mut steps }: Plan) -> Result<String> {
        if steps.len() > MOST_PLAN_ITEMS {
            return Err(Error::bad_argument("the plan is too long", format!("give up to {MOST_PLAN_ITEMS} steps")));
        }
        steps.iter_mut().for_each(|item| item.text = one_line(&self.caller.agent.mask(&item.text), LINE_CHARS));
        let text = format!("{} of {} done", steps.iter().filter(|item| item.done).count(), steps.len());
        self.task.record.send_modify(|record| record.plan = steps);
        Ok(text)
    }

    /// Its site is the tab's, whatever it says.
    fn hint(&mut self, Hint { text }: Hint) -> Result<String> {
        let site =
            self.current_site().ok_or_else(|| Error::new(Code::NoTab, "you are on no site", "go there first"))?;
        if self.notes.len() >= MOST_NOTES || !(1..=LINE_CHARS).contains(&text.trim().chars().count()) {
            let next = format!("leave up to {MOST_NOTES} notes of up to {LINE_CHARS} characters");
            return Err(Error::bad_argument("the note does not fit", next));
        }
        let reply = format!("noted for {site}");
        self.notes.push(Note { id: random_word(), site, text: one_line(&text, LINE_CHARS), kept: false });
        Ok(reply)
    }

    async fn subtask(&mut self, args: &Value) -> Flow<Result<String>> {
        let part = match read(args) {
            Ok(Subtask { goal }) => one_line(&goal, REPORT_CHARS),
            Err(error) => return Ok(Err(error)),
        };
        let ending = match Box::pin(self.pursue(Some(part.clone()), Vec::new())).await? {
            Ending::Done { answer, .. } => Ok(format!("done: {}", clip(&answer.to_string(), REPORT_CHARS))),
            Ending::Short(status, reason) => Err(format!("{status}: {reason}")),
        };
        let (Ok(report) | Err(report)) = &ending;
        self.memory.reports.push_back(format!("{} → {report}", clip(&part, LINE_CHARS)));
        self.memory.reports.drain(..self.memory.reports.len().saturating_sub(KEPT_REPORTS));
        Ok(ending
            .map_err(|report| Error::new(Code::NotAccepted, format!("the subtask ended as {report}"), "plan anew")))
    }
}
