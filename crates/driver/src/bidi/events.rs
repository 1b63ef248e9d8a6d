//! Turning the events of a tab's frames into the driver's own.

use super::{tab::Tab, value::Remote};
use crate::{Dialog, Event, FrameId, Topic, connection::Notification, event::TEXT_CHARS};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;
use tabwire_base::text::clip;

const ERROR_PAGES: [&str; 4] = ["about:neterror", "about:certerror", "about:blocked", "about:httpsonlyerror"];

/// The fields that these events use between them.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct Fields {
    pub context: Option<FrameId>,
    pub parent: Option<FrameId>,
    pub original_opener: Option<FrameId>,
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
    pub fn receive(&self, name: &str, frame: FrameId, fields: Fields, raw: &Notification) -> Option<()> {
        let Fields { url, navigation, kind, .. } = fields;
        let event = match name {
            "navigationStarted" => {
                self.state.lock().navigations.insert(frame.clone(), (navigation, url.clone()));
                Event::NavigationStarted { frame, url }
            }
            "navigationCommitted" => self.committed(frame, url)?,
            "navigationFailed" => {
                self.stop_navigation(&frame, navigation.as_deref());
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
        let (topic, frame) = Topic::of(&event).unwrap_or((Topic::Other, None));
        self.emit(event);
        self.audience.emit_raw(raw.raw(topic, frame));
        Some(())
    }

    fn committed(&self, frame: FrameId, url: String) -> Option<Event> {
        let has_document = self.document_in(&frame).is_ok();
        let mut state = self.state.lock();
        let wanted = state.navigations.remove(&frame).map(|(_, wanted)| wanted);
        // No event tells of a crash. Firefox puts a page of its own in place, which nobody asked for.
        if url.starts_with("about:tabcrashed") || (frame == self.id && wanted.is_none() && !has_document) {
            state.is_crashed = true;
            return Some(Event::Crashed);
        }
        let failed = ERROR_PAGES.iter().any(|page| url.starts_with(page));
        let url = wanted.filter(|_| failed).unwrap_or(url);
        if frame == self.id {
            (state.url, state.is_crashed) = (url.clone(), false);
        }
        Some(Event::Navigated { frame, url, failed })
    }
}
