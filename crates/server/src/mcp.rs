//! One MCP connection, of any protocol revision.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use std::sync::Arc;
use tabwire_base::link::Output;
use tabwire_engine::Agent;
use tabwire_tools::{Caller, INSTRUCTIONS, Registry};

pub struct Handler {
    pub registry: Arc<Registry>,
    pub agent: Arc<Agent>,
}

impl Handler {
    /// The newest revision has no handshake, so the client's name may come with any request.
    fn learn_name(&self, context: &RequestContext<RoleServer>) {
        if let Some(client) = context.client_info() {
            self.agent.rename(&client.name);
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tabwire", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.learn_name(&context);
        let surroundings = self.agent.surroundings();
        let tools = self
            .registry
            .listed(&surroundings.settings.tools)
            .filter(|tool| self.agent.require_switched_on(tool.name).is_ok())
            .map(|tool| {
                Tool::new(tool.name, tool.description.clone(), tool.listed_schema())
                    .with_annotations(ToolAnnotations::new().read_only(tool.read_only))
            });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.learn_name(&context);
        let caller = Caller::new(self.registry.clone(), self.agent.clone(), context.ct);
        let result = match caller.call(&request.name, request.arguments.unwrap_or_default().into()).await {
            Ok(Output { text, images }) => {
                let images = images.into_iter().map(|image| ContentBlock::image(image.base64, image.mime_type));
                CallToolResult::success([ContentBlock::text(text)].into_iter().chain(images).collect())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
