//! What sites offer: the capabilities that pages publish, and the user's HTTP tools.

pub mod apps;
mod content;
pub mod http;
mod proposals;
mod schema;
mod tool;
mod webmcp;

pub use content::as_output;
pub use proposals::{Offer, Proposals, plainly};
pub use schema::{Schema, plain_schema};
pub use tool::{Call, Listing, Runner, SiteTool, is_of_page};

use apps::Apps;
use http::HttpTools;
use std::{collections::HashSet, sync::Arc};
use tabwire_base::Result;
use tabwire_engine::{Agent, Engine};

pub struct Sites {
    pub apps: Arc<Apps>,
    pub http: Arc<HttpTools>,
    pub proposals: Arc<Proposals>,
}

impl Sites {
    /// `is_own` says whether a name is one of tabwire's own tools'.
    pub fn new(engine: &Arc<Engine>, is_own: fn(&str) -> bool) -> Result<Arc<Self>> {
        let proposals = Proposals::new(engine);
        let http = HttpTools::new(engine, proposals.clone());
        Ok(Arc::new(Self { apps: Apps::load(engine, is_own)?, http, proposals }))
    }

    /// Those that the user has written or let in.
    pub fn approved_tools(&self) -> Vec<Arc<SiteTool>> {
        each_once(self.http.tools().into_iter().chain(self.apps.all_tools())).collect()
    }

    /// Those of them that this agent may know of, in a stable order. Taking the first few costs little.
    pub fn approved_for(&self, agent: &Agent) -> impl Iterator<Item = Arc<SiteTool>> {
        each_once(self.http.tools().into_iter().chain(self.apps.tools(agent, false)))
    }

    /// Those of them that are listed however many there are.
    pub fn certain_for(&self, agent: &Agent) -> impl Iterator<Item = Arc<SiteTool>> {
        each_once(self.http.tools().into_iter().chain(self.apps.tools(agent, true)))
            .filter(|tool| tool.listing.is_certain)
    }

    /// The approved ones, and those of the pages in its tabs.
    pub fn tools(&self, agent: &Agent) -> Vec<Arc<SiteTool>> {
        each_once(self.approved_for(agent).chain(webmcp::tools(agent))).collect()
    }

    /// The one of `tools` that has this name.
    pub fn tool(&self, agent: &Agent, name: &str) -> Option<Arc<SiteTool>> {
        let of_folder = (!is_of_page(name)).then(|| self.http.tools().into_iter().find(|tool| *tool.name == *name));
        of_folder.flatten().or_else(|| self.apps.tool(agent, name)).or_else(|| webmcp::tool(agent, name))
    }
}

fn each_once(tools: impl Iterator<Item = Arc<SiteTool>>) -> impl Iterator<Item = Arc<SiteTool>> {
    let mut seen = HashSet::new();
    tools.filter(move |tool| seen.insert(tool.name.clone()))
}

/// Text that is full of what means something in a URL, a header, a form, JSON, markup, a shell or a template.
#[cfg(test)]
const AWKWARD: &str =
    r#"(\{\{x\}\}|\{\{env:HOME\}\}|%2[eF]|\r\n|\.\.|[-&=?#/\\%+;:,"'<>{}$`|^@!. \t\n]|[a-c1]|.){0,6}"#;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        ..Default::default()
    }
}
