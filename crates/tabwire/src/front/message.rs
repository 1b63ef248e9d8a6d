//! Reading a client's messages, so that even one that is too large or malformed gets an answer.

use serde::Deserialize;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use tabwire_base::{
    Code, Error,
    link::{MESSAGE_BYTES, read_message},
};

pub enum Incoming {
    Message(Value),
    Refused(Request, Error),
}

#[derive(Clone, PartialEq)]
pub struct Request {
    pub id: Value,
    pub is_tool_call: bool,
}

/// What routes a message. The rest is skipped without being kept.
#[derive(Deserialize, Default)]
pub struct Envelope {
    #[serde(default)]
    pub id: Value,
    pub method: Option<String>,
}

impl Request {
    pub fn of(message: &Value) -> Option<Self> {
        Some(Self { id: message.get("id")?.clone(), is_tool_call: message.get("method")? == "tools/call" })
    }

    fn salvaged_from(message: impl Read) -> Self {
        let Envelope { id, method } = serde_json::from_reader(BufReader::new(message)).unwrap_or_default();
        Self { is_tool_call: !id.is_null() && method.as_deref() == Some("tools/call"), id }
    }
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        input.take(MESSAGE_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|size| *size > 0)?;
    }
    if line.len() == MESSAGE_BYTES && !line.ends_with(b"\n") {
        // Many clients write the id last.
        let mut rest = RestOfLine { input, has_ended: false };
        let request = Request::salvaged_from(line.as_slice().chain(&mut rest));
        std::io::copy(&mut rest, &mut std::io::sink()).ok()?;
        let error = Error::new(
            Code::TooLarge,
            "the message is over 16 MiB",
            "send less, or put the data in a file for browser_upload",
        );
        return Some(Incoming::Refused(request, error));
    }
    let refuse = |line: &[u8], error| Incoming::Refused(Request::salvaged_from(line), error);
    Some(read_message(&mut line).map_or_else(|error| refuse(&line, error), Incoming::Message))
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let mut piece = Vec::with_capacity(buffer.len());
        self.input.take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        self.has_ended = piece.is_empty() || piece.ends_with(b"\n");
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
