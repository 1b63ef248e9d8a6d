//! Firefox, through WebDriver BiDi. Only `launch` knows of a process or a profile.

mod browser;
mod events;
mod fetch;
mod input;
pub mod launch;
mod network;
mod page;
mod raw;
mod script;
mod socket;
mod tab;
mod value;
