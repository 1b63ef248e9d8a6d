//! Saving and loading sign-ins, in Playwright's storage-state format.

use super::{Agent, opening::Choice};
use crate::{
    Tab,
    browsers::jar::{Jar, MOST_ORIGINS},
    tab::{Place, Purpose},
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result, store,
    text::{counted, plain_name, quote},
};
use tabwire_driver::Cookie;
use tokio::time::Instant;
use url::Url;

const MOST_BYTES: u64 = 32 << 20;
const MOST_COOKIES: usize = 5000;
const BLANK_LIMIT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct State {
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Storage>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Storage {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

/// Where a state is kept.
#[derive(Clone, Copy)]
pub enum Shelf<'a> {
    /// With tabwire's own files, where no agent reads it.
    Named(&'a str),
    File(&'a Path),
}

/// Whose sign-ins are meant: those of a tab, or else those that a new tab would have.
#[derive(Clone, Copy, Default)]
pub struct Whose<'a> {
    pub tab: Option<&'a str>,
    pub job: Option<&'a str>,
    pub browser: Option<&'a str>,
}

impl State {
    fn summary(&self) -> String {
        format!(
            "{} and the storage of {}",
            counted(self.cookies.len(), "cookie"),
            counted(self.origins.len(), "origin")
        )
    }

    /// Its errors repeat nothing of the file, which is full of secrets.
    fn read(path: &Path) -> Result<Self> {
        let unfit = |what: String| {
            Error::bad_argument(format!("{}: {what}", path.display()), "give a file of Playwright's storageState")
        };
        if path.metadata().map_err(|error| Error::file(path, error))?.len() > MOST_BYTES {
            return Err(unfit("it is over 32 MiB".into()));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
        let state: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            unfit(format!("no storage state in JSON, at line {} column {}", error.line(), error.column()))
        })?;
        let is_origin = |origin: &str| {
            Url::parse(origin)
                .is_ok_and(|url| url.scheme().starts_with("http") && url.origin().ascii_serialization() == origin)
        };
        if let Some(at) = state.origins.iter().position(|storage| !is_origin(&storage.origin)) {
            return Err(unfit(format!("origin number {} is not of the form https://example.com", at + 1)));
        }
        if state.cookies.len() > MOST_COOKIES || state.origins.len() > MOST_ORIGINS {
            return Err(unfit(format!("it has over {MOST_COOKIES} cookies or over {MOST_ORIGINS} origins")));
        }
        Ok(state)
    }
}

impl Agent {
    pub async fn save_sign_ins(self: &Arc<Self>, whose: Whose<'_>, shelf: Shelf<'_>) -> Result<String> {
        self.require_full_token("save sign-ins", "do without it")?;
        match shelf {
            Shelf::File(_) if self.surroundings().settings.mask_secrets => {
                let what = "the file would show cookies to agents, and the user has not set mask_secrets = false";
                return Err(Error::new(Code::Forbidden, what, "give a name as state instead of path"));
            }
            Shelf::File(path) => self.clear_path(Some(path))?,
            Shelf::Named(name) => drop(self.shelved(name)?),
        }
        let jar = self.jar_of(whose).await?;
        let mut cookies = jar.driver().cookies(jar.context.as_ref()).await?;
        cookies.retain(|cookie| cookie.partition_key.is_none());
        let mut state = State { cookies, origins: Vec::new() };
        let mut visitor = Visitor { agent: self, jar: &jar, tab: None };
        for origin in jar.origins() {
            let script = "JSON.stringify(Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at))\
                .map((name) => ({ name: name.toWellFormed(), value: localStorage.getItem(name).toWellFormed() })))";
            let local_storage: Vec<_> =
                serde_json::from_str(&visitor.run(&origin, script).await?).map_err(Error::internal)?;
            state.origins.extend((!local_storage.is_empty()).then_some(Storage { origin, local_storage }));
        }
        if state.cookies.is_empty() && state.origins.is_empty() {
            return Err(Error::new(
                Code::NotFound,
                "there are no cookies and no storage to save",
                "name the tab that is signed in",
            ));
        }
        let bytes = serde_json::to_vec_pretty(&state).map_err(Error::internal)?;
        let path = match shelf {
            Shelf::File(path) => self.save_file(Some(path), "state.json", &bytes)?,
            Shelf::Named(name) => self.shelved(name).and_then(|path| store::replace(&path, &bytes).map(|()| path))?,
        };
        Ok(format!("saved {} as {}", state.summary(), path.display()))
    }

    /// Adds them to those that are there.
    pub async fn load_sign_ins(self: &Arc<Self>, whose: Whose<'_>, shelf: Shelf<'_>) -> Result<String> {
        self.require_full_token("load sign-ins", "do without it")?;
        let mut state = State::read(&match shelf {
            Shelf::File(path) => self.surroundings().folders.readable(path)?.0,
            Shelf::Named(name) => Some(self.shelved(name)?).filter(|path| path.exists()).ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    format!("no state is named {}", quote(name, 60)),
                    "list them with browser_session",
                )
            })?,
        })?;
        let jar = self.jar_of(whose).await?;
        let (driver, context, given) = (jar.driver(), jar.context.as_ref(), state.cookies.len());
        state.cookies.retain(|cookie| cookie.partition_key.is_none());
        // A browser may drop a cookie without a word, so it is what it has afterwards that counts.
        join_all(state.cookies.iter().map(|cookie| driver.set_cookie(context, cookie))).await;
        let held = driver.cookies(context).await?;
        let is_same = |one: &Cookie, other: &Cookie| {
            (&one.name, &one.value, &one.path) == (&other.name, &other.value, &other.path)
                && one.domain.trim_start_matches('.').eq_ignore_ascii_case(other.domain.trim_start_matches('.'))
        };
        state.cookies.retain(|cookie| held.iter().any(|other| is_same(cookie, other)));
        let mut visitor = Visitor { agent: self, jar: &jar, tab: None };
        for Storage { origin, local_storage } in &state.origins {
            let script = format!(
                "({}).forEach(({{ name, value }}) => localStorage.setItem(name, value)) ?? ''",
                json!(local_storage)
            );
            visitor.run(origin, &script).await.map_err(|error| error.noting("the cookies were loaded"))?;
        }
        let lost = Some(given - state.cookies.len()).filter(|lost| *lost > 0);
        let lost = lost.map(|lost| format!("; {} expired, partitioned or refused", counted(lost, "cookie")));
        Ok(format!("loaded {}{}", state.summary(), lost.unwrap_or_default()))
    }

    fn shelf_folder(&self) -> PathBuf {
        let (client, folder) = (&self.surroundings().client, self.commons.home.state.join("sign-ins"));
        client
            .token
            .iter()
            .filter(|_| client.limits.no_roots)
            .fold(folder, |folder, token| folder.join(format!("token-{token}")))
    }

    fn shelved(&self, name: &str) -> Result<PathBuf> {
        Ok(self.shelf_folder().join(format!("{}.json", plain_name(name)?.to_lowercase())))
    }

    pub fn list_sign_ins(&self) -> Option<String> {
        let files = std::fs::read_dir(self.shelf_folder()).ok()?.flatten();
        let mut names: Vec<String> =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.into())).collect();
        names.sort();
        (!names.is_empty()).then(|| format!("saved states: {}", names.join(", ")))
    }

    async fn jar_of(self: &Arc<Self>, Whose { tab, job, browser }: Whose<'_>) -> Result<Arc<Jar>> {
        let is_unnamed = job.is_none() && browser.is_none() && !self.tabs().is_empty();
        let jar = if tab.is_some() || is_unnamed {
            self.tab_for(tab, &[]).await?.jar().cloned()
        } else {
            let job = if job.is_some() || browser.is_none() { self.job_for(job)? } else { None };
            match self.choose(browser, job.as_ref())? {
                Choice::Driven(key) => Some(self.jar_for(key, job.as_ref()).await?),
                Choice::Paired(_) => None,
            }
        };
        let jar = jar.ok_or_else(|| {
            let next = "use a launched browser, such as with browser=chromium";
            Error::new(Code::Unsupported, "the sign-ins of the user's own browser cannot be saved or loaded", next)
        })?;
        if jar.context.is_none() && jar.running.gate().is_some() {
            let what = "the sign-ins of that browser are the user's, and need their leave site by site";
            return Err(Error::new(Code::Forbidden, what, "start an isolated job with browser_session, and use that"));
        }
        Ok(jar)
    }
}

/// A tab that reaches the storage of origins without a request to any.
struct Visitor<'a> {
    agent: &'a Arc<Agent>,
    jar: &'a Arc<Jar>,
    tab: Option<Arc<Tab>>,
}

impl Visitor<'_> {
    /// The script must give text.
    async fn run(&mut self, origin: &str, script: &str) -> Result<String> {
        let tab = match &self.tab {
            Some(tab) => tab,
            None => {
                let lease = self.agent.new_lease(Purpose::Visit, None);
                let tab = self.tab.insert(self.agent.adopt(
                    self.jar.open_page().await?,
                    Place::Driven(self.jar.clone()),
                    lease,
                ));
                tab.page.serve_blanks().await.map(|()| &*tab)?
            }
        };
        let (url, before) = (format!("{origin}/"), tab.activity.borrow().main_document());
        tab.page.navigate(&url).await?;
        let arrived = |activity: &crate::tab::activity::Activity| {
            activity.main_document().filter(|document| activity.url == url && Some(document) != before.as_ref())
        };
        tab.until(Instant::now() + BLANK_LIMIT, |activity| arrived(activity).is_some()).await?;
        let document = arrived(&tab.activity.borrow()).ok_or_else(|| tab.still_loading())?;
        let value = tab.page.evaluate(&document, script, None).await?;
        serde_json::from_value(value.unwrap_or_default()).map_err(Error::internal)
    }
}

impl Drop for Visitor<'_> {
    fn drop(&mut self) {
        self.tab.iter().for_each(|tab| tab.page.close(false));
    }
}
