//! MCP on the local socket, one message to a line.
//!
//! `rmcp` alone refuses a malformed request without its id, so that the client would wait for ever.

use crate::message::{refusal, request_id, typed};
use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use serde_json::Value;
use std::io;
use tabwire_base::link::MESSAGE_BYTES;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader, Empty, ReadHalf, WriteHalf};

/// The front keeps to the limit on messages, but writes them anew, which can make them longer.
const LINE_BYTES: usize = 2 * MESSAGE_BYTES;

pub struct Lines<S: AsyncWrite> {
    reader: BufReader<ReadHalf<S>>,
    /// What has come of the next line. It outlasts a `receive` that is dropped.
    line: Vec<u8>,
    writer: AsyncRwTransport<RoleServer, Empty, WriteHalf<S>>,
}

impl<S: AsyncRead + AsyncWrite + Send + 'static> Lines<S> {
    pub fn new(stream: S) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self {
            reader: BufReader::new(reader),
            line: Vec::new(),
            writer: AsyncRwTransport::new(tokio::io::empty(), writer),
        }
    }
}

impl<S: AsyncRead + AsyncWrite + Send + 'static> Transport<RoleServer> for Lines<S> {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = (LINE_BYTES - self.line.len()) as u64;
            (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let message: Value = serde_json::from_slice(&std::mem::take(&mut self.line)).ok()?;
            match typed(&message) {
                Ok(message) => return Some(message),
                // A notification gets no answer.
                Err(_) if message.get("id").is_none() && message["method"].is_string() => {}
                Err(error) => drop(tokio::spawn(self.writer.send(refusal(request_id(&message), &error)))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close().await
    }
}
