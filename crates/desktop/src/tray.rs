//! The icon in the menu bar or system tray. It shows what the daemon says, and passes the user's orders on.

mod icon;
mod menu;
#[cfg(target_os = "linux")]
#[path = "tray/linux.rs"]
mod system;
#[cfg(any(windows, target_os = "macos"))]
#[path = "tray/native.rs"]
mod system;

use crate::{Role, Startup};
use arboard::Clipboard;
use menu::{Command, Look, Sight};
use std::{
    sync::mpsc::{Receiver, RecvTimeoutError, channel},
    time::{Duration, Instant},
};
use tabwire_base::{
    Code, Error, Result,
    admin::one_time_link,
    home::Home,
    link::{Answer, Ask, Link},
    orders::{Decision, Order},
    text::clip,
    tokens::{DEFAULT_NAME, TokenOrder},
};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const CLIPBOARD_LASTS: Duration = Duration::from_secs(60);

struct Tray {
    home: Home,
    login: Startup,
    /// Keeps the daemon that the user has started from ending idle.
    keeper: Option<Link>,
    /// A URL with a token, and when it was copied. On X11 it is there only while the `Clipboard` lives.
    copied: Option<(Clipboard, String, Instant)>,
    /// The ids of the questions that the user has been told of.
    announced: Vec<String>,
}

/// Returns when the user quits it.
pub fn run(home: &Home, starts_daemon: bool) -> Result<()> {
    let (home, login) = (home.clone(), Startup::of(home, Role::Tray)?);
    let (sender, commands) = channel();
    if starts_daemon {
        let _ = sender.send(Command::Start);
    }
    system::run(sender, move |show| {
        Tray { home, login, keeper: None, copied: None, announced: Vec::new() }.serve(&commands, show)
    })
}

fn notify(title: &str, text: &str) {
    // Linux's notifications read markup in their body.
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let body = if cfg!(target_os = "linux") { &escaped } else { text };
    if let Err(cause) = notify_rust::Notification::new().appname("tabwire").summary(title).body(body).show() {
        tabwire_base::log(format!("{title}: {text} (no notification: {cause})"));
    }
}

impl Tray {
    fn serve(mut self, commands: &Receiver<Command>, show: &dyn Fn(Look)) {
        let (mut shown, mut patience) = (None, Duration::ZERO);
        loop {
            match commands.recv_timeout(std::mem::replace(&mut patience, POLL_INTERVAL)) {
                Ok(Command::Quit) | Err(RecvTimeoutError::Disconnected) => return self.clear_clipboard(Duration::ZERO),
                Ok(command) => {
                    self.obey(command).unwrap_or_else(|error| notify("That did not work", &error.to_string()))
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.clear_clipboard(CLIPBOARD_LASTS);
            let sight = self.look();
            let open = sight.iter().flat_map(|sight| &sight.approvals);
            for approval in open.clone().filter(|approval| !self.announced.contains(&approval.id)) {
                notify("tabwire has a question for you", &clip(&approval.to_string(), 300));
            }
            self.announced = open.map(|approval| approval.id.clone()).collect();
            let look = menu::look(sight.as_ref(), self.login.is_installed());
            if shown.as_ref() != Some(&look) {
                show(shown.insert(look).clone());
            }
        }
    }

    /// Unset if no daemon runs. It starts none.
    fn look(&self) -> Option<Sight> {
        let ask = |ask| Link::to_running(&self.home, &ask).ok().flatten().map(|link| link.answer);
        let Answer::Status(status) = ask(Ask::Status)? else { return None };
        let approvals = match (status.pending_approvals > 0).then(|| ask(Ask::Order(Order::ListApprovals))) {
            Some(Some(Answer::Approvals(open))) => open,
            _ => Vec::new(),
        };
        Some(Sight { status, approvals })
    }

    fn send(&self, ask: Ask) -> Result<Link> {
        Link::open(&self.home, &ask)
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        let unopened =
            |cause| Error::new(Code::NoBrowser, format!("nothing opens it: {cause}"), "set a default program");
        match command {
            Command::Start => self.keeper = Some(self.send(Ask::Order(Order::ListApprovals))?),
            Command::Stop => drop(Link::to_running(&self.home, &Ask::Stop)?.inspect(Link::await_end)),
            Command::Restart => self.obey(Command::Stop).and_then(|()| self.obey(Command::Start))?,
            Command::Halt => drop(self.send(Ask::Order(Order::Halt))?),
            Command::Resume => drop(self.send(Ask::Order(Order::Resume))?),
            Command::Decide { id, approved } => {
                self.send(Ask::Order(Order::Decide { id, decision: Decision { approved, ..Decision::default() } }))?;
            }
            Command::OpenDashboard => open::that_detached(one_time_link(&self.home)?).map_err(unopened)?,
            Command::OpenLog => open::that_detached(self.home.log_file()).map_err(unopened)?,
            Command::CopyUrl => self.copy_url()?,
            Command::AtLogin(true) => drop(self.login.install()?),
            Command::AtLogin(false) => drop(self.login.uninstall()?),
            Command::Quit => {}
        }
        Ok(())
    }

    fn copy_url(&mut self) -> Result<()> {
        let give = TokenOrder::Give { name: DEFAULT_NAME.into(), limits: None, choices: None };
        let Answer::Token(token) = self.send(Ask::Token(give))?.answer else { return Err(Link::lost()) };
        let url = token.url("/mcp");
        let copied = Clipboard::new().and_then(|mut clipboard| clipboard.set_text(&url).map(|()| clipboard));
        let failed =
            |cause| Error::new(Code::Unsupported, format!("there is no clipboard: {cause}"), "run `tabwire url`");
        self.copied = Some((copied.map_err(failed)?, url, Instant::now()));
        notify("Copied the MCP URL", "It carries a token, so the clipboard is cleared in a minute.");
        Ok(())
    }

    /// What the user has copied since stays.
    fn clear_clipboard(&mut self, age: Duration) {
        if let Some((mut clipboard, url, _)) = self.copied.take_if(|(.., since)| since.elapsed() >= age)
            && clipboard.get_text().is_ok_and(|text| text == url)
        {
            let _ = clipboard.clear();
        }
    }
}
