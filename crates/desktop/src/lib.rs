//! The user's machine: registering with its MCP clients and browsers, taking that back, and checking it.

mod browsers;
mod change;
mod clients;
mod config;
mod desktop;
mod disk;
pub mod doctor;
mod entry;
mod launcher;
mod ledger;
mod manifest;
mod places;
mod registry;
mod target;

pub use change::{Change, Direction};
pub use clients::client_names;
pub use desktop::{Desktop, Selection};
pub use target::Target;
