//! The scripts and style sheets that the browser has told of.

use crate::{call::Probe, fields::Lenient, ledger::Setting};
use serde_json::{Value, json};
use std::{collections::VecDeque, sync::Arc};
use tabwire_base::{Result, site::Site};
use tabwire_engine::Heard;

const KEPT: usize = 5000;
/// A map may be written into its script's address for it.
const KEPT_BYTES: usize = 64 << 20;
const DEBUGGER: &str = "Debugger.enable";

pub struct Source {
    pub is_style: bool,
    pub session: Box<str>,
    pub id: String,
    pub url: String,
    pub map_url: String,
    pub hash: String,
    /// Where it starts in its document, if it is written into one.
    pub start: (u32, u32),
    pub is_inline: bool,
    pub length: f64,
    pub sites: Vec<Site>,
    context: i64,
}

#[derive(Default)]
pub struct Registry {
    sources: VecDeque<Arc<Source>>,
    bytes: usize,
}

impl Registry {
    pub fn hear(&mut self, heard: &Heard, params: &Value) {
        let is_here = |source: &Source| source.session == heard.session;
        match &*heard.method {
            "Runtime.executionContextsCleared" => self.forget(|source| is_here(source) && !source.is_style),
            "Runtime.executionContextDestroyed" => {
                self.forget(|source| is_here(source) && params["executionContextId"] == source.context)
            }
            "CSS.styleSheetRemoved" => {
                self.forget(|source| is_here(source) && source.is_style && params["styleSheetId"] == source.id)
            }
            "CSS.styleSheetAdded" if params["header"]["origin"] == "regular" => {
                self.add(heard, &params["header"], true)
            }
            // Those without an address are tabwire's own, or the agent's. Those of other worlds are extensions'.
            "Debugger.scriptParsed"
                if params["url"] != "" && params["executionContextAuxData"]["isDefault"] == true =>
            {
                self.add(heard, params, false);
            }
            _ => {}
        }
    }

    fn add(&mut self, heard: &Heard, told: &Value, is_style: bool) {
        let text = |script: &str, style: &str| told[if is_style { style } else { script }].text().to_owned();
        let start = (told["startLine"].number() as u32, told["startColumn"].number() as u32);
        let source = Source {
            is_style,
            session: heard.session.clone(),
            id: text("scriptId", "styleSheetId"),
            url: text("url", "sourceURL"),
            map_url: told["sourceMapURL"].text().into(),
            hash: told["hash"].text().into(),
            start,
            is_inline: told["isInline"] == true || start != (0, 0),
            length: told["length"].number(),
            sites: heard.sites.clone(),
            context: told["executionContextId"].as_i64().unwrap_or(-1),
        };
        if source.url.starts_with("chrome-extension:") {
            return;
        }
        self.bytes += source.map_url.len();
        self.sources.push_back(Arc::new(source));
        while (self.sources.len() > KEPT || self.bytes > KEPT_BYTES)
            && let Some(oldest) = self.sources.pop_front()
        {
            self.bytes -= oldest.map_url.len();
        }
    }

    fn forget(&mut self, is_gone: impl Fn(&Source) -> bool) {
        self.sources.retain(|source| !is_gone(source));
        self.bytes = self.sources.iter().map(|source| source.map_url.len()).sum();
    }

    pub fn by_id(&self, session: &str, id: &Value, is_style: bool) -> Option<Arc<Source>> {
        self.sources
            .iter()
            .rfind(|source| source.is_style == is_style && *id == source.id && &*source.session == session)
            .cloned()
    }

    pub fn source_at(&self, url: &str) -> Option<Arc<Source>> {
        self.sources.iter().rfind(|source| source.url == url && !(source.is_style && source.is_inline)).cloned()
    }
}

impl Probe {
    /// Has the browser tell of scripts. The page does not pause for that.
    pub async fn hear_scripts(&self) -> Result<()> {
        let setting = Setting::domain(DEBUGGER, "Debugger.disable")
            .step("Debugger.setBreakpointsActive", json!({ "active": false }))
            .step("Debugger.setBlackboxPatterns", json!({ "patterns": ["^chrome-extension:"], "skipAnonymous": true }));
        self.ensure(setting).await
    }

    pub async fn hear_styles(&self) -> Result<()> {
        self.ensure(Setting::domain("DOM.enable", "DOM.disable")).await?;
        self.ensure(Setting::domain("CSS.enable", "CSS.disable")).await
    }

    /// Those of frames that the agent may see.
    pub fn sources(&self) -> Vec<Arc<Source>> {
        let sessions = self.raw().sessions();
        let is_live = |source: &Source| sessions.iter().any(|session| *session.id == *source.session);
        self.state(|state| {
            state
                .registry
                .sources
                .iter()
                .filter(|source| is_live(source) && self.sees(&source.sites))
                .cloned()
                .collect()
        })
    }

    /// The caller checks leave for its address.
    pub async fn text_of_source(&self, source: &Source) -> Result<String> {
        let (method, name, field) = match source.is_style {
            true => ("CSS.getStyleSheetText", "styleSheetId", "text"),
            false => ("Debugger.getScriptSource", "scriptId", "scriptSource"),
        };
        Ok(self.ask_in(&self.session(&source.session), method, json!({ name: source.id })).await?[field].text().into())
    }
}
