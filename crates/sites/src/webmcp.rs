//! The tools that pages in an agent's tabs have registered on `document.modelContext`. Nobody has approved them.

use crate::{Call, Runner, Schema, SiteTool, content::Speaker, tool::describe};
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    time::Duration,
};
use tabwire_base::{Code, Error, Result, link::Output};
use tabwire_engine::{Agent, Intent, WebOutcome, WebTool};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// With what is wrong with its schema, if anything.
type Checked = (Arc<SiteTool>, Option<String>);

/// Keeps each tool's compiled schema for as long as its page offers it.
#[derive(Default)]
pub struct WebTools(Mutex<BTreeMap<usize, (Weak<WebTool>, Checked)>>);

struct InTab {
    name: Arc<str>,
    tools: Weak<WebTools>,
}

impl WebTools {
    pub fn tools(self: &Arc<Self>, agent: &Agent) -> Vec<Arc<SiteTool>> {
        self.0.lock().retain(|_, (tool, _)| tool.strong_count() > 0);
        agent.web_tools().iter().map(|(_, tool)| self.checked(tool).0).collect()
    }

    fn checked(self: &Arc<Self>, tool: &Arc<WebTool>) -> Checked {
        let check = || {
            let (schema, flaw) = match Schema::of_arguments(tool.given.input_schema.clone(), false) {
                Ok(schema) => (schema, None),
                Err(flaw) => (Schema::of_arguments(None, false).expect("the empty schema is fit"), Some(flaw)),
            };
            let checked = SiteTool {
                name: tool.name.clone(),
                description: describe(&tool.origin, &tool.given.description),
                schema,
                is_read_only: tool.given.is_read_only,
                is_approved: false,
                listing: Default::default(),
                time_limit: TIME_LIMIT,
                runner: Arc::new(InTab { name: tool.name.clone(), tools: Arc::downgrade(self) }),
            };
            (Arc::new(checked), flaw)
        };
        self.0.lock().entry(Arc::as_ptr(tool).addr()).or_insert_with(|| (Arc::downgrade(tool), check())).1.clone()
    }
}

#[async_trait]
impl Runner for InTab {
    async fn run(&self, Call { agent, mut args, .. }: Call) -> Result<Output> {
        let gone = || {
            Error::new(Code::UnknownTool, format!("no page there offers {} now", self.name), "search with find_tools")
        };
        let tools = self.tools.upgrade().ok_or_else(gone)?;
        let offered = agent.web_tools().into_iter().filter(|(_, tool)| tool.name == self.name);
        let mut offered: Vec<_> = offered.map(|(tab, tool)| (tab, tools.checked(&tool), tool)).collect();
        if let Some(named) = offered.first().and_then(|(_, (first, _), _)| first.schema.take_tab(&mut args)) {
            let meant = agent.tab_for(Some(&named), &[]).await?;
            offered.retain(|(tab, ..)| tab.id == meant.id);
        } else if offered.len() > 1 || offered.iter().any(|(tab, ..)| !tab.is_held_by(&agent)) {
            // A tab of the user's is never taken without being named.
            let tabs: Vec<_> = offered.iter().map(|(tab, ..)| agent.heading(tab)).collect();
            return Err(Error::new(
                Code::Ambiguous,
                format!("{} is in {}", self.name, tabs.join(", ")),
                "name one with tab",
            ));
        }
        let (tab, (checked, flaw), tool) = offered.pop().ok_or_else(gone)?;
        if let Some(flaw) = flaw {
            return Err(Error::new(
                Code::SiteError,
                format!("its arguments cannot be checked: {flaw}"),
                "use the page itself",
            ));
        }
        checked.schema.check(&args).map_err(|misfit| Error::bad_argument(misfit, "see find_tools"))?;
        let mut turn = agent.turn(tab, if checked.is_read_only { Intent::Read } else { Intent::Act }).await?;
        let (outcome, changes) = turn.run_web_tool(&tool, args).await?;
        let speaker = Speaker { origin: &tool.origin, space: "page:" };
        let output = match outcome {
            WebOutcome::Gave(json) => {
                speaker.tool_result(serde_json::from_str(&json).unwrap_or(Value::String(json)), None)
            }
            WebOutcome::Threw(words) => Err(speaker.failure(&words)),
            WebOutcome::Interrupted => Ok("the tool ran, but gave no result before this:".to_owned().into()),
        };
        match output {
            _ if changes.is_empty() => output,
            Ok(output) => Ok(Output { text: format!("{}\n{changes}", output.text), structured: None, ..output }),
            Err(error) => Err(error.noting(format!("the page meanwhile:\n{changes}\n"))),
        }
    }
}
