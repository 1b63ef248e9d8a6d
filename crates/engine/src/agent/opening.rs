//! Opening tabs: in which browser, and under what terms.

use super::{Agent, consent::Need, jobs::Job};
use crate::{
    Tab,
    browsers::Key,
    tab::{Lease, Place, Purpose},
    user::{gate::Gate, profile::Profile},
};
use std::sync::Arc;
use tabwire_base::{Code, Error, Result, site::Site, text::quote};
use tabwire_driver::{BRANDS, Capability, Page};
use tokio::time::Instant;
use url::Url;

const MOST_TABS: usize = 256;

#[derive(Default)]
pub struct Opening<'a> {
    /// The name of a paired browser or of a profile, or a brand to launch.
    pub browser: Option<&'a str>,
    /// Unset: the newest job, if there is one.
    pub job: Option<&'a str>,
    /// It is read once and closed.
    pub is_temporary: bool,
    /// The agent only navigated, so repeating the call uses this tab and does not open another.
    pub is_implied: bool,
}

pub(crate) enum Choice {
    Paired(Arc<Profile>),
    Driven(Key),
}

impl Agent {
    /// Opens a blank tab, once the agent may take it to `url`.
    pub async fn open_tab(self: &Arc<Self>, opening: Opening<'_>, url: &Url) -> Result<Arc<Tab>> {
        if self.tabs().len() >= MOST_TABS {
            return Err(Error::new(Code::TooLarge, format!("you have {MOST_TABS} tabs"), "close some first"));
        }
        let job = self.job_for(opening.job)?;
        let lease = self.new_lease(if opening.is_temporary { Purpose::Visit } else { Purpose::Work }, job.as_ref());
        let choice = self.choose(opening.browser, job.as_ref())?;
        self.clear_way(self.gate_of(&choice), &lease, url).await?;
        let place = match choice {
            Choice::Paired(profile) => Place::Users(profile),
            Choice::Driven(key) => Place::Driven(self.jar_for(key, job.as_ref()).await?),
        };
        Ok(self.adopt(place.open_page(&self.as_holder(&lease)).await?, place, lease))
    }

    pub(super) fn new_lease(self: &Arc<Self>, purpose: Purpose, job: Option<&Job>) -> Lease {
        Lease { holder: Arc::downgrade(self), purpose, job: job.map(|job| job.id), domains: self.own_domains() }
    }

    pub(super) fn gate_of(&self, choice: &Choice) -> Option<Gate> {
        match choice {
            Choice::Paired(profile) => Some(Gate::Paired(profile.clone())),
            Choice::Driven(key) => {
                let name = key.profile()?;
                self.surroundings().settings.profile(name)?.1.consent.as_ref().map(|_| Gate::Named(name.into()))
            }
        }
    }

    /// Checks the domain lists, and gets leave for the site where that is needed, before anything is loaded.
    pub(crate) async fn clear_way(self: &Arc<Self>, gate: Option<Gate>, lease: &Lease, url: &Url) -> Result<()> {
        self.require_within_lists(lease, url)?;
        let Some(gate) = gate.filter(|_| url.scheme() != "about") else { return Ok(()) };
        let needed = match (gate.paired(), url.scheme()) {
            (Some(profile), "file") => profile.relay.kind().require(Capability::FilePages),
            (Some(profile), "data") => profile.relay.kind().require(Capability::DataPages),
            _ => Ok(()),
        };
        needed.inspect_err(|_| *self.needed_launch.lock() = Some(Instant::now()))?;
        self.obtain(&gate, &Site::of(url.as_str()).unwrap_or_else(Site::homemade), Need::Use).await
    }

    /// The browser that `named` means, or else the job, the settings, the agent's tabs or the user's default.
    pub(crate) fn choose(&self, named: Option<&str>, job: Option<&Job>) -> Result<Choice> {
        if let Some(key) = job.filter(|_| named.is_none()).and_then(|job| self.browser_isolating(job)) {
            return Ok(Choice::Driven(key));
        }
        let choice = self.choose_named(named.or(job.and_then(|job| job.browser.as_deref())))?;
        if job.is_some_and(|job| job.is_isolated)
            && let Choice::Paired(profile) = &choice
        {
            profile
                .relay
                .kind()
                .require(Capability::Contexts)
                .inspect_err(|_| *self.needed_launch.lock() = Some(Instant::now()))?;
        }
        Ok(choice)
    }

    fn choose_named(&self, named: Option<&str>) -> Result<Choice> {
        let (profiles, settings) = (&self.commons.profiles, &self.surroundings().settings);
        let (paired, driven) = (profiles.all(), |name| Key::of(name, self).map(Choice::Driven));
        if let Some(name) = named.or(settings.browser.as_deref()) {
            let is_brand = BRANDS.iter().any(|brand| brand.name.eq_ignore_ascii_case(name));
            return match (profiles.named(name), settings.profile(name)) {
                (Some(_), Some(_)) => {
                    let what = format!("both a paired browser and a profile are named {}", quote(name, 60));
                    Err(Error::new(Code::Ambiguous, what, "ask the user to rename one"))
                }
                (Some(profile), None) => Ok(Choice::Paired(profile)),
                // An agent names a brand, never a program.
                (None, None) if named.is_some() && !is_brand => {
                    let known = paired.iter().map(|profile| profile.name()).chain(settings.profiles.keys().cloned());
                    let known: Vec<_> = known.chain(BRANDS.map(|brand| brand.name.into())).collect();
                    let next = format!("use one of {}", known.join(", "));
                    Err(Error::bad_argument(format!("{} is no browser that tabwire knows", quote(name, 60)), next))
                }
                (None, _) => driven(Some(name)),
            };
        }
        let name_of = |tab: &Arc<Tab>| match &tab.place {
            Place::Users(profile) => Some(profile.name()),
            Place::Driven(jar) => {
                jar.running.profile.as_deref().filter(|name| settings.profile(name).is_some()).map(Into::into)
            }
        };
        let mut in_use: Vec<String> = self.tabs().iter().filter_map(name_of).collect();
        in_use.dedup();
        if let [only] = &in_use[..] {
            return self.choose_named(Some(only));
        }
        match profiles.default() {
            Some(profile) => return Ok(Choice::Paired(profile)),
            None if paired.is_empty() => return driven(None),
            None => {}
        }
        let describe = |profile: &Arc<Profile>| {
            format!("{}{}", profile.name(), if profile.is_connected() { "" } else { " (away)" })
        };
        let what =
            format!("the user has several browsers: {}", paired.iter().map(describe).collect::<Vec<_>>().join(", "));
        Err(Error::new(Code::Ambiguous, what, "ask the user which, and give it as browser to browser_tabs"))
    }

    pub(crate) fn adopt(self: &Arc<Self>, page: Arc<dyn Page>, place: Place, lease: Lease) -> Arc<Tab> {
        let ids = &self.commons.ids;
        let tab = match place {
            Place::Users(profile) => profile.add(page, lease),
            driven => Tab::new(ids, ids.next_tab(), page, driven, lease),
        };
        // A page must not be able to open windows without end.
        if self.tabs().len() >= MOST_TABS && tab.is_popup() {
            tab.page.close(false);
        }
        self.tabs.lock().extend((!tab.is_temporary()).then(|| tab.clone()));
        self.save();
        tab
    }
}
