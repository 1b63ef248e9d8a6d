//! Saving what is at an address. A spare tab goes there, so that the domain lists hold for each redirect and the last is known.

use super::tab::Tab;
use crate::{ContextId, Fetched, Page, connection::page_changed, failure::not_fetched};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{fs::File, io::Write, path::Path};
use tabwire_base::{Error, Result};
use tokio::sync::mpsc;

/// An answer that waits to be taken.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    request_id: String,
    request: Value,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
}

pub const REDIRECTS: [u16; 5] = [301, 302, 303, 307, 308];

impl Tab {
    /// It goes on after the statuses that are `followed`.
    pub async fn save(&self, context: Option<ContextId>, url: &str, path: &Path, followed: &[u16]) -> Result<Fetched> {
        let domains = self.state.lock().domains.clone();
        let browser = self.browser.upgrade().ok_or_else(page_changed)?;
        let spare = scopeguard::guard(browser.open_tab(context.as_ref()).await?, |tab| tab.close(false));
        let (sender, mut answers) = mpsc::unbounded_channel();
        spare.state.lock().answers = Some(sender);
        spare.fence(&domains).await?;
        spare.session.tell("Network.setBypassServiceWorker", json!({ "bypass": true }));
        spare.session.run("Fetch.enable", json!({ "patterns": [{ "requestStage": "Response" }] })).await?;
        let mut ended = std::pin::pin!(spare.session.ask::<Value>("Page.navigate", json!({ "url": url })));
        let (request, source) = loop {
            let Paused { request_id, request, response_status_code, response_error_reason } = tokio::select! {
                Some(paused) = answers.recv() => paused,
                ended = &mut ended => return Err(not_fetched(url, ended?["errorText"].as_str().unwrap_or("no file"))),
            };
            let waiting = json!({ "requestId": request_id });
            match response_status_code.filter(|_| response_error_reason.is_none()) {
                Some(200..300) => break (waiting, request["url"].as_str().unwrap_or_default().to_owned()),
                Some(status) if !followed.contains(&status) => return Err(not_fetched(url, &status.to_string())),
                _ => spare.session.tell("Fetch.continueRequest", waiting),
            }
        };
        let body: Value = spare.session.ask("Fetch.takeResponseBodyAsStream", request).await?;
        let unwritten = |error| Error::file(path, error);
        let mut file = File::create(path).map_err(unwritten)?;
        spare
            .drain(body["stream"].as_str().unwrap_or_default(), |bytes| file.write_all(bytes).map_err(unwritten))
            .await?;
        Ok(Fetched { url: source, name: None, remote: None })
    }
}
