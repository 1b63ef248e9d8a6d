//! Who gets in.
//!
//! A browser sends its cookies to every port of a host and from every tab, so the cookie alone opens nothing. Each
//! request also shows a key that only the one page has which brought the ticket.

use crate::{Dashboard, Refusal, State, as_json};
use axum::{
    Extension,
    extract::{self, Request},
    http::{HeaderMap, HeaderName, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use serde_json::json;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tabwire_base::{
    Code, Error, Result,
    admin::AdminToken,
    pairing::{Secret, random_word},
};

/// For a page that has been left, and may be reloading.
pub const AFTER_LEAVING: Duration = Duration::from_secs(30);
/// For one that the browser has put away.
pub const AFTER_SILENCE: Duration = Duration::from_secs(60 * 60);
/// A WebSocket has no headers of its own, so its pass comes as a second protocol.
pub const PROTOCOL: &str = "tabwire";
/// The shell again, which the extension may frame in its side panel.
pub const PANEL: &str = "/panel";
const KEY: &str = "x-tabwire-key";
const MOST_SESSIONS: usize = 32;
const FORWARDING: [&str; 3] = ["forwarded", "x-forwarded-for", "x-forwarded-host"];
const SAFE_HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// The newest comes first.
#[derive(Default)]
pub struct Sessions(Mutex<Vec<Arc<Session>>>);

/// It lasts while anything else holds it, as the page's sockets do, and then until `ends`.
pub struct Session {
    cookie: Secret,
    key: Secret,
    /// Stands for both on a socket, since Chromium sends no strict cookie with one from the side panel.
    pass: Secret,
    ends: Mutex<Instant>,
}

impl Session {
    pub fn last(&self, time: Duration) {
        *self.ends.lock() = Instant::now() + time;
    }
}

impl Sessions {
    fn find(&self, is_meant: impl Fn(&Session) -> bool) -> Option<Arc<Session>> {
        let mut all = self.0.lock();
        all.retain(|session| Arc::strong_count(session) > 1 || *session.ends.lock() > Instant::now());
        all.iter().find(|session| is_meant(session)).cloned()
    }
}

fn text_of(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn locked() -> Error {
    Error::new(Code::BadCredential, "the dashboard is locked", "run `tabwire dashboard` for a new link")
}

impl Dashboard {
    /// Two daemons on one machine must not replace each other's.
    fn cookie_name(&self) -> String {
        format!("tabwire_{}", self.engine.port())
    }

    /// Another port can add cookies of the same name, so all of them count.
    fn has_cookie(&self, headers: &HeaderMap, session: &Session) -> bool {
        let name = self.cookie_name();
        let lines = headers.get_all(header::COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let is_it = |pair: &str| {
            pair.trim().split_once('=').is_some_and(|(key, given)| key == name && session.cookie.is(given))
        };
        lines.into_iter().any(|line| line.split(';').any(is_it))
    }

    /// Gives the host as the request spells it.
    fn check_source<'a>(&self, request: &'a Request) -> Result<&'a str> {
        let (headers, port) = (request.headers(), self.engine.port());
        let is_own = |host: &&str| ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{port}"));
        let is_direct = headers.get_all(header::HOST).iter().count() == 1
            && !FORWARDING.iter().any(|name| headers.contains_key(*name));
        let refusal = |what| Error::new(Code::Forbidden, what, "open it with `tabwire dashboard`");
        let host = text_of(headers, header::HOST).filter(|host| is_direct && is_own(host));
        let host = host.ok_or_else(|| refusal("the dashboard is only for this machine"))?;
        // Any page can link to the shell, which holds nothing.
        let is_from_elsewhere = text_of(headers, header::ORIGIN)
            .is_some_and(|origin| origin != format!("http://{host}"))
            || (!["/", PANEL].contains(&request.uri().path())
                && text_of(headers, "sec-fetch-site").is_some_and(|site| site != "same-origin"));
        (!is_from_elsewhere).then_some(host).ok_or_else(|| refusal("the dashboard answers no other page"))
    }
}

/// In front of every route.
pub async fn guard(extract::State(dashboard): State, request: Request, next: Next) -> Response {
    let framer =
        if request.uri().path() == PANEL { tabwire_base::extension::origin().to_string() } else { "'none'".into() };
    let policy = dashboard.check_source(&request).map(|host| {
        format!(
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self' ws://{host}; \
             base-uri 'none'; form-action 'none'; frame-ancestors {framer}"
        )
    });
    let safe = SAFE_HEADERS.map(|(name, value)| (HeaderName::from_static(name), value));
    match policy {
        Ok(policy) => (safe, [(header::CONTENT_SECURITY_POLICY, policy)], next.run(request).await).into_response(),
        Err(error) => (safe, Refusal(error)).into_response(),
    }
}

/// In front of every route that tells or does anything.
pub async fn require_user(
    extract::State(dashboard): State,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let headers = request.headers();
    let bearer = text_of(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    if let Some((_, given)) = bearer {
        let token = AdminToken::load(dashboard.engine.home())?.token.filter(|token| token.is(given.trim()));
        let next = "give the one that `tabwire dashboard --token` prints";
        token.ok_or_else(|| Error::new(Code::BadCredential, "the token is wrong or revoked", next))?;
    } else {
        let in_protocols = text_of(headers, header::SEC_WEBSOCKET_PROTOCOL).and_then(|list| list.rsplit(',').next());
        let key = text_of(headers, KEY).unwrap_or_default();
        let session = dashboard.sessions.find(|session| match in_protocols {
            Some(pass) => session.pass.is(pass.trim()),
            None => session.key.is(key) && dashboard.has_cookie(headers, session),
        });
        request.extensions_mut().insert(session.ok_or_else(locked)?);
    }
    Ok(next.run(request).await)
}

/// Trades a ticket for the cookie and a key.
pub async fn enter(extract::State(dashboard): State, headers: HeaderMap, ticket: String) -> Result<Response, Refusal> {
    if !dashboard.engine.redeem(&ticket) {
        return Err(locked().into());
    }
    // The browser's other dashboards go on with the cookie that it has.
    let known = dashboard.sessions.find(|session| dashboard.has_cookie(&headers, session));
    let cookie = known.map_or_else(|| Secret(random_word()), |session| session.cookie.clone());
    let line = format!("{}={}; Path=/dashboard; HttpOnly; SameSite=Strict", dashboard.cookie_name(), cookie.0);
    let key = Secret(random_word());
    let answer = ([(header::SET_COOKIE, line)], as_json(&json!({ "key": key }))).into_response();
    let mut all = dashboard.sessions.0.lock();
    all.insert(
        0,
        Arc::new(Session {
            cookie,
            key,
            pass: Secret(random_word()),
            ends: Mutex::new(Instant::now() + AFTER_LEAVING),
        }),
    );
    all.truncate(MOST_SESSIONS);
    Ok(answer)
}

pub async fn pass(session: Option<Extension<Arc<Session>>>) -> Result<String, Refusal> {
    Ok(session.ok_or_else(locked)?.pass.0.clone())
}
