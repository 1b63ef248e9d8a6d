//! Listing and calling tools.

use super::{Context, Offers, is_at_least};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, ProtocolVersion, Tool, ToolAnnotations};
use tabwire_base::{Result, link::Output};
use tabwire_tools::Effect;

pub fn takes_audio(context: &Context) -> bool {
    is_at_least(context, &ProtocolVersion::V_2025_03_26)
}

impl Offers {
    pub fn tools(&self) -> Vec<Tool> {
        let describe = |tool: &tabwire_tools::Tool| {
            // A hint that is left out means the worst.
            let mut hints: ToolAnnotations =
                serde_json::from_value(tool.listing.hints.clone().into()).unwrap_or_default();
            hints.read_only_hint = Some(tool.effect == Effect::Reads);
            hints.destructive_hint = hints.destructive_hint.or((tool.effect == Effect::Browses).then_some(false));
            let mut listed = Tool::new(tool.name.to_string(), tool.description.clone(), tool.listed_schema())
                .with_annotations(hints);
            listed.output_schema =
                tool.listing.output_schema.as_ref().and_then(|schema| schema.as_object().cloned()).map(Into::into);
            listed
        };
        self.registry.listed(&self.agent).iter().map(|tool| describe(tool)).collect()
    }

    pub fn as_result(&self, outcome: Result<Output>, context: &Context) -> CallToolResult {
        let mut output = match outcome {
            Ok(output) => output,
            Err(error) => {
                return CallToolResult::error(vec![ContentBlock::text(error.to_string())])
                    .with_meta(Some(MetaObject(error.as_meta())));
            }
        };
        // Older clients refuse a whole result for a block that they do not know.
        let links = if is_at_least(context, &ProtocolVersion::V_2025_06_18) {
            self.files_named_in(&output.text)
        } else {
            Vec::new()
        };
        if !takes_audio(context) && output.blocks.extract_if(.., |block| block["type"] == "audio").count() > 0 {
            output.text += "\n(audio was left out, as this client takes none)";
        }
        let structured = output.structured.take();
        let content = output.into_content().into_iter().filter_map(|block| serde_json::from_value(block).ok());
        let mut result =
            CallToolResult::success(content.chain(links.into_iter().map(ContentBlock::resource_link)).collect());
        result.structured_content = structured;
        result
    }
}
