//! Going to an address or through the history, and closing tabs.

use super::{
    outcome::{Silence, dialog_line},
    settle::Action,
    unless_given_up,
};
use crate::{
    Agent, Intent, Opening, Tab, Turn,
    agent::consent::Need,
    view::{label::Label, pager::DEFAULT_BUDGET},
};
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    site::is_loopback,
    text::{quote, short_url},
};
use tokio::time::{Instant, timeout};
use url::Url;

/// A page that is about to be left gets this long to show that it is not stuck.
const PARTING: Duration = Duration::from_secs(1);
const HISTORY_STARTS: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum Destination {
    Url(Url),
    /// Steps through the history; 0 reloads.
    History(i32),
}

impl Agent {
    /// Reads what an agent gives as `url`.
    pub fn destination(&self, given: &str) -> Result<Destination> {
        Ok(match given.trim() {
            "back" => Destination::History(-1),
            "forward" => Destination::History(1),
            "reload" => Destination::History(0),
            address => Destination::Url(self.permit(address)?),
        })
    }

    /// The turn of a new tab at `destination`, and its view. If the page does not load, no blank tab is left over.
    pub async fn open(
        self: &Arc<Self>,
        opening: Opening<'_>,
        destination: &Destination,
        limit: Duration,
    ) -> Result<(Turn, String)> {
        let Destination::Url(url) = destination else {
            return Err(Error::new(Code::NoTab, "a new tab has no history", "give a URL"));
        };
        let is_found_again = opening.is_implied;
        let tab = self.open_tab(opening, url).await?;
        let opened = async {
            let mut turn = self.turn(tab.clone(), Intent::Act).await?;
            turn.navigate(destination, limit).await.map(|view| (turn, view))
        };
        match unless_given_up(opened, || tab.page.close(false)).await {
            Err(error) if error.code == Code::Disconnected || (error.code == Code::Pending && is_found_again) => {
                Err(error.noting(format!("the tab is t{}", tab.id)))
            }
            Err(error) => tab.close(false).await.and(Err(error)),
            opened => opened,
        }
    }

    /// A tab of the user's is closed only on a site that they have allowed.
    pub async fn close(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<String> {
        self.note_tab(tab);
        self.take(tab).await?;
        self.require_not_handed_over(tab)?;
        // Only under the debugger can the page's question be told and answered.
        let _ = tab.wake(self).await;
        if let (Some(site), Some(gate), true) = (self.closed_page(tab), tab.gate(), tab.is_shared()) {
            self.obtain(&gate, &site, Need::Use).await?;
        }
        self.require_not_last(tab).await?;
        tab.close(true).await
    }

    pub async fn show(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<String> {
        self.take(tab).await?;
        tab.await_link().await?;
        tab.page.show().await.map(|()| format!("showing {}", self.heading(tab)))
    }

    /// The address in full, if this agent may load it.
    pub(crate) fn permit(&self, address: &str) -> Result<Url> {
        let (before_colon, after_colon) = address.split_once(':').unwrap_or((address, ""));
        let has_scheme = address.contains(':')
            && !before_colon.contains(['/', '['])
            && !after_colon.starts_with(|c: char| c.is_ascii_digit());
        let parsed = if has_scheme { Url::parse(address) } else { with_scheme(address) };
        let url = parsed.map_err(|cause| {
            Error::bad_argument(
                format!("{} is no URL: {cause}", quote(address, 100)),
                "give one such as https://example.com",
            )
        })?;
        if url.host().is_some_and(|host| is_loopback(&host))
            && url.port_or_known_default() == self.commons.port.get().copied()
        {
            return Err(Error::new(Code::Forbidden, "that address is tabwire's own", "leave it to the user"));
        }
        self.require_unbarred_url(&url)?;
        match url.scheme() {
            "http" | "https" | "data" | "blob" => {}
            "about" if url.path() == "blank" => {}
            "file" => {
                let path = url
                    .to_file_path()
                    .map_err(|()| Error::new(Code::Forbidden, "the file is on another host", "use a local one"))?;
                self.surroundings().folders.confine(&path)?;
            }
            scheme => {
                return Err(Error::new(
                    Code::Forbidden,
                    format!("{} addresses are not for agents", quote(scheme, 30)),
                    "use http or https",
                ));
            }
        }
        Ok(url)
    }
}

/// As an address bar would: HTTPS, except for this machine and bare numbers.
fn with_scheme(address: &str) -> Result<Url, url::ParseError> {
    if address.starts_with(['/', '.']) {
        return Err(url::ParseError::RelativeUrlWithoutBase);
    }
    let plain = Url::parse(&format!("http://{address}"))?;
    let is_local = plain.domain().is_none_or(|domain| !domain.contains('.') || domain.ends_with(".localhost"));
    if is_local { Ok(plain) } else { Url::parse(&format!("https://{address}")) }
}

impl Turn {
    /// Replies with the view. The server gets `limit` to start sending the page.
    pub async fn navigate(&mut self, destination: &Destination, limit: Duration) -> Result<String> {
        let lease = self.tab.lease.lock().clone();
        match destination {
            Destination::Url(url) => self.agent.clear_way(self.tab.gate(), &lease, url).await?,
            Destination::History(0) => drop(self.open_page().await?),
            Destination::History(_) => {}
        }
        let is_first = self.memory.told.url.is_empty()
            && !self.tab.is_popup()
            && !self.tab.is_shared()
            && self.tab.activity.borrow().url == "about:blank";
        let lines = Vec::from_iter(is_first.then(|| Label::Browser.line(self.tab.browser())));
        let came_by_post = self.tab.activity.borrow().last_page().is_some_and(|page| page.request.method == "POST");
        if came_by_post && matches!(destination, Destination::History(0)) {
            return Err(Error::new(
                Code::NavigationFailed,
                "reloading would send this page's form again",
                "give its URL to load it afresh",
            ));
        }
        if !is_first {
            self.prepare_to_leave().await?;
        }
        let mut action = self.begin_unseen();
        action.navigation_limit = limit;
        // Within one document, the new address only sets off the page's router.
        action.followed.extend(self.tab.activity.borrow().main_document().filter(|_| !is_first));
        action.followed.iter().for_each(|document| self.tab.page.tell(document, "begin", json!({})));
        let (tab, outcomes_before) = (self.tab.clone(), action.outcomes_before);
        let stop = || {
            let activity = tab.activity.borrow();
            // The server may have the request before the browser has told of it.
            if activity.main().is_navigating() || activity.outcomes == outcomes_before {
                tab.page.stop_loading();
            }
        };
        unless_given_up(self.travel(destination, action, lines), stop).await
    }

    async fn travel(
        &mut self,
        destination: &Destination,
        mut action: Action,
        mut lines: Vec<String>,
    ) -> Result<String> {
        let limit = action.navigation_limit;
        let watched =
            match timeout(limit, self.tab.unless_blocked(self.depart(destination, action.outcomes_before))).await {
                Ok(Ok(())) => self.arrive(&mut action).await,
                Ok(Err(_)) if self.tab.has_lost_debugger() => self.arrive(&mut action).await,
                Ok(Err(error)) if self.tab.is_effect(&error) => Err(error),
                Ok(Err(error)) => return Err(self.failed_navigation(error).await),
                Err(_) => return Err(self.give_up_loading(limit)),
            };
        let (is_stalled, has_failed) = {
            let activity = self.tab.activity.borrow();
            (
                activity.main().is_navigating(),
                activity.main().shows_error && activity.last_page().is_none_or(|page| page.status.is_none()),
            )
        };
        if watched.is_ok() && is_stalled {
            return Err(self.give_up_loading(limit));
        }
        if watched.is_ok() && has_failed {
            let what = format!("the tab is at {}, which did not load", short_url(&self.memory.current.url));
            return Err(self
                .failed_navigation(Error::new(
                    Code::NavigationFailed,
                    what,
                    "check its server, or give the URL if the page was the answer to a form",
                ))
                .await);
        }
        let is_same_document =
            self.memory.current.document == action.before.document || self.memory.current.url == "about:blank";
        let has_stayed = watched.is_ok() && is_same_document && self.memory.current.url == action.before.url;
        if watched.is_err() || !is_same_document {
            return self.report(action, lines, Silence::Expected, watched).await;
        }
        if has_stayed && matches!(destination, Destination::Url(url) if url.as_str() != self.memory.current.url) {
            // A download, or an answer with no content.
            lines.push(format!("{} (the page stayed)", self.heading()));
            return self.report(action, lines, Silence::Expected, watched).await;
        }
        lines.push(self.heading());
        let view = self.arranged_view(DEFAULT_BUDGET).await;
        Ok(self.reply(lines, view, DEFAULT_BUDGET))
    }

    /// The agent wants to see where the redirects end, so the user is asked for that site.
    async fn arrive(&mut self, action: &mut Action) -> Result<()> {
        self.watch_outcome(action, Silence::Expected).await?;
        if !self.tab.activity.borrow().main().shows_error && self.open_page().await? {
            self.watch_outcome(action, Silence::Expected).await?;
        }
        Ok(())
    }

    /// A crashed page, a stuck one or one that waits for a server would each hold up the next.
    async fn prepare_to_leave(&self) -> Result<()> {
        self.tab.activity.send_if_modified(|activity| {
            if activity.main().is_navigating() && activity.dialog.is_none() {
                self.tab.page.stop_loading();
                activity.end_navigation(&activity.main_frame.clone(), |_| true);
            }
            std::mem::take(&mut activity.is_crashed)
        });
        let document = self.tab.activity.borrow().main_document();
        self.tab
            .unless_blocked(async {
                if let Some(document) = &document
                    && timeout(PARTING * 3, self.tab.is_looping(document, PARTING)).await == Ok(true)
                    && !self.tab.end_script(document).await
                {
                    // A page of the same site would wait for the stuck process. This one gets its own, and that ends.
                    self.tab.page.navigate("about:blank").await?;
                    self.tab.until(Instant::now() + PARTING * 3, |activity| activity.url == "about:blank").await?;
                }
                Ok(())
            })
            .await
    }

    async fn depart(&self, destination: &Destination, outcomes: u64) -> Result<()> {
        match destination {
            Destination::Url(url) => self.tab.page.navigate(url.as_str()).await?,
            Destination::History(steps) if self.tab.page.traverse(*steps).await? => {}
            Destination::History(steps) => {
                let what = format!(
                    "t{} has no page {}",
                    self.tab.id,
                    if *steps < 0 { "before this one" } else { "after this one" }
                );
                return Err(Error::new(Code::NavigationFailed, what, "give a URL"));
            }
        }
        self.tab.until(Instant::now() + HISTORY_STARTS, |activity| activity.outcomes != outcomes).await.map(drop)
    }

    /// The error says it all, so the browser's own error page is no news for the next reply.
    async fn failed_navigation(&mut self, error: Error) -> Error {
        let mut action = self.begin_unseen();
        if self.watch_outcome(&mut action, Silence::Expected).await.is_ok()
            && self.tab.activity.borrow().main().shows_error
        {
            self.memory.told = self.memory.current.clone();
            self.tab.activity.send_modify(|activity| drop(activity.take_notices()));
        }
        // A redirect may have led outside the domain lists.
        self.require_page_within_lists().err().unwrap_or(error)
    }

    fn give_up_loading(&self, limit: Duration) -> Error {
        let what = format!("{} after {} s, and was stopped", self.tab.still_loading().what, limit.as_secs());
        self.tab.page.stop_loading();
        Error::new(
            Code::Timeout,
            what.replace(" is still ", " was still "),
            "check the server, or give it more seconds",
        )
    }
}

impl Tab {
    /// Takes no turn, so that it also ends a call that hangs. With `politely`, the page may ask first.
    pub(crate) async fn close(&self, politely: bool) -> Result<String> {
        self.await_link().await?;
        let is_free = self.obstacle(&self.activity.borrow()).is_none() && !self.is_asleep();
        let mut activity = self.activity.subscribe();
        if politely && is_free {
            self.page.close(true);
            let _ =
                timeout(PARTING, activity.wait_for(|activity| activity.is_closed || activity.dialog.is_some())).await;
            if let Some(dialog) = &self.activity.borrow().dialog {
                return Ok(format!("t{} is still open\n{}", self.id, dialog_line(dialog)));
            }
        }
        self.page.close(false);
        let _ = activity.wait_for(|activity| activity.is_closed).await;
        Ok(format!("closed t{}", self.id))
    }
}
