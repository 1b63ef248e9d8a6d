//! Saving a page's media and linked files.

use super::outcome::Silence;
use crate::{
    Turn,
    downloads::Download,
    view::pager::{DEFAULT_BUDGET, Listing},
};
use serde_json::json;
use std::{path::Path, time::Duration};
use tabwire_base::Result;
use tabwire_driver::Capability;
use url::Url;

impl Turn {
    /// Saves what `target` shows or links to, or else what is at `url`, with the page's cookies.
    pub async fn save_media(&mut self, target: Option<&str>, url: &str, path: Option<&Path>) -> Result<String> {
        let mut action = self.begin().await?;
        let (document, address) = match target {
            Some(target) => {
                let element = self.resolve_noted(target, false).await?.element;
                (element.document.clone(), self.tab.call_on(&element, "mediaAddress", json!({})).await?)
            }
            None => (self.document().await?, url.to_owned()),
        };
        let url = self.agent.permit(&address)?;
        if url.scheme() == "file" {
            self.tab.page.kind().require(Capability::FilePages)?;
        }
        // The user's browser would ask them before a page saves a second file by itself.
        if !url.scheme().starts_with("http") && self.tab.profile().is_none() {
            self.follow(&mut action, &document).await?;
            self.tab.call::<()>(&document, "saveLocal", json!({ "url": url.as_str() })).await?;
            return self
                .conclude(action, vec!["asked the browser to save it".into()], Silence::Suspect(Duration::from_secs(3)))
                .await;
        }
        let lease = self.tab.lease.lock().clone();
        let clear = async |url: &Url| match url.scheme() {
            "data" => Ok(()),
            _ => self.agent.clear_way(self.tab.gate(), &lease, url).await,
        };
        clear(&url).await?;
        self.agent.clear_path(path)?;
        // It is the agent's only once the place that redirects led to is allowed too.
        let fetched = self.agent.commons.browsers.scratch_file()?;
        let source = self.tab.unless_blocked(self.tab.page.fetch(url.as_str(), &fetched)).await?;
        clear(&self.agent.permit(&source.url)?).await?;
        if let Some(remote) = &source.remote {
            self.tab.carry(remote, &fetched).await?;
        }
        let in_url = url.path_segments().and_then(|mut segments| segments.next_back()).unwrap_or_default();
        let name =
            source.name.unwrap_or_else(|| percent_encoding::percent_decode_str(in_url).decode_utf8_lossy().into());
        let claimed = self.agent.claim_download(&self.tab.place, path, &name)?;
        let (file, size) = self.agent.fill_download(claimed, &fetched, true).await?;
        let download = Download {
            id: file.display().to_string(),
            url: address,
            name,
            outcome: Some(Ok((file, size))),
            place: self.tab.place.clone(),
            sites: Vec::new(),
            closed: None,
        };
        let line = download.line();
        self.agent.downloads.record(download);
        Ok(self.reply(vec![line], Listing::default(), DEFAULT_BUDGET))
    }
}
