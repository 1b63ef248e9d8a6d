//! Trying an MCP URL as its client would, from wherever that client runs.

use reqwest::{RequestBuilder, StatusCode, Url};
use serde_json::{Value, json};
use std::{error::Error as _, path::Path, time::Duration};
use tabwire_base::{
    site::{is_loopback, is_web},
    text::{clip, quote},
};
use tabwire_desktop::doctor::{Finding, Verdict};

const PATIENCE: Duration = Duration::from_secs(5);
const ANSWER_BYTES: usize = 64 << 10;
const REVISION: &str = "2026-07-28";

/// A place whose 127.0.0.1 may not be that of the desktop.
#[derive(Clone, Copy)]
enum Place {
    Wsl,
    Container,
    Ssh,
}

impl Place {
    fn here() -> Option<Self> {
        let has = |name| tabwire_base::variable(name).is_some();
        let is_container =
            has("container") || ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists());
        let places =
            [(has("WSL_DISTRO_NAME"), Self::Wsl), (has("SSH_CONNECTION"), Self::Ssh), (is_container, Self::Container)];
        places.into_iter().find(|(is_so, _)| *is_so).map(|(_, place)| place)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Wsl => "WSL",
            Self::Container => "a container",
            Self::Ssh => "an SSH session",
        }
    }

    fn route(self, port: u16) -> String {
        match self {
            Self::Wsl => "set networkingMode=mirrored in .wslconfig, or give the client `tabwire.exe mcp`".into(),
            Self::Container => "use host.docker.internal in the URL, or on Linux start it with --network=host".into(),
            Self::Ssh => format!("connect from the desktop with `ssh -R {port}:127.0.0.1:{port}`"),
        }
    }
}

/// For a daemon that may be on the wrong side.
pub fn check_place() -> Option<Finding> {
    let route = "to use the desktop's browser, run `tabwire serve` there, and `tabwire doctor --url` here";
    Some(Verdict::ok(format!("this is {}; {route}", Place::here()?.name())).on("place"))
}

/// Stops at the first link that is broken. No finding holds the token.
pub async fn examine(address: &str) -> Vec<Finding> {
    let Some(url) = Url::parse(address.trim()).ok().filter(is_web) else {
        return vec![Verdict::broken("it is no http or https URL", "give what `tabwire url` prints").on("url")];
    };
    let (origin, is_local) = (url.origin().ascii_serialization(), url.host().is_some_and(|host| is_loopback(&host)));
    let client = reqwest::Client::builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
    let client = match if is_local { client.no_proxy() } else { client }.build() {
        Ok(client) => client,
        Err(cause) => {
            return vec![Verdict::broken(root_cause(&cause), "install the system's certificates").on("client")];
        }
    };
    let at = |route| {
        let mut url = url.clone();
        url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default().0));
        url
    };
    let (status, health) = match ask(client.get(at("health"))).await {
        Ok(answer) => answer,
        Err(cause) => {
            let route = Place::here().filter(|_| is_local).map(|place| {
                format!(
                    "; as this is {}, also {}",
                    place.name(),
                    place.route(url.port_or_known_default().unwrap_or_default())
                )
            });
            let fix = format!(
                "run `tabwire serve` on the desktop, and check the port and any tunnel{}",
                route.unwrap_or_default()
            );
            return vec![Verdict::broken(format!("{origin} does not answer: {cause}"), fix).on("connection")];
        }
    };
    let mut findings = vec![Verdict::ok(&origin).on("connection")];
    if health["name"] != "tabwire" {
        findings.push(refusal(status, &health).on("host"));
        return findings;
    }
    findings.push(Verdict::ok("tabwire answers under this name").on("host"));
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {} });
    let list = client
        .post(if url.path().ends_with("/sse") { at("mcp") } else { url.clone() })
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", REVISION)
        .header("mcp-method", "tools/list")
        .body(json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": { "_meta": meta } }).to_string());
    let verdict = match ask(list).await {
        Ok((status, answer)) => match answer["result"]["tools"].as_array() {
            Some(tools) => Verdict::ok(format!("{} tools are listed", tools.len())),
            None => refusal(status, &answer),
        },
        Err(cause) => Verdict::broken(cause, "check that the tunnel passes POST requests on"),
    };
    findings.push(verdict.on("MCP"));
    findings
}

async fn ask(request: RequestBuilder) -> Result<(StatusCode, Value), String> {
    let mut response = request.send().await.map_err(|cause| root_cause(&cause.without_url()))?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok().flatten().filter(|_| body.len() < ANSWER_BYTES) {
        body.extend(chunk);
    }
    Ok((response.status(), serde_json::from_slice(&body).unwrap_or_default()))
}

fn root_cause(error: &reqwest::Error) -> String {
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

/// The daemon's own refusals say what to do.
fn refusal(status: StatusCode, answer: &Value) -> Verdict {
    match answer["error"]["message"].as_str().and_then(|message| message.split_once("; ")) {
        Some((what, next)) => Verdict::broken(quote(what, 200), clip(next, 200).replace(char::is_control, " ")),
        None => Verdict::broken(
            format!("something other than tabwire answers, with {status}"),
            "check the port and the tunnel's target",
        ),
    }
}
