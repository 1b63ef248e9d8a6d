//! Tools that read a page as text.

use super::{declare, duration, within};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabwire_base::{Error, Result, link::Output};
use tabwire_engine::{self as engine, DEFAULT_BUDGET, Format, MAX_BUDGET, Opening};

const LEAST_BUDGET: usize = 300;
const READ_URL_SECONDS: f64 = 20.0;

fn budget(max_chars: Option<usize>) -> usize {
    max_chars.unwrap_or(DEFAULT_BUDGET).clamp(LEAST_BUDGET, MAX_BUDGET)
}

async fn resume(caller: &Caller, cursor: &str, max_chars: Option<usize>) -> Result<Output> {
    let cursor = cursor.trim().trim_start_matches("cursor=");
    Ok(caller.agent.resume(cursor, budget(max_chars)).await?.into())
}

/// See the page, or one target in it. cursor continues any reply that ends in more:.
#[derive(Deserialize, JsonSchema)]
pub struct Snapshot {
    target: Option<String>,
    /// view: from the viewport on; page: from the top
    scope: Option<Scope>,
    cursor: Option<String>,
    max_chars: Option<usize>,
    /// Leave out static text
    #[serde(default)]
    controls_only: bool,
    /// Only what lies within this many pixels of the viewport
    margin: Option<u32>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    View,
    Page,
}

impl Definition for Snapshot {
    declare!("browser_snapshot", Reads);
    const EXTRAS: &[&str] = &["controls_only", "margin"];

    async fn run(self, caller: &Caller) -> Result<Output> {
        let Self { target, scope, cursor, max_chars, controls_only, margin, tab } = self;
        if let Some(cursor) = cursor {
            return resume(caller, &cursor, max_chars).await;
        }
        let (target, from_top) = (target.as_deref(), scope == Some(Scope::Page));
        let options = engine::Snapshot { target, from_top, budget: budget(max_chars), controls_only, margin };
        Ok(caller.turn(tab.as_deref(), target.as_slice()).await?.snapshot(options).await?.into())
    }
}

/// Search the whole page; every match gets a ref.
#[derive(Deserialize, JsonSchema)]
pub struct Find {
    /// text, /regex/i, css= or xpath=
    query: String,
    tab: Option<String>,
}

impl Definition for Find {
    declare!("browser_find", Reads);

    async fn run(self, caller: &Caller) -> Result<Output> {
        Ok(caller.turn(self.tab.as_deref(), &[]).await?.find(&self.query).await?.into())
    }
}

/// Read the content of the page, a target, or a url in a temporary tab. markdown, the default, is the main content.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    format: Option<ReadFormat>,
    target: Option<String>,
    url: Option<String>,
    cursor: Option<String>,
    /// Further formats for the same reply
    #[serde(default)]
    also: Vec<ReadFormat>,
    /// Keep the tab that url opened
    #[serde(default)]
    keep: bool,
    max_chars: Option<usize>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReadFormat {
    Markdown,
    Text,
    Html,
    Links,
    Tables,
}

impl Definition for Read {
    declare!("browser_read", Reads);
    const EXTRAS: &[&str] = &["also", "keep", "max_chars"];

    async fn run(self, caller: &Caller) -> Result<Output> {
        let Self { format, target, url, cursor, also, keep, max_chars, tab } = self;
        if let Some(cursor) = cursor {
            return resume(caller, &cursor, max_chars).await;
        }
        let formats =
            [format.unwrap_or(ReadFormat::Markdown)].into_iter().chain(also).take(5).map(|format| match format {
                ReadFormat::Markdown => Format::Markdown,
                ReadFormat::Text => Format::Text,
                ReadFormat::Html => Format::Html,
                ReadFormat::Links => Format::Links,
                ReadFormat::Tables => Format::Tables,
            });
        let (formats, target) = (formats.collect(), target.as_deref());
        let mut turn = match &url {
            Some(url) => {
                let beside = match tab.as_deref() {
                    None => None,
                    named => Some(caller.agent.tab_for(named, &[]).await?),
                };
                let opening = Opening { is_temporary: !keep, beside: beside.as_ref(), ..Opening::default() };
                let destination = caller.agent.destination(url)?;
                caller.agent.open(opening, &destination, duration(None, READ_URL_SECONDS)?).await?.0
            }
            None => caller.turn(tab.as_deref(), target.as_slice()).await?,
        };
        Ok(turn.read(formats, target, budget(max_chars)).await?.into())
    }
}

/// Extract structured records (scrape data) from repeated elements, as one line of JSON each.
#[derive(Deserialize, JsonSchema)]
pub struct Extract {
    /// CSS selector, or xpath=, of each record's element
    items: String,
    /// Field names, each with "selector", "selector@attribute" or "@attribute"; by default the whole text
    #[serde(default)]
    fields: Map<String, Value>,
    /// 100 by default
    limit: Option<usize>,
    tab: Option<String>,
}

impl Definition for Extract {
    declare!("browser_extract", Reads, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let field = |(name, spec): (String, Value)| match spec {
            Value::String(spec) => Ok((name, spec)),
            _ => Err(Error::bad_argument(
                "a field is not text",
                r#"give fields such as {"title": "h2", "link": "a@href"}"#,
            )),
        };
        let mut fields = self.fields.into_iter().map(field).collect::<Result<Vec<_>>>()?;
        if fields.is_empty() {
            fields.push(("text".into(), String::new()));
        }
        let limit = within("limit", self.limit.unwrap_or(100), 1..=10_000)?;
        Ok(caller.turn(self.tab.as_deref(), &[]).await?.extract(&self.items, &fields, limit).await?.into())
    }
}
