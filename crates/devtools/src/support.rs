//! Which browsers can do what.

use strum::IntoEnumIterator;
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{Kind, Protocol};
use tabwire_engine::Tab;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
pub enum Feature {
    #[strum(to_string = "show the console, requests and events")]
    History,
    #[strum(to_string = "mock, block and resend requests")]
    Mocks,
    #[strum(to_string = "run scripts, read and edit elements and storage, measure vitals and audit")]
    Page,
    #[strum(to_string = "emulate a viewport, user agent, location, locale, time zone and being offline")]
    Emulation,
    #[strum(to_string = "expand logged objects, hold handles and run scripts in workers")]
    Objects,
    #[strum(to_string = "list, search and override sources")]
    Sources,
    #[strum(to_string = "pause and step through scripts")]
    Debugger,
    #[strum(to_string = "show rules and listeners, force states and draw overlays")]
    Styles,
    #[strum(to_string = "slow the network or the CPU, and emulate touch, media features and vision")]
    Conditions,
    #[strum(to_string = "record traces, CPU profiles and CSS coverage, and measure the heap")]
    Recording,
    #[strum(to_string = "list, update, unregister and bypass service workers")]
    Workers,
    #[strum(to_string = "show the accessibility tree, the browser's issues and certificates")]
    Diagnoses,
    #[strum(to_string = "collect garbage, take heap snapshots and sample allocations")]
    Heap,
    #[strum(to_string = "measure JavaScript coverage")]
    ScriptCoverage,
    #[strum(to_string = "start, stop, hurry and run scripts in service workers")]
    WorkerControl,
    #[strum(to_string = "change the speed of animations")]
    AnimationSpeed,
    #[strum(to_string = "put screenshots and further categories in a trace")]
    TraceOptions,
    #[strum(to_string = "run Lighthouse")]
    Lighthouse,
    #[strum(to_string = "take raw protocol commands")]
    RawCommands,
}

impl Feature {
    pub fn works_in(self, tab: &Tab) -> bool {
        use Feature::*;
        let Some(raw) = tab.raw() else { return false };
        let is_cdp = raw.protocol() == Protocol::Cdp;
        match self {
            History | Mocks | Page | Emulation => true,
            Objects | Sources | Debugger | Styles | Conditions | Recording | Workers | Diagnoses => is_cdp,
            Heap | ScriptCoverage | WorkerControl | AnimationSpeed | TraceOptions => is_cdp && !tab.needs_leave(),
            Lighthouse | RawCommands => is_cdp && tab.is_launched() && !tab.needs_leave(),
        }
    }

    pub fn require(self, tab: &Tab) -> Result<()> {
        if self.works_in(tab) { Ok(()) } else { Err(refusal(tab, &self.to_string())) }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }
}

pub fn refusal(tab: &Tab, action: &str) -> Error {
    if let Some(agent) = tab.holder() {
        agent.note_need_to_launch();
    }
    let next = format!("{} can: use browser_tabs with url, and browser=chromium", Kind::Chromium.name());
    let is_guarded = tab.kind() == Kind::Chromium && tab.needs_leave();
    let browser = if is_guarded { "a profile with a sites rule" } else { tab.kind().name() };
    Error::new(Code::Unsupported, format!("{browser} cannot {action}"), next)
}
