//! What a tab is doing, as its events tell.

use super::{
    Tab,
    log::{Exchange, Log},
};
use crate::view::label::Label;
use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{
    site::Site,
    text::{counted, quote},
};
use tabwire_driver::{Dialog, DocumentId, Event, FrameId, Request, RequestKind};
use tokio::time::Instant;

/// A navigation that the page asked for and that has not begun by then has come to nothing.
const REQUEST_LAPSES: Duration = Duration::from_millis(300);
/// Failed requests and page errors can come in floods.
const MOST_FAULTS: usize = 4;
const MOST_NOTICES: usize = 30;
const KEPT_ARRIVALS: usize = 100;

pub struct Activity {
    pub main_frame: FrameId,
    pub frames: HashMap<FrameId, Frame>,
    pub url: String,
    pub dialog: Option<Dialog>,
    pub dialogs_closed: u64,
    /// In the debugger.
    pub is_paused: bool,
    /// Counts its top documents.
    pub loads: u64,
    pub is_crashed: bool,
    pub is_closed: bool,
    /// The page asked before it was left, and was let go.
    pub is_let_go: bool,
    pub has_lost_browser: bool,
    /// It has not closed, but the user has taken it back.
    pub is_revoked: bool,
    pub is_asleep: bool,
    /// The sites that its frames last went to, each with the latest time.
    pub arrivals: VecDeque<(Site, Instant)>,
    pub log: Log,
    /// When the page last asked for a window that has not come yet.
    pub popup_requested: Option<Instant>,
    pub chooser_opened: Option<Instant>,
    /// When a navigation last ended without a page, which often means that a download is about to begin.
    pub fizzled: Option<Instant>,
    pub last_download: Option<Instant>,
    /// The downloads that are running.
    pub downloads: Vec<(String, Instant)>,
    /// Counts the events that are an outcome in themselves, such as a navigation or a download.
    pub outcomes: u64,
    pub notices: Vec<Notice>,
    faults: usize,
}

#[derive(Default)]
pub struct Frame {
    pub parent: Option<FrameId>,
    pub document: Option<(DocumentId, Instant)>,
    pub navigation: Option<Navigation>,
    pub shows_error: bool,
    /// That of its address, and that of its document's origin. A blank page has only the second.
    sites: [Option<Site>; 2],
    /// When it last began to navigate. That can outlast `navigation`, if the frame moves to another process.
    pub set_out: Option<Instant>,
}

pub struct Navigation {
    pub since: Instant,
    /// Unset until it has really begun.
    pub url: Option<String>,
}

impl Navigation {
    pub fn lapses(&self) -> Option<Instant> {
        self.url.is_none().then_some(self.since + REQUEST_LAPSES)
    }
}

impl Frame {
    pub fn is_navigating(&self) -> bool {
        self.navigation.as_ref().is_some_and(|navigation| navigation.lapses().is_none_or(|at| at > Instant::now()))
    }
}

/// Something that the tab's next reply must tell.
pub enum Notice {
    Line(String),
    /// Told as it is by then.
    Popup(Arc<Tab>),
}

impl Activity {
    pub fn new(main_frame: FrameId, is_asleep: bool) -> Self {
        Self {
            frames: HashMap::from([(main_frame.clone(), Frame::default())]),
            main_frame,
            url: "about:blank".into(),
            dialog: None,
            dialogs_closed: 0,
            is_paused: false,
            loads: 0,
            is_crashed: false,
            is_closed: false,
            is_let_go: false,
            has_lost_browser: false,
            is_revoked: false,
            is_asleep,
            arrivals: VecDeque::new(),
            log: Log::default(),
            popup_requested: None,
            chooser_opened: None,
            fizzled: None,
            last_download: None,
            downloads: Vec::new(),
            outcomes: 0,
            notices: Vec::new(),
            faults: 0,
        }
    }

    pub fn main(&self) -> &Frame {
        &self.frames[&self.main_frame]
    }

    pub fn main_document(&self) -> Option<DocumentId> {
        self.main().document.as_ref().map(|(document, _)| document.clone())
    }

    pub fn frame_with(&self, document: &DocumentId) -> Option<(&FrameId, &Frame)> {
        self.frames.iter().find(|(_, frame)| frame.document.as_ref().is_some_and(|(held, _)| held == document))
    }

    pub fn documents(&self) -> Vec<DocumentId> {
        self.frames.values().filter_map(|frame| Some(frame.document.clone()?.0)).collect()
    }

    /// A frame with no site of its own belongs to the one around it. Only a blank tab belongs to none.
    pub fn sites_of(&self, id: &str) -> Vec<Site> {
        let Some(frame) = self.frames.get(id) else { return Vec::new() };
        let mut sites: Vec<_> = frame.sites.iter().flatten().cloned().collect();
        sites.dedup();
        match &frame.parent {
            _ if !sites.is_empty() => sites,
            Some(parent) => self.sites_of(parent),
            None if id == &*self.main_frame && self.url.starts_with("about:") => sites,
            None => vec![Site::homemade()],
        }
    }

    /// For a tab that sleeps, and so tells of nothing itself. False if it is awake.
    pub fn learn_address(&mut self, url: &str) -> bool {
        if self.is_asleep {
            self.find(self.main_frame.clone(), url.into(), false);
        }
        self.is_asleep
    }

    pub fn forget_log(&mut self) {
        self.log = Log::default();
        self.take_notices();
    }

    fn find(&mut self, id: FrameId, url: String, failed: bool) {
        let frame = self.frames.entry(id.clone()).or_default();
        (frame.shows_error, frame.sites[0]) = (failed, Site::of(&url));
        if id == self.main_frame {
            self.url = url;
        }
    }

    fn note_arrival(&mut self, site: Option<Site>) {
        self.arrivals.retain(|(known, _)| Some(known) != site.as_ref());
        self.arrivals.extend(site.map(|site| (site, Instant::now())));
        if self.arrivals.len() > KEPT_ARRIVALS {
            self.arrivals.pop_front();
        }
    }

    /// Keeps only where it was.
    fn forget_frames(&mut self, main_frame: FrameId) {
        let sites = self.main().sites.clone();
        self.frames = HashMap::from([(main_frame.clone(), Frame { sites, ..Frame::default() })]);
        (self.main_frame, self.dialog, self.is_crashed, self.is_paused) = (main_frame, None, false, false);
        self.log.requests.retain(|exchange| exchange.is_over);
    }

    /// The latest request for a top document.
    pub fn last_page(&self) -> Option<&Exchange> {
        let is_page = |request: &Request| {
            request.kind == RequestKind::Document && request.frame.as_ref() == Some(&self.main_frame)
        };
        self.log.requests.iter().rfind(|exchange| is_page(&exchange.request))
    }

    pub fn notify(&mut self, notice: Notice) {
        self.outcomes += 1;
        if self.notices.len() < MOST_NOTICES {
            self.notices.push(notice);
        }
    }

    fn report_fault(&mut self, line: String) {
        if self.notices.iter().any(|notice| matches!(notice, Notice::Line(known) if *known == line)) {
            return;
        }
        self.faults += 1;
        if self.faults <= MOST_FAULTS {
            self.notices.push(Notice::Line(line));
        }
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        let untold = std::mem::take(&mut self.faults).saturating_sub(MOST_FAULTS);
        let rest = (untold > 0).then(|| {
            Label::PageError.line(format!("and {}; browser_status lists them", counted(untold, "other fault")))
        });
        std::mem::take(&mut self.notices).into_iter().chain(rest.map(Notice::Line)).collect()
    }

    pub fn apply(&mut self, event: Event) {
        let now = Instant::now();
        match event {
            Event::FrameAttached { frame, parent } => self.frames.entry(frame).or_default().parent = Some(parent),
            Event::FrameDetached { frame } if frame != self.main_frame => {
                self.drop_frames_in(&frame);
                self.frames.remove(&frame);
            }
            Event::DocumentReady { frame, document, origin } => {
                let frame = self.frames.entry(frame).or_default();
                (frame.document, frame.sites[1]) = (Some((document, now)), Site::of(&origin));
            }
            Event::DocumentGone { document } => {
                for frame in self.frames.values_mut() {
                    if frame.document.take_if(|(held, _)| *held == document).is_some() {
                        frame.sites[1] = None;
                    }
                }
            }
            Event::NavigationRequested { frame } => self.start_navigation(&frame, None),
            Event::NavigationStarted { frame, url } => self.start_navigation(&frame, Some(url)),
            Event::Navigated { frame, url, failed } => {
                self.drop_frames_in(&frame);
                self.is_let_go &= frame != self.main_frame;
                self.loads += u64::from(frame == self.main_frame);
                self.note_arrival(Site::of(&url));
                self.find(frame.clone(), url.clone(), failed);
                self.end_navigation(&frame, |_| true);
                self.move_to(&frame, url);
            }
            Event::Found { frame, url, failed } => self.find(frame, url, failed),
            Event::Asleep => {
                self.forget_frames(self.main_frame.clone());
                self.is_asleep = true;
            }
            Event::Woke { main_frame } => {
                self.forget_frames(main_frame);
                self.is_asleep = false;
            }
            Event::UrlChanged { frame, url } => {
                self.end_navigation(&frame, |navigation| navigation.url.is_none());
                self.move_to(&frame, url);
            }
            Event::LoadingStopped { frame } => {
                if self.end_navigation(&frame, |navigation| navigation.url.is_some()) && frame == self.main_frame {
                    self.fizzled = Some(now);
                }
            }
            Event::RequestStarted(request) => self.log.start(request),
            Event::Responded { request, status } => {
                self.log.respond(&request, status).into_iter().for_each(|line| self.report_fault(line))
            }
            Event::RequestEnded { request, failure } => {
                self.log.end(&request, failure).into_iter().for_each(|line| self.report_fault(line))
            }
            Event::Logged { level, text, .. } => self.log.print(level, text),
            Event::Threw { text, .. } => {
                self.report_fault(Label::PageError.line(quote(&text, 200)));
                self.log.print("uncaught".into(), text);
            }
            Event::DialogOpened(dialog) => self.dialog = Some(dialog),
            Event::DialogClosed { accepted } => {
                if self.dialog.take().is_some_and(|dialog| dialog.kind == "beforeunload") && !accepted {
                    self.end_navigation(&self.main_frame.clone(), |_| true);
                }
                self.dialogs_closed += 1;
            }
            Event::PopupRequested => self.popup_requested = Some(now),
            Event::ChooserOpened => {
                self.chooser_opened = Some(now);
                self.outcomes += 1;
            }
            Event::Crashed => (self.is_crashed, self.dialog, self.is_paused) = (true, None, false),
            Event::BrowserEnded => self.has_lost_browser = true,
            Event::Closed => (self.is_closed, self.dialog) = (true, None),
            Event::FrameDetached { .. }
            | Event::PopupOpened(_)
            | Event::DownloadStarted { .. }
            | Event::DownloadEnded { .. } => {}
        }
    }

    fn start_navigation(&mut self, id: &FrameId, url: Option<String>) {
        self.outcomes += u64::from(*id == self.main_frame);
        if let Some(frame) = self.frames.get_mut(id) {
            frame.set_out = Some(Instant::now());
            frame.navigation = Some(Navigation { since: Instant::now(), url });
        }
    }

    pub fn end_navigation(&mut self, id: &FrameId, is_over: impl FnOnce(&mut Navigation) -> bool) -> bool {
        self.frames.get_mut(id).and_then(|frame| frame.navigation.take_if(is_over)).is_some()
    }

    fn move_to(&mut self, frame: &FrameId, url: String) {
        if *frame == self.main_frame {
            self.outcomes += 1;
            (self.url, self.is_crashed) = (url, false);
        }
    }

    fn drop_frames_in(&mut self, outer: &FrameId) {
        let inner: Vec<_> = self.frames.extract_if(|_, frame| frame.parent.as_ref() == Some(outer)).collect();
        for (frame, _) in inner {
            self.drop_frames_in(&frame);
        }
    }
}
