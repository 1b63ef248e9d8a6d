//! This machine as setup and doctor see it, and which of its files they are concerned with.

use crate::{
    browsers,
    clients::CLIENTS,
    disk,
    entry::Server,
    launcher,
    ledger::Ledger,
    places::Places,
    target::{Kind, Target},
};
use std::{collections::HashSet, path::PathBuf};
use tabwire_base::{Error, Result, home::Home};

pub struct Desktop {
    pub(crate) home: Home,
    pub(crate) server: Server,
    pub(crate) ledger: Ledger,
    places: Places,
    installed_browsers: Vec<&'static str>,
}

/// What the user named on the command line.
#[derive(Default)]
pub struct Selection<'a> {
    pub clients: &'a [String],
    pub user_data_dirs: &'a [PathBuf],
}

impl Selection<'_> {
    fn names(&self, client: &str) -> bool {
        self.clients.iter().any(|name| name == client)
    }

    fn manifests(&self) -> Result<Vec<Target>> {
        self.user_data_dirs.iter().map(|folder| Target::user_data_dir(folder)).collect()
    }
}

impl Desktop {
    /// `installed_browsers` names the brands whose program was found.
    pub fn survey(home: &Home, installed_browsers: Vec<&'static str>) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        let server = Server {
            program: disk::as_text(dunce::simplified(&program))?.into(),
            root: home.root.as_deref().map(disk::as_text).transpose()?.map(Into::into),
        };
        let (ledger, places) = (Ledger::load(home)?, Places::locate()?);
        Ok(Self { home: home.clone(), server, ledger, places, installed_browsers })
    }

    /// The clients that are named, or else all that are found, and every browser.
    pub fn to_register(&self, selection: &Selection) -> Result<Vec<Target>> {
        let remembered =
            self.recorded().filter(|target| matches!(&target.kind, Kind::UserDataDir(dir) if dir.is_dir()));
        let mut manifests = browsers::found(&self.places, &self.home.state, &self.installed_browsers);
        manifests.extend(remembered.chain(selection.manifests()?));
        let launcher = Target { name: "launcher".into(), path: launcher::path(&self.home), kind: Kind::Launcher };
        let launcher = (!manifests.is_empty()).then_some(launcher);
        Ok(distinct(self.clients(selection).chain(launcher).chain(manifests)))
    }

    /// Only what is named, or else all that setup wrote or would write.
    pub fn to_undo(&self, selection: &Selection) -> Result<Vec<Target>> {
        let known = self.recorded().chain(self.to_register(selection)?);
        if selection.clients.is_empty() && selection.user_data_dirs.is_empty() {
            return Ok(distinct(known));
        }
        let named = known.filter(|target| target.kind == Kind::Client && selection.names(&target.name));
        Ok(distinct(named.chain(selection.manifests()?)))
    }

    fn clients(&self, selection: &Selection) -> impl Iterator<Item = Target> {
        let chosen = CLIENTS.iter().filter(|client| selection.clients.is_empty() || selection.names(client.name));
        chosen.flat_map(|client| {
            let files = client.files(&self.places, selection.names(client.name));
            files.into_iter().map(|path| Target { name: client.name.into(), path, kind: Kind::Client })
        })
    }

    fn recorded(&self) -> impl Iterator<Item = Target> {
        self.ledger.records.iter().map(|record| record.target.clone())
    }
}

fn distinct(targets: impl Iterator<Item = Target>) -> Vec<Target> {
    let mut seen = HashSet::new();
    targets.filter(|target| seen.insert(target.path.clone())).collect()
}
