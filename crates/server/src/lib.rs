//! The daemon's doors: the local socket, and MCP on top of it.

mod local;
mod mcp;

pub use local::{Ending, Server};
