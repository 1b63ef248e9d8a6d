//! What every other crate needs: errors, folders, settings, confined paths, masking and the local socket.

pub mod error;
pub mod extension;
pub mod files;
pub mod home;
pub mod link;
pub mod mask;
pub mod settings;
pub mod store;
pub mod text;

pub use error::{Code, Error, Result};
