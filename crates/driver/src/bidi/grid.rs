//! Taking a browser from a WebDriver server, such as a grid, and giving it back.

use super::browser::{Browser, Setup};
use crate::{
    Driver, Instance, Kind, Scripts,
    connection::Session,
    endpoint::{CONNECT_LIMIT, out_of_reach, request},
    instance::Hold,
    process::START_LIMIT,
    socket::Socket,
};
use reqwest::Method;
use serde_json::{Map, Value, json};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, settings::Endpoint};
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};
use url::Url;

/// Longer than grids keep a request in their queue, unless they are told otherwise.
const QUEUE_LIMIT: Duration = Duration::from_secs(10 * 60);

const SILENCE: Duration = Duration::from_millis(250);
/// Less would take a browser that loads many frames for stalled, and classic commands hold it up further.
const STALLED: Duration = Duration::from_secs(3);
const MOST_NUDGES: usize = 1000;

/// Dropping it gives the session back too.
pub struct Rental(Option<(Endpoint, String)>);

impl Rental {
    fn end(&mut self) -> Option<JoinHandle<()>> {
        let (endpoint, session) = self.0.take()?;
        let ended = async move {
            _ = timeout(CONNECT_LIMIT, request(&endpoint, Method::DELETE, &["session", &session], None)).await
        };
        Some(tokio::runtime::Handle::try_current().ok()?.spawn(ended))
    }

    pub async fn give_back(mut self) {
        if let Some(ending) = self.end() {
            let _ = ending.await;
        }
    }
}

impl Drop for Rental {
    fn drop(&mut self) {
        self.end();
    }
}

pub async fn rent(endpoint: &Endpoint, capabilities: &Map<String, Value>, scripts: Scripts) -> Result<Instance> {
    let full = || {
        let what =
            format!("the grid {endpoint:?} gave no browser within {} s, so it may be full", START_LIMIT.as_secs());
        Error::new(Code::Busy, what, "try again later, or use another browser")
    };
    // A session that comes after the caller has gone is still taken, so that it is given back.
    let asking = tokio::spawn(timeout(QUEUE_LIMIT, new_session(endpoint.clone(), capabilities.clone())));
    let (rental, granted) =
        timeout(START_LIMIT, asking).await.map_err(|_| full())?.map_err(Error::internal)?.map_err(|_| full())??;
    match connect(endpoint, &granted, scripts).await {
        Ok(browser) => {
            if let Some((endpoint, session)) = rental.0.clone().filter(|_| !browser.setup.is_firefox) {
                tokio::spawn(keep_talking(browser.root.clone(), endpoint, session));
            }
            let [brand, version] =
                ["browserName", "browserVersion"].map(|key| granted[key].as_str().unwrap_or_default());
            Ok(Instance::new(brand, version, false, browser, Hold::Rental(rental)))
        }
        Err(error) => {
            rental.give_back().await;
            Err(error)
        }
    }
}

/// Chromedriver stops passing messages on at each one with half a surrogate pair, until its next classic command.
async fn keep_talking(root: Session, endpoint: Endpoint, session: String) {
    let mut unanswered = None;
    while root.connection.is_open() {
        sleep(SILENCE).await;
        let before = std::mem::replace(&mut unanswered, root.connection.last_unanswered());
        if before.is_none() || before != unanswered {
            continue;
        }
        // That command may just take long, but this one does not.
        let probe = root.run("browser.getUserContexts", json!({}));
        let nudging = async {
            sleep(STALLED).await;
            for _ in 0..MOST_NUDGES {
                let path = ["session", &session, "window", "handles"];
                let _ = timeout(CONNECT_LIMIT, request(&endpoint, Method::GET, &path, None)).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            _ = probe => {}
            () = nudging => {}
        }
    }
}

async fn connect(endpoint: &Endpoint, granted: &Value, scripts: Scripts) -> Result<Arc<Browser>> {
    let url = granted["webSocketUrl"].as_str().and_then(|url| Url::parse(url).ok());
    let url = url.ok_or_else(|| out_of_reach(endpoint, "offers no WebDriver BiDi for that browser"))?;
    // The profile's credentials go to no other host, and never less protected.
    let is_trusted = url.host() == endpoint.url.host() && (url.scheme() == "wss" || endpoint.url.scheme() == "http");
    let headers = if is_trusted { endpoint.headers.clone() } else { Default::default() };
    let socket = Socket::connect(&Endpoint { url, headers }).await?;
    let setup = Setup {
        kind: Kind::Grid,
        is_firefox: granted["browserName"] == "firefox",
        has_set_viewport: true,
        download_folder: None,
    };
    let browser = Browser::over(socket, setup);
    if let Err(error) = browser.take_over(scripts).await {
        browser.leave().await;
        return Err(out_of_reach(
            endpoint,
            &format!("gave a browser that lacks parts of WebDriver BiDi: {}", error.what),
        ));
    }
    Ok(browser)
}

/// Gives the capabilities that the server granted too.
async fn new_session(endpoint: Endpoint, mut wished: Map<String, Value>) -> Result<(Rental, Value)> {
    wished.insert("webSocketUrl".into(), true.into());
    wished.insert(
        "unhandledPromptBehavior".into(),
        json!({ "default": "ignore", "beforeUnload": "ignore", "file": "dismiss" }),
    );
    let body = json!({ "capabilities": { "alwaysMatch": wished } });
    let mut answer = request(&endpoint, Method::POST, &["session"], Some(body)).await?["value"].take();
    let session = answer["sessionId"].as_str().ok_or_else(|| out_of_reach(&endpoint, "gave no session"))?.into();
    Ok((Rental(Some((endpoint, session))), answer["capabilities"].take()))
}
