//! Asking the user for a hand.

use super::{Agent, Intent};
use crate::{
    Snapshot, Tab,
    user::{approvals::Asked, profile::Profile},
    view::pager::DEFAULT_BUDGET,
};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    orders::{Decision, Question},
    text::{clip, quote},
};
use tokio::time::timeout;

const MESSAGE_CHARS: usize = 1000;

impl Agent {
    /// Hands the tab over, and replies with its view once the user is done. The same message goes on waiting.
    pub async fn ask(self: &Arc<Self>, tab: Option<Arc<Tab>>, message: &str, limit: Duration) -> Result<String> {
        let question = Question::Help { message: clip(message, MESSAGE_CHARS).into() };
        if let Some(tab) = &tab {
            self.take(tab).await?;
            tab.await_link().await?;
        }
        let profile = tab.as_ref().and_then(|tab| tab.profile());
        let id = self.commons.approvals.raise(self, tab.as_ref().and_then(|tab| tab.gate()), tab.as_ref(), question)?;
        self.save();
        if let Some(tab) = &tab {
            // What the user types there is theirs, and sign-in pages balk at a debugger.
            let _turn = tab.memory.lock().await;
            tab.rest_unless_held_up();
        }
        let Decision { note, .. } = self.await_answer(&id, profile, limit).await?;
        let done = format!("the user is done{}", noted(&note));
        let Some(tab) = tab.filter(|tab| !tab.is_closed()) else {
            return Ok(format!("{done}\n{}", self.list_tabs(None).await?));
        };
        let view =
            Snapshot { target: None, from_top: false, budget: DEFAULT_BUDGET, controls_only: false, margin: None };
        let seen = async { self.turn(tab, Intent::Act).await?.snapshot(view).await };
        Ok(format!("{done}\n{}", seen.await.map_err(|error| error.noting(&done))?))
    }

    pub(super) async fn await_answer(
        &self,
        id: &str,
        profile: Option<&Arc<Profile>>,
        limit: Duration,
    ) -> Result<Decision> {
        let approvals = &self.commons.approvals;
        let look = || {
            approvals.open();
            approvals.find(|asked| asked.id == id).map_or(Some(None), |asked| asked.answer.map(Some))
        };
        let Ok(answer) = timeout(limit, self.commons.await_change(look)).await else {
            let next = "tell them that you are waiting, then repeat the call unchanged";
            return Err(Error::new(Code::Pending, "the user has been asked, and has not answered yet", next));
        };
        approvals.withdraw(|asked| asked.id == id);
        self.save();
        match answer {
            Some(decision) if decision.approved => Ok(decision),
            Some(Decision { note, .. }) => {
                Err(Error::new(Code::Denied, format!("the user declined{}", noted(&note)), "do without it"))
            }
            None => Err(profile.filter(|profile| profile.is_stopped()).map_or_else(
                || {
                    Error::new(
                        Code::Cancelled,
                        "the question lapsed, or its tab has gone",
                        "list your tabs with browser_tabs",
                    )
                },
                |profile| profile.stopped(),
            )),
        }
    }

    /// Withdraws the agent's requests for help, and so takes their tabs back.
    pub fn stop_asking(&self) -> String {
        self.commons.approvals.withdraw(|asked| asked.is_from(self) && matches!(asked.question, Question::Help { .. }));
        self.save();
        "the user is no longer asked".into()
    }

    /// An answer that the agent has not come for must not pass for one to a later question.
    pub(crate) fn forget_answer(&self, tab: &Tab) {
        self.commons.approvals.withdraw(|asked| asked.answer.is_some() && asked.is_for(tab));
    }

    /// Before work that would close them under the user's hands.
    pub(super) fn require_none_taken_over(&self, tabs: &[Arc<Tab>]) -> Result<()> {
        tabs.iter()
            .filter(|tab| !tab.page.outlasts_release())
            .try_for_each(|tab| self.commons.takeovers.require_none(tab))
    }

    pub(crate) fn require_not_handed_over(&self, tab: &Tab) -> Result<()> {
        self.commons.takeovers.require_none(tab)?;
        let lineage = tab.lineage();
        let is_about_it = |asked: &Asked| asked.tab.as_ref().is_some_and(|tab| lineage.contains(&tab.id));
        let handed = self.commons.approvals.find(|asked| asked.answer.is_none() && is_about_it(asked));
        let next = "wait with the same browser_ask, or give that cancel=true if they have told you to go on";
        handed.map_or(Ok(()), |_| Err(Error::new(Code::Busy, format!("t{} is with the user", tab.id), next)))
    }
}

fn noted(note: &str) -> String {
    if note.trim().is_empty() { String::new() } else { format!(", and says {}", quote(note, MESSAGE_CHARS)) }
}
