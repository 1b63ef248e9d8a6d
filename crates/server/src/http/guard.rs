//! The checks in front of every route. A foreign `Host` is a page that has pointed its own name at this machine, and a
//! foreign `Origin` is any other page.

use super::refusal::Refused;
use crate::hub::Hub;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use std::{sync::Arc, time::SystemTime};
use tabwire_base::{Code, Error, Result, apps::Origin, link::Refusal, settings::HostName, text::quote};

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
/// Those that tunnels and proxies add.
const FORWARDING: [&str; 3] = ["forwarded", "x-forwarded-for", "x-forwarded-host"];
const SAFE_HEADERS: [(HeaderName, &str); 2] =
    [(header::CACHE_CONTROL, "no-store"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
const PAGE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

/// Whom a route is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callers {
    /// MCP clients, which may come under a host name that the settings allow.
    Clients,
    /// The user's browser and its extension.
    User,
    Both,
    /// Web apps, which get no further without the user's approval.
    Pages,
}

/// Where a request came from, by its own account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    ThisMachine,
    Elsewhere,
}

pub async fn check(State((hub, callers)): State<(Arc<Hub>, Callers)>, mut request: Request, next: Next) -> Response {
    let checked = check_host(&hub, callers, request.headers()).inspect_err(|error| remember(&hub, error));
    match checked.and_then(|source| check_origin(&hub, callers, &mut request).map(|()| source)) {
        Ok(source) => {
            request.extensions_mut().insert(source);
            let policy = (callers == Callers::User).then_some([(header::CONTENT_SECURITY_POLICY, PAGE_POLICY)]);
            (SAFE_HEADERS, policy, next.run(request).await).into_response()
        }
        Err(error) => (SAFE_HEADERS, Refused::from(error)).into_response(),
    }
}

/// For `tabwire doctor`, since a client seldom shows why it was turned away.
pub fn remember(hub: &Hub, error: &Error) {
    *hub.last_refusal.lock() = Some(Refusal { at: SystemTime::now(), error: error.clone() });
}

pub fn text_of(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn check_host(hub: &Hub, callers: Callers, headers: &HeaderMap) -> Result<Source> {
    let is_single = headers.get_all(header::HOST).iter().count() == 1;
    let given = text_of(headers, header::HOST).filter(|_| is_single).unwrap_or_default();
    // A forwarded port may have another number at its far end.
    let name = given.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(given, |(name, _)| name);
    let is_loopback = LOOPBACK.iter().any(|host| host.eq_ignore_ascii_case(name));
    if is_loopback && !FORWARDING.iter().any(|name| headers.contains_key(*name)) {
        return Ok(Source::ThisMachine);
    }
    let is_listed = |HostName(host): &HostName| host.to_string().eq_ignore_ascii_case(name);
    let is_allowed =
        is_loopback || hub.engine.settings().is_ok_and(|settings| settings.http.hosts.iter().any(is_listed));
    let refuse = |what: String, next| Err(Error::new(Code::Forbidden, what, next));
    match (is_allowed, callers) {
        (true, Callers::User | Callers::Pages) => {
            refuse("that route is only for this machine".into(), "MCP is at /mcp and /sse")
        }
        (true, _) => Ok(Source::Elsewhere),
        (false, _) => refuse(
            format!("tabwire does not answer as {}", quote(name, 100)),
            "use 127.0.0.1, or if that is your own tunnel or container, list it in hosts under [http] in config.toml",
        ),
    }
}

fn check_origin(hub: &Hub, callers: Callers, request: &mut Request) -> Result<()> {
    let headers = request.headers();
    if let (Some(given), Callers::Pages) = (text_of(headers, header::ORIGIN), callers) {
        let origin =
            Origin::parse(given).map_err(|what| Error::new(Code::Forbidden, what, "serve the page by HTTPS"))?;
        request.extensions_mut().insert(origin);
        return Ok(());
    }
    let is_own = |origin: &str| LOOPBACK[..2].iter().any(|host| origin == format!("http://{host}:{}", hub.port));
    let is_extension = |origin| {
        origin == tabwire_base::extension::origin()
            // Only the handshake can tell whose it is.
            || tabwire_base::extension::is_of_firefox(origin)
            || hub.engine.settings().is_ok_and(|settings| settings.extension.lists(origin))
    };
    let is_fit = match (text_of(headers, header::ORIGIN), callers) {
        (Some(origin), Callers::Clients) => is_own(origin),
        (Some(origin), _) => is_extension(origin),
        // A page's plain GET has no origin, but the browser says that a page made it.
        (None, Callers::Clients) => text_of(headers, "sec-fetch-site").is_none_or(|site| site == "none"),
        (None, _) => true,
    };
    let refusal =
        || Error::new(Code::Forbidden, "tabwire answers no web page and no other extension", "use an MCP client");
    is_fit.then_some(()).ok_or_else(refusal)
}
