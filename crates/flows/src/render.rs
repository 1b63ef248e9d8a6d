//! Putting values in their places. A value never changes what kind of thing its place holds, in a run or in an export.

use crate::{
    params::{Values, text_of},
    step::{Slot, Step, as_locator, flaw},
    template::{self, Piece},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use tabwire_base::{Result, text::quote};
use tabwire_engine::{Condition, is_selector};

const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// How a value is written in one place. `export/helpers.js` has a function for each but the first.
#[derive(Clone, Copy)]
pub enum Spelling {
    Plain,
    Url,
    Css,
    /// Outside its strings.
    XPath,
    XPathString,
    Pattern,
}

impl Spelling {
    /// That of a parameter which follows `before` in `template`.
    pub fn at(slot: Slot, template: &str, before: &[Piece]) -> Self {
        let is_search = matches!(slot, Slot::Query | Slot::Target);
        match slot {
            Slot::Url if !before.is_empty() => Self::Url,
            _ if is_search && template.trim_start().starts_with("css=") => Self::Css,
            _ if is_search && is_selector(template) && ends_in_string(before) => Self::XPathString,
            _ if is_search && is_selector(template) => Self::XPath,
            Slot::Query if is_pattern(template) => Self::Pattern,
            _ => Self::Plain,
        }
    }

    /// Unset if the place has no way to hold it.
    fn of(self, value: &str) -> Option<String> {
        let in_css = |c: char| if c.is_alphanumeric() { c.into() } else { format!("\\{:x} ", c as u32) };
        match self {
            Self::Plain => Some(value.into()),
            Self::Url => (!matches!(value, "." | "..")).then(|| in_url(value)),
            Self::Css => Some(value.chars().map(in_css).collect()),
            Self::XPath => value.chars().all(char::is_alphanumeric).then(|| value.into()),
            Self::XPathString => (!value.contains(['"', '\''])).then(|| value.into()),
            Self::Pattern => Some(as_pattern(value)),
        }
    }
}

fn ends_in_string(xpath: &[Piece]) -> bool {
    let texts = xpath.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let quotes = texts.flat_map(|text| text.matches(['"', '\'']));
    quotes.fold(None, |open, quote| if open == Some(quote) { None } else { open.or(Some(quote)) }).is_some()
}

pub fn in_url(value: &str) -> String {
    utf8_percent_encode(value, IN_URL).to_string()
}

fn is_pattern(query: &str) -> bool {
    let closing = query.trim().strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    closing.is_some_and(|(source, flags)| !source.is_empty() && flags.chars().all(|flag| "dgimsuvy".contains(flag)))
}

/// Whether a search would take it for the words that it is.
pub fn is_only_text(query: &str) -> bool {
    !is_selector(query) && !is_pattern(query) && !query.trim_start().starts_with(Condition::STATED)
}

fn as_pattern(text: &str) -> String {
    text.chars().map(|c| if "\\^$.*+?()[]{}|/".contains(c) { format!("\\{c}") } else { c.into() }).collect()
}

fn render(slot: Slot, template: &str, values: &Values) -> Result<String> {
    let pieces = template::pieces(template);
    let spell = |(index, piece): (usize, &Piece)| match piece {
        Piece::Text(text) => Ok(text.clone()),
        Piece::Parameter(name) => Spelling::at(slot, template, &pieces[..index])
            .of(&values.get(*name).map(text_of).unwrap_or_default())
            .ok_or_else(|| flaw(format!("the value of {name} cannot stand in {}", quote(template, 100)))),
    };
    let out: String = pieces.iter().enumerate().map(spell).collect::<Result<_>>()?;
    match slot {
        Slot::Query if out.trim().is_empty() || (is_pattern(template) && !is_pattern(&out)) => {
            Err(flaw(format!("{} comes out empty", quote(template, 100))))
        }
        Slot::Query if is_only_text(template) && !is_only_text(&out) => Ok(format!("/{}/i", as_pattern(out.trim()))),
        _ => Ok(out),
    }
}

impl Step {
    /// With the values in their places.
    pub(crate) fn rendered(&self, values: &Values) -> Result<Self> {
        let (mut step, mut failure) = (self.clone(), None);
        // A name becomes a locator first, so that no value can make a selector or a ref of it.
        let acts = step.verb.acts();
        for target in step.targets_mut() {
            let has_values = target.as_str().is_some_and(|text| template::names(text).count() > 0);
            if let Some(locator) = as_locator(target).filter(|_| acts || has_values) {
                *target = json!(locator);
            }
        }
        step.rewrite(&mut |slot, template| {
            render(slot, template, values).unwrap_or_else(|error| {
                failure = Some(error);
                String::new()
            })
        });
        failure.map_or(Ok(step), Err)
    }
}
