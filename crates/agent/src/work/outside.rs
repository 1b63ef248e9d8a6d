//! The tools of other MCP servers, which the user has named in the settings.

use super::{Work, history::Outcome};
use crate::model::{Offer, client_for, key};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, RoleClient,
    model::{CallToolRequestParams, ProtocolVersion},
    service::RunningService,
    transport::{StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig},
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    pairing::Secret,
    settings::OutsideServer,
    text::{clip, one_line},
};
use tabwire_engine::{MAX_BUDGET, defuse_lines};
use tabwire_sites::Schema;
use tokio::time::timeout;

const CONNECTING: Duration = Duration::from_secs(20);
const MOST_TOOLS_OF_ONE: usize = 40;
/// What providers take as a tool's name.
const NAME_CHARS: usize = 64;
const DESCRIPTION_CHARS: usize = 1000;

#[derive(Default)]
pub struct Outside(Vec<OutsideTool>);

struct OutsideTool {
    offer: Offer,
    /// As its server has it.
    name: String,
    link: Arc<Link>,
}

struct Link {
    service: RunningService<RoleClient, ()>,
    key: Option<Secret>,
}

impl Outside {
    pub async fn connect(servers: &BTreeMap<String, OutsideServer>) -> Result<Self> {
        let mut all: Vec<OutsideTool> = Vec::new();
        for (name, server) in servers {
            // The library's words may hold the address, and so a token.
            let what = format!(
                "the MCP server {name} at {} does not answer as one",
                server.url.origin().ascii_serialization()
            );
            let silent =
                Error::new(Code::RequestFailed, what, "have the user check it, and its key, under [agent.servers]");
            for tool in timeout(CONNECTING, tools_of(name, server, &silent)).await.map_err(|_| silent.clone())?? {
                if all.iter().all(|known| known.offer.name != tool.offer.name) {
                    all.push(tool);
                }
            }
        }
        Ok(Self(all))
    }

    pub fn offers(&self) -> impl Iterator<Item = Offer> {
        self.0.iter().map(|tool| tool.offer.clone())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|tool| tool.offer.name == name)
    }
}

async fn tools_of(name: &str, server: &OutsideServer, silent: &Error) -> Result<Vec<OutsideTool>> {
    let key = server.key_variable.as_deref().map(|variable| {
        let next = format!("have the user {}", key::by_variable(variable));
        key::in_variable(variable)
            .ok_or_else(|| Error::new(Code::BadCredential, format!("there is no key for {name}"), next))
    });
    let (key, mut config) = (key.transpose()?, StreamableHttpClientTransportConfig::with_uri(server.url.as_str()));
    config.auth_header = key.as_ref().map(|key| key.0.clone());
    let transport = StreamableHttpClientTransport::with_client(client_for(&server.url, key.as_ref())?, config);
    let lifecycle =
        ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None };
    let service = ().serve_with_lifecycle(transport, lifecycle).await.map_err(|_| silent.clone())?;
    let listed = service.list_all_tools().await.map_err(|_| silent.clone())?;
    let link = Arc::new(Link { service, key });
    let chosen = listed
        .into_iter()
        .filter(|tool| server.tools.as_ref().is_none_or(|names| names.iter().any(|name| *name == tool.name)));
    let offered = chosen.filter_map(|tool| {
        let full_name = format!("{name}__{}", tool.name).replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let offer = Offer {
            name: full_name.chars().take(NAME_CHARS).collect(),
            description: one_line(tool.description.as_deref().unwrap_or_default(), DESCRIPTION_CHARS),
            schema: Value::clone(Schema::new(json!(tool.input_schema)).ok()?.shown()),
        };
        Some(OutsideTool { offer, name: tool.name.into(), link: link.clone() })
    });
    Ok(offered.take(MOST_TOOLS_OF_ONE).collect())
}

impl Work {
    pub(super) async fn call_outside(&self, name: &str, args: &Value) -> Outcome {
        let Some(OutsideTool { name: own_name, link, .. }) = self.outside.0.iter().find(|tool| tool.offer.name == name)
        else {
            return Error::internal("the tool has gone").into();
        };
        let agent = &self.caller.agent;
        if let Err(error) = agent.require_switched_on(name) {
            return error.into();
        }
        let request =
            CallToolRequestParams::new(own_name.clone()).with_arguments(args.as_object().cloned().unwrap_or_default());
        let limit = Duration::from_secs(agent.surroundings().settings.call_seconds.into());
        let (text, has_failed) = match timeout(limit, link.service.call_tool(request)).await {
            Ok(Ok(result)) => {
                let texts: Vec<_> =
                    result.content.iter().filter_map(|block| Some(block.as_text()?.text.clone())).collect();
                let text = Some(texts.join("\n")).filter(|text| !text.trim().is_empty());
                let text = text.or(result.structured_content.map(|structured| structured.to_string()));
                (text.unwrap_or_else(|| "(no text)".into()), result.is_error == Some(true))
            }
            Ok(Err(rmcp::ServiceError::McpError(error))) => (error.message.into(), true),
            _ => return Error::new(Code::RequestFailed, "its server gave no answer", "check what took effect").into(),
        };
        let text = agent.mask(&key::hide(&text, link.key.as_ref()));
        Outcome { has_failed, ..Outcome::of(defuse_lines(&clip(&text, MAX_BUDGET))) }
    }
}
