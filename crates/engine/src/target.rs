//! From a target as an agent writes it to an element, in whichever frame.

use crate::{Locator, Turn, act::settle::Action};
use futures_util::future::{FutureExt, OptionFuture, join_all, try_join};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_driver::{DocumentId, Element, Point, Rect};

const LISTED_CANDIDATES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Anything,
    /// A field wins over a link or a text of the same name.
    Field,
}

pub struct Resolved {
    pub element: Element,
    /// Set if the target was a point.
    pub point: Option<Point>,
    /// The target, unless the engine chose the element itself.
    pub given: Option<String>,
}

#[derive(Deserialize)]
pub struct Found {
    /// Lower is better.
    rank: u32,
    pub total: usize,
    pub matches: Vec<Match>,
}

#[derive(Deserialize)]
pub struct Match {
    pub id: u32,
    pub token: String,
    /// The encoded line around it, if that says more.
    pub line: String,
}

#[derive(Deserialize)]
struct Origin {
    x: f64,
    y: f64,
    scale: f64,
}

/// The number of `e12`, also in the forms `@e12`, `ref=e12` and `[e12 button "Save"]`.
pub fn ref_number(target: &str) -> Option<u64> {
    let target = target.trim();
    let word = match target.strip_prefix('[') {
        Some(token) => token.split([' ', ']']).next()?,
        None => target.trim_start_matches('@'),
    };
    word.trim_start_matches("ref=").strip_prefix('e').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// Whether the target holds only for the page as it is now.
pub fn is_momentary(target: &str) -> bool {
    ref_number(target).is_some() || point_in(target).is_some()
}

pub fn is_selector(target: &str) -> bool {
    ["css=", "xpath="].iter().any(|start| target.trim_start().starts_with(start))
}

fn point_in(target: &str) -> Option<Point> {
    let (x, y) = target.split_once(',')?;
    // "1,000" is a number on the page, not a point.
    let number =
        |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite() && !text.starts_with("00"));
    Some(Point { x: number(x)?, y: number(y)? })
}

fn query(target: &str, locator: Option<&Locator>, wanted: Wanted) -> Value {
    json!({ "query": target.trim(), "locator": locator, "wantsField": wanted == Wanted::Field, "most": LISTED_CANDIDATES })
}

impl Turn {
    /// Begins an action and resolves its target. On a page without frames, that takes one round trip.
    pub(crate) async fn begin_on(&mut self, target: &str) -> Result<(Action, Resolved)> {
        let tab = self.tab.clone();
        let locator = Locator::in_target(target).transpose()?;
        let is_plain = |locator: &Locator| locator.frames.is_empty() && locator.at.is_none() && !locator.unsure;
        let is_name = !is_momentary(target) && !target.trim().is_empty() && locator.as_ref().is_none_or(is_plain);
        let only = Some(tab.activity.borrow())
            .filter(|activity| activity.frames.len() == 1)
            .and_then(|activity| activity.main_document());
        let only = only.filter(|document| is_name && self.agent.closed_document(&tab, document).is_none());
        let version = |turn: &Self| Some(turn.memory.mirrors.version_of(only.as_ref()?));
        let before = version(self);
        let question = query(target, locator.as_ref(), Wanted::Anything);
        let early = OptionFuture::from(only.as_ref().map(|document| tab.call::<Found>(document, "resolve", question)));
        let (action, early) = try_join(self.begin(), early.map(Ok)).await?;
        // A second look, as for closed shadow roots, may have shown more.
        let is_current =
            self.memory.current.documents == only.as_slice() && version(self) == before.map(|version| version + 1);
        let resolved = match (&early, only) {
            (Some(Ok(Found { total: 1, matches, .. })), Some(document)) if is_current && let [found] = &matches[..] => {
                Resolved { element: Element { document, id: found.id }, point: None, given: Some(target.into()) }
            }
            _ => self.resolve(target, Wanted::Anything).await?,
        };
        Ok((action, resolved))
    }

    /// The page must have been looked at in this turn.
    pub(crate) async fn resolve(&mut self, target: &str, wanted: Wanted) -> Result<Resolved> {
        loop {
            let found = self.locate(target, wanted).await?;
            let closed = self.agent.closed_document(&self.tab, &found.element.document);
            let Some(site) = closed.or_else(|| self.memory.mirrors.closed_site_in(&found.element)) else {
                return Ok(found);
            };
            self.open_frame(&site).await?;
        }
    }

    async fn locate(&self, target: &str, wanted: Wanted) -> Result<Resolved> {
        let given = Some(target.to_owned());
        if let Some(number) = ref_number(target) {
            let element = self.tab.element_of(number).ok_or_else(|| self.agent.lost_ref(number))?;
            return Ok(Resolved { element, point: None, given });
        }
        if let Some(point) = point_in(target) {
            return Ok(Resolved { element: self.element_at(point).await?, point: Some(point), given });
        }
        if target.trim().is_empty() {
            return Err(Error::bad_argument("the target is empty", "give a ref such as e12, or a visible name"));
        }
        let locator = Locator::in_target(target).transpose()?;
        let name = || locator.as_ref().map_or_else(|| quote(target, 100), Locator::to_string);
        if locator.as_ref().is_some_and(|locator| locator.unsure) {
            let what = format!("nothing told {} from others like it when it was noted", name());
            return Err(Error::new(Code::Ambiguous, what, "give a css= target in its place"));
        }
        let mut found = self.ask_each_document::<Found>("resolve", &query(target, locator.as_ref(), wanted)).await?;
        if let Some(locator) = locator.as_ref().filter(|locator| locator.role.is_some() || locator.name.is_none()) {
            found.retain(|(document, found)| found.total > 0 && self.frame_names(document) == locator.frames);
        }
        let best = found.iter().filter(|(_, found)| found.total > 0).map(|(_, found)| found.rank).min();
        found.retain(|(_, found)| Some(found.rank) == best);
        let total: usize = found.iter().map(|(_, found)| found.total).sum();
        let matches: Vec<_> =
            found.iter().flat_map(|(document, found)| found.matches.iter().map(move |one| (document, one))).collect();
        if total > 1 {
            let candidates: Vec<_> =
                matches.iter().take(LISTED_CANDIDATES).map(|(document, one)| self.spell_match(document, one)).collect();
            let what = format!("{} fits {total} elements:\n{}", name(), candidates.join("\n"));
            return Err(Error::new(Code::Ambiguous, what, "use the ref of one"));
        }
        let missing = || {
            Error::new(
                Code::NotFound,
                format!("nothing on the page fits {}", name()),
                "look with browser_find or browser_snapshot",
            )
        };
        let (document, only) = *matches.first().ok_or_else(missing)?;
        let element = Element { document: document.clone(), id: only.id };
        let point =
            OptionFuture::from(locator.as_ref().and_then(|locator| locator.at).map(|at| self.point_on(&element, at)));
        Ok(Resolved { point: point.await.transpose()?, element, given })
    }

    /// The point of the viewport that lies so far from the element's corner, if the element shows there.
    async fn point_on(&self, element: &Element, [x, y]: [i32; 2]) -> Result<Point> {
        let area = self.tab.call_on(element, "bringIntoView", json!({ "onlyIfNeeded": true })).await?;
        let area = self.to_viewport(&element.document, area).await?;
        let point = Point { x: area.x + f64::from(x), y: area.y + f64::from(y) };
        if self.element_at(point).await? != *element {
            let what = format!("{} does not show at {x},{y} from its corner", self.token_of(element).await?);
            return Err(Error::new(Code::Covered, what, "take a browser_screenshot"));
        }
        Ok(point)
    }

    /// The answers of all documents that show. A frame that has gone meanwhile is left out.
    pub(crate) async fn ask_each_document<T: serde::de::DeserializeOwned>(
        &self,
        method: &str,
        argument: &Value,
    ) -> Result<Vec<(DocumentId, T)>> {
        let documents = self.memory.mirrors.answering(&self.memory.current.documents);
        let answers =
            join_all(documents.iter().map(|document| self.tab.call(document, method, argument.clone()))).await;
        let mut found = Vec::new();
        for (level, (document, answer)) in documents.into_iter().zip(answers).enumerate() {
            match answer {
                Err(Error { code: Code::PageChanged, .. }) if level > 0 => {}
                answer => found.push((document, answer?)),
            }
        }
        Ok(found)
    }

    /// The element as a reply names it. Fails if it has gone.
    pub async fn token_of(&self, element: &Element) -> Result<String> {
        Ok(self.tab.spell(&element.document, &self.tab.call_on::<String>(element, "token", json!({})).await?))
    }

    async fn element_at(&self, mut point: Point) -> Result<Element> {
        let mut document = self.document().await?;
        loop {
            let Match { id, .. } = self.tab.call(&document, "elementAtPoint", json!(point)).await?;
            let element = Element { document, id };
            let Some(content) = self.memory.mirrors.content_of(&element) else { return Ok(element) };
            let Origin { x, y, scale } = self.tab.call_on(&element, "originOf", json!({})).await?;
            point = Point { x: ((point.x - x) / scale).max(0.0), y: ((point.y - y) / scale).max(0.0) };
            document = content.clone();
        }
    }

    /// An area of a frame's document, as one of the tab's viewport.
    pub(crate) async fn to_viewport(&self, document: &DocumentId, mut area: Rect) -> Result<Rect> {
        for frame in self.frames_around(document) {
            let Origin { x, y, scale } = self.tab.call_on(&frame, "originOf", json!({})).await?;
            area = Rect {
                x: x + area.x * scale,
                y: y + area.y * scale,
                width: area.width * scale,
                height: area.height * scale,
            };
        }
        Ok(area)
    }

    /// The frame elements that hold the document, from the inside out.
    pub(crate) fn frames_around(&self, document: &DocumentId) -> Vec<Element> {
        let owner_of = |document: &DocumentId| self.memory.mirrors.owner_of(document).cloned();
        std::iter::successors(owner_of(document), |frame| owner_of(&frame.document)).collect()
    }
}
