//! The tools that agents call, and the one path that every call takes.

mod browser;
mod catalogue;
mod coerce;
mod devtools;
mod dispatch;
mod meta;
mod propose;
mod registry;
pub mod schema;
mod site;
mod tool;
mod trail;

pub use dispatch::Caller;
pub use registry::{INSTRUCTIONS, Registry, Source, built_in, is_name_of, reference};
pub use site::SITE_RESOURCES;
pub use tabwire_devtools::packages::Package;
pub use tool::{Definition, Effect, Tool};
pub use trail::{Deed, Trail, Unfinished};
