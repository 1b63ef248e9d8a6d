//! What all doors of the daemon share.

use crate::{sessions::Sessions, tokens::Tokens};
use parking_lot::Mutex;
use std::sync::Arc;
use tabwire_base::{
    Result,
    admin::Doors,
    link::{Answer, Client, Refusal, Status},
    settings::Choices,
    tokens::TokenOrder,
};
use tabwire_engine::Engine;
use tabwire_tools::Registry;

pub struct Hub {
    pub engine: Arc<Engine>,
    pub registry: Arc<Registry>,
    pub port: u16,
    pub port_problem: Option<String>,
    pub tokens: Tokens,
    pub sessions: Sessions,
    pub last_refusal: Mutex<Option<Refusal>>,
    /// Each `tabwire serve` that keeps the daemon.
    pub keepers: Mutex<Vec<Client>>,
}

impl Hub {
    /// A URL brings no surroundings, so its client gets those of `tabwire serve`, or else the daemon's own.
    pub fn url_client(&self) -> Client {
        let own = || Client::here(String::new(), String::new(), Choices::default());
        Client { folder: None, ..self.keepers.lock().last().cloned().unwrap_or_else(own) }
    }
}

impl Doors for Hub {
    fn status(&self) -> Status {
        Status {
            port_problem: self.port_problem.clone(),
            served: !self.keepers.lock().is_empty(),
            tokens: self.tokens.status(),
            sessions: self.sessions.count(),
            last_refusal: self.last_refusal.lock().clone(),
            ..self.engine.status()
        }
    }

    fn obey(&self, order: TokenOrder) -> Result<Answer> {
        match order {
            TokenOrder::Give { name, limits, choices } => {
                self.tokens.give(&name, limits, choices, self.port).map(Answer::Token)
            }
            TokenOrder::Revoke { name } => {
                self.engine.expel(&self.tokens.revoke(&name)?);
                Ok(Answer::Ready)
            }
        }
    }
}
