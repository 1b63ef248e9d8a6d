//! Finding a secret in a text, however URLs, JSON, HTML or a view have spelled it.

use super::MASK;
use std::ops::Range;

/// So much of a secret's start is hidden before an ellipsis. With less, a page could guess it by what gets masked.
const CLIPPED_CHARS: usize = 6;
/// So much of it is hidden whatever follows, which also bounds the work at each place.
const TELLING_CHARS: usize = 64;
/// How often an escape may have been escaped again.
const MOST_LAYERS: usize = 16;
/// Views leave these out.
const INVISIBLES: [char; 3] = ['\u{200b}', '\u{ad}', '\u{feff}'];

#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    /// With each run of blanks as one space.
    text: String,
    only_whole: bool,
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || c.is_control()
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

/// Places that overlap become one mask, since a secret may hold another or a part of it.
pub(super) fn cover(text: &str, mut places: Vec<Range<usize>>) -> String {
    places.sort_unstable_by_key(|place| place.start);
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for place in places {
        if place.start >= copied {
            out += &text[copied..place.start];
            out += MASK;
        }
        copied = copied.max(place.end);
    }
    out + &text[copied..]
}

impl Secret {
    /// With `only_whole`, the same characters inside a longer word, such as a number in a ref, are another thing.
    pub fn new(text: &str, only_whole: bool) -> Self {
        let words: Vec<_> = text.split(is_blank).filter(|word| !word.is_empty()).collect();
        Self { text: words.join(" "), only_whole }
    }

    /// Drops those that are repeated.
    pub fn sort(all: &mut Vec<Self>) {
        all.sort_by(|one, other| one.text.cmp(&other.text));
        all.dedup();
    }

    pub fn mask_all<'a>(all: impl IntoIterator<Item = &'a Self>, text: &str) -> String {
        cover(text, all.into_iter().flat_map(|secret| secret.places(text)).collect())
    }

    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let (mut places, mut from, mut word_end) = (Vec::new(), 0, 0);
        // Letters and digits are the same in each spelling.
        let head: String = self.text.chars().take(CLIPPED_CHARS).collect();
        let words = || head.split(|c| !is_word(c));
        let Some(first) = head.chars().next().filter(|_| words().all(|word| text.contains(word))) else {
            return places;
        };
        let opening = words().next().filter(|word| !word.is_empty());
        let next = |rest: &str| opening.map_or_else(|| rest.find([first, '%', '\\', '&']), |word| rest.find(word));
        while let Some(start) = next(&text[from..]).map(|at| from + at) {
            let (count, mut end) = self.follow(text, start);
            let is_found = match count {
                None => !self.only_whole || self.stands_alone(text, start..end),
                Some(..CLIPPED_CHARS) => false,
                // The rest of the word goes too, or the mask would tell whether a guess at the next character is right.
                Some(count) => {
                    if word_end < end {
                        let stops = |c: char| is_blank(c) || "…\"<>".contains(c);
                        word_end = text[end..].find(stops).map_or(text.len(), |at| end + at);
                    }
                    end = word_end;
                    count >= TELLING_CHARS || text[end..].starts_with('…')
                }
            };
            places.extend(is_found.then_some(start..end));
            from = if is_found { end } else { start + text[start..].chars().next().map_or(1, char::len_utf8) };
        }
        places
    }

    /// How many of its characters stand at `start`, unless all do, and where they end.
    fn follow(&self, text: &str, start: usize) -> (Option<usize>, usize) {
        let (mut ends, mut next) = (vec![start], Vec::new());
        for (count, wanted) in self.text.chars().enumerate() {
            for &at in &ends {
                next.extend(INVISIBLES.contains(&wanted).then_some(at));
                spellings(wanted, &text[at..], &mut |length| next.push(at + length));
            }
            // A run of blanks is taken whole, but its last ones may be the secret's next characters, as `+` may.
            while wanted == ' '
                && let Some(&at) = next.iter().max()
            {
                let known = next.len();
                spellings(' ', &text[at..], &mut |length| next.push(at + length));
                if next.len() == known {
                    break;
                }
                next.drain(..next.len().saturating_sub(MOST_LAYERS));
            }
            if next.is_empty() {
                return (Some(count), ends[ends.len() - 1]);
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut ends, &mut next);
            next.clear();
        }
        (None, ends[ends.len() - 1])
    }

    fn stands_alone(&self, text: &str, place: Range<usize>) -> bool {
        let before = &text[..place.start];
        let follows_escape = matches!(before.as_bytes(), [.., b'%', _, _] | [.., b'\\', b'n' | b'r' | b't']);
        let joins_before = self.text.starts_with(is_word) && before.ends_with(is_word) && !follows_escape;
        !(joins_before || (self.text.ends_with(is_word) && text[place.end..].starts_with(is_word)))
    }
}

/// Gives the length of each spelling of `wanted` that `text` starts with. A space stands for any blank.
fn spellings(wanted: char, text: &str, found: &mut dyn FnMut(usize)) {
    let fits = |c: char| c == wanted || (wanted == ' ' && (is_blank(c) || c == '+'));
    let mut offer = |read: Option<(char, &str)>| {
        if let Some((_, rest)) = read.filter(|(c, _)| fits(*c)) {
            found(text.len() - rest.len());
        }
    };
    offer(plain(text));
    if is_word(wanted) {
        return;
    }
    for rest in layers(text, "\\", "\\") {
        offer(plain(rest));
        offer(in_json(rest));
    }
    for (depth, _) in layers(text, "%", "25").enumerate() {
        offer(in_url(text, depth));
    }
    for rest in layers(text, "&", "amp;") {
        offer(in_html(rest, wanted));
    }
}

/// What follows `opening`, and each `again` after that.
fn layers<'a>(text: &'a str, opening: &str, again: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::successors(text.strip_prefix(opening), move |rest| rest.strip_prefix(again)).take(MOST_LAYERS)
}

fn plain(text: &str) -> Option<(char, &str)> {
    text.chars().next().map(|c| (c, &text[c.len_utf8()..]))
}

fn hex(text: &str, digits: usize) -> Option<(u16, &str)> {
    let (number, rest) = text.split_at_checked(digits)?;
    Some((u16::from_str_radix(number, 16).ok()?, rest))
}

/// `text` follows the backslash.
fn in_json(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix(['n', 'r', 't', 'f', 'b']) {
        return Some((' ', rest));
    }
    let (unit, rest) = hex(text.strip_prefix(['u', 'U'])?, 4)?;
    char::from_u32(unit.into()).map(|c| (c, rest)).or_else(|| {
        let (low, rest) = layers(rest, "\\", "\\").find_map(|rest| hex(rest.strip_prefix(['u', 'U'])?, 4))?;
        Some((char::decode_utf16([unit, low]).next()?.ok()?, rest))
    })
}

fn in_url(mut text: &str, depth: usize) -> Option<(char, &str)> {
    let mut bytes = [0; 4];
    for count in 0..bytes.len() {
        let (byte, rest) = hex(layers(text, "%", "25").nth(depth)?, 2)?;
        (bytes[count], text) = (byte as u8, rest);
        if let Ok(whole) = str::from_utf8(&bytes[..=count]) {
            return Some((whole.chars().next()?, text));
        }
    }
    None
}

/// `text` follows the ampersand. Any name is taken for that of `wanted`.
fn in_html(text: &str, wanted: char) -> Option<(char, &str)> {
    let end = text.bytes().take(12).position(|byte| byte == b';')?;
    let code = match text[..end].strip_prefix('#') {
        Some(number) => {
            number.strip_prefix(['x', 'X']).map_or(number.parse(), |digits| u32::from_str_radix(digits, 16)).ok()?
        }
        None if end > 1 && text[..end].chars().all(|c| c.is_ascii_alphabetic()) => wanted.into(),
        None => return None,
    };
    Some((char::from_u32(code)?, &text[end + 1..]))
}
