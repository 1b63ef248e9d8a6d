//! What HTTP tools need of a browser: a tab of their site, its credentials, and requests in its name.

use super::unless_given_up;
use crate::{Agent, Destination, Intent, Opening, Tab, Turn, tab::Lease};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    site::{Site, origin_only},
};
use tabwire_driver::Sent;
use url::Url;

type Entries = Vec<(String, String)>;

#[derive(Clone)]
pub struct Outgoing {
    pub method: String,
    pub url: Url,
    pub headers: Entries,
    pub body: Option<String>,
}

pub struct Incoming {
    pub status: u16,
    /// Where redirects led.
    pub url: Url,
    pub content_type: String,
    pub body: Vec<u8>,
}

impl Incoming {
    /// Reading stops soon after this.
    pub const MOST_BYTES: usize = 4 << 20;
}

/// What a page can prove its session with.
#[derive(Default, Deserialize)]
pub struct Stores {
    #[serde(default)]
    pub cookies: Entries,
    pub local: Entries,
    pub session: Entries,
    /// Its meta tags and hidden fields.
    pub page: Entries,
}

/// A request that a page has made.
pub struct Seen {
    /// Such as `200`.
    pub outcome: String,
    pub method: String,
    pub sent: Arc<Sent>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Fetched {
    status: Option<u16>,
    url: String,
    kind: String,
    body: String,
}

fn left(page: &Url) -> Error {
    let what = format!("the tab did not stay at {}, as when nobody is signed in there", origin_only(page.as_str()));
    Error::new(Code::PageChanged, what, "open the site with browser_navigate, sign in, and repeat the call")
}

impl Agent {
    /// For requests that no tab makes: checks the domain lists, and that the address is not the daemon's own.
    pub fn require_reachable(&self, url: &Url) -> Result<()> {
        self.permit(url.as_str())?;
        self.require_within_lists(&Lease { domains: self.own_domains(), ..Lease::default() }, url)
    }

    /// Hides it from now on, wherever a page repeats it.
    pub fn remember_secret(&self, secret: &str) {
        self.masker.remember(secret);
    }

    /// Whether a password that it typed, or the like, is in `text`.
    pub fn holds_secret(&self, text: &str) -> bool {
        self.masker.mask(text) != text
    }

    /// The turn of a tab at the origin of `page`: one of its own, a shared one that is free, or one for this turn alone.
    pub async fn turn_at(self: &Arc<Self>, page: &Url, limit: Duration) -> Result<Turn> {
        self.require_reachable(page)?;
        let is_there = |tab: &Arc<Tab>| {
            let activity = tab.activity.borrow();
            !activity.main().shows_error && Url::parse(&activity.url).is_ok_and(|url| url.origin() == page.origin())
        };
        let free = self.shared_tabs().into_iter().filter(|tab| tab.holder().is_none());
        let Some(tab) = self.tabs().into_iter().rev().chain(free).find(is_there) else {
            return self.visit(page, limit).await;
        };
        let turn = self.turn(tab, Intent::Read).await?;
        turn.open_page().await.map(|_| turn)
    }

    /// The turn of a tab that has loaded `url`, and closes afterwards.
    pub async fn visit(self: &Arc<Self>, url: &Url, limit: Duration) -> Result<Turn> {
        let destination = Destination::Url(self.permit(url.as_str())?);
        Ok(self.open(Opening { is_temporary: true, ..Opening::default() }, &destination, limit).await?.0)
    }
}

impl Turn {
    /// The page's address, once the agent may see it.
    pub async fn address(&self) -> Result<Url> {
        self.open_page().await?;
        self.require_page_within_lists()?;
        let url = Url::parse(&self.tab.activity.borrow().url).ok().filter(|url| url.scheme().starts_with("http"));
        url.ok_or_else(|| Error::new(Code::Unsupported, "the tab shows no web page", "go to one with browser_navigate"))
    }

    /// The cookies are those for `url`, at whose origin the tab must be.
    pub async fn stores(&self, url: &Url) -> Result<Stores> {
        let given = json!({ "origin": url.origin().ascii_serialization() });
        let stores: Stores = self.call_top::<Option<_>>("storedValues", given).await?.ok_or_else(|| left(url))?;
        Ok(Stores { cookies: self.cookies(url).await?, ..stores })
    }

    pub async fn cookies(&self, url: &Url) -> Result<Entries> {
        self.tab.page.cookies(url.as_str()).await
    }

    /// Sends it as the page at `page` would. A page is not told where a redirect leads before it is followed, so
    /// with `has_secrets` none is that leaves the origin.
    pub async fn request(
        &self,
        page: &Url,
        request: &Outgoing,
        has_secrets: bool,
        has_cookies: bool,
    ) -> Result<Incoming> {
        self.clear_request(&request.url).await?;
        // No domain lists fence a tab that is only shared.
        let is_confined = has_secrets || !self.tab.is_held_by(&self.agent);
        let is_home = request.url.origin() == page.origin();
        let options = json!({
            "method": request.method,
            "headers": request.headers,
            "body": request.body,
            "credentials": if has_cookies && is_same_site(page, &request.url) { "include" } else { "omit" },
            "cache": "no-store",
            "mode": if is_confined && is_home { "same-origin" } else { "cors" },
            "redirect": if is_confined && !is_home { "error" } else { "follow" },
        });
        let (origin, url) = (page.origin().ascii_serialization(), request.url.as_str());
        let given = json!({ "origin": origin, "url": url, "limit": Incoming::MOST_BYTES, "options": options });
        let document = self.document().await?;
        self.tab.activity.send_modify(|activity| activity.log.expect_own(Some(url)));
        let sending = self.tab.call::<Option<Fetched>>(&document, "sendRequest", given);
        let fetched = unless_given_up(sending, || self.tab.page.tell(&document, "abortRequest", Value::Null)).await;
        let fetched = fetched.map_err(|error| error.noting("the request may have been sent"))?;
        self.tab.activity.send_modify(|activity| activity.log.expect_own(None));
        let Fetched { status, url: reached, kind, body } = fetched.ok_or_else(|| left(page))?;
        let Some(status) = status else {
            let redirect = if is_confined { ", it redirected to another origin" } else { "" };
            let what = format!(
                "the tab got no answer from {}: the server is away{redirect}, or the page's rules or domain lists bar it",
                origin_only(url)
            );
            let cors = if is_home {
                ""
            } else {
                "; if that host's CORS rules bar it, the tool needs cookies = false or run = \"direct\""
            };
            let next = format!("check that you are signed in, and what took effect{cors}");
            return Err(Error::new(Code::RequestFailed, what, next));
        };
        let url = Url::parse(&reached).unwrap_or_else(|_| request.url.clone());
        self.clear_request(&url).await.map_err(|error| error.noting("the request was sent, and redirected there"))?;
        Ok(Incoming { status, url, content_type: kind, body: BASE64_STANDARD.decode(body).map_err(Error::internal)? })
    }

    async fn clear_request(&self, url: &Url) -> Result<()> {
        self.agent.require_reachable(url)?;
        let lease = self.tab.lease.lock().clone();
        self.agent.clear_way(self.tab.gate(), &lease, url).await
    }

    /// The page as its scripts have left it.
    pub async fn as_answer(&self) -> Result<Incoming> {
        let (url, html) = (self.address().await?, self.html_of(&self.document().await?, None).await?);
        self.agent
            .require_reachable(&url)
            .map_err(|error| error.noting("the request was sent, and redirected there"))?;
        let status = self.tab.activity.borrow().last_page().and_then(|page| page.status).unwrap_or(200);
        Ok(Incoming { status, url, content_type: "text/html".into(), body: html.into_bytes() })
    }

    /// The requests for documents and data that the agent's own tab has made, oldest first.
    pub fn seen_requests(&self) -> Vec<Seen> {
        let activity = self.tab.activity.borrow();
        let own = activity.log.requests.iter().filter(|_| self.tab.is_held_by(&self.agent));
        own.filter_map(|exchange| {
            let sent = exchange.request.sent.clone().filter(|sent| sent.url.starts_with("http"))?;
            Some(Seen { outcome: exchange.outcome(), method: exchange.request.method.clone(), sent })
        })
        .collect()
    }
}

fn is_same_site(one: &Url, other: &Url) -> bool {
    Site::of(one.as_str()) == Site::of(other.as_str())
}
