//! Running and stopping the built-in agent's tasks, saving them as flows, and deciding on its notes.

use super::Reply;
use crate::Dashboard;
use serde::Deserialize;
use serde_json::{Map, json};
use tabwire_agent::{Status, Task, Tasks};
use tabwire_base::{Code, Error, Result, pairing::random_word, settings::Mode, text::quote};
use tabwire_engine::Stay;

/// Starts the key of each agent that runs a task for the dashboard.
const KEY: &str = "dashboard task ";
const NAME: &str = "Dashboard";

#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Run {
        goal: String,
        url: Option<String>,
        mode: Option<Mode>,
    },
    Stop {
        id: String,
    },
    /// `params` has `name=value` on each line.
    SaveFlow {
        id: String,
        name: String,
        params: String,
        expect: String,
    },
    ClearHistory,
    DecideNote {
        id: String,
        keep: bool,
    },
}

/// The key of the agent that has its actions, if it is done and the dashboard started it.
pub fn recorder_of(task: &Task) -> Option<&str> {
    task.owner.as_deref().filter(|key| key.starts_with(KEY) && task.record().status == Status::Done)
}

impl Dashboard {
    pub(super) async fn change_tasks(&self, change: Change) -> Result<Reply> {
        let tasks = Tasks::get();
        match change {
            Change::Run { goal, url, mode } => {
                // Each has an agent of its own, so that leave for one task is not leave for the next.
                let (presence, caller) = self.join(format!("{KEY}{}", random_word()), NAME, Stay::WhileConnected)?;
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
            Change::SaveFlow { id, name, params, expect } => {
                return self.save_flow(&*tasks.find(&id)?, name.trim(), &params, expect.trim()).await;
            }
            Change::ClearHistory => tasks.clear(),
            Change::DecideNote { id, keep } => tasks.notes.decide(&id, keep)?,
        }
        Ok(Reply::default())
    }

    async fn save_flow(&self, task: &Task, name: &str, params: &str, expect: &str) -> Result<Reply> {
        let pair = |line: &str| {
            let unfit =
                || Error::bad_argument(format!("{} has no =", quote(line, 60)), "write name=value on each line");
            line.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or_else(unfit)
        };
        let params: Map<_, _> =
            params.lines().filter(|line| !line.trim().is_empty()).map(pair).collect::<Result<_>>()?;
        let foreign = || Error::new(Code::NotFound, "that task's actions are not here", "run it again from this page");
        let (_presence, caller) =
            self.join(recorder_of(task).ok_or_else(foreign)?.into(), NAME, Stay::WhileConnected)?;
        let expect = Some(expect).filter(|text| !text.is_empty());
        let args = json!({ "action": "save", "name": name, "from": "1", "params": params, "expect": expect });
        Ok(Reply { output: Some(caller.call("browser_flow", args).await?.text), ..Reply::default() })
    }
}
