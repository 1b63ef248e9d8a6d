//! The ways into the dashboard, and what it needs of the server that it stands in.

use crate::{
    Result,
    home::Home,
    link::{Answer, Ask, Link, Status},
    orders::Order,
    pairing::{Secret, random_word},
    store,
    tokens::TokenOrder,
};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub trait Doors: Send + Sync {
    fn status(&self) -> Status;
    fn obey(&self, order: TokenOrder) -> Result<Answer>;
}

/// A link that opens the dashboard once. Starts the daemon if none runs.
pub fn one_time_link(home: &Home) -> Result<String> {
    let ticket = random_word();
    match Link::open(home, &Ask::Order(Order::Admit { ticket: Secret(ticket.clone()) }))?.answer {
        Answer::Port(port) => Ok(format!("http://127.0.0.1:{port}/dashboard?ticket={ticket}")),
        _ => Err(Link::lost()),
    }
}

/// The bearer with which scripts use the dashboard. No MCP token does.
#[derive(Default, Serialize, Deserialize)]
pub struct AdminToken {
    pub token: Option<Secret>,
}

impl AdminToken {
    fn path(home: &Home) -> PathBuf {
        home.state.join("dashboard.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        store::load(&Self::path(home))
    }

    /// Makes one if there is none.
    pub fn give(home: &Home) -> Result<Secret> {
        let fresh = || Secret(format!("twa_{}", random_word()));
        store::update(&Self::path(home), |stored: &mut Self| Ok(stored.token.get_or_insert_with(fresh).clone()))
    }

    pub fn revoke(home: &Home) -> Result<()> {
        store::update(&Self::path(home), |stored: &mut Self| Ok(stored.token.take())).map(drop)
    }
}
