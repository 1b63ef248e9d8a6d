//! Finding a file of the page by its address: a script, a style sheet, a document or an original source.

use super::{map::Map, registry::Source};
use crate::{
    call::Visit,
    fields::{Lenient, Pattern},
    network::Body,
};
use serde_json::json;
use std::sync::Arc;
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_driver::{FrameId, Session};
use tabwire_engine::Need;

pub enum File {
    Generated(Arc<Source>),
    Document { url: String, session: Session, frame: FrameId },
    Original { script: Arc<Source>, map: Arc<Map>, source: usize },
}

impl File {
    pub fn url(&self) -> &str {
        match self {
            Self::Generated(source) => &source.url,
            Self::Document { url, .. } => url,
            Self::Original { map, source, .. } => &map.sources[*source],
        }
    }
}

impl Visit {
    /// The frames that the agent may see, each with its address.
    pub async fn documents(&self) -> Result<Vec<File>> {
        let mut documents = Vec::new();
        for frame in self.frames() {
            let Ok(realm) = self.raw().realm(&frame.document) else { continue };
            let asked = json!({ "expression": "location.href.split('#')[0]", "uniqueContextId": frame.document });
            let Ok(reply) = self.ask_in(&realm.session, "Runtime.evaluate", asked).await else { continue };
            documents.push(File::Document {
                url: reply["result"]["value"].text().into(),
                session: realm.session,
                frame: frame.id,
            });
        }
        Ok(documents)
    }

    /// The documents, and the scripts and style sheets that are files of their own.
    pub async fn served_files(&self) -> Result<Vec<File>> {
        self.hear_scripts().await?;
        // The browser does not answer this while the page is paused.
        if self.state(|state| state.debugging.pause.is_none()) {
            self.hear_styles().await?;
        }
        let mut files = self.documents().await?;
        for source in self.sources().into_iter().rev().filter(|source| !source.is_inline && !source.url.is_empty()) {
            if files.iter().all(|known| known.url() != source.url) {
                files.insert(0, File::Generated(source));
            }
        }
        Ok(files)
    }

    pub async fn originals(&self, served: &[File]) -> Vec<File> {
        let mut files = Vec::new();
        for file in served {
            if let File::Generated(script) = file
                && !script.map_url.is_empty()
                && let Some(map) = self.map_of(&script.url).await
            {
                files.extend((0..map.sources.len()).map(|source| File::Original {
                    script: script.clone(),
                    map: map.clone(),
                    source,
                }));
            }
        }
        files
    }

    /// The one file that `given` names. An original wins over a served file of the same address.
    pub async fn file(&self, given: &str) -> Result<File> {
        let (pattern, addresses, served) = (Pattern::glob(given)?, self.addresses(), self.served_files().await?);
        let mut files = self.originals(&served).await;
        files.extend(served);
        let closeness = |file: &File| {
            let url = self.agent.mask(file.url());
            let path = url.split(['?', '#']).next().unwrap_or_default();
            let ends_so = path.ends_with(&format!("/{}", given.trim_start_matches(['.', '/'])));
            [url == given || addresses.short(&url) == given, ends_so, pattern.fits(&url)].iter().position(|fits| *fits)
        };
        let best = files.iter().filter_map(closeness).min();
        files.retain(|file| best.is_some() && closeness(file) == best);
        let mut names: Vec<_> = files.iter().map(|file| addresses.short(file.url())).collect();
        names.sort();
        names.dedup();
        if names.len() > 1 {
            let what = format!("{} fits {}", quote(given, 100), names[..names.len().min(10)].join(", "));
            return Err(Error::new(Code::Ambiguous, what, "name one"));
        }
        let missing = || {
            Error::new(
                Code::NotFound,
                format!("the page has no file {}", quote(given, 100)),
                "list them with devtools_sources",
            )
        };
        files.into_iter().next().ok_or_else(missing)
    }

    /// Asks the user for its site if need be.
    pub async fn read(&self, file: &File) -> Result<String> {
        let unreadable = |why| {
            Error::new(
                Code::Unreadable,
                format!("{} {why}", self.addresses().short(file.url())),
                "read the generated file",
            )
        };
        match file {
            File::Generated(source) => {
                self.obtain_url(&source.url, Need::Use).await?;
                self.text_of_source(source).await
            }
            File::Original { map, source, .. } => match (map.content(*source), file.url().parse()) {
                (Some(text), _) => Ok(text.into()),
                (None, Ok(url)) => self.load(&url).await.ok_or_else(|| unreadable("is neither in its map nor served")),
                (None, Err(_)) => Err(unreadable("is not in its map")),
            },
            File::Document { url, session, frame } => {
                let exchange = self.state(|state| {
                    state.exchanges.all().rfind(|exchange| exchange.url == *url && exchange.kind == "document").cloned()
                });
                let body = match &exchange {
                    Some(exchange) => self.response_body(exchange).await,
                    None => None,
                };
                let text = match body {
                    Some(Body::Text(text)) => text.to_string(),
                    _ => self
                        .ask_in(session, "Page.getResourceContent", json!({ "frameId": frame, "url": url }))
                        .await?["content"]
                        .text()
                        .into(),
                };
                self.learn_cookies().await;
                Ok(self.veiled(&exchange.unwrap_or_default(), &text))
            }
        }
    }
}
