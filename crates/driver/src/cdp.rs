//! Chromium, through the DevTools protocol.

pub mod attach;
pub mod browser;
mod driver;
mod events;
mod fence;
mod fetch;
mod front;
mod input;
pub mod launch;
mod page;
mod pipe;
mod raw;
pub mod relay;
mod script;
mod setup;
mod tab;
mod wake;

use crate::connection;
