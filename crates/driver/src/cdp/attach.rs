//! Attaching to a Chromium that runs already, by its DevTools endpoint.

use super::{
    browser::{Browser, Tenure, Traits},
    connection::Connection,
    driver::Version,
};
use crate::{
    Instance, Scripts,
    endpoint::{CONNECT_LIMIT, out_of_reach, request},
    failure,
    instance::Hold,
    process::START_LIMIT,
    socket::Socket,
};
use reqwest::Method;
use serde_json::json;
use tabwire_base::{Result, settings::Endpoint};
use tokio::time::timeout;

/// In one that `is_disposable`, the tabs that agents open close with them.
pub async fn attach(endpoint: &Endpoint, is_disposable: bool, scripts: Scripts) -> Result<Instance> {
    let socket = Socket::connect(&socket_of(endpoint).await?).await?;
    let connection = Connection::new(failure::link_ended());
    let browser =
        Browser::new(connection.session(""), scripts, if is_disposable { Tenure::Borrowed } else { Tenure::Guest });
    let (receiver, closer) = (browser.clone(), browser.clone());
    socket.serve(&connection, move |message| receiver.receive(message), move || closer.disconnected());
    let asked = timeout(START_LIMIT, browser.root.ask::<Version>("Browser.getVersion", json!({}))).await;
    let Ok(Ok(version)) = asked else {
        connection.close();
        return Err(out_of_reach(endpoint, "does not speak the DevTools protocol"));
    };
    let is_headless = version.user_agent.contains("HeadlessChrome");
    browser.take_over(Traits { is_headless, is_app: version.user_agent.contains("Electron/") }, None);
    let (brand, number) = version.brand_and_number();
    Ok(Instance::new(&brand.trim_start_matches("Headless").to_lowercase(), number, is_headless, browser, Hold::Link))
}

async fn socket_of(endpoint: &Endpoint) -> Result<Endpoint> {
    if endpoint.url.scheme().starts_with("ws") {
        return Ok(endpoint.clone());
    }
    let asked = timeout(CONNECT_LIMIT, request(endpoint, Method::GET, &["json", "version"], None)).await;
    let about = asked.map_err(|_| out_of_reach(endpoint, "does not answer"))??;
    let named = about["webSocketDebuggerUrl"].as_str().and_then(|url| url::Url::parse(url).ok());
    let named = named.ok_or_else(|| out_of_reach(endpoint, "names no DevTools socket"))?;
    // Behind a proxy or a forwarded port, the browser knows only its inner address.
    let mut url = endpoint.url.clone();
    let _ = url.set_scheme(if url.scheme() == "https" { "wss" } else { "ws" });
    let prefix = Some(endpoint.url.path().trim_end_matches('/')).filter(|prefix| !named.path().starts_with(prefix));
    url.set_path(&format!("{}{}", prefix.unwrap_or_default(), named.path()));
    url.set_query(named.query().or(endpoint.url.query()));
    Ok(Endpoint { url, ..endpoint.clone() })
}
