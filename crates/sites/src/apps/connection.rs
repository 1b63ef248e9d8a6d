//! A page's connection, from its greeting until it ends.

use super::{
    Apps,
    admission::Guest,
    entry::{Entry, Kind},
    page::Page,
    wire::{self, PROTOCOL, Report},
};
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};
use std::{pin::Pin, sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    apps::Origin,
    pairing::{Secret, random_word},
};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};

const GREETING_LIMIT: Duration = Duration::from_secs(5);
const MOST_PAGES: usize = 16;
/// How many registrations there may be, and their bytes: of one page, and of all.
const MOST_OF_PAGE: (usize, usize) = (256, 2 << 20);
const MOST_OF_ALL: (usize, usize) = (2048, 16 << 20);
/// A message that nobody asked for costs 1, and 1 more for each 4 KiB. A page earns this much a second, and can save two.
const ALLOWANCE: f64 = 1000.0;

type Incoming<'a> = Pin<&'a mut (dyn Stream<Item = Result<Vec<u8>>> + Send)>;

impl Apps {
    /// Returns when the page has gone or been turned away. `_stranger` is dropped once it has been let in.
    pub async fn serve(
        self: &Arc<Self>,
        origin: Origin,
        mut incoming: Incoming<'_>,
        outbox: mpsc::Sender<String>,
        stranger: impl Send,
    ) {
        let served = async {
            let silent = |_| Error::new(Code::Timeout, "the page sent no hello", "use tabwire.js");
            let Some(greeting) = timeout(GREETING_LIMIT, incoming.next()).await.map_err(silent)? else { return Ok(()) };
            let _occupant = self.engine.occupy();
            let announce = || drop(outbox.try_send(json!({ "type": "waiting" }).to_string()));
            let guest = tokio::select! {
                guest = self.admit(origin, wire::read(greeting?)?, announce) => guest?,
                _ = incoming.next() => return Err(Error::bad_argument("the page spoke before its welcome", "use tabwire.js")),
            };
            drop(stranger);
            self.host(guest, incoming, outbox.clone()).await
        };
        if let Err(error) = served.await {
            let _ = outbox
                .try_send(json!({ "type": "refused", "code": error.code, "message": error.to_string() }).to_string());
        }
    }

    async fn host(self: &Arc<Self>, guest: Guest, incoming: Incoming<'_>, outbox: mpsc::Sender<String>) -> Result<()> {
        let prefix = self.origins.prefix(&guest.origin, &guest.app.id)?;
        let page = Arc::new(Page::new(guest.clone(), prefix.clone(), self.is_unprefixed(&prefix), outbox));
        {
            let mut pages = self.pages.lock();
            if pages.len() >= MOST_PAGES {
                return Err(Error::new(Code::Busy, format!("{MOST_PAGES} pages are connected"), "close some"));
            }
            pages.push(page.clone());
        }
        let resume = Secret(random_word());
        let _leaves = scopeguard::guard((), |()| {
            self.pages.lock().retain(|other| !Arc::ptr_eq(other, &page));
            if !page.ended.is_cancelled() {
                self.door.expect_back(guest.clone(), resume.clone());
            }
            page.ended.cancel();
            self.engine.note_new_offers();
        });
        page.send(&json!({ "type": "welcome", "protocol": PROTOCOL, "page": page.handle(), "mark": page.mark, "resume": resume }));
        let mut changes = self.engine.offers();
        let outlawed = async {
            // A page whose prefix has changed comes back under the new one.
            while changes.changed().await.is_ok() && self.is_unprefixed(&prefix) == page.is_unprefixed {
                if !guest.is_paired && self.engine.settings().is_ok() && !self.allows(&guest.origin) {
                    page.ended.cancel();
                }
            }
        };
        tokio::select! {
            listened = self.listen(&page, incoming) => listened,
            () = outlawed => Ok(()),
            () = page.ended.cancelled() => Err(Error::new(Code::Denied, "the page's leave has been revoked", "go on without agents")),
        }
    }

    fn is_unprefixed(&self, prefix: &str) -> bool {
        self.engine.settings().is_ok_and(|settings| settings.apps.unprefixed.as_deref() == Some(prefix))
    }

    async fn listen(self: &Arc<Self>, page: &Arc<Page>, mut incoming: Incoming<'_>) -> Result<()> {
        let (mut credit, mut counted) = (2.0 * ALLOWANCE, Instant::now());
        while let Some(message) = incoming.next().await.transpose()? {
            let bytes = message.len();
            if !self.take(page, wire::read(message)?, bytes) {
                let earned = std::mem::replace(&mut counted, Instant::now()).elapsed().as_secs_f64() * ALLOWANCE;
                credit = (credit + earned).min(2.0 * ALLOWANCE) - 1.0 - (bytes >> 12) as f64;
            }
            if credit < 0.0 {
                return Err(Error::new(
                    Code::TooLarge,
                    "the page sends too much",
                    "keep under 1,000 messages and 4 MiB a second",
                ));
            }
            // The answers to a burst need a turn to leave.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// True if it was the end of a call.
    fn take(self: &Arc<Self>, page: &Arc<Page>, report: Report, bytes: usize) -> bool {
        match report {
            Report::Register { id, kind, definition } => page.send(&match self
                .register(page, id, kind, definition, bytes)
            {
                Ok(name) => json!({ "type": "registered", "id": id, "name": name }),
                Err(error) => json!({ "type": "rejected", "id": id, "code": error.code, "message": error.to_string() }),
            }),
            Report::Unregister { id } => {
                if page.entries.lock().remove(id) {
                    self.engine.note_new_offers();
                }
            }
            Report::Updated { id, uri } => {
                let entry = page.entries.lock().get(id);
                let uri = entry.and_then(|entry| {
                    let uri = uri.map_or_else(|| entry.name.to_string(), |uri| format!("{}{uri}", page.space));
                    entry.variables_in(&uri).map(|_| uri)
                });
                uri.map(|uri| self.updates.send(uri));
            }
            of_call => return page.take_report(of_call),
        }
        false
    }

    fn register(
        self: &Arc<Self>,
        page: &Page,
        id: u64,
        kind: Kind,
        definition: Value,
        bytes: usize,
    ) -> Result<Arc<str>> {
        let own = page.entries.lock().load();
        let loads = self.pages.lock().clone().into_iter().map(|page| page.entries.lock().load());
        let all = loads.fold((0, 0), |sum, load| (sum.0 + load.0, sum.1 + load.1));
        for ((count, held), (most, most_bytes), whose) in
            [(own, MOST_OF_PAGE, "a page"), (all, MOST_OF_ALL, "all pages")]
        {
            if count >= most || held + bytes > most_bytes {
                let what = format!("{whose} may have {most} registrations, of {} MiB in all", most_bytes >> 20);
                return Err(Error::new(Code::TooLarge, what, "unregister some"));
            }
        }
        let entry = Entry::new(self, page, id, kind, definition, bytes)?;
        let name = entry.name.clone();
        if !page.entries.lock().insert(Arc::new(entry)) {
            return Err(Error::bad_argument(format!("this page has {name} already"), "unregister that first"));
        }
        self.engine.note_new_offers();
        Ok(name)
    }
}
