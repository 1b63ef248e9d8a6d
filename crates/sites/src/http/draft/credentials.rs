//! Recognising the credentials in a request, and where each came from.

use crate::http::{
    mask::{credentials_in_json, decoded, is_credential, is_scheme, names_credential},
    pattern,
    template::{escape, is_parameter_name},
};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;
use tabwire_base::mask::Masker;
use tabwire_engine::Stores;

/// Letters and digits mixed over this length are a token, whatever the field is called.
pub const TOKEN_CHARS: usize = 32;
const PATH_TOKEN_CHARS: usize = 24;
/// Reading a longer value again, for each field in it, would take time by the square.
const REREAD_BYTES: usize = 200;
const DEEPEST_PATH: usize = 4;

pub struct Credentials<'a> {
    tool: &'a str,
    /// Each value with its placeholder. The longest come first.
    known: Vec<(String, String)>,
    was_typed_as_secret: &'a dyn Fn(&str) -> bool,
    pub stored: Vec<(String, String)>,
}

/// A page chooses its keys, and none may read as a site, a filter or the end of a placeholder.
fn is_plain_key(kind: &str, key: &str) -> bool {
    let is_fit = |c: char| c.is_ascii_alphanumeric() || "_-.@$[]".contains(c) || (c == ':' && kind != "cookie");
    !key.is_empty() && key.chars().all(is_fit)
}

/// Values such as `en-US` or an address are kept by sites too, and are no credentials.
fn is_opaque(value: &str) -> bool {
    !value.contains([' ', '{'])
        && !value.contains("://")
        && !value.starts_with('/')
        && value.contains(|c: char| c.is_ascii_digit())
}

/// A part of a path has no field. There, ids and digests are in one case, and titles have short words.
fn is_token(field: &str, value: &str) -> bool {
    if field.is_empty() {
        let kinds = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
        let is_random =
            |word: &str| word.len() >= PATH_TOKEN_CHARS / 2 && kinds.iter().all(|is| word.chars().any(|c| is(&c)));
        return value.len() >= PATH_TOKEN_CHARS && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random);
    }
    let is_mixed = is_opaque(value) && value.contains(|c: char| c.is_ascii_alphabetic());
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+/=".contains(c));
    let is_id = field.to_lowercase().ends_with("id") || matches!(field, "accept" | "content-type");
    value.len() >= TOKEN_CHARS && is_mixed && is_word && !is_id
}

fn gather(known: &mut Vec<(String, String)>, source: &str, path: &str, name: &str, value: &Value) {
    match value {
        Value::String(text) if is_credential(name, text) && (names_credential(name) || is_opaque(text)) => {
            known.push((text.clone(), format!("{{{{{source}{}{path}}}}}", if path.is_empty() { "" } else { "|" })));
        }
        Value::Object(fields) if path.matches('[').count() < DEEPEST_PATH => {
            for (key, value) in fields.iter().filter(|(key, _)| is_parameter_name(key)) {
                gather(known, source, &format!("${}['{key}']", path.trim_start_matches('$')), key, value);
            }
        }
        _ => {}
    }
}

impl<'a> Credentials<'a> {
    pub fn new(tool: &'a str, stores: &Stores, was_typed_as_secret: &'a dyn Fn(&str) -> bool) -> Self {
        let Stores { cookies, local, session, page } = stores;
        let mut known = Vec::new();
        for (kind, entries) in
            [("cookie", cookies), ("localStorage", local), ("sessionStorage", session), ("page", page)]
        {
            // Most of a page's tags and hidden fields say what it is about.
            let is_usable = |key: &str| is_plain_key(kind, key) && (kind != "page" || names_credential(key));
            for (key, value) in entries.iter().filter(|(key, _)| is_usable(key)) {
                let plain = Some((format!("{kind}:{key}|decode"), decoded(value))).filter(|(_, plain)| plain != value);
                for (source, value) in [(format!("{kind}:{key}"), value.clone())].into_iter().chain(plain) {
                    gather(&mut known, &source, "$", key, &serde_json::from_str(&value).unwrap_or_default());
                    gather(&mut known, &source, "", key, &value.into());
                }
            }
        }
        known.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Self { tool, known, was_typed_as_secret, stored: Vec::new() }
    }

    /// The template for a value that is or holds a credential.
    pub fn replace(&mut self, field: &str, value: &str, spell: fn(&str) -> String) -> Option<String> {
        if let Some((_, placeholder)) = self.known.iter().find(|(known, _)| known == value) {
            return Some(placeholder.clone());
        }
        // A field may hold JSON, or an address, with credentials of its own.
        let unknown = self.known.iter().fold(value.to_owned(), |rest, (known, _)| rest.replace(known, ""));
        let holds_one = !credentials_in_json(&unknown).is_empty() || Masker::default().mask(&unknown) != unknown;
        let is_secret =
            !value.is_empty() && (holds_one || names_credential(field) || (self.was_typed_as_secret)(value));
        if is_secret { Some(self.keep(field, value)) } else { self.within(value, spell) }
    }

    fn within(&self, text: &str, spell: fn(&str) -> String) -> Option<String> {
        let (known, placeholder) = self.known.iter().find(|(known, _)| text.contains(known))?;
        let parts = text.split(known).map(|part| self.within(part, spell).unwrap_or_else(|| spell(part)));
        Some(parts.collect::<Vec<_>>().join(placeholder))
    }

    /// The template for a body that is neither JSON nor a form, if it has credentials that their names or shapes give away.
    pub fn among_words(&mut self, text: &str) -> Option<String> {
        // Such as `<key>value`, `key="value"` and `key: value`, or a long word alone.
        static FIELD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"([A-Za-z][A-Za-z0-9_.-]*)(?:>([^<>&"'\n]+)<|["']?[=:] *["']?([^\s<>&"',;]+))|([A-Za-z0-9_.+-]{32,}=*)"#,
            )
        });
        if (self.was_typed_as_secret)(text) {
            return None;
        }
        let (mut template, mut done, mut at) = (String::new(), 0, 0);
        while let Some(found) = FIELD.captures_at(text, at) {
            let (field, value) = (found.get(1), found.iter().flatten().last()?);
            let (name, word) = (field.map_or("token", |field| field.as_str()), value.as_str());
            let is_named = field.is_some() && names_credential(name) && !is_scheme(word) && !word.trim().is_empty();
            if !(is_named || is_token(name, word)) {
                // The value may hold a field, as in `<ns:key>`.
                at = if field.is_some() && word.len() <= REREAD_BYTES { value.start() } else { value.end() };
                continue;
            }
            let before = &text[done..value.start()];
            template += &self.replace("", before, escape).unwrap_or_else(|| escape(before));
            template += &self.replace(name, word, escape).unwrap_or_else(|| self.keep(name, word));
            (done, at) = (value.end(), value.end());
        }
        let rest = &text[done..];
        (done > 0).then(|| template + &self.replace("", rest, escape).unwrap_or_else(|| escape(rest)))
    }

    pub fn keep_if_token(&mut self, field: &str, value: &str) -> Option<String> {
        is_token(field, value).then(|| self.keep(if field.is_empty() { "path" } else { field }, value))
    }

    /// Notes a value for the vault, and gives its placeholder.
    pub fn keep(&mut self, field: &str, value: &str) -> String {
        let known = self.stored.iter().find(|(_, stored)| stored == value).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| {
            let word: String = field.chars().filter(char::is_ascii_alphanumeric).take(13).collect();
            let start = format!("{}.{word}", self.tool.trim_start_matches(|c: char| !c.is_ascii_alphabetic()));
            let is_taken = self.stored.iter().any(|(name, _)| *name == start);
            let name = if is_taken { format!("{start}-{}", self.stored.len()) } else { start };
            self.stored.push((name.clone(), value.into()));
            name
        });
        format!("{{{{secret:{name}}}}}")
    }
}
