//! Running this crate's own scripts in the isolated world.

use crate::call::Probe;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tabwire_base::{Error, Result};
use tabwire_driver::DocumentId;

const SHARED: &str = include_str!("../page/shared.js");

/// An ES module that imports only from `shared.js`, and exports `ACTIONS`.
#[derive(Clone, Copy)]
pub struct Module(&'static str);

pub const AUDIT: Module = Module(include_str!("../page/audit.js"));
pub const ELEMENTS: Module = Module(include_str!("../page/elements.js"));
pub const NETWORK: Module = Module(include_str!("../page/network.js"));
pub const STORAGE: Module = Module(include_str!("../page/storage.js"));
pub const VITALS: Module = Module(include_str!("../page/vitals.js"));
pub const WORKERS: Module = Module(include_str!("../page/workers.js"));

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    Refusal(Error),
}

impl Module {
    fn function(self) -> String {
        let lines = SHARED.lines().chain(self.0.lines()).filter(|line| !line.starts_with("import "));
        let code: Vec<_> = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
        format!("(call) => {{\n{}\nreturn answer(ACTIONS, call);\n}}", code.join("\n"))
    }
}

impl Probe {
    pub async fn run<T: DeserializeOwned>(
        &self,
        document: &DocumentId,
        module: Module,
        action: &str,
        given: Value,
    ) -> Result<T> {
        let call = json!({ "action": action, "given": given });
        let json = self.tab.run_isolated(self.raw(), document, &module.function(), call).await?;
        match serde_json::from_slice(&json).map_err(Error::internal)? {
            Answer::Value(value) => Ok(value),
            Answer::Refusal(error) => Err(Error { what: self.tab.spell(document, &error.what), ..error }),
        }
    }

    /// For an action that gives lines, in which elements stand for their refs.
    pub async fn lines(
        &self,
        document: &DocumentId,
        module: Module,
        action: &str,
        given: Value,
    ) -> Result<Vec<String>> {
        let lines: Vec<String> = self.run(document, module, action, given).await?;
        Ok(lines.iter().map(|line| self.tab.spell(document, line)).collect())
    }

    /// The ref of a node that the browser names by its number, if that is an element in a frame that the agent may see.
    pub async fn ref_of_node(&self, session: &str, node: &Value) -> Option<String> {
        const TOKEN: &str = r#"function () {
            const element = this instanceof Element ? this : this.parentElement;
            return element?.ownerDocument === document && JSON.parse(tabwire.call("token", { id: tabwire.idOf(element) })).value;
        }"#;
        for frame in self.frames() {
            let Some(realm) = self.raw().realm(&frame.document).ok().filter(|realm| &*realm.session.id == session)
            else {
                continue;
            };
            let wanted =
                json!({ "backendNodeId": node, "executionContextId": realm.isolated, "objectGroup": "tabwire nodes" });
            let Ok(resolved) = self.ask_in(&realm.session, "DOM.resolveNode", wanted).await else { continue };
            let call = json!({ "objectId": resolved["object"]["objectId"], "functionDeclaration": TOKEN });
            let token = self.ask_in(&realm.session, "Runtime.callFunctionOn", call).await;
            realm.session.tell("Runtime.releaseObjectGroup", json!({ "objectGroup": "tabwire nodes" }));
            if let Some(token) = token.ok()?["result"]["value"].as_str() {
                return Some(self.tab.spell(&frame.document, token));
            }
        }
        None
    }
}
