//! Opening tabs: in which browser, and under what terms.

use super::{Agent, consent::Need};
use crate::{
    Tab,
    tab::{Lease, Place, Purpose},
    user::profile::Profile,
};
use std::{sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, policy::Launching, site::Site, text::quote};
use tabwire_driver::{BRANDS, Capability, Kind, Page};
use tokio::time::Instant;
use url::Url;

const MOST_TABS: usize = 256;
/// How long after a call needed one a browser may be launched, under `when_needed`.
const NEED_LASTS: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub struct Opening<'a> {
    /// A paired browser's name, or a brand to launch.
    pub browser: Option<&'a str>,
    /// Unset: the newest job, if there is one.
    pub job: Option<&'a str>,
    /// It is read once and closed.
    pub is_temporary: bool,
    /// The agent only navigated, so repeating the call uses this tab and does not open another.
    pub is_implied: bool,
}

impl Agent {
    /// Opens a blank tab, once the agent may take it to `url`.
    pub async fn open_tab(self: &Arc<Self>, opening: Opening<'_>, url: &Url) -> Result<Arc<Tab>> {
        if self.tabs().len() >= MOST_TABS {
            return Err(Error::new(Code::TooLarge, format!("you have {MOST_TABS} tabs"), "close some first"));
        }
        let lease = Lease {
            holder: Arc::downgrade(self),
            purpose: if opening.is_temporary { Purpose::Visit } else { Purpose::Work },
            job: self.job_for(opening.job)?.map(|job| job.id),
            domains: self.standing.lock().domains.clone(),
        };
        let profile = self.profile_for(opening.browser)?;
        self.clear_way(profile.as_ref(), &lease, url).await?;
        let holder = self.as_holder(&lease);
        let (page, place) = match profile {
            Some(profile) => {
                profile.await_link().await?;
                (profile.relay.open_page(&holder).await?, Place::Users(profile))
            }
            None => self.launch(opening.browser).await?,
        };
        let tab = self.adopt(page, place, lease);
        if tab.profile().is_none() {
            tab.page.hold(&holder).await.inspect_err(|_| tab.page.close(false))?;
        }
        Ok(tab)
    }

    /// Checks the domain lists, and in the user's browser gets leave for the site, before anything is loaded.
    pub(crate) async fn clear_way(
        self: &Arc<Self>,
        profile: Option<&Arc<Profile>>,
        lease: &Lease,
        url: &Url,
    ) -> Result<()> {
        self.require_within_lists(lease, url)?;
        let Some(profile) = profile.filter(|_| url.scheme() != "about") else { return Ok(()) };
        let needed = match url.scheme() {
            "file" => Kind::Extension.require(Capability::FilePages),
            "data" => Kind::Extension.require(Capability::DataPages),
            _ => Ok(()),
        };
        needed.inspect_err(|_| self.note_need_to_launch())?;
        self.obtain(profile, &Site::of(url.as_str()).unwrap_or_else(Site::homemade), Need::Use).await
    }

    /// A call has found the user's browser unable.
    pub fn note_need_to_launch(&self) {
        *self.needed_launch.lock() = Some(Instant::now());
    }

    /// The user's browser that `named` or the settings mean. Unset: one is to be launched.
    pub(crate) fn profile_for(&self, named: Option<&str>) -> Result<Option<Arc<Profile>>> {
        let (profiles, surroundings) = (&self.commons.profiles, self.surroundings());
        let paired = profiles.all();
        if let Some(name) = named.or(surroundings.settings.browser.as_deref()) {
            let profile = profiles.named(name);
            // An agent names a brand, never a program.
            if profile.is_none() && named.is_some() && !BRANDS.iter().any(|brand| brand.name.eq_ignore_ascii_case(name))
            {
                let known: Vec<_> =
                    paired.iter().map(|profile| profile.name()).chain(BRANDS.map(|brand| brand.name.into())).collect();
                let next = format!("use one of {}", known.join(", "));
                return Err(Error::bad_argument(format!("{} is no browser that tabwire knows", quote(name, 60)), next));
            }
            return Ok(profile);
        }
        let mut in_use: Vec<_> = self.tabs().iter().filter_map(|tab| tab.profile().cloned()).collect();
        in_use.dedup_by(|one, other| Arc::ptr_eq(one, other));
        let chosen = in_use.pop().filter(|_| in_use.is_empty()).or_else(|| profiles.default());
        if chosen.is_some() || paired.is_empty() {
            return Ok(chosen);
        }
        let describe = |profile: &Arc<Profile>| {
            format!("{}{}", profile.name(), if profile.is_connected() { "" } else { " (away)" })
        };
        let what =
            format!("the user has several browsers: {}", paired.iter().map(describe).collect::<Vec<_>>().join(", "));
        Err(Error::new(Code::Ambiguous, what, "ask the user which, and give it as browser to browser_tabs"))
    }

    async fn launch(&self, brand: Option<&str>) -> Result<(Arc<dyn Page>, Place)> {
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
        let browser = self.commons.launched.choose(brand, &surroundings)?;
        if let mut used = self.browsers.lock()
            && !used.iter().any(|known| Arc::ptr_eq(known, &browser))
        {
            used.push(browser.clone());
        }
        let driver = self.commons.launched.driver(&browser, &surroundings).await?;
        Ok((driver.open_page().await?, Place::Launched(browser.status(&*driver).to_string())))
    }

    pub(crate) fn adopt(self: &Arc<Self>, page: Arc<dyn Page>, place: Place, lease: Lease) -> Arc<Tab> {
        let ids = &self.commons.ids;
        let tab = match place {
            Place::Users(profile) => profile.add(page, lease),
            launched => Tab::new(ids, ids.next_tab(), page, launched, lease),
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
