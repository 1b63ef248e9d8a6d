//! One call of a developer tool: its way into a tab, and the leave that it needs there.

use crate::{
    inspection::{Inspection, State},
    support::Feature,
    veil::Veil,
};
use parking_lot::Mutex;
use serde_json::Value;
use std::{ops::Deref, sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    audience::{Audience, Progress},
    site::Site,
    text::{clip, quote, short_url},
};
use tabwire_driver::{DocumentId, Element, Protocol, Raw, Realm, Session};
use tabwire_engine::{Agent, Destination, FrameFacts, Intent, Need, Tab, Turn};
use tokio::time::{Instant, timeout};

const RELOAD_LIMIT: Duration = Duration::from_secs(30);
/// So much of a frame's id tells it from the others.
const FRAME_ID_CHARS: usize = 8;

pub trait Devtool {
    /// Time beyond the usual limit that the call needs.
    fn asked_time(&self) -> Duration {
        Duration::ZERO
    }

    fn run(self, call: Call) -> impl Future<Output = Result<String>> + Send;
}

pub struct Call {
    pub agent: Arc<Agent>,
    pub audience: Arc<dyn Audience>,
}

/// A tab as one agent may see it. It needs no turn.
#[derive(Clone)]
pub struct Probe {
    pub agent: Arc<Agent>,
    pub tab: Arc<Tab>,
    pub inspection: Arc<Inspection>,
    pub veil: Veil,
    pub began: Instant,
    /// The last that this call was found to see, since a list asks about the same few again and again.
    seen_server: Arc<Mutex<Option<String>>>,
}

/// A probe with the tab's turn.
pub struct Visit {
    pub probe: Probe,
    pub turn: Turn,
    /// The top one, unless a frame has been entered.
    pub document: DocumentId,
}

impl Deref for Visit {
    type Target = Probe;

    fn deref(&self) -> &Probe {
        &self.probe
    }
}

impl Call {
    pub(crate) async fn visit(&self, tab: &Option<String>, feature: Feature) -> Result<Visit> {
        self.visit_at(tab, &None, feature).await
    }

    /// A ref in `target` implies the tab.
    pub(crate) async fn visit_at(
        &self,
        tab: &Option<String>,
        target: &Option<String>,
        feature: Feature,
    ) -> Result<Visit> {
        let tab = self.agent.tab_for(tab.as_deref(), target.as_deref().as_slice()).await?;
        feature.require(&tab)?;
        let turn = self.agent.turn(tab.clone(), Intent::Act).await?;
        let document = turn.cleared_document().await?;
        let inspection = Inspection::of(&tab);
        Ok(Visit { probe: Probe::new(self.agent.clone(), tab, inspection), turn, document })
    }

    /// For work on saved files, which a tab only helps with its source maps.
    pub(crate) async fn probe_if_any(&self, tab: &Option<String>) -> Option<Probe> {
        let tab = self.agent.tab_for(tab.as_deref(), &[]).await.ok();
        let tab = tab.filter(|tab| tab.raw().is_some() && tab.is_held_by(&self.agent))?;
        let inspection = Inspection::of(&tab);
        Some(Probe::new(self.agent.clone(), tab, inspection))
    }

    pub(crate) fn tell(&self, message: &str) {
        self.audience.progress(Progress { message: Some(message.into()), ..Progress::default() });
    }
}

/// Has the agent's tabs read their events as they come, so that its first question finds no backlog.
pub fn attend(agent: &Arc<Agent>) {
    for tab in agent.tabs().into_iter().filter(|tab| tab.raw().is_some() && !tab.has_inspector()) {
        let probe = Probe::new(agent.clone(), tab.clone(), Inspection::of(&tab));
        if tab.is_launched() {
            tokio::spawn(async move { probe.hear_browser().await });
        }
    }
}

impl Probe {
    pub fn new(agent: Arc<Agent>, tab: Arc<Tab>, inspection: Arc<Inspection>) -> Self {
        Self { veil: Veil::of(&agent), agent, tab, inspection, began: Instant::now(), seen_server: Arc::default() }
    }

    pub fn raw(&self) -> &dyn Raw {
        self.tab.raw().expect("only a tab with a raw channel is probed")
    }

    pub fn is_cdp(&self) -> bool {
        self.raw().protocol() == Protocol::Cdp
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        feature.require(&self.tab)
    }

    pub fn state<T>(&self, with: impl FnOnce(&mut State) -> T) -> T {
        with(&mut self.inspection.state.lock())
    }

    pub fn session(&self, id: &str) -> Session {
        self.raw().tab_session().sibling(id)
    }

    pub async fn ask(&self, method: &str, params: Value) -> Result<Value> {
        self.ask_in(&self.raw().tab_session(), method, params).await
    }

    pub async fn ask_in(&self, session: &Session, method: &str, params: Value) -> Result<Value> {
        self.tab.even_if_paused(session.ask(method, params)).await
    }

    /// Narrows a command for the whole browser to the cookies and permissions that the tab has.
    pub fn in_context(&self, mut params: Value) -> Value {
        let field = if self.is_cdp() { "browserContextId" } else { "userContext" };
        self.raw().context().into_iter().for_each(|context| params[field] = context.into());
        params
    }

    pub fn has_leave(&self, sites: &[Site], need: Need) -> bool {
        sites.iter().all(|site| self.agent.has_leave(&self.tab, site, need))
    }

    /// Whether the agent may see what came from `sites`.
    pub fn sees(&self, sites: &[Site]) -> bool {
        self.has_leave(sites, Need::Use)
    }

    /// Whether it may see what the site of `url` answers.
    pub fn sees_url(&self, url: &str) -> bool {
        let server = server_in(url);
        if server.is_some() && self.seen_server.lock().as_deref() == server {
            return true;
        }
        let is_seen = self.sees(Site::of(url).as_slice()) && !self.agent.is_barred(url);
        *self.seen_server.lock() = server.filter(|_| is_seen).map(Into::into);
        is_seen
    }

    /// The frames that it may see, the top one first.
    pub fn frames(&self) -> Vec<FrameFacts> {
        self.tab.frames().into_iter().filter(|frame| self.sees(&frame.sites)).collect()
    }

    /// Shortens the addresses of the page's own origin to their paths.
    pub fn addresses(&self) -> Addresses {
        Addresses(server_in(&self.tab.url()).map(Into::into))
    }

    /// Waits until `found` gives something. It is asked again after each event.
    pub async fn until<T>(&self, limit: Duration, mut found: impl FnMut() -> Option<T>) -> Option<T> {
        let mut changed = self.inspection.changed.subscribe();
        let looking = async {
            loop {
                if let Some(found) = found() {
                    return found;
                }
                let _ = changed.changed().await;
            }
        };
        timeout(limit, looking).await.ok()
    }
}

#[derive(Default)]
pub struct Addresses(Option<String>);

impl Addresses {
    pub fn short(&self, url: &str) -> String {
        let path = self.0.as_ref().and_then(|origin| url.strip_prefix(origin)).filter(|path| path.starts_with('/'));
        clip(&short_url(path.unwrap_or(url)), 160).into()
    }
}

/// What a web address has before its path.
fn server_in(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    Some(&url[..url.len() - rest.len() + rest.find('/').filter(|at| *at > 0)?])
}

pub fn frame_name(id: &str) -> String {
    format!("f{}", id.chars().take(FRAME_ID_CHARS).collect::<String>().to_lowercase())
}

impl Visit {
    pub fn realm(&self) -> Result<Realm> {
        self.raw().realm(&self.document)
    }

    /// For all that can make the page run what the agent chooses, or show what masking cannot bind.
    pub async fn obtain_scripts(&self) -> Result<()> {
        self.turn.obtain_scripts(&self.document).await
    }

    /// Asks the user for the site of `url`, if that has one.
    pub async fn obtain_url(&self, url: &str, need: Need) -> Result<()> {
        self.turn.obtain_leave(Site::of(url).as_slice(), need).await
    }

    /// The element that `target` means. Its document becomes this visit's.
    pub async fn element(&mut self, target: &str) -> Result<Element> {
        let (element, _) = self.turn.element(target).await?;
        self.document = element.document.clone();
        Ok(element)
    }

    /// Goes into the frame that is meant by its id or by its element.
    pub async fn enter(&mut self, frame: &Option<String>) -> Result<()> {
        let Some(given) = frame.as_deref().filter(|given| *given != "top") else { return Ok(()) };
        if let Some(frame) = self.tab.frames().into_iter().find(|frame| frame_name(&frame.id) == given) {
            self.turn.obtain_leave(&frame.sites, Need::Use).await?;
            self.document = frame.document;
            return Ok(());
        }
        let next = "give the ref of a frame, or an id from devtools_sources with action frames";
        let no_frame = || Error::new(Code::NotFound, format!("{} is no frame", quote(given, 100)), next);
        self.document = self.turn.element(given).await?.1.ok_or_else(no_frame)?;
        Ok(())
    }

    /// Gives the view.
    pub async fn reload(&mut self) -> Result<String> {
        let view = self.turn.navigate(&Destination::History(0), RELOAD_LIMIT).await?;
        self.document = self.turn.cleared_document().await?;
        Ok(view)
    }

    /// Lets other calls use the tab until `found` gives something.
    pub async fn wait<T>(&mut self, what: &str, limit: Duration, found: impl FnMut(&Probe) -> Option<T>) -> Result<T> {
        self.wait_since(Instant::now(), what, limit, found).await
    }

    pub async fn wait_since<T>(
        &mut self,
        began: Instant,
        what: &str,
        limit: Duration,
        mut found: impl FnMut(&Probe) -> Option<T>,
    ) -> Result<T> {
        let Self { probe, turn, .. } = self;
        let late = || {
            Error::new(
                Code::Timeout,
                format!("no {what} came in {} s", limit.as_secs_f64()),
                "check the filters, or wait again",
            )
        };
        turn.meanwhile(probe.until(limit.saturating_sub(began.elapsed()), || found(probe))).await?.ok_or_else(late)
    }

    /// Lets other calls use the tab meanwhile.
    pub async fn let_pass(&mut self, time: Duration) -> Result<()> {
        self.turn.meanwhile(tokio::time::sleep(time)).await?;
        self.document = self.turn.cleared_document().await?;
        Ok(())
    }
}
