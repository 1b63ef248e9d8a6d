//! A tab's recent requests and console messages.

use super::Tab;
use crate::{Agent, view::label::Label};
use std::collections::VecDeque;
use tabwire_base::text::{clip, quote, short_url};
use tabwire_driver::{Request, RequestKind};
use tokio::time::Instant;

const KEPT_REQUESTS: usize = 300;
const KEPT_MESSAGES: usize = 200;
const SHOWN: usize = 15;
/// Drivers cut long addresses.
const COMPARED_CHARS: usize = 1000;

#[derive(Default)]
pub struct Log {
    pub requests: VecDeque<Exchange>,
    messages: VecDeque<Message>,
    /// The address of the request that tabwire itself is about to send. That may hold secrets, so it is not logged.
    own_url: Option<String>,
    /// Those of that request and of its preflight, which redirects keep.
    own_ids: Vec<String>,
}

pub struct Exchange {
    pub request: Request,
    pub started: Instant,
    pub status: Option<u16>,
    pub is_over: bool,
    failure: Option<String>,
}

struct Message {
    level: String,
    text: String,
    repeats: usize,
}

impl Exchange {
    /// Such as `POST https://shop.example/export`.
    pub fn name(&self) -> String {
        format!("{} {}", clip(&self.request.method, 20), clip(&short_url(&self.request.url), 160))
    }

    pub fn summary(&self) -> String {
        format!("{} {}", self.name(), self.outcome())
    }

    pub fn outcome(&self) -> String {
        let outcome = self.failure.clone().or(self.status.map(|status| status.to_string()));
        outcome.unwrap_or_else(|| if self.is_over { "cancelled" } else { "pending" }.into())
    }

    /// Missing pictures and icons are everywhere, and seldom what an agent is after.
    fn fault(&self) -> Option<String> {
        (self.request.kind != RequestKind::Other).then(|| Label::FailedRequest.line(self.summary()))
    }
}

impl Log {
    pub fn expect_own(&mut self, url: Option<&str>) {
        (self.own_url, self.own_ids) = (url.map(|url| clip(url, COMPARED_CHARS).into()), Vec::new());
    }

    /// Whether the text of an event names the request that tabwire itself has sent.
    pub fn is_about_own(&self, params: &str) -> bool {
        self.own_ids.iter().any(|id| params.contains(&format!("\"{id}\"")))
    }

    pub fn start(&mut self, request: Request) {
        if self.own_url.as_ref().is_some_and(|own| *own == clip(&request.url, COMPARED_CHARS)) {
            self.own_ids.truncate(KEPT_REQUESTS);
            self.own_ids.push(request.id.clone());
        }
        if self.own_ids.contains(&request.id) {
            return;
        }
        // A redirect continues under the same id.
        if let Some(redirected) = self.find(&request.id) {
            (redirected.is_over, redirected.status) = (true, Some(302));
        }
        if self.requests.len() == KEPT_REQUESTS {
            let oldest_over = self.requests.iter().position(|exchange| exchange.is_over);
            self.requests.remove(oldest_over.unwrap_or(0));
        }
        self.requests.push_back(Exchange {
            request,
            started: Instant::now(),
            status: None,
            is_over: false,
            failure: None,
        });
    }

    /// Gives a line for the agent if the request failed.
    pub fn respond(&mut self, id: &str, status: u16) -> Option<String> {
        let exchange = self.find(id)?;
        exchange.status = Some(status);
        exchange.fault().filter(|_| status >= 400)
    }

    /// Gives a line for the agent if the request failed.
    pub fn end(&mut self, id: &str, failure: Option<String>) -> Option<String> {
        let exchange = self.find(id)?;
        exchange.is_over = true;
        let failure = failure.filter(|_| exchange.status.is_none_or(|status| status < 400))?;
        // With no cause given, the page's own policy barred it. That is news only for what its scripts asked for.
        let is_barred = failure.is_empty() || failure.contains("BLOCKED_BY_CSP");
        exchange.failure = Some(if is_barred { "blocked".into() } else { failure });
        exchange.fault().filter(|_| !is_barred || exchange.request.kind == RequestKind::Data)
    }

    pub fn print(&mut self, level: String, text: String) {
        match self.messages.back_mut() {
            Some(last) if last.text == text && last.level == level => last.repeats += 1,
            _ => self.messages.push_back(Message { level, text, repeats: 1 }),
        }
        if self.messages.len() > KEPT_MESSAGES {
            self.messages.pop_front();
        }
    }

    fn find(&mut self, id: &str) -> Option<&mut Exchange> {
        self.requests.iter_mut().rfind(|exchange| exchange.request.id == id)
    }
}

impl Tab {
    /// The latest requests and console messages, oldest first.
    pub fn recent_log(&self, agent: &Agent) -> Vec<String> {
        if (self.holder().is_some() && !self.is_held_by(agent)) || agent.require_not_handed_over(self).is_err() {
            return Vec::new();
        }
        let Log { requests, messages, .. } = &self.activity.borrow().log;
        let requests = requests
            .iter()
            .skip(requests.len().saturating_sub(SHOWN))
            .map(|exchange| Label::Request.line(exchange.summary()));
        let messages =
            messages.iter().skip(messages.len().saturating_sub(SHOWN)).map(|Message { level, text, repeats }| {
                let times = if *repeats > 1 { format!(" ({repeats} times)") } else { String::new() };
                Label::Console.line(format!("{level} {}{times}", quote(text, 200)))
            });
        requests.chain(messages).collect()
    }
}
