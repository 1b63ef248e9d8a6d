//! The process of a launched browser, and its profile.

use crate::{Driver, Instance, Scripts, bidi, cdp, discover::is_firefox, instance::Hold};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result, home::create_private_folder, settings::Launch, text::quote};
use tempfile::TempDir;
use tokio::process::{Child, Command};

pub const START_LIMIT: Duration = Duration::from_secs(30);
pub const HEADLESS_VIEWPORT: (u32, u32) = (1280, 720);

pub struct LaunchOptions {
    pub program: PathBuf,
    pub headless: bool,
    /// A folder for this run is made in here, and removed when the browser closes.
    pub scratch: PathBuf,
    /// Unset: the profile is in that folder.
    pub lasting_profile: Option<PathBuf>,
    /// It keeps a blank tab, so that closing the last of the agents' signs nobody out.
    pub holds_window: bool,
    pub wishes: Launch,
    pub environment: BTreeMap<String, String>,
    pub scripts: Scripts,
}

pub async fn launch(options: LaunchOptions) -> Result<Instance> {
    if is_firefox(&options.program) { bidi::launch::launch(options).await } else { cdp::launch::launch(options).await }
}

impl LaunchOptions {
    pub(crate) fn folder(&self) -> Result<TempDir> {
        self.lasting_profile.iter().chain([&self.scratch]).try_for_each(|folder| create_private_folder(folder))?;
        TempDir::with_prefix_in("browser-", &self.scratch).map_err(|error| Error::file(&self.scratch, error))
    }

    pub(crate) fn profile_in(&self, folder: &Path) -> PathBuf {
        self.lasting_profile.clone().unwrap_or_else(|| folder.join("profile"))
    }

    pub(crate) fn started(&self, version: &str, driver: Arc<dyn Driver>, process: Process) -> Instance {
        let hold = Hold::Process { process: Box::new(process), is_persistent: self.lasting_profile.is_some() };
        let brand = self.program.file_stem().unwrap_or_default().to_string_lossy();
        Instance::new(&brand, version, self.headless, driver, hold)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(&self.environment).kill_on_drop(true).stdin(Stdio::null()).stdout(Stdio::null());
        command
    }

    pub(crate) fn not_started(&self, output: &str) -> Error {
        let lines: Vec<_> = output.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(3)..].join("\n");
        Error::new(
            Code::NoBrowser,
            format!("{} did not start: {}", self.program.display(), quote(&last_lines, 500)),
            "set TABWIRE_BROWSER to a working Chromium or Firefox, or TABWIRE_HEADLESS=1 if there is no display",
        )
    }
}

/// Dropping it kills the browser and removes its folder.
pub struct Process {
    pub child: Child,
    tether: Option<Tether>,
    pub folder: TempDir,
    /// Leads to Chromium's socket in the system's temporary folder, which stays there if it is killed.
    pub socket_link: Option<PathBuf>,
}

/// Ends a browser when the daemon ends, however that comes about: it leads the process group, and waits on a pipe.
/// The browser gets a moment to save its profile.
#[cfg(unix)]
type Tether = Child;
#[cfg(windows)]
type Tether = win32job::Job;

impl Process {
    /// For a browser that leads its process group, and ends by itself with the daemon.
    pub fn new(child: Child, folder: TempDir) -> Self {
        Self { child, tether: None, folder, socket_link: None }
    }

    /// For a browser that would outlive a daemon that was killed.
    #[cfg(unix)]
    pub fn tethered(mut command: Command, folder: TempDir) -> std::io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' TERM; read line; kill -s TERM 0; sleep 3; kill -s KILL 0"]).process_group(0);
        let tether = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = tether.id().ok_or(std::io::ErrorKind::NotFound)?;
        Ok(Self {
            child: command.process_group(group.cast_signed()).spawn()?,
            tether: Some(tether),
            folder,
            socket_link: None,
        })
    }

    #[cfg(windows)]
    pub fn tethered(mut command: Command, folder: TempDir) -> std::io::Result<Self> {
        let job = Tether::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.spawn()?;
        job.assign_process(child.raw_handle().ok_or(std::io::ErrorKind::NotFound)? as isize)?;
        Ok(Self { child, tether: Some(job), folder, socket_link: None })
    }

    /// Returns once it is gone. It saves nothing first.
    pub async fn end(mut self: Box<Self>) {
        self.kill();
        let _ = self.child.wait().await;
        let _ = tokio::task::spawn_blocking(move || drop(self)).await;
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.tether.as_ref().unwrap_or(&self.child).id()
            && let Some(group) = rustix::process::Pid::from_raw(leader.cast_signed())
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        self.tether = None;
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if let Some(socket) = self.socket_link.as_ref().and_then(|link| link.read_link().ok()) {
            let _ = [&socket, &socket.with_file_name("SingletonCookie")].map(std::fs::remove_file);
            let _ = socket.parent().map(std::fs::remove_dir);
        }
    }
}
