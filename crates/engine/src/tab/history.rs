//! What a tab has logged and requested, as the browser told it. It is kept unread until the developer tools ask.

use super::Tab;
use futures_util::future::BoxFuture;
use std::{any::Any, collections::VecDeque, sync::Arc};
use tabwire_base::site::Site;
use tabwire_driver::{FrameId, RawEvent, Topic};

/// For faults, other messages, sockets' messages and requests. A flood of one kind leaves the others alone.
const LANE_BYTES: [usize; 4] = [512 << 10, 1 << 20, 256 << 10, 2 << 20];
/// What an event costs besides its text.
const EVENT_BYTES: usize = 200;

pub struct Heard {
    pub session: Box<str>,
    pub method: Box<str>,
    /// JSON text.
    pub params: Box<str>,
    pub frame: Option<FrameId>,
    pub topic: Topic,
    /// The sites that it may have come from. Set only where sites need leave.
    pub sites: Vec<Site>,
    /// How many top documents the tab had loaded by then.
    pub load: u64,
}

/// What did not fit.
#[derive(Clone, Copy, Default)]
pub struct Dropped {
    pub messages: usize,
    pub requests: usize,
}

/// The developer tools' state for one lease of a tab.
pub trait Inspector: Any + Send + Sync {
    /// True if the event was a request that it has answered.
    fn hear(self: Arc<Self>, heard: &Heard) -> bool;
    /// Whether it has set anything that would end if the debugger came off.
    fn needs_debugger(&self) -> bool;
    /// Where the page is paused, as lines of a reply.
    fn describe_pause(self: Arc<Self>) -> BoxFuture<'static, String>;
    /// Undoes all that it has set.
    fn end(&self);
}

#[derive(Default)]
pub struct History {
    lanes: [Lane; 4],
    count: u64,
    dropped: Dropped,
    /// Once it is set, events go there and are not kept here.
    inspector: Option<Arc<dyn Inspector>>,
}

#[derive(Default)]
struct Lane {
    events: VecDeque<(u64, Heard)>,
    bytes: usize,
}

impl History {
    fn keep(&mut self, heard: Heard) {
        let at = match heard.topic {
            Topic::Fault | Topic::Session => 0,
            Topic::Message => 1,
            Topic::Stream => 2,
            _ => 3,
        };
        let (lane, size) = (&mut self.lanes[at], |heard: &Heard| heard.params.len() + EVENT_BYTES);
        if size(&heard) > LANE_BYTES[at] / 2 {
            return self.dropped.add(heard.topic);
        }
        self.count += 1;
        lane.bytes += size(&heard);
        lane.events.push_back((self.count, heard));
        while lane.bytes > LANE_BYTES[at]
            && let Some((_, oldest)) = lane.events.pop_front()
        {
            lane.bytes -= size(&oldest);
            self.dropped.add(oldest.topic);
        }
    }
}

impl Dropped {
    fn add(&mut self, topic: Topic) {
        self.messages += usize::from(matches!(topic, Topic::Fault | Topic::Message));
        self.requests += usize::from(topic == Topic::Request);
    }
}

impl Tab {
    pub(super) fn hear(&self, RawEvent { session, method, params, frame, topic }: RawEvent) -> bool {
        if topic == Topic::Other && self.history.lock().inspector.is_none() {
            return false;
        }
        let frames = match (&frame, self.page.raw()) {
            _ if self.gate().is_none() => None,
            (Some(frame), _) => Some(vec![frame.clone()]),
            (None, raw) => Some(raw.map(|raw| raw.frames_of(session)).unwrap_or_default()),
        };
        let (sites, load) = {
            let activity = self.activity.borrow();
            if matches!(topic, Topic::Request | Topic::Traffic) && activity.log.is_about_own(params) {
                return false;
            }
            let frames =
                frames.map(|frames| if frames.is_empty() { activity.frames.keys().cloned().collect() } else { frames });
            // A frame that is not known could be anybody's.
            let sites_of = |frame: &FrameId| match activity.frames.contains_key(frame) {
                true => activity.sites_of(frame),
                false => vec![Site::homemade()],
            };
            (frames.iter().flatten().flat_map(sites_of).collect(), activity.loads)
        };
        let heard =
            Heard { session: session.into(), method: method.into(), params: params.into(), frame, topic, sites, load };
        let mut history = self.history.lock();
        let Some(inspector) = history.inspector.clone() else {
            history.keep(heard);
            return false;
        };
        drop(history);
        inspector.hear(&heard)
    }

    /// The inspector of this lease. A new one first hears all that has been kept.
    pub fn inspector<T: Inspector>(&self, make: impl FnOnce(Dropped) -> Arc<T>) -> Arc<T> {
        let mut history = self.history.lock();
        if let Some(known) =
            history.inspector.clone().and_then(|known| (known as Arc<dyn Any + Send + Sync>).downcast().ok())
        {
            return known;
        }
        let inspector = make(history.dropped);
        let mut kept: Vec<_> = std::mem::take(&mut history.lanes).into_iter().flat_map(|lane| lane.events).collect();
        kept.sort_by_key(|(number, _)| *number);
        kept.iter().for_each(|(_, heard)| _ = inspector.clone().hear(heard));
        history.inspector = Some(inspector.clone());
        inspector
    }

    pub fn has_inspector(&self) -> bool {
        self.history.lock().inspector.is_some()
    }

    pub(crate) fn is_inspected(&self) -> bool {
        let inspector = self.history.lock().inspector.clone();
        inspector.is_some_and(|inspector| inspector.needs_debugger())
    }

    /// Undoes what the developer tools have set, and forgets what they could show.
    pub fn end_inspection(&self) {
        let inspector = std::mem::take(&mut *self.history.lock()).inspector;
        inspector.inspect(|inspector| inspector.end());
        self.set_paused(false);
    }

    /// While a page is paused in the debugger, calls that need it fail at once.
    pub fn set_paused(&self, is_paused: bool) {
        self.activity.send_if_modified(|activity| std::mem::replace(&mut activity.is_paused, is_paused) != is_paused);
    }

    pub(crate) async fn describe_pause(&self) -> Option<String> {
        let inspector = self.history.lock().inspector.clone();
        let is_paused = self.activity.borrow().is_paused;
        Some(inspector.filter(|_| is_paused)?.describe_pause().await)
    }
}
