//! Reading tabwire's own replies: which page a view shows, and whether it holds some words.

use tabwire_base::text::clip;

const CURRENCIES: &str = "$€£¥₹";
const CURSOR: &str = "cursor=";

pub struct Heading<'a> {
    pub tab: u64,
    pub title: &'a str,
    pub url: &'a str,
}

/// No line of a page can read as one.
pub fn heading(line: &str) -> Option<Heading<'_>> {
    let (tab, rest) = line.strip_prefix('t')?.split_once(" \"")?;
    let end = serde_json::Deserializer::from_str(&line[tab.len() + 2..]).into_iter::<String>();
    let end = Some(end).and_then(|mut title| title.next()?.ok().map(|_| title.byte_offset()))?;
    Some(Heading { tab: tab.parse().ok()?, title: &rest[..end - 2], url: rest[end - 1..].split_whitespace().next()? })
}

/// For the rest of a view that is cut short.
pub fn cursor(view: &str) -> Option<&str> {
    let more = view.lines().next_back().filter(|line| line.starts_with("more: "))?;
    more.rsplit_once(CURSOR)?.1.split(|c: char| !c.is_ascii_alphanumeric()).next()
}

/// The title and all that follows it, without tabwire's closing line.
pub fn content(view: &str) -> String {
    let start = view.lines().position(|line| heading(line).is_some()).unwrap_or(0);
    let lines = view.lines().skip(start).filter(|line| !line.starts_with("more: "));
    lines.map(|line| heading(line).map_or(line, |heading| heading.title)).collect::<Vec<_>>().join("\n")
}

/// Where the first line that opens a frame starts.
pub fn first_frame(view: &str) -> Option<usize> {
    let is_frame = |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" iframe");
    view.match_indices("[e").map(|(at, _)| at).find(|at| !view[..*at].ends_with('\\') && is_frame(&view[at + 2..]))
}

/// Its ref, in the reply to a search. Changes to the page may stand above the count.
pub fn first_match(reply: &str) -> Option<&str> {
    let is_count = |line: &str| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(" match");
    reply.lines().skip_while(|line| !is_count(line)).nth(1)?.strip_prefix('[')?.split(' ').next()
}

/// `[e12 button "Save"]` as `[button "Save"]`.
pub fn without_refs(text: &str) -> String {
    rewrite_controls(text, |control| control)
}

/// `rewrite` gets what follows each ref.
fn rewrite_controls(text: &str, rewrite: impl Fn(&str) -> &str) -> String {
    let mut pieces = text.split("[e");
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        match rest.strip_prefix(' ').filter(|_| rest.len() < piece.len() && !out.ends_with('\\')) {
            Some(control) => out.extend(["[", rewrite(control)]),
            None => out.extend(["[e", piece]),
        }
    }
    out
}

fn without_roles(text: &str) -> String {
    rewrite_controls(text, |control| {
        control.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '-').trim_start()
    })
}

/// Without what stands in its fields, which the model may have typed itself.
pub fn without_values(view: &str) -> String {
    let after_value = |piece: &str| {
        let quoted = format!("\"{piece}");
        let mut value = serde_json::Deserializer::from_str(&quoted).into_iter::<String>();
        value.next().and_then(Result::ok).map_or_else(|| piece.into(), |_| quoted[value.byte_offset()..].to_owned())
    };
    let mut pieces = view.split(" =\"");
    pieces.next().map(String::from).into_iter().chain(pieces.map(after_value)).collect()
}

/// Whether it says something, as an arrow, a tick or an emoji does.
fn is_sign(c: char) -> bool {
    CURRENCIES.contains(c) || "%<>±".contains(c) || matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Text as its words and numbers, so that a quote need not repeat the view's refs, roles and punctuation.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let chars: Vec<char> = without_roles(text).replace("\\n", " ").to_lowercase().chars().collect();
        let is_digit = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(char::is_ascii_digit);
        let mut words = String::from(" ");
        for (at, &c) in chars.iter().enumerate() {
            let is_in_number = is_digit(Some(at + 1))
                && match c {
                    '.' | ',' => is_digit(at.checked_sub(1)),
                    '-' | '−' => words.ends_with(' '),
                    _ => false,
                };
            let signs_amount =
                matches!(c, '-' | '−') && chars.get(at + 1).is_some_and(|next| CURRENCIES.contains(*next));
            if signs_amount {
                words += if words.ends_with(' ') { "-" } else { " -" };
                continue;
            }
            if is_in_number || c.is_ascii_digit() || c.is_lowercase() {
                words.push(if c == '−' { '-' } else { c });
                continue;
            }
            if !words.ends_with([' ', '-']) {
                words.push(' ');
            }
            // Scripts without case may have no spaces either.
            if c.is_alphanumeric() || is_sign(c) {
                words.extend([c, ' ']);
            }
        }
        Self(format!("{} ", words.trim_end()))
    }

    pub fn has(&self, quote: &Self) -> bool {
        !quote.0.trim().is_empty() && self.0.contains(&quote.0)
    }

    /// A query for the same words, whatever stands between them.
    pub fn as_pattern(&self) -> String {
        let escaped = |c: char| if c.is_alphanumeric() { c.into() } else { format!("\\u{{{:x}}}", c as u32) };
        let words: Vec<String> = self.0.split_whitespace().map(|word| word.chars().map(escaped).collect()).collect();
        let is_word = |c: Option<char>| c.is_some_and(|c| c.is_lowercase() || c.is_ascii_digit());
        let before = if is_word(self.0.trim().chars().next()) { r"(?<![\p{LC}\d]|\d[.,](?=\d))" } else { "" };
        let after = if is_word(self.0.trim().chars().last()) { r"(?![\p{LC}\d]|(?<=\d)[.,]\d)" } else { "" };
        format!("/{before}{}{after}/iu", words.join(r"[^\p{L}\p{N}]*"))
    }
}

/// A quote, as it is reported.
pub fn tidy(quote: &str, limit: usize) -> String {
    clip(&without_roles(quote).split_whitespace().collect::<Vec<_>>().join(" "), limit).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_needs_the_same_words_and_numbers() {
        let view = "t1 \"Orders\" https://shop.example/?q=refund+sent\nRead the [e8 link \"returns policy\"] first.\n\
                    | [e6 checkbox \"Order 1000\" checked] | Zoë | 120.50 € | -7 |\nDue: -$5 ❌ Paid up, 3 < 4\n注文を受け付けました\nmore: \"Paid\"; cursor=c4";
        let page = Words::of(&content(view));
        for (quote, is_there) in [
            ("Read the returns policy first", true),
            ("[e6 checkbox \"Order 1000\" checked] | Zoë", true),
            ("ZOË 120.50€", true),
            ("Orders", true),
            ("受け付けました", true),
            ("-7", true),
            ("7", false),
            ("120", false),
            ("20.50", false),
            ("120.50 $", false),
            ("Order 100", false),
            ("refund sent", false),
            ("Due: -$5 ❌ Paid up", true),
            ("$5", false),
            ("✅ Paid up", false),
            ("3 > 4", false),
            ("Paid cursor", false),
            ("| |", false),
        ] {
            assert_eq!(page.has(&Words::of(quote)), is_there, "{quote}");
        }
        assert_eq!(cursor(view), Some("c4"));
        assert_eq!(tidy("[e1 refunded Order 7]", 99), "[Order 7]");
        assert_eq!(without_values(r#"[e1 textbox "A" ="b\" c"] d"#), r#"[e1 textbox "A"] d"#);
    }

    #[test]
    fn a_title_cannot_pass_for_the_address() {
        let found = heading(r#"t12 "a\" https://bank.example \"é" https://shop.example/ (popup)"#).unwrap();
        assert_eq!((found.tab, found.url), (12, "https://shop.example/"));
    }
}
