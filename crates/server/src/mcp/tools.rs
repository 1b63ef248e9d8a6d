//! Listing and calling tools.

use super::{Context, Offers, audience, is_at_least};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, MetaObject, ProtocolVersion, Tool, ToolAnnotations,
};
use tabwire_base::link::Output;
use tabwire_tools::{Caller, Effect};

impl Offers {
    pub fn tools(&self) -> Vec<Tool> {
        let describe = |tool: &tabwire_tools::Tool| {
            // A hint that is left out means the worst.
            let mut hints = ToolAnnotations::new().read_only(tool.effect == Effect::Reads);
            hints.destructive_hint = (tool.effect == Effect::Browses).then_some(false);
            Tool::new(tool.name.to_string(), tool.description.clone(), tool.listed_schema()).with_annotations(hints)
        };
        self.registry.listed(&self.agent).iter().map(|tool| describe(tool)).collect()
    }

    pub async fn call(&self, request: CallToolRequestParams, context: &Context) -> CallToolResult {
        let called = audience::attend(context, |audience| async {
            let caller = Caller::new(self.registry.clone(), self.agent.clone(), audience, context.ct.clone());
            caller.call(&request.name, request.arguments.unwrap_or_default().into()).await
        });
        match called.await {
            Ok(Output { text, images }) => {
                // Older clients refuse a whole result for a block that they do not know.
                let takes_links = is_at_least(context, &ProtocolVersion::V_2025_06_18);
                let links = if takes_links { self.files_named_in(&text) } else { Vec::new() };
                let images = images.into_iter().map(|image| ContentBlock::image(image.base64, image.mime_type));
                let links = links.into_iter().map(ContentBlock::resource_link);
                CallToolResult::success([ContentBlock::text(text)].into_iter().chain(images).chain(links).collect())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())])
                .with_meta(Some(MetaObject(error.as_meta()))),
        }
    }
}
