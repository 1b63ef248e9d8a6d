//! Chromium, through the DevTools protocol.

mod browser;
mod connection;
mod events;
mod input;
pub mod launch;
mod page;
mod pipe;
mod script;
mod tab;
