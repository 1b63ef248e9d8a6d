//! The tickets that each open the dashboard once, and keeping agents away from it.

use crate::{Agent, Engine, Tab, commons::Commons};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, pairing::Secret, site::Site};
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

impl Commons {
    /// Only a site on loopback has a port, and the listener answers under no other name.
    pub fn is_own(&self, site: &Site) -> bool {
        self.port.get().is_some_and(|port| site.port() == Some(*port))
    }
}

impl Agent {
    /// A redirect, a link or the history may have brought the tab where the agent could not send it.
    pub(crate) fn require_elsewhere(&self, tab: &Tab) -> Result<()> {
        let activity = tab.activity.borrow();
        let is_own = activity.sites_of(&activity.main_frame).iter().any(|site| self.commons.is_own(site));
        if is_own && !activity.main().is_navigating() {
            let what = format!("t{} is at tabwire's own address", tab.id);
            return Err(Error::new(Code::Forbidden, what, "leave that to the user, and navigate elsewhere"));
        }
        Ok(())
    }
}
