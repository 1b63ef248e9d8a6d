//! The user's side: their own browsers, what they are asked, and what they order.

pub mod approvals;
mod board;
pub mod gate;
pub mod journal;
pub mod link;
mod orders;
pub mod petitions;
pub mod profile;
pub mod profiles;
mod scene;
pub mod stops;
pub mod takeover;
pub mod tickets;
pub mod work;
