//! `devtools_evaluate`.

use crate::{
    Call, Devtool,
    call::Visit,
    fields::{Lenient, needed, number_of, within},
    ledger::{Reach, Setting},
    remote::{GROUP, MOST_DEPTH, thrown},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Instant;
use tabwire_base::{
    Code, Error, Result,
    site::Site,
    text::{clip, defuse_json, quote},
};
use tabwire_driver::{Session, TO_PLAIN};
use tabwire_engine::{MAX_BUDGET, Need};

const USUAL_DEPTH: u32 = 2;
/// The browser ends a script that runs this long without a break.
pub const RUN_LIMIT_MS: u32 = 4000;
const PASSING: &str = "tabwire value";

#[derive(Deserialize, JsonSchema)]
pub struct Evaluate {
    script: Option<String>,
    /// A frame's ref or id
    frame: Option<String>,
    /// isolated, or a worker such as w1
    context: Option<String>,
    /// While paused: 0, the default, is the top of the stack
    call_frame: Option<usize>,
    /// false gives a promise as it is
    #[serde(rename = "await")]
    awaits: Option<bool>,
    /// Keep the result alive, and give its id
    #[serde(default)]
    handle: bool,
    /// A handle such as h1, which is `this` in the script
    on: Option<String>,
    /// Show objects this deep, up to 4, instead of as JSON
    depth: Option<u32>,
    tab: Option<String>,
}

impl Devtool for Evaluate {
    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit_at(&self.tab, &self.frame, Feature::Page).await?;
        let script =
            if self.on.is_some() { self.script.as_deref().unwrap_or("this") } else { needed("script", &self.script)? };
        let depth = within("depth", self.depth.unwrap_or(USUAL_DEPTH), 0..=MOST_DEPTH)?;
        let is_plain = !self.handle && self.depth.is_none() && self.awaits != Some(false);
        if !visit.is_cdp() {
            if !is_plain || self.on.is_some() || self.context.is_some() || self.call_frame.is_some() {
                visit.require(Feature::Objects)?;
            }
            return visit.turn.evaluate(script, self.frame.as_deref().filter(|frame| *frame != "top")).await;
        }
        visit.enter(&self.frame).await?;
        visit.obtain_scripts().await?;
        let group = if self.handle { GROUP } else { PASSING };
        let is_paused = visit.state(|state| state.debugging.pause.is_some());
        let mut params = json!({ "objectGroup": group, "generatePreview": true, "awaitPromise": self.awaits != Some(false) && !is_paused });
        let (session, mut reply) = if let Some(handle) = &self.on {
            let (session, object) = visit.state(|state| state.handles.get(handle))?;
            params["objectId"] = object.into();
            params["functionDeclaration"] =
                format!("function () {{ return ({}\n) }}", script.trim().trim_end_matches(';')).into();
            let reply = visit.run_in(&session, "Runtime.callFunctionOn", params).await?;
            (session, reply)
        } else if self.call_frame.is_some() || (is_paused && self.frame.is_none() && self.context.is_none()) {
            visit.evaluate_paused(self.call_frame.unwrap_or(0), script, group).await?
        } else {
            let session = self.place(&visit, &mut params).await?;
            (params["expression"], params["includeCommandLineAPI"]) = (script.into(), true.into());
            (params["replMode"], params["timeout"]) = ((!is_paused).into(), RUN_LIMIT_MS.into());
            let reply = visit.run_in(&session, "Runtime.evaluate", params).await?;
            (session, reply)
        };
        let _passing = scopeguard::guard(session.clone(), |session| {
            session.tell("Runtime.releaseObjectGroup", json!({ "objectGroup": PASSING }));
        });
        thrown(&reply)?;
        if reply["result"]["subtype"] == "promise" && self.awaits != Some(false) && !is_paused {
            let object = &reply["result"]["objectId"];
            let awaiting = json!({ "objectId": object, "functionDeclaration": "function () { return this }", "awaitPromise": true, "generatePreview": true });
            reply = visit.run_in(&session, "Runtime.callFunctionOn", awaiting).await?;
            thrown(&reply)?;
        }
        let result = &reply["result"];
        let text = match result["objectId"].as_str() {
            Some(object) if self.handle => {
                visit
                    .ensure(
                        Setting::new(GROUP, Reach::All)
                            .undo("Runtime.releaseObjectGroup", json!({ "objectGroup": GROUP })),
                    )
                    .await?;
                let number = visit.state(|state| state.handles.add(&session, object));
                format!("h{number} = {}", visit.expand(&session, result, depth).await?)
            }
            Some(_) if is_plain && !is_paused => visit.as_json(&session, result).await?,
            None if result["type"] == "string" => quote(result["value"].text(), MAX_BUDGET),
            _ => visit.expand(&session, result, depth).await?,
        };
        Ok(clip(&text, MAX_BUDGET).into())
    }
}

impl Evaluate {
    /// The session to run in. The context goes into `params`.
    async fn place(&self, visit: &Visit, params: &mut Value) -> Result<Session> {
        let realm = visit.realm()?;
        match self.context.as_deref() {
            None | Some("main") => params["contextId"] = realm.main.into(),
            Some("isolated") => {
                let world = json!({ "frameId": realm.frame, "worldName": "agent" });
                params["contextId"] =
                    visit.ask_in(&realm.session, "Page.createIsolatedWorld", world).await?["executionContextId"]
                        .clone();
            }
            Some(worker) => {
                let found = visit.raw().workers().into_iter().nth((number_of(worker, 'w')? as usize).wrapping_sub(1));
                let next = "list them with devtools_sources and action frames";
                let (session, url) =
                    found.ok_or_else(|| Error::new(Code::NotFound, "there is no such worker", next))?;
                let site = Site::of(&url).unwrap_or_else(Site::homemade);
                visit.turn.obtain_leave(&[site], Need::Scripts).await?;
                return Ok(session);
            }
        }
        Ok(realm.session)
    }
}

impl Visit {
    /// For a command that runs the agent's script, which may hit a breakpoint.
    async fn run_in(&self, session: &Session, method: &str, params: Value) -> Result<Value> {
        if self.state(|state| state.debugging.pause.is_some()) {
            return self.ask_in(session, method, params).await;
        }
        let began = Instant::now();
        match self.tab.guarded(&self.document, session.ask(method, params)).await {
            Err(error) if error.code == Code::Paused => {
                Err(error.noting(format!("the script ran up to this:\n{}", self.describe_pause().await?)))
            }
            // The browser has no one wording for this.
            Err(error) if error.code == Code::BrowserError && began.elapsed().as_millis() >= RUN_LIMIT_MS.into() => {
                Err(Error::new(Code::Unresponsive, "the script ran too long and was stopped", "give it less to do"))
            }
            reply => reply,
        }
    }

    pub async fn as_json(&self, session: &Session, object: &Value) -> Result<String> {
        let params = json!({
            "objectId": object["objectId"],
            "functionDeclaration": TO_PLAIN,
            "arguments": [{ "objectId": object["objectId"] }],
            "awaitPromise": true,
            "returnByValue": true,
        });
        let reply = self.run_in(session, "Runtime.callFunctionOn", params).await?;
        thrown(&reply).map(|()| defuse_json(&reply["result"]["value"].to_string()).into_owned())
    }
}
