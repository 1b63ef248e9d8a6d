//! Requests and their answers, put together from the events of either protocol.

mod reading;

use crate::{fields::Lenient, sources::Spot};
use serde_json::Value;
use std::collections::{HashMap, VecDeque};
use tabwire_base::site::Site;
use tabwire_driver::FrameId;
use tabwire_engine::{Heard, Tab};

const KEPT: usize = 2000;
/// With bodies and socket messages.
const KEPT_BYTES: usize = 24 << 20;
const MESSAGE_CHARS: usize = 4000;
/// So many failed requests and open streams outlast newer requests.
const MOST_SPARED: usize = 200;
const EARLY_EVENTS: usize = 200;

pub type Headers = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct Exchange {
    pub number: u64,
    /// The browser's, which redirects keep.
    pub id: String,
    pub session: Box<str>,
    pub frame: Option<FrameId>,
    /// Those of its frame when it began.
    pub sites: Vec<Site>,
    pub load: u64,
    pub method: String,
    pub url: String,
    /// Such as `document` or `fetch`.
    pub kind: String,
    /// Milliseconds since 1970.
    pub started: f64,
    /// The same moment by the browser's own clock.
    clock: f64,
    pub request_headers: Headers,
    pub has_post: bool,
    pub post: Option<String>,
    pub initiator: String,
    pub stack: Vec<Spot>,
    pub redirected_from: Option<u64>,
    pub redirected_to: Option<u64>,
    pub status: Option<u16>,
    pub status_text: String,
    pub response_headers: Headers,
    /// They are those on the wire, with cookies.
    has_real_headers: [bool; 2],
    pub mime: String,
    pub protocol: String,
    pub remote: String,
    /// Set unless the network answered.
    pub source: Option<&'static str>,
    pub security: Value,
    pub security_state: String,
    pub mixed_content: bool,
    pub phases: Option<Phases>,
    pub size: Option<f64>,
    pub duration: Option<f64>,
    pub failure: Option<String>,
    pub blocked_cookies: Vec<String>,
    pub body: Option<Body>,
    pub messages: VecDeque<SocketMessage>,
    pub dropped_messages: usize,
    weight: usize,
}

/// In milliseconds, as a HAR file has them. What did not happen is -1.
#[derive(Clone, Copy)]
pub struct Phases {
    pub blocked: f64,
    pub dns: f64,
    /// With `ssl`.
    pub connect: f64,
    pub ssl: f64,
    pub send: f64,
    pub wait: f64,
}

#[derive(Clone)]
pub enum Body {
    Text(std::sync::Arc<str>),
    /// Its length.
    Binary(usize),
}

#[derive(Clone)]
pub struct SocketMessage {
    /// `sent`, `received`, or the name of a server's event.
    pub label: String,
    pub text: String,
    pub time: f64,
}

#[derive(Default)]
pub struct Exchanges {
    kept: VecDeque<Exchange>,
    /// The latest hop of each request.
    numbers: HashMap<String, u64>,
    /// Headers from the wire can come before their request.
    early: VecDeque<(String, Value)>,
    weight: usize,
    pub last: u64,
    pub dropped: usize,
}

pub fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

pub fn headers_of(given: &Value) -> Headers {
    match given {
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), value.text().into())).collect(),
        list => {
            list.items().iter().map(|one| (one["name"].text().into(), one["value"]["value"].text().into())).collect()
        }
    }
}

impl Exchanges {
    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.kept.iter()
    }

    fn place(&self, number: u64) -> Option<usize> {
        self.kept.binary_search_by_key(&number, |exchange| exchange.number).ok()
    }

    /// Whether none has been dropped since that page set out.
    pub fn starts_before(&self, load: u64) -> bool {
        let is_start = |exchange: &Exchange| exchange.load < load || exchange.kind == "document";
        self.kept.iter().find(|exchange| !exchange.is_precious()).is_some_and(is_start)
    }

    pub fn get(&self, number: u64) -> Option<&Exchange> {
        self.kept.get(self.place(number)?)
    }

    /// `weight` is about how many bytes the change adds.
    pub fn change(&mut self, number: u64, weight: usize, change: impl FnOnce(&mut Exchange)) -> Option<u64> {
        let exchange = self.place(number).and_then(|at| self.kept.get_mut(at))?;
        let before = exchange.weight;
        exchange.weight += weight;
        change(exchange);
        self.weight = self.weight + exchange.weight - before;
        while (self.kept.len() > KEPT || self.weight > KEPT_BYTES)
            && let at = self.kept.iter().take(MOST_SPARED).position(|exchange| !exchange.is_precious())
            && let Some(oldest) = self.kept.remove(at.unwrap_or(0))
        {
            (self.weight, self.dropped) = (self.weight - oldest.weight, self.dropped + 1);
            if oldest.redirected_to.is_none() {
                self.numbers.remove(&oldest.id);
            }
        }
        Some(number)
    }

    pub fn mark_mocked(&mut self, id: &str) {
        self.numbers
            .get(id)
            .copied()
            .and_then(|number| self.change(number, 0, |exchange| exchange.source = Some("mock")));
    }

    /// Streams that are open stay, without their messages.
    pub fn clear(&mut self) -> usize {
        let former = std::mem::replace(self, Self { last: self.last, ..Self::default() }).kept;
        let count = former.len();
        for stream in former.into_iter().filter(Exchange::is_open_stream) {
            self.numbers.insert(stream.id.clone(), stream.number);
            self.kept.push_back(Exchange { messages: VecDeque::new(), dropped_messages: 0, weight: 0, ..stream });
        }
        count - self.kept.len()
    }

    /// Gives the number of the request that the event is about, if that is kept.
    pub fn hear(&mut self, heard: &Heard, params: &Value, tab: &Tab) -> Option<u64> {
        let id = params["requestId"].as_str().or(params["request"]["request"].as_str())?;
        let (name, known) = (heard.method.split_once('.')?.1, self.numbers.get(id).copied());
        match (name, known) {
            ("requestWillBeSent" | "webSocketCreated" | "beforeRequestSent", _) => {
                self.start(id, known, heard, params, tab)
            }
            ("requestWillBeSentExtraInfo" | "responseReceivedExtraInfo", _) => self.take_wire_headers(id, params),
            (_, known) => self.change(known?, heard.params.len().min(MESSAGE_CHARS), |exchange| {
                // A worker's script is asked for in one session, and arrives in another.
                exchange.session.clone_from(&heard.session);
                exchange.update(name, params);
            }),
        }
    }

    fn start(&mut self, id: &str, known: Option<u64>, heard: &Heard, params: &Value, tab: &Tab) -> Option<u64> {
        let mut exchange = Exchange::new(params);
        if exchange.url.starts_with("data:") || exchange.url.starts_with("chrome-extension:") {
            return None;
        }
        self.last += 1;
        let number = self.last;
        let is_hop = params["redirectResponse"].is_object() || params["redirectCount"].number() > 0.0;
        known.filter(|_| is_hop).and_then(|known| {
            self.change(known, 0, |before| {
                if params["redirectResponse"].is_object() {
                    before.take_response(&params["redirectResponse"]);
                    before.duration = Some(exchange.clock - before.clock);
                }
                before.redirected_to = Some(number);
            })
        });
        let is_page = exchange.kind == "document" && heard.frame.as_ref() == Some(&tab.main_frame());
        // Numbers start at 1, so 0 stands for a hop that is not kept.
        exchange.redirected_from = is_hop.then(|| known.unwrap_or(0));
        (exchange.number, exchange.id, exchange.load) = (number, id.into(), heard.load + u64::from(is_page));
        (exchange.session, exchange.frame, exchange.sites) =
            (heard.session.clone(), heard.frame.clone(), heard.sites.clone());
        self.kept.push_back(exchange);
        self.numbers.insert(id.into(), number);
        let (own, others) =
            std::mem::take(&mut self.early).into_iter().partition::<VecDeque<_>, _>(|(early, _)| early == id);
        self.early = others;
        own.iter().for_each(|(_, params)| _ = self.take_wire_headers(id, params));
        self.change(number, heard.params.len(), |_| {})
    }

    /// They belong to the earliest hop that has none yet.
    fn take_wire_headers(&mut self, id: &str, params: &Value) -> Option<u64> {
        let side = usize::from(params["statusCode"].is_number());
        let hops = std::iter::successors(self.numbers.get(id).and_then(|last| self.get(*last)), |hop| {
            self.get(hop.redirected_from?)
        });
        let Some(number) =
            hops.filter(|hop| !hop.has_real_headers[side] && hop.source.is_none()).last().map(|hop| hop.number)
        else {
            self.early.push_front((id.into(), params.clone()));
            self.early.truncate(EARLY_EVENTS);
            return None;
        };
        let headers = headers_of(&params["headers"]);
        self.change(number, headers.iter().map(|(name, value)| name.len() + value.len()).sum(), |exchange| {
            exchange.has_real_headers[side] = true;
            if side == 0 {
                exchange.request_headers = headers;
                return;
            }
            (exchange.response_headers, exchange.status) = (headers, Some(params["statusCode"].number() as u16));
            let name = |cookie: &Value| cookie["cookieLine"].text().split('=').next().unwrap_or_default().to_owned();
            let blocked = params["blockedCookies"].items().iter();
            exchange.blocked_cookies =
                blocked.map(|cookie| format!("{} {}", name(cookie), cookie["blockedReasons"])).collect();
        })
    }
}
