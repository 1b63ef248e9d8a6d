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
pub use tool::{Call, Listing, Runner, SiteTool};

use apps::Apps;
use http::HttpTools;
use std::{collections::HashSet, sync::Arc};
use tabwire_base::Result;
use tabwire_engine::{Agent, Engine};
use webmcp::WebTools;

pub struct Sites {
    pub apps: Arc<Apps>,
    pub http: Arc<HttpTools>,
    pub proposals: Arc<Proposals>,
    web: Arc<WebTools>,
}

impl Sites {
    /// `is_own` says whether a name is one of tabwire's own tools'.
    pub fn new(engine: &Arc<Engine>, is_own: fn(&str) -> bool) -> Result<Arc<Self>> {
        let proposals = Proposals::new(engine);
        let http = HttpTools::new(engine, proposals.clone());
        Ok(Arc::new(Self { apps: Apps::load(engine, is_own)?, http, proposals, web: Arc::default() }))
    }

    /// Those that the user has written or let in, each name once.
    pub fn approved_tools(&self) -> Vec<Arc<SiteTool>> {
        let mut seen = HashSet::new();
        let all = self.http.tools().into_iter().chain(self.apps.all_tools());
        all.filter(|tool| seen.insert(tool.name.clone())).collect()
    }

    /// Those that this agent may know of, each name once, in a stable order.
    pub fn tools(&self, agent: &Arc<Agent>) -> Vec<Arc<SiteTool>> {
        let mut seen = HashSet::new();
        let all = self.http.tools().into_iter().chain(self.apps.tools(agent)).chain(self.web.tools(agent));
        all.filter(|tool| seen.insert(tool.name.clone())).collect()
    }
}
