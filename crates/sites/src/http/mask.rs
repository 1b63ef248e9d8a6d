//! Hiding the secrets of one call, however a server spells them when it repeats them.

use super::render::as_text;
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use serde_json::Value;
use tabwire_base::{
    Error,
    mask::{MASK, names_secret},
};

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
pub struct Mask(Vec<Result<Regex, String>>);

pub fn names_credential(name: &str) -> bool {
    let lower = name.to_lowercase();
    let is_key = |word: &str| matches!(word, "key" | "auth" | "nonce" | "sess" | "session" | "sid");
    names_secret(name)
        || lower.contains("csrf")
        || lower.contains("xsrf")
        || lower.contains("apikey")
        || lower.rsplit(['-', '_', '.']).next().is_some_and(is_key)
}

/// For what a site keeps in the browser. The rest, such as a language or a user's name, is common in answers.
pub fn is_credential(name: &str, value: &str) -> bool {
    value.len() >= TOKEN_CHARS || (value.len() >= DISTINCT_CHARS && names_credential(name))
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
    pub fn hide(&mut self, secret: &str) {
        let secret = secret.trim();
        let (scheme, credentials) = secret.split_once(' ').unwrap_or_default();
        let is_scheme = ["basic", "bearer", "token"].contains(&&*scheme.to_lowercase());
        let mut forms = vec![secret.into(), decoded(secret), secret.trim_matches('"').into()];
        forms.extend(is_scheme.then(|| credentials.into()));
        forms.extend((secret.len() >= DISTINCT_CHARS).then(|| BASE64_STANDARD_NO_PAD.encode(secret)));
        // Basic credentials are a name and a password in base64.
        let pair = BASE64_STANDARD.decode(if is_scheme { credentials } else { secret }).ok();
        let pair = pair.and_then(|bytes| String::from_utf8(bytes).ok());
        forms.extend(pair.and_then(|pair| Some(pair.split_once(':')?.1.into())));
        self.secrets.extend(forms.into_iter().filter(|form| !form.is_empty()));
    }

    pub fn hide_cookies(&mut self, cookies: &[(String, String)]) {
        cookies.iter().filter(|(name, value)| is_credential(name, value)).for_each(|(_, value)| self.hide(value));
    }

    pub fn mask(mut self) -> Mask {
        self.secrets.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        self.secrets.dedup();
        let pattern = |secret: String| {
            let is_short = secret.len() < WORD_CHARS;
            let edge = |c: Option<char>| {
                if is_short && c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" }
            };
            let body: String = secret.chars().map(spellings).collect();
            let pattern = format!("{}{body}{}", edge(secret.chars().next()), edge(secret.chars().next_back()));
            RegexBuilder::new(&pattern).size_limit(PATTERN_BYTES).build().map_err(|_| secret)
        };
        Mask(self.secrets.into_iter().map(pattern).collect())
    }
}

impl Mask {
    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, secret| match secret {
            Ok(pattern) => pattern.replace_all(&text, MASK).into(),
            Err(plain) => text.replace(plain, MASK),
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
