//! The style rules that match an element.

use crate::{call::Visit, fields::Lenient, page::ELEMENTS, sources::Source};
use serde_json::{Value, json};
use std::{collections::HashSet, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    text::{one_line, quote},
};
use tabwire_driver::{Element, Session};

/// Those of an ancestor's that can matter, besides custom ones.
const INHERITED: [&str; 12] = [
    "color",
    "cursor",
    "direction",
    "font",
    "letter-spacing",
    "line-height",
    "list-style",
    "pointer-events",
    "text-align",
    "text-transform",
    "visibility",
    "white-space",
];

/// As they are written.
fn declarations(style: &Value) -> impl Iterator<Item = &Value> {
    let is_written = style["range"].is_object();
    style["cssProperties"]
        .items()
        .iter()
        .filter(move |property| property["disabled"] != true && property["range"].is_object() == is_written)
}

fn longhands(property: &Value) -> Vec<&str> {
    match property["longhandProperties"].items() {
        [] => vec![property["name"].text()],
        parts => parts.iter().map(|part| part["name"].text()).collect(),
    }
}

/// The inline style and the rules, the strongest first. Each is a rule, or has only a style.
fn cascade(matched: &Value) -> Vec<Value> {
    let rules = matched["matchedCSSRules"].items().iter().rev().map(|one| one["rule"].clone());
    [json!({ "style": matched["inlineStyle"] })]
        .into_iter()
        .chain(rules.filter(|rule| rule["origin"] == "regular"))
        .collect()
}

impl Visit {
    async fn matched(&self, element: &Element) -> Result<(Session, Value)> {
        let (session, node) = self.node(element).await?;
        let matched = self.ask_in(&session, "CSS.getMatchedStylesForNode", json!({ "nodeId": node })).await?;
        Ok((session, matched))
    }

    fn sheet_of(&self, session: &Session, rule: &Value) -> Option<Arc<Source>> {
        let sheet = self.state(|state| state.registry.by_id(&session.id, &rule["styleSheetId"], true));
        sheet.filter(|sheet| !sheet.url.is_empty())
    }

    /// `verdict` tells whether a declaration wins, or leaves it out.
    fn rule_line(&self, session: &Session, rule: &Value, verdict: impl Fn(&Value) -> Option<bool>) -> Option<String> {
        let spell = |property: &Value| {
            let remark = match (property["parsedOk"] == false, verdict(property)?) {
                (true, _) => " (invalid)",
                (_, false) => " (overridden)",
                _ => "",
            };
            Some(format!(
                "{}: {}{remark}",
                one_line(property["name"].text(), 60),
                one_line(property["value"].text(), 120)
            ))
        };
        let spelled =
            Some(declarations(&rule["style"]).filter_map(spell).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
        let conditions =
            [("media", "@media"), ("supports", "@supports"), ("containerQueries", "@container"), ("layers", "@layer")];
        let conditions = conditions.iter().flat_map(|(field, word)| {
            rule[field].items().iter().map(move |one| format!("{word} {} ", one["text"].text()))
        });
        let selector = conditions.collect::<String>() + rule["selectorList"]["text"].as_str().unwrap_or("(inline)");
        let place = self.sheet_of(session, rule).map(|sheet| {
            let range = rule["selectorList"]["selectors"][0].get("range").unwrap_or(&rule["style"]["range"]);
            let position = (sheet.start.0 + range["startLine"].number() as u32, range["startColumn"].number() as u32);
            let map = self.known_map(&sheet.url).flatten();
            let original =
                map.as_ref().and_then(|map| map.original(position).map(|at| (&map.sources[at.source], at.line)));
            let (url, line) = original.unwrap_or((&sheet.url, position.0));
            format!(" {}:{}", self.addresses().short(url), line + 1)
        });
        Some(format!("{} {{ {} }}{}", one_line(&selector, 160), spelled.join("; "), place.unwrap_or_default()))
    }

    pub async fn rule_lines(&self, element: &Element) -> Result<Vec<String>> {
        let (session, matched) = self.matched(element).await?;
        for sheet in self.sources().iter().filter(|source| source.is_style && !source.map_url.is_empty()) {
            self.map_of(&sheet.url).await;
        }
        let (mut lines, mut taken) = (vec![self.turn.token_of(element).await?], HashSet::new());
        let levels = [&matched].into_iter().chain(matched["inherited"].items()).map(cascade).enumerate();
        for (level, rules) in levels {
            let applies = |property: &Value| {
                let name = property["name"].text();
                level == 0 || name.starts_with("--") || INHERITED.iter().any(|known| name.starts_with(known))
            };
            // Important declarations come before all others, and the last in a rule before the first.
            let mut ranked: Vec<_> = rules
                .iter()
                .flat_map(|rule| declarations(&rule["style"]).collect::<Vec<_>>().into_iter().rev())
                .collect();
            ranked.retain(|property| property["parsedOk"] != false && applies(property));
            ranked.sort_by_key(|property| property["important"] != true);
            ranked.retain(|property| {
                longhands(property).into_iter().filter(|name| taken.insert((*name).to_owned())).count() > 0
            });
            let wins = |property: &Value| ranked.iter().any(|winner| std::ptr::eq(*winner, property));
            let verdict = |property: &Value| {
                Some(wins(property)).filter(|wins| level == 0 || (*wins && !property["name"].text().starts_with("--")))
            };
            let own = rules.iter().filter_map(|rule| self.rule_line(&session, rule, verdict));
            lines.extend(own.map(|line| if level == 0 { line } else { format!("inherited: {line}") }));
        }
        for pseudo in matched["pseudoElements"].items() {
            let rules = pseudo["matches"]
                .items()
                .iter()
                .rev()
                .map(|one| &one["rule"])
                .filter(|rule| rule["origin"] == "regular");
            lines.extend(rules.filter_map(|rule| self.rule_line(&session, rule, |_| Some(true))));
        }
        lines.extend((lines.len() == 1).then(|| "no rule of the page's matches it".into()));
        Ok(lines)
    }

    /// An empty value removes the property.
    pub async fn edit_rule(&self, element: &Element, selector: &str, name: &str, value: &str) -> Result<String> {
        if !value.is_empty()
            && !self
                .run::<bool>(&element.document, ELEMENTS, "supports", json!({ "name": name, "value": value }))
                .await?
        {
            return Err(Error::new(
                Code::NotAccepted,
                format!("the browser knows no {}", quote(&format!("{name}: {value}"), 100)),
                "correct it",
            ));
        }
        let (session, matched) = self.matched(element).await?;
        let is_meant = |rule: &Value| {
            let list = &rule["selectorList"];
            [list].into_iter().chain(list["selectors"].items()).any(|one| one["text"] == selector.trim())
        };
        let missing = || {
            Error::new(
                Code::NotFound,
                format!("no rule {} matches the element", quote(selector, 100)),
                "see the action rules",
            )
        };
        let mut rule = cascade(&matched).into_iter().find(is_meant).ok_or_else(missing)?;
        let kept = declarations(&rule["style"]).filter(|property| property["name"] != name);
        let mut texts: Vec<_> =
            kept.map(|property| format!("{};", property["text"].text().trim_end_matches(';'))).collect();
        texts.extend((!value.is_empty()).then(|| format!("{name}: {value};")));
        let edit =
            json!({ "styleSheetId": rule["styleSheetId"], "range": rule["style"]["range"], "text": texts.join(" ") });
        self.sheet_of(&session, &rule).inspect(|sheet| self.drop_map(&sheet.url));
        rule["style"] =
            self.ask_in(&session, "CSS.setStyleTexts", json!({ "edits": [edit] })).await?["styles"][0].clone();
        Ok(self.rule_line(&session, &rule, |_| Some(true)).unwrap_or_else(|| "the rule is empty now".into()))
    }
}
