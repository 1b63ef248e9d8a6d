//! The console's messages, from either protocol.

use crate::{
    fields::{Lenient, choices},
    remote::{brief, brief_of_bidi},
    sources::Spot,
};
use serde_json::Value;
use std::collections::VecDeque;
use tabwire_base::{site::Site, text::clip};
use tabwire_driver::{FrameId, Topic};
use tabwire_engine::Heard;

/// Of errors, and of the rest.
const KEPT: [usize; 2] = [500, 2000];
const LANE_BYTES: usize = 6 << 20;
const TEXT_CHARS: usize = 2000;
const KEPT_OWN_URLS: usize = 100;
const KEPT_OBJECTS: usize = 8;

choices!(pub Level { Debug, Log, Info, Warning, Error });
choices!(pub Kind { Console, Exception, Browser });

#[derive(Clone)]
pub struct Message {
    pub number: u64,
    /// That of its last repeat.
    pub latest: u64,
    pub level: Level,
    pub kind: Kind,
    pub text: String,
    /// The same, without what is named like a secret. Unset if that is no different.
    pub masked: Option<String>,
    pub stack: Vec<Spot>,
    /// Those among its arguments that can be opened.
    pub objects: Vec<Value>,
    pub session: Box<str>,
    pub frame: Option<FrameId>,
    pub sites: Vec<Site>,
    pub load: u64,
    pub time: f64,
    pub repeats: usize,
}

#[derive(Default)]
pub struct Messages {
    lanes: [VecDeque<Message>; 2],
    weights: [usize; 2],
    own_urls: VecDeque<String>,
    pub last: u64,
    pub dropped: usize,
    /// Of the page's messages, and of the browser's own.
    latest_times: [f64; 2],
    /// The browser tells of old messages again each time that it is asked to report.
    heard_until: [f64; 2],
}

impl Messages {
    /// Oldest first.
    pub fn all(&self) -> Vec<&Message> {
        let mut all: Vec<_> = self.lanes.iter().flatten().collect();
        all.sort_by_key(|message| message.number);
        all
    }

    pub fn get(&self, number: u64) -> Option<&Message> {
        self.lanes.iter().flatten().find(|message| (message.number..=message.latest).contains(&number))
    }

    pub fn clear(&mut self) -> usize {
        (self.dropped, self.weights) = (0, [0; 2]);
        std::mem::take(&mut self.lanes).iter().flatten().map(|message| message.repeats).sum()
    }

    /// Gives its number, unless it has been told before.
    pub fn hear(&mut self, heard: &Heard, params: &Value) -> Option<u64> {
        let mut message = read(heard, params, self.last + 1)?;
        let source = usize::from(message.kind == Kind::Browser);
        let is_own =
            |url: &String| url.ends_with(".map") && (params["entry"]["url"] == *url || message.text.contains(url));
        if message.time <= self.heard_until[source]
            || (message.kind == Kind::Browser && self.own_urls.iter().any(is_own))
        {
            return None;
        }
        self.latest_times[source] = self.latest_times[source].max(message.time);
        self.last += 1;
        let at = usize::from(message.level != Level::Error);
        let lane = &mut self.lanes[at];
        if let Some(last) = lane.back_mut().filter(|last| last.latest + 1 == message.number && last.is_like(&message)) {
            (last.repeats, last.latest, last.time) = (last.repeats + 1, message.number, message.time);
            return Some(self.last);
        }
        message.masked.take_if(|masked| *masked == message.text);
        self.weights[at] += message.weight();
        lane.push_back(message);
        while (lane.len() > KEPT[at] || self.weights[at] > LANE_BYTES)
            && let Some(oldest) = lane.pop_front()
        {
            (self.dropped, self.weights[at]) = (self.dropped + oldest.repeats, self.weights[at] - oldest.weight());
        }
        Some(self.last)
    }

    /// The browser's complaints about tabwire's own request for `url` are none of the page's.
    pub fn expect_own(&mut self, url: &str) {
        self.own_urls.push_front(url.into());
        self.own_urls.truncate(KEPT_OWN_URLS);
    }

    /// For when the debugger comes back, or is switched off.
    pub fn expect_replay(&mut self) {
        self.heard_until = self.latest_times;
    }
}

impl Message {
    /// The bytes of the parts that a page can make large.
    fn weight(&self) -> usize {
        self.text.len() + self.stack.iter().map(|spot| spot.url.len()).sum::<usize>()
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.likeness() == other.likeness()
    }

    /// Messages with the same are folded into one line.
    pub fn likeness(&self) -> (&str, Level, u64, Option<&Spot>, Option<&FrameId>) {
        (&self.text, self.level, self.load, self.stack.first(), self.frame.as_ref())
    }
}

fn level_of(name: &str) -> Level {
    match name {
        "error" | "assert" => Level::Error,
        "warning" | "warn" => Level::Warning,
        "info" => Level::Info,
        "debug" | "verbose" => Level::Debug,
        _ => Level::Log,
    }
}

fn read(heard: &Heard, params: &Value, number: u64) -> Option<Message> {
    let (kind, level, holder, arguments) = match &*heard.method {
        "Runtime.consoleAPICalled" if params["type"] == "endGroup" => return None,
        "Runtime.consoleAPICalled" => (Kind::Console, params["type"].text(), params, params["args"].items()),
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            (Kind::Exception, "error", details, details.get("exception").map(std::slice::from_ref).unwrap_or_default())
        }
        "Log.entryAdded" => (Kind::Browser, params["entry"]["level"].text(), &params["entry"], &[][..]),
        _ if params["type"] == "console" => {
            let level = if params["method"] == "log" { "log" } else { params["level"].text() };
            (Kind::Console, level, params, params["args"].items())
        }
        _ if heard.topic == Topic::Fault => (Kind::Exception, "error", params, &[][..]),
        _ => (Kind::Browser, params["level"].text(), params, &[][..]),
    };
    let is_bidi = heard.method.starts_with("log.");
    let spell = |masks| {
        // Firefox sends no more of an error than its type, but has it in the text.
        let is_bare = arguments.is_empty() || (is_bidi && arguments.iter().any(|value| value["type"] == "error"));
        let brief = |value: &Value| if is_bidi { brief_of_bidi(value, masks) } else { brief(value, masks) };
        clip(&if is_bare { holder["text"].text().into() } else { format_arguments(arguments, brief) }, TEXT_CHARS)
            .into_owned()
    };
    let mut stack = Spot::stack(&holder["stackTrace"]);
    if let Some(error) = arguments.iter().find(|value| value["subtype"] == "error") {
        let own = Spot::stack_in_text(error["description"].text());
        // Where the error was made says more than where it was logged.
        if !own.is_empty() && own.first().map(Spot::position) != stack.first().map(Spot::position) {
            stack = own;
        }
    }
    if stack.is_empty() && !holder["url"].text().is_empty() {
        stack.push(Spot::of(holder));
    }
    let slim = |value: &Value| {
        let fields = value.as_object().into_iter().flatten().filter(|(name, _)| *name != "preview");
        let short = |field: &Value| field.as_str().map_or_else(|| field.clone(), |text| clip(text, 500).into());
        Value::Object(fields.map(|(name, field)| (name.clone(), short(field))).collect())
    };
    let objects: Vec<_> =
        arguments.iter().filter(|value| value["objectId"].is_string()).take(KEPT_OBJECTS).map(slim).collect();
    Some(Message {
        number,
        latest: number,
        level: level_of(level),
        kind,
        text: spell(false),
        masked: (is_bidi || !objects.is_empty()).then(|| spell(true)),
        stack,
        objects,
        session: heard.session.clone(),
        frame: heard.frame.clone(),
        sites: heard.sites.clone(),
        load: heard.load,
        time: params.get("timestamp").unwrap_or(&holder["timestamp"]).number(),
        repeats: 1,
    })
}

/// As the console does: a first text may hold `%s` and the like.
fn format_arguments(arguments: &[Value], brief: impl Fn(&Value) -> String) -> String {
    let spell = |value: &Value| if value["type"] == "string" { value["value"].text().into() } else { brief(value) };
    let (mut rest, mut text) = (arguments[1..].iter(), String::new());
    let first = spell(&arguments[0]);
    let mut signs = first.chars().peekable();
    while let Some(sign) = signs.next() {
        let is_open = sign == '%' && arguments[0]["type"] == "string" && rest.len() > 0;
        match signs.next_if(|next| is_open && "sdifoOc".contains(*next)) {
            Some('c') => _ = rest.next(),
            Some(_) => text.extend(rest.next().map(spell)),
            None => text.push(sign),
        }
    }
    rest.fold(text, |text, value| format!("{text} {}", spell(value)))
}
