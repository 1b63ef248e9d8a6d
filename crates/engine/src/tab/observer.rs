//! Takes a page's events, and acts on those that reach beyond the tab.

use super::{Lease, Purpose, Tab, activity::Notice};
use crate::{Agent, Need, view::label::Label};
use std::{
    path::PathBuf,
    sync::{Arc, Weak},
};
use tabwire_base::{
    Code, Error,
    site::{Site, origin_only},
};
use tabwire_driver::{Event, FrameId, Observer, Page, RawEvent, RequestKind};
use tokio::time::Instant;

pub struct Follower(pub Weak<Tab>);

impl Observer for Follower {
    fn on_event(&self, event: Event) {
        let tab = self.0.upgrade();
        match (event, tab.as_ref().and_then(|tab| Some((tab, tab.holder()?)))) {
            (Event::PopupOpened(page), Some((tab, agent))) if !tab.is_temporary() => {
                drop(tab.adopt_popup(&agent, page))
            }
            (Event::PopupOpened(page), Some(_)) => page.close(false),
            // A popup must not stay with an agent that has gone.
            (Event::PopupOpened(page), None) => page.release(),
            (Event::DownloadStarted { download, frame, url, name }, Some((tab, agent))) => {
                agent.note_download(tab, &download, &frame, url, name);
                tab.audience().activity.send_modify(|activity| {
                    activity.downloads.push((download, Instant::now()));
                    activity.last_download = Some(Instant::now());
                    activity.outcomes += 1;
                });
            }
            (Event::DownloadEnded { download, file, name }, Some((tab, agent))) => {
                // Copying a large file must not hold up the browser's other events.
                drop(agent.commons.runtime.spawn(tab.audience().end_download(agent.clone(), download, file, name)))
            }
            (event, _) if let Some(tab) = &tab => tab.take_in(event),
            _ => {}
        }
    }

    fn on_raw(&self, event: RawEvent) -> bool {
        self.0.upgrade().is_some_and(|tab| tab.hear(event))
    }

    fn may_load_file(&self, url: &str) -> bool {
        self.0.upgrade().and_then(|tab| tab.holder()).is_some_and(|agent| agent.permit(url).is_ok())
    }
}

impl Tab {
    async fn end_download(self: Arc<Self>, agent: Arc<Agent>, download: String, file: Option<PathBuf>, name: String) {
        let file = match file {
            Some(remote) if self.page.kind().is_remote() => self.carry_download(&agent, &remote).await,
            Some(file) => Ok(file),
            None => Err(Error::new(Code::DownloadFailed, "the download broke off", "start it again")),
        };
        let line = agent.finish_download(&download, file, name).await;
        self.activity.send_modify(|activity| {
            activity.downloads.retain(|(running, _)| *running != download);
            line.into_iter().for_each(|line| activity.notify(Notice::Line(line)));
        });
    }

    fn take_in(&self, event: Event) {
        match &event {
            Event::DocumentGone { document } => self.refs.lock().forget(document),
            Event::DocumentReady { frame, origin, .. } if *frame == self.page.main_frame() => {
                self.jar().into_iter().for_each(|jar| jar.note_origin(origin))
            }
            Event::Navigated { frame, .. } if self.gate().is_some() && *frame == self.page.main_frame() => {
                self.title.lock().clear()
            }
            Event::Closed => {
                self.end_inspection();
                self.tell_opener();
            }
            _ => {}
        }
        if let Some(event) = self.censor(event) {
            self.activity.send_modify(|activity| activity.apply(event));
        }
    }

    /// Logs, notices and errors are made from events, so what closed sites say is taken out here.
    fn censor(&self, mut event: Event) -> Option<Event> {
        let Some(gate) = self.gate() else { return Some(event) };
        let holder = self.holder();
        let is_open_to_all = |site: &Site| gate.paired().is_some_and(|profile| profile.allows(site));
        let is_closed = |site: &Site| {
            !holder.as_ref().map_or_else(|| is_open_to_all(site), |agent| agent.has_leave(self, site, Need::Use))
        };
        let activity = self.activity.borrow();
        let is_from_closed = |frame: &Option<FrameId>| match frame {
            Some(frame) => activity.sites_of(frame).iter().any(is_closed),
            None => activity.frames.keys().flat_map(|frame| activity.sites_of(frame)).any(|site| is_closed(&site)),
        };
        let is_closed_page = |url: &str| Site::of(url).is_some_and(|site| is_closed(&site));
        match &mut event {
            Event::Logged { frame, .. } | Event::Threw { frame, .. } if is_from_closed(frame) => return None,
            Event::RequestStarted(request) if request.kind == RequestKind::Document && is_closed_page(&request.url) => {
                (request.url, request.sent) = (origin_only(&request.url), None);
            }
            Event::RequestStarted(request)
                if request.kind != RequestKind::Document && is_from_closed(&request.frame) =>
            {
                return None;
            }
            Event::NavigationStarted { url, .. } if is_closed_page(url) => *url = origin_only(url),
            Event::DialogOpened(dialog) if is_from_closed(&dialog.frame) => {
                (dialog.message, dialog.suggestion) = ("(from a site that is not allowed yet)".into(), String::new());
            }
            _ => {}
        }
        Some(event)
    }

    fn adopt_popup(self: &Arc<Self>, agent: &Arc<Agent>, page: Arc<dyn Page>) -> Arc<Self> {
        let lease = Lease { purpose: Purpose::Popup { opener: Arc::downgrade(self) }, ..self.lease.lock().clone() };
        let popup = agent.adopt(page, self.place.clone(), lease);
        if popup.profile().is_some() {
            // It is running already, and may be about to show a dialog.
            let (popup, agent) = (popup.clone(), agent.clone());
            tokio::spawn(async move { popup.wake(&agent).await });
        }
        self.activity.send_modify(|activity| {
            activity.popup_requested = None;
            activity.notify(Notice::Popup(popup.clone()));
        });
        popup
    }

    /// A window that opens only to start a download closes at once, so its opener hears of that.
    fn audience(self: &Arc<Self>) -> Arc<Self> {
        let is_blank = self.activity.borrow().url == "about:blank";
        self.opener().filter(|_| is_blank).unwrap_or_else(|| self.clone())
    }

    fn tell_opener(&self) {
        if let Some(opener) = self.opener() {
            opener
                .activity
                .send_modify(|activity| activity.notify(Notice::Line(Label::TabClosed.line(format!("t{}", self.id)))));
        }
    }
}
