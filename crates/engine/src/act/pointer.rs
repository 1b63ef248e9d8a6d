//! Clicking, hovering and dragging.

use super::{
    outcome::Silence,
    settle::{Action, Patience},
};
use crate::{
    Note, Turn,
    notes::noting_of,
    target::{Resolved, Wanted},
};
use serde::Deserialize;
use serde_json::json;
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{Button, DocumentId, Element, Input, Kind, Modifiers, Point, Rect};

/// How often a click is aimed anew when the page moves under the pointer.
const AIMS: usize = 3;
const DRAG_STEPS: u8 = 5;
/// Far enough for any page to take a press as the start of a drag.
const DRAG_THRESHOLD: f64 = 10.0;
const OVERSHOOT: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Click {
    pub button: Button,
    pub count: u8,
    pub modifiers: Modifiers,
}

impl Click {
    pub(crate) fn plain() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Modifiers::default() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Aim {
    #[serde(flatten)]
    pub point: Point,
    /// The target, as the reply names it.
    pub token: String,
    scrolled: bool,
    /// Only its size holds for the viewport.
    area: Rect,
    /// What a click does that no line of the view shows.
    effect: String,
    note: Option<Note>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum Delivery {
    Hit,
    Missed,
    None,
}

impl From<&Element> for Resolved {
    fn from(element: &Element) -> Self {
        Self { element: element.clone(), point: None, given: None }
    }
}

impl Turn {
    pub async fn click(&mut self, target: &str, click: Click) -> Result<String> {
        let (mut action, target) = self.begin_on(target).await?;
        action.is_concluding = true;
        let aim = self.press(&mut action, &target, click).await?;
        let silence = if aim.effect.is_empty() { Silence::AFTER_CLICK } else { Silence::Expected };
        self.conclude(action, vec![format!("clicked {}{}", aim.token, aim.effect)], silence).await
    }

    pub async fn hover(&mut self, target: &str) -> Result<String> {
        let (mut action, target) = self.begin_on(target).await?;
        let aim = self.aim(&mut action, &target, false).await?;
        self.send_last(&target.element.document, &[Input::Move(aim.point)]).await?;
        self.conclude(action, vec![format!("hovered {}", aim.token)], Silence::AFTER_MOVE).await
    }

    pub async fn drag(&mut self, source: &str, destination: &str) -> Result<String> {
        let mut action = self.begin().await?;
        let source = self.resolve(source, Wanted::Anything).await?;
        let destination = self.resolve(destination, Wanted::Anything).await?;
        if source.element == destination.element && source.point == destination.point {
            return Err(Error::bad_argument("target and to are the same element", "name two, or give x,y points"));
        }
        // Checked first, so that nothing is picked up that cannot be put down.
        let to = self.aim(&mut action, &destination, false).await?;
        let from = self.aim(&mut action, &source, false).await?;
        let document = &source.element.document;
        self.send(document, &[Input::Move(from.point), Input::Grab(from.point)]).await?;
        let carried = self.carry(&mut action, document, &from, to, &destination).await;
        let end = carried.as_ref().map_or(from.point, |to| to.point);
        self.send_last(document, &[Input::Drag(end), Input::Release(end)]).await?;
        self.conclude(action, vec![format!("dragged {} to {}", from.token, carried?.token)], Silence::AFTER_CLICK).await
    }

    /// Moves the held pointer to the destination in steps, as pages expect.
    async fn carry(
        &mut self,
        action: &mut Action,
        document: &DocumentId,
        from: &Aim,
        mut to: Aim,
        destination: &Resolved,
    ) -> Result<Aim> {
        let between = |to: Point, share: f64| {
            let Point { x, y } = from.point;
            Input::Drag(Point { x: x + (to.x - x) * share, y: y + (to.y - y) * share })
        };
        let first = (DRAG_THRESHOLD / (to.point.x - from.point.x).hypot(to.point.y - from.point.y).max(1.0)).min(0.5);
        let start = if from.scrolled {
            Input::Drag(Point { x: from.point.x + DRAG_THRESHOLD, ..from.point })
        } else {
            between(to.point, first)
        };
        self.send(document, &[start]).await?;
        self.settle(action, Patience::STEP).await?;
        // The first aim is kept if it can be, since the page may now have shifted things to make room.
        if from.scrolled {
            to = self.aim(action, destination, false).await?;
        }
        // A list gives up an item's place only once the pointer is past its middle.
        let past = |travel: f64, size: f64| {
            if travel.abs() > size / 2.0 { (size / 4.0).min(OVERSHOOT).copysign(travel) } else { 0.0 }
        };
        to.point.x += past(to.point.x - from.point.x, to.area.width);
        to.point.y += past(to.point.y - from.point.y, to.area.height);
        let at = |share| between(to.point, share);
        for step in 1..=DRAG_STEPS {
            self.send(document, &[at(first + (1.0 - first) * f64::from(step) / f64::from(DRAG_STEPS))]).await?;
        }
        // Lists make room with an animation, and some look at the pointer only now and then.
        for _ in 0..2 {
            self.settle(action, Patience::DRAG).await?;
            self.send(document, &[at(1.0)]).await?;
        }
        Ok(to)
    }

    /// Scrolls to a point of the viewport that really hits the target.
    pub(crate) async fn aim(&self, action: &mut Action, target: &Resolved, to_click: bool) -> Result<Aim> {
        let Resolved { element, point, given } = target;
        if let Some(point) = *point {
            self.follow(action, &element.document).await?;
            let token = format!("{} at {},{}", self.noted_token(target, false).await?, point.x, point.y);
            return Ok(Aim { point, token, scrolled: false, area: Rect::default(), effect: String::new(), note: None });
        }
        let begin = self.follow_but_begin(action, &element.document).await?;
        // Firefox's extension opens every tab behind by itself. An attached browser would not tell whose such a tab is.
        let catches_link = to_click && self.tab.page.kind() == Kind::Extension;
        let mut aim: Aim = self
            .tab
            .call_on(
                element,
                "aim",
                json!({
                    "toClick": to_click,
                    "begin": begin,
                    "catchesLink": catches_link,
                    "noting": given.as_deref().map(noting_of),
                }),
            )
            .await?;
        given.iter().for_each(|given| self.keep_mark(given, &element.document, aim.note.take()));
        aim.token = self.tab.spell(&element.document, &aim.token);
        if !self.memory.current.documents.contains(&element.document) {
            return Err(Error::new(
                Code::Hidden,
                format!("{} is in a frame that is not shown", aim.token),
                "open what holds it first",
            ));
        }
        for frame in self.frames_around(&element.document) {
            let through = json!({ "x": aim.point.x, "y": aim.point.y, "scrolled": aim.scrolled });
            aim.point = self.tab.call_on(&frame, "aimThrough", through).await?;
        }
        Ok(aim)
    }

    /// Clicks, and makes sure that the click reached the target and nothing else.
    pub(crate) async fn press(&self, action: &mut Action, target: &Resolved, click: Click) -> Result<Aim> {
        let document = &target.element.document;
        let Click { button, count, modifiers } = click;
        let mut aims = 0;
        loop {
            let aim = self.aim(action, target, true).await?;
            if button == Button::Middle && self.tab.is_beside_user() {
                self.tab.call::<()>(document, "shunPaste", json!({})).await?;
            }
            let clicks = (1..=count).map(|nth| Input::Click { at: aim.point, button, nth, modifiers });
            self.send_last(document, &[Input::Move(aim.point)].into_iter().chain(clicks).collect::<Vec<_>>()).await?;
            let settles = action.is_concluding && action.followed.len() == 1;
            let settle = settles.then(|| self.round_in(action, document, Patience::INPUT, false));
            let checked =
                match self.unless_leaving(self.tab.call(document, "delivery", json!({ "settle": settle }))).await {
                    Err(error) if self.tab.is_effect(&error) => None,
                    checked => checked?,
                };
            let delivery;
            (delivery, action.first_round) = checked.unwrap_or((Delivery::Hit, None));
            aims += 1;
            let what = match delivery {
                Delivery::Hit => return Ok(aim),
                Delivery::Missed if aims < AIMS => continue,
                Delivery::Missed => {
                    format!("{} keeps moving from under the pointer, so nothing was clicked", aim.token)
                }
                Delivery::None => format!("a click was sent, but did not reach {}", aim.token),
            };
            return Err(Error::new(Code::NotDelivered, what, "take a browser_snapshot before trying again"));
        }
    }
}
