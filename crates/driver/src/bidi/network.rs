//! Requests: telling of them, and holding them to the domain lists.

use super::{browser::Browser, tab::Tab, value::text};
use crate::{
    Capability, Event, FrameId, Kind, Request, RequestKind, Sent, Topic, connection::Notification, event::TEXT_CHARS,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{Result, site::Domains, text::clip};
use url::Url;

/// The request was given up, so no error page follows.
pub const CANCELLED: [&str; 2] = ["NS_BINDING_ABORTED", "net::ERR_ABORTED"];
/// What a request that the lists barred fails with.
const BARRED: &str = "NS_ERROR_ABORT";

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Traffic {
    context: Option<FrameId>,
    navigation: Option<String>,
    is_blocked: bool,
    request: Outgoing,
    response: Incoming,
    error_text: String,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Outgoing {
    request: String,
    url: String,
    method: String,
    headers: Vec<Named>,
    body_size: Option<u64>,
    destination: String,
    initiator_type: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Incoming {
    status: u16,
}

/// A header or a cookie.
#[derive(Deserialize)]
pub struct Named {
    name: String,
    value: Bytes,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
enum Bytes {
    String(String),
    Base64(String),
}

impl Named {
    pub fn pair(self) -> (String, String) {
        let text = match self.value {
            Bytes::String(text) => text,
            Bytes::Base64(code) => String::from_utf8_lossy(&BASE64_STANDARD.decode(code).unwrap_or_default()).into(),
        };
        (self.name, text)
    }
}

impl Outgoing {
    fn told(self, frame: FrameId, is_navigation: bool) -> Request {
        let kind = match (self.destination.as_str(), self.initiator_type.as_deref()) {
            _ if is_navigation => RequestKind::Document,
            ("script" | "style", _) => RequestKind::Code,
            (_, Some("fetch" | "xmlhttprequest")) => RequestKind::Data,
            _ => RequestKind::Other,
        };
        let url = clip(&self.url, TEXT_CHARS).into();
        let body = (self.body_size.unwrap_or_default() == 0).then(String::new);
        let sent = matches!(kind, RequestKind::Document | RequestKind::Data)
            .then(|| Sent::bounded(self.url, self.headers.into_iter().map(Named::pair).collect(), body));
        Request { id: self.request, frame: Some(frame), method: self.method, url, kind, sent: sent.flatten() }
    }
}

impl Browser {
    /// Returns once requests wait to be checked. That holds for all tabs, since a popup's first comes at once.
    pub async fn intercept(&self) -> Result<()> {
        self.setup.kind.require(Capability::DomainLists)?;
        let add = async || {
            self.cancel_strays()
                .await
                .ok_or_else(|| Kind::Firefox.refusal("hold all requests to domain lists here"))?;
            self.root.run("network.addIntercept", json!({ "phases": ["beforeRequestSent"] })).await
        };
        self.interception.get_or_try_init(add).await.copied()
    }

    async fn cancel_strays(&self) -> Option<()> {
        let windows = json!({ "moz:scope": "chrome", "maxDepth": 0 });
        let tree: Value = self.root.ask("browsingContext.getTree", windows).await.ok()?;
        let params = json!({
            "expression": format!("({})(globalThis)", include_str!("strays.js")),
            "target": { "context": tree["contexts"][0]["context"] },
            "awaitPromise": false,
        });
        let outcome: Value = self.root.ask("script.evaluate", params).await.ok()?;
        (outcome["type"] == "success").then_some(())
    }

    /// A request that no holder answers for must pass the lists of all.
    fn permits(&self, tab: Option<&Tab>, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let verdict = |tab: &Tab| tab.state.lock().domains.as_ref().map(|lists: &Domains| lists.permits(&url));
        tab.and_then(verdict).unwrap_or_else(|| self.tabs.lock().values().all(|tab| verdict(tab) != Some(false)))
    }

    pub fn traffic(&self, name: &str, traffic: Traffic, raw: &Notification) {
        let (frame, request) = (traffic.context.clone(), traffic.request.request.clone());
        let tab = frame.as_ref().and_then(|frame| self.tab_with(frame));
        let is_start = name == "beforeRequestSent";
        let mut verdict = None;
        if traffic.is_blocked && tab.as_ref().is_some_and(|tab| tab.state.lock().blanks_intercept.is_some()) {
            let headers = [("Content-Type", "text/html"), ("Cache-Control", "no-store")];
            let headers = headers.map(|(name, value)| json!({ "name": name, "value": text(value) }));
            let blank = json!({ "request": request, "statusCode": 200, "headers": headers, "body": text("<p>") });
            self.root.tell("network.provideResponse", blank);
        } else if traffic.is_blocked && is_start {
            let is_permitted = self.permits(tab.as_deref(), &traffic.request.url);
            verdict = Some(if is_permitted { "network.continueRequest" } else { "network.failRequest" });
            if let Some(tab) = &tab
                && traffic.navigation.is_some()
                && traffic.context.as_ref() == Some(&tab.id)
            {
                tab.state.lock().barred = (!is_permitted).then(|| traffic.request.url.clone());
            }
        } else if traffic.is_blocked && name == "responseStarted" {
            let is_fetched = tab.as_ref().is_some_and(|tab| tab.state.lock().is_fetching);
            self.resume_response(&request, is_fetched && (200..300).contains(&traffic.response.status));
        }
        let is_answered = tab.is_some_and(|tab| {
            tab.traffic(name, traffic);
            tab.audience.emit_raw(raw.raw(if is_start { Topic::Request } else { Topic::Traffic }, frame))
        });
        if let Some(verdict) = verdict.filter(|_| !is_answered) {
            self.root.tell(verdict, json!({ "request": request }));
        }
    }
}

impl Tab {
    fn traffic(&self, name: &str, traffic: Traffic) -> Option<()> {
        let Traffic { context, navigation, request, response, error_text, .. } = traffic;
        let frame = context?;
        if let Some(current) = self.state.lock().navigations.get_mut(&frame).filter(|current| current.id == navigation)
        {
            // An error page stands for the address that redirects led to.
            (current.url, current.has_request, current.has_failed) = (request.url.clone(), true, name == "fetchError");
            current.has_response = name != "beforeRequestSent";
        }
        match name {
            "beforeRequestSent" => self.emit(Event::RequestStarted(request.told(frame, navigation.is_some()))),
            "responseStarted" => self.emit(Event::Responded { request: request.request, status: response.status }),
            "responseCompleted" => self.emit(Event::RequestEnded { request: request.request, failure: None }),
            _ => {
                let is_cancelled = CANCELLED.contains(&error_text.as_str());
                let is_given_up = is_cancelled || error_text == BARRED;
                let failure = (!is_cancelled).then_some(error_text);
                self.emit(Event::RequestEnded { request: request.request, failure });
                // Firefox says so itself only when the next navigation begins.
                if is_given_up && navigation.is_some() {
                    self.stop_navigation(&frame, navigation.as_deref());
                }
            }
        }
        Some(())
    }
}
