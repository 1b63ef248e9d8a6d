//! What an agent is told of an answer. It is masked before it is selected from or cut.

use super::{mask::Mask, pattern, plan::Plan, spec::Reading};
use encoding_rs::{Encoding, UTF_8};
use regex::{Captures, Regex};
use reqwest::StatusCode;
use serde_json::{Value, json};
use std::{borrow::Cow, sync::LazyLock};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, defuse_json, quote, repair_surrogates, short_url},
};
use tabwire_engine::{Incoming, defuse_lines};
use url::Url;

const SHOWN_CHARS: usize = 20_000;
const FAILURE_CHARS: usize = 1000;

fn text_of(answer: &Incoming) -> String {
    let kind = answer.content_type.to_lowercase();
    let label = kind.split_once("charset=").and_then(|(_, rest)| rest.split(';').next()).unwrap_or_default();
    Encoding::for_label(label.trim_matches('"').as_bytes()).unwrap_or(UTF_8).decode(&answer.body).0.into()
}

/// The parser would round a whole number beyond 64 bits, such as an id or an amount.
pub fn with_long_numbers_quoted(json: &str) -> Cow<'_, str> {
    static LONG: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]{19}"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|(-?[0-9]+)([.eE][-+eE0-9]*)?"#));
    if !LONG.is_match(json) {
        return json.into();
    }
    TOKEN.replace_all(json, |found: &Captures| match (&found[0], found.get(1), found.get(2)) {
        (whole, Some(_), None) if whole.parse::<i64>().is_err() && whole.parse::<u64>().is_err() => {
            format!("\"{whole}\"")
        }
        (other, ..) => other.into(),
    })
}

fn json_of(text: &str) -> Option<Value> {
    // Some servers guard their JSON against being loaded as a script.
    let text = text.strip_prefix(")]}'").map_or(text, |rest| rest.trim_start_matches(','));
    let mut bytes = with_long_numbers_quoted(text).into_owned().into_bytes();
    repair_surrogates(&mut bytes);
    serde_json::from_slice(&bytes).ok()
}

fn words_of(html: &str) -> String {
    let document = dom_query::Document::from(html);
    document.select("script, style, template, noscript, svg").remove();
    document.formatted_text().into()
}

/// `asked` is the address that the request went to.
pub fn describe(plan: &Plan, asked: &Url, answer: &Incoming, mask: &Mask) -> Result<String> {
    let reason = StatusCode::from_u16(answer.status).ok().and_then(|status| status.canonical_reason());
    let mut status = format!("{} {}", answer.status, reason.unwrap_or_default()).trim_end().to_owned();
    if answer.url != *asked {
        status += &format!(", at {}", short_url(&mask.text(answer.url.as_str())));
    }
    if answer.body.len() > Incoming::MOST_BYTES {
        let what = format!("the answer ({status}) has over {} MiB", Incoming::MOST_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, what, "ask for less, or use browser_download"));
    }
    let (text, is_html) = (text_of(answer), answer.content_type.to_lowercase().contains("html"));
    let words = || if is_html { mask.text(&words_of(&mask.text(&text))) } else { mask.text(&text) };
    let gist = || quote(words().trim(), FAILURE_CHARS);
    if answer.status >= 400 {
        let next = match answer.status {
            401 | 403 => "check that you are signed in there, and may do this",
            ..500 => "check the arguments",
            _ => "check what took effect before you try again",
        };
        return Err(Error::new(Code::RequestFailed, format!("the server answered {status}: {}", gist()), next));
    }
    if text.trim().is_empty() {
        return Ok(status);
    }
    if text.contains('\0') {
        let kind = quote(&mask.text(&answer.content_type), 100);
        return Ok(format!("{status}\n{} of {kind}, which is no text", counted(answer.body.len(), "byte")));
    }
    let reading = plan.spec.response.or(plan.select.as_ref().map(|_| Reading::Json));
    let json = matches!(reading, None | Some(Reading::Json)).then(|| json_of(&text)).flatten();
    let body = match (json, reading) {
        (Some(value), _) => selected(plan, &mask.json(value)),
        (None, Some(Reading::Json)) => {
            let what = format!("the answer ({status}) is no JSON: {}", gist());
            return Err(Error::new(Code::Unreadable, what, "check that you are signed in there, and what took effect"));
        }
        (None, Some(Reading::Text)) => defuse_lines(&words()),
        (None, _) => defuse_lines(&mask.text(&text)),
    };
    let more = match body.chars().count().saturating_sub(SHOWN_CHARS) {
        0 => String::new(),
        cut => format!("\nmore: {} left out; ask for less, or have the tool select", counted(cut, "character")),
    };
    Ok(format!("{status}\n{}{more}", clip(&body, SHOWN_CHARS)))
}

/// A path that can have one match at most gives that, and any other a list.
fn selected(plan: &Plan, value: &Value) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#));
    let spell = |value: &Value| defuse_json(&value.to_string()).into_owned();
    let (Some(path), Some(spelling)) = (&plan.select, &plan.spec.select) else { return spell(value) };
    let (found, signs) = (path.query(value).all(), NAME.replace_all(spelling, ""));
    let is_plural = signs.contains(['*', '?', ',', ':']) || signs.contains("..");
    let shown = if is_plural { json!(found) } else { json!(found.first()) };
    // Many APIs tell of a failure under the status 200.
    match value.as_object().filter(|_| found.is_empty()) {
        Some(fields) => {
            let names = fields.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            format!("{shown}\nselect matched nothing; the answer's fields are {}", quote(&names, FAILURE_CHARS))
        }
        None => spell(&shown),
    }
}
