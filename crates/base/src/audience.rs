//! What a running call can tell and ask the client that waits for it.

use crate::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::pin::Pin;

/// How far a call has come.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// Unset if only the message is news.
    pub done: Option<f64>,
    pub total: Option<f64>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

pub struct Log {
    pub level: Level,
    pub source: String,
    pub text: String,
}

/// What some clients do when a server asks: run their model, or put a form to the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    Sampling,
    Elicitation,
}

impl Service {
    pub fn missing(self) -> Error {
        Error::new(Code::Unsupported, format!("this client has no {self}"), "do without it")
    }
}

pub struct Inquiry {
    /// Tells it from the call's other inquiries.
    pub key: String,
    pub service: Service,
    /// As MCP has them.
    pub params: Value,
}

pub type Answering = Pin<Box<dyn Future<Output = Result<Value>> + Send>>;

pub trait Audience: Send + Sync {
    fn progress(&self, _: Progress) {}

    fn log(&self, _: Log) {}

    /// Whether the client can wait for as long as a call takes.
    fn is_patient(&self) -> bool {
        false
    }

    /// Tells a patient client that the call will take long.
    fn foretell_length(&self) {}

    /// How many questions the client answers during one call.
    fn most_questions(&self) -> usize {
        usize::MAX
    }

    fn has(&self, _: Service) -> bool {
        false
    }

    fn ask(&self, inquiry: Inquiry) -> Answering {
        Box::pin(std::future::ready(Err(inquiry.service.missing())))
    }
}

/// A client that takes only the result, as a shell does.
pub struct Silent;

impl Audience for Silent {}
