//! The process of a launched browser, and its throw-away profile.

use crate::{Driver, Page, Scripts, bidi, cdp, discover::is_firefox};
use async_trait::async_trait;
use std::{collections::BTreeMap, path::PathBuf, process::Stdio, sync::Arc, time::Duration};
use tabwire_base::{Code, Error, Result, home::create_private_folder, text::quote};
use tempfile::TempDir;
use tokio::{
    process::{Child, Command},
    sync::Mutex,
};

pub const START_LIMIT: Duration = Duration::from_secs(30);
pub const HEADLESS_VIEWPORT: (u32, u32) = (1280, 720);

pub struct LaunchOptions {
    pub program: PathBuf,
    pub headless: bool,
    /// The profile is made in here, and removed when the browser closes.
    pub scratch: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub scripts: Scripts,
}

pub async fn launch(options: LaunchOptions) -> Result<Arc<dyn Driver>> {
    if is_firefox(&options.program) { bidi::launch::launch(options).await } else { cdp::launch::launch(options).await }
}

impl LaunchOptions {
    pub(crate) fn folder(&self) -> Result<TempDir> {
        create_private_folder(&self.scratch)?;
        TempDir::with_prefix_in("browser-", &self.scratch).map_err(|error| Error::file(&self.scratch, error))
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

/// Dropping it kills the browser and removes its profile.
pub struct Process {
    pub child: Child,
    tether: Option<Tether>,
    pub folder: TempDir,
}

/// Ends a browser when the daemon ends, however that comes about: it leads the process group, and waits on a pipe.
#[cfg(unix)]
type Tether = Child;
#[cfg(windows)]
type Tether = win32job::Job;

impl Process {
    /// For a browser that leads its process group, and ends by itself with the daemon.
    pub fn new(child: Child, folder: TempDir) -> Self {
        Self { child, tether: None, folder }
    }

    /// For a browser that would outlive a daemon that was killed.
    #[cfg(unix)]
    pub fn tethered(mut command: Command, folder: TempDir) -> std::io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let tether = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = tether.id().ok_or(std::io::ErrorKind::NotFound)?;
        Ok(Self { child: command.process_group(group.cast_signed()).spawn()?, tether: Some(tether), folder })
    }

    #[cfg(windows)]
    pub fn tethered(mut command: Command, folder: TempDir) -> std::io::Result<Self> {
        let job = Tether::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.spawn()?;
        job.assign_process(child.raw_handle().ok_or(std::io::ErrorKind::NotFound)? as isize)?;
        Ok(Self { child, tether: Some(job), folder })
    }

    /// The profile is thrown away, so there is nothing for the browser to save first.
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
    }
}

/// A connection to a browser, wherever that came from.
#[async_trait]
pub trait Opener: Send + Sync {
    fn is_connected(&self) -> bool;
    async fn open_page(&self) -> Result<Arc<dyn Page>>;
}

pub struct Launched {
    name: String,
    browser: Arc<dyn Opener>,
    process_id: Option<u32>,
    process: Mutex<Option<Process>>,
}

impl Launched {
    pub fn new(options: &LaunchOptions, version: &str, browser: Arc<dyn Opener>, process: Process) -> Arc<Self> {
        let major = version.split('.').next().unwrap_or_default();
        let name = format!("{} {major}", options.program.file_stem().unwrap_or_default().to_string_lossy());
        Arc::new(Self { name, browser, process_id: process.child.id(), process: Mutex::new(Some(process)) })
    }
}

#[async_trait]
impl Driver for Launched {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn process_id(&self) -> Option<u32> {
        self.process_id
    }

    fn is_connected(&self) -> bool {
        self.browser.is_connected()
    }

    async fn open_page(&self) -> Result<Arc<dyn Page>> {
        self.browser.open_page().await
    }

    async fn close(&self) {
        let mut running = self.process.lock().await;
        if let Some(mut process) = running.take() {
            process.kill();
            let _ = process.child.wait().await;
            let _ = tokio::task::spawn_blocking(move || drop(process)).await;
        }
    }
}
