//! The raw channel of a tab.

use super::{tab::Tab, value::text};
use crate::{DocumentId, FrameId, Protocol, Raw, Realm, Throttle, connection::Session, process::HEADLESS_VIEWPORT};
use async_trait::async_trait;
use serde_json::{Value, json};
use tabwire_base::{Error, Result};

#[async_trait]
impl Raw for Tab {
    fn protocol(&self) -> Protocol {
        Protocol::Bidi
    }

    fn tab_session(&self) -> Session {
        self.session.clone()
    }

    fn browser_session(&self) -> Session {
        self.session.connection.session("")
    }

    fn context(&self) -> Option<String> {
        Some(self.user_context.clone())
    }

    fn sessions(&self) -> Vec<Session> {
        vec![self.session.clone()]
    }

    fn workers(&self) -> Vec<(Session, String)> {
        Vec::new()
    }

    fn frames_of(&self, _: &str) -> Vec<FrameId> {
        self.state.lock().documents.values().cloned().collect()
    }

    fn realm(&self, document: &DocumentId) -> Result<Realm> {
        Ok(Realm { session: self.session.clone(), frame: self.frame_of(document)?, isolated: 0, main: 0 })
    }

    async fn run(&self, document: &DocumentId, function: &str, argument: Value) -> Result<String> {
        let call = format!("(argument) => ({function})(JSON.parse(argument))");
        match self.isolated(document, &call, &[text(&argument.to_string())]).await?.value {
            Value::String(json) => Ok(json),
            _ => Err(Error::internal("the script gave no text")),
        }
    }

    /// The protocol knows only of being offline.
    fn throttle(&self, throttle: Option<Throttle>) {
        let conditions = throttle.filter(|throttle| throttle.is_offline).map(|_| json!({ "type": "offline" }));
        let params = json!({ "networkConditions": conditions, "contexts": [self.id] });
        self.session.tell("emulation.setNetworkConditions", params);
    }

    fn restore_viewport(&self) {
        let size = self.browser().is_ok_and(|browser| browser.setup.has_set_viewport).then_some(HEADLESS_VIEWPORT);
        let viewport = size.map(|(width, height)| json!({ "width": width, "height": height }));
        let params = self.with(json!({ "viewport": viewport, "devicePixelRatio": null }));
        self.session.tell("browsingContext.setViewport", params);
    }
}
