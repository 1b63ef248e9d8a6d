//! The delivery of a tab's events to its observer.

use crate::{Event, Observer, RawEvent};
use parking_lot::Mutex;
use std::sync::Arc;

/// A tab that nobody takes over must not collect events for ever.
const EARLY_EVENTS: usize = 1000;

pub struct Audience(Mutex<Seat>);

enum Seat {
    Awaited(Vec<Event>),
    Present(Arc<dyn Observer>),
}

impl Default for Audience {
    fn default() -> Self {
        Self(Mutex::new(Seat::Awaited(Vec::new())))
    }
}

impl Audience {
    pub fn admit(&self, observer: &Arc<dyn Observer>) {
        let mut seat = self.0.lock();
        if let Seat::Awaited(early) = std::mem::replace(&mut *seat, Seat::Present(observer.clone())) {
            early.into_iter().for_each(|event| observer.on_event(event));
        }
    }

    pub fn emit(&self, event: Event) {
        match &mut *self.0.lock() {
            Seat::Present(observer) => observer.on_event(event),
            Seat::Awaited(early) if early.len() < EARLY_EVENTS => early.push(event),
            Seat::Awaited(_) => {}
        }
    }

    /// True if the observer has answered the request that it tells of.
    pub fn emit_raw(&self, event: RawEvent) -> bool {
        matches!(&*self.0.lock(), Seat::Present(observer) if observer.on_raw(event))
    }

    pub fn may_load_file(&self, url: &str) -> bool {
        matches!(&*self.0.lock(), Seat::Present(observer) if observer.may_load_file(url))
    }
}
