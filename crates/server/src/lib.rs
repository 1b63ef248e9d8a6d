//! The daemon's doors: the local socket with MCP on top of it, and the HTTP listener on loopback.

mod extension;
mod http;
mod local;
mod mcp;
mod port;

pub use local::{Ending, Server};
