//! All about one request, and sending it again.

use super::exchanges::{Body, Exchange, Headers, header};
use crate::{
    call::{Probe, Visit},
    console,
    fields::{Lenient, choices},
    page,
    report::{choose, date, fit, size, time},
};
use serde_json::{Value, json};
use std::time::Duration;
use tabwire_base::{
    Code, Error, Result,
    mask::names_credential,
    text::{counted, grouped, one_line, quote, short_url},
};
use tabwire_engine::{Need, defuse_lines};
use url::Url;

const PAGE_CHARS: usize = 20_000;
const PREVIEW_CHARS: usize = 1200;
/// The browser may tell of a request's end after the page has had the answer.
const ENDING: Duration = Duration::from_secs(2);
/// These say little about a failure, and are left to `part=headers`.
const ROUTINE_HEADERS: [&str; 10] = [
    "accept",
    "accept-encoding",
    "accept-language",
    "connection",
    "date",
    "host",
    "keep-alive",
    "transfer-encoding",
    "user-agent",
    "upgrade-insecure-requests",
];

choices!(pub Part { Summary, Headers, Body, RequestBody, Messages });

/// What a request is sent again with.
pub struct Changes<'a> {
    pub method: Option<&'a str>,
    pub url: Option<&'a str>,
    pub headers: Headers,
    pub body: Option<String>,
}

impl Visit {
    /// Asks the user for its site if need be.
    pub async fn cleared_exchange(&self, number: u64) -> Result<Exchange> {
        let missing = || Error::new(Code::NotFound, format!("r{number} is not kept"), "list the requests");
        let exchange = self
            .whole_exchange(number)
            .await
            .filter(|exchange| self.address_of(exchange).is_some())
            .ok_or_else(missing)?;
        self.obtain_url(&exchange.url, Need::Use).await.map(|()| exchange)
    }

    pub async fn resend(&self, exchange: &Exchange, changes: Changes<'_>) -> Result<String> {
        let original = Url::parse(&exchange.url).map_err(Error::internal)?;
        let url = original.join(changes.url.unwrap_or_default()).ok().filter(|url| url.scheme().starts_with("http"));
        let url =
            url.ok_or_else(|| Error::bad_argument("only http and https requests can be sent", "give such a url"))?;
        self.agent.require_loadable(&self.tab, &url)?;
        self.obtain_scripts().await?;
        self.obtain_url(url.as_str(), Need::Use).await?;
        let is_elsewhere = url.origin() != original.origin();
        let is_replaced = |name: &str| header(&changes.headers, name).is_some() || name.starts_with(':');
        let kept = exchange
            .request_headers
            .iter()
            .filter(|(name, _)| !(is_replaced(name) || (is_elsewhere && names_credential(name))));
        let headers: Vec<_> = kept.chain(changes.headers.iter().filter(|(_, value)| !value.is_empty())).collect();
        let method = changes.method.unwrap_or(&exchange.method).to_uppercase();
        let body = match (changes.body, self.request_body(exchange).await) {
            (None, _) if !exchange.has_post || method == "GET" || method == "HEAD" => None,
            (Some(body), _) => Some(body),
            (None, Some(Body::Text(body)))
                if !is_elsewhere && !body.contains(['\0', '\u{fffd}']) && !body.contains("; filename=\"") =>
            {
                Some(body.to_string())
            }
            (None, _) => {
                let why =
                    if is_elsewhere { "is not sent to another origin" } else { "is not kept in full, or is no text" };
                return Err(Error::bad_argument(format!("the body of r{} {why}", exchange.number), "give body"));
            }
        };
        let before = self.state(|state| state.exchanges.last);
        let given = json!({ "url": url.as_str(), "options": { "method": method, "headers": headers, "body": body } });
        self.run::<Value>(&self.document, page::NETWORK, "send", given)
            .await
            .map_err(|error| error.noting("the request may have been sent"))?;
        let sent = || {
            self.state(|state| {
                let is_it = |sent: &&Exchange| {
                    sent.number > before && sent.url == url.as_str() && sent.method.eq_ignore_ascii_case(&method)
                };
                let first = state.exchanges.all().find(is_it);
                let last = std::iter::successors(first, |hop| state.exchanges.get(hop.redirected_to?)).last()?;
                last.duration.map(|_| last.number)
            })
        };
        let unseen = || {
            Error::new(
                Code::RequestFailed,
                "the browser told of no such request; the page's rules may bar it",
                "see devtools_console",
            )
        };
        let sent = self.cleared_exchange(self.until(ENDING, sent).await.ok_or_else(unseen)?).await;
        Ok(self.detail(&sent.map_err(|error| error.noting("the request was sent"))?, Part::Summary, 0).await)
    }
}

impl Probe {
    pub async fn detail(&self, exchange: &Exchange, part: Part, offset: usize) -> String {
        let lead = self.request_line(exchange).unwrap_or_default();
        let paged = |body: Option<Body>| format!("{lead}\n{}", self.body_text(exchange, body, offset, PAGE_CHARS, ""));
        match part {
            Part::Body => paged(self.response_body(exchange).await),
            Part::RequestBody if !exchange.has_post => format!("{lead}\nit sent no body"),
            Part::RequestBody => paged(self.request_body(exchange).await),
            Part::Headers => fit([lead].into_iter().chain(self.header_lines(exchange, |_| true)), ""),
            Part::Messages => fit([lead].into_iter().chain(self.message_lines(exchange, offset)), "go on with offset"),
            Part::Summary => {
                let mut lines = vec![lead];
                lines.extend(self.facts(exchange).await);
                let is_telling = |name: &str| {
                    !ROUTINE_HEADERS.contains(&name) && !name.starts_with("sec-") && !name.starts_with(':')
                };
                let headers = self.header_lines(exchange, is_telling);
                if exchange.has_post {
                    let body = self.body_text(
                        exchange,
                        self.request_body(exchange).await,
                        0,
                        PREVIEW_CHARS / 2,
                        "part=request_body ",
                    );
                    lines.push(format!("request body:\n{body}"));
                }
                if exchange.is_stream() {
                    lines.extend(self.message_lines(
                        exchange,
                        (exchange.messages.len() + exchange.dropped_messages).saturating_sub(10),
                    ));
                } else if exchange.status.is_some() && exchange.redirected_to.is_none() && exchange.failure.is_none() {
                    let body =
                        self.body_text(exchange, self.response_body(exchange).await, 0, PREVIEW_CHARS, "part=body ");
                    lines.push(format!("response body:\n{body}"));
                }
                fit(lines.into_iter().chain(headers), "ask for one part")
            }
        }
    }

    async fn facts(&self, exchange: &Exchange) -> Vec<String> {
        let mut lines = Vec::new();
        if exchange.has_failed() {
            let filter =
                console::Filter { level: console::Level::Error, load: Some(exchange.load), ..Default::default() };
            let about = |message: &console::Message| {
                message.kind == console::Kind::Browser && message.text.contains(&exchange.url)
            };
            let said = self.messages(&filter).into_iter().rfind(about);
            lines.extend(said.map(|message| format!("the browser says {}", quote(&self.text_of(&message), 600))));
        }
        let url = self.address_of(exchange).unwrap_or_default();
        let transport = [&*exchange.protocol, &exchange.remote].map(|word| one_line(word, 50)).join(" ");
        lines.push(format!("{} {} {}", short_url(&url), date(exchange.started), transport.trim()).trim_end().into());
        if self.sees(&exchange.sites) {
            let mut frames = Vec::new();
            for spot in exchange.stack.iter().take(3) {
                frames.push(self.frame_line(spot, exchange.load).await);
            }
            let origin = if frames.is_empty() { one_line(&exchange.initiator, 20) } else { frames.join(" < ") };
            lines.extend((!origin.is_empty() && origin != "other").then(|| format!("started by {origin}")));
        }
        let hop = |number: Option<u64>| self.request_line(&self.exchange(number?)?);
        lines.extend(hop(exchange.redirected_from).map(|line| format!("redirected from {line}")));
        lines.extend(hop(exchange.redirected_to).map(|line| format!("redirected to {line}")));
        if let (Some(phases), Some(total)) = (exchange.phases, exchange.duration) {
            let named = [
                ("queued", phases.blocked),
                ("dns", phases.dns),
                ("connect", phases.connect),
                ("tls", phases.ssl),
                ("send", phases.send),
                ("wait", phases.wait),
                ("receive", phases.receive(total)),
            ];
            let spent: Vec<_> =
                named.iter().filter(|(_, ms)| *ms >= 0.05).map(|(name, ms)| format!("{name} {}", time(*ms))).collect();
            lines.push(format!("{} in {}: {}", size(exchange.size.unwrap_or_default()), time(total), spent.join(", ")));
        }
        lines.extend(connection_line(&exchange.security));
        lines.extend(
            exchange.blocked_cookies.iter().map(|cookie| format!("cookie not stored: {}", one_line(cookie, 200))),
        );
        lines
    }

    fn header_lines(&self, exchange: &Exchange, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let sides = [("request", &exchange.request_headers), ("response", &exchange.response_headers)];
        let lines = sides.into_iter().filter(|(_, headers)| !headers.is_empty()).flat_map(|(side, headers)| {
            let shown = self.shown_headers(headers).into_iter().filter(|(name, _)| is_wanted(&name.to_lowercase()));
            let lines: Vec<_> =
                shown.map(|(name, value)| format!("  {}", one_line(&format!("{name}: {value}"), 600))).collect();
            [format!("{side} headers:")].into_iter().chain(lines)
        });
        lines.collect()
    }

    fn message_lines(&self, exchange: &Exchange, offset: usize) -> Vec<String> {
        let numbered = (exchange.dropped_messages..).zip(&exchange.messages).filter(|(at, _)| *at >= offset);
        let mut lines: Vec<_> = numbered
            .map(|(at, message)| {
                let (elapsed, text) =
                    (time(message.time - exchange.started), quote(&self.veiled(exchange, &message.text), 1000));
                format!("{at} +{elapsed} {} {text}", one_line(&message.label, 40))
            })
            .collect();
        let unshown = if offset == 0 { choose(&mut lines, usize::MAX, |_| false, String::len) } else { 0 };
        let lost = (exchange.dropped_messages > 0)
            .then(|| format!("{} were dropped", counted(exchange.dropped_messages, "older message")));
        lost.into_iter()
            .chain((unshown > 0).then(|| format!("left out: {}; give offset", counted(unshown, "older line"))))
            .chain(lines)
            .collect()
    }

    fn body_text(&self, exchange: &Exchange, body: Option<Body>, offset: usize, chars: usize, part: &str) -> String {
        let text = match body {
            Some(Body::Text(text)) if text.is_empty() => return "(empty)".into(),
            Some(Body::Text(text)) => self.veiled(exchange, &text),
            Some(Body::Binary(length)) => return format!("({} that are no text; browser_download saves them)", counted(length, "byte")),
            None if exchange.duration.is_none() => return "(it has not arrived in full)".into(),
            None => return "(not kept: it was large, or came earlier; devtools_session with bodies=true keeps those to come)".into(),
        };
        let (total, shown): (_, String) = (text.chars().count(), text.chars().skip(offset).take(chars).collect());
        let end = offset.saturating_add(chars);
        let rest = if end < total {
            format!("\nleft out: {} characters; go on with {part}offset={end}", grouped(total - end))
        } else {
            String::new()
        };
        defuse_lines(&shown) + &rest
    }
}

/// From the details of a secure connection.
pub fn connection_line(security: &Value) -> Option<String> {
    let text = |name: &str| one_line(security[name].text(), 80);
    let until = date(security["validTo"].as_f64()? * 1000.0);
    let suite = [text("protocol"), text("keyExchangeGroup"), text("cipher")].join(" ");
    Some(format!(
        "{suite}; certificate of {} by {}, valid until {}",
        quote(&text("subjectName"), 80),
        quote(&text("issuer"), 80),
        &until[..10]
    ))
}
