//! The user's machine: registering with its MCP clients and browsers, checking that, the tray, and starting at login.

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
mod snippet;
mod startup;
mod target;
pub mod tray;

pub use change::{Change, Direction};
pub use clients::client_names;
pub use desktop::{Desktop, Selection};
pub use snippet::Snippet;
pub use startup::{Role, Startup};
pub use target::Target;
