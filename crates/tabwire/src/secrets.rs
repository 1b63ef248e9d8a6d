//! `tabwire secret`: the values behind `{{secret:NAME}}`.

use crate::terminal::{read_secret, say, say_all};
use clap::Subcommand;
use tabwire_base::{Result, home::Home, vault::Vault};
use tabwire_sites::http::spec::{Place, site_of};

#[derive(Subcommand)]
pub enum Command {
    /// Store a value for a site. It is typed unseen, or read from standard input.
    Set {
        /// Such as example.com; with http:// it may be typed into unencrypted pages too
        site: String,
        name: String,
    },
    /// List the sites and names, without the values.
    List,
    /// Delete a value.
    Remove { site: String, name: String },
}

pub fn run(home: &Home, command: Command) -> Result<()> {
    let vault = Vault::of(home);
    match command {
        Command::Set { site, name } => {
            let site = Place::parse(&site)?.url;
            vault.set(&site, &name, &read_secret(&name)?)?;
            say(format!("stored {name} for {}", site_of(&site)));
        }
        Command::List => {
            say_all(vault.names()?.iter().map(|(site, name)| format!("{site} {name}")).collect(), "no secret is stored")
        }
        Command::Remove { site, name } => vault.remove(&Place::parse(&site)?.url, &name).map(|()| say("removed"))?,
    }
    Ok(())
}
