//! A tool that has been checked, with its templates parsed.

use super::{
    reply::with_long_numbers_quoted,
    run::EXPLAIN,
    spec::{Place, Reading, Route, Spec, flaw, is_downgrade, is_web, origin_of, site_of},
    template::{Piece, Secret, Template, is_parameter_name, quote_bare},
};
use crate::Schema;
use reqwest::header::HeaderName;
use serde_json::{Map, Value, json};
use serde_json_path::JsonPath;
use std::time::Duration;
use tabwire_base::{Code, Error, Result, text::quote};
use url::Url;

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// They say where a request goes and where it ends.
const OWN_HEADERS: [&str; 5] = ["host", "content-length", "transfer-encoding", "connection", "accept-encoding"];
/// A browser sets these, and drops a page's own without a word.
pub const TAB_HEADERS: [&str; 4] = ["cookie", "origin", "referer", "user-agent"];
const DEFAULT_SECONDS: u16 = 30;
const MOST_SECONDS: u16 = 120;

pub struct Plan {
    pub spec: Spec,
    pub method: String,
    pub route: Route,
    /// Where a tab for it opens. Secrets that name no site are this one's.
    pub page: Url,
    /// No placeholder has a part in this.
    pub origin: Url,
    pub path: Template,
    pub query: Vec<Template>,
    pub headers: Vec<(String, Template)>,
    pub body: Option<Body>,
    pub select: Option<JsonPath>,
    pub limit: Duration,
    /// Those that its templates use.
    pub arguments: Vec<String>,
    pub secrets: Vec<Secret>,
    hosts: Vec<Place>,
}

pub enum Body {
    Json(Tree),
    Form { fields: Vec<Template>, is_multipart: bool },
    Text { text: Template, is_markup: bool },
}

pub enum Tree {
    Fixed(Value),
    Text(Template),
    List(Vec<Tree>),
    Fields(Vec<(Template, Tree)>),
}

/// Parses templates, and notes what they use.
#[derive(Default)]
struct Parser {
    arguments: Vec<String>,
    secrets: Vec<Secret>,
}

impl Parser {
    fn text(&mut self, text: &str) -> Result<Template> {
        let template = Template::parse(text)?;
        for piece in &template.0 {
            match piece {
                Piece::Argument(name) if !self.arguments.contains(name) => self.arguments.push(name.clone()),
                Piece::Secret(secret) if self.secrets.iter().all(|known| known.spelling != secret.spelling) => {
                    self.secrets.push(Secret::clone(secret));
                }
                _ => {}
            }
        }
        Ok(template)
    }

    fn pairs(&mut self, text: &str) -> Result<Vec<Template>> {
        text.split('&').filter(|pair| !pair.is_empty()).map(|pair| self.text(pair)).collect()
    }

    fn tree(&mut self, value: Value) -> Result<Tree> {
        Ok(match value {
            Value::String(text) => Tree::Text(self.text(&text)?),
            Value::Array(items) => Tree::List(items.into_iter().map(|item| self.tree(item)).collect::<Result<_>>()?),
            Value::Object(fields) => {
                let field = |(key, value): (String, Value)| Ok((self.text(&key)?, self.tree(value)?));
                Tree::Fields(fields.into_iter().map(field).collect::<Result<_>>()?)
            }
            fixed => Tree::Fixed(fixed),
        })
    }

    fn body(&mut self, body: &str, content_type: Option<&String>) -> Result<Body> {
        let usual = if body.trim_start().starts_with(['{', '[']) { JSON } else { FORM };
        let kind = content_type.map_or(usual.into(), |kind| kind.to_lowercase());
        let kind = kind.split(';').next().unwrap_or_default().trim();
        let json = quote_bare(body)?;
        Ok(match (kind, serde_json::from_str::<Value>(&json)) {
            // JSON is often sent under another type, to spare a preflight or because that is cURL's default.
            (_, Ok(value)) if kind.ends_with("json") || value.is_object() || value.is_array() => {
                require_short_numbers(&json)?;
                Body::Json(self.tree(value)?)
            }
            (_, Err(cause)) if kind.ends_with("json") => {
                return Err(flaw(format!("its body is no JSON: {cause}"), "correct it, or set a Content-Type"));
            }
            (FORM | MULTIPART, _) => Body::Form { fields: self.pairs(body.trim())?, is_multipart: kind == MULTIPART },
            _ => Body::Text { text: self.text(body)?, is_markup: kind.ends_with("xml") || kind.ends_with("html") },
        })
    }
}

pub fn require_short_numbers(json: &str) -> Result<()> {
    let long = || flaw("its body has a whole number beyond 64 bits, which would be rounded", "put it in quotes");
    (with_long_numbers_quoted(json) == json).then_some(()).ok_or_else(long)
}

/// The origin, and the template after it.
fn locate<'a>(url: &'a str, site: &Place) -> Result<(Url, &'a str)> {
    let unfixed = || {
        flaw(
            "its url does not start with a fixed host",
            "write https://host/… with no placeholder or password before the path, or /… under a site without *",
        )
    };
    if url.starts_with('/') {
        return if site.has_wildcard { Err(unfixed()) } else { Ok((site.url.join("/").map_err(|_| unfixed())?, url)) };
    }
    let start = url.find("://").ok_or_else(unfixed)? + 3;
    let (origin, rest) = url.split_at(url[start..].find(['/', '?']).map_or(url.len(), |at| start + at));
    let parsed = Url::parse(origin).ok().filter(|parsed| is_web(parsed) && !origin.contains(['{', '\\', '#']));
    Ok((parsed.ok_or_else(unfixed)?, rest))
}

impl Plan {
    pub fn new(site: &Place, spec: Spec) -> Result<(Self, Schema)> {
        let method = spec.method.as_deref().unwrap_or(if spec.body.is_some() { "POST" } else { "GET" });
        let method = method.trim().to_uppercase();
        if !METHODS.contains(&&*method) {
            return Err(flaw(format!("{} is no method", quote(&method, 20)), format!("use {}", METHODS.join(", "))));
        }
        let seconds = spec.seconds.unwrap_or(DEFAULT_SECONDS);
        if !(1..=MOST_SECONDS).contains(&seconds) {
            return Err(flaw(format!("seconds is {seconds}"), format!("give 1 to {MOST_SECONDS}")));
        }
        let (origin, rest) = locate(spec.url.trim(), site)?;
        let rest = rest.split('#').next().unwrap_or_default();
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parser = Parser::default();
        let (path, query) = (parser.text(path)?, parser.pairs(query)?);
        let header = |(name, value): (&String, &String)| match HeaderName::try_from(name) {
            Ok(name) if !OWN_HEADERS.contains(&name.as_str()) => Ok((name.to_string(), parser.text(value)?)),
            _ => Err(flaw(format!("{} is no header that a tool can set", quote(name, 60)), "remove it")),
        };
        let headers = spec.headers.iter().map(header).collect::<Result<_>>()?;
        let content_type = spec.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let body = spec.body.as_ref().map(|body| parser.body(body, content_type.map(|(_, kind)| kind))).transpose()?;
        let select = spec.select.as_deref().map(JsonPath::parse).transpose();
        let plan = Self {
            select: select
                .map_err(|cause| flaw(format!("select is no JSON path: {cause}"), "write it as $.items[*].id"))?,
            hosts: spec.hosts.iter().map(|host| Place::parse(host)).collect::<Result<_>>()?,
            page: if site.has_wildcard && site.covers(&origin) { origin.clone() } else { site.url.clone() },
            limit: Duration::from_secs(seconds.into()),
            route: spec.run.unwrap_or_default(),
            arguments: parser.arguments,
            secrets: parser.secrets,
            method,
            origin,
            path,
            query,
            headers,
            body,
            spec,
        };
        plan.check_route()?;
        let schema = Schema::new(plan.schema()?);
        Ok((plan, schema.map_err(|cause| flaw(format!("its parameters are no JSON Schema: {cause}"), "correct them"))?))
    }

    fn check_route(&self) -> Result<()> {
        if self.body.is_some() && self.is_lookup() {
            return Err(flaw(format!("a {} has no body", self.method), "remove the body, or use POST"));
        }
        match self.route {
            // Nothing could vet its redirects, and the address would stay in the history.
            Route::Navigate if self.method != "GET" || !self.headers.is_empty() || !self.secrets.is_empty() => {
                Err(flaw("a navigation is a GET without headers or secrets", "run it in a tab, or direct"))
            }
            Route::Navigate if self.select.is_some() || self.spec.response == Some(Reading::Json) => {
                Err(flaw("a navigation gives a page, and no JSON", "run it in a tab, or direct"))
            }
            Route::Tab
                if let Some((name, _)) = self.headers.iter().find(|(name, _)| TAB_HEADERS.contains(&&**name)) =>
            {
                Err(flaw(format!("a tab sets the header {name} by itself"), "remove it, or run the tool direct"))
            }
            // The page, and its service worker, see what is sent from it.
            Route::Tab => self.require_fit_for_secrets(&self.page).and(self.require_fit_for_secrets(&self.origin)),
            _ => self.require_fit_for_secrets(&self.origin),
        }
    }

    pub fn is_lookup(&self) -> bool {
        matches!(&*self.method, "GET" | "HEAD")
    }

    pub fn home_of<'a>(&'a self, secret: &'a Secret) -> &'a Url {
        secret.site.as_ref().unwrap_or(&self.page)
    }

    pub fn lists(&self, url: &Url) -> bool {
        self.hosts.iter().any(|host| host.covers(url))
    }

    /// A secret goes to the site that it came from, as safely as it came, and to the hosts that the tool lists.
    pub fn require_fit_for_secrets(&self, url: &Url) -> Result<()> {
        let is_astray = |home: &Url| (site_of(home) != site_of(url) || is_downgrade(home, url)) && !self.lists(url);
        let astray = self.secrets.iter().find(|secret| is_astray(self.home_of(secret)));
        astray.map_or(Ok(()), |secret| {
            let (home, target) = (origin_of(self.home_of(secret)), origin_of(url));
            let what = format!("{} belongs to {home}, and would go to {target}", secret.spelling);
            Err(Error::new(Code::Forbidden, what, "only the user can allow that, with hosts in the tool's file"))
        })
    }

    fn schema(&self) -> Result<Value> {
        let Spec { params, schema, .. } = &self.spec;
        let given = match schema {
            Some(_) if !params.is_empty() => return Err(flaw("it has both params and a schema", "keep one")),
            Some(Value::String(text)) => serde_json::from_str(text).ok(),
            Some(schema) => Some(schema.clone()),
            None => Some(json!({ "additionalProperties": false })),
        };
        let given = given.filter(|schema| schema.is_object() && schema.get("type").is_none_or(|kind| kind == "object"));
        let mut whole =
            given.ok_or_else(|| flaw("its schema is not that of an object", "give it type = \"object\""))?;
        let mut properties: Map<_, _> = whole["properties"].as_object().cloned().unwrap_or_default();
        let mut required = whole["required"].as_array().cloned().unwrap_or_default();
        for name in self.arguments.iter().chain(params.keys()) {
            if !is_parameter_name(name) {
                return Err(flaw(
                    format!("{} is no fit name for a parameter", quote(name, 80)),
                    "use letters, digits and _",
                ));
            }
            if properties.contains_key(name) {
                continue;
            }
            let parameter = params.get(name).cloned().unwrap_or_default();
            let kind = parameter.kind.as_deref().unwrap_or(parameter.default.as_ref().map_or("string", kind_of));
            let mut property = json!({ "type": kind });
            // Clients are not shown the keyword, so the words say it too.
            let by_default = parameter.default.as_ref().map(|value| format!("Default: {value}"));
            let words: Vec<_> = parameter.description.into_iter().chain(by_default).collect();
            if !words.is_empty() {
                property["description"] = words.join(" ").into();
            }
            required.extend(parameter.required.unwrap_or(parameter.default.is_none()).then(|| name.as_str().into()));
            if let Some(value) = parameter.default {
                property["default"] = value;
            }
            properties.insert(name.clone(), property);
        }
        let mut patterns = whole["patternProperties"].as_object().cloned().unwrap_or_default();
        patterns.insert(format!("^{EXPLAIN}$"), json!({}));
        (whole["type"], whole["properties"]) = ("object".into(), properties.into());
        (whole["required"], whole["patternProperties"]) = (required.into(), patterns.into());
        Ok(whole)
    }
}

pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        Value::Null | Value::String(_) => "string",
    }
}
