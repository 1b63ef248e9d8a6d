//! The cookies of one document's host.

use crate::{
    call::Probe,
    fields::{Lenient, choices},
    report::{date, now},
};
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    mask::MASK,
    text::{one_line, quote},
};
use url::Url;

choices!(pub SameSite { Lax, Strict, None });

pub struct NewCookie<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub domain: Option<&'a str>,
    pub path: &'a str,
    pub is_secure: bool,
    pub is_http_only: bool,
    pub same_site: Option<SameSite>,
    /// In seconds.
    pub max_age: Option<f64>,
}

fn value_of(cookie: &Value) -> &str {
    cookie["value"].as_str().unwrap_or(cookie["value"]["value"].text())
}

fn covers(domain: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == domain || (domain.starts_with('.') && format!(".{host}").ends_with(domain))
}

impl Probe {
    fn partition(&self) -> Value {
        json!({ "type": "context", "context": self.tab.main_frame() })
    }

    /// The user's browser gives only those for the page's path.
    pub async fn cookies(&self, url: &Url) -> Result<Vec<Value>> {
        let reply = match (self.is_cdp(), self.tab.needs_leave()) {
            _ if !url.scheme().starts_with("http") => return Ok(Vec::new()),
            (true, true) => self.ask("Network.getCookies", json!({ "urls": [url.as_str()] })).await?,
            (true, false) => {
                self.ask_in(&self.raw().browser_session(), "Storage.getCookies", self.in_context(json!({}))).await?
            }
            (false, _) => self.ask("storage.getCookies", json!({ "partition": self.partition() })).await?,
        };
        let mut cookies: Vec<_> =
            reply["cookies"].items().iter().filter(|cookie| covers(cookie["domain"].text(), url)).cloned().collect();
        cookies.sort_by(|one, other| one["name"].text().cmp(other["name"].text()));
        Ok(cookies)
    }

    pub fn cookie_line(&self, cookie: &Value) -> String {
        let value = if self.veil.is_on() {
            format!("{MASK} ({} B)", value_of(cookie).len())
        } else {
            quote(value_of(cookie), 300)
        };
        let mut words = vec![
            format!("{}={value}", one_line(cookie["name"].text(), 80)),
            one_line(&format!("{}{}", cookie["domain"].text(), cookie["path"].text()), 160),
        ];
        words.extend(
            [("httpOnly", "HttpOnly"), ("secure", "Secure")]
                .iter()
                .filter(|(field, _)| cookie[field] == true)
                .map(|(_, word)| (*word).into()),
        );
        words.extend(
            cookie["sameSite"]
                .as_str()
                .filter(|rule| *rule != "default")
                .map(|rule| format!("SameSite={}", rule.to_lowercase())),
        );
        words.extend(cookie["partitionKey"].is_object().then(|| "Partitioned".into()));
        let expiry = cookie.get("expires").unwrap_or(&cookie["expiry"]).as_f64().filter(|seconds| *seconds > 0.0);
        words.push(
            expiry.map_or("for the session".into(), |seconds| format!("until {}", &date(seconds * 1000.0)[..16])),
        );
        words.join(" ")
    }

    pub async fn set_cookie(&self, url: &Url, new: NewCookie<'_>) -> Result<String> {
        let domain = new.domain.map(|domain| format!(".{}", domain.trim_start_matches('.')));
        if domain.as_ref().is_some_and(|domain| !covers(domain, url)) || !url.scheme().starts_with("http") {
            return Err(Error::new(
                Code::Forbidden,
                "a tab sets cookies only for the host of its web page",
                "go to that site first",
            ));
        }
        let mut cookie =
            json!({ "name": new.name, "path": new.path, "secure": new.is_secure, "httpOnly": new.is_http_only });
        let expiry = new.max_age.map(|seconds| (now() / 1000.0 + seconds) as u64);
        let optional = if self.is_cdp() {
            (cookie["value"], cookie["url"]) = (new.value.into(), url.as_str().into());
            [
                ("domain", json!(domain)),
                ("expires", json!(expiry)),
                ("sameSite", json!(new.same_site.map(|rule| ["Lax", "Strict", "None"][rule as usize]))),
            ]
        } else {
            cookie["value"] = json!({ "type": "string", "value": new.value });
            [
                ("domain", json!(domain.as_deref().or(url.host_str()))),
                ("expiry", json!(expiry)),
                ("sameSite", json!(new.same_site.map(|rule| rule.to_string()))),
            ]
        };
        optional.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(name, value)| cookie[name] = value);
        match self.is_cdp() {
            true => self.ask("Network.setCookie", cookie).await?,
            false => self.ask("storage.setCookie", json!({ "cookie": cookie, "partition": self.partition() })).await?,
        };
        let kept = self.cookies(&url.join(new.path).unwrap_or_else(|_| url.clone())).await?;
        let kept = kept.iter().find(|cookie| cookie["name"] == new.name && value_of(cookie) == new.value);
        let refused = || {
            Error::new(Code::NotAccepted, "the browser did not keep the cookie", "check its name, secure and same_site")
        };
        kept.map(|cookie| format!("set {}", self.cookie_line(cookie))).ok_or_else(refused)
    }

    /// Those with that name, or all. Gives their count.
    pub async fn delete_cookies(&self, url: &Url, name: Option<&str>) -> Result<usize> {
        let mut cookies = self.cookies(url).await?;
        cookies.retain(|cookie| name.is_none_or(|name| cookie["name"] == name));
        for cookie in &cookies {
            let fields = ["name", "domain", "path", "partitionKey"]
                .into_iter()
                .filter_map(|field| Some((field.to_owned(), cookie.get(field)?.clone())));
            let filter = Value::Object(fields.collect());
            match self.is_cdp() {
                true => self.ask("Network.deleteCookies", filter).await?,
                false => {
                    self.ask("storage.deleteCookies", json!({ "filter": filter, "partition": self.partition() }))
                        .await?
                }
            };
        }
        Ok(cookies.len())
    }
}
