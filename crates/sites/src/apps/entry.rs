//! One tool, resource or prompt of a page's, checked and named.

use super::{Apps, page::Page, requests::OnPage, template::Template};
use crate::{Listing, Schema, SiteTool, is_of_page, tool::describe};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};
use tabwire_base::{Error, Result, apps::tool_name, text::one_line};

const DEFINITION_BYTES: usize = 64 << 10;
const NAME_CHARS: usize = 128;
const URI_BYTES: usize = 2000;
const DEFAULT_MS: u64 = 30_000;
const LONGEST_MS: u64 = 600_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Tool,
    Resource,
    Prompt,
}

pub struct Entry {
    /// The page's own number for it.
    pub id: u64,
    /// No other registration ever has this one.
    pub serial: u64,
    /// As agents know it. For a resource, its URI or template.
    pub name: Arc<str>,
    pub bytes: usize,
    pub time_limit: Duration,
    pub offer: Offer,
}

pub enum Offer {
    Tool { tool: Arc<SiteTool>, promised: Option<Schema> },
    Resource { listing: Value, template: Option<Template> },
    Prompt { listing: Value },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Definition {
    name: String,
    title: Option<String>,
    description: Option<String>,
    timeout_ms: Option<u64>,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
    #[serde(default)]
    annotations: Map<String, Value>,
    uri: Option<String>,
    uri_template: Option<String>,
    mime_type: Option<String>,
    #[serde(default)]
    arguments: Vec<Argument>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Argument {
    name: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    required: bool,
}

impl Entry {
    pub fn new(apps: &Arc<Apps>, page: &Page, id: u64, kind: Kind, definition: Value, bytes: usize) -> Result<Self> {
        let unfit = |cause: String| {
            Error::bad_argument(format!("the {kind} is unfit: {}", one_line(&cause, 300)), "correct its definition")
        };
        if bytes > DEFINITION_BYTES {
            return Err(unfit("it is over 64 KiB".into()));
        }
        let given: Definition = serde_json::from_value(definition).map_err(|cause| unfit(cause.to_string()))?;
        if given.name.trim().is_empty() || given.name.chars().count() > NAME_CHARS {
            return Err(unfit(format!("its name must have 1 to {NAME_CHARS} characters")));
        }
        let limit = Some(given.timeout_ms.unwrap_or(DEFAULT_MS)).filter(|ms| (1..=LONGEST_MS).contains(ms));
        let time_limit =
            Duration::from_millis(limit.ok_or_else(|| unfit(format!("timeoutMs must be 1 to {LONGEST_MS}")))?);
        let name = tool_name((!page.is_unprefixed).then_some(&page.prefix), &given.name);
        // A name with `__` would pass for another app's.
        if page.is_unprefixed && kind != Kind::Resource && ((apps.is_own)(&name) || is_of_page(&name)) {
            return Err(unfit(format!("the name {name} is not free")));
        }
        let description =
            describe(&page.origin, given.description.as_ref().or(given.title.as_ref()).unwrap_or(&given.name));
        let (name, offer) = match kind {
            Kind::Tool => given.tool(apps, page, name.into(), description, time_limit),
            Kind::Resource => given.resource(page, description),
            Kind::Prompt => Ok(given.prompt(name, description)),
        }
        .map_err(unfit)?;
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Ok(Self { id, serial: SERIAL.fetch_add(1, Relaxed), name, bytes, time_limit, offer })
    }

    pub fn kind(&self) -> Kind {
        match self.offer {
            Offer::Tool { .. } => Kind::Tool,
            Offer::Resource { .. } => Kind::Resource,
            Offer::Prompt { .. } => Kind::Prompt,
        }
    }

    pub fn tool(&self) -> Option<&Arc<SiteTool>> {
        if let Offer::Tool { tool, .. } = &self.offer { Some(tool) } else { None }
    }

    /// Set if this is the resource at `uri`.
    pub fn variables_in(&self, uri: &str) -> Option<Map<String, Value>> {
        match &self.offer {
            Offer::Resource { template: Some(template), .. } => template.variables_in(uri),
            Offer::Resource { .. } => (*self.name == *uri).then(Map::new),
            _ => None,
        }
    }
}

impl Definition {
    fn tool(
        self,
        apps: &Arc<Apps>,
        page: &Page,
        name: Arc<str>,
        description: String,
        time_limit: Duration,
    ) -> Result<(Arc<str>, Offer), String> {
        let promised = self.output_schema.map(Schema::new).transpose()?;
        let flags = ["destructiveHint", "idempotentHint", "openWorldHint"].into_iter();
        let flags = flags.filter_map(|hint| Some((hint.to_owned(), self.annotations.get(hint)?.as_bool()?.into())));
        let hints = flags
            .chain(self.title.map(|title| ("title".into(), one_line(&format!("{}: {title}", page.prefix), 80).into())))
            .collect();
        let tool = SiteTool {
            name: name.clone(),
            description,
            schema: Schema::of_arguments(self.input_schema, page.is_unprefixed)?,
            is_read_only: self.annotations.get("readOnlyHint") == Some(&true.into()),
            is_approved: true,
            listing: Listing {
                is_certain: page.is_unprefixed,
                hints,
                output_schema: promised.as_ref().and_then(Schema::outline),
            },
            time_limit,
            runner: Arc::new(OnPage { name: name.clone(), apps: Arc::downgrade(apps) }),
        };
        Ok((name, Offer::Tool { tool: Arc::new(tool), promised }))
    }

    fn resource(self, page: &Page, description: String) -> Result<(Arc<str>, Offer), String> {
        let (key, own) = match (self.uri, self.uri_template) {
            (Some(uri), None) if uri.contains('{') => return Err("a URI with {names} is a uriTemplate".into()),
            (Some(uri), None) => ("uri", uri),
            (None, Some(template)) => ("uriTemplate", template),
            _ => return Err("give either uri or uriTemplate".into()),
        };
        if own.len() > URI_BYTES || !own.contains(':') || !own.chars().all(|c| c.is_ascii_graphic()) {
            return Err("its URI must be like notes://all, with spaces and other letters percent-encoded".into());
        }
        let scheme = own.split(':').next().unwrap_or_default().to_lowercase();
        if page.is_unprefixed && (matches!(&*scheme, "file" | "tabwire") || scheme.contains('{')) {
            return Err(format!("the scheme {scheme} is not free"));
        }
        let uri = format!("{}{own}", page.space);
        let mut listing = json!({ key: uri, "name": one_line(&self.name, NAME_CHARS), "description": description });
        if let Some(kind) = self.mime_type {
            listing["mimeType"] = one_line(&kind, 100).into();
        }
        let template = (key == "uriTemplate").then(|| Template::parse(&uri)).transpose()?;
        Ok((uri.into(), Offer::Resource { listing, template }))
    }

    fn prompt(self, name: String, description: String) -> (Arc<str>, Offer) {
        let argument = |Argument { name, description, required }| json!({ "name": one_line(&name, 64), "description": one_line(&description, 400), "required": required });
        let arguments: Vec<_> = self.arguments.into_iter().take(32).map(argument).collect();
        let listing = json!({ "name": name, "description": description, "arguments": arguments });
        (name.into(), Offer::Prompt { listing })
    }
}
