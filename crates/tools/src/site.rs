//! What sites offer, in the form of tabwire's own tools.

use crate::{
    Caller, Effect, Tool,
    browser::declare,
    coerce::mend,
    tool::{Definition, Prepared},
};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Error, Result, link::Output, settings::ToolSet};
use tabwire_sites::{
    Call, Schema, SiteTool,
    apps::{Completing, Wanted},
    as_output,
};

/// A larger one would crowd every conversation, so it is left to `find_tools`.
const LISTED_SCHEMA_BYTES: usize = 4000;
pub const SITE_RESOURCES: &str = Resources::NAME;

impl Tool {
    pub(crate) fn of_site(tool: Arc<SiteTool>) -> Arc<Self> {
        Arc::new(Self {
            name: tool.name.clone(),
            description: tool.description.clone(),
            // Nobody vouches for the word of a page that was not approved.
            effect: if tool.is_read_only && tool.is_approved { Effect::Reads } else { Effect::Changes },
            set: ToolSet::Browser,
            is_listed: tool.listing.is_certain || (tool.is_approved && tool.schema.measure.0 <= LISTED_SCHEMA_BYTES),
            digest: tool.schema.measure.1,
            listing: tool.listing.clone(),
            is_uncounted: tool.listing.is_certain,
            extras: &[],
            may_echo: false,
            schema: tool.schema.shown().clone().into(),
            prepare: Box::new(move |_, given| {
                let args = mend(given, &tool.schema);
                tool.schema.check(&args)?;
                let (asked_time, runner) = (tool.time_limit, tool.runner.clone());
                let run = async move |caller: Caller| runner.run(caller.site_call(args)).await;
                Ok(Prepared { asked_time, run: Box::new(|caller| Box::pin(run(caller))) })
            }),
        })
    }

    /// A tool that the user has approved, and that makes other calls. It gets arguments that fit `schema`.
    pub fn approved(
        name: &str,
        description: String,
        schema: Schema,
        asked_time: Duration,
        run: impl Fn(Caller, Value) -> BoxFuture<'static, Result<Output>> + Clone + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            description,
            effect: Effect::Changes,
            set: ToolSet::Browser,
            is_listed: schema.measure.0 <= LISTED_SCHEMA_BYTES,
            digest: schema.measure.1,
            listing: Default::default(),
            is_uncounted: false,
            extras: &[],
            may_echo: false,
            schema: schema.shown().clone().into(),
            prepare: Box::new(move |_, given| {
                let (args, run) = (mend(given, &schema), run.clone());
                schema.check(&args)?;
                Ok(Prepared { asked_time, run: Box::new(move |caller| run(caller, args)) })
            }),
        }
    }
}

impl Caller {
    fn site_call(&self, args: Value) -> Call {
        Call { agent: self.agent.clone(), audience: self.audience.clone(), args }
    }
}

/// List the resources (data) and prompts that connected web apps publish, or get one.
#[derive(Deserialize, JsonSchema)]
pub struct Resources {
    /// The resource to read
    uri: Option<String>,
    /// The prompt to get
    prompt: Option<String>,
    /// The prompt's arguments
    #[serde(default)]
    args: Map<String, Value>,
    /// Give the app's suggestions for this argument instead, from what args has of it
    complete: Option<String>,
    /// Give the result as MCP's JSON too
    #[serde(default)]
    json: bool,
    tab: Option<String>,
}

impl Definition for Resources {
    declare!("site_resources", Reads, unlisted);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let apps = &caller.registry.sites.apps;
        let wanted = match (&self.uri, &self.prompt) {
            (Some(uri), None) => Wanted::Resource(uri),
            (None, Some(name)) => Wanted::Prompt(name),
            (Some(_), Some(_)) => return Err(Error::bad_argument("there are both uri and prompt", "give one")),
            (None, None) => {
                let all = apps.resources(&caller.agent).into_iter().chain(apps.prompts(&caller.agent));
                let lines = Some(all.map(|listing| line(&listing)).collect::<Vec<_>>().join("\n"));
                return Ok(lines
                    .filter(|lines| !lines.is_empty())
                    .unwrap_or_else(|| "no page publishes any".into())
                    .into());
            }
        };
        let typed = |argument: &str| self.args.get(argument).and_then(Value::as_str).unwrap_or_default();
        let completing = self.complete.as_deref().map(|argument| Completing { argument, typed: typed(argument) });
        let result =
            apps.get(wanted, completing, self.tab.as_deref(), caller.site_call(self.args.clone().into())).await?;
        let output = if self.complete.is_some() {
            result["completion"]["values"].to_string().into()
        } else {
            as_output(&result)
        };
        Ok(Output { structured: self.json.then_some(result), ..output })
    }
}

fn line(listing: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let argument = |argument: &Value| text(&argument["name"]) + if argument["required"] == true { "" } else { "?" };
    let what = match (listing.get("uri").or(listing.get("uriTemplate")), listing["arguments"].as_array()) {
        (Some(uri), _) => format!("uri={}", tabwire_base::text::defuse_refs(&text(uri), "%5B")),
        (None, arguments) => {
            format!(
                "prompt={}({})",
                text(&listing["name"]),
                arguments.into_iter().flatten().map(argument).collect::<Vec<_>>().join(", ")
            )
        }
    };
    format!("{what} {}", text(&listing["description"]))
}
