//! A call's exclusive use of a tab, and what the tab remembers between calls.

use crate::{
    Agent, Intent, Tab,
    tab::activity::Activity,
    view::{
        closed::not_allowed,
        mirror::{Mirrors, Picture},
    },
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::{
    sync::{Arc, Weak},
    time::Duration,
};
use tabwire_base::Result;
use tabwire_driver::DocumentId;
use tokio::{sync::OwnedMutexGuard, time::Instant};

const DOCUMENT_LIMIT: Duration = Duration::from_secs(10);
const MOST_READERS: usize = 8;

/// What one agent knows of a tab.
#[derive(Default)]
pub struct Memory {
    pub mirrors: Mirrors,
    /// The page when it was last looked at.
    pub current: Arc<Picture>,
    /// The page as the agent last heard of it.
    pub told: Arc<Picture>,
    /// The names of the page's tools, as it last heard them.
    pub told_tools: Vec<Arc<str>>,
    pub last_action: Option<Instant>,
    agent: Weak<Agent>,
    /// Those of the other agents that read a shared tab.
    others: Vec<Memory>,
}

impl Memory {
    fn switch_to(&mut self, agent: &Arc<Agent>) {
        let agent = Arc::downgrade(agent);
        if self.agent.ptr_eq(&agent) {
            return;
        }
        let mut others = std::mem::take(&mut self.others);
        let own = others.extract_if(.., |memory| memory.agent.ptr_eq(&agent)).next();
        others.insert(0, std::mem::replace(self, own.unwrap_or_else(|| Self { agent, ..Self::default() })));
        others.retain(|memory| memory.agent.strong_count() > 0);
        others.truncate(MOST_READERS);
        self.others = others;
    }
}

/// Calls on one tab take turns. Every way to see or act on a page is a method of this.
pub struct Turn {
    pub(crate) agent: Arc<Agent>,
    pub(crate) tab: Arc<Tab>,
    pub(crate) memory: OwnedMutexGuard<Memory>,
    /// What changed between the last reply and this call: the page by then, and the notices.
    pub(crate) backlog: Option<(Arc<Picture>, usize)>,
    /// The documents whose action is over, which they are told as the turn ends.
    pub(crate) followed: Vec<DocumentId>,
    /// The closed frames that swallow input for now.
    pub(crate) sealed: Mutex<Vec<DocumentId>>,
    /// While a secret is typed, the one document that may take input.
    pub(crate) confined: Option<DocumentId>,
}

impl Agent {
    pub async fn turn(self: &Arc<Self>, tab: Arc<Tab>, intent: Intent) -> Result<Turn> {
        if intent == Intent::Act {
            self.take(&tab).await?;
            self.forget_answer(&tab);
        }
        let mut memory = tab.memory.clone().lock_owned().await;
        memory.switch_to(self);
        self.require_not_handed_over(&tab)?;
        self.note_tab(&tab);
        let turn = Turn {
            agent: self.clone(),
            memory,
            tab,
            backlog: None,
            followed: Vec::new(),
            sealed: Mutex::default(),
            confined: None,
        };
        turn.tab.wake(self).await.map(|()| turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.unseal();
        self.take_leave();
        let is_held = self.tab.is_held_by(&self.agent);
        let mut rest = self.tab.rest.lock();
        rest.last_turn = Instant::now();
        if is_held {
            rest.last_held_turn = rest.last_turn;
        }
        drop(rest);
        if self.tab.is_temporary() {
            self.tab.page.close(false);
        }
    }
}

impl Turn {
    /// One message to each document. A page in the user's browser outlasts the daemon, so it keeps its new refs.
    fn take_leave(&self) {
        let mut fresh = self.tab.refs.lock().take_fresh();
        fresh.retain(|_, _| self.tab.profile().is_some());
        self.followed.iter().for_each(|document| _ = fresh.entry(document.clone()).or_default());
        let era = self.tab.profile().map(|_| self.agent.commons.work.read(|work| work.era.clone()));
        for (document, refs) in fresh {
            self.tab.page.tell(
                &document,
                "part",
                json!({ "ends": self.followed.contains(&document), "era": era, "refs": refs }),
            );
        }
    }

    pub(crate) fn heading(&self) -> String {
        self.agent.heading(&self.tab)
    }

    /// The top document, once there is one. Only what tells nothing of its content may be asked of it.
    pub(crate) async fn any_document(&self) -> Result<DocumentId> {
        let deadline = Instant::now() + DOCUMENT_LIMIT;
        // Each foreign frame that a page loads takes the debugger off again.
        while Instant::now() < deadline {
            self.tab.until(deadline, |activity| activity.main_document().is_some() || activity.is_asleep).await?;
            if !self.tab.is_asleep() {
                break;
            }
            self.tab.wake(&self.agent).await?;
        }
        self.agent.require_unbarred_page(&self.tab)?;
        self.agent.commons.takeovers.require_none(&self.tab)?;
        let document = self.tab.activity.borrow().main_document();
        document.ok_or_else(|| self.tab.still_loading())
    }

    /// The top document, if the agent may see it.
    pub(crate) async fn document(&self) -> Result<DocumentId> {
        let document = self.any_document().await?;
        self.agent.closed_document(&self.tab, &document).map_or(Ok(document), |site| Err(not_allowed(&site)))
    }

    /// Calls the page script of the top document.
    pub(crate) async fn call_top<T: serde::de::DeserializeOwned>(&self, method: &str, argument: Value) -> Result<T> {
        self.tab.call(&self.document().await?, method, argument).await
    }

    /// The page may be from before the lists, or be the browser's own for one that they blocked.
    pub(crate) fn require_page_within_lists(&self) -> Result<()> {
        let (reached, lease) = (url::Url::parse(&self.tab.activity.borrow().url), self.tab.lease.lock().clone());
        let lease = if self.tab.is_held_by(&self.agent) { lease } else { Default::default() };
        reached.map_or(Ok(()), |url| {
            self.agent.require_within_lists(&lease, &url).and(self.agent.require_unbarred_url(&url))
        })
    }

    /// Lets others take their turns meanwhile.
    pub(crate) async fn aside<T>(&mut self, waiting: impl Future<Output = T>) -> T {
        self.memory = Arc::<tokio::sync::Mutex<Memory>>::default().lock_owned().await;
        let result = waiting.await;
        self.memory = self.tab.memory.clone().lock_owned().await;
        self.memory.switch_to(&self.agent);
        result
    }

    /// Looks at the page as the call finds it, so that what changed since the last reply can lead this one.
    pub(crate) async fn catch_up(&mut self) -> Result<()> {
        // Chromium holds calls back while the next page is on its way. Firefox would answer them from the last.
        let stays = |activity: &Activity| activity.main().navigation.as_ref().is_none_or(|next| next.url.is_none());
        if !stays(&self.tab.activity.borrow()) && !self.tab.until(Instant::now() + DOCUMENT_LIMIT, stays).await? {
            return Err(self.tab.still_loading());
        }
        self.require_page_within_lists()?;
        self.open_page().await?;
        self.look().await?;
        if self.open_page().await? {
            self.look().await?;
        }
        self.backlog = Some((self.memory.current.clone(), self.tab.activity.borrow().notices.len()));
        Ok(())
    }
}
