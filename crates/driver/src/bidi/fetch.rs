//! Saving what is at an address. No command does that, so a spare tab goes there and takes the answer as a download.

use super::{browser::Browser, tab::Tab, value::text};
use crate::{Event, Fetched, Observer, Page, failure::not_fetched};
use serde_json::{Value, json};
use std::{path::Path, sync::Arc};
use tabwire_base::{Error, Result};
use tokio::sync::mpsc;

struct Forwarder(mpsc::UnboundedSender<Event>);

impl Observer for Forwarder {
    fn on_event(&self, event: Event) {
        let _ = self.0.send(event);
    }

    fn may_load_file(&self, _: &str) -> bool {
        false
    }
}

/// Closes the tab also when the call is given up.
struct Spare {
    tab: Arc<Tab>,
    intercept: Value,
}

impl Drop for Spare {
    fn drop(&mut self) {
        self.tab.session.tell("network.removeIntercept", self.intercept.take());
        self.tab.close(false);
    }
}

impl Browser {
    pub fn resume_response(&self, request: &str, as_download: bool) {
        let mut params = json!({ "request": request });
        if as_download {
            params["headers"] = json!([{ "name": "Content-Disposition", "value": text("attachment") }]);
        }
        self.root.tell("network.continueResponse", params);
    }
}

impl Tab {
    pub async fn save(&self, url: &str, path: &Path) -> Result<Fetched> {
        let mut spare = Spare { tab: self.browser()?.open_tab("tab", &self.user_context).await?, intercept: json!({}) };
        let tab = spare.tab.clone();
        let domains = self.state.lock().domains.clone();
        {
            let mut state = tab.state.lock();
            (state.domains, state.is_fetching) = (domains, true);
        }
        let (sender, mut events) = mpsc::unbounded_channel();
        tab.observe(Arc::new(Forwarder(sender)));
        let responses = json!({ "phases": ["responseStarted"], "contexts": [tab.id] });
        spare.intercept = tab.session.ask("network.addIntercept", responses).await?;
        tab.session.tell("browsingContext.navigate", tab.with(json!({ "url": url })));

        let mut source = url.to_owned();
        let cause = loop {
            match events.recv().await {
                Some(Event::RequestStarted(request)) => source = request.url,
                Some(Event::Responded { status, .. }) if status >= 400 || status == 204 => break status.to_string(),
                Some(Event::RequestEnded { failure: Some(cause), .. }) => break cause,
                Some(Event::DownloadEnded { file: Some(file), .. }) => {
                    if !self.kind.is_remote() {
                        std::fs::rename(&file, path).map_err(|error| Error::file(&file, error))?;
                    }
                    return Ok(Fetched { url: source, name: None, remote: self.kind.is_remote().then_some(file) });
                }
                Some(Event::Navigated { url, .. }) if url != "about:blank" => break "no file".into(),
                Some(Event::DownloadEnded { .. } | Event::Closed | Event::Crashed) | None => break "no file".into(),
                Some(_) => {}
            }
        };
        Err(tab.barred().unwrap_or_else(|| not_fetched(url, &cause)))
    }
}
