//! Finding out what an action came to, and telling it.

use super::settle::{Action, Patience};
use crate::{
    Turn,
    tab::activity::Activity,
    view::{
        closed::MOST_HOPS,
        diff::{Change, changes},
        label::{Label, NO_CHANGE},
        mirror::Picture,
        pager::{DEFAULT_BUDGET, Listing},
    },
};
use futures_util::future::select_all;
use serde_json::json;
use std::{collections::HashSet, time::Duration};
use tabwire_base::{Code, Result, text::quote};
use tabwire_driver::{Capability, Dialog, Element, RequestKind};
use tokio::time::Instant;

const MAY_BE_IGNORED: &str =
    ", but it is simulated and the page may have ignored it; if so, use browser_ask or a launched browser";
const LISTED_REQUESTS: usize = 3;
const LISTED_GLIMPSES: usize = 2;
/// How long an empty page gets to show something.
const BLANK_WATCH: Duration = Duration::from_millis(1000);

/// What it means when an action changes nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Silence {
    /// The reply has said all there is.
    Expected,
    /// Watch this long for an outcome that came by a way that cannot be followed, then say that there is none yet.
    Suspect(Duration),
}

impl Silence {
    pub const AFTER_CLICK: Self = Self::Suspect(Duration::from_millis(250));
    pub const AFTER_MOVE: Self = Self::Suspect(Duration::from_millis(60));
}

impl Turn {
    /// Waits for the action's outcome, and replies with `lines` and the difference.
    pub(crate) async fn conclude(
        &mut self,
        mut action: Action,
        lines: Vec<String>,
        silence: Silence,
    ) -> Result<String> {
        let watched = self.watch_outcome(&mut action, silence).await;
        self.report(action, lines, silence, watched).await
    }

    pub(crate) async fn watch_outcome(&mut self, action: &mut Action, silence: Silence) -> Result<()> {
        let (mut watch_ends, mut hops) = (None, 0);
        action.is_concluding = true;
        loop {
            self.settle(action, Patience::INPUT).await?;
            if self.tab.activity.borrow().main().is_navigating() && action.is_busy {
                return Ok(());
            }
            if hops < MOST_HOPS && self.await_hop().await? {
                hops += 1;
                continue;
            }
            self.look().await?;
            let now = &self.memory.current;
            let watch = match silence {
                _ if action.is_busy => return Ok(()),
                _ if now.document != action.before.document && now.lines.is_empty() && now.url != "about:blank" => {
                    BLANK_WATCH
                }
                Silence::Suspect(watch) if !self.had_effect(action) => watch,
                _ => return Ok(()),
            };
            let ends = *watch_ends.get_or_insert(Instant::now() + watch);
            if Instant::now() >= ends || !self.linger(action, ends).await? {
                // Style sheets and fields change without a sign.
                return self.look().await;
            }
        }
    }

    /// True if something happened before `ends`.
    async fn linger(&self, action: &Action, ends: Instant) -> Result<bool> {
        let outcomes = self.tab.activity.borrow().outcomes;
        let argument = json!({ "ms": (ends - Instant::now()).as_millis() as u64, "motion": Patience::INPUT.motion });
        let watches: Vec<_> = action
            .followed
            .iter()
            .map(|document| Box::pin(self.tab.call::<bool>(document, "linger", argument.clone())))
            .collect();
        if watches.is_empty() {
            return Ok(false);
        }
        let mut activity = self.tab.activity.subscribe();
        // Some browsers tell of a frame's navigation only after the page has settled.
        let is_leaving = |activity: &Activity, document| {
            activity.frame_with(document).is_some_and(|(_, frame)| frame.is_navigating())
        };
        let stirs = |activity: &Activity| {
            activity.outcomes != outcomes || action.followed.iter().any(|document| is_leaving(activity, document))
        };
        let eventful = async { drop(activity.wait_for(stirs).await) };
        tokio::select! {
            () = eventful => Ok(true),
            woken = self.unless_leaving(async { select_all(watches).await.0 }) => Ok(woken?.unwrap_or(true)),
        }
    }

    fn had_effect(&self, action: &Action) -> bool {
        let (before, now) = (&action.before, &self.memory.current);
        let differs = |document: &_| {
            before
                .lines
                .iter()
                .filter(|line| line.document == *document)
                .ne(now.lines.iter().filter(|line| line.document == *document))
        };
        let changed: Vec<_> =
            now.documents.iter().filter(|document| before.lines != now.lines && differs(document)).cloned().collect();
        self.tab.activity.borrow().outcomes != action.outcomes_before
            || before.title != now.title
            || !self.memory.mirrors.only_others_changed(&changed)
            || !self.glimpses(action).is_empty()
    }

    /// Lines that came and went while the action's work ran.
    fn glimpses(&self, action: &Action) -> Vec<String> {
        let Some(interim) = &action.interim else { return Vec::new() };
        let lasting = || action.before.lines.iter().chain(&self.memory.current.lines);
        let lines: HashSet<_> = lasting().collect();
        let mut passing: Vec<_> =
            interim.lines.iter().filter(|line| !lines.contains(line)).map(|line| line.gist()).collect();
        // A message is short and new. Anything else is the page on its way from one state to the next.
        if !(1..=LISTED_GLIMPSES).contains(&passing.len()) {
            return Vec::new();
        }
        let words = lasting().map(|line| line.gist()).collect::<Vec<_>>().join(" ");
        passing.retain(|gist| !words.contains(gist));
        passing.iter().map(|gist| Label::Briefly.line(quote(gist, 120))).collect()
    }

    /// `watched` is how the waiting ended.
    pub(crate) async fn report(
        &mut self,
        action: Action,
        mut lines: Vec<String>,
        silence: Silence,
        watched: Result<()>,
    ) -> Result<String> {
        let watched = watched.map_err(|error| self.tab.unless_cut_off(error));
        let waits_for_dialog = watched.as_ref().is_err_and(|error| error.code == Code::DialogOpen);
        match watched {
            Err(error) if !self.tab.is_effect(&error) => {
                lines.retain(|line| !line.starts_with(&Label::Browser.line("")));
                return Err(if lines.is_empty() {
                    error
                } else {
                    error.noting(format!("done before that: {}", lines.join(", ")))
                });
            }
            Err(error) if error.code == Code::TabClosed => {
                lines.push(Label::TabClosed.line(format!("t{}", self.tab.id)))
            }
            _ => {}
        }
        let (is_held, state) = {
            let activity = self.tab.activity.borrow();
            (
                waits_for_dialog || activity.dialog.is_some() || activity.is_closed || activity.main().is_navigating(),
                state_lines(&activity, &action, &self.agent),
            )
        };
        let pause = self.tab.describe_pause().await;
        if is_held || pause.is_some() {
            // The page cannot be looked at, so whatever has changed in it leads the next reply.
            self.memory.current = action.before;
            lines.extend(state.into_iter().chain(pause));
            return Ok(self.reply(lines, Listing::default(), DEFAULT_BUDGET));
        }
        self.followed.clone_from(&action.followed);

        let now = self.memory.current.clone();
        let is_new_page = now.document != action.before.document;
        let mut changes = if is_new_page { Vec::new() } else { changes(&action.before.lines, &now.lines) };
        changes.retain(|change| {
            let Change::Altered { old, new } = change else { return true };
            !old.equals_but_for(new, |id| action.reported.contains(&Element { document: new.document.clone(), id }))
        });
        let shows_view = is_new_page || is_upheaval(&changes, &action.before, &now);
        if silence != Silence::Expected && !self.had_effect(&action) {
            let is_trusted = self.tab.page.kind().can(Capability::TrustedInput);
            lines.push(format!("{NO_CHANGE}; the input was delivered{}", if is_trusted { "" } else { MAY_BE_IGNORED }));
            lines.extend((!changes.is_empty()).then(|| Label::Meanwhile.line("the page changed by itself")));
        }
        if shows_view || now.url != action.before.url || now.title != action.before.title {
            lines.push(self.heading());
        }
        lines.extend(state);
        lines.extend(self.glimpses(&action));
        let listing = if shows_view { self.arranged_view(DEFAULT_BUDGET).await } else { self.list_changes(changes) };
        Ok(self.reply(lines, listing, DEFAULT_BUDGET))
    }
}

/// Whether the view says more than the changes: nearly all is new, or a filter has left little of a page too long to see.
fn is_upheaval(changes: &[Change], before: &Picture, now: &Picture) -> bool {
    let added = changes.iter().filter(|change| matches!(change, Change::Added(_))).count();
    let is_narrowed = now.lines.len() * 2 < before.lines.len() && before.is_longer_than(DEFAULT_BUDGET * 2);
    is_narrowed || (added > 20 && added * 10 >= now.lines.len() * 8)
}

pub fn dialog_line(Dialog { kind, message, suggestion, .. }: &Dialog) -> String {
    let text = match kind.as_str() {
        "beforeunload" => "the page asks before it is left, and has not been left yet".into(),
        "prompt" if !suggestion.is_empty() => format!("{} ={}", quote(message, 1000), quote(suggestion, 200)),
        _ => quote(message, 1000),
    };
    Label::Dialog.line(format!("{kind} {text}; answer with browser_dialog"))
}

/// What is open or still running.
fn state_lines(activity: &Activity, action: &Action, agent: &crate::Agent) -> Vec<String> {
    let mut lines: Vec<_> = activity.dialog.iter().map(dialog_line).collect();
    if action.covers(activity.chooser_opened) {
        lines.push(Label::FileChooser.line("the page asks for files; call browser_upload on the same target"));
    }
    if action.covers(activity.fizzled)
        && !action.covers(activity.last_download)
        && activity.main_document() == action.before.document
    {
        lines.push("the server sent no page, so this one stays".into());
    }
    let downloads = activity.downloads.iter().filter(|(_, since)| *since >= action.began);
    lines.extend(downloads.filter_map(|(id, _)| agent.downloads.get(id)).map(|download| download.line()));
    if action.is_busy {
        let pending =
            activity.log.requests.iter().filter(|exchange| !exchange.is_over && exchange.started >= action.began);
        let names: Vec<_> = pending
            .filter(|exchange| exchange.request.kind != RequestKind::Other)
            .take(LISTED_REQUESTS)
            .map(|exchange| exchange.name())
            .collect();
        lines.push(Label::StillLoading.line(if names.is_empty() {
            "the page's scripts are at work".into()
        } else {
            names.join(", ")
        }));
    }
    lines
}
