//! Hiding secrets in headers, bodies, stored values and saved files.

use regex::{Captures, Regex};
use serde_json::Value;
use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};
use tabwire_base::mask::{MASK, names_credential, names_secret};
use tabwire_engine::Agent;

/// A shorter value is a credential only if its name leaves no doubt.
const DISTINCT_CHARS: usize = 8;
/// One word of this length, of letters and digits, is a credential whatever it is called.
const TOKEN_CHARS: usize = 20;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Each has what comes before a value, the name within that, and the value.
static NAMED_VALUES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r#"("([[:word:].$-]{1,60})"[[:space:]]*:[[:space:]]*")((?:[^"\\]|\\.)*)"#,
        r#"(\\"([[:word:].$-]{1,60})\\" ?: ?\\")([^"\\]*)"#,
        r#"((?:^|[?&])([[:word:].%\[\]-]{1,60})=)([^&[:space:]"'<>\\]*)"#,
        r#"(; name="([^"]{1,60})"\r\n\r\n)([^\r]*)"#,
    ]
    .map(pattern)
});
static NAMED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("([[:word:].$-]{1,60})" ?: ?)([0-9]+)([,}[:space:]])"#));
static NAMED_GROUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""([[:word:].$-]{1,60})"[[:space:]]*:[[:space:]]*[\[{]"#));
static FIELD_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u:<input|<meta)[[:space:]][^>]*"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([[:word:]-]+)=("[^"]*"|'[^']*'|[^[:space:]]*)"#));
static WEB_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"eyJ[[:word:]-]{8,}\.[[:word:]-]{8,}\.[[:word:]-]*"));

/// It does nothing if the user has switched masking off.
#[derive(Clone)]
pub struct Veil(Option<Arc<Agent>>);

fn is_secret(name: &str, value: &str) -> bool {
    let may_be = || names_credential(name) || name.eq_ignore_ascii_case("cookie");
    !value.is_empty() && (names_secret(name) || (value.len() >= DISTINCT_CHARS && may_be()))
}

impl Veil {
    pub fn of(agent: &Arc<Agent>) -> Self {
        Self(agent.surroundings().settings.mask_secrets.then(|| agent.clone()))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn hides(&self, name: &str, value: &str) -> bool {
        self.is_on() && is_secret(name, value)
    }

    pub fn text(&self, text: &str) -> String {
        self.0.as_ref().map_or_else(|| text.into(), |agent| agent.mask(&by_shape(text)))
    }

    /// Also hides `secrets`, which the text may repeat.
    pub fn text_without(&self, text: &str, secrets: &[String]) -> String {
        let distinct = secrets.iter().filter(|secret| self.is_on() && secret.len() >= DISTINCT_CHARS);
        self.text(&distinct.fold(text.to_owned(), |text, secret| text.replace(secret, MASK)))
    }

    pub fn header(&self, name: &str, value: &str) -> String {
        let hide = |pair: &str| pair.split_once('=').map_or(MASK.into(), |(name, _)| format!("{name}={MASK}"));
        match name.to_lowercase().as_str() {
            _ if !self.is_on() => value.into(),
            "cookie" => value.split(';').map(hide).collect::<Vec<_>>().join(";"),
            "set-cookie" => {
                let cookie = |line: &str| {
                    line.split_once(';').map_or_else(|| hide(line), |(pair, rest)| format!("{};{rest}", hide(pair)))
                };
                value.lines().map(cookie).collect::<Vec<_>>().join("\n")
            }
            "access-control-allow-credentials" => value.into(),
            _ if is_secret(name, value) => MASK.into(),
            _ => self.text(value),
        }
    }

    /// For what a site keeps in the browser.
    pub fn stored(&self, name: &str, value: &str) -> String {
        let is_opaque = value.len() >= TOKEN_CHARS
            && value.contains(|c: char| c.is_ascii_digit())
            && value.trim_matches('"').chars().all(|c| c.is_ascii_alphanumeric() || "-_+/=.%|".contains(c));
        if self.is_on() && (is_opaque || is_secret(name, value)) { MASK.into() } else { self.text(value) }
    }

    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                let label = fields.get("name").and_then(Value::as_str).map(String::from);
                let is_cookie = fields.contains_key("httpOnly") && self.is_on();
                for (name, field) in fields {
                    let name = label.as_ref().filter(|_| name == "value").unwrap_or(name);
                    match field {
                        Value::String(text) if is_cookie && Some(name) == label.as_ref() => *text = MASK.into(),
                        Value::String(text) => *text = self.header(name, text),
                        _ => self.json(field),
                    }
                }
            }
            _ => {}
        }
    }

    /// For a line of a large file that starts with a JSON value. Most have nothing to hide, and are not parsed.
    pub fn json_line<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let Some(agent) = self.0.as_ref().filter(|_| line.contains('"')) else { return line.into() };
        if !["\"headers\"", "\\\"", "eyJ"].iter().any(|sign| line.contains(sign)) && agent.mask(line) == line {
            return line.into();
        }
        let mut values = serde_json::Deserializer::from_str(line).into_iter::<Value>();
        let Some(Ok(mut value)) = values.next() else { return line.into() };
        self.json(&mut value);
        format!("{value}{}", &line[values.byte_offset()..]).into()
    }
}

/// The credentials in some headers, each by itself.
pub fn secrets_in<'a>(headers: impl Iterator<Item = &'a (String, String)>) -> Vec<String> {
    let value_of = |pair: &str| Some(pair.split_once('=')?.1.trim().to_owned());
    let secrets = headers.flat_map(|(name, value)| match name.to_lowercase().as_str() {
        "cookie" => value.split(';').filter_map(value_of).collect(),
        "set-cookie" => value.lines().filter_map(|line| value_of(line.split(';').next()?)).collect(),
        _ if is_secret(name, value) => value.split(' ').next_back().map(String::from).into_iter().collect(),
        _ => Vec::new(),
    });
    secrets.collect()
}

fn by_shape(text: &str) -> String {
    let mut text = if text.contains("\":") || text.contains("\" :") { without_groups(text) } else { text.to_owned() };
    let mut rewrite = |signs: &[&str], pattern: &dyn Fn() -> &'static Regex, rewrite: &dyn Fn(&Captures) -> String| {
        if signs.iter().any(|sign| text.contains(sign)) {
            text = pattern().replace_all(&text, rewrite).into_owned();
        }
    };
    let named =
        |found: &Captures| format!("{}{}", &found[1], if is_secret(&found[2], &found[3]) { MASK } else { &found[3] });
    for (at, signs) in [&["\":", "\" :"][..], &["\\\":"], &["="], &["; name=\""]].into_iter().enumerate() {
        rewrite(signs, &|| &NAMED_VALUES[at], &named);
    }
    rewrite(&["\":"], &|| &NAMED_NUMBER, &|found| match names_secret(&found[2]) {
        true => format!("{}\"{MASK}\"{}", &found[1], &found[4]),
        false => found[0].into(),
    });
    rewrite(&["<"], &|| &FIELD_TAG, &|found| without_value(&found[0]));
    rewrite(&["eyJ"], &|| &WEB_TOKEN, &|_| MASK.into());
    text
}

/// Hides what is in the lists and objects that are named like a secret.
fn without_groups(text: &str) -> String {
    fn hide(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(hide),
            Value::Object(fields) => fields.values_mut().for_each(hide),
            Value::String(_) | Value::Number(_) => *value = MASK.into(),
            Value::Null | Value::Bool(_) => {}
        }
    }
    let (mut veiled, mut copied) = (String::new(), 0);
    for found in NAMED_GROUP.captures_iter(text).filter(|found| names_secret(&found[1])) {
        let start = found.get_match().end() - 1;
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        if start >= copied
            && let Some(Ok(mut group)) = values.next()
        {
            hide(&mut group);
            veiled += &format!("{}{group}", &text[copied..start]);
            copied = start + values.byte_offset();
        }
    }
    veiled + &text[copied..]
}

fn without_value(tag: &str) -> String {
    let is_telling = |found: Captures| {
        let value = found[2].trim_matches(['"', '\'']).to_lowercase();
        match found[1].to_lowercase().as_str() {
            "type" => value == "hidden" || value == "password",
            "name" | "id" => names_credential(&value),
            _ => false,
        }
    };
    if !ATTRIBUTE.captures_iter(tag).any(is_telling) {
        return tag.into();
    }
    let hide = |found: &Captures| match found[1].to_lowercase().as_str() {
        "value" | "content" => format!("{}=\"{MASK}\"", &found[1]),
        _ => found[0].into(),
    };
    ATTRIBUTE.replace_all(tag, hide).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_values_by_their_names_in_each_kind_of_body() {
        for (body, veiled) in [
            (
                r#"{"user":"ada","password": "a\"b","key":"x","pin":1234}"#,
                r#"{"user":"ada","password": "***","key":"x","pin":"***"}"#,
            ),
            (r#"{"inner":"{\"access_token\":\"abc\"}"}"#, r#"{"inner":"{\"access_token\":\"***\"}"}"#),
            (
                r#"{"password":["a"],"session": {"id":7,"pin":{"x":true}},"cookie":"sid=12345","list":[1]}"#,
                r#"{"password":["***"],"session": {"id":"***","pin":{"x":true}},"cookie":"***","list":[1]}"#,
            ),
            ("password=pw&user=ada&csrf=12345678", "password=***&user=ada&csrf=***"),
            ("; name=\"otp\"\r\n\r\n123\r\n--", "; name=\"otp\"\r\n\r\n***\r\n--"),
            ("<input value=a type=hidden><input value=b>", "<input value=\"***\" type=hidden><input value=b>"),
            ("sent eyJhbGciOiJIUzI1.eyJzdWIiOiIx.abc-d.", "sent ***."),
        ] {
            assert_eq!(by_shape(body), veiled);
        }
    }
}
