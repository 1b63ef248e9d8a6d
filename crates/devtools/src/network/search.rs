//! Finding requests, and naming each on one line.

use super::exchanges::Exchange;
use crate::{
    call::Probe,
    console::NEW_PAGE,
    fields::{Pattern, choices, is_listed},
    report::{Folded, SERIES_HINT, choose, fit, fold_series, size, time},
};
use futures_util::{StreamExt, stream};
use std::{ops::RangeInclusive, time::Duration};
use tabwire_base::{
    Error, Result,
    site::origin_only,
    text::{counted, grouped, one_line, quote},
};
use url::Url;

/// How many bodies are asked for at once.
const PARALLEL_BODIES: usize = 8;

const ARRIVAL_LIMIT: Duration = Duration::from_secs(2);
/// A request that is slower or larger is never folded away.
const NOTABLE_MS: f64 = 1000.0;
const NOTABLE_BYTES: f64 = 500_000.0;

choices!(pub Place { Url, Headers, Body, All });

#[derive(Default)]
pub struct Filter {
    pub query: Option<(Pattern, Place)>,
    pub url: Option<Pattern>,
    pub method: Option<String>,
    pub statuses: Option<Vec<RangeInclusive<u16>>>,
    pub domain: Option<String>,
    pub kinds: Option<String>,
    pub slower: Option<f64>,
    pub failed: Option<bool>,
    pub since: f64,
    pub after: u64,
    pub before: Option<u64>,
    pub load: Option<u64>,
}

/// Reads `404`, `4xx` or `400-499`, or several with commas between them.
pub fn statuses(given: &str) -> Result<Vec<RangeInclusive<u16>>> {
    let range = |part: &str| {
        let part = part.trim().to_lowercase();
        let (low, high) = part.split_once('-').unwrap_or((&part, &part));
        Some(low.trim().replace('x', "0").parse().ok()?..=high.trim().replace('x', "9").parse().ok()?)
    };
    let wrong =
        || Error::bad_argument(format!("{} is no status", quote(given, 40)), "give one such as 404, 4xx or 400-599");
    given.split(',').map(range).collect::<Option<_>>().ok_or_else(wrong)
}

impl Filter {
    fn fits(&self, exchange: &Exchange) -> bool {
        let is_within = |domain: &String| {
            let url = Url::parse(&exchange.url).ok();
            url.as_ref()
                .and_then(Url::host_str)
                .is_some_and(|host| format!(".{host}").ends_with(&format!(".{}", domain.to_lowercase())))
        };
        exchange.number > self.after
            && exchange.started >= self.since
            && self.before.is_none_or(|before| exchange.number < before)
            && self.load.is_none_or(|load| exchange.load == load)
            && self.method.as_ref().is_none_or(|methods| is_listed(methods, &exchange.method))
            && self.kinds.as_ref().is_none_or(|kinds| is_listed(kinds, &exchange.kind))
            && self.statuses.as_ref().is_none_or(|ranges| {
                ranges.iter().any(|range| exchange.status.is_some_and(|status| range.contains(&status)))
            })
            && self.slower.is_none_or(|least| {
                exchange.duration.unwrap_or_else(|| crate::report::now() - exchange.started) >= least
            })
            && self.failed.is_none_or(|failed| exchange.has_failed() == failed)
            && self.domain.as_ref().is_none_or(is_within)
    }
}

impl Probe {
    /// Its address as far as the agent may know it. Unset if it may not know of the request at all.
    pub fn address_of(&self, exchange: &Exchange) -> Option<String> {
        let is_document = exchange.kind == "document";
        if !is_document && !self.sees(&exchange.sites) {
            return None;
        }
        // An allowed page knows where it sent a request, but not where that was sent on.
        let is_known = self.sees_url(&exchange.url) || (!is_document && exchange.redirected_from.is_none());
        Some(if is_known { self.agent.mask(&exchange.url) } else { origin_only(&exchange.url) })
    }

    /// Whether it may see the headers and bodies too.
    pub fn sees_all_of(&self, exchange: &Exchange) -> bool {
        self.sees_url(&exchange.url) && (exchange.kind == "document" || self.sees(&exchange.sites))
    }

    /// Masked, and without what tells of a page that is not allowed.
    pub fn shown_headers(&self, headers: &[(String, String)]) -> Vec<(String, String)> {
        let shown = |(name, value): &(String, String)| {
            let is_address = ["referer", "location"].iter().any(|known| name.eq_ignore_ascii_case(known));
            let is_closed = is_address && !self.sees_url(value);
            (name.clone(), if is_closed { origin_only(value) } else { self.veil.header(name, value) })
        };
        headers.iter().map(shown).collect()
    }

    /// The numbers of those that fit, but for a query in headers or bodies. Oldest first.
    pub fn requests(&self, filter: &Filter) -> Vec<u64> {
        let in_url = filter.query.as_ref().filter(|(_, place)| *place == Place::Url).map(|(query, _)| query);
        self.state(|state| {
            let fits = |exchange: &&Exchange| {
                filter.fits(exchange)
                    && self
                        .address_of(exchange)
                        .is_some_and(|url| in_url.into_iter().chain(&filter.url).all(|pattern| pattern.fits(&url)))
            };
            state.exchanges.all().filter(fits).map(|exchange| exchange.number).collect()
        })
    }

    pub fn exchange(&self, number: u64) -> Option<Exchange> {
        self.state(|state| state.exchanges.get(number).cloned())
    }

    /// A page goes on once it has the headers, so the rest of a fresh answer gets a moment to arrive.
    pub async fn whole_exchange(&self, number: u64) -> Option<Exchange> {
        let is_arriving =
            |exchange: &Exchange| exchange.status.is_some() && exchange.duration.is_none() && !exchange.is_stream();
        let has_arrived = || {
            self.state(|state| state.exchanges.get(number).is_none_or(|exchange| !is_arriving(exchange)).then_some(()))
        };
        self.until(ARRIVAL_LIMIT.saturating_sub(self.began.elapsed()), has_arrived).await;
        self.exchange(number)
    }

    /// What is masked is not searched, or a search could spell it out.
    pub async fn search(&self, filter: &Filter, numbers: Vec<u64>) -> Vec<u64> {
        let Some((query, place)) = filter.query.as_ref().filter(|(_, place)| *place != Place::Url) else {
            return numbers;
        };
        let check = |number| async move {
            let exchange = self.whole_exchange(number).await?;
            if *place == Place::All && query.fits(&self.address_of(&exchange)?) {
                return Some(number);
            }
            let exchange = Some(exchange).filter(|exchange| self.sees_all_of(exchange))?;
            let headers =
                [&exchange.request_headers, &exchange.response_headers].map(|headers| self.shown_headers(headers));
            if *place != Place::Body
                && headers.iter().flatten().any(|(name, value)| query.fits(&format!("{name}: {value}")))
            {
                return Some(number);
            }
            let exchange = Some(exchange).filter(|_| *place != Place::Headers)?;
            let bodies = [self.request_body(&exchange).await, self.response_body(&exchange).await];
            let bodies = bodies.iter().flatten().filter_map(|body| body.text());
            let mut texts = bodies.chain(exchange.messages.iter().map(|message| &*message.text));
            texts.any(|text| query.fits(&self.veiled(&exchange, text))).then_some(number)
        };
        let checks: Vec<_> = numbers.into_iter().map(check).collect();
        stream::iter(checks).buffered(PARALLEL_BODIES).collect::<Vec<_>>().await.into_iter().flatten().collect()
    }

    /// Such as `r7 POST /api/orders`.
    pub fn request_name(&self, exchange: &Exchange) -> Option<String> {
        let method =
            if exchange.method == "GET" { String::new() } else { format!("{} ", one_line(&exchange.method, 20)) };
        Some(format!("r{} {method}{}", exchange.number, self.addresses().short(&self.address_of(exchange)?)))
    }

    pub fn request_line(&self, exchange: &Exchange) -> Option<String> {
        let mut words = vec![self.request_name(exchange)?];
        words.extend(exchange.status.map(|status| status.to_string()));
        words.extend(
            exchange.failure.as_ref().filter(|_| self.sees_all_of(exchange)).map(|failure| one_line(failure, 120)),
        );
        words.extend((exchange.failure.is_some() && !self.sees_all_of(exchange)).then(|| "failed".into()));
        words.extend(
            (exchange.duration.is_none() && exchange.failure.is_none())
                .then(|| if exchange.is_stream() { "open" } else { "pending" }.into()),
        );
        words.extend((exchange.kind != "fetch").then(|| exchange.kind.clone()));
        words.extend(exchange.source.map(|source| format!("from {source}")));
        // Times and sizes are told where they could matter.
        words.extend(exchange.size.filter(|bytes| *bytes >= 10_000.0 && self.sees_all_of(exchange)).map(size));
        words.extend(exchange.duration.filter(|ms| *ms >= 100.0 && !exchange.is_stream()).map(time));
        words.extend(
            exchange.is_stream().then(|| counted(exchange.messages.len() + exchange.dropped_messages, "message")),
        );
        Some(words.join(" "))
    }

    pub fn list_requests(&self, numbers: &[u64], most: usize, folds: bool) -> String {
        self.state(|state| {
            let exchanges: Vec<_> = numbers.iter().filter_map(|number| state.exchanges.get(*number)).collect();
            let failed = exchanges.iter().filter(|exchange| exchange.has_failed()).count();
            let bytes = exchanges
                .iter()
                .filter(|exchange| self.sees_all_of(exchange))
                .filter_map(|exchange| exchange.size)
                .sum::<f64>()
                .abs();
            let mut lines =
                vec![format!("{}, {} failed, {}", counted(exchanges.len(), "request"), grouped(failed), size(bytes))];
            if state.exchanges.dropped > 0 {
                lines[0] += &format!("; {} older ones were dropped", grouped(state.exchanges.dropped));
            }
            let named = exchanges
                .into_iter()
                .filter_map(|exchange| Some((exchange, self.request_line(exchange)?, self.address_of(exchange)?)));
            let mut named = fold_series(named.collect(), |(exchange, _, url)| {
                let is_routine = !exchange.has_failed()
                    && exchange.duration.is_some_and(|ms| ms < NOTABLE_MS)
                    && exchange.size < Some(NOTABLE_BYTES);
                (folds && is_routine)
                    .then_some(((&exchange.method, exchange.status, exchange.source, exchange.load), url))
            });
            let chars = |line: &Folded<(&Exchange, String, String)>| {
                line.first.1.len() + line.rest.as_ref().map_or(2, |(_, last)| last.1.len() + 30)
            };
            if let left_out @ 1.. = choose(&mut named, most, |line| line.first.0.has_failed(), chars) {
                lines.push(format!(
                    "left out: {}, oldest first; narrow with query, type or before",
                    counted(left_out, "line")
                ));
            }
            let mut load = None;
            lines.extend(named.iter().any(|line| line.rest.is_some()).then(|| SERIES_HINT.into()));
            for Folded { first: (exchange, line, _), rest } in named {
                lines.extend(load.filter(|last| *last < exchange.load).map(|_| NEW_PAGE.into()));
                load = load.max(Some(exchange.load));
                let rest = rest.map(|(count, (_, last, _))| format!(", and {} more up to {last}", grouped(count)));
                lines.push(line + &rest.unwrap_or_default());
            }
            fit(lines, "go on with after")
        })
    }
}
