//! The tools that a tab's page has registered by WebMCP: knowing of them, and running one.

use super::{outcome::Silence, unless_given_up};
use crate::{Agent, Intent, Tab, Turn, notes::note_sending, view::label::Label};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    apps::{Origin, tool_name},
    text::repair_surrogates,
};
use tabwire_driver::DocumentId;
use tokio::time::timeout;

const MOST_TOOLS: usize = 256;
const NAMED_IN_REPLY: usize = 8;
/// A page that is busy must not hold up a search.
const ASKING_LIMIT: Duration = Duration::from_millis(500);

pub struct WebTool {
    /// As agents know it.
    pub name: Arc<str>,
    pub origin: Origin,
    pub given: GivenTool,
    document: DocumentId,
}

/// In the page's own words.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GivenTool {
    name: String,
    pub description: String,
    pub input_schema: Option<Value>,
    #[serde(skip)]
    pub is_read_only: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WebOutcome {
    /// JSON text, or from some browsers plain text.
    Gave(String),
    Threw(String),
    /// By a dialog, or by the page's going.
    Interrupted,
}

impl Tab {
    /// `list` is JSON from the top document. A tool that is unfit, or whose name is taken, is left out.
    /// Says so if the list is past a limit.
    pub(crate) fn learn_web_tools(&self, document: &DocumentId, list: String) -> Option<String> {
        let (mut list, mut seen) = (list.into_bytes(), HashSet::new());
        repair_surrogates(&mut list);
        let origin = self.origin_of(document)?;
        let prefix = origin.prefix();
        let read = |tool: Value| {
            let is_read_only = tool["annotations"]["readOnlyHint"] == true;
            let given = GivenTool { is_read_only, ..serde_json::from_value(tool).ok()? };
            let name: Arc<str> = tool_name(Some(&prefix), &given.name).into();
            seen.insert(name.clone())
                .then(|| Arc::new(WebTool { name, origin: origin.clone(), given, document: document.clone() }))
        };
        let all: Option<Vec<Value>> = serde_json::from_slice(&list).unwrap_or(Some(Vec::new()));
        let count = all.as_ref().map(Vec::len);
        *self.web_tools.lock() = all.into_iter().flatten().take(MOST_TOOLS).filter_map(read).collect();
        match count {
            None => Some("none is offered, since their list is too long".into()),
            Some(count) => (count > MOST_TOOLS).then(|| format!("only the first {MOST_TOOLS} of {count} are offered")),
        }
    }

    fn origin_of(&self, document: &DocumentId) -> Option<Origin> {
        let activity = self.activity.borrow();
        Origin::parse(&activity.url).ok().filter(|_| activity.main_document().as_ref() == Some(document))
    }
}

impl Agent {
    /// As last seen, in the tabs that it may use without asking.
    pub fn web_tools(&self) -> Vec<(Arc<Tab>, Arc<WebTool>)> {
        let of_tab = |tab: Arc<Tab>| self.web_tools_in(&tab).into_iter().map(move |tool| (tab.clone(), tool));
        self.tabs().into_iter().chain(self.shared_tabs()).flat_map(of_tab).collect()
    }

    fn web_tools_in(&self, tab: &Tab) -> Vec<Arc<WebTool>> {
        let tools = tab.web_tools.lock().clone();
        let is_current = |tool: &Arc<WebTool>| match tab.is_asleep() {
            true => Origin::parse(&tab.activity.borrow().url).as_ref() == Ok(&tool.origin),
            false => tab.origin_of(&tool.document).is_some(),
        };
        let is_open = |tool: &&Arc<WebTool>| {
            is_current(tool) && self.closed_page(tab).is_none() && self.permits(&tool.origin.url())
        };
        if tools.first().filter(is_open).is_some() { tools } else { Vec::new() }
    }

    /// Asks the pages that are awake, which may have registered tools since the last reply.
    pub async fn refresh_web_tools(&self) {
        let refresh = async |tab: Arc<Tab>| {
            let document = tab.activity.borrow().main_document().filter(|_| !tab.is_asleep())?;
            self.closed_page(&tab).is_none().then_some(())?;
            let list = timeout(ASKING_LIMIT, tab.call_unwatched(&document, "webTools", json!({}))).await.ok()?.ok()?;
            tab.learn_web_tools(&document, list)
        };
        join_all(self.tabs().into_iter().chain(self.shared_tabs()).map(refresh)).await;
    }

    /// Its own and the shared ones, where it may use them without asking.
    pub fn tabs_at(&self, origin: &Origin) -> Vec<Arc<Tab>> {
        let is_there = |tab: &Arc<Tab>| {
            self.closed_page(tab).is_none() && Origin::parse(&self.address(tab)).as_ref() == Ok(origin)
        };
        self.tabs().into_iter().chain(self.shared_tabs()).filter(is_there).collect()
    }

    /// The marks of the web library's connections.
    pub async fn marks_in(self: &Arc<Self>, tabs: &[Arc<Tab>]) -> Vec<(Arc<Tab>, String)> {
        let marks_in = async |tab: Arc<Tab>| {
            let asked = async {
                self.turn(tab.clone(), Intent::Read).await?.call_top::<Vec<String>>("appMarks", json!({})).await
            };
            let marks = timeout(ASKING_LIMIT * 4, asked).await.ok().and_then(Result::ok).unwrap_or_default();
            marks.into_iter().map(|mark| (tab.clone(), mark)).collect::<Vec<_>>()
        };
        join_all(tabs.iter().cloned().map(marks_in)).await.concat()
    }
}

impl Turn {
    /// Set when the page has other tools than the agent was last told of.
    pub(crate) fn mention_web_tools(&mut self) -> Option<String> {
        let names: Vec<_> = self.agent.web_tools_in(&self.tab).iter().map(|tool| tool.name.clone()).collect();
        let is_same_page = self.memory.told.document == self.memory.current.document;
        let is_known = std::mem::replace(&mut self.memory.told_tools, names.clone()) == names && is_same_page;
        let more = names.len().checked_sub(NAMED_IN_REPLY + 1).map(|more| format!(" and {} more", more + 1));
        let named = names[..names.len().min(NAMED_IN_REPLY)].join(", ") + &more.unwrap_or_default();
        (!is_known && !names.is_empty()).then(|| Label::PageTools.line(format!("{named}; see find_tools")))
    }

    /// Gives its outcome, and what it changed in the page.
    pub async fn run_web_tool(&mut self, tool: &WebTool, args: Value) -> Result<(WebOutcome, String)> {
        let mut action = self.begin().await?;
        let document = self.document().await?;
        let is_same = |now: &Arc<WebTool>| now.name == tool.name && now.given.input_schema == tool.given.input_schema;
        if !self.tab.web_tools.lock().iter().any(|now| now.document == document && is_same(now)) {
            return Err(Error::new(
                Code::PageChanged,
                format!("the page no longer offers {} as it was", tool.name),
                "see find_tools",
            ));
        }
        let begin = self.follow_but_begin(&mut action, &document).await?;
        note_sending();
        let running =
            self.tab.call(&document, "runWebTool", json!({ "name": tool.given.name, "args": args, "begin": begin }));
        let outcome = match unless_given_up(running, || self.tab.page.tell(&document, "abortWebTool", json!({}))).await
        {
            Err(error) if self.tab.is_effect(&error) => WebOutcome::Interrupted,
            outcome => outcome?,
        };
        Ok((outcome, self.conclude(action, Vec::new(), Silence::Expected).await?))
    }
}
