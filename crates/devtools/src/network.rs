//! `devtools_network`.

mod bodies;
mod detail;
mod exchanges;
mod har;
mod rules;
mod search;
mod throttle;

pub use bodies::BODIES;
pub use detail::connection_line;
pub use exchanges::{Body, Exchange, Exchanges, header};
pub use rules::{BODY_BYTES, Purpose, Rule, Rules};
pub use search::Filter;
pub use throttle::{Link, Preset};

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    fields::{Pattern, choices, duration, needed, number_of, within},
    ledger::{Reach, Setting},
    report::{listing, now},
    support::Feature,
};
use detail::{Changes, Part};
use schemars::JsonSchema;
use search::Place;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::HashSet, path::PathBuf, time::Duration};
use tabwire_base::{
    Error, Result,
    text::{counted, quote},
};
use tokio::time::Instant;

const WAIT_SECONDS: f64 = 30.0;
const CACHE_OFF: &str = "cache off";

choices!(Action { List, Get, Wait, Har, Clear, Resend, Mock, Block, Unblock, Rules, Remove, Throttle, Cache });

#[derive(Deserialize, JsonSchema)]
pub struct Network {
    action: Option<Action>,
    /// A request (r12) or a rule (n1)
    id: Option<String>,
    /// Text or /regex/
    query: Option<String>,
    /// Where query must fit; url by default
    #[serde(rename = "in")]
    place: Option<Place>,
    /// A part of the URL, or a glob. For resend, the new URL
    url: Option<String>,
    method: Option<String>,
    /// 404, 4xx or 400-599. For mock, the answer's
    status: Option<String>,
    domain: Option<String>,
    /// Such as document, script, fetch, xhr or websocket
    #[serde(rename = "type")]
    kind: Option<String>,
    /// At least this many ms
    slower: Option<f64>,
    failed: Option<bool>,
    /// Only the last so many seconds
    since: Option<f64>,
    /// Only those after this id
    after: Option<String>,
    /// Only those before this id
    before: Option<String>,
    limit: Option<usize>,
    /// For get
    part: Option<Part>,
    /// Where in a body or its messages to go on
    offset: Option<usize>,
    /// For mock and resend. There an empty value removes one
    #[serde(default)]
    headers: Map<String, Value>,
    body: Option<String>,
    /// A body with its content type
    json: Option<Value>,
    /// For throttle
    preset: Option<Preset>,
    /// For throttle, in ms
    latency: Option<f64>,
    /// For throttle, in kbit/s
    down: Option<f64>,
    /// For throttle, in kbit/s
    up: Option<f64>,
    /// For cache; false by default
    enabled: Option<bool>,
    /// For har
    path: Option<PathBuf>,
    /// How long to wait; 30 by default
    seconds: Option<f64>,
    tab: Option<String>,
}

impl Devtool for Network {
    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit(&self.tab, Feature::History).await?;
        visit.hold_bodies().await;
        if self.action.is_some_and(|action| action != Action::List) || self.id.is_some() || self.place.is_some() {
            visit.learn_cookies().await;
        }
        let named = self.id.as_deref().or(self.url.as_deref());
        match self.action.unwrap_or(if self.id.is_some() { Action::Get } else { Action::List }) {
            Action::List => {
                let (most, folds) = (self.limit.unwrap_or(usize::MAX), self.query.is_none() && self.url.is_none());
                Ok(visit.list_requests(&self.found(&visit).await?, most, folds))
            }
            Action::Get => {
                let exchange = visit.cleared_exchange(number_of(needed("id", &self.id)?, 'r')?).await?;
                visit.hear_browser().await;
                Ok(visit.detail(&exchange, self.part.unwrap_or_default(), self.offset.unwrap_or(0)).await)
            }
            Action::Wait => self.wait(&mut visit).await,
            Action::Har => {
                visit.agent.clear_path(self.path.as_deref())?;
                visit.save_har(self.found(&visit).await?, self.path.as_deref()).await
            }
            Action::Clear => {
                Ok(format!("cleared {}", counted(visit.state(|state| state.exchanges.clear()), "request")))
            }
            Action::Resend => {
                let exchange = visit.cleared_exchange(number_of(needed("id", &self.id)?, 'r')?).await?;
                let own = visit.frames().into_iter().find(|frame| Some(&frame.id) == exchange.frame.as_ref());
                visit.document = own.map_or(visit.document, |frame| frame.document);
                let (headers, body) = self.content()?;
                visit
                    .resend(
                        &exchange,
                        Changes { method: self.method.as_deref(), url: self.url.as_deref(), headers, body },
                    )
                    .await
            }
            Action::Mock => visit.add_rule(self.rule(Purpose::Mock)?).await,
            Action::Block => visit.add_rule(self.rule(Purpose::Block)?).await,
            Action::Unblock => visit.remove_rules(&[Purpose::Block], named).await,
            Action::Remove => visit.remove_rules(&[Purpose::Mock, Purpose::Block], named).await,
            Action::Rules => Ok(listing("rule", visit.state(|state| state.rules.lines(|_| true)), "remove some")),
            Action::Throttle => {
                let link = Link { preset: self.preset, latency: self.latency, down: self.down, up: self.up };
                needed(
                    "preset, latency, down or up",
                    &self.preset.map(drop).or(self.latency.or(self.down).or(self.up).map(drop)),
                )?;
                visit.throttle(&link).await
            }
            Action::Cache if self.enabled == Some(true) => {
                visit.unset(|key| key == CACHE_OFF);
                visit.renew_cache().await.map(|()| "the cache is on, except while there are rules".into())
            }
            Action::Cache => {
                visit.ensure(Setting::new(CACHE_OFF, Reach::Tab).label("the cache is off")).await?;
                visit.renew_cache().await.map(|()| "the cache is off".into())
            }
        }
    }
}

impl Network {
    fn filter(&self) -> Result<Filter> {
        let number = |id: &Option<String>| id.as_deref().map(|id| number_of(id, 'r')).transpose();
        Ok(Filter {
            query: self
                .query
                .as_deref()
                .map(Pattern::text)
                .transpose()?
                .map(|query| (query, self.place.unwrap_or_default())),
            url: self.url.as_deref().map(Pattern::glob).transpose()?,
            method: self.method.clone(),
            statuses: self.status.as_deref().map(search::statuses).transpose()?,
            domain: self.domain.clone(),
            kinds: self.kind.clone(),
            slower: self.slower,
            failed: self.failed,
            since: self.since.map_or(0.0, |seconds| now() - seconds * 1000.0),
            after: number(&self.after)?.unwrap_or(0),
            before: number(&self.before)?,
            load: None,
        })
    }

    async fn found(&self, probe: &Probe) -> Result<Vec<u64>> {
        let filter = self.filter()?;
        Ok(probe.search(&filter, probe.requests(&filter)).await)
    }

    /// Without `after` or `since`, only a request that ends from now on counts.
    async fn wait(&self, visit: &mut Visit) -> Result<String> {
        let (filter, limit, began) = (self.filter()?, duration(self.seconds, WAIT_SECONDS)?, Instant::now());
        let ended = |probe: &Probe, checked: &HashSet<u64>| {
            let mut numbers = probe.requests(&filter);
            let is_over = |exchange: &Exchange| {
                exchange.duration.is_some() || (exchange.is_stream() && exchange.status.is_some())
            };
            probe.state(|state| {
                numbers.retain(|number| !checked.contains(number) && state.exchanges.get(*number).is_some_and(is_over))
            });
            numbers
        };
        let mut checked = HashSet::new();
        if self.after.is_none() && self.since.is_none() {
            checked.extend(ended(visit, &checked));
        }
        loop {
            let fresh = |probe: &Probe| Some(ended(probe, &checked)).filter(|fresh| !fresh.is_empty());
            let fresh = visit.wait_since(began, "such request", limit, fresh).await?;
            checked.extend(&fresh);
            let found = visit.search(&filter, fresh).await;
            if let Some(line) = found.first().and_then(|number| visit.request_line(&visit.exchange(*number)?)) {
                return Ok(line);
            }
        }
    }

    fn content(&self) -> Result<(exchanges::Headers, Option<String>)> {
        let mut headers = rules::checked_headers(&self.headers)?;
        let json = match (&self.json, &self.body) {
            (Some(_), Some(_)) => return Err(Error::bad_argument("both body and json are given", "give one")),
            (Some(Value::String(text)), _) => Some(serde_json::from_str(text).unwrap_or_else(|_| Value::from(&**text))),
            (json, _) => json.clone(),
        };
        if json.is_some() && header(&headers, "content-type").is_none() {
            headers.push(("content-type".into(), "application/json".into()));
        }
        Ok((headers, json.map(|json| json.to_string()).or(self.body.clone())))
    }

    fn rule(&self, purpose: Purpose) -> Result<Rule> {
        let (mut headers, body) = self.content()?;
        let (status, body) = (self.status.as_deref().unwrap_or("200").trim(), body.unwrap_or_default());
        let wrong = |_| Error::bad_argument(format!("{} is no status", quote(status, 40)), "give one such as 500");
        if header(&headers, "content-type").is_none() {
            let is_json = body.trim_start().starts_with(['{', '[']) && serde_json::from_str::<Value>(&body).is_ok();
            let by_name = self
                .url
                .as_ref()
                .and_then(|url| mime_guess::from_path(url).first_raw())
                .filter(|kind| kind.starts_with("text/"));
            let by_start = if body.trim_start().starts_with('<') { "text/html" } else { "text/plain" };
            headers.push((
                "content-type".into(),
                format!("{}; charset=utf-8", if is_json { "application/json" } else { by_name.unwrap_or(by_start) }),
            ));
        }
        let status = within("status", status.parse().map_err(wrong)?, 200..=599)?;
        Ok(Rule {
            purpose,
            glob: needed("url", &self.url)?.clone(),
            method: self.method.clone(),
            status,
            headers,
            body: body.into(),
        })
    }
}
