//! Mocks, blocks and overrides: rules that answer requests in the network's place.

use super::exchanges::{Exchanges, Headers, header, headers_of};
use crate::{
    call::{Probe, Visit},
    fields::{Lenient, Pattern, is_listed},
    ledger::{Reach, Setting},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    site::Site,
    text::{counted, quote},
};
use tabwire_driver::Session;
use tabwire_engine::{Heard, Need, Tab};

const INTERCEPT: &str = "intercept";
const MOST_RULES: usize = 100;
pub const BODY_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Purpose {
    Mock,
    Block,
    Override,
}

pub struct Rule {
    pub purpose: Purpose,
    pub glob: String,
    pub method: Option<String>,
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

struct Standing {
    number: u64,
    rule: Rule,
    pattern: Pattern,
    hits: usize,
    /// Requests that it left alone, for lack of leave.
    misses: usize,
}

#[derive(Default)]
pub struct Rules {
    /// The newest comes last, and wins.
    standing: Vec<Standing>,
    last: u64,
}

impl Standing {
    fn line(&self) -> String {
        let Self { number, rule: Rule { purpose, glob, method, status, body, .. }, hits, misses, .. } = self;
        let method =
            method.as_ref().map(|method| format!("{} ", quote(method, 20).trim_matches('"'))).unwrap_or_default();
        let answer = if *purpose == Purpose::Block {
            String::new()
        } else {
            format!(" with {status} and {}", counted(body.len(), "byte"))
        };
        let missed = if *misses > 0 {
            format!(", and not on {} of sites without leave", counted(*misses, "request"))
        } else {
            String::new()
        };
        format!("n{number} {purpose} {method}{}{answer}, used {}{missed}", quote(glob, 200), counted(*hits, "time"))
    }
}

impl Rules {
    pub fn clear(&mut self) {
        self.standing.clear();
    }

    pub fn lines(&self, is_meant: impl Fn(Purpose) -> bool) -> Vec<String> {
        self.standing.iter().filter(|standing| is_meant(standing.rule.purpose)).map(Standing::line).collect()
    }

    /// True if the request has been answered. In BiDi, the driver lets the others go on.
    pub fn answer(
        &mut self,
        heard: &Heard,
        params: &Value,
        tab: &Tab,
        session: &Session,
        exchanges: &mut Exchanges,
    ) -> bool {
        let (request, is_cdp) = (&params["request"], params["requestId"].is_string());
        let (url, headers) = (request["url"].text(), headers_of(&request["headers"]));
        let asked_method = header(&headers, "access-control-request-method").filter(|_| request["method"] == "OPTIONS");
        let method = asked_method.unwrap_or(request["method"].text());
        let agent = tab.holder();
        // Counting the hits of a rule must not spell out what is masked.
        let shown_url = agent.as_ref().map(|agent| agent.mask(url)).unwrap_or_default();
        let fits = |standing: &&mut Standing| {
            standing.pattern.fits(&shown_url) && standing.rule.method.as_ref().is_none_or(|own| is_listed(own, method))
        };
        let is_within_lists = || {
            agent.as_ref().zip(url.parse().ok()).is_some_and(|(agent, url)| agent.require_loadable(tab, &url).is_ok())
        };
        let found = self.standing.iter_mut().rfind(fits).filter(|_| is_within_lists()).and_then(|standing| {
            let is_allowed = may_answer(tab, heard, params, standing.rule.purpose);
            standing.misses += usize::from(is_allowed == Some(false));
            standing.hits += usize::from(is_allowed == Some(true) && asked_method.is_none());
            (is_allowed == Some(true)).then_some(&standing.rule)
        });
        let mut answer =
            if is_cdp { json!({ "requestId": params["requestId"] }) } else { json!({ "request": request["request"] }) };
        let method = match found {
            None if is_cdp => "Fetch.continueRequest",
            None => return false,
            Some(Rule { purpose: Purpose::Block, .. }) if !is_cdp => "network.failRequest",
            Some(Rule { purpose: Purpose::Block, .. }) => {
                answer["errorReason"] = "BlockedByClient".into();
                "Fetch.failRequest"
            }
            Some(rule) => {
                exchanges.mark_mocked(params["networkId"].as_str().unwrap_or(request["request"].text()));
                let (status, body) = if asked_method.is_some() {
                    (204, String::new())
                } else {
                    (rule.status, BASE64_STANDARD.encode(&rule.body))
                };
                let spell = |(name, value): (String, String)| match is_cdp {
                    true => json!({ "name": name, "value": value }),
                    false => json!({ "name": name, "value": { "type": "string", "value": value } }),
                };
                let headers: Value = with_cors(&rule.headers, &headers).into_iter().map(spell).collect();
                if is_cdp {
                    (answer["responseCode"], answer["responseHeaders"], answer["body"]) =
                        (status.into(), headers, body.into());
                    // Without one, the browser refuses a status that it has no name for.
                    answer["responsePhrase"] = "Mocked".into();
                    "Fetch.fulfillRequest"
                } else {
                    (answer["statusCode"], answer["headers"]) = (status.into(), headers);
                    answer["body"] = json!({ "type": "base64", "value": body });
                    "network.provideResponse"
                }
            }
        };
        session.tell(method, answer);
        true
    }
}

/// An answer is code in the page that takes it. Unset if the agent may not even know of the request.
fn may_answer(tab: &Tab, heard: &Heard, params: &Value, purpose: Purpose) -> Option<bool> {
    let agent = tab.holder()?;
    let has = |sites: &[Site], need| sites.iter().all(|site| agent.has_leave(tab, site, need));
    let own = Site::of(params["request"]["url"].text());
    let need = if purpose == Purpose::Block { Need::Use } else { Need::Scripts };
    if params["resourceType"] == "Document" {
        return has(own.as_slice(), Need::Use).then(|| has(own.as_slice(), need));
    }
    let frame = tab.frames().into_iter().find(|frame| params["frameId"] == *frame.id);
    let sites = frame.as_ref().map_or(&heard.sites, |frame| &frame.sites);
    has(sites, Need::Use).then(|| has(sites, need) && (purpose == Purpose::Block || has(own.as_slice(), Need::Use)))
}

/// A page can read a mock of another origin, unless the mock has its own word on that.
fn with_cors(own: &Headers, asked: &Headers) -> Headers {
    let mirrored = [
        ("access-control-allow-origin", header(asked, "origin")),
        ("access-control-allow-credentials", header(asked, "origin").map(|_| "true")),
        ("access-control-allow-methods", header(asked, "access-control-request-method")),
        ("access-control-allow-headers", header(asked, "access-control-request-headers")),
        ("cache-control", Some("no-store")),
    ];
    let added = mirrored.into_iter().filter(|(name, _)| header(own, name).is_none());
    own.iter().cloned().chain(added.filter_map(|(name, value)| Some((name.into(), value?.into())))).collect()
}

/// As an agent gives them. A line break would let one header pass for two.
pub fn checked_headers(given: &serde_json::Map<String, Value>) -> Result<Headers> {
    let check = |(name, value): (&String, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
        if !is_name || value.contains(char::is_control) {
            return Err(Error::bad_argument(
                format!("the header {} is malformed", quote(name, 60)),
                "give a plain name and one line",
            ));
        }
        Ok((name.clone(), value))
    };
    given.iter().map(check).collect()
}

impl Visit {
    /// It replaces one with the same purpose, glob and method.
    pub async fn add_rule(&self, rule: Rule) -> Result<String> {
        let pattern = Pattern::glob(&rule.glob)?;
        let is_full = self.state(|state| {
            let standing = &state.rules.standing;
            standing.len() >= MOST_RULES
                || standing.iter().map(|one| one.rule.body.len()).sum::<usize>() + rule.body.len() > 4 * BODY_BYTES
        });
        if is_full || rule.body.len() > BODY_BYTES {
            let what = format!("a tab takes {MOST_RULES} rules, with bodies of up to 8 MB each and 32 MB together");
            return Err(Error::new(Code::TooLarge, what, "remove some, or give a smaller body"));
        }
        if rule.purpose != Purpose::Block {
            self.obtain_scripts().await?;
            let host = rule.glob.split('/').nth(2).filter(|host| rule.glob.starts_with("http") && !host.contains('*'));
            self.obtain_url(host.map_or("", |_| &rule.glob), Need::Use).await?;
        }
        self.intercept().await?;
        Ok(self.state(|state| {
            let Rules { standing, last } = &mut state.rules;
            standing.retain(|known| {
                (known.rule.purpose, &known.rule.glob, &known.rule.method) != (rule.purpose, &rule.glob, &rule.method)
            });
            *last += 1;
            let added = Standing { number: *last, rule, pattern, hits: 0, misses: 0 };
            let line = format!("added {}", added.line().trim_end_matches(", used 0 times"));
            standing.push(added);
            line
        }))
    }
}

impl Probe {
    async fn intercept(&self) -> Result<()> {
        if self.is_set(INTERCEPT) {
            return Ok(());
        }
        let label = "rules that answer requests";
        if self.is_cdp() {
            let setting = Setting::new(INTERCEPT, Reach::Frames)
                .label(label)
                .step("Fetch.enable", json!({}))
                .undo("Fetch.disable", json!({}));
            self.set(setting).await?;
        } else {
            let wanted = json!({ "phases": ["beforeRequestSent"], "contexts": [self.tab.main_frame()] });
            let mut replies = self
                .set(Setting::new(INTERCEPT, Reach::Browser).label(label).step("network.addIntercept", wanted))
                .await?;
            self.state(|state| state.ledger.add_undo(INTERCEPT, "network.removeIntercept", replies.remove(0)));
        }
        self.renew_cache().await
    }

    /// What comes from the browser's memory meets no rule, so the cache is off while there are any.
    pub async fn renew_cache(&self) -> Result<()> {
        const CACHE: &str = "no cache";
        if !self.is_set(INTERCEPT) && !self.is_set(super::CACHE_OFF) {
            self.unset(|key| key == CACHE);
            return self.flush().await;
        }
        let behave = |behavior| json!({ "cacheBehavior": behavior, "contexts": [self.tab.main_frame()] });
        let setting = match self.is_cdp() {
            true => Setting::new(CACHE, Reach::All).switch(
                "Network.setCacheDisabled",
                json!({ "cacheDisabled": true }),
                json!({ "cacheDisabled": false }),
            ),
            false => Setting::new(CACHE, Reach::Browser).switch(
                "network.setCacheBehavior",
                behave("bypass"),
                behave("default"),
            ),
        };
        self.ensure(setting).await
    }

    /// Removes those of `purposes` that have this id or glob, or all of them.
    pub async fn remove_rules(&self, purposes: &[Purpose], named: Option<&str>) -> Result<String> {
        let (removed, is_empty) = self.state(|state| {
            let is_meant = |standing: &mut Standing| {
                purposes.contains(&standing.rule.purpose)
                    && named.is_none_or(|named| named == standing.rule.glob || named == format!("n{}", standing.number))
            };
            let removed = state.rules.standing.extract_if(.., is_meant).count();
            (removed, state.rules.standing.is_empty())
        });
        if let Some(named) = named.filter(|_| removed == 0) {
            return Err(Error::new(
                Code::NotFound,
                format!("no such rule is named {}", quote(named, 200)),
                "list the rules",
            ));
        }
        self.unset(|key| is_empty && key == INTERCEPT);
        self.renew_cache().await.map(|()| format!("removed {}", counted(removed, "rule")))
    }
}
