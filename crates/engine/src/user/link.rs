//! An extension's connection, from its proof until it ends.

use super::profile::Profile;
use crate::{Engine, browsers::SCRIPTS, engine::Occupant};
use serde::Deserialize;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Result,
    orders::Order,
    pairing::{OPEN_CODE, Secret},
    settings::ExtensionSettings,
};
use tabwire_driver::{Preferences, Reach, Report, TabKey, Transport, extension::Extension};
use tokio::{sync::Notify, time::timeout};

/// How long an earlier connection of the same browser may take to be seen to have ended.
const HANDOVER: Duration = Duration::from_secs(2);

/// What an extension says of itself, once both sides have proved themselves.
#[derive(Deserialize)]
pub struct Greeting {
    install: String,
    run: String,
    brands: Vec<String>,
    #[serde(default)]
    build: String,
    reach: Reach,
    preferences: Preferences,
}

/// A secret that lets an extension in.
pub struct Credential {
    pub secret: Secret,
    /// Unset for a pairing code.
    profile: Option<Arc<Profile>>,
}

/// The browser is connected for as long as this lives.
pub struct Connected {
    engine: Arc<Engine>,
    profile: Arc<Profile>,
    generation: u64,
    watched: Notify,
    _occupant: Occupant,
}

impl Engine {
    pub fn credentials(&self, settings: &ExtensionSettings) -> Vec<Credential> {
        let profiles = &self.commons.profiles;
        let key_of = |profile: Arc<Profile>| Credential {
            secret: profile.record.lock().key.clone(),
            profile: Some(profile.clone()),
        };
        let standing = settings.token.clone().into_iter().chain(settings.open.then(|| Secret(OPEN_CODE.into())));
        let codes = profiles.codes().into_iter().chain(standing).map(|secret| Credential { secret, profile: None });
        profiles.all().into_iter().map(key_of).chain(codes).collect()
    }

    /// `key` takes the place of a code. Unset if that browser is connected already, so that this must be a copy of it.
    pub async fn connect(
        self: &Arc<Self>,
        credential: Credential,
        key: Secret,
        greeting: Greeting,
        transport: Transport,
    ) -> Result<Option<Connected>> {
        let profiles = &self.commons.profiles;
        if let Some(known) = credential.profile.clone().or_else(|| profiles.with_install(&greeting.install))
            && !known.is_in_run(&greeting.run)
            && timeout(HANDOVER, known.link.subscribe().wait_for(|link| !link.is_connected)).await.is_err()
        {
            return Ok(None);
        }
        let profile = match credential.profile {
            Some(profile) => profile,
            None => profiles.pair(&credential.secret, &greeting.install, key, &greeting.brands)?,
        };
        profile.link.send_modify(|link| (link.generation, link.is_connected) = (link.generation + 1, false));
        profile.relay.disconnect();
        profile.relay.connect(transport);
        let generation = profile.link.borrow().generation;
        let connected =
            Connected { engine: self.clone(), profile, generation, watched: Notify::new(), _occupant: self.occupy() };
        connected.welcome(greeting).map(|()| Some(connected))
    }
}

impl Connected {
    fn welcome(&self, Greeting { run, build, reach, preferences, .. }: Greeting) -> Result<()> {
        let (engine, profile) = (&self.engine, &self.profile);
        reach.revoked.iter().for_each(|key| self.lose(*key, true));
        if profile.resume_run(run, &reach) {
            engine.withdraw_leave(profile);
        }
        self.prefer(preferences)?;
        let folder = engine.commons.home.extension_folder(profile.relay.family);
        let extension = Extension::new(profile.relay.family, SCRIPTS);
        let reloads = extension.replaces(&build) && !profile.link.borrow().has_reloaded && folder.exists();
        profile.relay.show_board(engine.board(profile));
        if reloads {
            extension.write_to(&folder)?;
            profile.relay.reload();
            profile.link.send_modify(|link| link.has_reloaded = true);
            return Ok(());
        }
        // Agents may have come and gone while the link was down.
        let known = profile.tabs();
        for listed in &reach.tabs {
            let tab = known.iter().find(|tab| tab.page.key() == Some(listed.id)).cloned();
            let tab = tab.unwrap_or_else(|| profile.add(profile.relay.page(listed.id), Default::default()));
            match tab.holder() {
                Some(agent) => drop(tokio::spawn(async move { agent.tell_hold(&tab).await })),
                None if listed.is_held || !listed.is_shared => tab.release(),
                None => {}
            }
        }
        profile.link.send_modify(|link| (link.is_connected, link.is_outdated) = (true, build != extension.build));
        engine.commons.note_change();
        Ok(())
    }

    fn is_latest(&self) -> bool {
        self.profile.link.borrow().generation == self.generation
    }

    fn lose(&self, key: TabKey, is_revoked: bool) {
        let Some(tab) = self.profile.remove(key, is_revoked).filter(|_| is_revoked) else { return };
        // An agent that the user has stopped must ask again.
        tab.holder().inspect(|agent| agent.note_revoked(tab.id, &self.profile));
    }

    fn prefer(&self, preferences: Preferences) -> Result<()> {
        if preferences.is_stopped {
            self.engine.withdraw_leave(&self.profile);
        }
        self.profile.record.lock().preferences = preferences;
        self.engine.note_new_offers();
        self.engine.commons.profiles.save()
    }

    pub fn receive(&self, message: &mut [u8]) {
        let (engine, profile) = (&self.engine, &self.profile);
        let Some(report) = self.is_latest().then(|| profile.relay.receive(message)).flatten() else { return };
        let mut outcome = Ok(());
        match report {
            Report::Reach(reach) => profile.learn(&reach),
            Report::TabGone { tab, is_revoked } => self.lose(tab, is_revoked),
            // While pairing is open, any program can pose as a browser.
            Report::Order(Order::Admit { .. }) if engine.settings().is_ok_and(|settings| settings.extension.open) => {}
            Report::Order(order) => outcome = engine.obey(order).map(drop),
            Report::Preferences(preferences) => outcome = self.prefer(preferences),
            Report::Watched => return self.watched.notify_one(),
        }
        if let Err(error) = outcome {
            tabwire_base::log(error);
        }
        engine.commons.note_change();
    }

    /// Keeps the extension's board current. Returns if the user has the browser forgotten.
    pub async fn serve(&self) {
        let (mut changes, mut shown) = (self.engine.commons.changed.subscribe(), None);
        while !self.profile.link.borrow().is_forgotten {
            let board = self.engine.board(&self.profile);
            if shown.replace(board.clone()).as_ref() != Some(&board) {
                self.profile.relay.show_board(board);
            }
            tokio::select! {
                _ = changes.changed() => {}
                () = self.watched.notified() => {}
            }
        }
    }
}

impl Drop for Connected {
    fn drop(&mut self) {
        if !self.is_latest() {
            return;
        }
        self.profile.relay.disconnect();
        self.profile.link.send_modify(|link| link.is_connected = false);
        self.engine.commons.note_change();
    }
}
