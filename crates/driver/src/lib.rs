//! The few primitives that tabwire needs from a browser, and their forms for Chromium and Firefox.
//!
//! Finding, checking, acting and waiting are written once, above these traits.

mod audience;
mod bidi;
mod capability;
mod cdp;
mod connection;
mod cookie;
#[cfg(test)]
mod damage;
mod discover;
mod endpoint;
mod event;
pub mod extension;
mod failure;
mod forms;
#[cfg(test)]
mod fuzz;
mod input;
mod instance;
mod keys;
mod process;
mod raw;
mod socket;

pub use bidi::grid::rent;
pub use capability::{Capability, Kind};
pub use cdp::attach::attach;
pub use cdp::relay::{ListedTab, Preferences, Reach, Relay, Report};
pub use connection::{Session, Transport};
pub use cookie::{Cookie, SameSite};
pub use discover::{BRANDS, find_browser};
pub use event::{Dialog, Event, Request, RequestKind, Sent};
pub use forms::TO_PLAIN;
pub use input::{Button, FilePhase, Input, Point};
pub use instance::{Instance, Recipe};
pub use keys::{Chord, Key, Modifiers};
pub use process::{LaunchOptions, launch};
pub use raw::{Protocol, Raw, RawEvent, Realm, SESSION_READY, Throttle, Topic, WORKER_READY};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use tabwire_base::{Result, site::Domains};

/// Names a frame for as long as it exists.
pub type FrameId = Arc<str>;
/// Names one document of a frame. No other document ever has the same id.
pub type DocumentId = Arc<str>;

/// Names a set of cookies and storage that is apart from the browser's own.
pub type ContextId = Arc<str>;

/// What the user's browser calls a tab, until it restarts.
pub type TabKey = u32;

/// The agent that works in a tab.
#[derive(Serialize)]
pub struct Holder {
    pub name: String,
    pub group: Option<Group>,
    pub domains: Domains,
}

/// The tabs with the same key stand together in the user's browser.
#[derive(Serialize)]
pub struct Group {
    pub key: String,
    pub title: String,
    pub color: String,
}

/// The scripts that run in every document before its own do.
#[derive(Clone, Copy)]
pub struct Scripts {
    /// Runs first, out of the page's reach, and defines the global `tabwire` that [`Page::call`] uses.
    pub isolated: &'static str,
    /// Runs in the page's own world.
    pub hook: &'static str,
}

/// Follows one page. It is called in the browser's order, and before any reply that came later.
pub trait Observer: Send + Sync {
    fn on_event(&self, event: Event);
    /// Follows the event that was made of it, if any. True if it was a waiting request, which has now been answered.
    fn on_raw(&self, _: RawEvent) -> bool {
        false
    }
    /// Whether the page may load this `file:` URL.
    fn may_load_file(&self, url: &str) -> bool;
}

/// The connection to one browser. Without a context, a call means the browser's own cookies and storage.
#[async_trait]
pub trait Driver: Send + Sync {
    fn kind(&self) -> Kind;
    fn is_connected(&self) -> bool;
    async fn open_page(&self, context: Option<&ContextId>) -> Result<Arc<dyn Page>>;
    /// The tabs that were opened by others. If they are `wanted`, each is given too, and sleeps until it is woken.
    async fn find_pages(&self, wanted: bool) -> Result<Found>;
    async fn open_context(&self) -> Result<ContextId>;
    /// Closes its tabs too, without waiting.
    fn close_context(&self, context: &ContextId);
    async fn cookies(&self, context: Option<&ContextId>) -> Result<Vec<Cookie>>;
    async fn set_cookie(&self, context: Option<&ContextId>, cookie: &Cookie) -> Result<()>;
    /// Has a browser of tabwire's own save and end. From any other, tabwire only withdraws.
    async fn leave(&self);
}

#[derive(Default)]
pub struct Found {
    pub pages: Vec<FoundPage>,
    /// Those that are not given.
    pub others: usize,
}

pub struct FoundPage {
    pub page: Arc<dyn Page>,
    pub url: String,
    pub title: String,
}

/// An element, by the number that the isolated script gave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Element {
    pub document: DocumentId,
    pub id: u32,
}

/// A rectangle in CSS pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Capture {
    /// A part of the document and its scale. Unset: the viewport as it is.
    pub clip: Option<(Rect, f64)>,
    pub beyond_viewport: bool,
    /// Unset: PNG.
    pub jpeg_quality: Option<u8>,
}

#[derive(Debug, Clone, Copy)]
pub struct Paper {
    pub inches: (f64, f64),
    pub landscape: bool,
    pub backgrounds: bool,
    pub scale: f64,
}

pub struct Fetched {
    /// Where redirects led, if the browser tells.
    pub url: String,
    /// The browser's name for the file, if it gave one.
    pub name: Option<String>,
    /// Set if the file is still on the browser's machine.
    pub remote: Option<PathBuf>,
}

/// One tab. A call on a document that has gone fails with `page_changed`.
#[async_trait]
pub trait Page: Send + Sync {
    /// Sets the observer, which first gets the events so far.
    fn observe(&self, observer: Arc<dyn Observer>);
    fn main_frame(&self) -> FrameId;
    /// Set in the user's browser. There a tab sleeps between calls, and takes no file by its path.
    fn key(&self) -> Option<TabKey>;
    fn kind(&self) -> Kind;
    /// For the developer tools, where the browser speaks a debugging protocol.
    fn raw(&self) -> Option<&dyn Raw> {
        None
    }

    /// Returns once the observer knows the page's documents.
    async fn wake(&self, to_act: bool) -> Result<()>;
    /// Leaves the page to itself until it is woken.
    fn rest(&self);
    /// Returns once the holder's domain lists are in force.
    async fn hold(&self, holder: &Holder) -> Result<()>;
    /// Gives the tab to the user, or closes it where there is none.
    fn release(&self);
    fn outlasts_release(&self) -> bool {
        self.key().is_some()
    }
    /// Has every request of the tab answered with an empty page, so that storage can be reached without its site.
    async fn serve_blanks(&self) -> Result<()> {
        self.kind().require(Capability::Contexts)
    }

    /// Awaits `tabwire.call(method, argument)` in the isolated world, and returns the JSON text that it gives.
    async fn call(&self, document: &DocumentId, method: &str, argument: Value) -> Result<String>;
    /// As `call`, without waiting.
    fn tell(&self, document: &DocumentId, method: &str, argument: Value);
    /// Awaits `tabwire.idOf(element)` in `parent`, for the element that holds `frame`.
    async fn frame_owner(&self, parent: &DocumentId, frame: &FrameId) -> Result<u32>;
    /// Gives `tabwire.adopt` the closed shadow roots of the elements from `tabwire.suspects()`. True if there were any.
    async fn reveal_shadow_roots(&self, document: &DocumentId) -> Result<bool>;
    /// Runs an agent's script in the page's own world, with `element` in scope. `None` stands for `undefined`.
    async fn evaluate(&self, document: &DocumentId, script: &str, element: Option<u32>) -> Result<Option<Value>>;
    /// Returns once the page's thread takes a message.
    async fn ping(&self, document: &DocumentId) -> Result<()>;
    /// Returns at once if that thread is idle or runs a script, but not while it lays out a page.
    async fn poke(&self, document: &DocumentId) -> Result<()>;
    /// Ends the script that is running.
    async fn interrupt(&self, document: &DocumentId) -> Result<()>;

    /// Returns once the new document is on its way, or a download has begun in its place.
    async fn navigate(&self, url: &str) -> Result<()>;
    /// Goes `steps` through the history; 0 reloads. False if there is no such entry.
    async fn traverse(&self, steps: i32) -> Result<bool>;
    /// Gives up loading, without waiting.
    fn stop_loading(&self);

    /// Sends the input that is meant for `document` back to back, and returns once the page has handled all of it.
    async fn input(&self, document: &DocumentId, inputs: &[Input]) -> Result<()>;
    async fn set_files(&self, element: &Element, paths: &[PathBuf]) -> Result<()>;
    /// The file input that last asked for a chooser.
    async fn chooser_element(&self) -> Result<Element>;
    async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()>;

    /// The image, in base64.
    async fn capture(&self, capture: Capture) -> Result<String>;
    async fn print(&self, paper: Paper) -> Result<Vec<u8>>;
    /// Loads `url` with the page's cookies into the file at `path`.
    async fn fetch(&self, url: &str, path: &Path) -> Result<Fetched>;
    /// The names and values of the cookies for `url`, which has the page's origin. Those that scripts cannot read count.
    async fn cookies(&self, url: &str) -> Result<Vec<(String, String)>>;

    async fn show(&self) -> Result<()>;
    /// Starts closing, without waiting. With `politely`, the page may first ask whether to leave.
    fn close(&self, politely: bool);
}
