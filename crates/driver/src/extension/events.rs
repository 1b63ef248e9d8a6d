//! Turning what Firefox's extension says of a tab into the driver's events.

use super::firefox::Tab;
use crate::{
    DocumentId, Element, Event, FrameId, Request, RequestKind, Sent, connection::Notification, event::TEXT_CHARS,
};
use serde::Deserialize;
use std::path::PathBuf;
use tabwire_base::text::clip;

/// The fields that these events use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    kind: String,
    #[serde(alias = "frameId")]
    frame: FrameId,
    parent: FrameId,
    document: DocumentId,
    id: u32,
    origin: String,
    url: String,
    failed: bool,
    request: String,
    method: String,
    #[serde(rename = "type")]
    resource: String,
    headers: Option<Vec<(String, String)>>,
    status: u16,
    failure: Option<String>,
    level: String,
    text: String,
    accepted: bool,
    guid: String,
    suggested_filename: String,
    file_path: Option<PathBuf>,
}

impl Tab {
    pub fn receive(&self, event: &Notification) -> Option<()> {
        let fields: Fields = event.params()?;
        let Fields { frame, document, url, failed, request, guid: download, suggested_filename: name, .. } = fields;
        let text = clip(&fields.text, TEXT_CHARS).into();
        let event = match (event.method, fields.kind.as_str()) {
            ("Tabwire.downloadBegan", _) => Event::DownloadStarted { download, frame, url, name },
            ("Tabwire.downloadEnded", _) => Event::DownloadEnded { download, file: fields.file_path, name },
            (_, "woke") => {
                self.state.lock().is_awake = true;
                Event::Woke { main_frame: Self::MAIN_FRAME.into() }
            }
            _ if !self.state.lock().is_awake => return None,
            (_, "frameAttached") => Event::FrameAttached { frame, parent: fields.parent },
            (_, "frameDetached") => Event::FrameDetached { frame },
            (_, "documentReady") => Event::DocumentReady { frame, document, origin: fields.origin },
            (_, "documentGone") => Event::DocumentGone { document },
            (_, "navigationRequested") => Event::NavigationRequested { frame },
            (_, "navigationStarted") => Event::NavigationStarted { frame, url },
            (_, "navigated") => Event::Navigated { frame, url, failed },
            (_, "found") => Event::Found { frame, url, failed },
            (_, "urlChanged") => Event::UrlChanged { frame, url },
            (_, "loadingStopped") => Event::LoadingStopped { frame },
            (_, "requestStarted") => {
                let kind = match fields.resource.as_str() {
                    "main_frame" | "sub_frame" => RequestKind::Document,
                    "script" | "stylesheet" => RequestKind::Code,
                    "xmlhttprequest" => RequestKind::Data,
                    _ => RequestKind::Other,
                };
                let (shown, method) = (clip(&url, TEXT_CHARS).into(), fields.method);
                let body = matches!(method.as_str(), "GET" | "HEAD").then(String::new);
                let sent = fields.headers.and_then(|headers| Sent::bounded(url, headers, body));
                Event::RequestStarted(Request { id: request, frame: Some(frame), method, url: shown, kind, sent })
            }
            (_, "responded") => Event::Responded { request, status: fields.status },
            (_, "requestEnded") => Event::RequestEnded { request, failure: fields.failure },
            (_, "logged") => Event::Logged { frame: Some(frame), level: fields.level, text },
            (_, "threw") => Event::Threw { frame: Some(frame), text },
            (_, "dialogOpened") => Event::DialogOpened(event.params()?),
            (_, "dialogClosed") => Event::DialogClosed { accepted: fields.accepted },
            (_, "popupRequested") => Event::PopupRequested,
            (_, "chooserOpened") => {
                self.state.lock().chooser = Some(Element { document, id: fields.id });
                Event::ChooserOpened
            }
            _ => return None,
        };
        self.audience.emit(event);
        Some(())
    }
}
