//! Takes a page's events, and acts on those that reach beyond the tab.

use super::{Purpose, Tab, activity::Notice};
use crate::{Agent, downloads::Download, view::label::Label};
use std::{
    path::PathBuf,
    sync::{Arc, Weak},
};
use tabwire_base::{Code, Error};
use tabwire_driver::{Event, Observer};
use tokio::time::Instant;

pub struct Follower(pub Weak<Tab>);

impl Observer for Follower {
    fn on_event(&self, event: Event) {
        let Some((tab, agent)) = self.0.upgrade().and_then(|tab| Some((tab.clone(), tab.agent.upgrade()?))) else {
            // A popup must not outlast the agent that would have closed it.
            if let Event::PopupOpened(page) = event {
                page.close(false);
            }
            return;
        };
        match event {
            Event::PopupOpened(page) => {
                if tab.is_temporary() {
                    return page.close(false);
                }
                let popup = agent.adopt(page, tab.browser.clone(), Purpose::Popup { opener: self.0.clone() });
                tab.activity.send_modify(|activity| {
                    activity.popup_requested = None;
                    activity.notify(Notice::Popup(popup));
                });
            }
            Event::DownloadStarted { download, url, name } => {
                agent.downloads.record(Download { id: download.clone(), url, name, outcome: None });
                tab.audience().activity.send_modify(|activity| {
                    activity.downloads.push((download, Instant::now()));
                    activity.last_download = Some(Instant::now());
                    activity.outcomes += 1;
                });
            }
            Event::DownloadEnded { download, file } => tab.audience().finish_download(&agent, &download, file),
            event => {
                match &event {
                    Event::DocumentGone { document } => tab.refs.lock().forget(document),
                    Event::Closed => tab.tell_opener(),
                    _ => {}
                }
                tab.activity.send_modify(|activity| activity.apply(event));
            }
        }
    }

    fn may_load_file(&self, url: &str) -> bool {
        self.0.upgrade().and_then(|tab| tab.agent.upgrade()).is_some_and(|agent| agent.permit(url).is_ok())
    }
}

impl Tab {
    /// A window that opens only to start a download closes at once, so its opener hears of that.
    fn audience(self: &Arc<Self>) -> Arc<Self> {
        let is_blank = self.activity.borrow().url == "about:blank";
        self.opener().filter(|_| is_blank).unwrap_or_else(|| self.clone())
    }

    fn finish_download(&self, agent: &Agent, id: &str, file: Option<PathBuf>) {
        let Some(mut download) = agent.downloads.get(id) else { return };
        let broke_off = || Error::new(Code::DownloadFailed, "the download broke off", "start it again");
        download.outcome = Some(file.ok_or_else(broke_off).and_then(|file| agent.keep_download(&file, &download.name)));
        let line = download.line();
        agent.downloads.record(download);
        self.activity.send_modify(|activity| {
            activity.downloads.retain(|(running, _)| running != id);
            activity.notify(Notice::Line(line));
        });
    }

    fn tell_opener(&self) {
        if let Some(opener) = self.opener() {
            opener
                .activity
                .send_modify(|activity| activity.notify(Notice::Line(Label::TabClosed.line(format!("t{}", self.id)))));
        }
    }
}
