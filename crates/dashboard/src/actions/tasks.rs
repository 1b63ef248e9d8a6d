//! Running and stopping the built-in agent's tasks, and deciding on its notes.

use super::Reply;
use crate::Dashboard;
use serde::Deserialize;
use serde_json::json;
use std::sync::Arc;
use tabwire_agent::Tasks;
use tabwire_base::{Result, audience::Silent, link::Client, pairing::random_word, settings::Mode};
use tabwire_engine::Stay;
use tabwire_tools::Caller;

#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Run { goal: String, url: Option<String>, mode: Option<Mode> },
    Stop { id: String },
    ClearHistory,
    DecideNote { id: String, keep: bool },
}

impl Dashboard {
    pub(super) async fn change_tasks(&self, change: Change) -> Result<Reply> {
        let tasks = Tasks::get();
        match change {
            Change::Run { goal, url, mode } => {
                // Each has an agent of its own, so that leave for one task is not leave for the next.
                let client =
                    Client::here(format!("dashboard {}", random_word()), "Dashboard".into(), Default::default());
                let presence = self.engine.join(Client { folder: None, ..client }, Stay::WhileConnected)?;
                let caller = Caller::new(self.registry.clone(), presence.agent.clone(), Arc::new(Silent));
                let started =
                    caller.call("run_task", json!({ "goal": goal, "url": url, "mode": mode, "seconds": 0 })).await?;
                let task = tasks.find(started.structured.unwrap_or_default()["id"].as_str().unwrap_or_default())?;
                let go = Some(format!("task/{}", task.record().id));
                tokio::spawn(async move {
                    task.await_end().await;
                    drop(presence);
                });
                return Ok(Reply { go, ..Reply::default() });
            }
            Change::Stop { id } => tasks.find(&id)?.cancel().await,
            Change::ClearHistory => tasks.clear(),
            Change::DecideNote { id, keep } => tasks.notes.decide(&id, keep)?,
        }
        Ok(Reply::default())
    }
}
