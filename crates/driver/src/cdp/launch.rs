//! Starting and ending a Chromium with a throw-away profile.

use super::{browser::Browser, connection::Connection, pipe::Pipe};
use crate::{Driver, Page, Scripts};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result, home::create_private_folder, text::quote};
use tempfile::TempDir;
use tokio::{
    process::{Child, Command},
    sync::Mutex,
    time::timeout,
};

const START_LIMIT: Duration = Duration::from_secs(30);
const HEADLESS_VIEWPORT: (u32, u32) = (1280, 720);

const SWITCHES: &[&str] = &[
    "--no-startup-window",
    // No first-run pages, prompts or system keyring.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--password-store=basic",
    "--use-mock-keychain",
    // No traffic but the pages' own.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--metrics-recording-only",
    // Every tab runs at full speed and takes input at once, in front or not.
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-renderer-backgrounding",
    "--disable-smooth-scrolling",
    // A page that comes back from this cache would bring its stale refs back to life.
    "--disable-back-forward-cache",
    "--force-color-profile=srgb",
    // Screenshots would wait for the toolbar's animations.
    "--animation-duration-scale=0",
];

const HEADLESS_SWITCHES: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    // Pages must see a mouse, or they drop their hover menus.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

const FEATURES: &[&str] = &[
    // A screenshot waits for one frame instead of two.
    "CDPScreenshotNewSurface",
    // This spares each request a hop. Only on Linux does the network service have no sandbox to lose by it.
    #[cfg(target_os = "linux")]
    "NetworkServiceInProcess2",
];

const UNUSED_FEATURES: &[&str] = &[
    "AutofillServerCommunication",
    "GlobalMediaControls",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "Translate",
    // Parts of the browser's own window that are web pages, each with a process to start.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    // These rebuild the frame at each navigation and keep a process in reserve, which costs more than it saves here.
    "RenderDocument",
    "SpareRendererForSitePerProcess",
];

pub struct LaunchOptions {
    pub program: PathBuf,
    pub headless: bool,
    /// The profile is made in here, and removed when the browser closes.
    pub scratch: PathBuf,
    pub environment: BTreeMap<String, String>,
    pub scripts: Scripts,
}

struct Launched {
    name: String,
    browser: Arc<Browser>,
    process_id: Option<u32>,
    process: Mutex<Option<Process>>,
}

/// Dropping it kills the browser and removes its profile.
struct Process {
    child: Child,
    folder: TempDir,
}

pub async fn launch(options: LaunchOptions) -> Result<Arc<dyn Driver>> {
    #[derive(Deserialize)]
    struct Version {
        product: String,
    }

    create_private_folder(&options.scratch)?;
    let folder =
        TempDir::with_prefix_in("browser-", &options.scratch).map_err(|error| Error::file(&options.scratch, error))?;
    let spawned = command(&options, folder.path()).and_then(Pipe::spawn);
    let (child, pipe) = spawned.map_err(|error| not_started(&options.program, &error.to_string()))?;
    let process = Process { child, folder };

    let gone = Error::new(Code::TabClosed, "the browser has ended", "call browser_navigate to start it again");
    let (connection, outgoing) = (Connection::new(gone), pipe.outgoing.clone());
    connection.open(Box::new(move |command| outgoing.send(command).is_ok()));
    let browser = Browser::new(connection.session(""), options.scripts, options.headless.then_some(HEADLESS_VIEWPORT));
    browser.take_over(process.folder.path().join("downloads"));
    let (receiver, closer) = (browser.clone(), browser.clone());
    pipe.listen(
        move |message| _ = receiver.root.connection.receive(message).and_then(|event| receiver.route(&event)),
        move || closer.disconnected(),
    );

    let version = browser.root.ask::<Version>("Browser.getVersion", json!({}));
    let Ok(Ok(Version { product })) = timeout(START_LIMIT, version).await else {
        let log = std::fs::read_to_string(process.folder.path().join("log")).unwrap_or_default();
        let last_lines: Vec<_> = log.lines().rev().take(3).collect();
        return Err(not_started(&options.program, &last_lines.into_iter().rev().collect::<Vec<_>>().join("\n")));
    };
    let major = product.split(['/', '.']).nth(1).unwrap_or_default();
    let name = format!("{} {major}", options.program.file_stem().unwrap_or_default().to_string_lossy());
    Ok(Arc::new(Launched { name, browser, process_id: process.child.id(), process: Mutex::new(Some(process)) }))
}

fn command(options: &LaunchOptions, folder: &Path) -> std::io::Result<Command> {
    let mut command = Command::new(&options.program);
    command.args(SWITCHES).arg(format!("--disable-features={}", UNUSED_FEATURES.join(",")));
    command.arg(format!("--enable-features={}", FEATURES.join(",")));
    command.arg(format!("--user-data-dir={}", folder.join("profile").display()));
    if options.headless {
        command
            .args(HEADLESS_SWITCHES)
            .arg(format!("--screen-info={{{}x{}}}", HEADLESS_VIEWPORT.0, HEADLESS_VIEWPORT.1));
    }
    // Chromium's sandbox cannot start as root; everyone else keeps its protection.
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    command.envs(&options.environment).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(folder.join("log"))?);
    Ok(command)
}

fn not_started(program: &Path, output: &str) -> Error {
    let what = format!("{} did not start: {}", program.display(), quote(output, 500));
    Error::new(
        Code::NoBrowser,
        what,
        "set TABWIRE_BROWSER to a working Chromium, or TABWIRE_HEADLESS=1 if there is no display",
    )
}

impl Process {
    /// The profile is thrown away, so there is nothing for the browser to save first.
    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.child.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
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
        self.browser.root.connection.is_open()
    }

    async fn open_page(&self) -> Result<Arc<dyn Page>> {
        Ok(self.browser.open_tab().await?)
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
