//! Filling a tool's templates in. Each value is encoded for its place.

use super::{
    plan::{Body, FORM, JSON, MULTIPART, Plan, Tree},
    template::{Piece, Template},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use std::collections::HashMap;
use tabwire_base::{Error, Result, pairing::random_word, text::quote};
use tabwire_engine::Outgoing;
use url::{Url, form_urlencoded};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Values<'a> {
    pub arguments: &'a Map<String, Value>,
    /// By their spelling.
    pub secrets: &'a HashMap<String, String>,
}

#[derive(Clone, Copy)]
enum Spot {
    Url,
    Cookie,
    Markup,
    Plain,
}

pub fn in_url(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// A list repeats its name.
fn pairs_of(name: &str, value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| format!("{name}{}", in_url(&as_text(item)))).collect()
}

impl Values<'_> {
    /// Fails with the name of an argument that was left out.
    fn text(&self, template: &Template, spot: Spot) -> Result<String, String> {
        let spell = |piece: &Piece| {
            let value = match piece {
                Piece::Text(text) => return Ok(text.clone()),
                Piece::Argument(name) => as_text(self.arguments.get(name).ok_or(name)?),
                Piece::Secret(secret) => self.secrets.get(&secret.spelling).ok_or(&secret.spelling)?.clone(),
            };
            Ok(match (spot, piece) {
                (Spot::Url, _) | (Spot::Cookie, Piece::Argument(_)) => in_url(&value),
                (Spot::Markup, _) => value
                    .chars()
                    .map(|c| if "&<>\"'\r".contains(c) { format!("&#{};", c as u32) } else { c.into() })
                    .collect(),
                _ => value,
            })
        };
        template.0.iter().map(spell).collect()
    }

    fn whole(&self, template: &Template, spot: Spot) -> Result<String> {
        self.text(template, spot)
            .map_err(|name| Error::bad_argument(format!("the request cannot do without {name}"), "give it a value"))
    }

    /// A pair goes with the argument that was left out.
    fn pairs(&self, pairs: &[Template]) -> Vec<String> {
        let spell = |pair: &Template| match &pair.0[..] {
            [Piece::Text(name), Piece::Argument(argument)] if name.ends_with('=') => {
                self.arguments.get(argument).map(|value| pairs_of(name, value)).unwrap_or_default()
            }
            _ => self.text(pair, Spot::Url).into_iter().collect(),
        };
        pairs.iter().flat_map(spell).collect()
    }

    /// So does a field or an item.
    fn json(&self, tree: &Tree) -> Result<Option<Value>> {
        Ok(match tree {
            Tree::Fixed(value) => Some(value.clone()),
            Tree::Text(text) => match text.as_argument() {
                Some(name) => self.arguments.get(name).cloned(),
                None => Some(self.whole(text, Spot::Plain)?.into()),
            },
            Tree::List(items) => {
                Some(items.iter().filter_map(|item| self.json(item).transpose()).collect::<Result<_>>()?)
            }
            Tree::Fields(fields) => {
                let mut object = Map::new();
                for (key, value) in fields {
                    let key = self.whole(key, Spot::Plain)?;
                    if let Some(value) = self.json(value)?
                        && object.insert(key, value).is_some()
                    {
                        return Err(Error::bad_argument("the body would have a field twice", "give another name"));
                    }
                }
                Some(object.into())
            }
        })
    }

    /// With the content type that it has unless the tool sets one.
    fn body(&self, body: &Body) -> Result<(String, String)> {
        Ok(match body {
            Body::Json(tree) => (self.json(tree)?.unwrap_or_default().to_string(), JSON.into()),
            Body::Form { fields, is_multipart: false } => (self.pairs(fields).join("&"), FORM.into()),
            Body::Form { fields, is_multipart: true } => {
                let (boundary, fields) = (random_word(), self.pairs(fields).join("&"));
                let parts = form_urlencoded::parse(fields.as_bytes()).map(|(name, value)| {
                    let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
                    format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
                });
                let parts: String = parts.collect();
                (format!("{parts}--{boundary}--\r\n"), format!("{MULTIPART}; boundary={boundary}"))
            }
            Body::Text { text, is_markup } => {
                (self.whole(text, if *is_markup { Spot::Markup } else { Spot::Plain })?, "text/plain".into())
            }
        })
    }

    fn url(&self, plan: &Plan, further: &Map<String, Value>) -> Result<Url> {
        let path = self.whole(&plan.path, Spot::Url)?;
        // Without its id, an address is often that of the whole collection.
        let gaps = |path: &str| path.split('/').filter(|segment| segment.is_empty()).count();
        let outline: String =
            plan.path.0.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "x" }).collect();
        if gaps(&path) > gaps(&outline) {
            return Err(Error::bad_argument("a part of the path is empty", "give it a value"));
        }
        // No encoding keeps these from leading to another path.
        if path.split('/').any(|segment| matches!(&*segment.to_lowercase().replace("%2e", "."), "." | "..")) {
            return Err(Error::bad_argument("a part of the path is . or ..", "give another value"));
        }
        let mut query = self.pairs(&plan.query);
        for (name, value) in further {
            let start = format!("{}=", in_url(name));
            if query.iter().any(|pair| pair.starts_with(&start)) {
                return Err(Error::bad_argument(format!("the tool sets {} itself", quote(name, 60)), "leave it out"));
            }
            query.extend(pairs_of(&start, value));
        }
        let mut url = plan.origin.clone();
        url.set_path(&path);
        url.set_query(Some(&*query.join("&")).filter(|query| !query.is_empty()));
        Ok(url)
    }

    pub fn request(&self, plan: &Plan) -> Result<Outgoing> {
        let mut unused = self.arguments.clone();
        unused.retain(|name, _| !plan.arguments.contains(name));
        let body = match &plan.body {
            Some(body) => Some(self.body(body)?),
            None if plan.method.starts_with('P') && !unused.is_empty() => {
                Some((Value::from(std::mem::take(&mut unused)).to_string(), JSON.into()))
            }
            None => None,
        };
        let mut headers = Vec::new();
        for (name, template) in &plan.headers {
            let Ok(value) = self.text(template, if name == "cookie" { Spot::Cookie } else { Spot::Plain }) else {
                continue;
            };
            if !value.chars().all(|c| c == '\t' || (' '..='~').contains(&c)) {
                let what = format!("the header {name} would hold a line break or a character beyond ASCII");
                return Err(Error::bad_argument(what, "give a plain value"));
            }
            if !(name == "content-type" && matches!(plan.body, Some(Body::Form { is_multipart: true, .. }))) {
                headers.push((name.clone(), value.trim().into()));
            }
        }
        let (body, content_type) = body.unzip();
        let is_typed = headers.iter().any(|(name, _)| name == "content-type");
        headers.extend(content_type.filter(|_| !is_typed).map(|kind| ("content-type".into(), kind)));
        Ok(Outgoing { method: plan.method.clone(), url: self.url(plan, &unused)?, headers, body })
    }
}
