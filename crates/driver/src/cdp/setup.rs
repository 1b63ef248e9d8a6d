//! The commands that make a tab's sessions ready.

use super::{connection::Session, tab::Tab};
use crate::Sent;
use serde_json::json;
use tabwire_base::{Result, site::Domains};

/// An extension's own world has its name, so this must differ from that.
pub const WORLD: &str = "tabwire page script";

impl Tab {
    /// A target that waits runs none of its scripts before ours. One that `is_running` has documents to be surveyed.
    pub fn prepare(&self, session: &Session, is_running: bool) {
        let Some(browser) = self.browser.upgrade() else { return };
        let (is_driven, domains) = {
            let mut state = self.state.lock();
            state.sessions.push(session.clone());
            (state.is_driven, state.domains.clone())
        };
        if session.id == self.session.id {
            self.prepare_top(browser.viewport().filter(|_| !self.is_found));
        }
        session.tell("Page.enable", json!({}));
        if is_running {
            self.survey(session);
        }
        session.tell("Runtime.enable", json!({}));
        enable_network(session);
        if !domains.is_open() {
            drop(self.fence_frames(session, &domains));
        }
        let isolated = json!({ "source": browser.scripts.isolated, "worldName": WORLD, "runImmediately": true });
        session.tell("Page.addScriptToEvaluateOnNewDocument", isolated);
        let hook = json!({ "source": browser.scripts.hook, "runImmediately": true });
        session.tell("Page.addScriptToEvaluateOnNewDocument", hook);
        if is_driven {
            intercept_choosers(session, true);
        }
        session.tell("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        let attached = attach_children(session, &domains);
        if is_running {
            self.state.lock().surveys.push(Box::pin(attached));
        }
        session.tell("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn prepare_top(&self, viewport: Option<(u32, u32)>) {
        self.session.tell("Inspector.enable", json!({}));
        if !self.tenure.is_launched() {
            // The browser freezes tabs that have long been in the background.
            self.session.tell("Page.setWebLifecycleState", json!({ "state": "active" }));
        }
        if let Some(size) = viewport {
            self.resize(size);
        } else {
            // A tab behind another paints once a second, unless it is being filmed. No frame is ever asked for again.
            let film = json!({ "format": "jpeg", "quality": 1, "maxWidth": 32, "maxHeight": 32 });
            self.session.tell("Page.startScreencast", film);
        }
    }

    pub fn resize(&self, (width, height): (u32, u32)) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        self.session.tell("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// While a tab is only read, its file choosers are still the user's.
    pub fn set_driven(&self, is_driven: bool) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.is_driven, is_driven) != is_driven {
            state.sessions.iter().for_each(|session| intercept_choosers(session, is_driven));
        }
    }
}

fn intercept_choosers(session: &Session, enabled: bool) {
    session.tell("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled }));
}

pub fn enable_network(session: &Session) {
    let sizes = json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": Sent::MOST_BYTES });
    session.tell("Network.enable", sizes);
}

pub fn attach_children(session: &Session, domains: &Domains) -> impl Future<Output = Result<()>> + use<> {
    // Service workers matter only to domain lists. Any other worker that is left out would wait for ever.
    let filter = json!([{ "type": "service_worker", "exclude": domains.is_open() }, {}]);
    let params = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
    session.run("Target.setAutoAttach", params)
}
