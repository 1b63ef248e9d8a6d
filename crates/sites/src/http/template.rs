//! Text with placeholders. It is parsed once, so no value is ever taken for a placeholder.

use super::{
    pattern,
    spec::{Place, flaw},
};
use regex::Regex;
use serde_json::Value;
use serde_json_path::JsonPath;
use std::sync::LazyLock;
pub use tabwire_base::vault::is_fit_name as is_parameter_name;
use tabwire_base::{Error, Result, text::quote};
use url::Url;

/// Stands for one `{`.
const BRACE: &str = "{{}}";

#[derive(Clone)]
pub struct Template(pub Vec<Piece>);

#[derive(Clone)]
pub enum Piece {
    Text(String),
    Argument(String),
    Secret(Box<Secret>),
}

#[derive(Clone)]
pub struct Secret {
    /// As it is written, with its braces.
    pub spelling: String,
    pub store: Store,
    /// Unset: the tool's own.
    pub site: Option<Url>,
    pub key: String,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Cookie,
    Local,
    Session,
    Page,
    Environment,
    Vault,
}

#[derive(Clone)]
pub enum Filter {
    Decode,
    Pick(JsonPath),
}

impl Store {
    pub fn is_in_browser(self) -> bool {
        !matches!(self, Self::Environment | Self::Vault)
    }
}

/// Text that a template gives back as it is, whatever follows it.
pub fn escape(text: &str) -> String {
    let next = text.chars().skip(1).chain(['{']);
    text.chars().zip(next).map(|pair| if pair == ('{', '{') { BRACE.into() } else { pair.0.to_string() }).collect()
}

fn unknown(spelling: &str) -> Error {
    let next = format!(
        "use args, cookie, localStorage, sessionStorage, page, env or secret, as in {{{{args:id}}}}, or {BRACE} for a plain {{"
    );
    flaw(format!("{} is no placeholder", quote(spelling, 80)), next)
}

/// The text before the first placeholder, that placeholder, and the rest.
fn split(text: &str) -> Result<Option<(&str, &str, &str)>> {
    let Some(start) = text.find("{{") else { return Ok(None) };
    let end = start + text[start..].find("}}").ok_or_else(|| unknown(&text[start..]))? + 2;
    Ok(Some((&text[..start], &text[start..end], &text[end..])))
}

/// Makes JSON of a body in which placeholders stand bare, by putting those in quotes.
pub fn quote_bare(mut body: &str) -> Result<String> {
    let (mut json, mut is_in_string, mut is_escaped) = (String::new(), false, false);
    while let Some((before, placeholder, rest)) = split(body)? {
        for c in before.chars() {
            is_in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
        }
        json += before;
        json += &if is_in_string { placeholder.into() } else { Value::from(placeholder).to_string() };
        body = rest;
    }
    Ok(json + body)
}

impl Template {
    pub fn parse(mut text: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some((before, placeholder, rest)) = split(text)? {
            pieces.extend([Piece::Text(before.into()), Piece::parse(placeholder)?]);
            text = rest;
        }
        pieces.push(Piece::Text(text.into()));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(Self(pieces))
    }

    /// Set if it is one argument and nothing else.
    pub fn as_argument(&self) -> Option<&str> {
        if let [Piece::Argument(name)] = &self.0[..] { Some(name) } else { None }
    }
}

impl Piece {
    fn parse(spelling: &str) -> Result<Self> {
        static WITH_ORIGIN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(https?://(?:\[[^\]]+\]|[^/:]+)(?::[0-9]+)?)/?:(.+)$"));
        if spelling == BRACE {
            return Ok(Self::Text("{".into()));
        }
        let mut parts = spelling[2..spelling.len() - 2].split('|').map(str::trim);
        let source = parts.next().unwrap_or_default();
        let (kind, rest) = source.split_once(':').map_or(("args", source), |(kind, rest)| (kind.trim(), rest.trim()));
        let store = match kind {
            "args" if is_parameter_name(rest) && !spelling.contains('|') => return Ok(Self::Argument(rest.into())),
            "cookie" => Store::Cookie,
            "localStorage" => Store::Local,
            "sessionStorage" => Store::Session,
            "page" => Store::Page,
            "env" => Store::Environment,
            "storage" | "secret" => Store::Vault,
            _ => return Err(unknown(spelling)),
        };
        // The keys of a page's own stores often hold colons, so only a full origin names a site there.
        let named = match store {
            Store::Cookie | Store::Vault => rest.rsplit_once(':'),
            Store::Environment => None,
            _ => WITH_ORIGIN.captures(rest).map(|found| found.extract()).map(|(_, [site, key])| (site, key)),
        };
        let (site, key) = match named {
            Some((site, key)) => (Some(Place::parse(site)?.url), key),
            None => (None, rest),
        };
        let filter = |given| match given {
            "decode" => Ok(Filter::Decode),
            path => JsonPath::parse(path).map(Filter::Pick).map_err(|_| {
                flaw(format!("{} is no filter", quote(path, 60)), "give decode, or a JSON path such as $.token")
            }),
        };
        if key.is_empty() {
            return Err(unknown(spelling));
        }
        let filters = parts.map(filter).collect::<Result<_>>()?;
        Ok(Self::Secret(Box::new(Secret { spelling: spelling.into(), store, site, key: key.into(), filters })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_stays_text_before_a_placeholder() {
        for text in ["{{env:HOME}}", "{{{x}}}", "a{", "{{}}", r#"{"a":{"b":1}}"#] {
            let mut pieces = Template::parse(&format!("{}{{{{last}}}}", escape(text))).unwrap().0;
            assert!(matches!(pieces.pop(), Some(Piece::Argument(name)) if name == "last"));
            let plain = pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "!" });
            assert_eq!(plain.collect::<String>(), text);
        }
    }
}
