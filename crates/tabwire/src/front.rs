//! `tabwire mcp`: passes MCP messages between stdio and the daemon.
//!
//! If the daemon dies, the calls in flight fail, and the next message starts another under the same agent id.

mod message;

use crate::call::as_mcp_result;
use interprocess::local_socket::Stream;
use message::{Envelope, Incoming, Request};
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Write},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Ask, Client, Link, Lock},
    settings::Choices,
};

/// The id of a handshake that is repeated for a new daemon. Its answer is not for the client.
const REPEATED: &str = "tabwire-repeated-handshake";
/// After its input closes, a client that piped in a few requests still gets the quick answers.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

struct Front {
    home: Home,
    ask: Ask,
    connection: Option<Arc<Connection>>,
    /// The client's `initialize` request, in the revisions that have one.
    handshake: Option<Value>,
}

struct Connection {
    stream: Stream,
    /// Unset once the daemon has gone.
    unanswered: Mutex<Option<Vec<Request>>>,
    answered: Condvar,
}

pub fn run(home: Home, choices: Choices) -> Result<()> {
    let agent = uuid::Uuid::new_v4().to_string();
    let _lasting = Lock::lasting_agent(&home, &agent)?;
    let ask = Ask::Mcp(Client::here(agent, starter_name().unwrap_or_else(|| "MCP client".into()), choices));
    let mut front = Front { home, ask, connection: None, handshake: None };
    let mut input = std::io::stdin().lock();
    while let Some(incoming) = message::read(&mut input) {
        match incoming {
            Incoming::Message(message) => front.pass_on(&message),
            Incoming::Refused(request, error) => refuse(&request, &error),
        }
    }
    if let Some(Connection { unanswered, answered, .. }) = front.connection.as_deref() {
        answered.wait_while_for(
            &mut unanswered.lock(),
            |requests| requests.as_ref().is_some_and(|requests| !requests.is_empty()),
            LAST_ANSWERS,
        );
    }
    Ok(())
}

/// The program that started this one. It names the agent if the client gives no name of its own.
#[cfg(unix)]
fn starter_name() -> Option<String> {
    let parent = std::os::unix::process::parent_id();
    let name = match cfg!(target_os = "linux") {
        true => std::fs::read(format!("/proc/{parent}/comm")).ok()?,
        false => {
            std::process::Command::new("ps").args(["-co", "comm=", "-p", &parent.to_string()]).output().ok()?.stdout
        }
    };
    Some(String::from_utf8_lossy(&name).trim().to_owned()).filter(|name| !name.is_empty())
}

#[cfg(not(unix))]
fn starter_name() -> Option<String> {
    None
}

impl Front {
    fn pass_on(&mut self, message: &Value) {
        let request = Request::of(message);
        let is_taken = self.connection.as_ref().is_some_and(|connection| connection.send(message, request.clone()));
        // Only a request is worth starting a daemon for.
        if let Some(request) = request.filter(|_| !is_taken) {
            match self.connect() {
                Ok(connection) if connection.send(message, Some(request.clone())) => {}
                Ok(_) => refuse(&request, &Link::lost()),
                Err(error) => {
                    tabwire_base::log(&error);
                    refuse(&request, &error);
                }
            }
        }
        if message["method"] == "initialize" {
            self.handshake = Some(message.clone());
        }
    }

    fn connect(&mut self) -> Result<Arc<Connection>> {
        let Link { stream, .. } = Link::open(&self.home, &self.ask)?;
        crate::control::mention_other_port(&self.home);
        let connection =
            Arc::new(Connection { stream, unanswered: Mutex::new(Some(Vec::new())), answered: Condvar::new() });
        if let Some(mut handshake) = self.handshake.clone() {
            handshake["id"] = REPEATED.into();
            connection.send(&handshake, None);
            connection.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }), None);
        }
        let listener = connection.clone();
        std::thread::spawn(move || {
            crate::memory::give_back();
            listener.pass_back();
        });
        Ok(self.connection.insert(connection).clone())
    }
}

impl Connection {
    /// False if the daemon has gone without seeing the message.
    fn send(&self, message: &Value, request: Option<Request>) -> bool {
        let mut guard = self.unanswered.lock();
        let Some(unanswered) = guard.as_mut() else { return false };
        if message["method"] == "notifications/cancelled" {
            unanswered.retain(|request| request.id != message["params"]["requestId"]);
        }
        unanswered.extend(request.clone());
        drop(guard);
        if (&self.stream).write_all(format!("{message}\n").as_bytes()).is_ok() {
            return true;
        }
        // If the listener noticed first, it has answered the request already.
        self.unanswered
            .lock()
            .as_mut()
            .map(|unanswered| unanswered.retain(|other| Some(other) != request.as_ref()))
            .is_none()
    }

    fn pass_back(&self) {
        let mut reader = BufReader::with_capacity(64 << 10, &self.stream);
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            let Envelope { id, method } = serde_json::from_slice(&line).unwrap_or_default();
            if id != REPEATED {
                write_out(&line);
            }
            if let Some(unanswered) = self.unanswered.lock().as_mut().filter(|_| method.is_none()) {
                unanswered.retain(|request| request.id != id);
            }
            self.answered.notify_all();
            line.clear();
            line.shrink_to(64 << 10);
        }
        let lost = self.unanswered.lock().take();
        lost.iter().flatten().for_each(|request| refuse(request, &Link::lost()));
        self.answered.notify_all();
    }
}

/// A tool call fails as a result, which the model reads; anything else fails as a protocol error.
fn refuse(request: &Request, error: &Error) {
    let mut reply = json!({ "jsonrpc": "2.0", "id": request.id });
    if request.is_tool_call {
        reply["result"] = as_mcp_result(&Err(error.clone()));
        reply["result"]["resultType"] = "complete".into();
    } else {
        reply["error"] = error.as_json_rpc();
    }
    write_out(format!("{reply}\n").as_bytes());
}

fn write_out(line: &[u8]) {
    if std::io::stdout().lock().write_all(line).is_err() {
        // The client has gone.
        std::process::exit(0);
    }
}
