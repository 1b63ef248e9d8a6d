//! Sending a request from the daemon itself. Redirects are followed here, so that each is checked first.

use super::{
    plan::Plan,
    spec::{is_web, origin_of},
};
use reqwest::{Client, Method, Response, header, redirect::Policy};
use std::{error::Error as _, sync::LazyLock};
use tabwire_base::{Code, Error, Result, site::is_loopback};
use tabwire_engine::{Agent, Incoming, Outgoing};
use url::{Host, Url};

const MOST_REDIRECTS: usize = 10;

fn failed(url: &Url, error: &reqwest::Error) -> Error {
    // The error's own text has the whole address.
    let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    let (origin, cause) = (origin_of(url), cause.map_or("it failed".into(), ToString::to_string));
    if error.is_connect() {
        let next = match cause.contains("certificate") {
            true => "have the user check its certificate, and that the system trusts its authority",
            false => "check the address, and that its server runs",
        };
        return Error::new(Code::RequestFailed, format!("there is no connection to {origin}: {cause}"), next);
    }
    Error::new(Code::RequestFailed, format!("{origin} gave no answer: {cause}"), "check what took effect")
}

fn client_for(url: &Url) -> Result<&'static Client> {
    fn builder() -> reqwest::ClientBuilder {
        Client::builder().redirect(Policy::none()).user_agent(concat!("tabwire/", env!("CARGO_PKG_VERSION")))
    }
    static LOCAL: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().no_proxy().build());
    static REMOTE: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| builder().build());
    let client = if url.host().is_some_and(|host| is_loopback(&host)) { &LOCAL } else { &REMOTE };
    client.as_ref().map_err(|error| failed(url, error))
}

fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(host) if is_loopback(&host) => true,
        Some(Host::Ipv4(number)) => number.is_private() || number.is_link_local(),
        Some(Host::Ipv6(number)) => {
            number.is_unique_local() || number.is_unicast_link_local() || number.to_ipv4_mapped().is_some()
        }
        _ => false,
    }
}

fn require_followable(plan: &Plan, agent: &Agent, url: &Url) -> Result<()> {
    if !is_web(url) || (is_private(url) && !is_private(&plan.origin) && !plan.lists(url)) {
        let what = "the address is in a private network, or is no plain web address";
        return Err(Error::new(Code::Forbidden, what, "do without it"));
    }
    agent.require_reachable(url).and_then(|()| plan.require_fit_for_secrets(url))
}

pub async fn send(plan: &Plan, agent: &Agent, mut request: Outgoing) -> Result<Incoming> {
    for _ in 0..=MOST_REDIRECTS {
        let response = send_once(&request).await?;
        let status = response.status().as_u16();
        let location = response.headers().get(header::LOCATION).filter(|_| matches!(status, 301..=303 | 307 | 308));
        let Some(next) = location.and_then(|to| request.url.join(&String::from_utf8_lossy(to.as_bytes())).ok()) else {
            return read(response).await;
        };
        require_followable(plan, agent, &next)
            .map_err(|error| error.noting("the request was sent, and its redirect was not followed"))?;
        if (status == 303 && !plan.is_lookup()) || (status < 303 && request.method == "POST") {
            (request.method, request.body) = ("GET".into(), None);
            request.headers.retain(|(name, _)| name != "content-type");
        }
        // These may hold credentials that the file spells out.
        if next.origin() != request.url.origin() && plan.secrets.is_empty() && !plan.lists(&next) {
            request.headers.retain(|(name, _)| matches!(&**name, "accept" | "content-type" | "user-agent"));
        }
        request.url = next;
    }
    Err(Error::new(
        Code::RequestFailed,
        format!("it was redirected over {MOST_REDIRECTS} times"),
        "check the tool's url",
    ))
}

async fn send_once(Outgoing { method, url, headers, body }: &Outgoing) -> Result<Response> {
    let start = client_for(url)?.request(Method::try_from(method.as_str()).map_err(Error::internal)?, url.clone());
    let mut request = headers.iter().fold(start, |request, (name, value)| request.header(name, value));
    match body {
        Some(body) => request = request.body(body.clone()),
        None if method.starts_with('P') => request = request.header(header::CONTENT_LENGTH, 0),
        None => {}
    }
    request.send().await.map_err(|error| failed(url, &error))
}

async fn read(mut response: Response) -> Result<Incoming> {
    let content_type = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let (url, content_type) = (response.url().clone(), content_type.unwrap_or_default().into());
    let mut body = Vec::new();
    while body.len() <= Incoming::MOST_BYTES
        && let Some(chunk) = response.chunk().await.map_err(|error| failed(&url, &error))?
    {
        body.extend(chunk);
    }
    Ok(Incoming { status: response.status().as_u16(), url, content_type, body })
}
