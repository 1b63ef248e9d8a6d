//! What agents ask of pages, and which page is meant.

use super::{
    Apps, Offered,
    entry::{Kind, Offer},
    page::Page,
};
use crate::{Call, Runner};
use async_trait::async_trait;
use serde_json::{Value, json};
use std::sync::{Arc, Weak};
use tabwire_base::{
    Code, Error, Result,
    link::Output,
    text::{one_line, quote},
};
use tabwire_engine::Agent;

const MOST_COMPLETIONS: usize = 100;

/// Runs the tool of that name, on whichever page is meant.
pub struct OnPage {
    pub name: Arc<str>,
    pub apps: Weak<Apps>,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Resource(&'a str),
    Prompt(&'a str),
}

/// An argument that the user has begun to type.
pub struct Completing<'a> {
    pub argument: &'a str,
    pub typed: &'a str,
}

#[async_trait]
impl Runner for OnPage {
    async fn run(&self, Call { agent, audience, mut args }: Call) -> Result<Output> {
        let gone =
            || Error::new(Code::UnknownTool, format!("no page offers {} now", self.name), "search with find_tools");
        let apps = self.apps.upgrade().ok_or_else(gone)?;
        let offered = apps.offered_as(&agent, Kind::Tool, &self.name);
        let first = offered.first().and_then(|(_, entry)| entry.tool().cloned()).ok_or_else(gone)?;
        let (page, entry) = choose(&agent, offered, first.schema.take_tab(&mut args).as_deref()).await?;
        let Offer::Tool { tool, promised } = &entry.offer else { return Err(gone()) };
        // Another tab may have another version of the app.
        tool.schema.check(&args).map_err(|misfit| Error::bad_argument(misfit, "see find_tools"))?;
        if !tool.is_read_only && agent.surroundings().client.limits.read_only {
            return Err(Error::new(Code::Forbidden, "your token is read-only", "do without it"));
        }
        let value = apps.call(&page, &entry, &agent, &audience, json!({ "args": args })).await?;
        page.speaker().tool_result(value, promised.as_ref())
    }
}

impl Apps {
    /// Gives what `resources/read`, `prompts/get` or `completion/complete` answers.
    pub async fn get(
        &self,
        wanted: Wanted<'_>,
        completing: Option<Completing<'_>>,
        tab: Option<&str>,
        call: Call,
    ) -> Result<Value> {
        let Call { agent, audience, args } = call;
        let (page, entry) = choose(&agent, self.find(&agent, wanted)?, tab).await?;
        let ask = async |request| self.call(&page, &entry, &agent, &audience, request).await;
        match (&entry.offer, wanted, completing) {
            (.., Some(Completing { argument, typed })) => {
                let values = ask(json!({ "args": args, "complete": { "name": argument, "value": typed } })).await?;
                let values: Vec<_> = values.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
                let shown: Vec<_> = values.iter().take(MOST_COMPLETIONS).map(|value| one_line(value, 300)).collect();
                Ok(
                    json!({ "completion": { "values": shown, "total": values.len(), "hasMore": values.len() > shown.len() } }),
                )
            }
            (Offer::Resource { listing, .. }, Wanted::Resource(uri), None) => {
                let unfilled = || Error::bad_argument("that is a template", "put values in the places of its {names}");
                let variables = entry.variables_in(uri).filter(|_| !uri.contains('{')).ok_or_else(unfilled)?;
                let own = &uri[page.space.len()..];
                let value = ask(json!({ "args": variables, "uri": own })).await?;
                page.speaker().resource_result(value, own, listing["mimeType"].as_str())
            }
            (Offer::Prompt { listing }, ..) => {
                let mut needed = listing["arguments"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|argument| argument["required"] == true);
                if let Some(missing) =
                    needed.find(|argument| args[argument["name"].as_str().unwrap_or_default()].is_null())
                {
                    return Err(Error::bad_argument(format!("the argument {} is missing", missing["name"]), "give it"));
                }
                page.speaker().prompt_result(ask(json!({ "args": args })).await?)
            }
            _ => Err(Error::internal("a tool was found for a resource")),
        }
    }

    /// On each page, an exact URI comes before a template.
    fn find(&self, agent: &Agent, wanted: Wanted) -> Result<Vec<Offered>> {
        let (kind, name) = match wanted {
            Wanted::Resource(uri) => (Kind::Resource, uri),
            Wanted::Prompt(name) => (Kind::Prompt, name),
        };
        let mut found = self.offered(agent, kind);
        found.retain(|(_, entry)| *entry.name == *name || entry.variables_in(name).is_some());
        found.sort_by_key(|(page, entry)| (page.id, *entry.name != *name));
        found.dedup_by_key(|(page, _)| page.id);
        let missing = || {
            Error::new(
                Code::NotFound,
                format!("there is no {kind} {}", quote(name, 200)),
                "list them with site_resources",
            )
        };
        (!found.is_empty()).then_some(found).ok_or_else(missing)
    }
}

/// The page that `tab` names, by its own id or its tab's. Unnamed: the one in the agent's own tabs, or if it has no tab at
/// that origin, the only one.
async fn choose(agent: &Arc<Agent>, mut candidates: Vec<Offered>, tab: Option<&str>) -> Result<Offered> {
    let (tab, tabs) = (tab.map(str::trim), agent.tabs_at(&candidates[0].0.origin));
    let tab_of = |page: &Page| page.tab.lock().upgrade().filter(|own| tabs.iter().any(|tab| tab.id == own.id));
    let is_lone = candidates.len() == 1 && !tabs.iter().any(|tab| tab.is_held_by(agent));
    if let Some(at) = candidates.iter().position(|(page, _)| tab.map_or(is_lone, |tab| tab == page.handle())) {
        return Ok(candidates.swap_remove(at));
    }
    if candidates.iter().any(|(page, _)| page.tab.lock().strong_count() == 0) {
        for (tab, mark) in agent.marks_in(&tabs).await {
            candidates
                .iter()
                .filter(|(page, _)| page.mark == mark)
                .for_each(|(page, _)| *page.tab.lock() = Arc::downgrade(&tab));
        }
    }
    let is_meant = |(page, _): &&Offered| {
        tab_of(page).is_some_and(|own| {
            tab.map_or(own.is_held_by(agent), |tab| tab.trim_start_matches('t') == own.id.to_string())
        })
    };
    if let [only] = &candidates.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        return Ok((*only).clone());
    }
    let describe = |(page, _): &Offered| {
        let own =
            format!("{} {} at {}, which is no tab of yours", page.handle(), quote(&page.app.name, 60), page.origin);
        tab_of(page).map_or(own, |tab| format!("{} ({})", agent.heading(&tab), page.handle()))
    };
    let what =
        format!("{} is in {}", candidates[0].1.name, candidates.iter().map(describe).collect::<Vec<_>>().join(", "));
    Err(Error::new(if tab.is_some() { Code::NoTab } else { Code::Ambiguous }, what, "name one of those with tab"))
}
