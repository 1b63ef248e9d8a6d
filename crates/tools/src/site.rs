//! What sites offer, in the form of tabwire's own tools.

use crate::{Caller, Effect, Tool, schema::flatten, tool::Prepared};
use serde_json::Value;
use std::sync::Arc;
use tabwire_base::settings::ToolSet;
use tabwire_sites::{Call, SiteTool};

impl Tool {
    pub(crate) fn of_site(tool: Arc<SiteTool>) -> Self {
        Self {
            name: tool.name.clone(),
            description: tool.description.clone(),
            effect: if tool.is_read_only { Effect::Reads } else { Effect::Changes },
            set: ToolSet::Browser,
            is_listed: tool.is_approved,
            is_built_in: false,
            extras: &[],
            may_echo: false,
            schema: flatten(tool.schema.as_json()).into(),
            prepare: Box::new(move |args: Value| {
                tool.schema.check(&args)?;
                let (asked_time, runner) = (tool.time_limit, tool.runner.clone());
                let run = async move |Caller { agent, audience, .. }| runner.run(Call { agent, audience, args }).await;
                Ok(Prepared { asked_time, run: Box::new(|caller| Box::pin(run(caller))) })
            }),
        }
    }
}
