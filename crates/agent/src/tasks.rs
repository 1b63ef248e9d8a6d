//! The daemon's tasks: those that run, and the history.

use crate::{
    notes::Notes,
    record::{Ending, Record, Status},
    task::Task,
};
use parking_lot::{Mutex, MutexGuard};
use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};
use tabwire_base::{Code, Error, Result, home::create_private_folder, store, text::quote};
use tabwire_engine::{Agent, Engine};

const MOST_RUNNING: usize = 16;
const MOST_RUNNING_OF_ONE: usize = 4;
/// So many ended ones stay in memory even with no history on disk, for their agents to fetch.
const LEAST_KEPT: usize = 50;
const RECORD_FILE: &str = "task.json";

static TASKS: OnceLock<Tasks> = OnceLock::new();

pub struct Tasks {
    pub(crate) engine: Arc<Engine>,
    pub notes: Notes,
    /// The oldest comes first. They are read when first needed.
    all: OnceLock<Mutex<Vec<Arc<Task>>>>,
}

impl Tasks {
    pub fn run_on(engine: &Arc<Engine>) {
        TASKS.get_or_init(|| Self { engine: engine.clone(), notes: Notes::of(engine.home()), all: OnceLock::new() });
    }

    pub fn get() -> &'static Self {
        TASKS.get().expect("the daemon sets them up before it serves")
    }

    fn root(&self) -> PathBuf {
        self.engine.home().state.join("tasks")
    }

    pub(crate) fn folder_of(&self, id: &str) -> PathBuf {
        self.root().join(id)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Task>>> {
        self.all.get_or_init(|| Mutex::new(self.load())).lock()
    }

    fn load(&self) -> Vec<Arc<Task>> {
        let read = |folder: std::fs::DirEntry| {
            let mut record: Record = store::load(&folder.path().join(RECORD_FILE)).ok()?;
            if record.status == Status::Running {
                (record.status, record.reason) = (Status::Stopped, Some("tabwire ended while it ran".into()));
            }
            (*folder.file_name() == *record.id).then_some(record)
        };
        let mut records: Vec<_> =
            std::fs::read_dir(self.root()).into_iter().flatten().flatten().filter_map(read).collect();
        records.sort_by_key(|record| record.began);
        records.into_iter().map(|record| Task::new(None, record)).collect()
    }

    /// The newest comes first.
    pub fn list(&self) -> Vec<Arc<Task>> {
        self.lock().iter().rev().cloned().collect()
    }

    pub fn find(&self, id: &str) -> Result<Arc<Task>> {
        self.lock().iter().find(|task| task.record().id == id.trim()).cloned().ok_or_else(|| unknown(id))
    }

    pub(crate) fn find_of(&self, agent: &Agent, id: &str) -> Result<Arc<Task>> {
        let is_own = |task: &Arc<Task>| task.owner.as_ref() == Some(&agent.surroundings().client.agent);
        self.find(id).ok().filter(is_own).ok_or_else(|| unknown(id))
    }

    pub(crate) fn admit(&self, agent: &Agent, record: Record) -> Result<Arc<Task>> {
        let (owner, mut all) = (Some(agent.surroundings().client.agent.clone()), self.lock());
        let running = || all.iter().filter(|task| task.is_running());
        let busy = |what| Err(Error::new(Code::Busy, what, "wait for one to end"));
        if running().filter(|task| task.owner == owner).count() >= MOST_RUNNING_OF_ONE {
            return busy(format!("you have {MOST_RUNNING_OF_ONE} tasks running"));
        }
        if running().count() >= MOST_RUNNING {
            return busy(format!("{MOST_RUNNING} tasks are running"));
        }
        self.save(&record)?;
        let task = Task::new(owner, record);
        all.push(task.clone());
        Ok(task)
    }

    fn kept_on_disk(&self) -> usize {
        self.engine.settings().map_or(usize::MAX, |settings| settings.agent.kept_tasks)
    }

    fn save(&self, record: &Record) -> Result<()> {
        if self.kept_on_disk() == 0 {
            return Ok(());
        }
        create_private_folder(&self.folder_of(&record.id))?;
        store::save(&self.folder_of(&record.id).join(RECORD_FILE), &record.for_disk())
    }

    /// It is on disk before anyone hears of its end.
    pub(crate) fn conclude(&self, task: &Task, ending: Ending, agent: &Agent) {
        let mut record = task.record().clone();
        record.end(ending);
        record.mask(|text| agent.mask(text));
        if let Err(error) = self.save(&record) {
            tabwire_base::log(format!("a task is not in the history: {error}"));
        }
        task.record.send_replace(record);
        self.trim(self.kept_on_disk(), LEAST_KEPT);
    }

    /// Forgets all that have ended.
    pub fn clear(&self) {
        self.trim(0, 0);
    }

    fn trim(&self, on_disk: usize, in_memory: usize) {
        let mut all = self.lock();
        let ended: Vec<_> = all.iter().rev().filter(|task| !task.is_running()).cloned().collect();
        for (age, task) in ended.iter().enumerate().skip(on_disk) {
            let _ = std::fs::remove_dir_all(self.folder_of(&task.record().id));
            all.retain(|other| age < in_memory || !Arc::ptr_eq(other, task));
        }
    }
}

fn unknown(id: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no task {} of yours", quote(id, 40)), "use an id that run_task gave")
}
