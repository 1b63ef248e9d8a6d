//! Scrolling by a step, or until a text shows.

use super::{
    outcome::Silence,
    settle::{Action, Patience},
};
use crate::{Turn, target::Found, view::pager::DEFAULT_BUDGET};
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tabwire_base::{
    Code, Error, Result,
    text::{grouped, quote},
};
use tabwire_driver::{DocumentId, Element, Input, Point, Rect};

const SEARCH_LIMIT: Duration = Duration::from_secs(35);
/// How long the end of a list gets to grow.
const GROWTH_MS: u64 = 300;
const WHEEL_PIXELS: f64 = 400.0;
const ALL_THE_WAY: f64 = 1e9;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

pub struct Scroll<'a> {
    pub target: Option<&'a str>,
    pub direction: Option<Direction>,
    pub pixels: Option<f64>,
    pub until: Option<&'a str>,
}

/// What is being scrolled: an element that leads to a panel, or the document.
struct Place {
    document: DocumentId,
    id: Option<u32>,
}

#[derive(Deserialize)]
struct Step {
    panel: Option<u32>,
    moved: usize,
    position: usize,
    range: usize,
}

impl Turn {
    pub async fn scroll(&mut self, scroll: Scroll<'_>) -> Result<String> {
        let mut action = self.begin().await?;
        let mut place = Place { document: self.document().await?, id: None };
        if let Some(target) = scroll.target {
            let element = self.resolve_noted(target, true).await?.element;
            place = match self.memory.mirrors.content_of(&element) {
                Some(content) => Place { document: content.clone(), id: None },
                None => Place { document: element.document, id: Some(element.id) },
            };
        }
        self.follow(&mut action, &place.document).await?;
        let direction = scroll.direction.unwrap_or(Direction::Down);
        let line = match (scroll.until, place.id) {
            (Some(text), _) => self.scroll_until(&mut action, &mut place, direction, text).await?,
            (None, Some(id)) if scroll.direction.is_none() && scroll.pixels.is_none() => {
                let element = Element { document: place.document.clone(), id };
                let token: String = self.tab.call_on(&element, "token", json!({})).await?;
                match token.contains(" more=") {
                    true => self.scroll_once(&mut place, direction, None).await?,
                    false => self.reveal(&element, &token).await?,
                }
            }
            (None, _) => self.scroll_once(&mut place, direction, scroll.pixels).await?,
        };

        let watched = self.watch_outcome(&mut action, Silence::Expected).await;
        let now = &self.memory.current;
        let is_long = now.is_longer_than(DEFAULT_BUDGET);
        if watched.is_ok() && is_long && now.lines.len() == action.before.lines.len() && place.id.is_none() {
            // Nothing new was loaded, so what the agent wants is the part that it has scrolled to.
            let view = self.arranged_view(DEFAULT_BUDGET).await;
            return Ok(self.reply(vec![line], view, DEFAULT_BUDGET));
        }
        self.report(action, vec![line], Silence::Expected, watched).await
    }

    async fn step(&self, place: &mut Place, direction: Direction, pixels: Option<f64>) -> Result<Option<Step>> {
        let (sideways, sign) = axis(direction);
        let distance = if matches!(direction, Direction::Top | Direction::Bottom) { Some(ALL_THE_WAY) } else { pixels };
        let argument = json!({ "id": place.id, "sideways": sideways, "sign": sign, "distance": distance });
        let step: Option<Step> = self.tab.call(&place.document, "scrollStep", argument).await?;
        // A list that renders only a part may drop the element that led to it.
        if let Some(step) = &step {
            place.id = step.panel;
        }
        Ok(step)
    }

    async fn scroll_once(&self, place: &mut Place, direction: Direction, pixels: Option<f64>) -> Result<String> {
        let Some(Step { panel, moved, position, range }) = self.step(place, direction, pixels).await? else {
            self.turn_wheel(place, direction, pixels).await?;
            return Ok(format!(
                "scrolled nothing, since no panel here scrolls {direction}; the wheel was turned in case the page handles it"
            ));
        };
        let what = panel
            .map_or_else(|| "the page".into(), |id| format!("e{}", self.tab.refs.lock().number(&place.document, id)));
        let at_end = if axis(direction).1 > 0.0 { position + 1 >= range } else { position == 0 };
        let end = if at_end { ", which is the end" } else { "" };
        Ok(format!(
            "scrolled {what} {direction} by {} px, to {} of {}{end}",
            grouped(moved),
            grouped(position),
            grouped(range)
        ))
    }

    /// For editors and maps, which scroll by script.
    async fn turn_wheel(&self, place: &Place, direction: Direction, pixels: Option<f64>) -> Result<()> {
        let area: Rect = self.tab.call(&place.document, "visibleArea", json!({ "id": place.id })).await?;
        let area = self.to_viewport(&place.document, area).await?;
        let at = Point { x: area.x + area.width / 2.0, y: area.y + area.height / 2.0 };
        let (sideways, sign) = axis(direction);
        let distance = sign * pixels.unwrap_or(WHEEL_PIXELS);
        let by = if sideways { Point { x: distance, y: 0.0 } } else { Point { x: 0.0, y: distance } };
        self.send(&place.document, &[Input::Move(at), Input::Wheel { at, by }]).await?;
        self.tab.call(&place.document, "frames", json!({ "count": 2 })).await
    }

    async fn scroll_until(
        &mut self,
        action: &mut Action,
        place: &mut Place,
        direction: Direction,
        text: &str,
    ) -> Result<String> {
        let direction = match direction {
            Direction::Top => Direction::Up,
            Direction::Bottom => Direction::Down,
            other => other,
        };
        // A step of nothing finds the panel.
        let has_panel = self.step(place, direction, Some(0.0)).await?.is_some();
        let mut is_at_end = false;
        while action.began.elapsed() < SEARCH_LIMIT {
            let query = json!({ "query": text, "most": 1, "within": place.id.filter(|_| has_panel) });
            let found: Found = self.tab.call(&place.document, "find", query).await?;
            if let Some(found) = found.matches.first() {
                return self.reveal(&Element { document: place.document.clone(), id: found.id }, &found.token).await;
            }
            let has_moved = match self.step(place, direction, None).await? {
                Some(step) => step.moved > 0,
                None => {
                    let before = self.memory.current.clone();
                    self.turn_wheel(place, direction, None).await?;
                    self.look().await?;
                    before.lines != self.memory.current.lines
                }
            };
            if !has_moved && is_at_end {
                let what = format!("scrolled {direction} to the end without meeting {}", quote(text, 100));
                return Err(Error::new(
                    Code::NotFound,
                    what,
                    "check the text, or try the other direction or another panel",
                ));
            }
            is_at_end = !has_moved;
            self.settle(action, if is_at_end { Patience::INPUT } else { Patience::STEP }).await?;
            if is_at_end {
                self.tab.call::<bool>(&place.document, "mutation", json!({ "ms": GROWTH_MS })).await?;
            }
        }
        Err(Error::new(
            Code::Timeout,
            format!("scrolled {direction} for 35 s without meeting {}", quote(text, 100)),
            "call again to go on",
        ))
    }

    async fn reveal(&self, element: &Element, token: &str) -> Result<String> {
        self.tab.call_on::<Rect>(element, "bringIntoView", json!({})).await?;
        Ok(format!("scrolled to {}", self.tab.spell(&element.document, token)))
    }
}

/// Whether the direction is sideways, and its sign.
fn axis(direction: Direction) -> (bool, f64) {
    let sign = if matches!(direction, Direction::Up | Direction::Left | Direction::Top) { -1.0 } else { 1.0 };
    (matches!(direction, Direction::Left | Direction::Right), sign)
}
