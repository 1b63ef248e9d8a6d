//! Turning a request that was made into a tool: its credentials become placeholders, and the rest stays text.

mod credentials;

use super::{
    mask::{cookies_in, decoded, is_scheme, names_credential},
    plan::{FORM, MULTIPART, TAB_HEADERS, kind_of, require_short_numbers},
    render::{as_text, in_url},
    spec::{Parameter, Route, Spec, is_web, origin_of},
    template::{escape, is_parameter_name},
};
use credentials::{Credentials, TOKEN_CHARS};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_engine::Stores;
use url::Url;

/// The browser or the HTTP client sets these, or they are true of one request only.
const PASSING_HEADERS: &str = "accept-encoding accept-language alt-used baggage cache-control connection content-length \
    dnt expect host if-modified-since if-none-match pragma priority sentry-trace te traceparent tracestate \
    transfer-encoding upgrade-insecure-requests x-correlation-id x-request-id";
const LISTED_FIELDS: usize = 40;

pub struct Capture {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// A part of the request that is to become a parameter.
pub struct Wish {
    pub name: String,
    /// The whole of a field or of a part of the path. Unset: the field has the parameter's name.
    pub value: Option<String>,
    pub description: Option<String>,
}

pub struct Draft {
    pub spec: Spec,
    /// The credentials that the browser does not keep, by the names that the tool has for them.
    pub secrets: Vec<(String, String)>,
}

struct Drafter<'a> {
    credentials: Credentials<'a>,
    wishes: &'a [Wish],
    params: BTreeMap<String, Parameter>,
    /// The names that a wish could have.
    fields: BTreeSet<String>,
}

impl Capture {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    pub fn cookies(&self) -> Vec<(String, String)> {
        cookies_in(self.header("cookie").unwrap_or_default())
    }

    /// `name` is the tool's, and `stores` are those of `page`, at which it will run.
    pub fn draft(
        &self,
        name: &str,
        page: &Url,
        route: Route,
        stores: &Stores,
        wishes: &[Wish],
        was_typed_as_secret: &dyn Fn(&str) -> bool,
    ) -> Result<Draft> {
        if !is_web(&self.url) {
            return Err(Error::new(
                Code::Unsupported,
                "the address is no plain web address",
                "give http or https, with no password in it",
            ));
        }
        let credentials = Credentials::new(name, stores, was_typed_as_secret);
        let mut drafter = Drafter { credentials, wishes, params: BTreeMap::new(), fields: BTreeSet::new() };
        let path: Vec<_> = self.url.path().split('/').map(|segment| drafter.segment(segment)).collect();
        let query = self.url.query().map(|query| format!("?{}", drafter.pairs(query))).unwrap_or_default();
        let body =
            (!self.body.is_empty()).then(|| drafter.body(&self.body, self.header("content-type"))).transpose()?;
        let fields: Vec<_> = drafter.fields.iter().take(LISTED_FIELDS).cloned().collect();
        let mut headers = BTreeMap::new();
        for (name, value) in &self.headers {
            let lower = name.to_lowercase();
            // With the same idempotency key, a server would answer each call as it did the first, and do nothing.
            let is_passing = lower.starts_with("sec-")
                || lower.contains("idempotency")
                || PASSING_HEADERS.split_whitespace().any(|own| own == lower);
            let is_tabs_own = route == Route::Tab && TAB_HEADERS.contains(&&*lower);
            if !(is_passing || is_tabs_own || value == "*/*") {
                headers.insert(name.clone(), drafter.header(&lower, value));
            }
        }
        if let Some(wish) = wishes.iter().find(|wish| !drafter.params.contains_key(&wish.name)) {
            let fields =
                if fields.is_empty() { "no field".into() } else { format!("the fields {}", fields.join(", ")) };
            let what = format!("the request has {fields}, and nothing for the parameter {}", quote(&wish.name, 60));
            return Err(Error::bad_argument(
                what,
                "give a field's name, or the whole value of a field or a part of the path that is no credential",
            ));
        }
        // An API that takes tokens from any origin refuses a request with cookies.
        let is_by_token = self.header("cookie").is_none() && self.header("authorization").is_some();
        let spec = Spec {
            method: Some(self.method.clone()),
            url: format!("{}{}{query}", origin_of(&self.url), path.join("/")),
            run: Some(route).filter(|route| *route != Route::Tab),
            cookies: (route == Route::Tab && is_by_token && self.url.origin() != page.origin()).then_some(false),
            headers,
            body,
            params: drafter.params,
            ..Spec::default()
        };
        Ok(Draft { spec, secrets: drafter.credentials.stored })
    }
}

impl<'a> Drafter<'a> {
    fn wish_for(&self, field: &str, text: &str) -> Option<&'a Wish> {
        self.wishes.iter().find(|wish| wish.value.as_ref().map_or(wish.name == field, |value| value == text))
    }

    /// The template for one value, if it is more than text. `spell` writes the text in it.
    fn slot(&mut self, field: &str, value: &Value, spell: fn(&str) -> String) -> Option<String> {
        let text = as_text(value);
        self.fields.extend(Some(field.into()).filter(|_| is_parameter_name(field) && field.len() < TOKEN_CHARS));
        let is_scalar = value.is_string() || value.is_number();
        // Only the field's own name makes a parameter of a credential, since a value could be a guess at it.
        let wish = self.wish_for(field, &text);
        if wish.is_none_or(|wish| wish.value.is_some())
            && let Some(template) = is_scalar.then(|| self.credentials.replace(field, &text, spell)).flatten()
        {
            return Some(template);
        }
        let Some(Wish { name, description, .. }) = wish else {
            return value.is_string().then(|| self.credentials.keep_if_token(field, &text)).flatten();
        };
        let kind = Some(kind_of(value)).filter(|kind| *kind != "string").map(String::from);
        self.params.entry(name.clone()).or_insert(Parameter {
            kind,
            description: description.clone(),
            ..Parameter::default()
        });
        Some(format!("{{{{args:{name}}}}}"))
    }

    fn segment(&mut self, segment: &str) -> String {
        self.slot("", &decoded(segment).into(), in_url).unwrap_or_else(|| escape(segment))
    }

    fn pairs(&mut self, pairs: &str) -> String {
        let plain = |text: &str| decoded(&text.replace('+', " "));
        let spell = |pair: &str| match pair.split_once('=') {
            Some((name, value)) => {
                let slot = self.slot(&plain(name), &plain(value).into(), in_url);
                format!("{}={}", escape(name), slot.unwrap_or_else(|| escape(value)))
            }
            None => self.segment(pair),
        };
        pairs.split('&').map(spell).collect::<Vec<_>>().join("&")
    }

    fn header(&mut self, name: &str, value: &str) -> String {
        match name {
            "cookie" => self.credentials.keep(name, value),
            "content-type" if value.starts_with(MULTIPART) => MULTIPART.into(),
            // Its query may hold anything.
            "referer" => Url::parse(value).map(|url| format!("{}/", origin_of(&url))).unwrap_or_default(),
            _ => {
                let has_scheme = |(scheme, _): &(&str, &str)| {
                    names_credential(name)
                        && (is_scheme(scheme) || (name.ends_with("authorization") && scheme.len() < 16))
                };
                let (scheme, rest) = value.split_once(' ').filter(has_scheme).unwrap_or(("", value));
                let slot = self.slot(name, &rest.into(), escape).unwrap_or_else(|| escape(rest));
                format!("{} {slot}", escape(scheme)).trim_start().into()
            }
        }
    }

    fn json(&mut self, field: &str, value: Value) -> Value {
        match (self.slot(field, &value, escape), value) {
            (Some(template), _) => template.into(),
            (_, Value::String(text)) => escape(&text).into(),
            (_, Value::Array(items)) => items.into_iter().map(|item| self.json(field, item)).collect(),
            (_, Value::Object(fields)) => {
                fields.into_iter().map(|(key, value)| (escape(&key), self.json(&key, value))).collect()
            }
            (_, fixed) => fixed,
        }
    }

    fn body(&mut self, body: &str, content_type: Option<&str>) -> Result<String> {
        let kind = content_type.unwrap_or_default();
        Ok(match (serde_json::from_str::<Value>(body), kind.split_once("boundary=")) {
            (_, Some((_, boundary))) => self.pairs(&fields_of(body, boundary.trim_matches('"'))?),
            (Ok(value @ (Value::Object(_) | Value::Array(_))), _) => {
                require_short_numbers(body)?;
                self.json("", value).to_string()
            }
            _ if kind.starts_with(FORM) || kind.starts_with(MULTIPART) => self.pairs(body),
            _ if self.wish_for("body", body).is_none()
                && let Some(template) = self.credentials.among_words(body) =>
            {
                template
            }
            _ => self.slot("body", &body.into(), escape).unwrap_or_else(|| escape(body)),
        })
    }
}

/// A multipart body, spelled as a query.
fn fields_of(body: &str, boundary: &str) -> Result<String> {
    let field = |part: &str| {
        let (head, value) = part.split_once("\r\n\r\n").or_else(|| part.split_once("\n\n"))?;
        let value = value.strip_suffix("\r\n").or(value.strip_suffix('\n'))?;
        let name = head.split_once(" name=\"")?.1.split('"').next().filter(|_| !head.contains("filename="))?;
        Some(format!("{}={}", in_url(name), in_url(value)))
    };
    let separator = format!("--{boundary}");
    let parts = body.split(&separator).skip(1).take_while(|part| !part.starts_with("--"));
    let fields = parts.map(field).collect::<Option<Vec<_>>>().map(|fields| fields.join("&"));
    fields.ok_or_else(|| Error::new(Code::Unsupported, "the request uploads a file", "use browser_upload for that"))
}
