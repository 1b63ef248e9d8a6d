//! One line as the page script encodes it, and as an agent reads it.
//!
//! The first character is the line's kind. Control characters, which page text never holds, carry the structure.

use super::{label::reads_as_own, refs::Refs};
use std::{fmt::Write, sync::Arc};
use tabwire_base::text::{defuse_json, defuse_refs};
use tabwire_driver::DocumentId;

/// Opens a control, and is followed by the element's number in its document.
pub const OPEN: char = '\x01';
pub const CLOSE: char = '\x02';
/// Inside a control: the rest is shown only in whole views.
const OPTIONAL: char = '\x03';
const CELL: char = '\x04';

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    encoded: Arc<str>,
    pub document: DocumentId,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    Text,
    Heading,
    Row,
    Frame,
    /// A line of converted content, in which `#` and `|` are its own.
    Content,
    /// Starts with tabwire's own words, or stands inside one of its lines.
    Phrase,
}

#[derive(PartialEq)]
enum Part<'a> {
    Words(&'a str),
    Control { id: u32, description: &'a str },
}

impl Line {
    pub fn new(document: &DocumentId, encoded: &str) -> Self {
        Self { document: document.clone(), encoded: encoded.into() }
    }

    pub fn phrase(document: &DocumentId, text: &str) -> Self {
        Self::new(document, &format!("n{text}"))
    }

    /// Each line of untrusted `text`.
    pub fn content(document: &DocumentId, text: &str) -> Vec<Self> {
        let lines = text.split(['\n', '\u{85}', '\u{2028}', '\u{2029}']);
        lines
            .map(|line| Self::new(document, &format!("c{}", line.replace(|c: char| c.is_control() && c != '\t', ""))))
            .collect()
    }

    pub fn kind(&self) -> Kind {
        match self.encoded.as_bytes().first() {
            Some(b'h') => Kind::Heading,
            Some(b'r') => Kind::Row,
            Some(b'f') => Kind::Frame,
            Some(b'c') => Kind::Content,
            Some(b'n') => Kind::Phrase,
            _ => Kind::Text,
        }
    }

    /// About as many characters as it takes to show.
    pub fn size(&self) -> usize {
        self.encoded.len() + 4 * self.controls().count()
    }

    fn body(&self) -> &str {
        self.encoded.get(1..).unwrap_or_default()
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.body().split_inclusive(CLOSE).flat_map(|piece| {
            let (words, control) = piece.split_once(OPEN).unwrap_or((piece, ""));
            let control = control.trim_end_matches(CLOSE).split_once(' ');
            let control =
                control.and_then(|(id, description)| Some(Part::Control { id: id.parse().ok()?, description }));
            [Some(Part::Words(words)), control].into_iter().flatten()
        })
    }

    pub fn controls(&self) -> impl Iterator<Item = u32> {
        self.parts().filter_map(|part| if let Part::Control { id, .. } = part { Some(id) } else { None })
    }

    /// The words and the names, for naming a line in passing.
    pub fn gist(&self) -> String {
        let pieces = self.parts().map(|part| match part {
            Part::Words(words) => words,
            Part::Control { description, .. } => description.split('"').nth(1).unwrap_or_default(),
        });
        let text = pieces.collect::<String>().replace(CELL, " ");
        text.trim_start_matches('#').split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Whether the lines differ only in the controls that `is_exempt` names.
    pub fn equals_but_for(&self, other: &Self, is_exempt: impl Fn(u32) -> bool) -> bool {
        let essence = |part| match part {
            Part::Control { id, .. } if is_exempt(id) => (id, ""),
            Part::Control { id, description } => (id, description),
            Part::Words(words) => (0, words),
        };
        self.parts().map(essence).eq(other.parts().map(essence))
    }

    /// The controls that differ from those of `old`, if nothing else does.
    pub fn altered_controls(&self, old: &Self) -> Option<Self> {
        let altered = self.parts().zip(old.parts()).filter(|(new, old)| new != old).map(|(new, _)| new);
        self.of_controls(altered).filter(|_| self.equals_but_for(old, |_| true))
    }

    /// The line with its controls alone, if it has any.
    pub fn without_words(&self) -> Option<Self> {
        self.of_controls(self.parts())
    }

    fn of_controls<'a>(&self, parts: impl Iterator<Item = Part<'a>>) -> Option<Self> {
        let controls = parts.filter_map(|part| match part {
            Part::Control { id, description } => Some(format!("{OPEN}{id} {description}{CLOSE}")),
            Part::Words(_) => None,
        });
        Some(controls.collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())
            .map(|text| Self::phrase(&self.document, &text))
    }

    /// Two lines that add up to this one, the first of at most `limit` characters. No control is cut in two.
    pub fn split(&self, limit: usize) -> Option<(Self, Self)> {
        let body = self.body();
        let (mut at_space, mut anywhere, mut in_control) = (0, 0, false);
        for (at, character) in body.char_indices().take(limit + 1) {
            if !in_control {
                anywhere = at;
                at_space = if body[..at].ends_with([' ', CELL]) { at } else { at_space };
            }
            in_control = character == OPEN || (in_control && character != CLOSE);
        }
        let (first, rest) = body.split_at(if at_space > anywhere / 2 { at_space } else { anywhere });
        let rest_kind = if matches!(self.kind(), Kind::Row | Kind::Content) { &self.encoded[..1] } else { "t" };
        let line = |kind: &str, text: &str| Self::new(&self.document, &format!("{kind}{text}"));
        (!first.is_empty()).then(|| (line(&self.encoded[..1], first), line(rest_kind, rest)))
    }

    /// With `whole`, long lists of options are written out.
    pub fn render(&self, refs: &mut Refs, whole: bool) -> String {
        self.write(whole, |id| Some(refs.number(&self.document, id)))
    }

    /// For a line that is gone: controls that never had a ref get none now.
    pub fn render_past(&self, refs: &Refs) -> String {
        self.write(false, |id| refs.known_number(&self.document, id))
    }

    fn write(&self, whole: bool, mut number_of: impl FnMut(u32) -> Option<u64>) -> String {
        let kind = self.kind();
        let mut text = String::with_capacity(self.encoded.len() + 16);
        let body = self.body();
        let feigns_structure = kind == Kind::Text
            && (body.starts_with("| ")
                || body.strip_prefix('#').is_some_and(|rest| rest.trim_start_matches('#').starts_with(' ')));
        if feigns_structure || (kind != Kind::Phrase && reads_as_own(body)) {
            text.push('\\');
        }
        for part in self.parts() {
            match part {
                Part::Words(words) if kind == Kind::Row => {
                    text += &defuse_refs(words, "\\[").replace('|', "\\|").replace(CELL, " | ")
                }
                Part::Words(words) => text += &defuse_refs(words, "\\[").replace(CELL, " | "),
                Part::Control { id, description } => {
                    let (brief, rest) = description.split_once(OPTIONAL).unwrap_or((description, ""));
                    let rest = if whole || rest.is_empty() { rest } else { ", …" };
                    let number = number_of(id).map(|number| format!("e{number} ")).unwrap_or_default();
                    let _ = write!(text, "[{number}{}{}]", defuse_json(brief), defuse_json(rest));
                }
            }
        }
        if kind == Kind::Row { text.trim().replace("|  |", "| |") } else { text }
    }
}
