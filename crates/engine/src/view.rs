//! The view: a page as lines, kept up to date, paged within a budget, and compared.

pub mod closed;
pub mod diff;
pub mod label;
pub mod line;
pub mod mirror;
pub mod pager;
pub mod refs;
pub mod reply;
pub mod snapshot;
