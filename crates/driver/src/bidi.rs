//! WebDriver BiDi, for a launched Firefox and for the sessions of a WebDriver server.

pub mod browser;
mod cookies;
mod events;
mod fetch;
pub mod grid;
mod input;
pub mod launch;
mod network;
mod page;
mod raw;
mod script;
mod tab;
mod value;
