//! The questions that wait for the user.

use super::{gate::Gate, profile::Profile};
use crate::{Agent, Tab, agent::consent::Need};
use parking_lot::Mutex;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    orders::{Approval, Decision, Question},
    pairing::random_word,
};

const MOST_OF_ONE_AGENT: usize = 8;
const MOST: usize = 64;
const ID_CHARS: usize = 6;

#[derive(Default)]
pub struct Approvals(Mutex<Vec<Asked>>);

#[derive(Clone)]
pub struct Asked {
    pub id: String,
    pub agent: Arc<Agent>,
    pub gate: Option<Gate>,
    /// The tab that is with the user meanwhile.
    pub tab: Option<Arc<Tab>>,
    pub question: Question,
    /// It stays until the agent comes for it.
    pub answer: Option<Decision>,
}

impl Asked {
    pub fn approval(&self) -> Approval {
        let browser = self.gate.as_ref().map(Gate::name);
        Approval { id: self.id.clone(), agent: self.agent.name(), browser, question: self.question.clone() }
    }

    pub fn is_from(&self, agent: &Agent) -> bool {
        std::ptr::eq(&*self.agent, agent)
    }

    pub fn is_for(&self, tab: &Tab) -> bool {
        self.tab.as_ref().is_some_and(|own| own.id == tab.id)
    }

    pub fn is_about(&self, profile: &Profile) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.id() == profile.install)
    }

    /// Sharing a tab, or another answer, may have settled it.
    fn is_moot(&self) -> bool {
        match (&self.question, &self.gate) {
            (Question::Site { site, scripts }, Some(gate)) => {
                self.agent.verdict(gate, site, if *scripts { Need::Scripts } else { Need::Use }).is_some()
            }
            _ => self.answer.is_none() && self.tab.as_ref().is_some_and(|tab| tab.is_closed()),
        }
    }
}

pub fn new_id() -> String {
    random_word()[..ID_CHARS].to_owned()
}

impl Approvals {
    /// Gives its id. A question that has been asked is not asked again.
    pub fn raise(
        &self,
        agent: &Arc<Agent>,
        gate: Option<Gate>,
        tab: Option<&Arc<Tab>>,
        question: Question,
    ) -> Result<String> {
        self.open();
        let mut all = self.0.lock();
        let own = || all.iter().filter(|asked| asked.is_from(agent));
        let is_same_place = |asked: &Asked| {
            asked.gate.as_ref().map(Gate::id) == gate.as_ref().map(Gate::id)
                && asked.tab.as_ref().map(Arc::as_ptr) == tab.map(Arc::as_ptr)
        };
        if let Some(asked) = own().find(|asked| asked.question == question && is_same_place(asked)) {
            return Ok(asked.id.clone());
        }
        if own().filter(|asked| asked.answer.is_none()).count() >= MOST_OF_ONE_AGENT || all.len() >= MOST {
            return Err(Error::new(
                Code::TooLarge,
                "too many questions wait for the user",
                "wait until they have answered",
            ));
        }
        // A tab is with the user for one reason at a time.
        all.retain(|asked| tab.is_none() || !is_same_place(asked));
        let id = new_id();
        all.push(Asked { id: id.clone(), agent: agent.clone(), gate, tab: tab.cloned(), question, answer: None });
        agent.commons.note_change();
        Ok(id)
    }

    /// Those that have no answer yet.
    pub fn open(&self) -> Vec<Asked> {
        let all = self.0.lock().clone();
        let (moot, open): (Vec<_>, Vec<_>) = all.into_iter().partition(Asked::is_moot);
        self.0.lock().retain(|asked| moot.iter().all(|gone| gone.id != asked.id));
        open.into_iter().filter(|asked| asked.answer.is_none()).collect()
    }

    pub fn find(&self, is_meant: impl Fn(&Asked) -> bool) -> Option<Asked> {
        self.0.lock().iter().find(|asked| is_meant(asked)).cloned()
    }

    pub fn answer(&self, id: &str, decision: Decision) {
        self.0.lock().iter_mut().filter(|asked| asked.id == id).for_each(|asked| asked.answer = Some(decision.clone()));
    }

    pub fn withdraw(&self, is_meant: impl Fn(&Asked) -> bool) {
        let gone: Vec<_> = self.0.lock().extract_if(.., |asked| is_meant(asked)).collect();
        gone.iter().take(1).for_each(|asked| asked.agent.commons.note_change());
    }
}
