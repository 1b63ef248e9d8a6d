//! Keeps a call from hanging on a page that cannot answer.

use super::{Tab, activity::Activity, revoked};
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    text::{quote, short_url},
};
use tabwire_driver::DocumentId;
use tokio::time::{Instant, interval_at, timeout, timeout_at};

const CHECK_EVERY: Duration = Duration::from_secs(1);
const POKE_EVERY: Duration = Duration::from_millis(250);
/// A script that lets no message through for this long is in an endless loop.
const STUCK_AFTER: Duration = Duration::from_secs(4);
/// The browser holds back calls while a new document is on its way.
const HELD_BY_NAVIGATION: Duration = Duration::from_secs(10);
/// In the user's browser, a dialog that opened with no debugger on its tab holds the page unseen.
const SILENT_AFTER: Duration = Duration::from_secs(15);

impl Tab {
    /// Why the page cannot be used now, if that is so.
    pub(crate) fn obstacle(&self, activity: &Activity) -> Option<Error> {
        let id = self.id;
        if activity.is_revoked {
            Some(revoked(id))
        } else if activity.is_closed {
            let why = if activity.has_lost_browser { ", since its browser crashed or was ended" } else { "" };
            Some(Error::new(Code::TabClosed, format!("t{id} has closed{why}"), "call browser_navigate to open a tab"))
        } else if activity.is_crashed {
            Some(Error::new(
                Code::Crashed,
                format!("the page in t{id} has crashed"),
                "call browser_navigate with reload or a URL",
            ))
        } else if activity.is_paused {
            let next = "look with devtools_debugger, and go on with its action resume";
            Some(Error::new(Code::Paused, format!("t{id} is paused in the debugger"), next))
        } else {
            let dialog = activity.dialog.as_ref()?;
            let what = format!("t{id} is held by the {} {}", dialog.kind, quote(&dialog.message, 500));
            Some(Error::new(Code::DialogOpen, what, "answer it with browser_dialog"))
        }
    }

    /// Whether the error says that input had an effect: it opened a dialog, or left or closed the page.
    pub(crate) fn is_effect(&self, error: &Error) -> bool {
        // Any other tab is far more likely to have been closed from outside, perhaps before the input arrived.
        let closes_itself = || {
            let activity = self.activity.borrow();
            !activity.has_lost_browser && (activity.is_let_go || self.is_popup())
        };
        matches!(error.code, Code::DialogOpen | Code::PageChanged | Code::Paused)
            || (error.code == Code::TabClosed && closes_itself())
    }

    /// Runs `work` unless a dialog, a crash or the tab's end comes first.
    pub(crate) async fn unless_blocked<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.unless(|_| true, work).await
    }

    /// Runs `work` unless an obstacle that `matters` comes first.
    pub(crate) async fn unless<T>(
        &self,
        matters: impl Fn(&Error) -> bool,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let blocked = async {
            let mut activity = self.activity.subscribe();
            loop {
                if let Some(error) = self.obstacle(&activity.borrow_and_update()).filter(&matters) {
                    return error;
                }
                let _ = activity.changed().await;
            }
        };
        tokio::select! {
            biased;
            error = blocked => Err(error),
            result = work => result.map_err(|error| self.obstacle(&self.activity.borrow()).filter(&matters).unwrap_or(error)),
        }
    }

    /// Also ends a script that has the document stuck.
    pub(crate) async fn watched<T>(&self, document: &DocumentId, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.unless_blocked(async {
            let error = tokio::select! {
                result = work => return result,
                error = self.notice_stuck(document) => error,
            };
            if error.code == Code::Unresponsive && !self.end_script(document).await {
                let what = format!("a script keeps t{} busy, and the browser does not let it be stopped; input sent before that did arrive", self.id);
                return Err(Error::new(Code::Unresponsive, what, "wait for it, navigate to a URL, or close the tab"));
            }
            Err(error)
        })
        .await
    }

    /// Waits until `holds`. False if `deadline` came first.
    pub(crate) async fn until(&self, deadline: Instant, holds: impl Fn(&Activity) -> bool) -> Result<bool> {
        let mut activity = self.activity.subscribe();
        self.unless_blocked(async { Ok(timeout_at(deadline, activity.wait_for(holds)).await.is_ok()) }).await
    }

    /// False once the document takes a message; true once a script has kept it from that for all of `patience`.
    pub(crate) async fn is_looping(&self, document: &DocumentId, patience: Duration) -> bool {
        let looping = async {
            let mut since = Instant::now();
            let mut pokes = interval_at(since + POKE_EVERY, POKE_EVERY);
            while since.elapsed() < patience {
                pokes.tick().await;
                let asked = Instant::now();
                let _ = self.page.poke(document).await;
                // Laying out a huge page also keeps the thread busy, but that ends by itself.
                if asked.elapsed() > CHECK_EVERY {
                    since = Instant::now();
                }
            }
        };
        tokio::select! {
            biased;
            _ = self.page.ping(document) => false,
            () = looping => true,
        }
    }

    /// False if the browser refuses, as the user's does.
    pub(crate) async fn end_script(&self, document: &DocumentId) -> bool {
        !matches!(
            timeout(CHECK_EVERY, self.page.interrupt(document)).await,
            Ok(Err(Error { code: Code::Unsupported, .. }))
        )
    }

    /// Ends the running script, unless it lets a message through.
    pub(crate) fn end_busy_script(self: &Arc<Self>, document: &DocumentId) {
        let (tab, document) = (self.clone(), document.clone());
        tokio::spawn(async move {
            if tab.unless_blocked(async { Ok(tab.is_looping(&document, POKE_EVERY).await) }).await == Ok(true) {
                tab.end_script(&document).await;
            }
        });
    }

    async fn notice_stuck(&self, document: &DocumentId) -> Error {
        let every_second = || interval_at(Instant::now() + CHECK_EVERY, CHECK_EVERY);
        let stuck = async {
            let mut checks = every_second();
            checks.tick().await;
            while !self.is_looping(document, STUCK_AFTER).await {
                checks.reset();
                checks.tick().await;
            }
        };
        let held = async {
            let (began, mut checks) = (Instant::now(), every_second());
            while began.elapsed() < HELD_BY_NAVIGATION || !self.activity.borrow().main().is_navigating() {
                checks.tick().await;
            }
        };
        let silent = async {
            let mut checks = every_second();
            checks.tick().await;
            while timeout(SILENT_AFTER, self.page.ping(document)).await.is_ok() {
                checks.tick().await;
            }
        };
        tokio::select! {
            () = silent, if self.page.outlasts_release() => self.still_loading(),
            error = self.notice_dialog_nearby(document) => error,
            () = held => self.still_loading(),
            () = stuck => {
                let what = format!("a script kept t{} busy for 5 s and was stopped; input sent before that did arrive", self.id);
                Error::new(Code::Unresponsive, what, "take a browser_snapshot, or reload the page")
            }
        }
    }

    /// A popup and its opener may share a thread, which a dialog in either holds.
    async fn notice_dialog_nearby(&self, document: &DocumentId) -> Error {
        let mut checks = interval_at(Instant::now() + POKE_EVERY, POKE_EVERY);
        loop {
            checks.tick().await;
            let tabs = self.holder().map(|agent| agent.tabs()).unwrap_or_default();
            let mut family =
                tabs.iter().filter(|tab| (tab.is_popup() || self.is_popup()) && tab.activity.borrow().dialog.is_some());
            let nearby = family.find_map(|tab| tab.obstacle(&tab.activity.borrow()));
            if let Some(error) = nearby
                && timeout(POKE_EVERY, self.page.ping(document)).await.is_err()
            {
                return error.noting(format!("t{} waits for it too", self.id));
            }
        }
    }

    pub(crate) fn still_loading(&self) -> Error {
        let activity = self.activity.borrow();
        let Some(url) = activity.main().navigation.as_ref().and_then(|navigation| navigation.url.as_ref()) else {
            let what =
                format!("t{} does not answer; it may be loading, be stuck, or show a dialog from before", self.id);
            return Error::new(
                Code::Timeout,
                what,
                "use browser_wait, navigate elsewhere, or have the user look with browser_ask",
            );
        };
        Error::new(
            Code::Timeout,
            format!("t{} is still loading {}", self.id, short_url(url)),
            "use browser_wait, or navigate elsewhere",
        )
    }
}
