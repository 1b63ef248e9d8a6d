//! `devtools_console`.

mod messages;

pub use messages::{Kind, Level, Message, Messages};

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Pattern, choices, duration, needed, number_of, passes, within},
    ledger::Setting,
    remote::MOST_DEPTH,
    report::{Folded, SERIES_HINT, choose, date, fit, fold_series, now},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use std::{collections::HashMap, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    site::origin_only,
    text::{counted, grouped, quote},
};
use tabwire_driver::FrameId;
use tabwire_engine::Need;

const WAIT_SECONDS: f64 = 30.0;
const LINE_CHARS: usize = 300;
/// About what a line takes besides its text.
const PLACE_CHARS: usize = 50;

choices!(Action { List, Get, Wait, Clear });

#[derive(Deserialize, JsonSchema)]
pub struct Console {
    action: Option<Action>,
    /// For get, such as m12
    id: Option<String>,
    /// Text or /regex/
    query: Option<String>,
    /// This and worse
    level: Option<Level>,
    kind: Option<Kind>,
    /// Glob of the script that logged it
    url: Option<String>,
    /// top, or a frame's ref or id
    frame: Option<String>,
    /// Only the last so many seconds
    since: Option<f64>,
    /// Only those after this id
    after: Option<String>,
    /// Only those before this id
    before: Option<String>,
    /// For get: open logged objects this deep, up to 4
    depth: Option<u32>,
    limit: Option<usize>,
    /// How long to wait; 30 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

#[derive(Default)]
pub struct Filter {
    pub query: Option<Pattern>,
    pub url: Option<Pattern>,
    pub level: Level,
    pub kind: Option<Kind>,
    pub frame: Option<FrameId>,
    pub since: f64,
    pub after: u64,
    pub before: Option<u64>,
    pub load: Option<u64>,
}

impl Devtool for Console {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit_at(&self.tab, &self.frame, Feature::History).await?;
        visit.hear_browser().await;
        match self.action.unwrap_or(if self.id.is_some() { Action::Get } else { Action::List }) {
            Action::List => {
                let filter = self.filter(&mut visit).await?;
                Ok(visit.list_messages(&filter, self.limit.unwrap_or(usize::MAX)).await)
            }
            Action::Get => self.get(&visit).await,
            Action::Wait => {
                let mut filter = self.filter(&mut visit).await?;
                if self.after.is_none() && self.since.is_none() {
                    filter.after = visit.state(|state| state.messages.last);
                }
                let first = |probe: &Probe| probe.messages(&filter).into_iter().next();
                let message = visit.wait("such message", duration(self.seconds, WAIT_SECONDS)?, first).await?;
                Ok(visit.message_line(&message, LINE_CHARS).await)
            }
            Action::Clear => Ok(format!("cleared {}", counted(visit.state(|state| state.messages.clear()), "message"))),
        }
    }
}

impl Console {
    async fn filter(&self, visit: &mut Visit) -> Result<Filter> {
        visit.enter(&self.frame).await?;
        let number = |id: &Option<String>| id.as_deref().map(|id| number_of(id, 'm')).transpose();
        Ok(Filter {
            query: self.query.as_deref().map(Pattern::text).transpose()?,
            url: self.url.as_deref().map(Pattern::glob).transpose()?,
            level: self.level.unwrap_or_default(),
            kind: self.kind,
            frame: self.frame.as_ref().map(|_| visit.realm().map(|realm| realm.frame)).transpose()?,
            since: self.since.map_or(0.0, |seconds| now() - seconds * 1000.0),
            after: number(&self.after)?.unwrap_or(0),
            before: number(&self.before)?,
            load: None,
        })
    }

    async fn get(&self, visit: &Visit) -> Result<String> {
        let number = number_of(needed("id", &self.id)?, 'm')?;
        let message =
            visit.state(|state| state.messages.get(number).cloned()).filter(|message| visit.sees(&message.sites));
        let missing = || Error::new(Code::NotFound, format!("m{number} is not kept"), "list the messages");
        let message = message.ok_or_else(missing)?;
        let mut lines = vec![format!("{} ({})", visit.message_head(&message, usize::MAX), date(message.time))];
        lines.extend(visit.stack_lines(&message.stack, message.load).await);
        if let Some(depth) = self.depth {
            visit.require(Feature::Objects)?;
            within("depth", depth, 1..=MOST_DEPTH)?;
            visit.turn.obtain_leave(&message.sites, Need::Scripts).await?;
            for object in &message.objects {
                let opened = visit.expand(&visit.session(&message.session), object, depth).await;
                lines.push(
                    opened
                        .map_or_else(|_| "an object that has gone with its page".into(), |text| visit.veil.text(&text)),
                );
            }
        }
        Ok(fit(lines, "ask for less depth"))
    }
}

impl Probe {
    /// Adds the browser's own complaints, of which it has kept those of the page that is loaded.
    pub async fn hear_browser(&self) {
        if self.is_cdp() {
            self.offer(Setting::domain("Log.enable", "Log.disable")).await;
        }
    }

    pub fn text_of(&self, message: &Message) -> String {
        if message.kind == Kind::Browser && self.tab.needs_leave() {
            // The browser knows where redirects led, which the page does not.
            let cut = |word: &str| {
                let url = word.trim_end_matches([' ', '\'']);
                if url.contains("://") && !self.sees_url(url) {
                    origin_only(url) + &word[url.len()..]
                } else {
                    word.into()
                }
            };
            return self.veil.text(&message.text.split_inclusive([' ', '\'']).map(cut).collect::<String>());
        }
        self.veil.text(message.masked.as_ref().filter(|_| self.veil.is_on()).unwrap_or(&message.text))
    }

    /// Oldest first, with those that are alike folded into the first.
    pub fn messages(&self, filter: &Filter) -> Vec<Message> {
        self.state(|state| {
            let fits = |message: &&Message| {
                message.level >= filter.level
                    && message.latest > filter.after
                    && message.time >= filter.since
                    && filter.before.is_none_or(|before| message.number < before)
                    && filter.load.is_none_or(|load| message.load == load)
                    && filter.kind.is_none_or(|kind| message.kind == kind)
                    && filter.frame.as_ref().is_none_or(|frame| message.frame.as_ref() == Some(frame))
                    && passes(&filter.url, &message.stack.first().map(|spot| self.known_url(spot)).unwrap_or_default())
                    && self.sees(&message.sites)
                    && filter.query.as_ref().is_none_or(|query| query.fits(&self.text_of(message)))
            };
            let (mut folded, mut places) = (Vec::<Message>::new(), HashMap::new());
            for message in state.messages.all().into_iter().filter(fits) {
                let at = *places.entry(message.likeness()).or_insert(folded.len());
                match folded.get_mut(at) {
                    Some(first) => first.repeats += message.repeats,
                    None => folded.push(message.clone()),
                }
            }
            folded
        })
    }

    fn message_head(&self, message: &Message, chars: usize) -> String {
        let label = if message.kind == Kind::Exception { "uncaught".into() } else { message.level.to_string() };
        let repeats = if message.repeats > 1 { format!(" ×{}", grouped(message.repeats)) } else { String::new() };
        format!("m{} {label} {}{repeats}", message.number, quote(&self.text_of(message), chars))
    }

    pub async fn message_line(&self, message: &Message, chars: usize) -> String {
        let head = self.message_head(message, chars);
        let mut chosen = None;
        // The page's own code says more than the library that logged for it.
        for spot in message.stack.iter().filter(|_| message.level >= Level::Warning) {
            let line = self.frame_line(spot, message.load).await;
            let is_own = !line.contains("/node_modules/");
            chosen = chosen.filter(|_| !is_own).or(Some(line));
            if is_own {
                break;
            }
        }
        head + &chosen.map(|line| format!(" at {line}")).unwrap_or_default()
    }

    async fn list_messages(&self, filter: &Filter, most: usize) -> String {
        let messages = self.messages(filter);
        let count = |is_meant: &dyn Fn(Level) -> bool| {
            messages.iter().filter(|message| is_meant(message.level)).map(|message| message.repeats).sum::<usize>()
        };
        let mut lead = format!(
            "{}, {}, {}",
            counted(count(&|level| level == Level::Error), "error"),
            counted(count(&|level| level == Level::Warning), "warning"),
            counted(count(&|level| level < Level::Warning), "other message")
        );
        let dropped = self.state(|state| state.messages.dropped);
        if dropped > 0 {
            lead += &format!("; {} older ones were dropped", grouped(dropped));
        }
        let mut messages = fold_series(messages, |message| {
            let is_routine = filter.query.is_none() && message.level < Level::Warning;
            is_routine.then(|| ((message.level, message.load, message.stack.first().cloned()), &*message.text))
        });
        let is_urgent = |line: &Folded<Message>| line.first.level >= Level::Warning;
        let chars = |line: &Folded<Message>| {
            let own =
                line.first.text.len().min(LINE_CHARS) + if is_urgent(line) { 2 * PLACE_CHARS } else { PLACE_CHARS / 3 };
            if line.rest.is_some() { 2 * own + PLACE_CHARS } else { own }
        };
        let left_out = choose(&mut messages, most, is_urgent, chars);
        let (mut lines, mut load) = (vec![lead], None);
        if left_out > 0 {
            lines.push(format!(
                "left out: {}, oldest first; narrow with query, level or before",
                counted(left_out, "line")
            ));
        }
        lines.extend(messages.iter().any(|line| line.rest.is_some()).then(|| SERIES_HINT.into()));
        for Folded { first, rest } in &messages {
            lines.extend(load.replace(first.load).filter(|last| *last < first.load).map(|_| NEW_PAGE.into()));
            let rest = rest.as_ref().map(|(count, last)| {
                format!(", and {} more up to {}", grouped(*count), self.message_head(last, LINE_CHARS))
            });
            lines.push(self.message_line(first, LINE_CHARS).await + &rest.unwrap_or_default());
        }
        lines.extend(load.filter(|last| *last < self.tab.loads()).map(|_| NEW_PAGE.into()));
        fit(lines, "go on with after")
    }
}

/// Stands between what different top documents did.
pub const NEW_PAGE: &str = "(a page was loaded)";
