//! Domain lists. To each session of a tab, the hosts outside them are offline.
//!
//! Unlike interception, that also holds for WebSockets, and costs a request nothing.

use super::{
    connection::Session,
    setup::{attach_children, enable_network},
    tab::Tab,
};
use crate::{Throttle, WORKER_READY};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Result,
    site::{Domain, Domains},
};

/// Nothing fences their WebSockets. Sites do without them, as some browsers have none.
const NO_SHARED_WORKERS: &str = "delete globalThis.SharedWorker";

const UNTHROTTLED: Throttle = Throttle { is_offline: false, latency_ms: 0.0, down: -1.0, up: -1.0 };

/// A session has one list of rules, so throttling is part of it.
fn apply(session: &Session, domains: &Domains, throttle: Option<Throttle>) -> impl Future<Output = Result<()>> + use<> {
    let Throttle { is_offline, latency_ms, down, up } = throttle.unwrap_or(UNTHROTTLED);
    let rule = |pattern: String, offline: bool| json!({ "urlPattern": pattern, "offline": offline || is_offline, "latency": latency_ms, "downloadThroughput": down, "uploadThroughput": up });
    let rules = |list: &[Domain], offline| -> Vec<Value> {
        let hosts = list.iter().map(|domain| domain.to_string().replace(':', "\\:"));
        hosts.map(|host| rule(format!("*://{{*.}}?{host}{{.}}?:*/*"), offline)).collect()
    };
    let mut all = rules(&domains.block, true);
    if let Some(allow) = &domains.allow {
        all.extend(rules(allow, false));
        all.push(rule("*://*:*/*".into(), true));
    }
    all.extend(throttle.map(|_| rule(String::new(), false)));
    session.run("Network.emulateNetworkConditionsByRule", json!({ "matchedNetworkConditions": all }))
}

fn apply_to_worker(worker: &Session, domains: &Domains, throttle: Option<Throttle>) {
    enable_network(worker);
    drop(apply(worker, domains, throttle));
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
        let throttle = self.state.lock().throttle;
        // A worker that is busy answers late, but has the lists before its next task.
        workers.iter().for_each(|worker| apply_to_worker(worker, domains, throttle));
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
        let throttle = self.state.lock().throttle;
        apply(session, domains, throttle)
    }

    pub fn renew_conditions(&self) {
        let state = self.state.lock();
        state.sessions.iter().for_each(|session| drop(apply(session, &state.domains, state.throttle)));
        state.workers.iter().for_each(|worker| apply_to_worker(worker, &state.domains, state.throttle));
    }

    pub fn prepare_worker(&self, worker: &Session, url: String) {
        let (domains, throttle) = {
            let mut state = self.state.lock();
            state.workers.push(worker.clone());
            state.worker_urls.insert(worker.id.clone(), url);
            (state.domains.clone(), state.throttle)
        };
        enable_network(worker);
        if !domains.is_open() || throttle.is_some() {
            apply_to_worker(worker, &domains, throttle);
        }
        drop(attach_children(worker, &domains));
        self.announce_ready(worker, WORKER_READY);
        worker.tell("Runtime.runIfWaitingForDebugger", json!({}));
    }
}
