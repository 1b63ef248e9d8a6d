//! The tasks extension: a long call goes on after its request, and the client asks after it.

use super::{
    Reply,
    audience::{Event, Question},
};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::{
    ErrorData,
    model::{
        CallToolResult, CreateTaskResult, DetailedTask, GetTaskResult, InputResponses, Task, TaskPayload, TaskStatus,
    },
};
use serde_json::json;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant, SystemTime},
};
use tabwire_base::{Code, Error, Result, link::Output, pairing::random_word};
use tabwire_engine::Agent;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

const MOST: usize = 128;
const POLL_MS: u64 = 500;
/// How long an ended one can still be fetched.
const KEPT: Duration = Duration::from_secs(60 * 60);

/// The oldest comes first.
static ADOPTED: Mutex<Vec<Adopted>> = Mutex::new(Vec::new());

/// A call that is under way.
pub struct Lasting {
    pub events: mpsc::Receiver<Event>,
    pub open: BTreeMap<String, Question>,
    pub outcome: BoxFuture<'static, Result<Output>>,
}

struct Adopted {
    owner: String,
    task: Task,
    began: Instant,
    changed: Instant,
    state: State,
}

enum State {
    Running { open: BTreeMap<String, Question>, _call: AbortOnDropHandle<()> },
    Ended(Result<Output>),
    Cancelled,
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

impl Adopted {
    fn is_running(&self) -> bool {
        matches!(self.state, State::Running { .. })
    }

    fn touch(&mut self) {
        (self.changed, self.task.last_updated_at) = (Instant::now(), now());
    }

    fn end(&mut self, state: State) {
        (self.state, self.task.ttl_ms) = (state, Some((self.began.elapsed() + KEPT).as_millis() as u64));
        self.touch();
    }
}

pub fn adopt(agent: &Agent, Lasting { events, open, outcome }: Lasting) -> Result<CreateTaskResult> {
    let mut all = ADOPTED.lock();
    all.retain(|adopted| adopted.is_running() || adopted.changed.elapsed() < KEPT);
    if all.len() >= MOST {
        let full = || Error::new(Code::Busy, format!("{MOST} tasks are running"), "wait for some to end");
        let oldest = all.iter().position(|adopted| !adopted.is_running()).ok_or_else(full)?;
        all.remove(oldest);
    }
    let task = Task::new(random_word(), TaskStatus::Working, now(), now()).with_poll_interval_ms(POLL_MS);
    let call = AbortOnDropHandle::new(tokio::spawn(drive(task.task_id.clone(), events, outcome)));
    let (owner, state) = (agent.surroundings().client.agent.clone(), State::Running { open, _call: call });
    all.push(Adopted { owner, task: task.clone(), began: Instant::now(), changed: Instant::now(), state });
    Ok(CreateTaskResult::new(task))
}

async fn drive(id: String, mut events: mpsc::Receiver<Event>, mut outcome: BoxFuture<'static, Result<Output>>) {
    loop {
        let news = tokio::select! {
            Some(event) = events.recv() => Ok(event),
            outcome = &mut outcome => Err(outcome),
        };
        let mut all = ADOPTED.lock();
        let Some(adopted) = all.iter_mut().find(|adopted| adopted.task.task_id == id) else { return };
        adopted.touch();
        let State::Running { open, .. } = &mut adopted.state else { return };
        match news {
            Ok(Event::Progress(progress)) => adopted.task.status_message = progress.message,
            Ok(Event::Question(key, question)) => drop(open.insert(key, *question)),
            Ok(Event::Log(_) | Event::Length) => {}
            Err(outcome) => return adopted.end(State::Ended(outcome)),
        }
    }
}

/// Another agent's task is as unknown as none.
fn with_own<T>(agent: &Agent, id: &str, visit: impl FnOnce(&mut Adopted) -> T) -> Reply<T> {
    let (owner, mut all) = (&agent.surroundings().client.agent, ADOPTED.lock());
    let own = all.iter_mut().find(|adopted| adopted.task.task_id == id && adopted.owner == *owner);
    own.map(visit).ok_or_else(|| ErrorData::invalid_params("you have no such task, or it has run out", None))
}

pub fn get(agent: &Agent, id: &str, as_result: impl FnOnce(Result<Output>) -> CallToolResult) -> Reply<GetTaskResult> {
    with_own(agent, id, |adopted| {
        if let State::Running { open, .. } = &mut adopted.state {
            open.retain(|_, question| question.is_open());
        }
        let payload = match &adopted.state {
            State::Running { open, .. } if open.is_empty() => TaskPayload::Working,
            State::Running { open, .. } => TaskPayload::InputRequired {
                input_requests: open.iter().map(|(key, question)| (key.clone(), question.request.clone())).collect(),
            },
            State::Ended(outcome) => TaskPayload::Completed {
                result: json!(as_result(outcome.clone())).as_object().cloned().unwrap_or_default(),
            },
            State::Cancelled => TaskPayload::Cancelled,
        };
        GetTaskResult::new(DetailedTask::new(adopted.task.clone(), payload))
    })
}

pub fn answer(agent: &Agent, id: &str, responses: InputResponses) -> Reply<()> {
    with_own(agent, id, |adopted| {
        let State::Running { open, .. } = &mut adopted.state else { return };
        for (key, response) in responses {
            let unsettled = open.remove(&key).and_then(|question| question.settle(Some(response)));
            open.extend(unsettled.map(|question| (key, question)));
        }
        adopted.touch();
    })
}

pub fn cancel(agent: &Agent, id: &str) -> Reply<()> {
    with_own(agent, id, |adopted| {
        if adopted.is_running() {
            adopted.end(State::Cancelled);
        }
    })
}
