//! One task, and the calls that wait for it. It outlasts them.

use crate::record::{Record, Status};
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};
use tabwire_base::{
    Code, Error,
    audience::{Answering, Audience, Inquiry, Progress},
};
use tokio::{
    sync::{Mutex, watch},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

/// A call that returned sooner would lose the answer that its client's model is writing.
pub const LAST_ANSWER: Duration = Duration::from_secs(12);

pub struct Task {
    /// The key of its agent. Unset if an earlier daemon ran it.
    pub owner: Option<String>,
    pub(crate) record: watch::Sender<Record>,
    pub(crate) stop: CancellationToken,
    listeners: watch::Sender<Vec<Arc<Listener>>>,
    /// Held while a client is asked.
    asking: Arc<Mutex<()>>,
}

struct Listener {
    audience: Arc<dyn Audience>,
    questions_left: AtomicUsize,
    /// Fires when it can answer no more.
    spent: CancellationToken,
}

/// A call that hears of the task. Dropping it before its wait is over stops the task.
pub(crate) struct Listening {
    task: Arc<Task>,
    listener: Arc<Listener>,
    is_over: bool,
}

impl Task {
    pub(crate) fn new(owner: Option<String>, record: Record) -> Arc<Self> {
        let (stop, listeners, asking) = Default::default();
        Arc::new(Self { owner, record: watch::Sender::new(record), stop, listeners, asking })
    }

    pub fn record(&self) -> watch::Ref<'_, Record> {
        self.record.borrow()
    }

    pub fn is_running(&self) -> bool {
        self.record().status == Status::Running
    }

    /// Returns once it has ended.
    pub async fn cancel(&self) {
        self.stop.cancel();
        self.await_end().await;
    }

    pub async fn await_end(&self) {
        let _ = self.record.subscribe().wait_for(|record| record.status != Status::Running).await;
    }

    pub(crate) fn listen(self: &Arc<Self>, audience: &Arc<dyn Audience>) -> Listening {
        let (questions_left, spent) = (audience.most_questions().into(), CancellationToken::new());
        let listener = Arc::new(Listener { audience: audience.clone(), questions_left, spent });
        self.listeners.send_modify(|all| all.push(listener.clone()));
        Listening { task: self.clone(), listener, is_over: false }
    }

    pub(crate) fn tell(&self, message: String) {
        self.progress(Progress { message: Some(message), ..Progress::default() });
    }
}

impl Listening {
    pub async fn wait(mut self, limit: Duration) {
        let _ = timeout(limit, self.listener.spent.run_until_cancelled(self.task.await_end())).await;
        self.leave();
        let _ = timeout(LAST_ANSWER, self.task.asking.lock()).await;
        self.is_over = true;
    }

    fn leave(&self) {
        self.task.listeners.send_modify(|all| all.retain(|other| !Arc::ptr_eq(other, &self.listener)));
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        if !self.is_over {
            self.task.stop.cancel();
        }
        self.leave();
    }
}

/// A task's model speaks to whichever calls wait at the time.
impl Audience for Task {
    fn progress(&self, progress: Progress) {
        self.listeners.borrow().iter().for_each(|listener| listener.audience.progress(progress.clone()));
    }

    /// Only a waiting call can carry a question, so between two the task pauses.
    fn ask(&self, Inquiry { key, service, params }: Inquiry) -> Answering {
        let (mut listeners, asking) = (self.listeners.subscribe(), self.asking.clone());
        let is_fit = move |listener: &Arc<Listener>| listener.audience.has(service) && !listener.spent.is_cancelled();
        Box::pin(async move {
            loop {
                let found = listeners.wait_for(|all| all.iter().any(is_fit)).await.map_err(Error::internal)?.clone();
                let Some(listener) = found.into_iter().rfind(is_fit) else { continue };
                let _asking = asking.lock().await;
                let answer = listener.audience.ask(Inquiry { key: key.clone(), service, params: params.clone() }).await;
                let is_lost = answer.as_ref().is_err_and(|error| error.code == Code::Cancelled);
                if listener.questions_left.fetch_sub(1, Relaxed) == 1 || is_lost {
                    listener.spent.cancel();
                }
                if !is_lost {
                    return answer;
                }
            }
        })
    }
}
