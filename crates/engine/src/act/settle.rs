//! Waiting for what an action set off: work in the page, navigations, frames, popups and downloads.

use crate::{
    Turn,
    notes::note_sending,
    tab::activity::Activity,
    view::mirror::{Picture, Update},
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{DocumentId, Element, Input, Kind, RequestKind};
use tokio::time::{Instant, timeout_at};

/// How long each kind of work is waited for, in milliseconds. The page script reads the same fields.
#[derive(Clone, Copy, Serialize)]
pub struct Patience {
    timer: u64,
    pub motion: u64,
    reply: u64,
    limit: u64,
}

impl Patience {
    pub const INPUT: Self = Self { timer: 1100, motion: 800, reply: 1000, limit: 5000 };
    /// Pages start clocks, slide shows and long polls as they load, and none of that is what an agent waits for.
    pub const LOAD: Self = Self { timer: 120, motion: 0, reply: 300, limit: 2000 };
    pub const DRAG: Self = Self { timer: 100, motion: 400, reply: 0, limit: 1000 };
    /// Between the steps of one action.
    pub const STEP: Self = Self { timer: 50, motion: 0, reply: 300, limit: 5000 };
}

/// How long a server may take to start sending a page that an action led to.
const NAVIGATION_LIMIT: Duration = Duration::from_secs(10);
pub const PARSE_MS: u64 = 10_000;
/// How long pictures and the like may hold up the `load` event.
const LOAD_MS: u64 = 1000;
const FRAME_LIMIT: Duration = Duration::from_millis(1500);
/// Frames share the processor, so each one past the first few adds to that limit.
const PER_FRAME: Duration = Duration::from_millis(150);
const EXTRA_FRAMES: std::ops::RangeInclusive<u32> = 10..=40;
/// A page that keeps sending itself elsewhere must not hold the call for ever.
const MOST_ROUNDS: usize = 12;

/// One action, from before its input to its reply.
pub struct Action {
    pub began: Instant,
    pub before: Arc<Picture>,
    pub outcomes_before: u64,
    /// The documents in which its work is followed.
    pub followed: Vec<DocumentId>,
    /// The page during a pause in that work.
    pub interim: Option<Arc<Picture>>,
    /// Work was still running at the limit.
    pub is_busy: bool,
    /// Controls whose new state the reply gives anyway.
    pub reported: Vec<Element>,
    pub navigation_limit: Duration,
    /// Only its outcome is left to wait for, so the page is looked at as soon as it has settled.
    pub is_concluding: bool,
    /// The first round of settling, if that came with an earlier answer.
    pub first_round: Option<Round>,
    top: Option<DocumentId>,
    loaded_frames: Vec<DocumentId>,
}

impl Action {
    /// Whether something happened after the action began.
    pub fn covers(&self, moment: Option<Instant>) -> bool {
        moment.is_some_and(|moment| moment >= self.began)
    }
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Settled {
    Done,
    Paused,
    Busy,
}

pub type Round = (Settled, Option<Update>);

impl Turn {
    /// Takes the page as it is, as what the action's effect is measured against.
    pub(crate) async fn begin(&mut self) -> Result<Action> {
        self.catch_up().await?;
        Ok(self.begin_unseen())
    }

    /// For actions that must work on a page that cannot be looked at.
    pub(crate) fn begin_unseen(&mut self) -> Action {
        let began = Instant::now();
        self.memory.last_action = Some(began);
        let before = if self.backlog.is_some() { self.memory.current.clone() } else { self.memory.told.clone() };
        let activity = self.tab.activity.borrow();
        Action {
            began,
            before,
            outcomes_before: activity.outcomes,
            followed: Vec::new(),
            interim: None,
            is_busy: false,
            reported: Vec::new(),
            navigation_limit: NAVIGATION_LIMIT,
            is_concluding: false,
            first_round: None,
            top: activity.main_document(),
            loaded_frames: Vec::new(),
        }
    }

    /// Follows the work that input starts in `document` and in those around it.
    pub(crate) async fn follow(&self, action: &mut Action, document: &DocumentId) -> Result<()> {
        match self.follow_but_begin(action, document).await? {
            Some(begin) => self.tab.call(document, "begin", begin).await,
            None => Ok(()),
        }
    }

    /// Leaves it to the caller to give `document` the argument of `begin`, unless it has begun.
    pub(super) async fn follow_but_begin(&self, action: &mut Action, document: &DocumentId) -> Result<Option<Value>> {
        let begin = json!({ "needsPaint": self.needs_paint() });
        let is_new = !action.followed.contains(document);
        action.followed.extend(is_new.then(|| document.clone()));
        for Element { document, .. } in self.frames_around(document) {
            if !action.followed.contains(&document) {
                self.tab.call::<()>(&document, "begin", begin.clone()).await?;
                action.followed.push(document);
            }
        }
        Ok(is_new.then_some(begin))
    }

    /// A Chromium that tabwire did not launch drops input that comes before a page's first frames.
    fn needs_paint(&self) -> bool {
        matches!(self.tab.page.kind(), Kind::Extension | Kind::Attached | Kind::Grid)
    }

    pub(crate) async fn send(&self, document: &DocumentId, inputs: &[Input]) -> Result<()> {
        self.seal_closed_frames().await?;
        self.require_in_place(document)?;
        note_sending();
        self.tab
            .watched(document, self.tab.page.input(document, inputs))
            .await
            .map_err(|error| self.tab.unless_cut_off(error))
    }

    /// Input goes to whatever the tab shows, so none is sent once the document that it was meant for is on its way out.
    fn require_in_place(&self, document: &DocumentId) -> Result<()> {
        self.agent.commons.takeovers.require_none(&self.tab)?;
        let activity = self.tab.activity.borrow();
        let stays = activity.frame_with(document).is_some_and(|(_, frame)| !frame.is_navigating())
            && !activity.main().is_navigating();
        let left = || {
            Error::new(
                Code::PageChanged,
                "the page began to leave, so no more input was sent",
                "take a browser_snapshot",
            )
        };
        let refusal = self.tab.obstacle(&activity).or_else(|| (!stays).then(left));
        drop(activity);
        refusal.map_or(Ok(()), |error| Err(self.tab.unless_cut_off(error)))
    }

    /// Sends an action's last input, which may well open a dialog or leave the page.
    pub(crate) async fn send_last(&self, document: &DocumentId, inputs: &[Input]) -> Result<()> {
        self.seal_closed_frames().await?;
        self.require_in_place(document)?;
        self.send(document, inputs).await.or_else(|error| if self.tab.is_effect(&error) { Ok(()) } else { Err(error) })
    }

    /// Returns once nothing that the action caused is left, or at a limit.
    pub(crate) async fn settle(&mut self, action: &mut Action, mut patience: Patience) -> Result<()> {
        let mut limit = Instant::now() + Duration::from_millis(patience.limit);
        let mut frame_limit = Instant::now() + FRAME_LIMIT;
        let mut first_round = 0;
        action.is_busy = false;
        for round in 0..MOST_ROUNDS {
            if !self.await_navigation(action).await? {
                break;
            }
            let top = self.any_document().await?;
            if action.top.as_ref() != Some(&top) {
                first_round = round;
                (action.top, action.followed) = (Some(top.clone()), vec![top.clone()]);
                (action.interim, action.first_round) = (None, None);
                let settle = self.round_in(action, &top, Patience::LOAD, false);
                let limits =
                    json!({ "parse": PARSE_MS, "load": LOAD_MS, "needsPaint": self.needs_paint(), "settle": settle });
                match self.unless_leaving(self.tab.call::<Option<Round>>(&top, "arrive", limits)).await? {
                    Some(None) => break,
                    None => continue,
                    Some(round) => (patience, action.first_round) = (Patience::LOAD, round),
                }
                limit = Instant::now() + Duration::from_millis(patience.limit);
                frame_limit = Instant::now() + FRAME_LIMIT;
            }
            let left = limit.saturating_duration_since(Instant::now()).as_millis() as u64;
            match self.settle_in_page(action, Patience { limit: left, ..patience }, round > first_round).await? {
                None => {}
                Some(Settled::Busy) => break,
                Some(Settled::Paused) => {
                    self.look().await?;
                    action.interim = Some(self.memory.current.clone());
                }
                Some(Settled::Done) => {
                    let waited = self.await_code(action, limit).await? | self.await_frames(action, frame_limit).await?;
                    if !waited && !self.tab.activity.borrow().main().is_navigating() {
                        return self.await_offspring(action, limit).await;
                    }
                }
            }
        }
        action.is_busy = true;
        Ok(())
    }

    /// `None` if the page began to leave first. The browser holds back all answers from then on.
    pub(crate) async fn unless_leaving<T>(&self, work: impl Future<Output = Result<T>>) -> Result<Option<T>> {
        let mut activity = self.tab.activity.subscribe();
        let leaving = async { drop(activity.wait_for(|activity| activity.main().is_navigating()).await) };
        tokio::select! {
            () = leaving => Ok(None),
            result = work => match result {
                Err(Error { code: Code::PageChanged, .. }) => Ok(None),
                result => result.map(Some),
            },
        }
    }

    /// False if the top frame is still waiting for its next document at the limit.
    async fn await_navigation(&self, action: &Action) -> Result<bool> {
        loop {
            let pending = Some(self.tab.activity.borrow()).filter(|activity| activity.main().is_navigating()).and_then(
                |activity| {
                    activity.main().navigation.as_ref().map(|navigation| (navigation.since, navigation.lapses()))
                },
            );
            let Some((since, lapses)) = pending else { return Ok(true) };
            let limit = since.max(action.began) + action.navigation_limit;
            let moved_on = |activity: &Activity| {
                activity.main().navigation.as_ref().is_none_or(|navigation| navigation.since != since)
            };
            if !self.tab.until(lapses.unwrap_or(limit), moved_on).await? && lapses.is_none() {
                return Ok(false);
            }
        }
    }

    /// What the page script needs for a round of settling.
    pub(super) fn round_in(&self, action: &Action, document: &DocumentId, patience: Patience, goes_on: bool) -> Value {
        let mut argument = json!(patience);
        (argument["mayPause"], argument["goesOn"]) = (action.interim.is_none().into(), goes_on.into());
        let is_last =
            action.is_concluding && action.top.as_ref() == Some(document) && action.followed.last() == Some(document);
        if is_last && self.agent.closed_document(&self.tab, document).is_none() {
            argument["held"] = self.memory.mirrors.held(document);
        }
        argument
    }

    async fn settle_in_page(
        &mut self,
        action: &mut Action,
        patience: Patience,
        goes_on: bool,
    ) -> Result<Option<Settled>> {
        action.followed.retain(|document| self.tab.activity.borrow().frame_with(document).is_some());
        let mut settled = Settled::Done;
        // From the inside out, since a frame's work may hand on to the page around it.
        for document in &action.followed {
            let round = match action.first_round.take() {
                None => {
                    self.unless_leaving(self.tab.call(
                        document,
                        "settle",
                        self.round_in(action, document, patience, goes_on),
                    ))
                    .await?
                }
                round => round,
            };
            let Some((state, update)) = round else { return self.await_other_document(document).await.map(|()| None) };
            update.into_iter().for_each(|update| self.memory.mirrors.take_ahead(&self.tab, document, update));
            if state != Settled::Done {
                settled = state;
            }
        }
        Ok(Some(settled))
    }

    /// Waits for scripts and style sheets, which the page script cannot see coming. True if there were any.
    async fn await_code(&self, action: &mut Action, limit: Instant) -> Result<bool> {
        let is_coming = |activity: &Activity| {
            let is_followed = |frame| {
                activity
                    .frames
                    .get(frame)
                    .and_then(|frame| frame.document.as_ref())
                    .is_some_and(|(document, _)| action.followed.contains(document))
            };
            activity.log.requests.iter().any(|exchange| {
                let is_code = exchange.request.kind == RequestKind::Code
                    && exchange.request.frame.as_ref().is_some_and(is_followed);
                let document_since = activity.main().document.as_ref().map_or(action.began, |(_, since)| *since);
                is_code && !exchange.is_over && exchange.started >= action.began.max(document_since)
            })
        };
        if !is_coming(&self.tab.activity.borrow()) {
            return Ok(false);
        }
        let has_come = self.tab.until(limit, |activity| !is_coming(activity)).await?;
        action.is_busy = !has_come;
        Ok(has_come)
    }

    /// Waits for frames that began to load after the action did. True if there were any.
    async fn await_frames(&self, action: &mut Action, limit: Instant) -> Result<bool> {
        let (few, many) = EXTRA_FRAMES.into_inner();
        let limit = limit + PER_FRAME * ((self.tab.activity.borrow().frames.len() as u32).clamp(few, many) - few);
        let is_loading = |activity: &Activity| {
            activity
                .frames
                .values()
                .any(|frame| action.covers(frame.set_out) && (frame.is_navigating() || frame.document.is_none()))
        };
        self.tab.until(limit, |activity| !is_loading(activity) || activity.main().is_navigating()).await?;
        let fresh: Vec<_> = {
            let activity = self.tab.activity.borrow();
            let documents =
                activity.frames.values().filter(|frame| !frame.shows_error).filter_map(|frame| frame.document.as_ref());
            let fresh = documents.filter(|(document, since)| {
                *since >= action.began
                    && !action.followed.contains(document)
                    && !action.loaded_frames.contains(document)
            });
            fresh.map(|(document, _)| document.clone()).collect()
        };
        let loads = fresh.iter().map(|document| async {
            self.tab.call_unwatched::<bool>(document, "loaded", json!({ "parse": PARSE_MS, "load": LOAD_MS })).await?;
            self.tab.call_unwatched::<Round>(document, "settle", json!(Patience::LOAD)).await?;
            self.tab.call_unwatched::<()>(document, "end", json!({})).await
        });
        let has_loaded =
            self.tab.unless_blocked(async { Ok(timeout_at(limit, join_all(loads)).await.is_ok()) }).await?;
        let waited = has_loaded && !fresh.is_empty() && Instant::now() < limit;
        action.loaded_frames.extend(fresh);
        Ok(waited)
    }
}
