//! One MCP connection, of any protocol revision and over any transport.

// Roots and logging are deprecated in the newest revision, but clients still use them.
#![expect(deprecated)]

mod audience;
mod notices;
mod prompts;
mod resources;
mod roots;
mod tools;

use notices::Follower;
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::{RequestContext, SubscriptionContext},
};
use std::{collections::BTreeSet, sync::Arc};
use tabwire_base::{Code, Error, link::Client};
use tabwire_engine::{Agent, Engine, Presence, Stay};
use tabwire_tools::{INSTRUCTIONS, Registry};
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
            _presence: presence,
        })
    }

    pub fn agent(&self) -> &Arc<Agent> {
        &self.offers.agent
    }

    /// The newest revision has no handshake, so the client's name may come with any request.
    fn learn_name(&self, context: &Context) {
        context.client_info().inspect(|client| self.agent().rename(&client.name));
    }
}

fn protocol_error(error: Error) -> ErrorData {
    let code = match error.code {
        Code::BadArgument | Code::Ambiguous => ErrorCode::INVALID_PARAMS,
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
            .enable_logging();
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

    async fn set_level(&self, _: SetLevelRequestParams, _: Context) -> Reply<()> {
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
        Ok(self.offers.call(request, &context).await.into())
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Reply<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(self.offers.prompts()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Reply<GetPromptResponse> {
        self.offers.prompt(&request).map(Into::into).map_err(protocol_error)
    }

    async fn list_resources(&self, _: Page, _: Context) -> Reply<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(self.offers.resources()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Reply<ReadResourceResponse> {
        match self.offers.read(&request.uri).await {
            Ok(contents) => Ok(ReadResourceResult::new(contents).into()),
            Err(error) if error.code == Code::NotFound => {
                Err(ErrorData::resource_not_found(error.to_string(), Some(serde_json::json!({ "uri": request.uri }))))
            }
            Err(error) => Err(protocol_error(error)),
        }
    }
}
