//! The launched and attached browsers that an agent uses: starting, listing, closing and deleting them.

use super::{Agent, jobs::Job, opening::Choice};
use crate::{
    Tab,
    browsers::{Browser, Key, jar::Jar},
    tab::Place,
    view::label::Label,
};
use futures_util::future::join_all;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    policy::Launching,
    settings::{ProfileSettings, Source},
    text::{counted, quote},
};
use tabwire_driver::Kind;

/// How long after a call needed one a browser may be launched, under `when_needed`.
const NEED_LASTS: Duration = Duration::from_secs(10 * 60);

impl Agent {
    pub(super) fn browsers(&self) -> Vec<Arc<Browser>> {
        self.browsers.lock().clone()
    }

    fn settings_of(&self, key: &Key) -> Option<ProfileSettings> {
        Some(self.surroundings().settings.profile(key.profile()?)?.1.clone())
    }

    /// Starts the browser, and the job's isolated jar, if they do not run.
    pub(super) async fn jar_for(&self, key: Key, job: Option<&Job>) -> Result<Arc<Jar>> {
        let own = self.start_browser(key).await?;
        let Some(job) = job.filter(|job| job.is_isolated) else { return Ok(own) };
        let jars = &self.principal().jars;
        let known = || jars.lock().get(&job.id).filter(|jar| jar.driver().is_connected()).cloned();
        match known() {
            Some(jar) if Arc::ptr_eq(&jar.running, &own.running) => Ok(jar),
            Some(jar) => {
                let what = format!("{} is in {}", job.label(), jar.running.status());
                Err(Error::bad_argument(what, "leave out browser, or start another job"))
            }
            None => {
                let fresh = own.another().await?;
                // Another call may have been quicker.
                let jar = known().inspect(|_| fresh.discard()).unwrap_or(fresh);
                jars.lock().insert(job.id, jar.clone());
                Ok(jar)
            }
        }
    }

    /// Closing a browser's last tab would end the browser.
    pub(crate) async fn require_not_last(&self, tab: &Tab) -> Result<()> {
        let Some(jar) = tab.jar().filter(|_| tab.is_shared()) else { return Ok(()) };
        let found = jar.driver().find_pages(false).await?;
        let refusal =
            || Error::new(Code::Forbidden, format!("t{} is its browser's last tab", tab.id), "release it instead");
        let is_opened_there = |own: &Arc<Tab>| !own.is_shared() && own.jar().is_some_and(|its| Arc::ptr_eq(its, jar));
        if found.others > 1 || self.tabs().iter().any(is_opened_there) { Ok(()) } else { Err(refusal()) }
    }

    /// That of its newest job, if that is isolated.
    pub(crate) fn isolated_place(&self) -> Option<Place> {
        let job = self.job_for(None).ok()??;
        self.principal().jars.lock().get(&job.id).cloned().map(Place::Driven)
    }

    pub(super) fn browser_isolating(&self, job: &Job) -> Option<Key> {
        let running = self.principal().jars.lock().get(&job.id)?.running.clone();
        let is_meant = |browser: &Arc<Browser>| browser.jar().is_some_and(|own| Arc::ptr_eq(&own.running, &running));
        self.commons.browsers.all().into_iter().find(is_meant).map(|browser| browser.key.clone())
    }

    async fn start_browser(&self, key: Key) -> Result<Arc<Jar>> {
        if self.settings_of(&key).is_none_or(|settings| matches!(settings.source, Source::Launch(_))) {
            self.require_leave_to_launch()?;
        }
        let (browsers, surroundings) = (&self.commons.browsers, self.surroundings());
        let browser = browsers.choose(key);
        let jar = browser.start(browsers, &surroundings).await;
        let mut used = self.browsers.lock();
        used.retain(|known| !Arc::ptr_eq(known, &browser));
        used.extend(jar.is_ok().then_some(browser));
        jar
    }

    fn require_leave_to_launch(&self) -> Result<()> {
        let (surroundings, paired) = (self.surroundings(), self.commons.profiles.all());
        let rules = paired.iter().map(|profile| profile.record.lock().preferences.launch);
        let is_needed = paired.is_empty()
            || surroundings.settings.browser.as_deref().is_some_and(|name| self.commons.profiles.named(name).is_none())
            || self.needed_launch.lock().is_some_and(|moment| moment.elapsed() < NEED_LASTS);
        let rule = rules.fold(surroundings.settings.policy.launch, Ord::max);
        if rule == Launching::Never || (rule == Launching::WhenNeeded && !is_needed) {
            let next = "use their own browser; they can change that in the extension's settings, or with launch under [policy]";
            return Err(Error::new(Code::Forbidden, "the user does not let agents launch a browser now", next));
        }
        Ok(())
    }

    /// The profile that `browser` means, if it means one, with its name.
    pub fn profile_meant(&self, browser: Option<&str>) -> Result<Option<(String, ProfileSettings)>> {
        let Choice::Driven(key) = self.choose(browser, None)? else { return Ok(None) };
        Ok(key.profile().map(Into::into).zip(self.settings_of(&key)))
    }

    /// Attaches to the browser that `named` means, if that has tabs already.
    pub async fn attach_to(&self, named: Option<&str>) -> Result<()> {
        match self.choose(named, None) {
            Ok(Choice::Driven(key))
                if self.settings_of(&key).is_some_and(|found| matches!(found.source, Source::Cdp { .. })) =>
            {
                self.start_browser(key).await.map(drop)
            }
            Err(error) if named.is_some() => Err(error),
            _ => Ok(()),
        }
    }

    /// Learns of the tabs of the browsers that it is attached to, and says what else they have.
    pub(super) async fn survey_attached(&self) -> Vec<String> {
        let survey = async |browser: Arc<Browser>| {
            let jar = browser.jar().filter(|jar| jar.driver().kind().is_remote())?;
            let others = browser
                .survey(&jar, &self.commons.ids, |url| self.is_barred(url))
                .await
                .ok()
                .filter(|others| *others > 0)?;
            Some(Label::Browser.line(format!("{}, has {} that you cannot see", jar.describe(), counted(others, "tab"))))
        };
        join_all(self.browsers().into_iter().map(survey)).await.into_iter().flatten().collect()
    }

    /// The future ends once those that nobody else uses are closed.
    pub(super) fn leave_browsers(&self, only: Option<&Key>) -> impl Future<Output = ()> + use<> {
        let left: Vec<_> =
            self.browsers.lock().extract_if(.., |browser| only.is_none_or(|key| *key == browser.key)).collect();
        let closing = join_all(left.into_iter().filter_map(|browser| Arc::into_inner(browser)?.retire()));
        async { _ = closing.await }
    }

    /// Gives up its tabs in the browser that `named` means, or in `all`. A browser goes with its last agent.
    pub async fn close_browsers(&self, named: &str) -> Result<String> {
        let key = match named.trim() {
            "all" => None,
            name => Some(self.driven(name)?),
        };
        let is_meant = |browser: &Browser| key.as_ref().is_none_or(|key| *key == browser.key);
        self.require_none_taken_over(&self.tabs())?;
        let mut left = Vec::new();
        for browser in self.browsers().into_iter().filter(|browser| is_meant(browser)) {
            let Some(own) = browser.jar() else { continue };
            let is_there = |jar: &Arc<Jar>| Arc::ptr_eq(&jar.running, &own.running);
            self.tabs().iter().filter(|tab| tab.jar().is_some_and(is_there)).for_each(|tab| tab.release());
            self.jars.lock().extract_if(|_, jar| is_there(jar)).for_each(|(_, jar)| jar.discard());
            left.push(own);
        }
        self.leave_browsers(key.as_ref()).await;
        let describe = |jar: &Arc<Jar>| match jar.driver() {
            _ if !jar.running.instance.is_closed() => {
                format!("left {}, which another agent still uses", jar.describe())
            }
            driver if driver.kind() == Kind::Attached => {
                format!("left {}, which runs on", jar.describe())
            }
            _ => format!("closed {}", jar.describe()),
        };
        let lines: Vec<_> = left.iter().map(describe).collect();
        Ok(if lines.is_empty() { "you use no such browser, so none was closed".into() } else { lines.join("\n") })
    }

    fn driven(&self, name: &str) -> Result<Key> {
        match self.choose(Some(name), None)? {
            Choice::Driven(key) => Ok(key),
            Choice::Paired(_) => Err(Error::new(
                Code::Forbidden,
                format!("{} is the user's own browser", quote(name, 60)),
                "release your tabs there",
            )),
        }
    }

    /// Erases what a persistent profile has stored. Its settings stay.
    pub async fn delete_profile(&self, named: &str) -> Result<String> {
        self.require_full_token("delete a profile", "close it instead")?;
        let key = self.driven(named)?;
        let (Some(name), Some(ProfileSettings { source: Source::Launch(_), consent, .. })) =
            (key.profile(), self.settings_of(&key))
        else {
            return Err(Error::bad_argument(format!("{} stores nothing here", quote(named, 60)), "close it instead"));
        };
        if consent.is_some() {
            let next = format!("ask the user to delete {}", self.commons.browsers.folder_of(name).display());
            return Err(Error::new(Code::Forbidden, format!("the user guards {name} with a sites rule"), next));
        }
        self.close_browsers(name).await?;
        let had_any =
            self.commons.browsers.delete(name).await.map_err(|error| error.noting("your tabs there are closed"))?;
        Ok(if had_any { format!("deleted all that {name} had stored") } else { format!("{name} had nothing stored") })
    }

    pub(super) fn require_full_token(&self, action: &str, next: &str) -> Result<()> {
        let refusal = || Error::new(Code::Forbidden, format!("a read-only token cannot {action}"), next);
        if self.surroundings().client.limits.read_only { Err(refusal()) } else { Ok(()) }
    }

    /// A line for each profile of the settings.
    pub fn list_profiles(&self) -> Vec<String> {
        let running = self.commons.browsers.status();
        let describe = |(name, settings): (&String, &ProfileSettings)| {
            let mut there = running.iter().filter(|browser| browser.profile.as_ref() == Some(name));
            let (kind, state) = match &settings.source {
                Source::Launch(wishes) => (if wishes.is_persistent { "persistent" } else { "throw-away" }, None),
                Source::Cdp { .. } => ("attached by its DevTools endpoint", None),
                Source::WebDriver { sessions, .. } => {
                    ("from a grid", Some(format!("{} of {sessions} in use", there.by_ref().count())))
                }
            };
            let state = state.or_else(|| there.next().map(|browser| format!("in use: {browser}")));
            let consent = if settings.consent.is_some() { ", sites need the user's leave" } else { "" };
            format!("profile {name}, {kind}{consent}; {}", state.as_deref().unwrap_or("not in use"))
        };
        self.surroundings().settings.profiles.iter().map(describe).collect()
    }
}
