//! Running scripts, and moving elements between the browser and the two worlds of a document.

use super::{
    connection::{Session, page_changed},
    tab::{Tab, World},
};
use crate::{
    DocumentId, Element, FrameId, failure,
    forms::{self, Forms, TO_PLAIN},
};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};
use tabwire_base::{
    Error, Result,
    text::{clip, quote},
};

const MOST_LISTENING_NODES: usize = 2000;

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct RemoteObject {
    #[serde(rename = "type")]
    kind: String,
    value: Value,
    unserializable_value: Option<String>,
    description: Option<String>,
    object_id: Option<String>,
}

impl RemoteObject {
    pub fn text(&self) -> String {
        match (&self.description, &self.value) {
            (Some(text), _) | (None, Value::String(text)) => text.clone(),
            _ if self.kind == "undefined" => self.kind.clone(),
            (None, value) => value.to_string(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exception {
    #[serde(default)]
    pub execution_context_id: i64,
    text: String,
    exception: Option<RemoteObject>,
}

impl Exception {
    /// Without the stack.
    pub fn message(&self) -> String {
        let text = self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text);
        clip(text.split("\n    at ").next().unwrap_or_default(), 500).into()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated {
    #[serde(default)]
    result: RemoteObject,
    exception_details: Option<Exception>,
}

impl Evaluated {
    /// For tabwire's own scripts, where an exception is a bug.
    fn own(self) -> Result<RemoteObject> {
        self.exception_details.map_or(Ok(self.result), |thrown| Err(Error::internal(quote(&thrown.message(), 500))))
    }

    fn agents(self) -> Result<RemoteObject> {
        self.exception_details.map_or(Ok(self.result), |thrown| Err(failure::threw(&thrown.message())))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    backend_node_id: i64,
    #[serde(default)]
    shadow_roots: Vec<Node>,
    shadow_root_type: Option<String>,
}

/// Holds objects of one document alive until it is dropped.
pub struct Handles {
    world: World,
    document: DocumentId,
    group: String,
}

impl Drop for Handles {
    fn drop(&mut self) {
        self.world.session.tell("Runtime.releaseObjectGroup", json!({ "objectGroup": self.group }));
    }
}

impl Handles {
    pub fn session(&self) -> &Session {
        &self.world.session
    }

    async fn object(&self, expression: &str) -> Result<String> {
        self.object_in(&self.document, expression).await
    }

    async fn object_in(&self, world: &str, expression: &str) -> Result<String> {
        let params = json!({ "expression": expression, "uniqueContextId": world, "objectGroup": self.group });
        self.session().ask::<Evaluated>("Runtime.evaluate", params).await?.own()?.object_id.ok_or_else(page_changed)
    }

    pub async fn element(&self, id: u32) -> Result<String> {
        self.object(&format!("tabwire.element({id})")).await
    }

    async fn describe(&self, object: &str) -> Result<Node> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        Ok(self.session().ask::<Described>("DOM.describeNode", json!({ "objectId": object, "depth": 0 })).await?.node)
    }

    /// Calls `function` with a node as `this`, in the world that `context` names.
    async fn on_node(&self, node: i64, context: i64, function: &str) -> Result<Value> {
        #[derive(Deserialize)]
        struct Resolved {
            object: RemoteObject,
        }
        let params = json!({ "backendNodeId": node, "executionContextId": context, "objectGroup": self.group });
        let Resolved { object } = self.session().ask("DOM.resolveNode", params).await?;
        let params = json!({ "objectId": object.object_id, "functionDeclaration": function, "returnByValue": true });
        Ok(self.session().ask::<Evaluated>("Runtime.callFunctionOn", params).await?.own()?.value)
    }

    async fn id_of(&self, node: i64) -> Result<u32> {
        let id = self.on_node(node, self.world.context, "function () { return tabwire.idOf(this) }").await?;
        serde_json::from_value(id).map_err(Error::internal)
    }

    async fn reveal_root_of(&self, host: &str) -> Result<bool> {
        let roots = self.describe(host).await?.shadow_roots;
        let Some(root) = roots.iter().find(|root| root.shadow_root_type.as_deref() == Some("closed")) else {
            return Ok(false);
        };
        self.on_node(root.backend_node_id, self.world.context, "function () { tabwire.adopt(this) }")
            .await
            .map(|_| true)
    }
}

pub fn isolated_call(document: &DocumentId, method: &str, argument: &Value) -> Value {
    json!({
        "functionDeclaration": "(method, argument) => tabwire.call(method, argument)",
        "arguments": [{ "value": method }, { "value": argument }],
        "uniqueContextId": document,
        "awaitPromise": true,
    })
}

impl Tab {
    pub fn handles(&self, document: &DocumentId) -> Result<Handles> {
        static GROUPS: AtomicU64 = AtomicU64::new(0);
        let group = GROUPS.fetch_add(1, Ordering::Relaxed).to_string();
        Ok(Handles { world: self.world(document)?, document: document.clone(), group })
    }

    pub async fn call_isolated(&self, document: &DocumentId, method: &str, argument: Value) -> Result<String> {
        self.text_of_call(document, isolated_call(document, method, &argument)).await
    }

    pub async fn text_of_call(&self, document: &DocumentId, params: Value) -> Result<String> {
        match self.world(document)?.session.ask::<Evaluated>("Runtime.callFunctionOn", params).await?.own()?.value {
            Value::String(json) => Ok(json),
            _ => Err(Error::internal("the page script gave no text")),
        }
    }

    pub async fn owner_of(&self, parent: &DocumentId, frame: &FrameId) -> Result<u32> {
        let handles = self.handles(parent)?;
        let owner: Node = handles.session().ask("DOM.getFrameOwner", json!({ "frameId": frame })).await?;
        handles.id_of(owner.backend_node_id).await
    }

    pub async fn last_chooser(&self) -> Result<Element> {
        let (document, node) = {
            let state = self.state.lock();
            let (frame, node) = state.chooser.clone().ok_or_else(page_changed)?;
            (state.worlds.iter().find(|(_, world)| world.frame == frame).ok_or_else(page_changed)?.0.clone(), node)
        };
        Ok(Element { id: self.handles(&document)?.id_of(node).await?, document })
    }

    pub async fn reveal_roots(&self, document: &DocumentId) -> Result<bool> {
        #[derive(Deserialize)]
        struct Properties {
            result: Vec<Property>,
        }
        #[derive(Deserialize)]
        struct Property {
            #[serde(default)]
            value: RemoteObject,
        }
        let handles = self.handles(document)?;
        let list = json!({ "objectId": handles.object("tabwire.suspects()").await?, "ownProperties": true });
        let Properties { result } = handles.session().ask("Runtime.getProperties", list).await?;
        let hosts = result.iter().filter_map(|property| property.value.object_id.as_deref());
        Ok(join_all(hosts.map(|host| handles.reveal_root_of(host))).await.contains(&Ok(true)))
    }

    /// Gives `tabwire.listens` the listeners that the page added before the hook came.
    pub async fn reveal_listeners(&self, document: &DocumentId) -> Result<()> {
        #[derive(Deserialize)]
        struct Listeners {
            listeners: Vec<Listener>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listener {
            #[serde(rename = "type")]
            kind: String,
            backend_node_id: i64,
        }
        let handles = self.handles(document)?;
        let (main_world, _) =
            self.state.lock().main_worlds.get(&handles.world.frame).cloned().ok_or_else(page_changed)?;
        // Piercing shadow roots would also take in extensions' listeners, which can crash the page later.
        let in_page = json!({ "objectId": handles.object_in(&main_world, "document").await?, "depth": -1 });
        let Listeners { listeners } = handles.session().ask("DOMDebugger.getEventListeners", in_page).await?;
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        listeners
            .into_iter()
            .for_each(|listener| nodes.entry(listener.backend_node_id).or_default().push(listener.kind));
        let tell = async |(node, types)| {
            let function = format!("function () {{ tabwire.listens(this, {}) }}", json!(types));
            handles.on_node(node, handles.world.context, &function).await
        };
        join_all(nodes.into_iter().take(MOST_LISTENING_NODES).map(tell)).await;
        Ok(())
    }

    pub async fn run_script(&self, document: &DocumentId, script: &str, element: Option<u32>) -> Result<Option<Value>> {
        let handles = self.handles(document)?;
        let main_world = self.state.lock().main_worlds.get(&handles.world.frame).cloned();
        let (unique_id, context) = main_world.ok_or_else(page_changed)?;
        let session = handles.session();

        let forms = Forms { script, has_element: element.is_some() };
        if let Some(element) = element {
            let node = handles.describe(&handles.element(element).await?).await?;
            handles.on_node(node.backend_node_id, context, forms::HAND_OVER).await?;
        }
        let evaluate = |source: String| {
            let params = json!({
                "expression": source,
                "uniqueContextId": unique_id,
                "objectGroup": handles.group,
                "replMode": true,
                "awaitPromise": true,
                "userGesture": true,
            });
            session.ask::<Evaluated>("Runtime.evaluate", params)
        };

        // The form is chosen by compiling, so that no part of the script runs twice.
        let probe = json!({ "expression": forms.expression_probe(), "sourceURL": "", "persistScript": false, "executionContextId": context });
        let mut evaluated =
            if session.ask::<Evaluated>("Runtime.compileScript", probe).await?.exception_details.is_none() {
                evaluate(forms.expression()).await?
            } else {
                evaluate(forms.statements()).await?
            };
        if evaluated
            .exception_details
            .as_ref()
            .is_some_and(|thrown| thrown.message() == "SyntaxError: Illegal return statement")
        {
            evaluated = evaluate(forms.function_body()).await?;
        }

        let mut result = evaluated.agents()?;
        if let Some(object) = result.object_id {
            let params = json!({
                "objectId": object,
                "functionDeclaration": TO_PLAIN,
                "arguments": [{ "objectId": object }],
                "awaitPromise": true,
                "returnByValue": true,
            });
            result = session.ask::<Evaluated>("Runtime.callFunctionOn", params).await?.agents()?;
        }
        Ok((result.kind != "undefined").then(|| result.unserializable_value.map_or(result.value, Value::String)))
    }
}
