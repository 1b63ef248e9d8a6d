//! What every other crate needs: errors, folders, settings, policy, confined paths, masking and the local socket.

pub mod admin;
pub mod apps;
pub mod audience;
pub mod error;
pub mod extension;
pub mod files;
pub mod home;
pub mod link;
pub mod mask;
pub mod orders;
mod output;
pub mod pairing;
pub mod policy;
pub mod ports;
pub mod scene;
pub mod settings;
pub mod site;
pub mod store;
pub mod text;
pub mod tokens;
pub mod vault;

pub use error::{Code, Error, Result};
