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
use notices::Follower;
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{RequestContext, SubscriptionContext},
};
use serde_json::{Value, json};
use std::{collections::BTreeSet, sync::Arc};
use tabwire_base::{Code, Error, link::Client};
use tabwire_engine::{Agent, Engine, Presence, Stay};
use tabwire_tools::{Caller, INSTRUCTIONS, Registry};
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

const MOST_SUBSCRIBED: usize = 256;
/// Each holds a connection open, of which there must be enough left for calls.
static LISTENERS: Semaphore = Semaphore::const_new(128);

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;
type Page = Option<PaginatedRequestParams>;

pub struct Handler {
    offers: Offers,
    roots: roots::Roots,
    /// By `resources/subscribe`.
    subscribed: Arc<Mutex<BTreeSet<String>>>,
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
        let is_newest = is_at_least(context, &ProtocolVersion::V_2026_07_28);
        let log_level = if is_newest { context.meta.log_level() } else { Some(*self.log_level.lock()) };
        let subject = json!([agent.surroundings().client.agent, tool]).to_string();
        let tool = tool.to_owned();
        let attendance = Attendance { context, subject, retry, log_level };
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
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("tabwire", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Reply<InitializeResult> {
        self.agent().rename(&request.client_info.name);
        let (mut follower, subscribed) = (Follower::new(self.offers.clone()), self.subscribed.clone());
        *self.follower.lock() = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                for notice in follower.next(|uri| subscribed.lock().contains(uri)).await {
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
        let (_place, mut follower) = (LISTENERS.try_acquire().map_err(full)?, Follower::new(self.offers.clone()));
        self.learn_name(context.request_context());
        // The sink passes on only what the client asked for.
        while let Some(notices) = context.request_context().ct.run_until_cancelled(follower.next(|_| true)).await {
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

    async fn list_tools(&self, _: Page, context: Context) -> Reply<ListToolsResult> {
        self.learn_name(&context);
        self.agent().follow_settings().map_err(protocol_error)?;
        Ok(ListToolsResult::with_all_items(self.offers.tools()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        self.learn_name(&context);
        if let Some(question) = self.roots.learn(self.agent(), &request, &context).await {
            return Ok(CallToolResponse::InputRequired(question));
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        Ok(match self.call(&request.name, request.arguments.unwrap_or_default().into(), retry, &context).await? {
            Outcome::Done(outcome) => self.offers.as_result(outcome, &context).into(),
            Outcome::Asks(questions) => CallToolResponse::InputRequired(questions),
            Outcome::Lasts(call) => tasks::adopt(self.agent(), call).map_err(protocol_error)?.into(),
        })
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Reply<GetTaskResult> {
        tasks::get(self.agent(), &request.task_id, |outcome| self.offers.as_result(outcome, &context))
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

    async fn list_prompts(&self, _: Page, _: Context) -> Reply<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(self.offers.prompts()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        if prompts::is_own(&request.name) {
            return self.offers.prompt(&request).map(Into::into).map_err(protocol_error);
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        let got = self.ask_app(json!({ "prompt": request.name, "args": request.arguments }), retry, &context).await?;
        Ok(got.map_or_else(GetPromptResponse::InputRequired, GetPromptResponse::Complete))
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Reply<CompleteResult> {
        let mut args = json!({ "complete": request.argument.name, "args": request.context.and_then(|known| known.arguments).unwrap_or_default() });
        args["args"][&request.argument.name] = request.argument.value.into();
        (args["prompt"], args["uri"]) = (request.r#ref.as_prompt_name().into(), request.r#ref.as_resource_uri().into());
        // Suggestions are a nicety, so whatever goes wrong gives none.
        Ok(self.ask_app(args, Retry::default(), &context).await.ok().and_then(Result::ok).unwrap_or_default())
    }

    async fn list_resources(&self, _: Page, _: Context) -> Reply<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(self.offers.resources()))
    }

    async fn list_resource_templates(&self, _: Page, _: Context) -> Reply<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult::with_all_items(self.offers.templates()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        if request.uri.starts_with("file:") {
            let contents =
                self.offers.read_file(&request.uri).await.map_err(|error| apps::refusal(error, Some(&request.uri)))?;
            return Ok(ReadResourceResult::new(contents).into());
        }
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        let read = self.ask_app(json!({ "uri": request.uri }), retry, &context).await?;
        Ok(read.map_or_else(ReadResourceResponse::InputRequired, ReadResourceResponse::Complete))
    }
}
