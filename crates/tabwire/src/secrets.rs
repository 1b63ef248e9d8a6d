//! `tabwire secret`: the values behind `{{secret:NAME}}`.

use crate::{orders::say_all, say};
use clap::Subcommand;
use std::{
    io::{IsTerminal, stdin},
    path::Path,
};
use tabwire_base::{Error, Result, home::Home, vault::Vault};
use tabwire_sites::http::{
    folder::read_text,
    spec::{Place, site_of},
};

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
            let value = match stdin().is_terminal() {
                true => rpassword::prompt_password(format!("{name}: ")).map_err(Error::internal)?,
                false => read_text(stdin(), Path::new("standard input"))?,
            };
            vault.set(&site, &name, value.trim_end_matches('\n'))?;
            say(format!("stored {name} for {}", site_of(&site)));
        }
        Command::List => {
            say_all(vault.names()?.iter().map(|(site, name)| format!("{site} {name}")).collect(), "no secret is stored")
        }
        Command::Remove { site, name } => vault.remove(&Place::parse(&site)?.url, &name).map(|()| say("removed"))?,
    }
    Ok(())
}
