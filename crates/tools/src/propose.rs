//! The tool with which an agent turns a request into a tool.

use crate::{Caller, browser::declare, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use tabwire_base::{Error, Result, link::Output};
use tabwire_sites::http::{Proposal, draft::Wish};

/// Learn a site's API from traffic: propose a request that your tab has made as a new HTTP tool, to repeat it without
/// clicking. Credentials become placeholders, and the user approves it. Without name, it lists the requests.
#[derive(Deserialize, JsonSchema)]
pub struct ProposeTool {
    /// Such as create_issue
    name: Option<String>,
    /// Words from its line in the list, such as POST /issues; the newest that fits is taken
    request: Option<String>,
    /// What the tool does, for other agents
    description: Option<String>,
    /// What varies: each a field's name, or a name with the whole value that a field or a part of the path had
    #[serde(default)]
    params: Vec<Parameter>,
    /// A JSON path that cuts the answer down
    select: Option<String>,
    /// The start of the tool's name; by default from the site's
    group: Option<String>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Parameter {
    name: String,
    value: Option<String>,
    description: Option<String>,
}

impl Definition for ProposeTool {
    declare!("site_propose_tool", Changes, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let tab = caller.agent.tab_for(self.tab.as_deref(), &[]).await?;
        let (http, turn) = (&caller.registry.sites.http, caller.agent.turn(tab, tabwire_engine::Intent::Read).await?);
        let Some(name) = self.name else { return Ok(http.candidates(turn).await?.into()) };
        let (Some(request), Some(description)) = (self.request, self.description) else {
            return Err(Error::bad_argument("a proposal needs a request and a description", "give both"));
        };
        let wish = |Parameter { name, value, description }| Wish { name, value, description };
        let params = self.params.into_iter().map(wish).collect();
        let proposal = Proposal { name, group: self.group, description, request, params, select: self.select };
        Ok(http.propose(&caller.agent, turn, proposal).await?.into())
    }
}
