//! One MCP connection, of any protocol revision and over any transport.

// Roots and logging are deprecated in the newest revision, but clients still use them.
#![expect(deprecated)]

mod apps;
mod attend;
mod audience;
mod notices;
mod prompts;
mod resources;
mod roots;
mod tasks;
mod tools;

use attend::{Attendance, Outcome, Retry};
use notices::{Follower, Subscribed};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{RequestContext, SubscriptionContext},
};
use serde_json::{Value, json};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};
use tabwire_base::{Code, Error, link::Client, text::quote};
use tabwire_engine::{Agent, Engine, Presence, Stay};
use tabwire_tools::{Caller, INSTRUCTIONS, Registry};
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

const MOST_SUBSCRIBED: usize = 256;
/// Each holds a connection open, of which there must be enough left for calls.
static LISTENERS: Semaphore = Semaphore::const_new(128);

/// Those that need params, with whether the revisions before and from 2026-07-28 have them.
const METHODS: [(&str, bool, bool); 10] = [
    ("completion/complete", true, true),
    ("logging/setLevel", true, false),
    ("prompts/get", true, true),
    ("resources/read", true, true),
    ("resources/subscribe", true, false),
    ("resources/unsubscribe", true, false),
    ("subscriptions/listen", false, true),
    ("tasks/cancel", true, true),
    ("tasks/get", true, true),
    ("tasks/update", true, true),
];

/// Without a handshake, each result says whose it is.
macro_rules! signed {
    ($result:expr, $context:expr) => {{
        let mut result = $result;
        if is_newest($context) {
            result
                .meta
                .get_or_insert_default()
                .0
                .insert("io.modelcontextprotocol/serverInfo".into(), json!(identity()));
        }
        result
    }};
}

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;
type Page = Option<PaginatedRequestParams>;

pub struct Handler {
    offers: Offers,
    roots: roots::Roots,
    /// By `resources/subscribe`.
    subscribed: Subscribed,
    follower: Mutex<Option<AbortOnDropHandle<()>>>,
    log_level: Mutex<LoggingLevel>,
    _presence: Presence,
}

/// What one agent is offered.
#[derive(Clone)]
struct Offers {
    engine: Arc<Engine>,
    registry: Arc<Registry>,
    agent: Arc<Agent>,
}

impl Handler {
    pub fn new(engine: &Arc<Engine>, registry: &Arc<Registry>, client: Client, stay: Stay) -> Result<Self, Error> {
        let presence = engine.join(client, stay)?;
        Ok(Self {
            offers: Offers { engine: engine.clone(), registry: registry.clone(), agent: presence.agent.clone() },
            roots: roots::Roots::default(),
            subscribed: Arc::default(),
            follower: Mutex::default(),
            log_level: Mutex::new(LoggingLevel::Info),
            _presence: presence,
        })
    }

    pub fn agent(&self) -> &Arc<Agent> {
        &self.offers.agent
    }

    async fn call(&self, tool: &str, args: Value, retry: Retry, context: &Context) -> Reply<Outcome> {
        let Offers { registry, agent, .. } = self.offers.clone();
        let log_level = if is_newest(context) { context.meta.log_level() } else { Some(*self.log_level.lock()) };
        let owner = agent.surroundings().client.agent.clone();
        let subject = if is_newest(context) { digest((tool, &args)) } else { 0 };
        let tool = tool.to_owned();
        let attendance = Attendance { context, owner, subject, retry, log_level };
        attendance
            .run(|audience| Box::pin(async move { Caller::new(registry, agent, audience).call(&tool, args).await }))
            .await
    }

    /// The newest revision has no handshake, so the client's name may come with any request.
    fn learn_name(&self, context: &Context) {
        context.client_info().inspect(|client| self.agent().rename(&client.name));
    }
}

fn protocol_error(error: Error) -> ErrorData {
    let code = match error.code {
        Code::BadArgument | Code::Ambiguous | Code::NotFound => ErrorCode::INVALID_PARAMS,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    ErrorData::new(code, error.to_string(), None)
}

fn is_at_least(context: &Context, version: &ProtocolVersion) -> bool {
    context.protocol_version().is_some_and(|own| own >= *version)
}

fn is_newest(context: &Context) -> bool {
    is_at_least(context, &ProtocolVersion::V_2026_07_28)
}

fn identity() -> Implementation {
    Implementation::new("tabwire", env!("CARGO_PKG_VERSION"))
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Each list comes whole, so no cursor is one that was given out.
fn require_first(page: Page) -> Reply<()> {
    let is_first = page.and_then(|page| page.cursor).is_none_or(|cursor| cursor.is_empty());
    is_first.then_some(()).ok_or_else(|| protocol_error(Error::bad_argument("the cursor is unknown", "leave it out")))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_completions()
            .enable_logging()
            .enable_tasks();
        ServerConfig::new(capabilities.build()).with_server_info(identity()).with_instructions(INSTRUCTIONS)
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Reply<InitializeResult> {
        self.agent().rename(&request.client_info.name);
        let mut follower = Follower::new(self.offers.clone(), self.subscribed.clone());
        *self.follower.lock() = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                for notice in follower.next().await {
                    let _ = context.peer.send_notification(notice).await;
                }
            }
        })));
        self.negotiate_initialize(&request)
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        accepted.resource_subscriptions.iter_mut().for_each(|uris| uris.truncate(MOST_SUBSCRIBED));
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let full = |_| protocol_error(Error::new(Code::Busy, "too many subscriptions are open", "close some"));
        let _place = LISTENERS.try_acquire().map_err(full)?;
        let subscribed = context.accepted().resource_subscriptions.iter().flatten().cloned().collect();
        let mut follower = Follower::new(self.offers.clone(), Arc::new(Mutex::new(subscribed)));
        self.learn_name(context.request_context());
        // The sink passes on only what the client asked for.
        while let Some(notices) = context.request_context().ct.run_until_cancelled(follower.next()).await {
            for notice in notices {
                let _ = context.sink().send(notice).await;
            }
        }
        Ok(())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, _: Context) -> Reply<()> {
        let mut subscribed = self.subscribed.lock();
        if subscribed.len() >= MOST_SUBSCRIBED || request.uri.len() > resources::URI_BYTES {
            return Err(protocol_error(Error::bad_argument(
                "that is too much to subscribe to",
                "unsubscribe from some",
            )));
        }
        subscribed.insert(request.uri);
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Reply<()> {
        self.subscribed.lock().remove(&request.uri);
        Ok(())
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Reply<()> {
        *self.log_level.lock() = request.level;
        Ok(())
    }

    async fn on_roots_list_changed(&self, _: rmcp::service::NotificationContext<RoleServer>) {
        self.roots.forget(self.agent());
    }

    /// A request comes here too if its params do not fit its method.
    async fn on_custom_request(&self, request: CustomRequest, context: Context) -> Reply<CustomResult> {
        let is_served = |(method, old, new): &(&str, bool, bool)| {
            *method == request.method && if is_newest(&context) { *new } else { *old }
        };
        Err(match METHODS.iter().any(is_served) {
            true => protocol_error(Error::bad_argument(
                format!("those are not the params of {}", request.method),
                "see MCP's",
            )),
            false => ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                format!("there is no method {}", quote(&request.method, 64)),
                None,
            ),
        })
    }

    async fn list_tools(&self, page: Page, context: Context) -> Reply<ListToolsResult> {
        require_first(page)?;
        self.learn_name(&context);
        self.agent().follow_settings().map_err(protocol_error)?;
        Ok(signed!(ListToolsResult::with_all_items(self.offers.tools()), &context))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        self.learn_name(&context);
        if let Some(question) = self.roots.learn(self.agent(), &request, &context).await {
            return Ok(CallToolResponse::InputRequired(signed!(question, &context)));
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        Ok(match self.call(&request.name, request.arguments.unwrap_or_default().into(), retry, &context).await? {
            Outcome::Done(outcome) => signed!(self.offers.as_result(outcome, &context), &context).into(),
            Outcome::Asks(questions) => CallToolResponse::InputRequired(signed!(questions, &context)),
            Outcome::Lasts(call) => signed!(tasks::adopt(self.agent(), call).map_err(protocol_error)?, &context).into(),
        })
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Reply<GetTaskResult> {
        Ok(signed!(
            tasks::get(self.agent(), &request.task_id, |outcome| self.offers.as_result(outcome, &context))?,
            &context
        ))
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Reply<()> {
        tasks::answer(self.agent(), &request.task_id, request.input_responses)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Reply<()> {
        tasks::cancel(self.agent(), &request.task_id)
    }

    /// For checking the headers that mirror a call's arguments.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let tool = self.offers.registry.get(self.agent(), name).ok()?;
        Some(Tool::new(name.to_owned(), "", tool.listed_schema()))
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Reply<ListPromptsResult> {
        require_first(page)?;
        Ok(signed!(ListPromptsResult::with_all_items(self.offers.prompts()), &context))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        if prompts::is_own(&request.name) {
            return Ok(signed!(self.offers.prompt(&request).map_err(protocol_error)?, &context).into());
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        let args = json!({ "prompt": request.name, "args": request.arguments });
        Ok(match self.ask_app::<GetPromptResult>(args, retry, &context).await? {
            Ok(mut prompt) => {
                prompt.messages.retain(|message| {
                    tools::takes_audio(&context) || !matches!(message.content, ContentBlock::Audio(_))
                });
                signed!(prompt, &context).into()
            }
            Err(questions) => GetPromptResponse::InputRequired(signed!(questions, &context)),
        })
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Reply<CompleteResult> {
        if request.r#ref.as_prompt_name().is_some_and(prompts::is_own) {
            return Ok(signed!(CompleteResult::default(), &context));
        }
        let known = request.context.and_then(|known| known.arguments).unwrap_or_default();
        let mut args = json!({ "complete": request.argument.name, "args": known });
        args["args"][&request.argument.name] = request.argument.value.into();
        (args["prompt"], args["uri"]) = (request.r#ref.as_prompt_name().into(), request.r#ref.as_resource_uri().into());
        let suggestions = match self.ask_app::<CompleteResult>(args, Retry::default(), &context).await {
            Ok(Ok(suggestions)) => suggestions,
            Err(error) if error.code != ErrorCode::INTERNAL_ERROR => {
                return Err(ErrorData { code: ErrorCode::INVALID_PARAMS, ..error });
            }
            // Suggestions are a nicety, so a page that fails gives none.
            _ => CompleteResult::default(),
        };
        Ok(signed!(suggestions, &context))
    }

    async fn list_resources(&self, page: Page, context: Context) -> Reply<ListResourcesResult> {
        require_first(page)?;
        Ok(signed!(ListResourcesResult::with_all_items(self.offers.resources()), &context))
    }

    async fn list_resource_templates(&self, page: Page, context: Context) -> Reply<ListResourceTemplatesResult> {
        require_first(page)?;
        Ok(signed!(ListResourceTemplatesResult::with_all_items(self.offers.templates()), &context))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        if request.uri.starts_with("file:") {
            let contents =
                self.offers.read_file(&request.uri).await.map_err(|error| apps::refusal(error, Some(&request.uri)))?;
            return Ok(signed!(ReadResourceResult::new(contents), &context).into());
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        Ok(match self.ask_app::<ReadResourceResult>(json!({ "uri": request.uri }), retry, &context).await? {
            Ok(read) => signed!(read, &context).into(),
            Err(questions) => ReadResourceResponse::InputRequired(signed!(questions, &context)),
        })
    }
}
