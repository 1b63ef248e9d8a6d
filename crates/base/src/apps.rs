//! The origins whose pages may publish tools, and the names that those tools get.

use crate::{
    site::{is_loopback, is_web},
    text::quote,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::{Host, Url};

/// With a client's own prefix, a name must stay within 60.
const NAME_CHARS: usize = 46;
const DIGEST_CHARS: usize = 6;

/// An origin whose pages nobody on the network can alter: HTTPS, or HTTP on loopback.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// Takes any address of one of its pages.
    pub fn parse(given: &str) -> Result<Self, String> {
        let url = Url::parse(given.trim()).ok().filter(|url| is_web(url) && !given.contains('*'));
        let url = url.ok_or_else(|| format!("{} is no origin, such as https://notes.example", quote(given, 100)))?;
        // No browser keeps the unspecified address on this machine.
        let is_local = |host: Host<&str>| is_loopback(&host) && !matches!(&*host.to_string(), "0.0.0.0" | "[::]");
        if url.scheme() != "https" && !url.host().is_some_and(is_local) {
            return Err(format!(
                "{} is plain HTTP off this machine, which anyone on the way can alter",
                quote(given, 100)
            ));
        }
        Ok(Self(url.origin().ascii_serialization()))
    }

    pub fn url(&self) -> Url {
        Url::parse(&self.0).expect("an origin is a URL")
    }

    /// For the tools of a page that nobody has approved, such as `shop_1a2b3c`. An app's prefix has no underscore.
    pub fn prefix(&self) -> String {
        let site = self.url().domain().map(|host| psl::domain_str(host).unwrap_or(host).to_owned()).unwrap_or_default();
        let word = plain_word(site.split('.').next().unwrap_or_default());
        format!("{}_{}", if word.is_empty() { "page" } else { &word }, digest(&self.0))
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        Self::parse(&given)
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Its first letters and digits, from the first letter on.
pub fn plain_word(text: &str) -> String {
    let kept = text.chars().filter(char::is_ascii_alphanumeric).skip_while(char::is_ascii_digit);
    kept.take(12).collect::<String>().to_lowercase()
}

/// A name that every client takes. One that had to be cut, or that lost more than punctuation, ends in a digest.
pub fn tool_name(prefix: Option<&str>, own: &str) -> String {
    let plain: String = own.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let name = prefix.map(|prefix| format!("{prefix}__{plain}")).unwrap_or(plain);
    if name.len() <= NAME_CHARS && own.is_ascii() {
        return name;
    }
    format!("{}_{}", &name[..name.len().min(NAME_CHARS - DIGEST_CHARS - 1)], digest(own))
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..DIGEST_CHARS / 2])
}

/// The `[apps]` table of the settings.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AppSettings {
    /// Origins that need no asking.
    #[schemars(with = "Vec<String>")]
    pub origins: Vec<Origin>,
    /// Whether other origins may ask.
    pub ask: bool,
    /// The app with this prefix keeps its own names, URIs and schemas, and all its tools are listed.
    pub unprefixed: Option<String>,
}

impl Default for AppSettings {
    fn default() -> Self {
        Self { origins: Vec::new(), ask: true, unprefixed: None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AppOrder {
    List,
    Allow(Origin),
    Revoke(Origin),
    /// Gives a token that lets one page in.
    Pair(Origin),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OriginStatus {
    pub origin: Origin,
    /// Otherwise its pages are in by the settings or by a pairing token.
    pub approved: bool,
    pub pages: Vec<PageStatus>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PageStatus {
    pub id: String,
    pub prefix: String,
    pub name: String,
    pub version: String,
    /// The names of its tools and prompts, and the URIs of its resources.
    pub offers: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_origin_is_exact_and_safe_from_the_network() {
        for (given, origin) in [
            (" https://Notes.example:443/a?b ", Some("https://notes.example")),
            ("http://localhost:3000/", Some("http://localhost:3000")),
            ("http://notes.example", None),
            ("http://127.0.0.1.example", None),
            ("http://0.0.0.0", None),
            ("https://*.example", None),
            ("httpss://localhost:3000", None),
            ("null", None),
        ] {
            assert_eq!(Origin::parse(given).ok().map(|origin| origin.0).as_deref(), origin, "{given}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn names_are_valid_and_keep_their_prefix(host in "[a-z][a-z0-9]{0,30}", own in ".{1,128}") {
            let prefix = Origin::parse(&format!("https://{host}.example")).unwrap().prefix();
            let name = tool_name(Some(&prefix), &own);
            prop_assert!(name.len() <= NAME_CHARS && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            prop_assert_eq!(name.split("__").next(), Some(&*prefix));
        }
    }
}
