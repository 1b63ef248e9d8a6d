//! A call's exclusive use of a tab, and what the tab remembers between calls.

use crate::{
    Agent, Tab,
    view::mirror::{Mirrors, Picture},
};
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tabwire_base::Result;
use tabwire_driver::DocumentId;
use tokio::{sync::OwnedMutexGuard, time::Instant};

const DOCUMENT_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Memory {
    pub mirrors: Mirrors,
    /// The page when it was last looked at.
    pub current: Arc<Picture>,
    /// The page as the agent last heard of it.
    pub told: Arc<Picture>,
    pub last_action: Option<Instant>,
}

/// Calls on one tab take turns. Every way to see or act on a page is a method of this.
pub struct Turn {
    pub(crate) agent: Arc<Agent>,
    pub(crate) tab: Arc<Tab>,
    pub(crate) memory: OwnedMutexGuard<Memory>,
    /// What changed between the last reply and this call: the page by then, and the notices.
    pub(crate) backlog: Option<(Arc<Picture>, usize)>,
}

impl Agent {
    pub async fn turn(self: &Arc<Self>, tab: Arc<Tab>) -> Turn {
        Turn { agent: self.clone(), memory: tab.memory.clone().lock_owned().await, tab, backlog: None }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.tab.is_temporary() {
            self.tab.page.close(false);
        }
    }
}

impl Turn {
    /// The top document, once there is one.
    pub(crate) async fn document(&self) -> Result<DocumentId> {
        self.tab.until(Instant::now() + DOCUMENT_LIMIT, |activity| activity.main_document().is_some()).await?;
        let document = self.tab.activity.borrow().main_document();
        document.ok_or_else(|| self.tab.still_loading())
    }

    /// Calls the page script of the top document.
    pub(crate) async fn call_top<T: serde::de::DeserializeOwned>(&self, method: &str, argument: Value) -> Result<T> {
        self.tab.call(&self.document().await?, method, argument).await
    }

    /// Looks at the page as the call finds it, so that what changed since the last reply can lead this one.
    pub(crate) async fn catch_up(&mut self) -> Result<()> {
        self.look().await?;
        self.backlog = Some((self.memory.current.clone(), self.tab.activity.borrow().notices.len()));
        Ok(())
    }
}
