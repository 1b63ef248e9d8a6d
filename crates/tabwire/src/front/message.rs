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
        let id = fit_id(id);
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
    let message = match read_message(&mut line) {
        Ok(message) => message,
        Err(error) => return Some(Incoming::Refused(Request::salvaged_from(line.as_slice()), error)),
    };
    let Some(flaw) = flaw_of_request(&message) else { return Some(Incoming::Message(message)) };
    let error = Error::bad_argument(format!("the request's {flaw}"), "send a JSON-RPC 2.0 request");
    Some(Incoming::Refused(Request { id: fit_id(message["id"].clone()), is_tool_call: false }, error))
}

/// The daemon's protocol layer would refuse these without their id, and so leave the client waiting.
fn flaw_of_request(message: &Value) -> Option<&'static str> {
    let id = message.get("id")?;
    let is_answer = message.get("method").is_none() && message.get("result").or(message.get("error")).is_some();
    let is_object = |part: &Value| part.is_object() || part.is_null();
    let rules = [
        (message["jsonrpc"] == "2.0", r#"jsonrpc is not "2.0""#),
        (id.is_string() || id.is_i64(), "id is no string or whole number"),
        (message["method"].is_string(), "method is no string"),
        (is_object(&message["params"]), "params are no object"),
        (is_object(&message["params"]["_meta"]), "_meta is no object"),
    ];
    rules.into_iter().find(|(holds, _)| !holds && !is_answer).map(|(_, flaw)| flaw)
}

/// No answer may carry an id of another kind.
fn fit_id(id: Value) -> Value {
    if id.is_string() || id.is_number() { id } else { Value::Null }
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
