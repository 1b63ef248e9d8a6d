//! `devtools_workers`.

use crate::{
    Call, Devtool,
    call::{Probe, Visit},
    evaluate::RUN_LIMIT_MS,
    fields::{Lenient, choices, needed},
    ledger::{Reach, Setting},
    network::Filter,
    page::WORKERS,
    remote::thrown,
    report::{fit, listing},
    sources::{Place, Spot},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::VecDeque, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, defuse_json, one_line, quote, short_url},
};
use url::Url;

const KEPT: usize = 200;
const CHANGE_LIMIT: Duration = Duration::from_secs(5);
const SHOWN_REQUESTS: usize = 10;

/// Those of the whole browser, as it tells of them. The newest come last.
#[derive(Default)]
pub struct Versions {
    versions: VecDeque<Value>,
    registrations: VecDeque<Value>,
    errors: VecDeque<Value>,
}

impl Versions {
    pub fn hear(&mut self, params: &Value) {
        let lists = [
            (&mut self.versions, "versions", "versionId"),
            (&mut self.registrations, "registrations", "registrationId"),
        ];
        for (kept, field, id) in lists {
            for told in params[field].items() {
                kept.retain(|known| known[id] != told[id]);
                kept.push_back(told.clone());
            }
            kept.drain(..kept.len().saturating_sub(KEPT));
        }
        self.errors.extend(params.get("errorMessage").cloned());
        self.errors.drain(..self.errors.len().saturating_sub(KEPT));
    }

    fn active(&self, scope: &str) -> Option<Value> {
        let registration =
            self.registrations.iter().rfind(|known| known["scopeURL"] == scope && known["isDeleted"] == false)?;
        self.versions
            .iter()
            .rfind(|version| {
                version["registrationId"] == registration["registrationId"] && version["status"] == "activated"
            })
            .cloned()
    }
}

choices!(Action {
    List,
    Update,
    Unregister,
    SkipWaiting,
    Start,
    Stop,
    Bypass,
    UpdateOnLoad,
    Errors,
    Evaluate,
    Manifest
});

#[derive(Deserialize, JsonSchema)]
pub struct Workers {
    action: Option<Action>,
    /// One registration; all by default
    scope: Option<String>,
    /// For bypass and update_on_load; true by default
    enabled: Option<bool>,
    script: Option<String>,
    tab: Option<String>,
}

impl Devtool for Workers {
    async fn run(self, call: Call) -> Result<String> {
        let action = self.action.unwrap_or_default();
        let is_open =
            matches!(action, Action::List | Action::Update | Action::Unregister | Action::Bypass | Action::Manifest);
        let visit = call.visit(&self.tab, if is_open { Feature::Workers } else { Feature::WorkerControl }).await?;
        if Feature::WorkerControl.works_in(&visit.tab) {
            let setting = Setting::new("ServiceWorker", Reach::Tab).step("ServiceWorker.enable", json!({}));
            visit.ensure(setting.undo("ServiceWorker.disable", json!({}))).await?;
        }
        match action {
            Action::List => {}
            Action::Update => self.call::<Value>(&visit, "update").await.map(drop)?,
            Action::Unregister => {
                let count = counted(self.call(&visit, "unregister").await?, "service worker");
                return Ok(format!("unregistered {count}; a page that one controls keeps it until it reloads"));
            }
            Action::SkipWaiting => {
                let scopes: Vec<String> = self.call(&visit, "waiting").await?;
                scopes.first().ok_or_else(|| {
                    Error::new(Code::NotFound, "no worker waits", "look for a newer one with the action update")
                })?;
                for scope in scopes {
                    visit.ask("ServiceWorker.skipWaiting", json!({ "scopeURL": scope })).await?;
                }
                self.call::<Value>(&visit, "takenOver").await?;
            }
            Action::Start | Action::Stop => {
                for scope in self.call::<Vec<String>>(&visit, "scopes").await? {
                    visit.bring_worker(&scope, action == Action::Start).await?;
                }
            }
            Action::Bypass => {
                return self
                    .switch(
                        &visit,
                        "bypassing service workers",
                        Reach::Frames,
                        ("Network.setBypassServiceWorker", "bypass"),
                    )
                    .await;
            }
            Action::UpdateOnLoad => {
                let command = ("ServiceWorker.setForceUpdateOnPageLoad", "forceUpdateOnPageLoad");
                return self.switch(&visit, "updating service workers on each load", Reach::Tab, command).await;
            }
            Action::Errors => {
                return Ok(listing("error", visit.worker_errors(), "they are the newest")
                    + "\nerrors are kept from the first call of this tool on");
            }
            Action::Evaluate => return self.evaluate(&visit).await,
            Action::Manifest => return visit.manifest().await,
        }
        self.list(&visit).await
    }
}

impl Workers {
    async fn call<T: serde::de::DeserializeOwned>(&self, visit: &Visit, script: &str) -> Result<T> {
        visit.run(&visit.document, WORKERS, script, json!({ "scope": self.scope })).await
    }

    async fn list(&self, visit: &Visit) -> Result<String> {
        let mut lines = visit.lines(&visit.document, WORKERS, "list", json!({ "scope": self.scope })).await?;
        for line in &mut lines {
            let scope = line.strip_prefix("scope ").and_then(|rest| rest.split(' ').next());
            let version = scope.and_then(|scope| visit.state(|state| state.versions.active(scope)));
            line.extend(version.map(|version| format!(" ({})", version["runningStatus"].text())));
        }
        lines.extend(lines.is_empty().then(|| "no service worker is registered".into()));
        let requests = visit.requests(&Filter { load: Some(visit.tab.loads()), ..Filter::default() });
        let served: Vec<_> = visit.state(|state| {
            let all = requests.iter().filter_map(|number| state.exchanges.get(*number));
            all.filter(|exchange| exchange.source == Some("service worker"))
                .filter_map(|exchange| visit.request_name(exchange))
                .collect()
        });
        let shown = &served[..served.len().min(SHOWN_REQUESTS)];
        lines.extend((!served.is_empty()).then(|| {
            format!("a worker answered {} of this page: {}", counted(served.len(), "request"), shown.join(", "))
        }));
        lines.extend(visit.worker_errors().pop().map(|error| format!("its last error: {error}")));
        lines.extend(visit.state(|state| state.ledger.labels("worker ")));
        Ok(fit(lines, "give scope"))
    }

    async fn switch(
        &self,
        visit: &Visit,
        label: &str,
        reach: Reach,
        (method, field): (&'static str, &str),
    ) -> Result<String> {
        let key = format!("worker {field}");
        if self.enabled == Some(false) {
            visit.unset(|known| known == key);
            return visit.flush().await.map(|()| format!("no longer {label}"));
        }
        visit
            .set(Setting::new(key, reach).label(label).switch(method, json!({ field: true }), json!({ field: false })))
            .await
            .map(|_| label.into())
    }

    async fn evaluate(&self, visit: &Visit) -> Result<String> {
        let script = needed("script", &self.script)?;
        let scopes: Vec<String> = self.call(visit, "scopes").await?;
        let [scope] = &scopes[..] else {
            return Err(Error::new(Code::Ambiguous, "there are several service workers", "name one with scope"));
        };
        let (version, browser) = (visit.bring_worker(scope, true).await?, visit.raw().browser_session());
        let attached = visit
            .ask_in(&browser, "Target.attachToTarget", json!({ "targetId": version["targetId"], "flatten": true }))
            .await?;
        let session = visit.session(attached["sessionId"].text());
        scopeguard::defer!(browser.tell("Target.detachFromTarget", json!({ "sessionId": attached["sessionId"] })));
        let params = json!({ "expression": script, "replMode": true, "awaitPromise": true, "timeout": RUN_LIMIT_MS });
        let reply = visit.ask_in(&session, "Runtime.evaluate", params).await?;
        thrown(&reply)?;
        match reply["result"]["objectId"].is_string() {
            true => visit.as_json(&session, &reply["result"]).await.map(|json| visit.veil.text(&json)),
            false => visit.expand(&session, &reply["result"], 0).await,
        }
    }
}

impl Probe {
    /// Gives the active version once it runs, or once it has stopped.
    async fn bring_worker(&self, scope: &str, runs: bool) -> Result<Value> {
        let active = || self.state(|state| state.versions.active(scope));
        let stuck = |what| {
            Error::new(Code::Timeout, format!("the worker of {} {what}", short_url(scope)), "see the action errors")
        };
        let version = self.until(CHANGE_LIMIT, active).await.ok_or_else(|| stuck("is not active"))?;
        match runs {
            true => self.ask("ServiceWorker.startWorker", json!({ "scopeURL": scope })).await?,
            false => self.ask("ServiceWorker.stopWorker", json!({ "versionId": version["versionId"] })).await?,
        };
        let is_there = |version: &Value| version["runningStatus"] == if runs { "running" } else { "stopped" };
        self.until(CHANGE_LIMIT, || active().filter(is_there))
            .await
            .ok_or_else(|| stuck(if runs { "did not start" } else { "did not stop" }))
    }

    /// The browser tells of every origin's, and other agents may share it.
    fn worker_errors(&self) -> Vec<String> {
        let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
        let (own, addresses) = (origin(&self.tab.url()), self.addresses());
        let line = |error: &Value| {
            let position = error["lineNumber"]
                .as_u64()
                .map(|line| (line.saturating_sub(1) as u32, (error["columnNumber"].number() as u32).saturating_sub(1)));
            let spot = Spot { url: error["sourceURL"].text().into(), position, ..Spot::default() };
            format!(
                "{} at {}",
                quote(&self.veil.text(error["errorMessage"].text()), 300),
                Place::unmapped(&spot, &addresses).address
            )
        };
        self.state(|state| {
            let Versions { errors, registrations, .. } = &state.versions;
            let scope = |error: &Value| {
                registrations
                    .iter()
                    .find(|known| known["registrationId"] == error["registrationId"])
                    .and_then(|known| origin(known["scopeURL"].text()))
            };
            errors.iter().filter(|error| scope(error).or(origin(error["sourceURL"].text())) == own).map(line).collect()
        })
    }

    async fn manifest(&self) -> Result<String> {
        let manifest = self.ask("Page.getAppManifest", json!({})).await?;
        if manifest["url"].text().is_empty() {
            return Ok("not installable: the page names no manifest".into());
        }
        let reasons = self.ask("Page.getInstallabilityErrors", json!({})).await?;
        let reasons: Vec<_> = reasons["installabilityErrors"]
            .items()
            .iter()
            .map(|reason| one_line(reason["errorId"].text(), 80))
            .collect();
        let mut lines = vec![if reasons.is_empty() {
            "installable".into()
        } else {
            format!("not installable: {}", reasons.join(", "))
        }];
        lines.extend(
            manifest["errors"]
                .items()
                .iter()
                .map(|error| format!("manifest error {}", quote(error["message"].text(), 200))),
        );
        let data = serde_json::from_str::<Value>(manifest["data"].text())
            .ok()
            .filter(|_| self.sees_url(manifest["url"].text()));
        let data = data.map(|data| defuse_json(&clip(&data.to_string(), 3000)).into_owned());
        lines.push(format!("{} {}", self.addresses().short(manifest["url"].text()), data.unwrap_or_default()));
        Ok(fit(lines, ""))
    }
}
