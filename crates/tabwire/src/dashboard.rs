//! `tabwire dashboard` and `tabwire service`.

use crate::terminal::{confirm, say};
use clap::{Args, Subcommand};
use tabwire_base::{
    Code, Error, Result,
    admin::{AdminToken, one_time_link},
    home::Home,
};
use tabwire_desktop::{Role, Startup};

#[derive(Args)]
#[group(multiple = false)]
pub struct Dashboard {
    /// Print the one-time link, and open nothing
    #[arg(long)]
    print: bool,
    /// Print the bearer with which scripts can do all that the dashboard does. This asks at a terminal.
    #[arg(long)]
    token: bool,
    /// End that bearer
    #[arg(long)]
    revoke_token: bool,
}

#[derive(Subcommand)]
pub enum Service {
    /// Start the daemon at each login, by systemd, launchd or Windows.
    Install,
    /// Take that back.
    Uninstall,
}

pub fn run(home: &Home, Dashboard { print, token, revoke_token }: Dashboard) -> Result<()> {
    if revoke_token {
        return AdminToken::revoke(home).map(|()| say("revoked"));
    }
    if token {
        confirm(home, "Whoever has this token can answer for you and change the policy. Print it?")?;
        return AdminToken::give(home).map(|token| say(token.0));
    }
    let link = one_time_link(home)?;
    crate::control::mention_other_port(home);
    if print {
        say(link);
        return Ok(());
    }
    let next = "run `tabwire dashboard --print`, and open that link";
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME", "BROWSER"].map(std::env::var_os).iter().any(Option::is_some);
    if cfg!(target_os = "linux") && !has_display {
        return Err(Error::new(Code::NoBrowser, "there is no display to open it on", next));
    }
    open::that_detached(link)
        .map_err(|cause| Error::new(Code::NoBrowser, format!("no browser opened: {cause}"), next))?;
    say("Asked your browser to open the dashboard. If it does not, use --print.");
    Ok(())
}

pub fn manage_service(home: &Home, command: Service) -> Result<()> {
    let service = Startup::of(home, Role::Daemon)?;
    let start = if cfg!(windows) { "from your next login" } else { "now, and at each login" };
    say(match command {
        Service::Install => format!("wrote {}; the daemon runs {start}", service.install()?),
        Service::Uninstall => {
            service.uninstall()?.map_or("it is not installed".into(), |place| format!("removed {place}"))
        }
    });
    Ok(())
}
