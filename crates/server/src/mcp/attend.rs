//! Running a call while its client is kept informed, and is asked whatever the call needs.
//!
//! In the newest revision a question is the request's answer. The call is then parked until the client repeats the
//! request with its replies.

use super::{
    Context, Reply,
    audience::{Event, Question, Waiting},
    is_newest,
    tasks::Lasting,
};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use parking_lot::Mutex;
use rmcp::{
    ErrorData,
    model::{InputRequiredResult, InputResponses, LoggingLevel, ProgressNotificationParam},
};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, audience::Progress, link::Output, pairing::random_word};
use tokio::{
    sync::mpsc,
    time::{Instant, interval_at, timeout},
};
use tokio_util::task::AbortOnDropHandle;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// Each report must show more than the last.
const LEAST_STEP: f64 = 0.001;
/// Questions that come this close together go in one answer.
const TOGETHER: Duration = Duration::from_millis(10);
const PARKED_LASTS: Duration = Duration::from_secs(10 * 60);
const MOST_PARKED: usize = 128;

/// By the random word that the client repeats, the oldest first.
static PARKED: Mutex<Vec<(String, Running)>> = Mutex::new(Vec::new());

pub enum Outcome {
    Done(Result<Output>),
    Asks(InputRequiredResult),
    Lasts(Lasting),
}

/// What a repeated request brings.
#[derive(Default)]
pub struct Retry {
    pub state: Option<String>,
    pub responses: Option<InputResponses>,
}

struct Running {
    /// The agent, and a digest of its request. A retry must share both.
    owner: String,
    subject: u64,
    /// When it was last parked.
    parked: Instant,
    audience: Arc<Waiting>,
    events: mpsc::Receiver<Event>,
    open: BTreeMap<String, Question>,
    outcome: BoxFuture<'static, Result<Output>>,
}

pub struct Attendance<'a> {
    pub context: &'a Context,
    pub owner: String,
    pub subject: u64,
    pub retry: Retry,
    /// Unset: the client wants no logs.
    pub log_level: Option<LoggingLevel>,
}

impl Attendance<'_> {
    pub async fn run(self, start: impl FnOnce(Arc<Waiting>) -> BoxFuture<'static, Result<Output>>) -> Reply<Outcome> {
        let running = match &self.retry.state {
            Some(state) => {
                let is_meant = |(known, running): &mut (String, Running)| {
                    known == state
                        && (&running.owner, running.subject) == (&self.owner, self.subject)
                        && running.is_fresh()
                };
                let unknown =
                    || ErrorData::invalid_params("the requestState is not this request's, or has run out", None);
                PARKED.lock().extract_if(.., is_meant).next().ok_or_else(unknown)?.1
            }
            None => {
                let (audience, events) = Waiting::new(self.context);
                let (owner, subject, outcome) = (self.owner.clone(), self.subject, start(audience.clone()));
                Running { owner, subject, parked: Instant::now(), audience, events, open: BTreeMap::new(), outcome }
            }
        };
        let cancelled =
            || Error::new(Code::Cancelled, "the call was cancelled", "take a browser_snapshot to see what took effect");
        self.context
            .ct
            .run_until_cancelled(self.follow(running))
            .await
            .unwrap_or_else(|| Ok(Outcome::Done(Err(cancelled()))))
    }

    async fn follow(&self, mut running: Running) -> Reply<Outcome> {
        let (context, mut responses) = (self.context, self.retry.responses.clone().unwrap_or_default());
        let asks_by_answer = is_newest(context);
        let (mut beats, mut asking) = (interval_at(Instant::now() + HEARTBEAT, HEARTBEAT), FuturesUnordered::new());
        let (mut latest, mut told) = (Progress::default(), f64::MIN);
        loop {
            let open = std::mem::take(&mut running.open).into_iter();
            running.open = open
                .filter_map(|(key, question)| question.settle(responses.remove(&key)).map(|open| (key, open)))
                .collect();
            let quiet = if running.open.is_empty() { Duration::MAX } else { TOGETHER };
            let event = tokio::select! {
                biased;
                event = timeout(quiet, running.events.recv()) => event,
                outcome = &mut running.outcome => {
                    return match running.audience.missed().filter(|_| asks_by_answer && outcome.is_err()) {
                        Some(needed) => Err(ErrorData::missing_required_client_capability(needed)),
                        None => Ok(Outcome::Done(outcome)),
                    };
                }
                Some(()) = asking.next() => continue,
                _ = beats.tick() => Ok(Some(Event::Progress(latest.clone()))),
            };
            match event {
                Ok(Some(Event::Progress(progress))) => {
                    latest = progress;
                    // Without a count it only inches on, so that a count which comes later is still true.
                    told = latest.done.unwrap_or_default().max(told + LEAST_STEP).max(told.next_up()).min(f64::MAX);
                    self.report(told, &latest).await;
                    beats.reset();
                }
                Ok(Some(Event::Log(log))) => super::audience::tell(context, log, self.log_level).await,
                Ok(Some(Event::Length)) => {
                    let Running { events, open, outcome, .. } = running;
                    return Ok(Outcome::Lasts(Lasting { events, open, outcome }));
                }
                Ok(Some(Event::Question(key, question))) if asks_by_answer => drop(running.open.insert(key, *question)),
                Ok(Some(Event::Question(_, question))) => asking.push(question.put_to(context)),
                Ok(None) | Err(_) => return Ok(Outcome::Asks(running.park())),
            }
        }
    }

    async fn report(&self, done: f64, Progress { total, message, .. }: &Progress) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        let mut notice = ProgressNotificationParam::new(token, done);
        (notice.total, notice.message) = (*total, message.clone());
        let _ = self.context.peer.notify_progress(notice).await;
    }
}

impl Running {
    fn is_fresh(&self) -> bool {
        self.parked.elapsed() < PARKED_LASTS
    }

    fn park(self) -> InputRequiredResult {
        let requests = self.open.iter().map(|(key, question)| (key.clone(), question.request.clone())).collect();
        // It goes on meanwhile, so that its deadline holds even if the client never comes back.
        let outcome =
            AbortOnDropHandle::new(tokio::spawn(self.outcome)).map(|ended| ended.map_err(Error::internal)?).boxed();
        let (state, mut parked) = (random_word(), PARKED.lock());
        parked.retain(|(_, running)| running.is_fresh());
        if parked.len() >= MOST_PARKED {
            let own = parked.iter().position(|(_, running)| running.owner == self.owner);
            parked.remove(own.unwrap_or(0));
        }
        parked.push((state.clone(), Self { outcome, parked: Instant::now(), ..self }));
        InputRequiredResult::new(Some(requests), Some(state))
    }
}
