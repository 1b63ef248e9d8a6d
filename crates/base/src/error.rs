//! The one error type. Its text starts with a stable code and ends with what to do next.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::{io::ErrorKind, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Agents and scripts match on these names, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    Ambiguous,
    BadArgument,
    BadCredential,
    BadSettings,
    BrowserError,
    Busy,
    Cancelled,
    Covered,
    Crashed,
    DaemonError,
    Denied,
    DialogOpen,
    Disabled,
    Disconnected,
    DownloadFailed,
    FileError,
    Forbidden,
    Hidden,
    Internal,
    NavigationFailed,
    NoBrowser,
    NoDialog,
    NoOption,
    NoTab,
    NotAccepted,
    NotDelivered,
    NotFillable,
    NotFound,
    NotInstalled,
    PageChanged,
    Paused,
    Pending,
    Readonly,
    RequestFailed,
    ScriptError,
    SiteError,
    StaleCursor,
    StaleRef,
    Stopped,
    TabClosed,
    Timeout,
    TooLarge,
    UnknownRef,
    UnknownTool,
    Unreadable,
    Unresponsive,
    Unsupported,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {what}; {next}")]
pub struct Error {
    pub code: Code,
    /// What went wrong.
    pub what: String,
    /// What the reader can do about it.
    pub next: String,
}

impl Error {
    pub fn new(code: Code, what: impl Into<String>, next: impl Into<String>) -> Self {
        Self { code, what: what.into(), next: next.into() }
    }

    pub fn bad_argument(what: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Code::BadArgument, what, next)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string(), "try again, and report this as a bug if it repeats")
    }

    pub fn file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::new(Code::FileError, format!("{}: {cause}", path.display()), "check the path and its permissions")
    }

    pub fn unwritten(path: &Path, cause: std::io::Error) -> Self {
        let is_full =
            matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge);
        let error = Self::file(path, cause);
        if is_full { Self { next: "make room on that disk, and try again".into(), ..error } } else { error }
    }

    /// For a request that fails outside any tool.
    pub fn as_json_rpc(&self) -> Value {
        let code = match self.code {
            Code::Unreadable => -32700,
            Code::Internal | Code::DaemonError | Code::BadSettings => -32603,
            _ => -32600,
        };
        json!({ "code": code, "message": self.to_string() })
    }

    /// The `_meta` of a failed call. With `retry`, nothing was done, and the same call may work later.
    pub fn as_meta(&self) -> Map<String, Value> {
        let error = json!({ "code": self.code, "retry": matches!(self.code, Code::Busy | Code::Pending) });
        Map::from_iter([("tabwire/error".into(), error)])
    }

    /// Adds a fact, such as the part of the work that was done before the failure.
    #[must_use]
    pub fn noting(mut self, fact: impl std::fmt::Display) -> Self {
        self.what = format!("{} ({fact})", self.what);
        self
    }
}
