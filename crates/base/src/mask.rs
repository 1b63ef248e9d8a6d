//! Hiding secrets in everything that leaves the daemon.

mod secret;

pub use secret::Secret;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use regex_lite::{Captures, Regex};
use std::{borrow::Cow, collections::VecDeque, sync::LazyLock};

pub const MASK: &str = "***";
const REMEMBERED_SECRETS: usize = 64;
/// Anything shorter stands all over a page.
pub const SHORTEST_WORD: usize = 3;

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^([?&#](?:amp;|#38;)?([\w.%\[\]-]{1,60})=)([^&#\s"'<>()\\]+)"#).expect("a valid pattern")
});
static USER_INFO: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^(://([^/\s:@"]{0,100}):)([^/\s@"]+)@"#).expect("a valid pattern"));
static CREDENTIALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^((Bearer) )([\w.~+/=-]{16,})").expect("a valid pattern"));

/// The stored secrets that any agent has typed.
static STORED: Mutex<Vec<Secret>> = Mutex::new(Vec::new());

/// Hides a stored secret from every agent for as long as the daemon runs, however short it is.
pub fn hide_everywhere(secret: &str) {
    let mut stored = STORED.lock();
    stored.push(secret.into());
    Secret::sort(&mut stored);
}

/// What is masked whatever the settings say.
pub fn mask_stored(text: &str) -> String {
    Secret::mask_all(STORED.lock().iter(), text)
}

/// A number or a short word counts only where it stands alone.
impl From<&str> for Secret {
    fn from(secret: &str) -> Self {
        Self::new(secret, is_number(secret) || !is_distinctive(secret))
    }
}

pub fn is_distinctive(secret: &str) -> bool {
    secret.len() >= 12 || (secret.len() >= 6 && !secret.chars().all(char::is_alphabetic))
}

fn is_number(secret: &str) -> bool {
    secret.bytes().all(|byte| byte.is_ascii_digit())
}

/// Masks what looks like a secret, and the secrets that one agent has typed.
#[derive(Default)]
pub struct Masker {
    typed: Mutex<VecDeque<Secret>>,
}

impl Masker {
    /// Remembers a value typed into a secret field, so that it stays hidden if the page repeats it.
    pub fn remember(&self, secret: &str) {
        // Masking a short word would garble pages, and the gaps would spell it out.
        if is_distinctive(secret) {
            self.remember_word(secret);
        }
    }

    /// The same for a value that is to stay hidden even if it is a plain word.
    pub fn remember_word(&self, word: &str) {
        let (mut typed, secret) = (self.typed.lock(), Secret::from(word));
        if word.chars().count() >= SHORTEST_WORD && !typed.contains(&secret) {
            typed.push_front(secret);
            typed.truncate(REMEMBERED_SECRETS);
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let text = mask_stored(text);
        let text = Secret::mask_all(self.typed.lock().iter(), &text);
        let separators =
            memchr::memchr3_iter(b'?', b'&', b'#', text.as_bytes()).filter(|at| word_has(&text, *at, b'='));
        let text = mask_matches(&text, separators, &PARAMETER, |found| names_secret(&found[2]));
        let authorities = text.match_indices("://").map(|(at, _)| at).filter(|at| word_has(&text, *at, b'@'));
        let text = mask_matches(&text, authorities, &USER_INFO, |_| true);
        mask_matches(&text, text.match_indices("Bearer ").map(|(at, _)| at), &CREDENTIALS, |_| true).into_owned()
    }
}

/// A cheap test that spares most places the pattern.
fn word_has(text: &str, at: usize, sign: u8) -> bool {
    text.as_bytes()[at..].iter().take(400).take_while(|byte| !byte.is_ascii_whitespace()).any(|byte| *byte == sign)
}

/// Masks group 3 of `pattern` wherever it matches at one of `starts` and `is_secret` agrees.
fn mask_matches<'a>(
    text: &'a str,
    starts: impl Iterator<Item = usize>,
    pattern: &LazyLock<Regex>,
    is_secret: impl Fn(&Captures) -> bool,
) -> Cow<'a, str> {
    let mut out = String::new();
    let mut copied = 0;
    for at in starts {
        if at >= copied
            && let Some(found) = pattern.captures(&text[at..]).filter(&is_secret)
        {
            let value_at = at + found[1].len();
            out += &text[copied..value_at];
            out += MASK;
            copied = value_at + found[3].len();
        }
    }
    if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
}

pub fn names_secret(parameter: &str) -> bool {
    const WHOLE: [&str; 12] = ["pass", "pw", "pwd", "pin", "otp", "cvv", "cvc", "auth", "jwt", "sid", "sig", "session"];
    const ENDINGS: [&str; 12] = [
        "password",
        "passwd",
        "passcode",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "sessionid",
        "signature",
        "credential",
        "authorization",
        "cardnumber",
    ];
    let mut name = percent_decode_str(parameter).decode_utf8_lossy().to_lowercase();
    name.retain(char::is_alphabetic);
    WHOLE.contains(&name.as_str()) || name.contains("password") || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Wider than `names_secret`, so it suits only values that are long enough to be a credential.
pub fn names_credential(name: &str) -> bool {
    let lower = name.to_lowercase();
    let is_key = |word: &str| matches!(word, "key" | "auth" | "nonce" | "sess" | "session" | "sid");
    names_secret(name)
        || ["csrf", "xsrf", "apikey"].iter().any(|word| lower.contains(word))
        || lower.rsplit(['-', '_', '.']).next().is_some_and(is_key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_secrets_in_urls_and_headers() {
        for (text, masked) in [
            ("/in?user=ada&password=abc#top", "/in?user=ada&password=***#top"),
            ("/cb#access_token=a.b.c&state=1", "/cb#access_token=***&state=1"),
            ("?user%5Bpassword%5D=x&api-key=y", "?user%5Bpassword%5D=***&api-key=***"),
            ("https://ada:pw@host/a@b", "https://ada:***@host/a@b"),
            ("Bearer abcdefghijklmnop1234 sent", "Bearer *** sent"),
            ("http://host:80/?page=2&q=token a@b", "http://host:80/?page=2&q=token a@b"),
        ] {
            assert_eq!(Masker::default().mask(text), masked);
        }
    }

    #[test]
    fn masks_typed_secrets_in_each_spelling() {
        let masker = Masker::default();
        for secret in ["p\"w d&1", "123456", "admin"] {
            masker.remember(secret);
        }
        assert_eq!(
            masker.mask(r#"p"w d&1 "p\"w d&1" ?x=p%22w+d%261 123456 e123456 admin"#),
            r#"*** "***" ?x=*** *** e123456 admin"#
        );
    }
}
