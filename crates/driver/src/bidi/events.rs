//! Turning the events of a tab's frames into the driver's own.

use super::{
    tab::{Navigation, Tab},
    value::Remote,
};
use crate::{Dialog, Event, FrameId, event::TEXT_CHARS};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;
use tabwire_base::text::clip;

pub const CHROMIUM_ERROR_PAGE: &str = "chrome-error:";
const ERROR_PAGES: [&str; 5] =
    [CHROMIUM_ERROR_PAGE, "about:neterror", "about:certerror", "about:blocked", "about:httpsonlyerror"];

/// The fields that these events use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Fields {
    pub context: Option<FrameId>,
    pub parent: Option<FrameId>,
    pub original_opener: Option<FrameId>,
    pub user_context: String,
    pub realm: String,
    pub sandbox: Option<String>,
    pub origin: String,
    pub source: Source,
    pub channel: String,
    pub data: Remote,
    pub navigation: Option<String>,
    pub url: String,
    pub suggested_filename: String,
    pub filepath: Option<PathBuf>,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_value: String,
    accepted: bool,
    method: String,
    level: String,
    stack_trace: Value,
    text: Option<String>,
    element: Remote,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Source {
    pub realm: String,
    pub context: Option<FrameId>,
}

impl Tab {
    pub fn receive(&self, name: &str, frame: FrameId, fields: Fields) -> Option<()> {
        let Fields { url, navigation, kind, .. } = fields;
        let event = match name {
            "navigationStarted" => {
                let leaves = self.document_in(&frame).ok().filter(|_| self.state.lock().committed.contains(&frame));
                let started = Navigation { id: navigation, url: url.clone(), leaves, ..Navigation::default() };
                self.state.lock().navigations.insert(frame.clone(), started);
                Event::NavigationStarted { frame, url }
            }
            "navigationCommitted" => self.committed(frame, url),
            "navigationFailed" => {
                if self.is_firefox || !self.state.lock().navigations.get(&frame)?.has_request {
                    self.stop_navigation(&frame, navigation.as_deref());
                }
                return None;
            }
            "fragmentNavigated" | "historyUpdated" => {
                self.stop_navigation(&frame, navigation.as_deref());
                Event::UrlChanged { frame, url }
            }
            "userPromptOpened" => {
                let (message, suggestion) = (fields.message, fields.default_value);
                Event::DialogOpened(Dialog { kind, message, suggestion, frame: Some(frame) })
            }
            "userPromptClosed" => Event::DialogClosed { accepted: fields.accepted },
            "fileDialogOpened" => {
                self.state.lock().chooser = Some((frame, fields.element.shared_id?));
                Event::ChooserOpened
            }
            "entryAdded" => {
                let (frame, text): (_, String) = (Some(frame), clip(&fields.text?, TEXT_CHARS).into());
                // The browser's own complaints come as errors of scripts too.
                let name = text.split(':').next().unwrap_or_default();
                let is_named = name == "uncaught exception" || (name.ends_with("Error") && !name.contains(' '));
                let is_thrown = is_named || fields.stack_trace["callFrames"][0].is_object();
                match (kind.as_str(), fields.level.as_str()) {
                    ("javascript", "error") if is_thrown => Event::Threw { frame, text },
                    (_, "warn") => Event::Logged { frame, level: "warning".into(), text },
                    ("console", _) => Event::Logged { frame, level: fields.method, text },
                    _ => Event::Logged { frame, level: fields.level, text },
                }
            }
            _ => return None,
        };
        self.emit(event);
        Some(())
    }

    pub fn committed(&self, frame: FrameId, url: String) -> Event {
        let has_document = self.document_in(&frame).is_ok();
        let navigation = self.state.lock().navigations.remove(&frame);
        let (wanted, left) = navigation.map(|Navigation { url, leaves, .. }| (url, leaves)).unzip();
        // After a move to another process, the old one may be slow to say that its document is gone.
        self.forget_documents(|document, _| Some(document) == left.as_ref().and_then(Option::as_ref));
        let mut state = self.state.lock();
        state.committed.insert(frame.clone());
        // No event tells of a crash. Firefox puts a page of its own in place, which nobody asked for.
        if url.starts_with("about:tabcrashed")
            || (self.is_firefox && frame == self.id && wanted.is_none() && !has_document)
        {
            state.is_crashed = true;
            return Event::Crashed;
        }
        let failed = ERROR_PAGES.iter().any(|page| url.starts_with(page));
        let url = wanted.filter(|_| failed).unwrap_or(url);
        if frame == self.id {
            (state.url, state.is_crashed) = (url.clone(), false);
        }
        Event::Navigated { frame, url, failed }
    }
}
