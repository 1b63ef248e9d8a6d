//! The tools that agents call, and the one path that every call takes.

mod browser;
mod coerce;
mod dispatch;
mod meta;
mod registry;
mod schema;

pub use dispatch::Caller;
pub use registry::{INSTRUCTIONS, Registry, Tool};
