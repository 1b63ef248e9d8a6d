//! One call: gather the secrets, fill the request in, send it by the tool's route, and mask what comes back.

use super::{
    direct,
    folder::Found,
    mask::{Veil, decoded},
    plan::Plan,
    render::{Values, as_text},
    reply,
    spec::{Route, origin_of, site_of},
    template::{Filter, Secret, Store},
};
use crate::{Call, Runner, SiteTool};
use async_trait::async_trait;
use serde_json::{Map, Value};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};
use tabwire_base::{Code, Error, Result, home::Home, link::Output, mask::MASK, text::clip, vault::Vault};
use tabwire_engine::{Agent, Incoming, Outgoing, Stores, defuse_lines};
use url::Url;

/// With this argument, the reply starts with the request. No parameter can have its name.
pub const EXPLAIN: &str = "_explain";
const DESCRIPTION_CHARS: usize = 2000;
const EXPLAINED_CHARS: usize = 2000;

struct HttpTool {
    plan: Plan,
    defaults: Map<String, Value>,
    vault: Vault,
}

pub fn offer(Found { name, plan, schema, .. }: Found, home: &Home) -> SiteTool {
    let properties = schema.as_json()["properties"].as_object().into_iter().flatten();
    let defaults = properties.filter_map(|(name, one)| Some((name.clone(), one.get("default")?.clone()))).collect();
    let description = match plan.spec.description.trim() {
        "" => format!("Send a {} request to {}.", plan.method, origin_of(&plan.origin)),
        given => clip(given, DESCRIPTION_CHARS).into(),
    };
    SiteTool {
        name: name.into(),
        description,
        schema,
        is_read_only: plan.spec.read_only.unwrap_or(plan.is_lookup()),
        is_approved: true,
        listing: Default::default(),
        time_limit: plan.limit,
        runner: Arc::new(HttpTool { plan, defaults, vault: Vault::of(home) }),
    }
}

#[async_trait]
impl Runner for HttpTool {
    async fn run(&self, Call { agent, args, .. }: Call) -> Result<Output> {
        let mut arguments = self.defaults.clone();
        arguments.extend(args.as_object().cloned().unwrap_or_default());
        let is_explained = arguments.shift_remove(EXPLAIN).is_some();
        // Bad arguments fail here, before any tab opens.
        let blanks = self.plan.secrets.iter().map(|secret| (secret.spelling.clone(), MASK.into())).collect();
        let outline = Values { arguments: &arguments, secrets: &blanks }.request(&self.plan)?;
        agent.require_reachable(&outline.url)?;

        let mut exchange = Exchange { tool: self, agent: &agent, secrets: HashMap::new(), veil: Veil::default() };
        let outcome = exchange.make(&arguments, &outline.url).await;
        let mask = exchange.veil.mask();
        let told = outcome
            .and_then(|(asked, answer)| reply::describe(&self.plan, &asked, &answer, &mask))
            .map_err(|error| mask.error(error));
        let request = if is_explained { mask.text(&explain(&outline)) } else { String::new() };
        match told {
            Ok(text) => Ok((request + &text).into()),
            Err(error) if is_explained => Err(error.noting(format!("the request was:\n{}", request.trim_end()))),
            Err(error) => Err(error),
        }
    }
}

fn explain(Outgoing { method, url, headers, body }: &Outgoing) -> String {
    let headers = headers.iter().map(|(name, value)| format!("{name}: {value}"));
    let start = format!("{method} {url}");
    let text = [start].into_iter().chain(headers).chain(body.clone()).collect::<Vec<_>>().join("\n");
    let text = defuse_lines(&clip(&text.replace("%2A%2A%2A", MASK), EXPLAINED_CHARS));
    text.lines().map(|line| format!("> {line}\n")).collect()
}

struct Exchange<'a> {
    tool: &'a HttpTool,
    agent: &'a Arc<Agent>,
    secrets: HashMap<String, String>,
    veil: Veil,
}

impl Exchange<'_> {
    /// Gives the address that was asked, and the answer.
    async fn make(&mut self, arguments: &Map<String, Value>, outline: &Url) -> Result<(Url, Incoming)> {
        let (plan, agent) = (&self.tool.plan, self.agent);
        for secret in plan.secrets.iter().filter(|secret| !secret.store.is_in_browser()) {
            self.take(secret, &Stores::default())?;
        }
        // One turn at a time, so that two calls cannot wait for each other.
        for secret in &plan.secrets {
            let home = plan.home_of(secret);
            let is_read_later = plan.route == Route::Tab && home.origin() == plan.page.origin();
            if !is_read_later && !self.secrets.contains_key(&secret.spelling) {
                let stores = agent.turn_at(home, plan.limit).await?.stores(&beside(home, outline)).await?;
                self.take_all(home, &stores)?;
            }
        }
        let (turn, cookie_url) = match plan.route {
            Route::Direct => (None, outline.clone()),
            Route::Tab => (Some(agent.turn_at(&plan.page, plan.limit).await?), beside(&plan.page, outline)),
            Route::Navigate => {
                let turn = agent.visit(outline, plan.limit).await?;
                let answer = turn.as_answer().await?;
                self.veil.hide_cookies(&turn.cookies(&answer.url).await?);
                return Ok((outline.clone(), answer));
            }
        };
        if let Some(turn) = &turn {
            self.take_all(&plan.page, &turn.stores(&cookie_url).await?)?;
        }
        let request = Values { arguments, secrets: &self.secrets }.request(plan)?;
        let sending = async {
            match &turn {
                Some(turn) => {
                    let has_cookies = plan.spec.cookies != Some(false);
                    turn.request(&plan.page, &request, !plan.secrets.is_empty(), has_cookies).await
                }
                None => direct::send(plan, agent, request.clone()).await,
            }
        };
        let answer = tokio::time::timeout(plan.limit, sending).await.map_err(|_| {
            let what = format!("{} gave no answer in {} s", origin_of(&plan.origin), plan.limit.as_secs());
            Error::new(Code::Timeout, what, "check what took effect before you try again")
        })??;
        // The answer may have set new ones, and another host has its own.
        if let Some(turn) = &turn {
            for url in [&cookie_url, &request.url, &answer.url].into_iter().collect::<HashSet<_>>() {
                self.veil.hide_cookies(&turn.cookies(url).await.unwrap_or_default());
            }
        }
        Ok((request.url, answer))
    }

    fn take_all(&mut self, home: &Url, stores: &Stores) -> Result<()> {
        let plan = &self.tool.plan;
        self.veil.hide_cookies(&stores.cookies);
        let is_here = |secret: &&Secret| secret.store.is_in_browser() && plan.home_of(secret).origin() == home.origin();
        plan.secrets.iter().filter(is_here).try_for_each(|secret| self.take(secret, stores))
    }

    fn take(&mut self, secret: &Secret, stores: &Stores) -> Result<()> {
        let home = self.tool.plan.home_of(secret);
        let find = |entries: &[(String, String)]| {
            entries.iter().find(|(key, _)| *key == secret.key).map(|(_, value)| value.clone())
        };
        let stored = match secret.store {
            Store::Cookie if secret.key == "*" => Some(
                stores.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; "),
            ),
            Store::Cookie => find(&stores.cookies),
            Store::Local => find(&stores.local),
            Store::Session => find(&stores.session),
            Store::Page => find(&stores.page),
            Store::Environment => std::env::var(&secret.key).ok(),
            Store::Vault => self.tool.vault.get(home, &secret.key)?,
        };
        let value = stored.and_then(|stored| secret.filters.iter().try_fold(stored, filtered));
        let value = value.filter(|value| !value.is_empty()).ok_or_else(|| missing(secret, home))?;
        self.veil.hide(&value);
        self.agent.remember_secret(&value);
        self.secrets.insert(secret.spelling.clone(), value);
        Ok(())
    }
}

/// Cookies are asked for at a tab's own origin, but for the path that the request has.
fn beside(page: &Url, request: &Url) -> Url {
    let mut url = page.clone();
    if site_of(page) == site_of(request) {
        url.set_path(request.path());
    }
    url
}

fn filtered(value: String, filter: &Filter) -> Option<String> {
    match filter {
        Filter::Decode => Some(decoded(&value)),
        Filter::Pick(path) => {
            path.query(&serde_json::from_str(&value).ok()?).first().filter(|found| !found.is_null()).map(as_text)
        }
    }
}

fn missing(secret: &Secret, home: &Url) -> Error {
    let (spelling, key, origin) = (&secret.spelling, &secret.key, origin_of(home));
    let (place, next) = match secret.store {
        Store::Environment => (
            "in the daemon's environment".into(),
            format!("have the user run `tabwire stop`, and start it again with {key} set"),
        ),
        Store::Vault => {
            (format!("for {}", site_of(home)), format!("have the user run `tabwire secret set {origin} {key}`"))
        }
        _ => (format!("at {origin}"), "open that site with browser_navigate, sign in, and repeat the call".into()),
    };
    Error::new(Code::NotFound, format!("{spelling} has no value {place}, so nothing was sent"), next)
}
