//! Flows that are tools of their own. The user approves a flow's content, so any change takes the tool away.

use crate::{Flow, Folder, params::Values, replay::Run};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};
use tabwire_base::{Code, Error, Result, home::Home, store, text::one_line};
use tabwire_engine::Engine;
use tabwire_sites::{Offer, Schema, plainly};
use tabwire_tools::{Caller, Registry, Source, Tool};

/// The user has to read all of it.
const MOST_CHARS: usize = 16_000;
const FILE_CHECK: Duration = Duration::from_secs(1);

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// The digest of each flow as it was approved.
    approved: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Unapproved,
    Approved,
    /// Since it was approved.
    Changed,
}

pub struct Approvals(PathBuf);

fn digest_of(flow: &Flow) -> String {
    hex::encode(Sha256::digest(json!(flow).to_string()))
}

pub fn tool_name(flow: &str) -> String {
    format!("flow_{flow}")
}

impl Approvals {
    pub fn of(home: &Home) -> Self {
        Self(home.state.join("flows.json"))
    }

    fn load(&self) -> Result<Stored> {
        store::load(&self.0)
    }

    pub fn standing(&self, name: &str, flow: &Flow) -> Result<Standing> {
        Ok(match self.load()?.approved.get(name) {
            None => Standing::Unapproved,
            Some(digest) if *digest == digest_of(flow) => Standing::Approved,
            Some(_) => Standing::Changed,
        })
    }

    /// Only for the user's own word.
    pub fn grant(&self, name: &str, flow: &Flow) -> Result<()> {
        store::update(&self.0, |stored: &mut Stored| Ok(stored.approved.insert(name.into(), digest_of(flow)))).map(drop)
    }

    /// False if it was never approved.
    pub fn revoke(&self, name: &str) -> Result<bool> {
        store::update(&self.0, |stored: &mut Stored| Ok(stored.approved.remove(name).is_some()))
    }
}

impl Flow {
    /// All that it does and that it tells agents, uncut, for the user to approve.
    pub fn details(&self) -> Vec<String> {
        let step = |(number, step): (usize, &crate::step::Step)| {
            let brief = step.to_string();
            let other_names =
                step.targets().into_iter().filter_map(|target| Some(format!("; or by {}", target.get("or")?)));
            let whole =
                if brief.contains('…') { json!(step).to_string() } else { brief + &other_names.collect::<String>() };
            format!("{number}. {whole}")
        };
        let params = self.params.iter().map(|(name, param)| format!("takes {name}: {}", json!(param)));
        let about = (!self.description.is_empty()).then(|| format!("tells agents: {}", self.description));
        (1..).zip(&self.steps).map(step).chain(params).chain(about).map(|line| plainly(&line)).collect()
    }
}

pub async fn propose(caller: &Caller, name: &str, flow: Flow) -> Result<String> {
    let (approvals, details) = (Approvals::of(caller.agent.home()), flow.details());
    if approvals.standing(name, &flow)? == Standing::Approved {
        return Ok(format!("{} is a tool already", tool_name(name)));
    }
    if details.iter().map(String::len).sum::<usize>() > MOST_CHARS {
        return Err(Error::new(Code::TooLarge, "the flow is too long for the user to check", "split it"));
    }
    let (own_name, registry) = (name.to_owned(), caller.registry.clone());
    let adopt = Box::new(move || approvals.grant(&own_name, &flow).map(|()| drop(registry.of_source())));
    let offer = Offer { name: tool_name(name), details, exists: false, obstacle: None, adopt };
    caller.registry.sites.proposals.propose(&caller.agent, offer).await
}

/// Tells one state of a file from another, without reading it.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(file: &Path) -> Stamp {
    file.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())))
}

struct Approved {
    engine: Arc<Engine>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// The files that the tools came from.
    files: Vec<(PathBuf, Stamp)>,
    tools: Vec<Arc<Tool>>,
}

/// Has the registry offer the approved flows, now and as they change.
pub fn offer_approved(engine: &Arc<Engine>, registry: &Registry) {
    let files = vec![(Approvals::of(engine.home()).0, None)];
    let approved = Arc::new(Approved { engine: engine.clone(), known: Mutex::new(Known { files, tools: Vec::new() }) });
    registry.draw_on(approved.clone());
    // Calls look for themselves. This is for clients that wait to hear of changes.
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(FILE_CHECK).await;
            approved.tools();
        }
    });
}

impl Source for Approved {
    fn tools(&self) -> Vec<Arc<Tool>> {
        let mut known = self.known.lock();
        if known.files.iter().any(|(file, seen)| stamp(file) != *seen) {
            *known = self.survey();
            self.engine.note_new_offers();
        }
        known.tools.clone()
    }
}

impl Approved {
    fn survey(&self) -> Known {
        let (approvals, folder) = (Approvals::of(self.engine.home()), Folder::of(self.engine.home()));
        let mut known = Known { files: vec![(approvals.0.clone(), stamp(&approvals.0))], tools: Vec::new() };
        for (name, digest) in approvals.load().unwrap_or_default().approved {
            known.files.extend(folder.file(&name).map(|file| (file.clone(), stamp(&file))));
            let flow = folder.load(&name).ok().filter(|flow| digest_of(flow) == digest);
            known.tools.extend(flow.and_then(|flow| tool_of(name, flow)).map(Arc::new));
        }
        known
    }
}

/// It runs the flow as it was approved, whatever becomes of the file meanwhile.
fn tool_of(name: String, flow: Flow) -> Option<Tool> {
    let (schema, time) = (Schema::new(flow.input_schema()).ok()?, flow.time_limit());
    let description = format!("Run the saved flow {name} in the browser. {}", one_line(&flow.description, 600));
    let (tool, saved) = (tool_name(&name), Arc::new((name, flow)));
    Some(Tool::approved(&tool, description.trim_end().into(), schema, time, move |caller: Caller, args: Value| {
        let saved = saved.clone();
        Box::pin(async move {
            let mut given: Values = crate::step::typed(args)?;
            let tab = given.shift_remove("tab");
            let tab = tab.as_ref().and_then(Value::as_str).filter(|tab| !tab.is_empty());
            Run::whole(&saved.0, &saved.1, &given, tab).start(&caller).await
        })
    }))
}
