//! Text with `{{name}}` for a parameter. `{{}}` is a plain `{`, and any other braces are text.

use std::ops::Range;
use tabwire_base::vault;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(String),
    Parameter(&'a str),
}

const BRACE: &str = "{{}}";

pub fn is_parameter_name(name: &str) -> bool {
    vault::is_fit_name(name) && !name.contains(['-', '.'])
}

/// The name in the placeholder that `text` starts with, which is empty for a plain brace.
fn opening_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("{{")?;
    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    (after.starts_with("}}") && (name.is_empty() || is_parameter_name(name))).then_some(name)
}

pub fn pieces(mut template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(first) = template.chars().next() {
        let name = opening_name(template);
        template = &template[name.map_or(first.len_utf8(), |name| name.len() + BRACE.len())..];
        match (name.filter(|name| !name.is_empty()), pieces.last_mut()) {
            (Some(name), _) => pieces.push(Piece::Parameter(name)),
            (None, Some(Piece::Text(text))) => text.push(first),
            (None, _) => pieces.push(Piece::Text(first.into())),
        }
    }
    pieces
}

pub fn names(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).into_iter().filter_map(|piece| if let Piece::Parameter(name) = piece { Some(name) } else { None })
}

pub fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

/// `stem`, with a number if that is taken.
pub fn fresh(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The template that gives `text` and nothing else.
pub fn escape(text: &str) -> String {
    let escaped =
        |(at, c): (usize, char)| if opening_name(&text[at..]).is_some() { BRACE.into() } else { c.to_string() };
    text.char_indices().map(escaped).collect()
}

/// With the parameter `name` wherever `value` stands as whole words, from the byte `from` of the first text on.
pub fn with_parameter(template: &str, name: &str, value: &str, from: usize) -> String {
    let rewrite = |(index, piece): (usize, &Piece)| match piece {
        Piece::Parameter(other) => placeholder(other),
        Piece::Text(text) => {
            let (mut out, mut copied) = (String::new(), 0);
            for place in whole_words(text, value).filter(|place| index > 0 || place.start >= from) {
                out += &(escape(&text[copied..place.start]) + &placeholder(name));
                copied = place.end;
            }
            out + &escape(&text[copied..])
        }
    };
    pieces(template).iter().enumerate().map(rewrite).collect()
}

pub fn whole_words(text: &str, value: &str) -> impl Iterator<Item = Range<usize>> {
    let is_word = char::is_alphanumeric;
    text.match_indices(value).map(|(at, _)| at..at + value.len()).filter(move |place| {
        let joins_before = value.starts_with(is_word) && text[..place.start].ends_with(is_word);
        let joins_after = value.ends_with(is_word) && text[place.end..].starts_with(is_word);
        !joins_before && !joins_after && !vault::placeholders(text).any(|(secret, _)| secret.contains(&place.start))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_become_parameters() {
        let template = with_parameter("ada, adam {{ada}} {{secret:ada}} {ada}", "who", "ada", 0);
        assert_eq!(template, "{{who}}, adam {{ada}} {{secret:ada}} {{{who}}}");
        assert_eq!(names(&template).collect::<Vec<_>>(), ["who", "ada", "who"]);
    }
}
