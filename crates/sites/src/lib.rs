//! What sites offer: the capabilities that pages publish, and the user's HTTP tools.

mod schema;
mod tool;

pub use schema::Schema;
pub use tool::{Call, Runner, SiteTool};

use std::sync::Arc;
use tabwire_base::Result;
use tabwire_engine::{Agent, Engine};

pub struct Sites {}

impl Sites {
    pub fn new(_engine: &Arc<Engine>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {}))
    }

    /// Those that this agent may know of, in a stable order.
    pub fn tools(&self, _agent: &Arc<Agent>) -> Vec<Arc<SiteTool>> {
        Vec::new()
    }
}
