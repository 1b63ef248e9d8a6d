//! Flows: what an agent did, saved as a file, to be done again without a model.

mod approval;
mod edit;
mod export;
mod flow;
mod folder;
mod params;
#[cfg(test)]
mod properties;
mod record;
mod render;
mod repair;
mod replay;
mod step;
mod template;
mod tool;

pub use approval::{Approvals, Standing, offer_approved};
pub use export::export;
pub use flow::Flow;
pub use folder::Folder;
pub use tool::{describe_all, tool};
