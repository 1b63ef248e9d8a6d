//! The one error type. Its text starts with a stable code and ends with what to do next.

use serde::{Deserialize, Serialize};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Agents and scripts match on these names, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    Ambiguous,
    BadArgument,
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
    PageChanged,
    Pending,
    Readonly,
    ScriptError,
    StaleCursor,
    StaleRef,
    Stopped,
    TabClosed,
    Timeout,
    TooLarge,
    UnknownRef,
    UnknownTool,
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

    /// Adds a fact, such as the part of the work that was done before the failure.
    #[must_use]
    pub fn noting(mut self, fact: impl std::fmt::Display) -> Self {
        self.what = format!("{} ({fact})", self.what);
        self
    }
}
