//! Starting at login: the daemon as the user's service, and the tray.

use crate::{
    disk,
    places::{Place, Places},
};
use std::{path::PathBuf, process::Command};
use tabwire_base::{Code, Error, Result, home::Home, variable};
use uuid::Uuid;

/// Those that launched browsers and the port depend on. A service manager gives few of the user's.
const KEPT_VARIABLES: [&str; 6] =
    ["PATH", "TABWIRE_PORT", "TABWIRE_BROWSER", "TABWIRE_HEADLESS", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Daemon,
    Tray,
}

pub struct Startup {
    role: Role,
    /// Each home has its own.
    name: String,
    /// The program and its arguments.
    words: Vec<String>,
    variables: Vec<(&'static str, String)>,
    log: PathBuf,
}

impl Startup {
    pub fn of(home: &Home, role: Role) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        let mut words = vec![disk::as_text(dunce::simplified(&program))?.to_owned()];
        let (command, mut name) = match role {
            Role::Daemon => ("serve", "tabwire".to_owned()),
            Role::Tray => ("tray", "tabwire-tray".to_owned()),
        };
        if let Some(root) = home.root.as_deref().map(disk::as_text).transpose()? {
            words.extend(["--home".into(), root.into()]);
            name += &format!("-{}", &Uuid::new_v5(&Uuid::NAMESPACE_URL, root.as_bytes()).to_string()[..8]);
        }
        words.push(command.into());
        let variables: Vec<_> = KEPT_VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?))).collect();
        if words.iter().chain(variables.iter().map(|(_, value)| value)).any(|text| text.contains(char::is_control)) {
            return Err(Error::bad_argument("a path or variable holds a control character", "use one without"));
        }
        Ok(Self { role, name, words, variables, log: home.log_file() })
    }

    /// Its file and that file's text. Windows has a value in the registry instead.
    fn file(&self) -> Result<(PathBuf, String)> {
        let (places, name) = (Places::locate()?, &self.name);
        Ok(match self.role {
            _ if cfg!(target_os = "macos") => {
                (places.path(Place::Home("Library/LaunchAgents")).join(format!("{name}.plist")), self.launch_agent())
            }
            Role::Daemon => (places.path(Place::Xdg("systemd/user")).join(format!("{name}.service")), self.unit()),
            Role::Tray => (places.path(Place::Xdg("autostart")).join(format!("{name}.desktop")), self.desktop_entry()),
        })
    }

    pub fn is_installed(&self) -> bool {
        if cfg!(windows) { run_key::has(&self.name) } else { self.file().is_ok_and(|(path, _)| path.exists()) }
    }

    /// Gives where it is written. The daemon also starts now, except on Windows.
    pub fn install(&self) -> Result<String> {
        if cfg!(windows) {
            return run_key::set(&self.name, Some(&self.command_line()));
        }
        let (path, text) = self.file()?;
        let before = disk::read(&path)?;
        disk::write(&path, &text)?;
        let started = match self.role {
            Role::Tray => Ok(()),
            Role::Daemon if cfg!(target_os = "macos") => {
                tabwire_base::home::create_private_folder(self.log.parent().unwrap_or(&self.log))?;
                let _ = manage(&["launchctl", "unload", disk::as_text(&path)?]);
                manage(&["launchctl", "load", "-w", disk::as_text(&path)?])
            }
            // A unit that runs already would keep its old program.
            Role::Daemon => manage(&["systemctl", "--user", "daemon-reload"]).and_then(|()| {
                let unit = format!("{}.service", self.name);
                ["enable", "restart"].iter().try_for_each(|verb| manage(&["systemctl", "--user", verb, &unit]))
            }),
        };
        if started.is_err() {
            before.map_or_else(|| disk::remove(&path), |before| disk::write(&path, &before))?;
        }
        started.map(|()| path.display().to_string())
    }

    /// Gives where it was written, if it was.
    pub fn uninstall(&self) -> Result<Option<String>> {
        if !self.is_installed() {
            return Ok(None);
        }
        if cfg!(windows) {
            return run_key::set(&self.name, None).map(Some);
        }
        let path = self.file()?.0;
        match self.role {
            Role::Tray => {}
            Role::Daemon if cfg!(target_os = "macos") => manage(&["launchctl", "unload", disk::as_text(&path)?])?,
            Role::Daemon => manage(&["systemctl", "--user", "disable", "--now", &format!("{}.service", self.name)])?,
        }
        disk::remove(&path).map(|()| Some(path.display().to_string()))
    }

    fn unit(&self) -> String {
        let quote = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
        // systemd expands variables in the arguments, but not in the program's path.
        let word = |(at, word): (usize, &String)| if at == 0 { quote(word) } else { quote(word).replace('$', "$$") };
        let command = self.words.iter().enumerate().map(word).collect::<Vec<_>>().join(" ");
        let variables = self.variables.iter().map(|(name, value)| quote(&format!("{name}={value}")));
        format!(
            "[Unit]\nDescription=tabwire, which connects AI agents to browsers\n\n[Service]\nExecStart={command}\n\
             Environment={}\nRestart=on-failure\nRestartSec=2\n\n[Install]\nWantedBy=default.target\n",
            variables.collect::<Vec<_>>().join(" ")
        )
    }

    fn desktop_entry(&self) -> String {
        let escape = |c: char| match c {
            '\\' => r"\\\\".into(),
            '"' | '`' | '$' => format!(r"\\{c}"),
            '%' => "%%".into(),
            _ => String::from(c),
        };
        let words = self.words.iter().map(|word| format!("\"{}\"", word.chars().map(escape).collect::<String>()));
        format!("[Desktop Entry]\nType=Application\nName=tabwire\nExec={}\n", words.collect::<Vec<_>>().join(" "))
    }

    fn launch_agent(&self) -> String {
        let string = |text: &str| {
            format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
        };
        let words: String = self.words.iter().map(|word| string(word)).collect();
        let variables = self.variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value)));
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n<key>Label</key>{}\n\
             <key>ProgramArguments</key><array>{words}</array>\n<key>EnvironmentVariables</key><dict>{}</dict>\n\
             <key>RunAtLoad</key><true/>\n<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n\
             <key>ProcessType</key><string>Interactive</string>\n<key>StandardErrorPath</key>{}\n</dict></plist>\n",
            string(&self.name),
            variables.collect::<String>(),
            string(&self.log.to_string_lossy())
        )
    }

    /// Without a console window. A backslash before a closing quote must be doubled.
    fn command_line(&self) -> String {
        let quote = |word: &String| format!(" \"{word}{}\"", &word[word.trim_end_matches('\\').len()..]);
        format!("conhost.exe --headless{}", self.words.iter().map(quote).collect::<String>())
    }
}

fn manage(words: &[&str]) -> Result<()> {
    let failed = |cause: String| {
        let what = format!("`{}` failed: {}", words.join(" "), cause.trim());
        Error::new(Code::DaemonError, what, "nothing was changed; have your own supervisor run `tabwire serve`")
    };
    let output = Command::new(words[0]).args(&words[1..]).output().map_err(|cause| failed(cause.to_string()))?;
    output.status.success().then_some(()).ok_or_else(|| failed(String::from_utf8_lossy(&output.stderr).into()))
}

#[cfg(windows)]
mod run_key {
    use tabwire_base::{Error, Result};
    use windows_registry::CURRENT_USER;

    const KEY: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";

    pub fn has(name: &str) -> bool {
        CURRENT_USER.open(KEY).and_then(|key| key.get_string(name)).is_ok()
    }

    pub fn set(name: &str, command: Option<&str>) -> Result<String> {
        let place = format!(r"HKCU\{KEY}\{name}");
        let changed = CURRENT_USER
            .create(KEY)
            .and_then(|key| command.map_or_else(|| key.remove_value(name), |command| key.set_string(name, command)));
        changed.map_err(|cause| Error::file(place.as_ref(), cause)).map(|()| place)
    }
}

#[cfg(not(windows))]
mod run_key {
    pub fn has(_name: &str) -> bool {
        false
    }

    pub fn set(_name: &str, _command: Option<&str>) -> tabwire_base::Result<String> {
        Err(tabwire_base::Error::internal("only Windows has a registry"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_reads_an_odd_path_as_one_word() {
        let words = ["/a b/tabwire", r#"<R&D> 5% $x\"#].map(String::from).into();
        let startup = Startup { role: Role::Daemon, name: "t".into(), words, variables: Vec::new(), log: "/l".into() };
        assert!(startup.unit().contains(r#"ExecStart="/a b/tabwire" "<R&D> 5%% $$x\\""#));
        assert!(startup.desktop_entry().contains(r#"Exec="/a b/tabwire" "<R&D> 5%% \\$x\\\\""#));
        assert!(startup.launch_agent().contains(r"<string>&lt;R&amp;D&gt; 5% $x\</string></array>"));
        assert!(startup.command_line().ends_with(r#" "/a b/tabwire" "<R&D> 5% $x\\""#));
    }
}
