//! `devtools_accessibility`.

use crate::{
    Call, Devtool,
    audit::{Category, Finding},
    call::Visit,
    fields::{Lenient, choices},
    packages::Package,
    page::AUDIT,
    report::{fit, listing},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use tabwire_base::{
    Error, Result,
    text::{one_line, quote},
};
use tabwire_driver::Element;

/// No more lines than this can fit, so no more are made.
const MOST_NODES: usize = 2000;
/// What these hold may be a secret. The view shows it where it is not.
const FIELDS: [&str; 4] = ["textbox", "searchbox", "combobox", "spinbutton"];
const UNTOLD: [&str; 7] = ["focusable", "editable", "settable", "url", "labelledby", "valuetext", "multiline"];

choices!(Action { Check, Axe, Tree, Node, Issues });

#[derive(Deserialize, JsonSchema)]
pub struct Accessibility {
    action: Option<Action>,
    target: Option<String>,
    /// For issues, such as GenericIssue
    code: Option<String>,
    /// For tree
    depth: Option<usize>,
    tab: Option<String>,
}

impl Devtool for Accessibility {
    async fn run(self, call: Call) -> Result<String> {
        let action = self.action.unwrap_or(if self.target.is_some() { Action::Node } else { Action::Check });
        let feature = if matches!(action, Action::Check | Action::Axe) { Feature::Page } else { Feature::Diagnoses };
        let mut visit = call.visit_at(&self.tab, &self.target, feature).await?;
        let element = match &self.target {
            Some(_) if matches!(action, Action::Check | Action::Issues) => {
                return Err(Error::bad_argument("this action takes in the whole page", "leave out target"));
            }
            Some(target) => Some(visit.element(target).await?),
            None => None,
        };
        let report = |mut findings: Vec<Finding>| {
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
            listing(
                "finding",
                findings.iter().map(|finding| format!("{} {}", finding.severity, finding.text)).collect(),
                "they matter less",
            )
        };
        match action {
            Action::Check => Ok(report(visit.frame_findings(&[Category::Accessibility]).await?)),
            Action::Axe => Ok(report(visit.axe(element.as_ref()).await?)),
            Action::Issues => {
                let is_wanted = |code: &str| {
                    self.code.as_ref().is_none_or(|wanted| code.to_lowercase().contains(&wanted.to_lowercase()))
                };
                Ok(listing("issue", visit.issues(is_wanted).await?, "give code"))
            }
            Action::Tree => visit.tree(element.as_ref(), self.depth.unwrap_or(usize::MAX)).await,
            Action::Node => visit.accessible_node(crate::fields::needed("target", &element)?).await,
        }
    }
}

fn node_line(node: &Value) -> String {
    let name =
        Some(node["name"]["value"].text()).filter(|name| !name.is_empty()).map(|name| format!(" {}", quote(name, 100)));
    let state = |property: &Value| match (property["name"].text(), &property["value"]["value"]) {
        (name, _) if UNTOLD.contains(&name) => None,
        (name @ ("checked" | "expanded" | "pressed"), value) => {
            Some(format!(" {name}={}", value.to_string().trim_matches('"')))
        }
        (_, value) if value.is_null() || value == false || value == "false" || value == "" => None,
        (name, Value::Bool(true)) => Some(format!(" {name}")),
        (name, value) => Some(format!(" {name}={}", one_line(value.to_string().trim_matches('"'), 40))),
    };
    let states: String = node["properties"].items().iter().filter_map(state).collect();
    let role = if node["role"]["value"] == "StaticText" { "text" } else { node["role"]["value"].text() };
    format!("{}{}{states}", one_line(role, 40), name.unwrap_or_default())
}

impl Visit {
    async fn axe(&self, element: Option<&Element>) -> Result<Vec<Finding>> {
        let path = Package::Axe.folder(self.agent.home())?.join("axe.min.js");
        let source = tokio::fs::read_to_string(&path).await.map_err(|error| Error::file(&path, error))?;
        let loader = format!(
            "() => {{ (function () {{\n{source}\n}}).call(globalThis); globalThis.axe ??= window.axe; return '' }}"
        );
        let frames = self
            .frames()
            .into_iter()
            .map(|frame| frame.document)
            .filter(|document| element.is_none_or(|element| element.document == *document));
        let mut findings = Vec::new();
        for document in frames {
            if !self.run::<bool>(&document, AUDIT, "hasAxe", Value::Null).await? {
                self.tab.run_isolated(self.raw(), &document, &loader, Value::Null).await?;
            }
            findings.extend(self.findings(&document, "axe", json!({ "id": element.map(|element| element.id) })).await?);
        }
        Ok(findings)
    }

    async fn accessible_node(&self, element: &Element) -> Result<String> {
        let (session, object, _held) = self.object(element).await?;
        let reply = self
            .ask_in(&session, "Accessibility.getPartialAXTree", json!({ "objectId": object, "fetchRelatives": false }))
            .await?;
        let node = &reply["nodes"][0];
        let mut lines = vec![format!("{} is {}", self.turn.token_of(element).await?, node_line(node))];
        let reasons: Vec<_> = node["ignoredReasons"].items().iter().map(|reason| reason["name"].text()).collect();
        lines.extend(
            (node["ignored"] == true).then(|| format!("assistive technology does not get it: {}", reasons.join(", "))),
        );
        let source = node["name"]["sources"]
            .items()
            .iter()
            .find(|source| !source["value"]["value"].text().is_empty() && source["superseded"] != true);
        let origin = source
            .and_then(|source| ["attribute", "nativeSource", "type"].iter().find_map(|field| source[field].as_str()));
        lines.push(origin.map_or("it has no name".into(), |origin| format!("its name comes from {origin}")));
        lines.extend(node["description"]["value"].as_str().map(|text| format!("described as {}", quote(text, 300))));
        let is_focusable = node["properties"]
            .items()
            .iter()
            .any(|property| property["name"] == "focusable" && property["value"]["value"] == true);
        lines.push(format!("it {} the focus", if is_focusable { "takes" } else { "does not take" }));
        Ok(fit(lines, ""))
    }

    /// Of one document. A frame's tree is had by a target in it.
    async fn tree(&self, element: Option<&Element>, depth: usize) -> Result<String> {
        let (realm, mut wanted) = (self.realm()?, None);
        if let Some(element) = element {
            let (session, object, _held) = self.object(element).await?;
            wanted = Some(self.ask_in(&session, "DOM.describeNode", json!({ "objectId": object })).await?["node"]["backendNodeId"].clone());
        }
        let reply =
            self.ask_in(&realm.session, "Accessibility.getFullAXTree", json!({ "frameId": realm.frame })).await?;
        let nodes: HashMap<_, _> = reply["nodes"].items().iter().map(|node| (node["nodeId"].text(), node)).collect();
        let top = reply["nodes"]
            .items()
            .iter()
            .find(|node| wanted.as_ref().is_none_or(|wanted| node["backendDOMNodeId"] == *wanted));
        let (mut open, mut lines, mut chars) = (Vec::from_iter(top.map(|top| (top, 0, ""))), Vec::new(), 0);
        while let Some((node, level, outer_name)) = open.pop().filter(|_| lines.len() < MOST_NODES) {
            let (role, name) = (node["role"]["value"].text(), node["name"]["value"].text());
            let is_silent = node["ignored"] == true
                || matches!(role, "InlineTextBox" | "LineBreak" | "none")
                || (role == "generic" && name.is_empty())
                || (role == "StaticText" && (name.trim().is_empty() || name.trim() == outer_name.trim()));
            if !is_silent {
                let mut line = format!("{}{}", " ".repeat(level), node_line(node));
                let is_control =
                    level > 0 && node["properties"].items().iter().any(|property| property["name"] == "focusable");
                if is_control && chars < tabwire_engine::DEFAULT_BUDGET {
                    let token = self.ref_of_node(&realm.session.id, &node["backendDOMNodeId"]).await;
                    line.extend(
                        token.as_ref().and_then(|token| token.split(' ').next()).map(|number| format!(" {number}]")),
                    );
                }
                chars += line.len();
                lines.push(line);
            }
            let (level, name) = if is_silent { (level, outer_name) } else { (level + 1, name) };
            let children = node["childIds"].items().iter().rev().filter_map(|id| nodes.get(id.text()));
            open.extend(
                children.filter(|_| level <= depth && !FIELDS.contains(&role)).map(|child| (*child, level, name)),
            );
        }
        lines.extend(lines.is_empty().then(|| "assistive technology gets nothing of it".into()));
        Ok(fit(lines, "give target or depth"))
    }
}
