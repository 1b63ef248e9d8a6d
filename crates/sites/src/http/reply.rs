//! What an agent is told of an answer. It is masked before it is selected from or cut.

use super::{mask::Mask, plan::Plan, spec::Reading};
use encoding_rs::{Encoding, UTF_8};
use reqwest::StatusCode;
use serde_json::Value;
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

fn json_of(text: &str) -> Option<Value> {
    // Some servers guard their JSON against being loaded as a script.
    let mut bytes = text.strip_prefix(")]}'").map_or(text, |rest| rest.trim_start_matches(',')).as_bytes().to_vec();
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
        (Some(value), _) => defuse_json(&selected(plan, mask.json(value)).to_string()).into(),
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
fn selected(plan: &Plan, value: Value) -> Value {
    let (Some(path), Some(spelling)) = (&plan.select, &plan.spec.select) else { return value };
    let mut found = path.query(&value).into_iter().cloned();
    let is_plural = spelling.contains(['*', '?', ',', ':']) || spelling.contains("..");
    if is_plural { found.collect() } else { found.next().unwrap_or_default() }
}
