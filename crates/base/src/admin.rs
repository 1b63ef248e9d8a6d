//! The ways into the dashboard, and what it needs of the server that it stands in.

use crate::{
    Result,
    home::{Home, create_private_folder},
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
        Answer::Failed(error) => Err(error),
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
        let token = Self::load(home)?.token.unwrap_or_else(|| Secret(format!("twa_{}", random_word())));
        create_private_folder(&home.state)?;
        store::save(&Self::path(home), &Self { token: Some(token.clone()) }).map(|()| token)
    }

    pub fn revoke(home: &Home) -> Result<()> {
        create_private_folder(&home.state)?;
        store::save(&Self::path(home), &Self::default())
    }
}
