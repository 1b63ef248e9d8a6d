//! Hiding the secrets of one call, however a server spells them when it repeats them.

use super::render::as_text;
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use serde_json::Value;
use std::sync::OnceLock;
pub use tabwire_base::mask::names_credential;
use tabwire_base::{Error, mask::MASK};

/// A shorter secret is hidden only where it stands as a word.
const WORD_CHARS: usize = 5;
const DISTINCT_CHARS: usize = 8;
/// A value this long counts as a credential, whatever it is called.
const TOKEN_CHARS: usize = 16;
const PATTERN_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Veil {
    secrets: Vec<String>,
}

/// A veil that is ready for use.
pub struct Mask(Vec<Hidden>);

struct Hidden {
    secret: String,
    /// Dear to build, and few are ever needed. None if it would be too large.
    pattern: OnceLock<Option<Regex>>,
}

/// For what a site keeps in the browser. The rest, such as a language or a user's name, is common in answers.
pub fn is_credential(name: &str, value: &str) -> bool {
    value.len() >= TOKEN_CHARS || (value.len() >= DISTINCT_CHARS && names_credential(name))
}

/// Such a word stands before the credentials in a header.
pub fn is_scheme(word: &str) -> bool {
    ["basic", "bearer", "token"].contains(&&*word.to_lowercase())
}

/// The values of the fields, at any depth, whose names say that they are credentials.
pub fn credentials_in_json(text: &str) -> Vec<String> {
    let (mut open, mut found) = (vec![(String::new(), serde_json::from_str(text).unwrap_or_default())], Vec::new());
    while let Some((name, value)) = open.pop() {
        match value {
            Value::Object(fields) => open.extend(fields),
            Value::Array(items) => open.extend(items.into_iter().map(|item| (name.clone(), item))),
            Value::String(text) if text.len() >= DISTINCT_CHARS && names_credential(&name) => found.push(text),
            _ => {}
        }
    }
    found
}

/// The pairs of a `Cookie` header.
pub fn cookies_in(header: &str) -> Vec<(String, String)> {
    let pairs = header.split(';').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect()
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// One character as it is, or as URLs, JSON and HTML escape it, also twice over.
fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        return c.into();
    }
    let percent: String = c.to_string().bytes().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
    let units: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let own = match c {
        ' ' => r"|\+|%2b",
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        _ => "",
    };
    let (plain, code) = (regex::escape(&c.to_string()), c as u32);
    format!(r"(?:(?i-u:{percent}|{units}|&(?:amp;)*(?:#0*{code}|#x0*{code:x}|[a-z]{{2,6}});{own})|\\*{plain})")
}

impl Veil {
    /// With its parts, which a server may repeat one by one.
    pub fn hide(&mut self, secret: &str) {
        self.hide_value(secret);
        self.hide_cookies(&cookies_in(secret));
    }

    fn hide_value(&mut self, secret: &str) {
        let secret = secret.trim();
        let credentials = secret.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(secret, |(_, rest)| rest);
        let mut forms = vec![secret.into(), decoded(secret), secret.trim_matches('"').into(), credentials.into()];
        forms.extend((secret.len() >= DISTINCT_CHARS).then(|| BASE64_STANDARD_NO_PAD.encode(secret)));
        forms.extend(credentials_in_json(secret).into_iter().chain(credentials_in_json(&decoded(secret))));
        // Basic credentials are a name and a password in base64. Some APIs take their key as the name.
        let pair = BASE64_STANDARD.decode(credentials).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some((name, password)) = pair.as_ref().and_then(|pair| pair.split_once(':')) {
            let is_key = password.is_empty() || (name.len() >= TOKEN_CHARS && !name.contains('@'));
            forms.extend([password].into_iter().chain(is_key.then_some(name)).map(String::from));
        }
        self.secrets.extend(forms.into_iter().filter(|form| !form.is_empty()));
    }

    pub fn hide_cookies(&mut self, cookies: &[(String, String)]) {
        let credentials = cookies.iter().filter(|(name, value)| is_credential(name, value));
        credentials.for_each(|(_, value)| self.hide_value(value));
    }

    pub fn mask(mut self) -> Mask {
        self.secrets.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        self.secrets.dedup();
        Mask(self.secrets.into_iter().map(|secret| Hidden { secret, pattern: OnceLock::new() }).collect())
    }
}

impl Hidden {
    /// Letters and digits are the same in each spelling.
    fn may_be_in(&self, text: &str) -> bool {
        text.len() >= self.secret.len()
            && self.secret.split(|c: char| !c.is_ascii_alphanumeric()).all(|word| text.contains(word))
    }

    fn build(&self) -> Option<Regex> {
        let (secret, is_short) = (&self.secret, self.secret.len() < WORD_CHARS);
        let edge =
            |c: Option<char>| if is_short && c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        let body: String = secret.chars().map(spellings).collect();
        let pattern = format!("{}{body}{}", edge(secret.chars().next()), edge(secret.chars().next_back()));
        RegexBuilder::new(&pattern).size_limit(PATTERN_BYTES).build().ok()
    }
}

impl Mask {
    pub fn text(&self, text: &str) -> String {
        self.0.iter().filter(|hidden| hidden.may_be_in(text)).fold(text.into(), |text, hidden| {
            match hidden.pattern.get_or_init(|| hidden.build()) {
                Some(pattern) => pattern.replace_all(&text, MASK).into(),
                None => text.replace(&hidden.secret, MASK),
            }
        })
    }

    pub fn json(&self, value: Value) -> Value {
        match value {
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, value)| (self.text(&key), self.json(value))).collect()
            }
            Value::String(_) | Value::Number(_) => {
                let text = as_text(&value);
                Some(self.text(&text)).filter(|masked| *masked != text).map_or(value, Value::from)
            }
            other => other,
        }
    }

    pub fn error(&self, error: Error) -> Error {
        Error { what: self.text(&error.what), ..error }
    }
}
