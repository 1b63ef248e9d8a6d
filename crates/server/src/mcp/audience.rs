//! Keeping a client informed while its call runs.

use super::Context;
use rmcp::model::ProgressNotificationParam;
use std::{sync::Arc, time::Duration};
use tabwire_base::audience::{Audience, Progress};
use tokio::{
    sync::mpsc,
    time::{Instant, interval_at},
};

const HEARTBEAT: Duration = Duration::from_secs(1);
const QUEUED_REPORTS: usize = 64;
/// Each report must show more than the last.
const LEAST_STEP: f64 = 0.001;

pub struct Waiting(mpsc::Sender<Progress>);

impl Audience for Waiting {
    fn progress(&self, progress: Progress) {
        let _ = self.0.try_send(progress);
    }
}

/// Runs a call. One that does not count its own progress is reported by the seconds that it has taken.
pub async fn attend<F: Future>(context: &Context, call: impl FnOnce(Arc<Waiting>) -> F) -> F::Output {
    let (sender, mut reports) = mpsc::channel(QUEUED_REPORTS);
    let mut running = std::pin::pin!(call(Arc::new(Waiting(sender))));
    let Some(token) = context.meta.get_progress_token() else { return running.await };
    let began = Instant::now();
    let (mut beats, mut latest, mut told) = (interval_at(began + HEARTBEAT, HEARTBEAT), Progress::default(), f64::MIN);
    loop {
        tokio::select! {
            biased;
            Some(report) = reports.recv() => latest = report,
            outcome = &mut running => return outcome,
            _ = beats.tick() => {}
        }
        let done = latest.done.unwrap_or(began.elapsed().as_millis() as f64 / 1000.0);
        told = done.max(told + LEAST_STEP);
        let mut notice = ProgressNotificationParam::new(token.clone(), told);
        (notice.total, notice.message) = (latest.total, latest.message.clone());
        let _ = context.peer.notify_progress(notice).await;
        beats.reset();
    }
}
