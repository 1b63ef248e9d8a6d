//! Installing the npm packages that some developer tools run.

use crate::say;
use tabwire_base::{Result, home::Home};
use tabwire_tools::Package;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install Lighthouse and axe-core with npm, into tabwire's data folder.
    Install(Chosen),
    /// Remove them again.
    Remove(Chosen),
    /// Show which are installed.
    Status,
}

#[derive(clap::Args)]
pub struct Chosen {
    /// lighthouse or axe; both by default
    packages: Vec<Package>,
}

impl Chosen {
    fn each(&self, change: impl FnMut(&Package) -> Result<()>) -> Result<()> {
        if self.packages.is_empty() { Package::ALL } else { &self.packages }.iter().try_for_each(change)
    }
}

pub fn run(home: &Home, command: Command) -> Result<()> {
    match command {
        Command::Install(chosen) => chosen.each(|package| package.install(home))?,
        Command::Remove(chosen) => chosen.each(|package| package.remove(home))?,
        Command::Status => {}
    }
    for package in Package::ALL {
        let (name, version) = package.release();
        match package.is_installed(home) {
            true => say(format!("{name} {version} is in {}", package.root(home).display())),
            false => say(format!("{name} is not installed")),
        }
    }
    Ok(())
}
