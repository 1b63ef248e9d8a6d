//! Cookies, from and to the protocol's form.

use super::{network::Named, value::text};
use crate::{Cookie, SameSite, connection::Session, cookie::with_the_run};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::Result;

#[derive(Deserialize)]
struct Jar {
    cookies: Vec<Stored>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(flatten)]
    named: Named,
    domain: String,
    path: String,
    expiry: Option<f64>,
    http_only: bool,
    secure: bool,
    same_site: String,
    #[serde(rename = "goog:partitionKey")]
    partition_key: Option<Value>,
}

pub async fn read(session: &Session, partition: Value) -> Result<Vec<Cookie>> {
    let Jar { cookies } = session.ask("storage.getCookies", json!({ "partition": partition })).await?;
    let plain = |Stored { named, domain, path, expiry, http_only, secure, same_site, partition_key }| {
        let (name, value) = named.pair();
        let same_site = match same_site.as_str() {
            "strict" => SameSite::Strict,
            // Browsers refuse an insecure one that says so, and give it for one that says nothing.
            "none" if secure => SameSite::None,
            _ => SameSite::Lax,
        };
        let expires = expiry.unwrap_or_else(with_the_run);
        Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition_key }
    };
    Ok(cookies.into_iter().map(plain).collect())
}

pub async fn write(session: &Session, partition: Value, cookie: &Cookie) -> Result<()> {
    let same_site = match cookie.same_site {
        SameSite::Strict => "strict",
        SameSite::Lax => "lax",
        SameSite::None => "none",
    };
    let mut stored = json!({
        "name": cookie.name,
        "value": text(&cookie.value),
        "domain": cookie.domain,
        "path": cookie.path,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
        "sameSite": same_site,
    });
    if cookie.expires >= 0.0 {
        stored["expiry"] = (cookie.expires as u64).into();
    }
    session.run("storage.setCookie", json!({ "cookie": stored, "partition": partition })).await
}
