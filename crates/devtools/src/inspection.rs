//! What the developer tools know of one tab during one lease, and the routing of its events.

use crate::{
    call::Probe,
    console::Messages,
    debugger::Debugging,
    events::Journal,
    files::Sink,
    issues::Issues,
    ledger::Ledger,
    network::{Exchanges, Rules},
    remote::Handles,
    sources::{Maps, Registry},
    workers::Versions,
};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::{Arc, Weak};
use tabwire_driver::{Raw, SESSION_READY, WORKER_READY};
use tabwire_engine::{Dropped, Heard, Inspector, Tab};
use tokio::sync::watch;

pub struct Inspection {
    tab: Weak<Tab>,
    pub state: Mutex<State>,
    /// Takes the recording that the browser is sending.
    pub sink: Mutex<Option<Sink>>,
    /// The values of the page's cookies, where requests are told without them.
    pub cookies: Mutex<Vec<String>>,
    /// Fires after each event.
    pub changed: watch::Sender<()>,
}

#[derive(Default)]
pub struct State {
    pub ledger: Ledger,
    pub journal: Journal,
    pub messages: Messages,
    pub exchanges: Exchanges,
    pub rules: Rules,
    pub registry: Registry,
    pub maps: Maps,
    pub debugging: Debugging,
    pub handles: Handles,
    pub issues: Issues,
    pub versions: Versions,
    pub usage: crate::coverage::Usage,
    /// The files recorded here, each with the number of the page that was loaded at its end.
    pub recorded: Vec<(std::path::PathBuf, u64)>,
    pub emulation: crate::emulation::Choices,
}

impl Inspection {
    pub fn of(tab: &Arc<Tab>) -> Arc<Self> {
        tab.inspector(|Dropped { messages, requests }| {
            let mut state = State::default();
            (state.messages.dropped, state.exchanges.dropped) = (messages, requests);
            let (tab, changed) = (Arc::downgrade(tab), watch::Sender::new(()));
            Arc::new(Self { tab, state: Mutex::new(state), sink: Mutex::default(), cookies: Mutex::default(), changed })
        })
    }

    /// Gives the labels of what was set. The history stays.
    pub fn undo(&self, tab: &Tab, raw: &dyn Raw) -> Vec<String> {
        let mut state = self.state.lock();
        let labels = state.ledger.labels("");
        state.ledger.take(|_| true).iter().for_each(|setting| setting.take_back(raw));
        state.messages.expect_replay();
        state.rules.clear();
        state.emulation = Default::default();
        state.debugging.clear();
        state.registry = Registry::default();
        tab.set_paused(false);
        labels
    }

    fn route(self: &Arc<Self>, tab: &Tab, raw: &dyn Raw, heard: &Heard, params: &Value) -> bool {
        let (session, state) = (raw.tab_session().sibling(&heard.session), &mut *self.state.lock());
        let (domain, name) = heard.method.split_once('.').unwrap_or_default();
        let subject = match (domain, name) {
            _ if [SESSION_READY, WORKER_READY].contains(&&*heard.method) => {
                let is_tab = session.id == raw.tab_session().id;
                if is_tab {
                    state.registry = Registry::default();
                    state.debugging.pause = None;
                    state.messages.expect_replay();
                    state.ledger.forget_document(&session.id);
                }
                state.ledger.replay(&session, is_tab, *heard.method == *WORKER_READY);
                return false;
            }
            ("Runtime", "consoleAPICalled" | "exceptionThrown") | ("Log" | "log", "entryAdded") => {
                let Some(number) = state.messages.hear(heard, params) else { return false };
                Some(('m', number))
            }
            ("Network" | "network", _) => {
                let Some(number) = state.exchanges.hear(heard, params, tab) else { return false };
                if name == "loadingFinished" && state.ledger.has(crate::network::BODIES) {
                    self.keep_body(&session, number, params);
                }
                Some(('r', number))
            }
            ("Runtime", "executionContextsCleared") => {
                state.ledger.forget_document(&heard.session);
                state.registry.hear(heard, params);
                None
            }
            ("Debugger", "scriptParsed") | ("CSS", _) | ("Runtime", "executionContextDestroyed") => {
                state.registry.hear(heard, params);
                None
            }
            ("Debugger", "paused" | "resumed") => {
                state.debugging.hear(heard, params, tab, &session);
                None
            }
            ("Audits", "issueAdded") => {
                state.issues.hear(heard, params);
                None
            }
            ("ServiceWorker", _) => {
                state.versions.hear(params);
                return false;
            }
            _ => None,
        };
        state.journal.note(heard, subject);
        let is_waiting = name == "requestPaused" || (name == "beforeRequestSent" && params["isBlocked"] == true);
        is_waiting && state.rules.answer(heard, params, tab, &session, &mut state.exchanges)
    }
}

impl Inspector for Inspection {
    fn hear(self: Arc<Self>, heard: &Heard) -> bool {
        let Some(tab) = self.tab.upgrade() else { return false };
        let is_answered = match &*heard.method {
            "Network.dataReceived" | "Page.screencastFrame" => return false,
            "Tracing.dataCollected" | "Tracing.tracingComplete" | "HeapProfiler.addHeapSnapshotChunk" => {
                self.sink.lock().iter_mut().for_each(|sink| sink.hear(heard));
                false
            }
            _ => {
                let params = serde_json::from_str(&heard.params).unwrap_or_default();
                tab.raw().is_some_and(|raw| self.route(&tab, raw, heard, &params))
            }
        };
        self.changed.send_replace(());
        is_answered
    }

    fn needs_debugger(&self) -> bool {
        !self.state.lock().ledger.labels("").is_empty()
    }

    fn describe_pause(self: Arc<Self>) -> BoxFuture<'static, String> {
        Box::pin(async move {
            let probe = self.tab.upgrade().and_then(|tab| Some(Probe::new(tab.holder()?, tab, self)));
            let Some(probe) = probe else { return String::new() };
            probe.describe_pause().await.unwrap_or_else(|error| format!("paused: {}", error.what))
        })
    }

    fn end(&self) {
        if let Some(tab) = self.tab.upgrade()
            && let Some(raw) = tab.raw()
        {
            self.undo(&tab, raw);
        }
    }
}
