//! Hiding the secrets of one call, however a server spells them when it repeats them.

use super::render::as_text;
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use percent_encoding::percent_decode_str;
use serde_json::Value;
pub use tabwire_base::mask::names_credential;
use tabwire_base::{Error, mask::Secret};

/// A shorter secret is hidden only where it stands as a word.
const WORD_CHARS: usize = 5;
const DISTINCT_CHARS: usize = 8;
/// A value this long counts as a credential, whatever it is called.
const TOKEN_CHARS: usize = 16;

#[derive(Default)]
pub struct Veil {
    secrets: Vec<String>,
}

/// A veil that is ready for use.
pub struct Mask(Vec<Secret>);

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

    pub fn mask(self) -> Mask {
        let mut secrets = self.secrets.iter().map(|secret| Secret::new(secret, secret.len() < WORD_CHARS)).collect();
        Secret::sort(&mut secrets);
        Mask(secrets)
    }
}

impl Mask {
    pub fn text(&self, text: &str) -> String {
        Secret::mask_all(&self.0, text)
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
