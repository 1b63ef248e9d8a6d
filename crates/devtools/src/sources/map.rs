//! One source map: positions and names, both ways. Lines and columns count from 0.

use sourcemap::{DecodedMap, SourceMap, Token};
use std::ops::Range;
use url::Url;

/// How far from a position its function's name or a variable is looked for, in mappings.
const NEARBY: usize = 20_000;
/// A line without code stands for the next within this many.
const SLIDE_LINES: u32 = 20;

pub type Position = (u32, u32);

pub struct Map {
    map: SourceMap,
    /// The full address of each original file.
    pub sources: Vec<String>,
    /// Of its JSON and its script, which is about the memory that it takes.
    pub bytes: usize,
    /// The generated text, as columns count it.
    lines: Vec<Vec<u16>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Original {
    pub source: usize,
    pub line: u32,
    pub column: u32,
}

fn is_word(unit: u16) -> bool {
    char::from_u32(unit.into()).is_some_and(|c| c.is_alphanumeric() || c == '_' || c == '$')
}

impl Map {
    /// Relative sources start from `base`.
    pub fn parse(json: &[u8], base: &str, generated: &str) -> Option<Self> {
        let map = match sourcemap::decode_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)).ok()? {
            DecodedMap::Regular(map) => map,
            DecodedMap::Index(index) => index.flatten().ok()?,
            DecodedMap::Hermes(_) => return None,
        };
        let base = Url::parse(base).ok();
        let full = |source: &str| {
            base.as_ref().and_then(|base| base.join(source).ok()).map_or_else(|| source.into(), String::from)
        };
        let lines = generated.split('\n').map(|line| line.encode_utf16().collect()).collect();
        Some(Self { sources: map.sources().map(full).collect(), bytes: json.len() + 2 * generated.len(), map, lines })
    }

    fn token(&self, at: usize) -> Option<Token<'_>> {
        self.map.get_token(at)
    }

    /// How many mappings start at or before `position`.
    fn rank(&self, position: Position) -> usize {
        let (mut low, mut high) = (0, self.map.get_token_count() as usize);
        while low < high {
            let middle = low.midpoint(high);
            if self.token(middle).is_some_and(|token| token.get_dst() <= position) {
                low = middle + 1
            } else {
                high = middle
            }
        }
        low
    }

    fn origin_of(&self, token: &Token) -> Option<Original> {
        let source = Some(token.get_src_id() as usize).filter(|source| *source < self.sources.len())?;
        let (line, column) = token.get_src();
        // A position before the start of its file has wrapped around.
        i32::try_from(line.max(column)).ok().map(|_| Original { source, line, column })
    }

    pub fn original(&self, position: Position) -> Option<Original> {
        self.origin_of(
            &self.token(self.rank(position).checked_sub(1)?).filter(|token| token.get_dst_line() == position.0)?,
        )
    }

    /// Each mapping in order, with what it maps to.
    pub fn spans(&self) -> impl Iterator<Item = (Position, Option<Original>)> {
        self.map.tokens().map(|token| (token.get_dst(), self.origin_of(&token)))
    }

    /// Where the code at or after an original position starts.
    pub fn generated(&self, source: usize, (line, column): Position) -> Option<Position> {
        let near = self.map.tokens().filter(|token| {
            self.origin_of(token).is_some_and(|origin| origin.source == source) && token.get_src() >= (line, column)
        });
        near.filter(|token| token.get_src_line() <= line.saturating_add(SLIDE_LINES))
            .min_by_key(|token| (token.get_src(), token.get_dst()))
            .map(|token| token.get_dst())
    }

    pub fn content(&self, source: usize) -> Option<&str> {
        self.map.get_source_contents(source as u32)
    }

    pub fn line_of(&self, original: Original) -> Option<&str> {
        self.content(original.source)?.lines().nth(original.line as usize).map(str::trim)
    }

    /// The generated text before a named mapping, its name there, and the text after it.
    fn word<'a>(&'a self, token: &Token) -> Option<[&'a [u16]; 3]> {
        let (before, rest) =
            self.lines.get(token.get_dst_line() as usize)?.split_at_checked(token.get_dst_col() as usize)?;
        let (word, after) = rest.split_at(rest.iter().take_while(|unit| is_word(**unit)).count());
        (token.has_name() && !word.is_empty()).then_some([before, word, after])
    }

    /// The variables among `mappings`, each with its generated and its original name.
    fn variables(&self, mappings: impl Iterator<Item = usize>) -> impl Iterator<Item = (String, Token<'_>)> {
        mappings.filter_map(|at| {
            let token = self.token(at)?;
            let [before, word, _] = self.word(&token)?;
            (before.last() != Some(&u16::from(b'.')) || before.ends_with(&[u16::from(b'.'); 3]))
                .then(|| (String::from_utf16_lossy(word), token))
        })
    }

    /// The original name of the function around `position`, which the browser calls `minified`.
    pub fn function_name(&self, position: Position, minified: &str) -> Option<&str> {
        let (rank, wanted): (_, Vec<_>) = (self.rank(position), minified.encode_utf16().collect());
        let declares = |token: &Token| {
            self.word(token).filter(|[_, word, _]| *word == wanted).is_some_and(|[before, _, after]| {
                let before = String::from_utf16_lossy(&before[before.len().saturating_sub(10)..]);
                let after = String::from_utf16_lossy(&after[..after.len().min(16)]).replace(' ', "");
                let assigned = after.strip_prefix('=').unwrap_or_default();
                let is_arrow = assigned.trim_start_matches(char::is_alphanumeric).starts_with("=>");
                ["function ", "function*", "class "].iter().any(|word| before.ends_with(word))
                    || is_arrow
                    || ["(", "async", "function", "class"].iter().any(|start| assigned.starts_with(start))
            })
        };
        let mut earlier = (rank.saturating_sub(NEARBY)..rank).rev().filter_map(|at| self.token(at));
        earlier.find(declares)?.get_name()
    }

    /// The original name of a variable of the scope that covers `range`.
    pub fn variable_name(&self, range: Range<Position>, minified: &str) -> Option<&str> {
        let mappings = (self.rank(range.start).saturating_sub(1)..self.rank(range.end)).take(NEARBY);
        self.variables(mappings).find(|(word, token)| word == minified && token.get_dst() >= range.start)?.1.get_name()
    }

    /// What the nearest use of the variable `name` in the same file is called in the generated code.
    pub fn minified_name(&self, position: Position, name: &str) -> Option<String> {
        let (rank, source) = (self.rank(position), self.original(position)?.source);
        let outwards = (0..NEARBY).flat_map(|step| [rank.checked_sub(step + 1), Some(rank + step)]).flatten();
        self.variables(outwards)
            .find(|(_, token)| token.get_name() == Some(name) && token.get_src_id() as usize == source)
            .map(|(word, _)| word)
    }
}
