//! What a page reports.

use crate::{DocumentId, FrameId, Page};
use serde::Deserialize;
use std::{path::PathBuf, sync::Arc};

/// Logs keep this much of each URL and message.
pub const TEXT_CHARS: usize = 2000;

pub enum Event {
    FrameAttached {
        frame: FrameId,
        parent: FrameId,
    },
    FrameDetached {
        frame: FrameId,
    },
    DocumentReady {
        frame: FrameId,
        document: DocumentId,
        /// No URL if it is opaque.
        origin: String,
    },
    DocumentGone {
        document: DocumentId,
    },
    /// The page wants another document in this frame. That may still come to nothing.
    NavigationRequested {
        frame: FrameId,
    },
    NavigationStarted {
        frame: FrameId,
        url: String,
    },
    /// The frame has a new document. If `failed`, that is the browser's error page for `url`.
    Navigated {
        frame: FrameId,
        url: String,
        failed: bool,
    },
    /// As `Navigated`, for a document that was there before the page woke.
    Found {
        frame: FrameId,
        url: String,
        failed: bool,
    },
    UrlChanged {
        frame: FrameId,
        url: String,
    },
    LoadingStopped {
        frame: FrameId,
    },
    RequestStarted(Request),
    Responded {
        request: String,
        status: u16,
    },
    /// `failure` is unset for a request that succeeded or was cancelled.
    RequestEnded {
        request: String,
        failure: Option<String>,
    },
    Logged {
        frame: Option<FrameId>,
        level: String,
        text: String,
    },
    Threw {
        frame: Option<FrameId>,
        text: String,
    },
    DialogOpened(Dialog),
    DialogClosed {
        accepted: bool,
    },
    PopupRequested,
    PopupOpened(Arc<dyn Page>),
    ChooserOpened,
    DownloadStarted {
        download: String,
        /// Empty if it is not known.
        frame: FrameId,
        url: String,
        name: String,
    },
    /// `file` is unset if the download failed. In a launched browser, the observer takes it over.
    DownloadEnded {
        download: String,
        file: Option<PathBuf>,
        /// For one that started without.
        name: String,
    },
    /// Nothing more is heard until it wakes. Its documents may well outlast that.
    Asleep,
    /// The frames and documents that it has by now are told next.
    Woke {
        main_frame: FrameId,
    },
    Crashed,
    /// `Closed` follows.
    BrowserEnded,
    Closed,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub id: String,
    pub frame: Option<FrameId>,
    pub method: String,
    pub url: String,
    pub kind: RequestKind,
    /// Kept for documents and data, where the driver can tell.
    pub sent: Option<Arc<Sent>>,
}

/// All that it takes to send a request again. It holds credentials.
#[derive(Debug, Clone)]
pub struct Sent {
    /// In full.
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Empty if there is none. Unset if it is too long, or is no text.
    pub body: Option<String>,
}

impl Sent {
    pub const MOST_BYTES: usize = 32 << 10;

    pub(crate) fn bounded(url: String, headers: Vec<(String, String)>, body: Option<String>) -> Option<Arc<Self>> {
        let size = url.len() + headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        let body = body.filter(|body| body.len() <= Self::MOST_BYTES && !body.contains(['\0', '\u{fffd}']));
        (size <= Self::MOST_BYTES).then(|| Arc::new(Self { url, headers, body }))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    Document,
    /// A script or style sheet.
    Code,
    /// `fetch` and `XMLHttpRequest`.
    Data,
    Other,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    #[serde(rename = "defaultPrompt", default)]
    pub suggestion: String,
    #[serde(rename = "frameId")]
    pub frame: Option<FrameId>,
}
