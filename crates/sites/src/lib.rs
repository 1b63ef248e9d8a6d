//! What sites offer: the capabilities that pages publish, and the user's HTTP tools.

pub mod http;
mod schema;
mod tool;

pub use schema::Schema;
pub use tool::{Call, Runner, SiteTool};

use std::sync::Arc;
use tabwire_base::Result;
use tabwire_engine::{Agent, Engine};

pub struct Sites {
    pub http: Arc<http::HttpTools>,
}

impl Sites {
    pub fn new(engine: &Arc<Engine>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { http: http::HttpTools::new(engine) }))
    }

    /// Those that this agent may know of, in a stable order.
    pub fn tools(&self, _agent: &Arc<Agent>) -> Vec<Arc<SiteTool>> {
        self.http.tools()
    }
}
