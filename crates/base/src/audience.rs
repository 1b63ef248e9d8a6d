//! What a running call can tell the client that waits for it.

/// How far a call has come.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// Unset if only the message is news.
    pub done: Option<f64>,
    pub total: Option<f64>,
    pub message: Option<String>,
}

pub trait Audience: Send + Sync {
    fn progress(&self, _: Progress) {}
}

/// A client that takes only the result, as a shell does.
pub struct Silent;

impl Audience for Silent {}
