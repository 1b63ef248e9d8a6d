//! A task's calls of tabwire's tools, all through the one dispatch path.

use super::{Flow, Work, history::Outcome, page};
use crate::{
    Tasks, guides,
    record::{Ending, Status},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::time::Duration;
use tabwire_base::{
    Code, Error, Result,
    link::{Image, Output},
    settings::{Mode, Noting},
    site::Site,
    store,
    text::one_line,
};
use tabwire_engine::MAX_BUDGET;
use tabwire_tools::{Effect, is_name_of};
use tokio::time::{Instant, sleep};
use url::Url;

/// Of one `browser_ask`, which is repeated.
const ASK_SECONDS: u32 = 40;
const BEFORE_ASKING_AGAIN: Duration = Duration::from_millis(250);
const NO_PICTURE: &str = "\n(the picture is left out, as it could show a secret; use the page's text)";

impl Work {
    /// A call that waits for the user is repeated until they answer, or the task has waited long enough.
    pub(super) async fn call(&self, name: &str, args: Value) -> Flow<Result<Output>> {
        let (began, message) = (Instant::now(), args["message"].as_str().filter(|_| is_name_of(name, "browser_ask")));
        let mut asking = message.map(|message| one_line(message, 1000));
        let (mut name, mut args, before) = (name, args.clone(), self.caller.agent.addresses());
        loop {
            if self.task.record().asking != asking {
                self.task.record.send_modify(|record| record.asking = asking.clone());
                asking.iter().for_each(|asking| self.task.tell(format!("waiting for the user: {asking}")));
            }
            match self.caller.call(name, args.clone()).await {
                Err(error) if error.code == Code::Stopped => return Err(error.into()),
                Err(error) if error.code == Code::Pending => {
                    let asking = asking.get_or_insert(error.what);
                    if began.elapsed().as_secs() >= self.settings.ask_seconds.into() {
                        return Err(Ending::Short(Status::NeedsUser, asking.clone()));
                    }
                    // The call has led a tab somewhere, and must not do so twice.
                    let has_moved = |place: &(u64, String)| !before.contains(place) && place.1 != "about:blank";
                    if let Some((tab, _)) = self.caller.agent.addresses().into_iter().find(has_moved)
                        && message.is_none()
                    {
                        (name, args) = ("browser_snapshot", json!({ "tab": format!("t{tab}") }));
                    }
                    sleep(BEFORE_ASKING_AGAIN).await;
                }
                result => {
                    self.task.record.send_modify(|record| record.asking = None);
                    return Ok(result);
                }
            }
        }
    }

    pub(super) async fn open_start_page(&mut self) -> Flow<Vec<Outcome>> {
        let Some(url) = self.brief.url.clone() else { return Ok(Vec::new()) };
        let outcome = self.browse("browser_navigate", &json!({ "url": url })).await?;
        self.add_step("browser_navigate", &outcome, String::new(), false);
        if outcome.has_failed {
            Err(Ending::failed(outcome.text))
        } else {
            Ok(vec![Outcome { is_view: true, ..outcome }])
        }
    }

    pub(super) async fn browse(&mut self, name: &str, args: &Value) -> Flow<Outcome> {
        let (name, mut args) = match args["name"].as_str().filter(|_| name == "call_tool") {
            Some(inner) if inner != name => {
                (inner, args["args"].as_str().and_then(|json| json.parse().ok()).unwrap_or(args["args"].clone()))
            }
            _ => (name, args.clone()),
        };
        let tool = self.caller.registry.get(&self.caller.agent, name).ok();
        let is = |meant: &str| is_name_of(name, meant);
        if is("browser_ask") && args.is_object() {
            args["seconds"] = self.settings.ask_seconds.min(ASK_SECONDS).into();
        }
        let named = self.caller.agent.tab_for(args["tab"].as_str(), args["target"].as_str().as_slice()).await;
        let Output { mut text, mut images, blocks, .. } = match self.call(name, args.clone()).await? {
            Ok(output) => output,
            Err(error) => return Ok(error.into()),
        };
        let is_listing = is("browser_tabs") && args["url"].is_null();
        let shown = text.lines().find_map(page::heading).filter(|_| !is_listing).map(|heading| heading.tab);
        let is_whole = is("browser_snapshot") && args["target"].is_null() && args["cursor"].is_null();
        let is_own = self.caller.registry.own_tools().iter().any(|own| is(&own.name));
        // What another site's tool says could end up in a note too.
        self.sites.extend((!is_own || is("site_resources")).then(Site::homemade));
        let acts = tool.is_some_and(|tool| tool.effect != Effect::Reads);
        self.sites.extend(text.lines().filter_map(page::heading).filter_map(|heading| Site::of(heading.url)));
        self.sites.extend(self.caller.agent.tabs().iter().flat_map(|tab| tab.frames()).flat_map(|frame| frame.sites));
        self.sites.extend(args["url"].as_str().and_then(Site::of));
        if let Some(tab) = shown.filter(|_| acts || is_whole).or(named.ok().map(|tab| tab.id)) {
            self.task.record.send_modify(|record| record.tab = Some(tab));
        }
        text.extend(
            blocks.iter().filter_map(|block| block["resource"]["text"].as_str()).map(|more| format!("\n{more}")),
        );
        let picture = images.pop().filter(|_| self.model.can_see);
        if picture.is_some() && self.caller.agent.has_typed_secret() {
            text += NO_PICTURE;
        }
        if acts && self.settings.save_pages {
            self.save_page().await?;
        }
        let text = if text.trim().is_empty() { "(no text)".into() } else { text };
        let picture = picture.filter(|_| !self.caller.agent.has_typed_secret());
        Ok(Outcome { is_view: shown.is_some() && (acts || is_whole), picture, ..Outcome::of(text) })
    }

    /// The one that it works in comes first.
    pub(super) fn tabs(&self) -> Vec<u64> {
        let (current, held) = (self.task.record().tab, self.caller.agent.addresses());
        let others = held.into_iter().rev().map(|(tab, _)| tab).filter(|tab| Some(*tab) != current);
        current.into_iter().chain(others).collect()
    }

    pub(super) async fn call_in(&self, tab: u64, name: &str, mut args: Value) -> Flow<Result<Output>> {
        args["tab"] = format!("t{tab}").into();
        self.call(name, args).await
    }

    /// The view of the tab that it works in.
    pub(super) async fn look(&self) -> Flow<Outcome> {
        for tab in self.tabs() {
            let view = match self.call_in(tab, "browser_snapshot", json!({})).await? {
                Err(error) if error.code == Code::TabClosed => continue,
                view => view.map_or_else(|error| error.to_string(), |view| view.text),
            };
            self.task.record.send_modify(|record| record.tab = Some(tab));
            let others = self.caller.agent.addresses().into_iter().filter(|(other, _)| *other != tab);
            let others: String =
                others.map(|(other, url)| format!("also open: t{other} {}\n", one_line(&url, 200))).collect();
            return Ok(Outcome { is_view: true, ..Outcome::of(others + &view) });
        }
        Ok(Outcome { is_view: true, ..Outcome::of("You have no tab yet; browser_navigate opens one.") })
    }

    /// An expert that can see gets a labelled screenshot with each new page.
    pub(super) async fn illustrate(&self, outcome: &mut Outcome) -> Flow<()> {
        if self.brief.mode == Mode::Expert && self.model.can_see && outcome.is_view && outcome.picture.is_none() {
            outcome.picture = self.screenshot(json!({ "annotate": true })).await?;
        }
        Ok(())
    }

    async fn screenshot(&self, args: Value) -> Flow<Option<Image>> {
        let Some(&tab) = self.tabs().first().filter(|_| !self.caller.agent.has_typed_secret()) else { return Ok(None) };
        Ok(self.call_in(tab, "browser_screenshot", args).await?.ok().and_then(|mut output| output.images.pop()))
    }

    /// The HTML is saved as text, so that opening it runs and loads nothing.
    async fn save_page(&self) -> Flow<()> {
        let Some(&tab) = self.tabs().first() else { return Ok(()) };
        let (folder, number) = (Tasks::get().folder_of(&self.task.record().id), self.step_count() + 1);
        if let Ok(html) =
            self.call_in(tab, "browser_read", json!({ "format": "html", "max_chars": MAX_BUDGET })).await?
        {
            store::replace(&folder.join(format!("{number:03}.html.txt")), html.text.as_bytes())?;
        }
        if let Some(picture) = self.screenshot(json!({ "format": "jpeg" })).await? {
            let bytes = BASE64_STANDARD.decode(picture.base64).map_err(Error::internal)?;
            store::replace(&folder.join(format!("{number:03}.jpg")), &bytes)?;
        }
        self.task.record.send_modify(|record| record.folder = Some(folder));
        Ok(())
    }

    /// On the sites that its tabs show.
    pub(super) fn briefing(&mut self) -> Result<String> {
        let addresses: Vec<Url> =
            self.caller.agent.addresses().iter().filter_map(|(_, url)| url.parse().ok()).collect();
        self.sites.extend(addresses.iter().filter_map(|url| Site::of(url.as_str())));
        let (tasks, site) = (Tasks::get(), self.current_site());
        self.task.record.send_modify(|record| record.site = record.site.take().or(site));
        guides::briefing(
            tasks.engine.home(),
            Some(&tasks.notes).filter(|_| self.settings.notes != Noting::Off),
            &addresses,
        )
    }

    pub(super) fn current_site(&self) -> Option<Site> {
        let current = *self.tabs().first()?;
        Site::of(&self.caller.agent.addresses().into_iter().find(|(tab, _)| *tab == current)?.1)
    }
}
