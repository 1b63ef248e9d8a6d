//! Chromium, through the DevTools protocol.

pub mod attach;
mod browser;
mod driver;
mod events;
mod fence;
mod input;
pub mod launch;
mod page;
mod pipe;
pub mod relay;
mod script;
mod setup;
mod tab;
mod wake;

use crate::connection;
