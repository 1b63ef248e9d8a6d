//! Waiting for something that the agent names.

use super::outcome::Silence;
use crate::{Turn, target::Found};
use futures_util::future::select_all;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, text::quote};
use tokio::time::{Instant, interval, timeout_at};

/// Styles and field values change with no event, so the page is looked at this often at least.
const LOOK_EVERY_MS: u64 = 250;
/// A page that changes all the time is looked at no more often than this.
const LEAST_GAP: Duration = Duration::from_millis(15);

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ElementState {
    Visible,
    Hidden,
    Enabled,
}

pub enum Condition<'a> {
    Text(&'a str),
    Gone(&'a str),
    /// Part of the address; `*` stands for anything.
    Url(&'a str),
    /// Part of the method and address of a request that the last action or a later moment began.
    Request(&'a str),
    Element(&'a str, ElementState),
    Loaded,
}

impl Condition<'_> {
    /// Before a text that counts only as whole words, and not as what a field was given. `page/find.js` reads it.
    pub const STATED: &'static str = "stated=";

    fn name(&self) -> String {
        let words = |text: &str| quote(text.strip_prefix(Self::STATED).unwrap_or(text), 100);
        match self {
            Self::Text(text) => format!("the text {}", words(text)),
            Self::Gone(text) => format!("{} to go", words(text)),
            Self::Url(pattern) => format!("the URL {}", quote(pattern, 100)),
            Self::Request(pattern) => format!("the request {}", quote(pattern, 100)),
            Self::Element(target, state) => match crate::Locator::in_target(target) {
                Some(Ok(locator)) => format!("{locator} to be {state}"),
                _ => format!("{} to be {state}", quote(target, 100)),
            },
            Self::Loaded => "the page to load".into(),
        }
    }
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Usability {
    is_shown: bool,
    is_enabled: bool,
}

/// Whether the pieces of `pattern` between its stars stand in `text`, in order.
fn fits(pattern: &str, mut text: &str) -> bool {
    pattern.split('*').all(|piece| text.split_once(piece).map(|(_, rest)| text = rest).is_some())
}

impl Turn {
    /// Waits until all `conditions` hold. With none, it pauses for the whole of `limit`.
    pub async fn wait(&mut self, conditions: &[Condition<'_>], limit: Duration) -> Result<String> {
        let since = self.memory.last_action;
        // All that has changed since the last reply is this call's outcome.
        let action = self.begin_unseen();
        self.memory.last_action = since;
        let deadline = action.began + limit;
        let mut lines = Vec::new();
        let watched = match conditions {
            [] => self.pause(deadline).await.map(|()| lines.push(format!("waited {} s", limit.as_secs_f32()))),
            _ => self.await_all(conditions, since.unwrap_or(action.began), deadline, &mut lines).await,
        };
        match watched {
            Err(error) if !conditions.is_empty() && error.code != Code::PageChanged => Err(error),
            Err(error) => self.report(action, lines, Silence::Expected, Err(error)).await,
            Ok(()) => self.conclude(action, lines, Silence::Expected).await,
        }
    }

    async fn await_all(
        &mut self,
        conditions: &[Condition<'_>],
        since: Instant,
        deadline: Instant,
        lines: &mut Vec<String>,
    ) -> Result<()> {
        let began = Instant::now();
        let mut pace = interval(LEAST_GAP);
        pace.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut unmet = &conditions[0];
        loop {
            pace.tick().await;
            // The browser answers nothing while a new document is on its way.
            if self.tab.until(deadline, |activity| !activity.main().is_navigating()).await? {
                match self.first_unmet(conditions, since, lines).await {
                    Ok(None) => return Ok(()),
                    Ok(Some(condition)) => unmet = condition,
                    Err(Error { code: Code::PageChanged | Code::Timeout, .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            if Instant::now() >= deadline {
                let what = format!("waited {:.1} s for {}", began.elapsed().as_secs_f32(), unmet.name());
                let what = what
                    + &self
                        .agent
                        .closed_page(&self.tab)
                        .map(|site| format!(", but {site} is not allowed yet"))
                        .unwrap_or_default();
                return Err(Error::new(Code::Timeout, what, "take a browser_snapshot to see where the page stands"));
            }
            if self.tab.is_held_by(&self.agent) {
                let _ = timeout_at(deadline, self.next_change()).await;
            } else {
                self.pause(deadline.min(Instant::now() + Duration::from_millis(LOOK_EVERY_MS))).await?;
            }
        }
    }

    /// An agent that only reads along keeps nobody from the tab meanwhile.
    async fn pause(&mut self, until: Instant) -> Result<()> {
        let tab = self.tab.clone();
        let pausing = tab.until(until, |_| false);
        if tab.is_held_by(&self.agent) {
            return pausing.await.map(drop);
        }
        self.aside(pausing).await?;
        self.agent.require_not_handed_over(&tab)
    }

    async fn next_change(&self) {
        let mut activity = self.tab.activity.subscribe();
        let documents = self.memory.mirrors.answering(&self.memory.current.documents);
        let watches: Vec<_> = documents
            .iter()
            .map(|document| {
                Box::pin(self.tab.call_unwatched::<bool>(document, "mutation", json!({ "ms": LOOK_EVERY_MS })))
            })
            .collect();
        let is_watching = !watches.is_empty();
        tokio::select! {
            _ = activity.changed() => {}
            _ = async { select_all(watches).await }, if is_watching => {}
        }
    }

    async fn first_unmet<'a>(
        &mut self,
        conditions: &'a [Condition<'a>],
        since: Instant,
        lines: &mut Vec<String>,
    ) -> Result<Option<&'a Condition<'a>>> {
        self.look().await?;
        lines.clear();
        for condition in conditions {
            match self.evidence(condition, since).await? {
                Some(evidence) => lines.push(format!("waited for {}{evidence}", condition.name())),
                None => return Ok(Some(condition)),
            }
        }
        Ok(None)
    }

    /// What there is to add about a condition that holds.
    async fn evidence(&mut self, condition: &Condition<'_>, since: Instant) -> Result<Option<String>> {
        let plainly = |holds: bool| holds.then(String::new);
        // Nothing can be said of a closed page, not even that a text is gone from it.
        if self.memory.current.document.is_none() && !matches!(condition, Condition::Url(_) | Condition::Request(_)) {
            return Ok(None);
        }
        Ok(match condition {
            Condition::Text(text) | Condition::Gone(text) => {
                let found = self
                    .ask_each_document::<Found>("find", &json!({ "query": text, "most": 1, "shownOnly": true }))
                    .await?;
                let first = found
                    .iter()
                    .find_map(|(document, found)| Some(self.tab.spell(document, &found.matches.first()?.token)));
                if matches!(condition, Condition::Gone(_)) {
                    plainly(first.is_none())
                } else {
                    first.map(|token| format!(": {token}"))
                }
            }
            Condition::Url(pattern) => plainly(fits(pattern, &self.agent.address(&self.tab))),
            Condition::Request(pattern) => {
                let activity = self.tab.activity.borrow();
                let mut answered =
                    activity.log.requests.iter().filter(|exchange| {
                        exchange.started >= since && (exchange.is_over || exchange.status.is_some())
                    });
                let found = answered
                    .rfind(|exchange| fits(pattern, &format!("{} {}", exchange.request.method, exchange.request.url)));
                found.map(|exchange| format!(": {}", exchange.summary()))
            }
            Condition::Element(target, state) => {
                let asked = async {
                    let element = self.resolve_noted(target, false).await?.element;
                    self.tab.call_on(&element, "usability", json!({})).await
                };
                let Usability { is_shown, is_enabled } = match asked.await {
                    Err(Error { code: Code::NotFound, .. }) => Usability::default(),
                    Err(Error { code: Code::StaleRef, .. }) if *state == ElementState::Hidden => Usability::default(),
                    usability => usability?,
                };
                plainly(match state {
                    ElementState::Visible => is_shown,
                    ElementState::Hidden => !is_shown,
                    ElementState::Enabled => is_shown && is_enabled,
                })
            }
            Condition::Loaded => plainly(self.call_top("isComplete", json!({})).await?),
        })
    }
}
