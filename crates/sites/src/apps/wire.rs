//! The messages between a page and the daemon. `docs/page-protocol.md` is their specification.

use serde::Deserialize;
use serde_json::Value;
use tabwire_base::{
    Error, Result,
    audience::{Level, Service},
    text::{one_line, repair_surrogates},
};

pub const PROTOCOL: u32 = 1;
pub const MESSAGE_BYTES: usize = 1 << 20;

/// Its fields are the same in every version, so further ones are ignored.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Greeting {
    Hello { protocols: Vec<u32>, app: App, resume: Option<String>, pairing: Option<String> },
}

#[derive(Deserialize, Clone)]
pub struct App {
    pub id: String,
    pub name: String,
    pub version: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Report {
    /// The definition is read apart, so that a bad one fails alone.
    Register {
        id: u64,
        kind: super::entry::Kind,
        definition: Value,
    },
    Unregister {
        id: u64,
    },
    Updated {
        id: u64,
        uri: Option<String>,
    },
    Result {
        call: u64,
        #[serde(default)]
        value: Value,
    },
    Error {
        call: u64,
        message: String,
    },
    Progress {
        call: u64,
        progress: f64,
        total: Option<f64>,
        message: Option<String>,
    },
    Log {
        call: u64,
        level: Level,
        text: String,
    },
    Ask {
        call: u64,
        key: String,
        service: Service,
        params: Value,
    },
}

pub fn read<T: for<'a> Deserialize<'a>>(mut message: Vec<u8>) -> Result<T> {
    repair_surrogates(&mut message);
    let unfit = |cause: serde_json::Error| format!("the message is unfit: {}", one_line(&cause.to_string(), 200));
    serde_json::from_slice(&message).map_err(|cause| Error::bad_argument(unfit(cause), "use tabwire.js"))
}
