//! Tools that agents propose. One becomes a tool only when the user approves.

use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, orders::Question};
use tabwire_engine::{Agent, Engine};
use tokio::{sync::watch, time::timeout};

const MOST_OPEN: usize = 16;
const MOST_OPEN_OF_ONE_AGENT: usize = 4;
const REMEMBERED: usize = 64;
const LAPSE: Duration = Duration::from_secs(60 * 60);

pub struct Proposals {
    engine: Arc<Engine>,
    asked: Mutex<Vec<Asked>>,
}

/// Unset until the user has answered.
type Outcome = watch::Receiver<Option<Result<()>>>;

struct Asked {
    agent: String,
    name: String,
    details: Vec<String>,
    outcome: Outcome,
}

pub struct Offer {
    pub name: String,
    /// All that it would do, for the user to read.
    pub details: Vec<String>,
    /// Whether it is a tool now.
    pub exists: bool,
    /// Why it could not become one, unless it has been proposed before.
    pub obstacle: Option<Error>,
    /// Makes it a tool.
    pub adopt: Box<dyn FnOnce() -> Result<()> + Send>,
}

/// With the marks that hide text, or turn it around, spelled out.
pub fn plainly(line: &str) -> String {
    let is_unseen = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..)
    };
    line.chars().map(|c| if is_unseen(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

impl Proposals {
    pub(crate) fn new(engine: &Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { engine: engine.clone(), asked: Mutex::default() })
    }

    /// Asks the user, and waits a while. The question stays open after that.
    pub async fn propose(self: &Arc<Self>, agent: &Agent, offer: Offer) -> Result<String> {
        let name = offer.name.clone();
        let mut outcome = self.ask(agent, offer)?;
        let patience = Duration::from_secs(agent.surroundings().settings.policy.approval_seconds.into());
        let _ = timeout(patience, outcome.wait_for(Option::is_some)).await;
        let told = outcome.borrow().clone();
        told.unwrap_or_else(|| {
            let what = format!("the user has been asked whether {name} may be a tool, and has not answered yet");
            Err(Error::new(Code::Pending, what, "tell them that you are waiting; find_tools has it once they agree"))
        })?;
        Ok(format!("the user has approved {name}; run it with call_tool"))
    }

    /// A proposal that has been made is not made again.
    fn ask(
        self: &Arc<Self>,
        agent: &Agent,
        Offer { name, details, exists, obstacle, adopt }: Offer,
    ) -> Result<Outcome> {
        let details: Vec<_> = details.iter().map(|line| plainly(line)).collect();
        let mut all = self.asked.lock();
        let stands = |asked: &Asked| match &*asked.outcome.borrow() {
            Some(Ok(())) => exists,
            Some(Err(error)) => error.code == Code::Denied,
            None => true,
        };
        if let Some(asked) = all.iter().find(|asked| asked.name == name && asked.details == details && stands(asked)) {
            return Ok(asked.outcome.clone());
        }
        obstacle.map_or(Ok(()), Err)?;
        let open = || all.iter().filter(|asked| asked.outcome.borrow().is_none());
        if open().any(|asked| asked.name == name) {
            let what = format!("another {name} waits for the user");
            return Err(Error::new(Code::Busy, what, "wait, or choose another name"));
        }
        if open().count() >= MOST_OPEN
            || open().filter(|asked| asked.agent == agent.name()).count() >= MOST_OPEN_OF_ONE_AGENT
        {
            let what = "too many proposals wait for the user";
            return Err(Error::new(Code::TooLarge, what, "wait until they have answered"));
        }
        if all.len() >= REMEMBERED {
            all.extract_if(.., |asked| asked.outcome.borrow().is_some()).next();
        }
        let question = Question::HttpTool { name: name.clone(), details: details.clone() };
        let (petition, occupant) = (self.engine.petition(&agent.name(), question), self.engine.occupy());
        let ((sender, outcome), proposals) = (watch::channel(None), self.clone());
        all.push(Asked { agent: agent.name(), name, details, outcome: outcome.clone() });
        tokio::spawn(async move {
            let answer = timeout(LAPSE, petition.is_approved()).await;
            // Two answers at once must not each write a file without the other's tool.
            let _only_writer = proposals.asked.lock();
            sender.send_replace(Some(match answer {
                Ok(true) => adopt(),
                Ok(false) => Err(Error::new(Code::Denied, "the user does not want that tool", "do without it")),
                Err(_) => Err(Error::new(Code::Cancelled, "the question lapsed", "repeat the call")),
            }));
            drop(occupant);
        });
        Ok(outcome)
    }
}
