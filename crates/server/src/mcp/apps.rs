//! The resources and prompts of web apps. Getting one is a call of `site_resources`, under all of its rules.

use super::{
    Context, Handler, Offers, Reply,
    attend::{Outcome, Retry},
    protocol_error,
};
use rmcp::{
    ErrorData,
    model::{InputRequiredResult, ResourceTemplate},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwire_base::{Code, Error};
use tabwire_engine::Agent;
use tabwire_sites::apps::Apps;
use tabwire_tools::SITE_RESOURCES;

impl Offers {
    pub fn reaches_apps(&self) -> bool {
        self.registry.get(&self.agent, SITE_RESOURCES).and_then(|tool| tool.require_open_to(&self.agent)).is_ok()
    }

    /// Those of the listed that are a `T`.
    pub fn of_apps<T: DeserializeOwned>(&self, list: fn(&Apps, &Agent) -> Vec<Value>) -> Vec<T> {
        let listed = if self.reaches_apps() { list(&self.registry.sites.apps, &self.agent) } else { Vec::new() };
        listed.into_iter().filter_map(|listing| serde_json::from_value(listing).ok()).collect()
    }

    pub fn templates(&self) -> Vec<ResourceTemplate> {
        self.of_apps(Apps::resources)
    }
}

impl Handler {
    /// Gives the result, or what the client must answer first.
    pub async fn ask_app<T: DeserializeOwned>(
        &self,
        mut args: Value,
        retry: Retry,
        context: &Context,
    ) -> Reply<Result<T, InputRequiredResult>> {
        args["json"] = true.into();
        // It would count as left out, and the page's handler would run.
        if matches!(args["complete"].as_str(), Some("" | "null")) {
            return Err(protocol_error(Error::bad_argument("the argument has no name", "give it")));
        }
        let uri = args["uri"].as_str().map(String::from);
        match self.call(SITE_RESOURCES, args, retry, context).await? {
            Outcome::Asks(questions) => Ok(Err(questions)),
            Outcome::Lasts(_) => Err(protocol_error(Error::internal("only a tool can outlast its request"))),
            Outcome::Done(output) => {
                // An empty name counts as left out, which gives the list.
                let nameless = || Error::new(Code::NotFound, "nothing has that name", "see the list");
                let result = output.and_then(|output| output.structured.ok_or_else(nameless));
                let result = result.map_err(|error| refusal(error, uri.as_deref()))?;
                serde_json::from_value(result).map(Ok).map_err(|cause| protocol_error(Error::internal(cause)))
            }
        }
    }
}

pub fn refusal(error: Error, uri: Option<&str>) -> ErrorData {
    match uri.filter(|_| error.code == Code::NotFound) {
        Some(uri) => ErrorData::resource_not_found(error.to_string(), Some(json!({ "uri": uri }))),
        None if error.code == Code::Ambiguous => {
            protocol_error(Error { next: format!("{} to site_resources", error.next), ..error })
        }
        None => protocol_error(error),
    }
}
