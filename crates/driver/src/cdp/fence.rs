//! Domain lists. To each session of a tab, the hosts outside them are offline.
//!
//! Unlike interception, that also holds for WebSockets, and costs a request nothing.

use super::{
    connection::Session,
    setup::{attach_children, enable_network},
    tab::Tab,
};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Result,
    site::{Domain, Domains},
};

/// Nothing fences their WebSockets. Sites do without them, as some browsers have none.
const NO_SHARED_WORKERS: &str = "delete globalThis.SharedWorker";

fn apply(session: &Session, domains: &Domains) -> impl Future<Output = Result<()>> + use<> {
    let rule = |pattern: String, offline: bool| json!({ "urlPattern": pattern, "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    let rules = |list: &[Domain], offline| -> Vec<Value> {
        let hosts = list.iter().map(|domain| domain.to_string().replace(':', "\\:"));
        hosts.map(|host| rule(format!("*://{{*.}}?{host}{{.}}?:*/*"), offline)).collect()
    };
    let mut all = rules(&domains.block, true);
    if let Some(allow) = &domains.allow {
        all.extend(rules(allow, false));
        all.push(rule("*://*:*/*".into(), true));
    }
    session.run("Network.emulateNetworkConditionsByRule", json!({ "matchedNetworkConditions": all }))
}

fn apply_to_worker(worker: &Session, domains: &Domains) {
    enable_network(worker);
    drop(apply(worker, domains));
}

impl Tab {
    /// Sends at once. A tab that sleeps gets them as it wakes.
    pub fn fence(&self, domains: &Domains) -> impl Future<Output = Result<()>> + use<> {
        let (mut sessions, mut workers) = (Vec::new(), Vec::new());
        if let mut state = self.state.lock()
            && std::mem::replace(&mut state.domains, domains.clone()) != *domains
        {
            for (session, identifier) in state.fence_scripts.drain(..) {
                session.tell("Page.removeScriptToEvaluateOnNewDocument", json!({ "identifier": identifier }));
            }
            (sessions, workers) = (state.sessions.clone(), state.workers.clone());
        }
        // A worker that is busy answers late, but has the lists before its next task.
        workers.iter().for_each(|worker| apply_to_worker(worker, domains));
        let applied: Vec<_> = sessions.iter().map(|session| self.fence_frames(session, domains)).collect();
        sessions.iter().for_each(|session| drop(attach_children(session, domains)));
        // A frame may go meanwhile, so only the tab's own answer counts.
        async { join_all(applied).await.into_iter().next().unwrap_or(Ok(())) }
    }

    pub fn fence_frames(&self, session: &Session, domains: &Domains) -> impl Future<Output = Result<()>> + use<> {
        #[derive(Deserialize)]
        struct Added {
            identifier: String,
        }
        if let Some(tab) = self.this.upgrade().filter(|_| !domains.is_open()) {
            let (script, owner) = (json!({ "source": NO_SHARED_WORKERS, "runImmediately": true }), session.clone());
            let keep = move |Added { identifier }| tab.state.lock().fence_scripts.push((owner, identifier));
            drop(session.ask_then("Page.addScriptToEvaluateOnNewDocument", script, keep));
        }
        apply(session, domains)
    }

    pub fn prepare_worker(&self, worker: &Session) {
        let domains = {
            let mut state = self.state.lock();
            state.workers.push(worker.clone());
            state.domains.clone()
        };
        if !domains.is_open() {
            apply_to_worker(worker, &domains);
        }
        drop(attach_children(worker, &domains));
        worker.tell("Runtime.runIfWaitingForDebugger", json!({}));
    }
}
