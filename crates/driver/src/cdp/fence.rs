//! Domain lists in a launched browser. To each session of a tab, the hosts outside them are offline.
//!
//! Unlike interception, that also holds for WebSockets, and costs a request nothing.

use super::{
    browser::Browser,
    connection::Session,
    setup::{attach_children, enable_network},
    tab::Tab,
};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tabwire_base::{
    Result,
    site::{Domain, Domains},
};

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

fn apply_to_worker(worker: &Session, domains: &Domains) -> impl Future<Output = Result<()>> + use<> {
    enable_network(worker);
    apply(worker, domains)
}

impl Tab {
    pub async fn fence(&self, domains: &Domains) -> Result<()> {
        let (own, others) = {
            let mut state = self.state.lock();
            if state.domains == *domains {
                return Ok(());
            }
            state.domains = domains.clone();
            // A worker that is busy answers late, but has the lists before its next task.
            state.workers.iter().for_each(|worker| drop(apply_to_worker(worker, domains)));
            let frames = state.sessions.iter().filter(|session| session.id != self.session.id);
            (apply(&self.session, domains), join_all(frames.map(|session| apply(session, domains))))
        };
        if let Some(browser) = self.browser.upgrade() {
            let workers = browser.workers.lock().clone();
            workers.iter().for_each(|(worker, url)| drop(apply_to_worker(worker, &browser.domains_for(url))));
        }
        others.await;
        own.await
    }

    pub fn fence_if_need_be(&self, session: &Session) {
        let state = self.state.lock();
        if !state.domains.is_open() {
            drop(apply(session, &state.domains));
        }
    }

    pub fn prepare_worker(&self, worker: &Session) {
        let mut state = self.state.lock();
        state.workers.push(worker.clone());
        start(worker, &state.domains);
    }
}

fn start(worker: &Session, domains: &Domains) {
    if !domains.is_open() {
        drop(apply_to_worker(worker, domains));
    }
    drop(attach_children(worker));
    worker.tell("Runtime.runIfWaitingForDebugger", json!({}));
}

impl Browser {
    pub fn prepare_worker(&self, worker: Session, url: String) {
        start(&worker, &self.domains_for(&url));
        self.workers.lock().push((worker, url));
    }

    /// A shared worker or service worker works for every tab of its origin, so the lists of all of them hold.
    fn domains_for(&self, url: &str) -> Domains {
        let url = url.trim_start_matches("blob:");
        let serves = |origin: &String| {
            url.starts_with("data:") || url.strip_prefix(origin).is_some_and(|path| path.starts_with('/'))
        };
        let tabs: Vec<_> = self.tabs.lock().values().cloned().collect();
        tabs.iter().fold(Domains::default(), |all, tab| {
            let state = tab.state.lock();
            if state.origins.iter().any(serves) { all.and(&state.domains) } else { all }
        })
    }
}
