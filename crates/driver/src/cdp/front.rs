//! Putting the user's tab back in front, where an attached browser has raised an agent's popup over it.

use super::{browser::Browser, connection::Session};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// After this long, the user may have gone to another tab by themselves.
const KEPT: Duration = Duration::from_secs(10);

/// The tab in front of each window, as an action began.
pub struct Fronts {
    tabs: Vec<String>,
    noted: Instant,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Targets {
    target_infos: Vec<Target>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    target_id: String,
    #[serde(default)]
    embedder_data: Value,
}

impl Browser {
    fn with_fronts(self: &Arc<Self>, then: impl FnOnce(&Self, Vec<String>) + Send + 'static) {
        let browser = self.clone();
        let take = move |Targets { target_infos }| {
            let fronts = target_infos.into_iter().filter(|tab| tab.embedder_data["tabActive"] == true);
            then(&browser, fronts.map(|tab| tab.target_id).collect());
        };
        drop(self.root.ask_then("Target.getTargets", json!({ "filter": [{ "type": "tab" }] }), take));
    }

    pub fn note_fronts(self: &Arc<Self>) {
        if self.is_watched() {
            self.with_fronts(|browser, tabs| *browser.fronts.lock() = Some(Fronts { tabs, noted: Instant::now() }));
        }
    }

    pub fn restore_fronts(self: &Arc<Self>, popup: &Session) {
        let before = self
            .fronts
            .lock()
            .as_ref()
            .filter(|fronts| fronts.noted.elapsed() < KEPT)
            .map(|fronts| fronts.tabs.clone());
        let (Some(before), browser) = (before, self.clone()) else { return };
        let restore = move |browser: &Self, now: Vec<String>| {
            for tab in before.iter().filter(|tab| !now.contains(tab)) {
                browser.root.tell("Target.activateTarget", json!({ "targetId": tab }));
            }
        };
        // It is shown by the time that it answers.
        drop(popup.ask_then("Runtime.getIsolateId", json!({}), move |IgnoredAny| browser.with_fronts(restore)));
    }
}
