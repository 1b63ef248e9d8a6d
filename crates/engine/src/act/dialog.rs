//! Answering `alert`, `confirm`, `prompt` and the question before a page is left.

use super::outcome::Silence;
use crate::{
    Agent, Intent, Tab,
    agent::consent::Need,
    notes::{note, note_sending},
    tab::activity::Activity,
};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, text::quote};
use tokio::time::{Instant, timeout};

/// How long after consent a page takes to start leaving.
const LEAVING: Duration = Duration::from_secs(1);

impl Agent {
    /// The only tab that a dialog holds, if there is just one.
    pub fn tab_with_dialog(&self) -> Option<Arc<Tab>> {
        let mut held = self.tabs().into_iter().filter(|tab| tab.activity.borrow().dialog.is_some());
        held.next().filter(|_| held.next().is_none())
    }

    pub async fn answer_dialog(self: &Arc<Self>, tab: Arc<Tab>, accept: bool, text: Option<&str>) -> Result<String> {
        // Every call gives up its turn when a dialog opens, so this never waits behind the call that it unblocks.
        let mut turn = self.turn(tab.clone(), Intent::Act).await?;
        let (dialog, answered, document) = {
            let activity = tab.activity.borrow();
            (activity.dialog.clone(), activity.dialogs_closed, activity.main_document())
        };
        let dialog = dialog.ok_or_else(|| {
            Error::new(Code::NoDialog, format!("t{} has no open dialog", tab.id), "go on without answering")
        })?;
        // Dismissing frees the tab and does no more, but accepting acts on the site that asks.
        let asker = dialog.frame.clone().unwrap_or_else(|| tab.page.main_frame());
        let closed = self.closed_site(&tab, &tab.activity.borrow(), &asker);
        if let Some(site) = closed.filter(|_| accept && dialog.kind != "alert") {
            turn.obtain(&site, Need::Use).await?;
        }
        note(|notes| notes.dialog = Some(dialog.message.clone()));
        let mut action = turn.begin_unseen();
        action.followed.extend(document.clone());
        tab.activity.send_modify(|activity| activity.is_let_go = accept && dialog.kind == "beforeunload");
        note_sending();
        tab.page.answer_dialog(accept, text.or(Some(&dialog.suggestion))).await?;
        let _ =
            timeout(LEAVING, tab.activity.subscribe().wait_for(|activity| activity.dialogs_closed != answered)).await;

        let verb = if accept { "accepted" } else { "dismissed" };
        let line = match dialog.kind.as_str() {
            "beforeunload" if accept => {
                let has_left =
                    |activity: &Activity| activity.main().is_navigating() || activity.main_document() != document;
                let _ = tab.until(Instant::now() + LEAVING, has_left).await;
                "accepted the beforeunload dialog, so the page is left".into()
            }
            "beforeunload" => "dismissed the beforeunload dialog, so the page was not left".into(),
            kind => format!("{verb} the {kind} {}", quote(&dialog.message, 100)),
        };
        turn.conclude(action, vec![line], Silence::Expected).await
    }
}
