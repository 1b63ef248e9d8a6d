//! The tools that pages in an agent's tabs have registered on `document.modelContext`. Nobody has approved them.

use crate::{Call, Runner, Schema, SiteTool, content::Speaker, tool::describe};
use async_trait::async_trait;
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, link::Output};
use tabwire_engine::{Agent, Intent, WebOutcome, WebTool};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Runs the tool of that name, in whichever tab is meant.
struct InTab {
    name: Arc<str>,
}

pub fn tools(agent: &Agent) -> Vec<Arc<SiteTool>> {
    agent.web_tools().iter().map(|(_, tool)| offer(tool)).collect()
}

pub fn tool(agent: &Agent, name: &str) -> Option<Arc<SiteTool>> {
    agent.web_tools().iter().find(|(_, tool)| *tool.name == *name).map(|(_, tool)| offer(tool))
}

fn schema_of(tool: &WebTool) -> Result<Schema, String> {
    Schema::of_arguments(tool.given.input_schema.clone(), false)
}

/// One whose schema is unfit takes anything here, and its call says what is wrong.
fn lenient_schema_of(tool: &WebTool) -> Schema {
    schema_of(tool).or_else(|_| Schema::of_arguments(None, false)).expect("the empty schema is fit")
}

fn offer(tool: &WebTool) -> Arc<SiteTool> {
    Arc::new(SiteTool {
        name: tool.name.clone(),
        description: describe(&tool.origin, &tool.given.description),
        schema: lenient_schema_of(tool),
        is_read_only: tool.given.is_read_only,
        is_approved: false,
        listing: Default::default(),
        time_limit: TIME_LIMIT,
        runner: Arc::new(InTab { name: tool.name.clone() }),
    })
}

#[async_trait]
impl Runner for InTab {
    async fn run(&self, Call { agent, mut args, .. }: Call) -> Result<Output> {
        let gone = || {
            Error::new(Code::UnknownTool, format!("no page there offers {} now", self.name), "search with find_tools")
        };
        let mut offered = agent.web_tools();
        offered.retain(|(_, tool)| tool.name == self.name);
        if let Some(named) = offered.first().and_then(|(_, first)| lenient_schema_of(first).take_tab(&mut args)) {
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
        let (tab, tool) = offered.pop().ok_or_else(gone)?;
        let unchecked = |flaw| {
            Error::new(Code::SiteError, format!("its arguments cannot be checked: {flaw}"), "use the page itself")
        };
        schema_of(&tool)
            .map_err(unchecked)?
            .check(&args)
            .map_err(|misfit| Error::bad_argument(misfit, "see find_tools"))?;
        let mut turn = agent.turn(tab, if tool.given.is_read_only { Intent::Read } else { Intent::Act }).await?;
        let (outcome, changes) = turn.run_web_tool(&tool, args).await?;
        let speaker = Speaker { origin: &tool.origin, space: "page:" };
        let output = match outcome {
            WebOutcome::Gave(json) => {
                // Digits may be plain text, such as an id that is too long for a number.
                let value = serde_json::from_str(&json).ok().filter(|value: &Value| !value.is_number());
                speaker.tool_result(value.unwrap_or(Value::String(json)), None)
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
