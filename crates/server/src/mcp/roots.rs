//! Asking a client for its roots, which become allowed folders. Only a call that names a file waits for that.

use super::{Context, is_newest};
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult};
use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};
use tabwire_engine::Agent;
use tokio::{sync::Mutex, time::timeout};
use url::Url;

const ANSWER_LIMIT: Duration = Duration::from_secs(3);
const MOST_ROOTS: usize = 64;
const KEY: &str = "roots";

#[derive(Default)]
pub struct Roots {
    /// Counts the client's notices that they have changed.
    changes: AtomicU64,
    /// That count, when the client was last asked.
    asked_at: Mutex<Option<u64>>,
}

impl Roots {
    pub fn forget(&self, agent: &Agent) {
        self.changes.fetch_add(1, Relaxed);
        take(agent, None);
    }

    /// In the newest revision the question is the call's answer, and the client calls again.
    pub async fn learn(
        &self,
        agent: &Agent,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Option<InputRequiredResult> {
        let has_roots = context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some());
        // A request with a state goes on with a call that has its roots. Another question would start that call anew.
        if agent.surroundings().client.limits.no_roots || request.request_state.is_some() {
            return None;
        }
        if !has_roots && is_newest(context) {
            take(agent, None);
        }
        if !has_roots || !may_name_file(request) {
            return None;
        }
        if is_newest(context) {
            let Some(answer) = request.input_responses.as_ref().and_then(|responses| responses.get(KEY)) else {
                let question = (KEY.into(), InputRequest::ListRoots(ListRootsRequest::default()));
                return Some(InputRequiredResult::from_input_requests([question].into()));
            };
            take(agent, serde_json::from_value(answer.clone()).ok());
            return None;
        }
        let (mut asked_at, changes) = (self.asked_at.lock().await, self.changes.load(Relaxed));
        if *asked_at != Some(changes) {
            let answer = timeout(ANSWER_LIMIT, context.peer.list_roots()).await.ok().and_then(Result::ok);
            take(agent, answer);
            *asked_at = Some(changes);
        }
        None
    }
}

/// At any depth of a batch, and in arguments that came as JSON text.
fn may_name_file(request: &CallToolRequestParams) -> bool {
    let arguments = serde_json::to_string(&request.arguments).unwrap_or_default().to_lowercase();
    arguments.contains("\"path") || arguments.contains("file:")
}

fn take(agent: &Agent, answer: Option<ListRootsResult>) {
    let roots = answer.into_iter().flat_map(|answer| answer.roots);
    let folders =
        roots.filter_map(|root| Url::parse(&root.uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok());
    // Settings that cannot be read fail the call itself.
    let _ = agent.take_roots(folders.filter(|folder| folder.exists()).take(MOST_ROOTS).collect());
}
