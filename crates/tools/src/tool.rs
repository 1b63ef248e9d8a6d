//! How a tool is defined.

use crate::{Caller, coerce::coerce, meta::GATEWAYS, schema};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    link::{Manual, Output},
    settings::ToolSet,
    text::quote,
};
use tabwire_engine::Agent;
use tabwire_sites::Listing;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It changes which tabs there are and what they show, but enters and sends nothing.
    Browses,
    Changes,
    /// It makes other calls, each of which is checked in its turn.
    Relays,
}

/// A tool is its arguments' type. The type's doc comments are what agents read.
pub trait Definition: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const EFFECT: Effect;
    const SET: ToolSet = ToolSet::Browser;
    /// False leaves it to `find_tools`, unless all tools are asked for.
    const IS_LISTED: bool = true;
    /// Parameters that are seldom needed. Only `find_tools` shows them, to keep the list small.
    const EXTRAS: &[&str] = &[];
    /// Whether the result may repeat a password that the agent typed, because masking cannot bind it or has been done.
    const MAY_ECHO: bool = false;

    /// Time beyond the usual limit that the call asked for.
    fn asked_time(&self) -> Duration {
        Duration::ZERO
    }

    /// What the calls that it makes ask for.
    fn inner_time(&self, _: &Caller) -> Duration {
        Duration::ZERO
    }

    fn run(self, caller: &Caller) -> impl Future<Output = Result<Output>> + Send;
}

/// A call with its arguments checked.
pub(crate) struct Prepared {
    pub asked_time: Duration,
    pub run: Box<dyn FnOnce(Caller) -> BoxFuture<'static, Result<Output>> + Send>,
}

/// Fails with what is wrong with the arguments.
type Prepare = dyn Fn(&Caller, Value) -> Result<Prepared, String> + Send + Sync;

/// It is made when it is first needed, unless it is given.
#[derive(Clone)]
pub(crate) struct InputSchema(Arc<OnceLock<Arc<Value>>>, fn() -> Value);

impl From<Arc<Value>> for InputSchema {
    fn from(schema: Arc<Value>) -> Self {
        Self(Arc::new(schema.into()), Value::default)
    }
}

impl Deref for InputSchema {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.get_or_init(|| Arc::new(self.1()))
    }
}

pub struct Tool {
    pub name: Arc<str>,
    pub description: String,
    pub effect: Effect,
    pub(crate) set: ToolSet,
    pub(crate) is_listed: bool,
    /// False if it counts towards the limit on sites' tools.
    pub(crate) is_uncounted: bool,
    pub(crate) extras: &'static [&'static str],
    pub(crate) may_echo: bool,
    pub(crate) schema: InputSchema,
    /// Tells it from another version of itself.
    pub digest: u64,
    pub listing: Listing,
    pub(crate) prepare: Box<Prepare>,
}

impl Tool {
    pub(crate) fn of<T: Definition>() -> Self {
        let (description, schema) = schema::describe::<T>();
        Self::with::<T>(description, Arc::new(schema).into())
    }

    /// For tools that most daemons never use, and so should not pay for.
    pub fn deferred<T: Definition>(description: &str) -> Self {
        Self::with::<T>(description.into(), InputSchema(Arc::default(), || schema::describe::<T>().1))
    }

    fn with<T: Definition>(description: String, schema: InputSchema) -> Self {
        let known = schema.clone();
        let prepare = move |caller: &Caller, args| {
            let args = coerce(args, &known);
            // A misspelt option must not be dropped in silence.
            let mut names = args.as_object().into_iter().flat_map(|given| given.keys());
            if let Some(name) = names.find(|name| known["properties"].get(name).is_none()) {
                return Err(format!("there is no parameter {}", quote(name, 40)));
            }
            let definition: T = serde_path_to_error::deserialize(args).map_err(|error| error.to_string())?;
            let asked_time = definition.asked_time() + definition.inner_time(caller);
            Ok(Prepared { asked_time, run: Box::new(|caller| Box::pin(async move { definition.run(&caller).await })) })
        };
        Self {
            name: T::NAME.into(),
            description,
            effect: T::EFFECT,
            set: T::SET,
            is_listed: T::IS_LISTED,
            is_uncounted: true,
            extras: T::EXTRAS,
            may_echo: T::MAY_ECHO,
            schema,
            digest: 0,
            listing: Listing::default(),
            prepare: Box::new(prepare),
        }
    }

    pub(crate) fn is_gateway(&self) -> bool {
        GATEWAYS.contains(&&*self.name)
    }

    pub(crate) fn is_in_default_list(&self) -> bool {
        self.is_uncounted && self.is_listed && self.set == ToolSet::Browser
    }

    /// Checks the user's switches and the limits of the agent's token.
    pub fn require_open_to(&self, agent: &Agent) -> Result<()> {
        agent.require_switched_on(&self.name)?;
        let limits = &agent.surroundings().client.limits;
        if (limits.read_only && self.effect == Effect::Changes) || !(self.is_gateway() || limits.allows_set(self.set)) {
            let what = format!("your token is for {limits}, which leaves out {}", self.name);
            return Err(Error::new(Code::Forbidden, what, "do without it"));
        }
        Ok(())
    }

    pub fn manual(&self) -> Manual {
        Manual {
            name: self.name.to_string(),
            description: self.description.clone(),
            read_only: self.effect == Effect::Reads,
            input_schema: Value::clone(&self.schema),
        }
    }

    /// The input schema for `tools/list`.
    pub fn listed_schema(&self) -> Map<String, Value> {
        let mut schema = self.schema.as_object().cloned().unwrap_or_default();
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| !self.extras.contains(&name.as_str()));
        }
        schema
    }
}
