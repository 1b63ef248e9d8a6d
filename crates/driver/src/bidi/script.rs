//! Running scripts in the two worlds of a document.

use super::{
    tab::Tab,
    value::{Remote, text},
};
use crate::{
    DocumentId, FrameId, Scripts,
    connection::page_changed,
    failure,
    forms::{self, Forms, TO_PLAIN},
};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{Code, Error, Result, text::quote};

pub const WORLD: &str = "tabwire";
pub const DIALOGS: &str = "dialogs";
/// What a call throws in any other document than the one that it was meant for.
const ELSEWHERE: &str = "tabwire: another document";
const KEYED: &str = include_str!("keyed.js");

/// Naming a realm as the target makes Firefox ask every tab for it, a stuck one too. So there commands name the frame,
/// and each document has a name of its own to check. Elsewhere a document is its isolated realm.
pub fn preloads(Scripts { isolated, hook }: Scripts, is_firefox: bool) -> Vec<Value> {
    // The requests of a shared worker belong to no tab, so no domain list would hold for them.
    let hook = json!({ "functionDeclaration": format!("() => {{ delete globalThis.SharedWorker;\n{hook} }}") });
    if !is_firefox {
        return vec![json!({ "functionDeclaration": format!("() => {{ {isolated} }}"), "sandbox": WORLD }), hook];
    }
    // A page with the browser's own rights, such as the one for a crash, gets no name, and so no call reaches it.
    let name = "if ('ChromeUtils' in window) return; tell(globalThis.tabwireDocument ??= crypto.getRandomValues(new Uint32Array(4)).join('-'))";
    let channel = |name| json!({ "type": "channel", "value": { "channel": name } });
    vec![
        json!({ "functionDeclaration": format!("(tell) => {{ {name};\n{isolated} }}"), "sandbox": WORLD, "arguments": [channel(WORLD)] }),
        json!({ "functionDeclaration": include_str!("dialogs.js"), "arguments": [channel(DIALOGS)] }),
        hook,
    ]
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    #[serde(default)]
    result: Remote,
    exception_details: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    text: String,
}

impl Evaluated {
    /// For tabwire's own scripts, where an exception is a bug.
    fn own(self) -> Result<Remote> {
        match self.exception_details {
            None => Ok(self.result),
            Some(Exception { text }) if text == ELSEWHERE => Err(page_changed()),
            Some(Exception { text }) => Err(Error::internal(quote(&text, 500))),
        }
    }

    fn agents(self) -> Result<Remote> {
        self.exception_details.map_or(Ok(self.result), |thrown| Err(failure::threw(&thrown.text)))
    }
}

impl Tab {
    /// Sends at once. `function` runs in the isolated world.
    pub fn isolated(
        &self,
        document: &DocumentId,
        function: &str,
        arguments: &[Value],
    ) -> impl Future<Output = Result<Remote>> + use<> {
        let reply = self.frame_of(document).map(|frame| {
            let (function, target) = if self.is_firefox {
                let check = format!("if (globalThis.tabwireDocument !== {}) throw '{ELSEWHERE}'", json!(document));
                let checked = format!("(...given) => {{ {check}; return ({function})(...given) }}");
                (checked, json!({ "context": frame, "sandbox": WORLD }))
            } else {
                (function.into(), json!({ "realm": document }))
            };
            let params = json!({
                "functionDeclaration": function,
                "arguments": arguments,
                "target": target,
                "awaitPromise": true,
                "serializationOptions": { "maxDomDepth": 0, "includeShadowTree": "all" },
            });
            self.session.connection.session(document).ask::<Evaluated>("script.callFunction", params)
        });
        async move { reply?.await?.own() }
    }

    pub fn call_isolated(
        &self,
        document: &DocumentId,
        method: &str,
        argument: &Value,
    ) -> impl Future<Output = Result<Remote>> + use<> {
        let call = "(method, argument) => tabwire.call(method, JSON.parse(argument))";
        self.isolated(document, call, &[text(method), text(&argument.to_string())])
    }

    /// A reference that holds in both worlds.
    pub async fn node(&self, document: &DocumentId, id: u32) -> Result<Value> {
        let element = self.isolated(document, &format!("() => tabwire.element({id})"), &[]).await?;
        Ok(json!({ "sharedId": element.shared_id.ok_or_else(page_changed)? }))
    }

    pub async fn id_of(&self, document: &DocumentId, node: &str) -> Result<u32> {
        let id = self.isolated(document, "(node) => tabwire.idOf(node)", &[json!({ "sharedId": node })]).await?;
        serde_json::from_value(id.value).map_err(Error::internal)
    }

    pub async fn owner_of(&self, parent: &DocumentId, frame: &FrameId) -> Result<u32> {
        let locator = json!({ "type": "context", "value": { "context": frame } });
        let params = json!({ "context": self.frame_of(parent)?, "locator": locator });
        let found: Value = self.session.connection.session(parent).ask("browsingContext.locateNodes", params).await?;
        self.id_of(parent, found["nodes"][0]["sharedId"].as_str().ok_or_else(page_changed)?).await
    }

    pub async fn reveal_roots(&self, document: &DocumentId) -> Result<bool> {
        let hosts = self.isolated(document, "() => tabwire.suspects()", &[]).await?.value;
        let roots = hosts.as_array().into_iter().flatten().map(|host| &host["value"]["shadowRoot"]);
        let closed = roots.filter(|root| root["value"]["mode"] == "closed");
        let closed: Vec<_> = closed.map(|root| json!({ "sharedId": root["sharedId"] })).collect();
        if !closed.is_empty() {
            self.isolated(document, "(...roots) => roots.forEach((root) => tabwire.adopt(root))", &closed).await?;
        }
        Ok(!closed.is_empty())
    }

    /// The form is chosen by compiling, so that no part of the script runs twice.
    async fn form_of(&self, document: &DocumentId, forms: Forms<'_>) -> Result<String> {
        let compiles = async |source: String| {
            let target = json!({ "context": self.frame_of(document)?, "sandbox": "tabwire probe" });
            let params = json!({ "expression": format!("throw 0;{source}"), "target": target, "awaitPromise": false });
            let probed = self.session.connection.session(document).ask::<Evaluated>("script.evaluate", params).await;
            probed.map(|probed| probed.exception_details.is_some_and(|thrown| thrown.text == "0"))
        };
        if compiles(forms.expression_probe()).await? {
            return Ok(forms.awaiting_expression(KEYED));
        }
        if compiles(forms.statements()).await? {
            return Ok(forms.statements());
        }
        // Statements that await must run in a function, which gives only what it is told to return.
        let endings = forms.endings();
        let bodies: Vec<_> = endings.map(|(head, last)| (head, format!("{head}\n;return ({last}\n)"))).collect();
        let body = |script| Forms { script, ..forms }.function_body();
        let probes: Vec<_> = bodies.iter().map(|(head, whole)| compiles(body(head) + &body(whole))).collect();
        let fitting = join_all(probes).await.iter().position(|verdict| *verdict == Ok(true));
        Ok(body(fitting.map_or(forms.script, |at| &bodies[at].1)))
    }

    pub async fn run_script(&self, document: &DocumentId, script: &str, element: Option<u32>) -> Result<Option<Value>> {
        let source = self.form_of(document, Forms { script, has_element: element.is_some() }).await?;
        let session = self.session.connection.session(document);
        let run = async |method, mut params: Value| {
            (params["target"], params["awaitPromise"]) = (json!({ "context": self.frame_of(document)? }), true.into());
            session.ask::<Evaluated>(method, params).await.map_err(explained)
        };
        if let Some(element) = element {
            let node = self.node(document, element).await?;
            run(
                "script.callFunction",
                json!({ "functionDeclaration": callable(forms::HAND_OVER), "arguments": [node] }),
            )
            .await?
            .own()?;
        }
        let shallow = json!({ "maxObjectDepth": 0, "maxDomDepth": 0 });
        let params = json!({ "expression": source, "resultOwnership": "root", "serializationOptions": shallow, "userActivation": true });
        let result = run("script.evaluate", params).await?.agents()?;
        let Some(handle) = result.handle else { return Ok(result.into_json()) };
        let function = format!("async (value) => ({KEYED})(await ({TO_PLAIN})(value))");
        let params = json!({ "functionDeclaration": callable(&function), "arguments": [{ "handle": handle }], "userActivation": true });
        let plain = run("script.callFunction", params).await;
        drop(run("script.disown", json!({ "handles": [handle] })).await);
        Ok(plain?.agents()?.into_json())
    }
}

/// Firefox calls a function through `apply`, which the page may have replaced.
fn callable(function: &str) -> String {
    format!("((call) => ((call.apply = (_, given) => call(given[0])), call))({function})")
}

/// Firefox fails in its own code for a script that it has ended, and for an exception that has no stack.
fn explained(error: Error) -> Error {
    if error.what.contains("right-hand side of 'in'") {
        return Error::new(Code::Unresponsive, "the script ran too long and was stopped", "give it less to do");
    }
    let thrown = error.what.split_once("exceptionDetails for exception: ");
    thrown.map(|(_, thrown)| failure::threw(&thrown.trim_end_matches('"').replace("\\\"", "\""))).unwrap_or(error)
}
