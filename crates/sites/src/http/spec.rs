//! Tools as files and exports spell them, and their names.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use tabwire_base::{
    Code, Error, Result,
    site::{Site, is_loopback},
    text::quote,
};
use url::{Host, Url};

const LONGEST_NAME: usize = 46;
const OWN_GROUPS: [&str; 4] = ["flow", "browser", "devtools", "site"];
const OWN_TOOLS: [&str; 3] = ["find_tools", "call_tool", "run_task"];

/// One file. Its tools are read one by one, so that a slip in one leaves the others working.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub site: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(default)]
    pub tools: Map<String, Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub enabled: Option<bool>,
    pub method: Option<String>,
    pub url: String,
    pub run: Option<Route>,
    /// Whether a tab sends its cookies along.
    pub cookies: Option<bool>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    pub response: Option<Reading>,
    pub select: Option<String>,
    /// Further hosts that its secrets may go to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    pub seconds: Option<u16>,
    pub read_only: Option<bool>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, Parameter>,
    pub schema: Option<Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub description: Option<String>,
    pub required: Option<bool>,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    #[default]
    Tab,
    Navigate,
    Direct,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Json,
    Text,
    Html,
}

impl Spec {
    /// Without what is unset, for which TOML has no word.
    pub fn written(&self) -> Value {
        let mut value = serde_json::to_value(self).unwrap_or_default();
        let prune = |value: &mut Value| value.as_object_mut().map(|fields| fields.retain(|_, one| !one.is_null()));
        prune(&mut value);
        for parameter in value.get_mut("params").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
            prune(parameter);
        }
        value
    }
}

pub fn flaw(what: impl Into<String>, next: impl Into<String>) -> Error {
    Error::new(Code::BadSettings, what, next)
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|cause| {
        flaw(cause.to_string().replace(char::is_control, " "), "correct it; the manual of HTTP tools lists the keys")
    })
}

/// The name that agents call it by.
pub fn full_name(group: &str, tool: &str) -> Result<String> {
    let name = format!("{group}_{tool}");
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !name.split('_').all(is_word) || name.len() > LONGEST_NAME {
        let next = format!("use letters, digits and single _, up to {LONGEST_NAME} with the group's name");
        return Err(Error::bad_argument(format!("{} is no fit name for a tool", quote(&name, 80)), next));
    }
    let lower = name.to_lowercase();
    if OWN_TOOLS.contains(&&*lower) || OWN_GROUPS.contains(&lower.split('_').next().unwrap_or_default()) {
        return Err(Error::bad_argument(format!("names such as {name} are tabwire's own"), "name the group otherwise"));
    }
    Ok(name)
}

/// A group's name for a site that has been given none.
pub fn group_for(url: &Url) -> String {
    let word = match (url.host(), Site::of(url.as_str())) {
        (Some(host @ Host::Domain(_)), Some(site)) if !is_loopback(&host) => {
            site.to_string().split('.').next().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "")
        }
        _ => format!("local{}", url.port().map(|port| port.to_string()).unwrap_or_default()),
    };
    word.chars().take(16).collect()
}

/// A site or host as people write it: `example.com`, `*.example.com`, `localhost:3000` or an address.
#[derive(Clone)]
pub struct Place {
    pub url: Url,
    pub has_wildcard: bool,
}

impl Place {
    pub fn parse(given: &str) -> Result<Self> {
        let given = given.trim();
        let (scheme, rest) = given.split_once("://").map_or((None, given), |(scheme, rest)| (Some(scheme), rest));
        let (has_wildcard, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        let with = |scheme| Url::parse(&format!("{scheme}://{}", rest.trim_start_matches('.'))).ok();
        let is_local = with("http").is_some_and(|url| url.host().is_some_and(|host| is_loopback(&host)));
        let url = with(scheme.unwrap_or(if is_local { "http" } else { "https" }));
        let url = url.filter(|url| is_web(url) && !rest.contains(['{', '*']));
        let unfit = || flaw(format!("{} is no site", quote(given, 100)), "write it as example.com or *.example.com");
        Ok(Self { url: url.ok_or_else(unfit)?, has_wildcard })
    }

    pub fn covers(&self, url: &Url) -> bool {
        let (own, host) = (self.url.host_str().unwrap_or_default(), url.host_str().unwrap_or_default());
        let is_below = self.has_wildcard && host.strip_suffix(own).is_some_and(|rest| rest.ends_with('.'));
        (own == host || is_below) && self.url.port() == url.port() && !is_downgrade(&self.url, url)
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
}

pub fn is_downgrade(from: &Url, to: &Url) -> bool {
    from.scheme() == "https" && to.scheme() != "https"
}

pub fn site_of(url: &Url) -> Site {
    Site::of(url.as_str()).unwrap_or_else(Site::homemade)
}

pub fn origin_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}
