//! What is too slow to read from files for each drawing of a page.

use parking_lot::Mutex;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tabwire_base::home::Home;
use tabwire_desktop::{Desktop, Snippet};
use tabwire_sites::http::folder::{Folder, Stamp, Survey};

const SNIPPETS_LAST: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Memo {
    snippets: Mutex<Option<(Instant, Arc<[Snippet]>)>>,
    survey: Mutex<Option<(Stamp, Arc<Survey>)>>,
}

impl Memo {
    /// They are read again only while no client is registered, since some clients' files are large.
    pub fn snippets(&self, home: &Home) -> Arc<[Snippet]> {
        let mut known = self.snippets.lock();
        known.take_if(|(since, all)| since.elapsed() > SNIPPETS_LAST && !all.iter().any(|one| one.is_registered));
        let read = || Desktop::survey(home, Vec::new()).map(|desktop| desktop.snippets()).unwrap_or_default();
        known.get_or_insert_with(|| (Instant::now(), read().into())).1.clone()
    }

    pub fn http_tools(&self, home: &Home) -> Arc<Survey> {
        let folder = Folder::of(home);
        let (stamp, mut known) = (folder.stamp(), self.survey.lock());
        known.take_if(|(old, _)| *old != stamp);
        known.get_or_insert_with(|| (stamp, Arc::new(folder.survey()))).1.clone()
    }

    pub fn clear(&self) {
        (*self.snippets.lock(), *self.survey.lock()) = (None, None);
    }
}
