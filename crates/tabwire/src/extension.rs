//! Writing the extension out, and pairing it: by native messaging, or by a code.

use crate::{orders, say, setup::find_program};
use clap::Args;
use std::{
    io::{Read, Write},
    path::PathBuf,
    time::{Duration, Instant},
};
use tabwire_base::{
    Code, Error, Result,
    extension::Family,
    home::Home,
    link::{Answer, Ask, Link},
    orders::Order,
    pairing::Invitation,
    store,
};
use tabwire_driver::extension::Extension;
use tabwire_engine::SCRIPTS;

const LOOK_EVERY: Duration = Duration::from_millis(100);
const PAIRING_LIMIT: Duration = Duration::from_secs(5 * 60);
const LONGEST_REQUEST: u32 = 1024;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the extension out, and print the folder to load it from.
    Path {
        /// The one for Firefox and Zen
        #[arg(long)]
        firefox: bool,
    },
    /// Write the archives that the stores of Chrome and Firefox take, and print their paths.
    Pack {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
}

pub fn run(home: &Home, command: Command) -> Result<()> {
    match command {
        Command::Path { firefox } => {
            say(write_out(home, if firefox { Family::Firefox } else { Family::Chromium })?.display());
        }
        Command::Pack { folder } => {
            for (family, name) in [(Family::Chromium, "chromium"), (Family::Firefox, "firefox")] {
                let path = folder.join(format!("tabwire-{name}-{}.zip", env!("CARGO_PKG_VERSION")));
                store::replace(&path, &Extension::new(family, SCRIPTS).archive()?)?;
                say(path.display());
            }
        }
    }
    Ok(())
}

#[derive(Args)]
pub struct Pair {
    /// Print a code to paste into the extension, instead of opening a tab
    #[arg(long)]
    print: bool,
    /// Write a pairing file to import in the extension, instead of opening a tab
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The browser to open the tab in, by brand or path [default: the system's]
    #[arg(long, conflicts_with_all = ["print", "file"])]
    browser: Option<String>,
    /// Do not wait until a browser has paired
    #[arg(long)]
    no_wait: bool,
}

pub fn write_out(home: &Home, family: Family) -> Result<PathBuf> {
    let folder = home.extension_folder(family);
    Extension::new(family, SCRIPTS).write_to(&folder).map(|()| folder)
}

fn invitation_in(link: &Link) -> Result<&Invitation> {
    match &link.answer {
        Answer::Invitation(invitation) => Ok(invitation),
        _ => Err(Link::lost()),
    }
}

pub fn pair(home: &Home, Pair { print, file, browser, no_wait }: Pair) -> Result<()> {
    // Holding this link keeps the daemon from ending idle.
    let link = Link::open(home, &Ask::Order(Order::Invite))?;
    let invitation = invitation_in(&link)?;
    let connected = || {
        Ok(orders::status(home)?
            .paired
            .into_iter()
            .filter(|browser| browser.connected)
            .map(|browser| browser.name)
            .collect::<Vec<_>>())
    };
    let before: Vec<_> = connected()?;
    if let Some(path) = &file {
        let path = std::path::absolute(path).map_err(|error| Error::file(path, error))?;
        store::replace(&path, format!("{}\n", invitation.text()).as_bytes())?;
        eprintln!("In the extension's popup, choose Pair by code, and import {}", path.display());
    }
    if print {
        say(invitation.text());
    } else if file.is_none() {
        say(invitation.link());
        open_tab(&invitation.link(), browser.as_deref())?;
    }
    // A script that reads the code must get to its end.
    if no_wait || !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        return Ok(());
    }
    let began = Instant::now();
    while began.elapsed() < PAIRING_LIMIT {
        if let Some(name) = connected()?.into_iter().find(|name| !before.contains(name)) {
            say(format!("paired with {name}"));
            return Ok(());
        }
        std::thread::sleep(LOOK_EVERY);
    }
    Err(Error::new(Code::Timeout, "no browser has paired in five minutes", "run `tabwire doctor`"))
}

fn open_tab(link: &str, browser: Option<&str>) -> Result<()> {
    let opened = match browser {
        None => open::that_detached(link),
        named => {
            let mut command = std::process::Command::new(find_program(named)?);
            command.arg(link).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().map(drop)
        }
    };
    if let Err(cause) = opened {
        eprintln!("No tab could be opened ({cause}). Open that address in the browser yourself.");
    }
    Ok(())
}

/// Answers the extension's one request with a port and a code, once a daemon runs. The browser has checked who asks.
pub fn serve_native(home: &Home) -> Result<()> {
    let (mut length, mut request) = ([0; 4], Vec::new());
    std::io::stdin().read_exact(&mut length).map_err(Error::internal)?;
    std::io::stdin()
        .take(u32::from_ne_bytes(length).min(LONGEST_REQUEST).into())
        .read_to_end(&mut request)
        .map_err(Error::internal)?;
    let may_start = serde_json::from_slice::<serde_json::Value>(&request).is_ok_and(|request| request["start"] == true);
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        // The extension has gone.
        std::process::exit(0);
    });
    let ask = Ask::Order(Order::Invite);
    let link = loop {
        match if may_start { Some(Link::open(home, &ask)?) } else { Link::to_running(home, &ask)? } {
            Some(link) => break link,
            None => std::thread::sleep(LOOK_EVERY),
        }
    };
    let answer = serde_json::to_vec(invitation_in(&link)?).map_err(Error::internal)?;
    let mut output = std::io::stdout().lock();
    output
        .write_all(&[&(answer.len() as u32).to_ne_bytes()[..], &answer].concat())
        .and_then(|()| output.flush())
        .map_err(Error::internal)
}
