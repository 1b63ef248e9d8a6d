//! Showing a tab to the user, and giving them its mouse and keyboard.

use crate::{Engine, Tab};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use std::{
    sync::{Arc, Weak},
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    scene::{Gesture, Sight},
    text::clip,
};
use tabwire_driver::{Button, Capture, Chord, Input, Modifiers, Point};
use tokio::time::timeout;

const PICTURE_LIMIT: Duration = Duration::from_secs(4);
const INPUT_LIMIT: Duration = Duration::from_secs(3);
/// How long an action that is under way may finish before the user's input joins it.
const HANDOVER: Duration = Duration::from_secs(2);

/// A tab's id for each view that has taken it over, and a sign that lives while that view has it.
#[derive(Default)]
pub struct Takeovers(Mutex<Vec<(u64, Weak<()>)>>);

/// Agents are refused in the tab and its popups while this lives, or until the user answers their question.
pub struct Takeover {
    sign: Arc<()>,
    /// The id of the newest tab when it began.
    newest: u64,
}

impl Takeover {
    pub fn holds(&self) -> bool {
        Arc::weak_count(&self.sign) > 0
    }
}

#[derive(Deserialize)]
struct Geometry {
    density: f64,
}

impl Takeovers {
    pub fn has(&self, tab: &Tab) -> bool {
        let lineage = tab.lineage();
        let mut all = self.0.lock();
        all.retain(|(_, sign)| sign.strong_count() > 0);
        all.iter().any(|(id, _)| lineage.contains(id))
    }

    pub fn hand_back(&self, tab: &Tab) {
        self.0.lock().retain(|(id, _)| *id != tab.id);
    }

    pub fn require_none(&self, tab: &Tab) -> Result<()> {
        let refusal = || {
            let next = "wait, and once they have handed it back take a browser_snapshot";
            Error::new(Code::Busy, format!("the user has taken over t{}", tab.id), next)
        };
        (!self.has(tab)).then_some(()).ok_or_else(refusal)
    }
}

impl Engine {
    pub(super) fn tab(&self, id: u64) -> Result<Arc<Tab>> {
        let gone = || Error::new(Code::TabClosed, format!("t{id} is closed, or is no longer shared"), "choose another");
        self.tabs().remove(&id).ok_or_else(gone)
    }

    /// It takes no turn, so only an agent's own picture waits for it. A tab that sleeps is left asleep.
    pub async fn glimpse(&self, id: u64, quality: u8) -> Result<Sight> {
        let tab = self.tab(id)?;
        let document = {
            let activity = tab.activity.borrow();
            if let Some(dialog) = &activity.dialog {
                let message = if dialog.kind == "beforeunload" { "Leave this page?" } else { &dialog.message };
                return Ok(Sight::Dialog { message: clip(message, 1000).into(), asks_text: dialog.kind == "prompt" });
            }
            activity.main_document().ok_or_else(|| Error::new(Code::Hidden, "the tab shows no page yet", "wait"))?
        };
        let capture = Capture { clip: None, beyond_viewport: false, jpeg_quality: Some(quality) };
        // The browser goes on with a picture whose viewer has gone, so the camera must stay taken.
        let taking = tokio::spawn(timeout(PICTURE_LIMIT, async move {
            let _camera = tab.camera.lock().await;
            let geometry = tab.call_unwatched(&document, "geometry", json!({}));
            let (jpeg, geometry) =
                tab.unless_blocked(async { Ok(tokio::join!(tab.page.capture(capture), geometry)) }).await?;
            Ok((jpeg?, geometry?))
        }));
        let undrawn =
            |_| Error::new(Code::Hidden, "the browser is not drawing the tab", "wait, or bring it to the front");
        let (jpeg, Geometry { density }) = taking.await.map_err(Error::internal)?.map_err(undrawn)??;
        Ok(Sight::Picture { jpeg, density })
    }

    /// Puts the debugger on a tab of the user's browser. The value takes it off again, unless an agent holds the tab.
    pub async fn wake_tab(&self, id: u64) -> Result<Option<impl Send + use<>>> {
        let tab = self.tab(id)?;
        if !tab.is_asleep() {
            return Ok(None);
        }
        let slow = |_| Error::new(Code::Timeout, "the tab is slow to wake", "wait, or bring it to the front");
        match tab.holder() {
            Some(agent) => tab.wake(&agent).await?,
            None => timeout(PICTURE_LIMIT, tab.page.wake(false)).await.map_err(slow)??,
        }
        Ok(Some(scopeguard::guard(tab, |tab| {
            if !tab.is_asleep() && tab.holder().is_none() && tab.memory.try_lock().is_ok() {
                tab.rest_unless_held_up();
            }
        })))
    }

    pub async fn take_over(&self, id: u64) -> Result<Takeover> {
        let (tab, sign) = (self.tab(id)?, Arc::new(()));
        self.commons.takeovers.0.lock().push((id, Arc::downgrade(&sign)));
        self.commons.note_change();
        let _ = timeout(HANDOVER, tab.memory.lock()).await;
        Ok(Takeover { sign, newest: self.tabs().into_keys().next_back().unwrap_or(id) })
    }

    /// As in a browser, a popup that the user has opened stands in front of its tab until it closes.
    pub fn in_front(&self, id: u64, takeover: Option<&Takeover>) -> u64 {
        let Some(takeover) = takeover.filter(|takeover| takeover.holds()) else { return id };
        let newer = self.tabs().split_off(&(takeover.newest + 1));
        newer.into_values().rfind(|tab| tab.lineage().contains(&id)).map_or(id, |popup| popup.id)
    }

    pub async fn pass_on(&self, id: u64, gesture: Gesture) -> Result<()> {
        let tab = self.tab(id)?;
        if !self.commons.takeovers.has(&tab) {
            return Err(Error::new(Code::Forbidden, "the tab is its agent's", "take it over first"));
        }
        let inputs = match gesture {
            Gesture::Answer { accept, text } => return tab.page.answer_dialog(accept, Some(&text)).await,
            Gesture::Go { steps } => return tab.deliver(tab.page.traverse(steps.signum())).await,
            Gesture::Move { x, y } => vec![Input::Move(Point { x, y })],
            Gesture::Click { x, y, button, nth, modifiers } => {
                let button = [Button::Left, Button::Middle, Button::Right].get(usize::from(button)).copied();
                let (at, modifiers) = (Point { x, y }, Modifiers::parse(&modifiers)?);
                vec![Input::Move(at), Input::Click { at, button: button.unwrap_or_default(), nth, modifiers }]
            }
            Gesture::Grab { x, y } => vec![Input::Move(Point { x, y }), Input::Grab(Point { x, y })],
            Gesture::Drag { x, y } => vec![Input::Drag(Point { x, y })],
            Gesture::Release { x, y } => vec![Input::Release(Point { x, y })],
            Gesture::Wheel { x, y, right, down } => {
                vec![Input::Wheel { at: Point { x, y }, by: Point { x: right, y: down } }]
            }
            Gesture::Press { chord } => Chord::parse(&chord)?.inputs(),
            Gesture::Text { text } => match text.parse() {
                Ok(character) => Chord::typing(character),
                Err(_) => vec![Input::Text(text)],
            },
        };
        let document = tab.activity.borrow().main_document().ok_or_else(|| tab.still_loading())?;
        tab.deliver(tab.page.input(&document, &inputs)).await
    }
}

impl Tab {
    /// A dialog or a new page is an effect of the input, which the next picture shows.
    async fn deliver<T>(&self, input: impl Future<Output = Result<T>>) -> Result<()> {
        let stuck = |_| Error::new(Code::Unresponsive, "the page takes no input", "wait, or reload it");
        match timeout(INPUT_LIMIT, self.unless_blocked(input)).await.map_err(stuck)? {
            Err(error) if !matches!(error.code, Code::DialogOpen | Code::PageChanged) => Err(error),
            _ => Ok(()),
        }
    }
}
