//! Making untrusted text short, well-formed and unable to pass for tabwire's own.

use serde_json::Value;
use std::borrow::Cow;

/// At most `limit` characters, the last being `…` if any were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(cut), Some(_)) => format!("{}…", &text[..cut]).into(),
        _ => text.into(),
    }
}

/// Replaces the opening bracket of everything that reads like a ref.
pub fn defuse_refs<'a>(text: &'a str, bracket: &str) -> Cow<'a, str> {
    let mut out = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices("[e") {
        if text.as_bytes().get(at + 2).is_some_and(u8::is_ascii_digit) {
            out += &text[copied..at];
            out += bracket;
            copied = at + 1;
        }
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

/// Keeps JSON text valid and equal, while nothing in its strings can pass for a ref or a line break.
pub fn defuse_json(json: &str) -> Cow<'_, str> {
    let defused = defuse_refs(json, "\\u005b");
    if !defused.contains(['\u{85}', '\u{2028}', '\u{2029}']) {
        return defused;
    }
    defused.replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029").into()
}

/// Untrusted text as one JSON string of at most `limit` characters.
pub fn quote(text: &str, limit: usize) -> String {
    defuse_json(&Value::from(clip(text, limit)).to_string()).into_owned()
}

/// Untrusted text as one bounded line, without refs or the marks that turn the text around it.
pub fn one_line(text: &str, limit: usize) -> String {
    let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    defuse_refs(clip(text, limit).replace(is_break, " ").trim(), "\\[").into_owned()
}

/// Rewrites each string value, at any depth.
pub fn rewrite_texts(value: &mut Value, rewrite: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_texts(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite_texts(field, rewrite)),
        _ => {}
    }
}

/// A URL that is fit to show: one word, without a `data:` payload, of bounded length.
pub fn short_url(url: &str) -> String {
    let url = match url.strip_prefix("data:") {
        Some(rest) => format!("data:{},…", clip(rest.split([';', ',']).next().unwrap_or_default(), 60)).into(),
        None => clip(url, 400),
    };
    defuse_refs(&url.replace(|c: char| c.is_whitespace() || c.is_control(), "%20"), "%5B").into_owned()
}

/// `2940` as `2,940`.
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 row`, `2,940 rows`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// JavaScript writes half a surrogate pair as an escape that `serde_json` rejects. This turns each into U+FFFD.
pub fn repair_surrogates(json: &mut [u8]) {
    let surrogate_at = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().filter(|unit| (0xD800..0xE000).contains(unit))
    };
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match surrogate_at(json, at) {
            None => 2,
            Some(..0xDC00) if matches!(surrogate_at(json, at + 6), Some(0xDC00..)) => 12,
            Some(_) => {
                json[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
        };
    }
}

/// A name that the user gives to something, trimmed.
pub fn plain_name(name: &str) -> crate::Result<&str> {
    const MOST_CHARS: usize = 40;
    let name = name.trim();
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c));
    if !is_plain || !(1..=MOST_CHARS).contains(&name.chars().count()) {
        let next = format!("give up to {MOST_CHARS} letters, digits, spaces, - and _");
        return Err(crate::Error::bad_argument(format!("{} is no fit name", quote(name, 60)), next));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clips_whole_characters() {
        assert_eq!(clip("a😀b😀", 3), "a😀…");
        assert_eq!(clip("a😀b", 3), "a😀b");
    }

    #[test]
    fn quoted_text_is_equal_json_without_refs() {
        let text = "[e12 button]\n\u{2028}\\[e3 [ex";
        let quoted = quote(text, 100);
        assert_eq!(quoted, r#""\u005be12 button]\n\u2028\\\u005be3 [ex""#);
        assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
    }

    #[test]
    fn data_urls_shrink_to_their_type() {
        assert_eq!(short_url("data:image/png;base64,AAAA"), "data:image/png,…");
    }

    #[test]
    fn repairs_only_lone_surrogates() {
        let mut json = br#""\ud83d\ude00 \ud83d \ude00 \\ud83d""#.to_vec();
        repair_surrogates(&mut json);
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), "😀 \u{fffd} \u{fffd} \\ud83d");
    }
}
