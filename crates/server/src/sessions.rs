//! The sessions of HTTP clients.
//!
//! `rmcp` has sessions of its own, but they answer only by stream, keep every answer for a minute, and know no tokens.

mod outbox;
mod session;

pub use outbox::{During, EventId};
pub use session::{Delivery, Reader, Visit};

use crate::mcp::Handler;
use parking_lot::Mutex;
use session::Session;
use std::{collections::HashMap, sync::Arc};
use tabwire_base::{Code, Error, Result, link::Client};
use tabwire_engine::{Engine, Stay};
use tabwire_tools::Registry;
use tokio_util::sync::CancellationToken;

/// A client that has been let in, and is about to become an agent.
pub struct Applicant {
    pub client: Client,
    pub stay: Stay,
    /// Fires if its token is revoked.
    pub ended: CancellationToken,
}

#[derive(Default)]
pub struct Sessions(Arc<Mutex<HashMap<String, Arc<Session>>>>);

impl Sessions {
    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub fn open(
        &self,
        engine: &Arc<Engine>,
        registry: &Arc<Registry>,
        applicant: Applicant,
        delivery: Delivery,
    ) -> Result<Visit> {
        let Applicant { client, stay, ended } = applicant;
        let (limits, token) = (&engine.settings()?.http, client.token.clone());
        let mut all = self.0.lock();
        if all.len() >= limits.sessions as usize {
            let spare =
                all.values().filter_map(|session| Some((session.token != token, session.spare_since()?, &session.id)));
            let id = spare.min().map(|(.., id)| id.clone()).ok_or_else(|| {
                let next = "end some, or raise sessions under [http] in config.toml";
                Error::new(Code::Busy, format!("{} sessions are in use", all.len()), next)
            })?;
            all.remove(&id).inspect(|session| session.ended.cancel());
        }
        let handler = Handler::new(engine, registry, client, stay)?;
        let (visit, session, serving) = Session::start(handler, token, delivery, ended, limits.grace_seconds);
        all.insert(session.id.clone(), session.clone());
        let table = self.0.clone();
        tokio::spawn(async move {
            serving.await;
            table.lock().remove(&session.id);
        });
        Ok(visit)
    }

    /// A session is known only to its own token, on its own route.
    pub fn visit(&self, id: &str, token: Option<&str>, delivery: Delivery) -> Result<Visit> {
        let session = self.0.lock().get(id).cloned();
        let is_meant = |session: &Arc<Session>| {
            session.token.as_deref() == token && session.delivery == delivery && !session.ended.is_cancelled()
        };
        session.filter(is_meant).map(Visit::new).ok_or_else(session::over)
    }

    pub fn end(&self, id: &str) {
        self.0.lock().remove(id).inspect(|session| session.ended.cancel());
    }
}
