//! The npm packages that some tools run. Only the user installs them, into a folder that no agent can write to.

use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    process::Command,
};
use strum::VariantArray;
use tabwire_base::{
    Code, Error, Result,
    home::{Home, create_private_folder},
    store,
};

const OLDEST_NODE: (u32, u32) = (22, 19);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Package {
    Lighthouse,
    Axe,
}

/// It is written last, so a package that has one is whole.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    version: String,
    /// The daemon may have been started without it on its path.
    node: PathBuf,
}

impl Package {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name on npm, and the version that this build is made for.
    pub fn release(self) -> (&'static str, &'static str) {
        match self {
            Self::Lighthouse => ("lighthouse", "13.8.0"),
            Self::Axe => ("axe-core", "4.14.1"),
        }
    }

    /// Holds its `node_modules`.
    pub fn root(self, home: &Home) -> PathBuf {
        home.state.join("packages").join(self.to_string())
    }

    fn receipt(self, home: &Home) -> Result<Receipt> {
        let (receipt, (name, version)) =
            (store::load::<Receipt>(&self.root(home).join("receipt.json"))?, self.release());
        let missing = || {
            Error::new(
                Code::NotInstalled,
                format!("{name} {version} is not installed"),
                format!("ask the user to run: tabwire devtools install {self}"),
            )
        };
        Some(receipt).filter(|receipt| receipt.version == version).ok_or_else(missing)
    }

    pub fn is_installed(self, home: &Home) -> bool {
        self.receipt(home).is_ok()
    }

    pub(crate) fn folder(self, home: &Home) -> Result<PathBuf> {
        self.receipt(home).map(|_| self.root(home).join("node_modules").join(self.release().0))
    }

    pub(crate) fn node(self, home: &Home) -> Result<PathBuf> {
        self.receipt(home).map(|receipt| receipt.node)
    }

    /// No script of any package is run.
    pub fn install(self, home: &Home) -> Result<()> {
        let ((name, version), root) = (self.release(), self.root(home));
        let [node, npm] = ["node", "npm"].map(|program| {
            which::which(program)
                .map_err(|_| Error::new(Code::NotInstalled, format!("{program} is not on the path"), "install Node.js"))
        });
        let (node, npm) = (node?, npm?);
        if self == Self::Lighthouse {
            require_recent(&node)?;
        }
        create_private_folder(&root)?;
        let mut command = Command::new(&npm);
        command
            .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"])
            .arg(&root);
        if !command.arg(format!("{name}@{version}")).status().map_err(|error| Error::file(&npm, error))?.success() {
            return Err(Error::new(
                Code::NotInstalled,
                format!("npm did not install {name}"),
                "see what it printed, and try again",
            ));
        }
        store::save(&root.join("receipt.json"), &Receipt { version: version.into(), node })
    }

    pub fn remove(self, home: &Home) -> Result<()> {
        let root = self.root(home);
        if root.exists() { std::fs::remove_dir_all(&root).map_err(|error| Error::file(&root, error)) } else { Ok(()) }
    }
}

fn require_recent(node: &Path) -> Result<()> {
    let output = Command::new(node).arg("--version").output().map_err(|error| Error::file(node, error))?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
    if numbers.next().zip(numbers.next()) >= Some(OLDEST_NODE) {
        return Ok(());
    }
    let next = format!("put Node.js {}.{} or later first on the path", OLDEST_NODE.0, OLDEST_NODE.1);
    Err(Error::new(Code::NotInstalled, format!("Lighthouse does not run on Node.js {version}"), next))
}

pub(crate) fn missing(home: &Home) -> impl Iterator<Item = Error> {
    Package::ALL.iter().filter_map(|package| package.receipt(home).err())
}
