//! What a call notes on its way, so that it can become a step of a flow.

use crate::{
    Agent, Locator, Tab, Turn,
    target::{Resolved, Wanted, is_selector, ref_number},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{cell::RefCell, path::Path, path::PathBuf};
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{DocumentId, Element, Rect};

const UNCERTAIN: &str = "may or may not have taken effect";

tokio::task_local! {
    static NOTES: RefCell<Notes>;
}

#[derive(Default)]
pub struct Notes {
    pub tab: Option<TabNote>,
    pub marks: Vec<Mark>,
    /// The message of the dialog that it answered.
    pub dialog: Option<String>,
    /// What the marks tell of was done, even if the call fails.
    pub has_done_marks: bool,
    /// Input or a script has gone out to the page.
    pub has_sent: bool,
}

pub struct TabNote {
    pub id: u64,
    /// As the call began.
    pub address: String,
    pub is_popup: bool,
}

/// One use of an element.
#[derive(Clone, Default)]
pub struct Mark {
    /// As the agent gave it.
    pub target: String,
    pub note: Option<Note>,
    /// What went into it, with stored secrets still by name.
    pub value: String,
    pub entry: Entry,
    pub privacy: Option<Privacy>,
}

#[derive(Clone, Deserialize)]
pub struct Note {
    pub locator: Locator,
    /// Other texts that could stand in its `beside`.
    #[serde(default)]
    pub nearby: Vec<String>,
    /// Those around it that other rows have too, or that may be only its position.
    #[serde(default)]
    pub vague: Vec<String>,
}

/// How a control takes its value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    #[default]
    Text,
    Keys,
    Editor,
    Boxes,
    Select,
    /// A list that the page builds, and that opens on a click.
    List,
    /// A field that offers options, of which one was taken.
    Choice,
    /// The same, with only the text left in it.
    Search,
    Toggle,
    /// A toggle that the page draws itself.
    Switch,
    Radio,
    Slider,
}

/// Of a field whose value is no matter for a file.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Privacy {
    pub origin: String,
    pub is_password: bool,
}

#[derive(Deserialize)]
struct Noted {
    token: String,
    note: Option<Note>,
    area: Rect,
}

/// The outcome of `work` with its notes, apart from those of calls that it makes in turn.
pub async fn noting<T>(work: impl Future<Output = T>) -> (T, Notes) {
    NOTES.scope(RefCell::default(), async { (work.await, NOTES.with(RefCell::take)) }).await
}

pub(crate) fn note(write: impl FnOnce(&mut Notes)) {
    let _ = NOTES.try_with(|notes| write(&mut notes.borrow_mut()));
}

pub(crate) fn note_sending() {
    note(|notes| notes.has_sent = true);
}

impl Notes {
    /// An error says that nothing was done unless it says otherwise, but a page that has gone cannot be asked.
    pub fn qualify(&self, error: Error) -> Error {
        let has_lost_page = matches!(error.code, Code::Crashed | Code::TabClosed | Code::PageChanged);
        let is_untold = self.has_sent && has_lost_page && !error.what.contains(UNCERTAIN);
        if is_untold { error.noting(format!("what was sent {UNCERTAIN}")) } else { error }
    }
}

/// What the page script needs for noting an element that was named so.
pub(crate) fn noting_of(target: &str) -> Value {
    json!({ "bySelector": is_selector(target) })
}

impl Agent {
    /// Callers with the same key are this agent.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn note_tab(&self, tab: &Tab) {
        note(|notes| {
            _ = notes.tab.get_or_insert_with(|| TabNote {
                id: tab.id,
                address: self.address(tab),
                is_popup: tab.is_popup(),
            })
        });
    }

    /// As `remember_secret`, even for a plain word.
    pub fn remember_private(&self, value: &str) {
        self.masker.remember_word(value);
    }

    /// Whatever the settings say.
    pub fn mask_fully(&self, text: &str) -> String {
        self.masker.mask(text)
    }

    /// Saves `text` at `given`, or under a fresh form of `name`.
    pub fn save_text(&self, given: Option<&Path>, name: &str, text: &str) -> Result<PathBuf> {
        self.clear_path(given)?;
        self.save_file(given, name, text.as_bytes())
    }
}

impl Tab {
    pub fn dialog_message(&self) -> Option<String> {
        self.activity.borrow().dialog.as_ref().map(|dialog| dialog.message.clone())
    }
}

impl Turn {
    /// The names of the frames that hold the document, from the outside in.
    pub(crate) fn frame_names(&self, document: &DocumentId) -> Vec<String> {
        let name = |frame: &Element| {
            let mut lines = self.memory.current.lines.iter();
            let line = lines.find(|line| line.document == frame.document && line.controls().next() == Some(frame.id));
            line.map(|line| line.gist()).unwrap_or_default()
        };
        self.frames_around(document).iter().rev().map(name).collect()
    }

    pub(crate) fn mark(&self, target: &str, document: &DocumentId, mut note: Option<Note>) -> Mark {
        note.iter_mut().for_each(|note| note.locator.frames = self.frame_names(document));
        Mark { target: target.into(), note, ..Mark::default() }
    }

    pub(crate) fn keep_mark(&self, target: &str, document: &DocumentId, noted: Option<Note>) {
        note(|notes| {
            if notes.marks.iter().all(|known| known.target != target) {
                notes.marks.push(self.mark(target, document, noted));
            }
        });
    }

    /// As `token_of`, and notes the element in the same round trip.
    pub(crate) async fn noted_token(&self, found: &Resolved, for_panel: bool) -> Result<String> {
        let (element, target) = (&found.element, found.given.as_deref().unwrap_or_default());
        let mut noting = noting_of(target);
        noting["forPanel"] = for_panel.into();
        let Noted { token, mut note, area } = self.tab.call_on(element, "note", noting).await?;
        let is_surface = |note: &&mut Note| {
            note.locator.role.as_deref().is_none_or(|role| matches!(role, "canvas" | "scroller" | "slider" | "video"))
        };
        if let (Some(point), Some(note)) = (found.point, note.as_mut().filter(is_surface)) {
            let area = self.to_viewport(&element.document, area).await?;
            note.locator.at = Some([point.x - area.x, point.y - area.y].map(|offset| offset.round() as i32));
        }
        self.keep_mark(target, &element.document, note);
        Ok(self.tab.spell(&element.document, &token))
    }

    /// For calls that change no element. Any target of theirs but a ref or a point holds for a flow as it is.
    pub(crate) async fn resolve_noted(&mut self, target: &str, for_panel: bool) -> Result<Resolved> {
        let found = self.resolve(target, Wanted::Anything).await?;
        if ref_number(target).is_some() || found.point.is_some() {
            self.noted_token(&found, for_panel).await?;
        }
        Ok(found)
    }

    /// The locator of what `target` means now, and the element as a reply names it.
    pub async fn locator_of(&mut self, target: &str) -> Result<(Option<Locator>, String)> {
        self.catch_up().await?;
        let found = self.resolve(target, Wanted::Anything).await?;
        let (token, mut notes) = noting(self.noted_token(&found, false)).await;
        Ok((notes.marks.pop().and_then(|mark| Some(mark.note?.locator)), token?))
    }
}
