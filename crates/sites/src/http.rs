//! HTTP tools: requests that the user has written down, filled in with arguments and with a site's credentials.

pub mod adding;
pub mod curl;
mod direct;
pub mod draft;
pub mod folder;
mod mask;
mod plan;
#[cfg(test)]
mod properties;
mod proposals;
mod render;
mod reply;
mod run;
pub mod spec;
mod template;

pub use proposals::Proposal;
pub use run::EXPLAIN;

use crate::{Proposals, SiteTool};
use folder::{Folder, Stamp};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_engine::Engine;

const FOLDER_CHECK: Duration = Duration::from_secs(1);

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

pub struct HttpTools {
    engine: Arc<Engine>,
    folder: Folder,
    known: Mutex<(Stamp, Vec<Arc<SiteTool>>)>,
    proposals: Arc<Proposals>,
}

impl HttpTools {
    pub fn new(engine: &Arc<Engine>, proposals: Arc<Proposals>) -> Arc<Self> {
        let folder = Folder::of(engine.home());
        let tools = Arc::new(Self { engine: engine.clone(), folder, known: Mutex::default(), proposals });
        tokio::spawn(tools.clone().watch());
        tools
    }

    /// Those that are switched on and sound, as the files are now.
    pub fn tools(&self) -> Vec<Arc<SiteTool>> {
        let mut known = self.known.lock();
        let stamp = self.folder.stamp();
        if known.0 != stamp {
            let usable = self.folder.survey().tools.into_iter().filter(|found| found.is_enabled);
            *known = (stamp, usable.map(|found| Arc::new(run::offer(found, self.engine.home()))).collect());
            self.engine.note_new_offers();
        }
        known.1.clone()
    }

    /// Calls look for themselves. This is for clients that wait to hear of changes.
    async fn watch(self: Arc<Self>) {
        loop {
            self.tools();
            tokio::time::sleep(FOLDER_CHECK).await;
        }
    }
}
