//! The daemon's doors: the local socket and the HTTP listener on loopback, with MCP on top of both.

mod extension;
mod http;
mod hub;
mod lines;
mod local;
mod mcp;
mod message;
mod page;
mod port;
mod sessions;
mod tokens;
mod websocket;

pub use local::{Ending, Server};
