//! The raw channel of a tab.

use super::{
    connection::{Session, page_changed},
    tab::Tab,
};
use crate::{DocumentId, Driver, FrameId, Protocol, Raw, RawEvent, Realm, Throttle, Topic};
use async_trait::async_trait;
use serde_json::{Value, json};
use std::path::Path;
use tabwire_base::Result;

impl Tab {
    pub fn announce_ready(&self, session: &Session, method: &str) {
        self.audience.emit_raw(RawEvent {
            session: &session.id,
            method,
            params: "{}",
            frame: None,
            topic: Topic::Session,
        });
    }
}

#[async_trait]
impl Raw for Tab {
    fn protocol(&self) -> Protocol {
        Protocol::Cdp
    }

    fn tab_session(&self) -> Session {
        self.session.clone()
    }

    fn browser_session(&self) -> Session {
        self.root.clone()
    }

    fn context(&self) -> Option<String> {
        self.state.lock().context.as_ref().map(ToString::to_string)
    }

    fn sessions(&self) -> Vec<Session> {
        self.state.lock().sessions.clone()
    }

    fn workers(&self) -> Vec<(Session, String)> {
        let state = self.state.lock();
        state
            .workers
            .iter()
            .filter_map(|worker| Some((worker.clone(), state.worker_urls.get(&worker.id)?.clone())))
            .collect()
    }

    fn frames_of(&self, session: &str) -> Vec<FrameId> {
        let state = self.state.lock();
        state.worlds.values().filter(|world| &*world.session.id == session).map(|world| world.frame.clone()).collect()
    }

    fn realm(&self, document: &DocumentId) -> Result<Realm> {
        let world = self.world(document)?;
        let main = self.state.lock().main_worlds.get(&world.frame).ok_or_else(page_changed)?.1;
        Ok(Realm { session: world.session, frame: world.frame, isolated: world.context, main })
    }

    async fn run(&self, document: &DocumentId, function: &str, argument: Value) -> Result<String> {
        let params = json!({
            "functionDeclaration": function,
            "arguments": [{ "value": argument }],
            "uniqueContextId": document,
            "awaitPromise": true,
        });
        self.text_of_call(document, params).await
    }

    async fn load(&self, url: &str, path: &Path, with_cookies: bool) -> Result<()> {
        let browser = self.browser.upgrade().ok_or_else(page_changed)?;
        let apart = if with_cookies { None } else { Some(browser.open_context().await?) };
        let apart = scopeguard::guard(apart, |apart| apart.iter().for_each(|context| browser.close_context(context)));
        let context = apart.clone().or_else(|| self.state.lock().context.clone());
        self.save(context, url, path, &[]).await.map(drop)
    }

    fn throttle(&self, throttle: Option<Throttle>) {
        self.state.lock().throttle = throttle;
        self.renew_conditions();
    }

    fn scale_input(&self, scale: Option<f64>) {
        self.state.lock().input_scale = scale;
    }

    fn restore_viewport(&self) {
        self.scale_input(None);
        let own = self.state.lock().lent_size;
        match self.browser.upgrade().and_then(|browser| browser.viewport()).filter(|_| !self.is_found).or(own) {
            Some(size) => self.resize(size),
            None => self.session.tell("Emulation.clearDeviceMetricsOverride", json!({})),
        }
    }
}
