//! `tabwire setup`: registers with the clients and browsers on this machine, then sees the extension connect.

use crate::{
    extension::write_out,
    terminal::{exit_code, require_yes, say},
};
use clap::{Args, builder::PossibleValuesParser};
use std::{
    io::IsTerminal,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};
use tabwire_base::{
    Code, Error, Result,
    extension::Family,
    home::Home,
    link::{Answer, Ask, Link, Status},
};
use tabwire_desktop::{Change, Desktop, Direction, Selection, Target, client_names};
use tabwire_driver::{BRANDS, find_browser};

const LOADING_TIME: Duration = Duration::from_secs(5 * 60);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Setup {
    /// Register with this client, found or not; may be repeated [default: each one found]
    #[arg(long = "client", value_name = "NAME", value_parser = PossibleValuesParser::new(client_names()))]
    clients: Vec<String>,
    /// Also register with a browser that is started with this folder; may be repeated
    #[arg(long = "user-data-dir", value_name = "DIR")]
    user_data_dirs: Vec<PathBuf>,
    /// Show the plan and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Neither ask nor wait for the extension
    #[arg(long, short)]
    yes: bool,
    /// Take back what setup did; with --client or --user-data-dir, only that
    #[arg(long)]
    undo: bool,
}

/// What a pass over the targets came to.
#[derive(Default)]
struct Tally {
    changed: bool,
    failed: bool,
}

pub fn run(home: &Home, setup: &Setup) -> Result<ExitCode> {
    let mut desktop = survey(home)?;
    let selection = Selection { clients: &setup.clients, user_data_dirs: &setup.user_data_dirs };
    let (direction, targets) = match setup.undo {
        true => (Direction::Undo, desktop.to_undo(&selection)?),
        false => (Direction::Register, desktop.to_register(&selection)?),
    };
    if setup.dry_run || !setup.yes {
        let plan = report(&targets, direction, false, |target| desktop.plan(target, direction));
        if setup.dry_run {
            return Ok(exit_code(plan.failed));
        }
        if !std::io::stdin().is_terminal() {
            return Err(Error::bad_argument("nothing was changed, as there is no terminal to ask at", "add --yes"));
        }
        if plan.changed {
            require_yes("Go ahead?")?;
        }
    }
    let done = report(&targets, direction, true, |target| desktop.apply(target, direction));
    if done.changed {
        say("Restart the clients that are running, so that they read their settings again.");
    }
    if direction == Direction::Register {
        guide_extension(home, targets.iter().any(|target| target.family() == Family::Firefox), !setup.yes)?;
    }
    Ok(exit_code(done.failed))
}

pub fn survey(home: &Home) -> Result<Desktop> {
    let installed = BRANDS.iter().map(|brand| brand.name).filter(|name| find_program(Some(name)).is_ok());
    Desktop::survey(home, installed.collect())
}

/// The browser that a client started from this shell would launch.
pub fn find_program(wanted: Option<&str>) -> Result<PathBuf> {
    find_browser(wanted, std::env::var("PATH").ok().as_deref(), &std::env::current_dir().unwrap_or_default())
}

/// Prints a line for each target. One that fails does not stop the others.
fn report(
    targets: &[Target],
    direction: Direction,
    is_done: bool,
    mut step: impl FnMut(&Target) -> Result<Option<Change>>,
) -> Tally {
    let mut tally = Tally::default();
    for target in targets {
        let (name, path) = (&target.name, target.path.display());
        match step(target) {
            Ok(Some(change)) => {
                tally.changed = true;
                let (planned, done) = change.verbs();
                let backup = change.backup.map(|file| format!(" (backup: {})", file.display())).unwrap_or_default();
                say(if is_done {
                    format!("{name}: {done} {path}{backup}")
                } else {
                    format!("{name}: would {planned} {path}")
                });
            }
            Ok(None) if direction == Direction::Register => say(format!("{name}: already set up in {path}")),
            Ok(None) => {}
            Err(error) => {
                tally.failed = true;
                eprintln!("{name}: {error}");
            }
        }
    }
    match direction {
        Direction::Undo if !tally.changed && !tally.failed => say("There is nothing to undo."),
        Direction::Register if !targets.iter().any(|target| client_names().any(|name| name == target.name)) => {
            say("No MCP client was found; name yours with --client.");
        }
        _ => {}
    }
    tally
}

fn guide_extension(home: &Home, has_firefox: bool, may_wait: bool) -> Result<()> {
    let folder = write_out(home, Family::Chromium)?;
    let firefox_folder = has_firefox.then(|| write_out(home, Family::Firefox)).transpose()?;
    let connected = |status: Status| status.paired.into_iter().find(|browser| browser.connected);
    let mut browser = watch_status(home, Duration::ZERO, connected);
    if browser.is_none() {
        say("\nTo let agents use your own browser, load the extension in it:");
        say("  1. Open chrome://extensions and switch on Developer mode.");
        say(format!("  2. Press Load unpacked and choose {}", folder.display()));
        if let Some(folder) = firefox_folder {
            say("In Firefox or Zen:");
            say("  1. Open about:debugging#/runtime/this-firefox");
            say(format!("  2. Press Load Temporary Add-on and choose {}", folder.join("manifest.json").display()));
        }
        if !may_wait {
            say("Then check it with `tabwire doctor`. If it does not connect, run `tabwire pair`.");
            return Ok(());
        }
        say("Waiting for it to connect. If it does not, press Ctrl-C and run `tabwire pair`.");
        browser = watch_status(home, LOADING_TIME, connected);
    }
    let absent =
        || Error::new(Code::Timeout, "no extension connected in five minutes", "load it and run `tabwire pair`");
    say(format!("The extension is connected in {}.", browser.ok_or_else(absent)?.name));
    Ok(())
}

/// Polls until `find` finds something in the status. It starts no daemon: the extension must be able to do that.
pub fn watch_status<T>(home: &Home, patience: Duration, find: impl Fn(Status) -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    loop {
        if let Ok(Some(Link { answer: Answer::Status(status), .. })) = Link::to_running(home, &Ask::Status)
            && let Some(found) = find(status)
        {
            return Some(found);
        }
        if Instant::now() >= deadline {
            return None;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
