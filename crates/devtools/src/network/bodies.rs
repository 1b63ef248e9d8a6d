//! The bodies of requests and responses, which the browser holds for a while.

use super::exchanges::{Body, Exchange};
use crate::{
    call::Probe,
    fields::Lenient,
    inspection::Inspection,
    ledger::{Reach, Setting},
    veil::secrets_in,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::sync::Arc;
use tabwire_base::Result;
use tabwire_driver::{Sent, Session};

/// While this is set, each body is copied as it arrives.
pub const BODIES: &str = "bodies";
const COLLECTOR: &str = "collector";
const KEPT_COOKIES: usize = 500;
const BODY_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 32 << 20;

impl Body {
    fn of(reply: &Value) -> Self {
        let (text, is_encoded) = match reply.get("bytes") {
            Some(bytes) => (bytes["value"].text(), bytes["type"] == "base64"),
            None => (reply.get("postData").unwrap_or(&reply["body"]).text(), reply["base64Encoded"] == true),
        };
        if !is_encoded {
            return Self::Text(text.into());
        }
        let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
        str::from_utf8(&bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
            .map_or(Self::Binary(bytes.len()), |text| Self::Text(text.into()))
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Inspection {
    /// The browser forgets bodies when it leaves their page.
    pub fn keep_body(self: &Arc<Self>, session: &Session, number: u64, params: &Value) {
        let inspection = Arc::downgrade(self);
        let keep = move |reply: Value| {
            let body = Body::of(&reply);
            let weight = body.text().map_or(0, str::len);
            if let Some(inspection) = inspection.upgrade().filter(|_| weight <= BODY_BYTES) {
                inspection.state.lock().exchanges.change(number, weight, |exchange| exchange.body = Some(body));
            }
        };
        drop(session.ask_then("Network.getResponseBody", json!({ "requestId": params["requestId"] }), keep));
    }
}

impl Probe {
    /// Has the browser hold larger bodies than it does by default.
    pub async fn hold_bodies(&self) {
        if self.is_set(COLLECTOR) {
            return;
        }
        if self.is_cdp() {
            let sizes = json!({ "maxTotalBufferSize": BUFFER_BYTES, "maxResourceBufferSize": BODY_BYTES, "maxPostDataSize": Sent::MOST_BYTES });
            self.offer(Setting::new(COLLECTOR, Reach::All).step("Network.enable", sizes)).await;
            return;
        }
        let wanted = json!({ "dataTypes": ["request", "response"], "maxEncodedDataSize": BODY_BYTES, "contexts": [self.tab.main_frame()] });
        if let Ok(mut replies) =
            self.set(Setting::new(COLLECTOR, Reach::Browser).step("network.addDataCollector", wanted)).await
        {
            self.state(|state| state.ledger.add_undo(COLLECTOR, "network.removeDataCollector", replies.remove(0)));
        }
    }

    pub async fn keep_bodies(&self, is_wanted: bool) -> Result<()> {
        if !is_wanted {
            self.unset(|key| key == BODIES);
            return Ok(());
        }
        self.ensure(Setting::new(BODIES, Reach::Tab).label("keeping response bodies")).await
    }

    async fn data_of(&self, exchange: &Exchange, side: &str, method: &str) -> Option<Body> {
        let reply = match self.is_cdp() {
            true => self.ask_in(&self.session(&exchange.session), method, json!({ "requestId": exchange.id })).await,
            false => self.ask("network.getData", json!({ "request": exchange.id, "dataType": side })).await,
        };
        reply.ok().map(|reply| Body::of(&reply))
    }

    /// Not yet veiled. Unset if the browser no longer has it.
    pub async fn response_body(&self, exchange: &Exchange) -> Option<Body> {
        // The browser would give the body of the last hop, which may be another site's.
        if exchange.body.is_some()
            || exchange.redirected_to.is_some()
            || exchange.duration.is_none()
            || exchange.is_stream()
        {
            return exchange.body.clone();
        }
        self.data_of(exchange, "response", "Network.getResponseBody").await
    }

    /// Not yet veiled.
    pub async fn request_body(&self, exchange: &Exchange) -> Option<Body> {
        match &exchange.post {
            Some(post) => Some(Body::Text(post.as_str().into())),
            None if exchange.has_post => self.data_of(exchange, "request", "Network.getRequestPostData").await,
            None => None,
        }
    }

    /// The user's browser tells of requests without their cookies.
    pub async fn learn_cookies(&self) {
        let Some(url) = self.tab.url().parse().ok().filter(|_| self.tab.needs_leave()) else { return };
        let fresh =
            self.cookies(&url).await.unwrap_or_default().into_iter().map(|cookie| cookie["value"].text().to_owned());
        let mut known = self.inspection.cookies.lock();
        let fresh: Vec<_> = fresh.filter(|value| !known.contains(value)).collect();
        known.splice(..0, fresh);
        known.truncate(KEPT_COOKIES);
    }

    /// Also without the credentials of the exchange's headers, which a server may repeat.
    pub fn veiled(&self, exchange: &Exchange, text: &str) -> String {
        let mut secrets = secrets_in(exchange.request_headers.iter().chain(&exchange.response_headers));
        secrets.extend_from_slice(&self.inspection.cookies.lock());
        self.veil.text_without(text, &secrets)
    }
}
