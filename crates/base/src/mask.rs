//! Hiding secrets in everything that leaves the daemon.

mod secret;

pub use secret::Secret;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use std::{borrow::Cow, collections::VecDeque, sync::LazyLock};

pub const MASK: &str = "***";
const REMEMBERED_SECRETS: usize = 64;
/// Anything shorter stands all over a page.
pub const SHORTEST_WORD: usize = 3;

/// URLs keep their parentheses, so one ends the value only if it closes something that was opened before the URL.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let plain = r#"[^&#\s"'<>()\\]"#;
    let value = format!(r"(?:\({plain}*\)|{plain}|\(|\)[!*~.%@()-]*\w)+");
    Regex::new(&format!(r"^([?&#](?:amp;|#38;)?[\w.%\[\]-]{{1,60}}=)({value})")).expect("a valid pattern")
});
/// As in a browser, the last `@` ends it.
static USER_INFO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(://[^/\s:"]{0,100}:)([^/\s"][^/\s@"]*(?:@[^/\s@"?#]*)*)@"#).expect("a valid pattern")
});
static CREDENTIALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(Bearer )([\w.~+/=-]{16,})").expect("a valid pattern"));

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
        let mut places: Vec<_> = STORED.lock().iter().flat_map(|secret| secret.places(text)).collect();
        places.extend(self.typed.lock().iter().flat_map(|secret| secret.places(text)));
        let text = secret::cover(text, places);
        let separators =
            memchr::memchr3_iter(b'?', b'&', b'#', text.as_bytes()).filter(|at| opens_secret(&text[at + 1..]));
        let text = mask_matches(&text, separators, &PARAMETER);
        let authorities = text.match_indices("://").map(|(at, _)| at).filter(|at| has_user(&text[at + 3..]));
        let text = mask_matches(&text, authorities, &USER_INFO);
        mask_matches(&text, text.match_indices("Bearer ").map(|(at, _)| at), &CREDENTIALS).into_owned()
    }
}

/// This and the next are cheap tests that spare most places their pattern.
fn opens_secret(parameter: &str) -> bool {
    let parameter = ["amp;", "#38;"].iter().find_map(|escape| parameter.strip_prefix(escape)).unwrap_or(parameter);
    let mut name = parameter.bytes().take(61).take_while(|byte| byte.is_ascii_graphic() && !b"?&#".contains(byte));
    name.position(|byte| byte == b'=').is_some_and(|end| names_secret(&parameter[..end]))
}

fn has_user(authority: &str) -> bool {
    authority.bytes().take_while(|byte| !byte.is_ascii_whitespace() && *byte != b'/').any(|byte| byte == b'@')
}

/// Masks group 2 of `pattern` wherever it matches at one of `starts`.
fn mask_matches<'a>(text: &'a str, starts: impl Iterator<Item = usize>, pattern: &LazyLock<Regex>) -> Cow<'a, str> {
    let mut out = String::new();
    let mut copied = 0;
    for at in starts {
        if at >= copied
            && let Some(found) = pattern.captures(&text[at..])
        {
            let value_at = at + found[1].len();
            out += &text[copied..value_at];
            out += MASK;
            copied = value_at + found[2].len();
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
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    #[test]
    fn masks_secrets_in_urls_and_headers() {
        for (text, masked) in [
            ("/in?user=ada&password=abc#top", "/in?user=ada&password=***#top"),
            ("/cb#access_token=a.b.c&state=1", "/cb#access_token=***&state=1"),
            ("?user%5Bpassword%5D=x&api-key=y", "?user%5Bpassword%5D=***&api-key=***"),
            ("https://ada:pw@host/a@b", "https://ada:***@host/a@b"),
            ("imap://ada@mail.example:p@w@host?to=a@b", "imap://ada@mail.example:***@host?to=a@b"),
            ("?password=a(b)c)!d&pw=(e", "?password=***&pw=***"),
            ("[a](/?token=b(c)), (see /?pw=d).", "[a](/?token=***), (see /?pw=***)."),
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

    #[test]
    fn a_secret_that_holds_another_is_hidden_whole() {
        let masker = Masker::default();
        masker.remember("winter-26 and more");
        masker.remember("winter-26");
        assert_eq!(masker.mask("winter-26 and more, winter-26"), "***, ***");
    }

    fn spelled(text: &str, way: u8) -> String {
        let each = |spell: fn(char) -> String| -> String {
            text.chars().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { spell(c) }).collect()
        };
        match way {
            0 => serde_json::to_string(text).map(|json| json[1..json.len() - 1].into()).unwrap(),
            1 => utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
            2 => url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
            3 => each(|c| format!("&#{};", u32::from(c))),
            4 => each(|c| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()),
            5 => text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"),
            6 => spelled(&spelled(text, 0), 0),
            7 => spelled(&spelled(text, 1), 1),
            _ => text.into(),
        }
    }

    // Only secrets have capital letters here, so any that is left has leaked.
    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_typed_secret_is_hidden_in_any_spelling_and_the_rest_stays(
            secret in r#"[G-T][G-T1 !"%&'+;<\\#é😀]{4,20}1[G-T]"#,
            way in 0..9u8,
            before in r"[a-z%\\ é]{0,8}",
            after in r"[a-z%\\ é]{0,8}",
        ) {
            let masker = Masker::default();
            masker.remember(&secret);
            prop_assert_eq!(masker.mask(&format!("{before}{}{after}", spelled(&secret, way))), format!("{before}***{after}"));
        }

        #[test]
        fn no_part_of_secrets_that_overlap_is_left(parts in prop::array::uniform3("[G-T]{5}[0-9]"), order in Just(vec![0, 1, 2]).prop_shuffle()) {
            let ([one, two, three], masker) = (&parts, Masker::default());
            let secrets = [format!("{one}{two}"), two.clone(), format!("{two}{three}")];
            order.into_iter().for_each(|at: usize| masker.remember(&secrets[at]));
            prop_assert_eq!(masker.mask(&format!("a {one}{two}{three} b")), "a *** b");
        }

        #[test]
        fn a_password_in_a_url_is_hidden_whole(
            password in "([G-T!*~.()_@-]|%2f){0,12}[G-T](T{500})?",
            user in r"[a-z]{0,5}(@mail\.example)?",
            name in "password|user%5Bpassword%5D|access_token|api-key|pw",
        ) {
            let url = |password: &str| format!("a https://{user}:{password}@host/?q=1&amp;{name}={password}&b=2");
            prop_assert_eq!(Masker::default().mask(&url(&password)), url(MASK));
        }

        #[test]
        fn any_text_can_be_masked(secret in r"[a%\\&;u2 é]{3,9}", text in r"([a%\\&;#?=u25 é😀@:]|://|amp;|\\ud83d){0,30}") {
            let masker = Masker::default();
            masker.remember_word(&secret);
            let masked = masker.mask(&text);
            prop_assert!(masked == text || masked.contains(MASK));
        }
    }
}
