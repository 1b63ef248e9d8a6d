//! Reading the browser's JSON and an agent's arguments.

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use std::{fmt::Display, ops::RangeInclusive, time::Duration};
use tabwire_base::{Error, Result, text::quote};

const MOST_SECONDS: f64 = 120.0;
const PATTERN_BYTES: usize = 1 << 20;

/// A value of the wanted type, or that type's empty one.
pub trait Lenient {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn number(&self) -> f64;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn number(&self) -> f64 {
        self.as_f64().unwrap_or_default()
    }
}

/// Declares the values of a parameter. The first is the default.
macro_rules! choices {
    ($visibility:vis $name:ident { $first:ident $(, $(#[$rename:meta])* $rest:ident)* $(,)? }) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize, schemars::JsonSchema, strum::Display)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $visibility enum $name { #[default] $first, $($(#[$rename])* $rest),* }
    };
}
pub(crate) use choices;

pub fn needed<'a, T>(name: &str, given: &'a Option<T>) -> Result<&'a T> {
    given.as_ref().ok_or_else(|| Error::bad_argument(format!("this action needs {name}"), "give it"))
}

pub fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::bad_argument(format!("{name} is {value}"), format!("give {} to {}", range.start(), range.end())))
}

pub fn duration(seconds: Option<f64>, default: f64) -> Result<Duration> {
    within("seconds", seconds.unwrap_or(default), 0.0..=MOST_SECONDS).map(Duration::from_secs_f64)
}

/// The number of an id such as `r12`.
pub fn number_of(id: &str, letter: char) -> Result<u64> {
    let wrong = |_| Error::bad_argument(format!("{} is no id", quote(id, 40)), format!("give one such as {letter}12"));
    id.trim().trim_start_matches(letter).parse().map_err(wrong)
}

pub struct Pattern(Regex);

impl Pattern {
    /// Text in either case, or `/regex/`.
    pub fn text(given: &str) -> Result<Self> {
        let slashed = given.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        match slashed.filter(|(source, flags)| !source.is_empty() && ["", "i"].contains(flags)) {
            Some((source, flags)) => Self::compile(source, flags == "i"),
            None => Self::compile(&regex::escape(given), true),
        }
    }

    /// A part of a URL. With `*` in it, it must reach the end of the URL or of its path.
    pub fn glob(given: &str) -> Result<Self> {
        Self::compile(&glob_source(given), false)
    }

    fn compile(source: &str, ignores_case: bool) -> Result<Self> {
        let built = RegexBuilder::new(source).case_insensitive(ignores_case).size_limit(PATTERN_BYTES).build();
        built.map(Self).map_err(|error| Error::bad_argument(quote(&error.to_string(), 200), "correct the pattern"))
    }

    pub fn fits(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    pub fn starts<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.0.find_iter(text).map(|found| found.start())
    }
}

/// It reads the same to the browser.
pub fn glob_source(given: &str) -> String {
    let parts: Vec<_> = given.split('*').map(regex::escape).collect();
    format!("{}{}", parts.join(".*"), if parts.len() > 1 { "($|[?#])" } else { "" })
}

/// Whether `text` passes a filter that may not have been given.
pub fn passes(filter: &Option<Pattern>, text: &str) -> bool {
    filter.as_ref().is_none_or(|pattern| pattern.fits(text))
}

/// Whether a list with commas has the word, in any case.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(',').any(|one| one.trim().eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_are_parts_of_a_url() {
        for (glob, url, fits) in [
            ("/api/", "http://a/api/users", true),
            ("*.js", "http://a/app.js?v=1", true),
            ("*.js", "http://a/app.json", false),
            ("**/api/*/x", "http://a/api/1/x", true),
            ("a.b", "http://axb/", false),
        ] {
            assert_eq!(Pattern::glob(glob).unwrap().fits(url), fits, "{glob}");
        }
    }
}
