//! What the events of either protocol say about one request.

use super::{Exchange, MESSAGE_CHARS, Phases, SocketMessage, headers_of};
use crate::{fields::Lenient, report::now, sources::Spot};
use serde_json::Value;
use tabwire_base::text::clip;

const KEPT_MESSAGES: usize = 200;
const URL_CHARS: usize = 32 << 10;

impl Exchange {
    pub(super) fn new(params: &Value) -> Self {
        let (request, initiator) = (&params["request"], &params["initiator"]);
        let mut stack = Spot::stack(initiator.get("stack").unwrap_or(&initiator["stackTrace"]));
        stack.extend((stack.is_empty() && initiator["url"].is_string()).then(|| Spot::of(initiator)));
        let is_bidi = request["request"].is_string();
        let kind = match (params["type"].text(), request["destination"].text(), request["initiatorType"].text()) {
            _ if request.is_null() => "websocket".into(),
            (kind, ..) if !is_bidi => kind.to_lowercase(),
            _ if params["navigation"].is_string() => "document".into(),
            (_, "style", _) => "stylesheet".into(),
            (_, _, "xmlhttprequest") => "xhr".into(),
            (_, "", "") => "other".into(),
            (_, "", kind) | (_, kind, _) => kind.into(),
        };
        let clock = params["timestamp"].number() * if is_bidi { 1.0 } else { 1000.0 };
        Self {
            method: request["method"].as_str().unwrap_or("GET").into(),
            url: clip(request["url"].as_str().unwrap_or(params["url"].text()), URL_CHARS).into(),
            kind,
            started: if is_bidi { clock } else { params["wallTime"].as_f64().map_or_else(now, |time| time * 1000.0) },
            clock,
            request_headers: headers_of(&request["headers"]),
            has_post: request["hasPostData"] == true || request["bodySize"].number() > 0.0,
            post: request["postData"].as_str().map(String::from),
            initiator: initiator["type"].text().into(),
            stack,
            mixed_content: request["mixedContentType"].as_str().is_some_and(|kind| kind != "none"),
            ..Self::default()
        }
    }

    pub(super) fn update(&mut self, name: &str, params: &Value) {
        let clock = params["timestamp"].number() * if params["request"]["request"].is_string() { 1.0 } else { 1000.0 };
        let elapsed = (clock - self.clock).max(0.0);
        match name {
            "responseReceived" | "responseStarted" | "webSocketHandshakeResponseReceived" => {
                self.take_response(&params["response"])
            }
            "requestServedFromCache" => self.source = Some("cache"),
            "loadingFinished" => (self.duration, self.size) = (Some(elapsed), params["encodedDataLength"].as_f64()),
            "responseCompleted" => {
                self.take_response(&params["response"]);
                (self.duration, self.size) = (Some(elapsed), params["response"]["bytesReceived"].as_f64());
                self.phases = Phases::of_bidi(&params["request"]["timings"]);
            }
            "loadingFailed" | "fetchError" => {
                let (cors, error) = (&params["corsErrorStatus"], params["errorText"].text());
                let failure = match (cors["corsError"].as_str(), params["blockedReason"].as_str()) {
                    (Some(cause), _) => format!("CORS {cause} {}", cors["failedParameter"].text()).trim_end().into(),
                    (_, Some(cause)) => {
                        format!("blocked by {}", if cause == "inspector" { "your rule" } else { cause })
                    }
                    _ if params["canceled"] == true || error == "NS_BINDING_ABORTED" => CANCELLED.into(),
                    _ => error.into(),
                };
                // A body that the page leaves unread counts as given up.
                self.failure = Some(failure).filter(|failure| failure != CANCELLED || self.status.is_none());
                self.duration = Some(elapsed);
            }
            "webSocketWillSendHandshakeRequest" => {
                (self.clock, self.started) = (clock, params["wallTime"].number() * 1000.0);
                self.request_headers = headers_of(&params["request"]["headers"]);
            }
            "webSocketClosed" => self.duration = Some(if self.clock > 0.0 { elapsed } else { 0.0 }),
            "webSocketFrameError" => self.failure = Some(clip(params["errorMessage"].text(), 200).into()),
            "webSocketFrameSent" | "webSocketFrameReceived" => {
                let (frame, label) = (&params["response"], if name.ends_with("Sent") { "sent" } else { "received" });
                let (payload, is_text) = (frame["payloadData"].text(), frame["opcode"] == 1);
                let length = payload.trim_end_matches('=').len() * 3 / 4;
                self.note(label, &if is_text { payload.into() } else { format!("({length} binary bytes)") }, elapsed);
            }
            "eventSourceMessageReceived" => self.note(params["eventName"].text(), params["data"].text(), elapsed),
            _ => {}
        }
    }

    fn note(&mut self, label: &str, text: &str, elapsed: f64) {
        let (label, text) = (clip(label, 40).into(), clip(text, MESSAGE_CHARS).into());
        self.messages.push_back(SocketMessage { label, text, time: self.started + elapsed });
        if self.messages.len() > KEPT_MESSAGES {
            self.messages.pop_front();
            self.dropped_messages += 1;
            self.weight = self
                .weight
                .min(MESSAGE_CHARS + self.messages.iter().map(|message| message.text.len() + 100).sum::<usize>());
        }
    }

    pub(super) fn take_response(&mut self, response: &Value) {
        if !self.has_real_headers[1] {
            self.response_headers = headers_of(&response["headers"]);
            self.status = Some(response["status"].number() as u16);
        }
        let text = |name: &str| response[name].text().to_owned();
        (self.status_text, self.mime, self.protocol) = (text("statusText"), text("mimeType"), text("protocol"));
        (self.remote, self.security_state) = (text("remoteIPAddress"), text("securityState"));
        self.security = response["securityDetails"].clone();
        self.security.as_object_mut().map(|fields| fields.remove("signedCertificateTimestampList"));
        let is_cached = ["fromDiskCache", "fromPrefetchCache", "fromCache"].iter().any(|name| response[name] == true);
        let source =
            if response["fromServiceWorker"] == true { Some("service worker") } else { is_cached.then_some("cache") };
        self.source = self.source.filter(|known| *known == "mock").or(source).or(self.source);
        self.phases = Phases::of_cdp(&response["timing"], self.clock);
    }

    pub fn has_failed(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure != CANCELLED)
            || self.status.is_some_and(|status| status >= 400)
    }

    pub(super) fn is_open_stream(&self) -> bool {
        self.is_stream() && self.duration.is_none() && self.failure.is_none()
    }

    pub(super) fn is_precious(&self) -> bool {
        self.has_failed() || self.is_open_stream()
    }

    pub fn is_stream(&self) -> bool {
        matches!(&*self.kind, "websocket" | "eventsource")
    }
}

const CANCELLED: &str = "cancelled";

impl Phases {
    fn of_cdp(timing: &Value, clock: f64) -> Option<Self> {
        let queued = (timing["requestTime"].as_f64()? * 1000.0 - clock).max(0.0);
        let at = |name: &str| timing[name].number();
        let span = |from: &str, to: &str| if at(from) < 0.0 { -1.0 } else { (at(to) - at(from)).max(0.0) };
        let first = ["dnsStart", "connectStart", "sendStart"].map(at).into_iter().find(|start| *start >= 0.0);
        Some(Self {
            blocked: queued + first.unwrap_or_default(),
            dns: span("dnsStart", "dnsEnd"),
            connect: span("connectStart", "connectEnd"),
            ssl: span("sslStart", "sslEnd"),
            send: span("sendStart", "sendEnd").max(0.0),
            wait: (at("receiveHeadersEnd") - at("sendEnd").max(0.0)).max(0.0),
        })
    }

    fn of_bidi(timing: &Value) -> Option<Self> {
        let span = |from: &str, to: &str| match (timing[from].number(), timing[to].number()) {
            (from, to) if from > 0.0 && to >= from => to - from,
            _ => -1.0,
        };
        let (dns, connect, ssl) =
            (span("dnsStart", "dnsEnd"), span("connectStart", "connectEnd"), span("tlsStart", "connectEnd"));
        let wait = span("requestStart", "responseStart");
        (wait >= 0.0).then_some(Self { blocked: -1.0, dns, connect, ssl, send: 0.0, wait })
    }

    /// The time that `duration` leaves for the body.
    pub fn receive(&self, duration: f64) -> f64 {
        let before: f64 =
            [self.blocked, self.dns, self.connect, self.send, self.wait].iter().map(|phase| phase.max(0.0)).sum();
        (duration - before).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        damage::{damaged, seeded},
        network::connection_line,
        report::date,
    };
    use proptest::{prelude::*, sample::select};
    use serde_json::json;

    const EVENTS: &[&str] = &[
        "responseReceived",
        "responseCompleted",
        "loadingFinished",
        "loadingFailed",
        "webSocketWillSendHandshakeRequest",
        "webSocketFrameReceived",
        "webSocketClosed",
    ];

    fn params() -> impl Strategy<Value = Value> {
        let timing = json!({ "requestTime": 1, "dnsStart": 1, "dnsEnd": 2, "sendEnd": 3, "requestStart": 3, "responseStart": 4 });
        let sample = json!({
            "timestamp": 2, "wallTime": 2, "type": "Fetch", "errorText": "net::ERR_FAILED",
            "request": { "url": "http://a/", "headers": { "a": "b" }, "timings": timing },
            "initiator": { "stack": { "callFrames": [{ "url": "http://a/", "lineNumber": 1 }] } },
            "response": { "status": 200, "timing": timing, "securityDetails": { "validTo": 1 }, "payloadData": "YQ==" },
        });
        damaged(Just(sample)).prop_map(|text| serde_json::from_slice(&text).unwrap_or_default())
    }

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn any_events_give_times_that_a_har_file_takes(start in params(), events in prop::collection::vec((select(EVENTS), params()), 0..4)) {
            let mut exchange = Exchange::new(&start);
            events.iter().for_each(|(name, params)| exchange.update(name, params));
            let total = exchange.duration.unwrap_or_default();
            prop_assert!(total >= 0.0 && date(exchange.started).len() == 24);
            prop_assert!(connection_line(&exchange.security).is_none_or(|line| line.contains("valid until")));
            if let Some(phases @ Phases { blocked, dns, connect, ssl, send, wait }) = exchange.phases {
                prop_assert!([blocked, dns, connect, ssl].iter().all(|ms| *ms >= 0.0 || *ms == -1.0));
                prop_assert!([send, wait, phases.receive(total)].iter().all(|ms| *ms >= 0.0));
            }
        }
    }
}
