//! The built-in agent: a model does a whole task, through the same dispatch as any other agent.

mod discretion;
mod fence;
mod guides;
mod model;
mod notes;
mod question;
mod record;
mod report;
mod task;
mod tasks;
mod tools;
mod work;

pub use model::{Address, Tokens, key};
pub use notes::{Note, Notes};
pub use question::{ask, has_model};
pub use record::{Evidence, Record, Status, Step};
pub use report::Report;
pub use task::Task;
pub use tasks::Tasks;
pub use tools::tools;
