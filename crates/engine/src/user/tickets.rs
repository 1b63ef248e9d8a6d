//! The tickets that each open the dashboard once.

use crate::{Engine, Tab};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Error, Result, pairing::Secret};
use tokio_util::task::AbortOnDropHandle;

const LASTS: Duration = Duration::from_secs(5 * 60);
const MOST: usize = 16;
const SHORTEST: usize = 32;

/// The newest comes first. Each has a task that keeps the daemon, and ends when the ticket runs out.
#[derive(Default)]
pub struct Tickets(Mutex<Vec<(Secret, AbortOnDropHandle<()>)>>);

impl Engine {
    pub(super) fn admit(&self, ticket: Secret) -> Result<()> {
        if ticket.0.len() < SHORTEST {
            return Err(Error::bad_argument("the ticket is too short", "use `tabwire dashboard`"));
        }
        let occupant = self.occupy();
        let life = tokio::spawn(async move {
            tokio::time::sleep(LASTS).await;
            drop(occupant);
        });
        let mut all = self.commons.tickets.0.lock();
        all.insert(0, (ticket, AbortOnDropHandle::new(life)));
        all.truncate(MOST);
        Ok(())
    }

    /// Uses the ticket up. It is worth nothing in an agent's tab.
    pub fn redeem(&self, given: &str) -> bool {
        let found = self.commons.tickets.0.lock().extract_if(.., |(ticket, _)| ticket.is(given)).next();
        let shows_it = |tab: &Arc<Tab>| tab.activity.borrow().url.contains(given);
        found.is_some_and(|(_, life)| !life.is_finished())
            && !self.agents().iter().any(|agent| agent.tabs().iter().any(shows_it))
    }
}
