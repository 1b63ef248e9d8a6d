//! Questions for the user that belong to no agent's run, such as whether a page may publish tools.

use crate::{Engine, agent::fit_name};
use parking_lot::Mutex;
use std::sync::Arc;
use tabwire_base::orders::{Approval, Question};
use tokio::sync::oneshot;

#[derive(Default)]
pub struct Petitions(Mutex<Vec<(Approval, oneshot::Sender<bool>)>>);

/// The question is withdrawn when this is dropped. Its asker bounds how many there are.
pub struct Petition {
    engine: Arc<Engine>,
    id: String,
    answer: oneshot::Receiver<bool>,
}

impl Petitions {
    pub fn open(&self) -> Vec<Approval> {
        self.0.lock().iter().map(|(approval, _)| approval.clone()).collect()
    }

    /// False if there is no such question.
    pub fn answer(&self, id: &str, is_approved: bool) -> bool {
        let asked = self.0.lock().extract_if(.., |(approval, _)| approval.id == id).next();
        asked.map(|(_, answer)| answer.send(is_approved)).is_some()
    }
}

impl Engine {
    pub fn petition(self: &Arc<Self>, asker: &str, question: Question) -> Petition {
        let (id, (sender, answer)) = (super::approvals::new_id(), oneshot::channel());
        let approval = Approval { id: id.clone(), agent: fit_name(asker), browser: None, question };
        self.commons.petitions.0.lock().push((approval, sender));
        self.commons.note_change();
        Petition { engine: self.clone(), id, answer }
    }
}

impl Petition {
    pub async fn is_approved(mut self) -> bool {
        (&mut self.answer).await.unwrap_or_default()
    }
}

impl Drop for Petition {
    fn drop(&mut self) {
        self.engine.commons.petitions.answer(&self.id, false);
        self.engine.commons.note_change();
    }
}
