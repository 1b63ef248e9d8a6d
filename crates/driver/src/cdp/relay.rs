//! The user's own browser. Chromium's extension passes the protocol on to tabs, and adds the domain `Tabwire` for the
//! rest. Firefox's has only that domain.

use super::{
    browser::{Browser, Tenure},
    connection::{Connection, Notification, Transport},
    tab::Tab,
};
use crate::{Event, FrameId, Holder, Kind, Page, Scripts, TabKey, extension::firefox};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{collections::HashMap, sync::Arc};
use tabwire_base::{Code, Error, Result, extension::Family, orders::Order, policy::Launching};

/// It outlasts connections, and so do its pages.
pub struct Relay {
    pub family: Family,
    browser: Arc<Browser>,
    firefox_tabs: Mutex<HashMap<TabKey, Arc<firefox::Tab>>>,
}

/// The tabs that agents can reach, and how many others there are.
#[derive(Deserialize)]
pub struct Reach {
    pub tabs: Vec<ListedTab>,
    pub others: usize,
    /// The last that the user took back.
    #[serde(default)]
    pub revoked: Vec<TabKey>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedTab {
    pub id: TabKey,
    pub url: String,
    pub title: String,
    /// Otherwise only the agent that opened it may reach it.
    pub is_shared: bool,
    /// As far as the extension knows.
    pub is_held: bool,
    /// The address whose site the user allowed by sharing.
    pub shared_at: Option<String>,
}

/// What the user has set in the extension.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preferences {
    pub disabled_tools: Vec<String>,
    pub launch: Launching,
    pub is_stopped: bool,
}

/// What the extension says of its own accord.
pub enum Report {
    Reach(Reach),
    /// If it `is_revoked`, the user has taken it back. Otherwise it has closed.
    TabGone {
        tab: TabKey,
        is_revoked: bool,
    },
    Order(Order),
    Preferences(Preferences),
    /// The user has the popup open.
    Watched,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AboutTab {
    tab: TabKey,
    #[serde(default)]
    is_revoked: bool,
}

impl Relay {
    pub fn new(family: Family, scripts: Scripts) -> Self {
        let what = "the link to the user's browser broke during this call, which may or may not have taken effect";
        let gone = Error::new(Code::Disconnected, what, "take a browser_snapshot; the link mends by itself");
        let browser = Browser::new(Connection::new(gone).session(""), scripts, Tenure::Guest);
        Self { family, browser, firefox_tabs: Mutex::default() }
    }

    pub fn kind(&self) -> Kind {
        if self.family == Family::Firefox { Kind::FirefoxExtension } else { Kind::Extension }
    }

    pub fn connect(&self, transport: Transport) {
        self.browser.root.connection.open(transport);
    }

    /// The extension then takes the debugger off every tab.
    pub fn disconnect(&self) {
        self.browser.root.connection.close();
        let tabs: Vec<_> = self.browser.tabs.lock().values().cloned().collect();
        tabs.iter().for_each(|tab| tab.fall_asleep());
        let tabs: Vec<_> = self.firefox_tabs.lock().values().cloned().collect();
        tabs.iter().for_each(|tab| tab.fall_asleep());
    }

    pub fn receive(&self, message: &mut [u8]) -> Option<Report> {
        let event = self.browser.root.connection.receive(message)?;
        let tab = || self.browser.tabs.lock().get(event.session).cloned();
        match event.method {
            "Tabwire.reach" => return event.params().map(Report::Reach),
            "Tabwire.tabGone" => {
                return event.params().map(|AboutTab { tab, is_revoked }| Report::TabGone { tab, is_revoked });
            }
            "Tabwire.order" => return event.params().map(Report::Order),
            "Tabwire.preferences" => return event.params().map(Report::Preferences),
            "Tabwire.watched" => return Some(Report::Watched),
            _ if self.family == Family::Firefox => self.route_to_firefox(&event)?,
            "Tabwire.detached" => tab()?.fall_asleep(),
            "Tabwire.popup" => {
                let (opener, popup) = (tab()?, self.tab(event.params::<AboutTab>()?.tab));
                popup.state.lock().domains = opener.state.lock().domains.clone();
                opener.emit(Event::PopupOpened(popup));
            }
            _ => self.browser.route(&event)?,
        }
        None
    }

    fn route_to_firefox(&self, event: &Notification) -> Option<()> {
        let tab = self.firefox_tabs.lock().get(&event.session.parse().ok()?).cloned()?;
        match event.method {
            "Tabwire.detached" => tab.fall_asleep(),
            "Tabwire.popup" => {
                let popup = self.firefox_tab(event.params::<AboutTab>()?.tab);
                popup.state.lock().domains = tab.state.lock().domains.clone();
                tab.audience.emit(Event::PopupOpened(popup));
            }
            _ => tab.receive(event)?,
        }
        Some(())
    }

    /// A tab in reach, which sleeps until it is woken.
    pub fn page(&self, key: TabKey) -> Arc<dyn Page> {
        match self.family {
            Family::Chromium => self.tab(key),
            Family::Firefox => self.firefox_tab(key),
        }
    }

    fn firefox_tab(&self, key: TabKey) -> Arc<firefox::Tab> {
        let tab = firefox::Tab::new(key, self.browser.root.connection.session(&key.to_string()));
        self.firefox_tabs.lock().insert(key, tab.clone());
        tab
    }

    fn tab(&self, key: TabKey) -> Arc<Tab> {
        let session = self.browser.root.connection.session(&key.to_string());
        let tab = Tab::new(&self.browser, session.clone(), FrameId::default(), Some(key), false);
        self.browser.tabs.lock().insert(session.id, tab.clone());
        tab
    }

    /// For a tab that has gone out of reach.
    pub fn forget(&self, key: TabKey) {
        let tab = self.browser.tabs.lock().remove(key.to_string().as_str());
        if let Some(tab) = tab {
            tab.emit(Event::Closed);
            tab.fall_asleep();
        }
        let tab = self.firefox_tabs.lock().remove(&key);
        if let Some(tab) = tab {
            tab.audience.emit(Event::Closed);
            tab.fall_asleep();
        }
    }

    /// Opens a blank tab in the background.
    pub async fn open_page(&self, holder: &Holder) -> Result<Arc<dyn Page>> {
        let AboutTab { tab, .. } = self.browser.root.ask("Tabwire.openTab", json!({ "holder": holder })).await?;
        if self.family == Family::Firefox {
            let tab = self.firefox_tab(tab);
            tab.state.lock().domains = holder.domains.clone();
            return Ok(tab);
        }
        let tab = self.tab(tab);
        tab.fence(&holder.domains).await?;
        Ok(tab)
    }

    pub async fn list_tabs(&self) -> Result<Reach> {
        self.browser.root.ask("Tabwire.listTabs", json!({})).await
    }

    pub async fn manage_extensions(&self, action: &str, id: &str, message: Value) -> Result<Value> {
        let params = json!({ "action": action, "id": id, "message": message });
        Ok(self.browser.root.ask::<Value>("Tabwire.extensions", params).await?["value"].clone())
    }

    /// Gives the extension what its popup, badge and notifications show.
    pub fn show_board(&self, board: Value) {
        self.browser.root.tell("Tabwire.board", board);
    }

    /// As if the user had stopped the work there in the extension.
    pub fn revoke(&self, key: TabKey) {
        self.browser.root.tell("Tabwire.revoke", json!({ "tab": key }));
    }

    pub fn offer_sharing(&self) {
        self.browser.root.tell("Tabwire.offerSharing", json!({}));
    }

    /// Has the extension read its folder again. It keeps its shares.
    pub fn reload(&self) {
        self.browser.root.tell("Tabwire.reload", json!({}));
    }
}
