//! Starting and ending a Chromium with a throw-away profile.

use super::{browser::Browser, connection::Connection, pipe::Pipe};
use crate::{
    Driver, Page, failure,
    process::{HEADLESS_VIEWPORT, LaunchOptions, Launched, Opener, Process, START_LIMIT},
};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use std::{fs::File, path::Path, sync::Arc};
use tabwire_base::Result;
use tokio::{process::Command, time::timeout};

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

pub async fn launch(options: LaunchOptions) -> Result<Arc<dyn Driver>> {
    #[derive(Deserialize)]
    struct Version {
        product: String,
    }

    let folder = options.folder()?;
    let spawned = command(&options, folder.path()).and_then(Pipe::spawn);
    let (child, pipe) = spawned.map_err(|error| options.not_started(&error.to_string()))?;
    let process = Process::new(child, folder);

    let (connection, outgoing) = (Connection::new(failure::browser_ended()), pipe.outgoing.clone());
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
        return Err(options.not_started(&log));
    };
    Ok(Launched::new(&options, product.split('/').nth(1).unwrap_or_default(), browser, process))
}

fn command(options: &LaunchOptions, folder: &Path) -> std::io::Result<Command> {
    let mut command = options.command();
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
    command.stderr(File::create(folder.join("log"))?);
    Ok(command)
}

#[async_trait]
impl Opener for Browser {
    fn is_connected(&self) -> bool {
        self.root.connection.is_open()
    }

    async fn open_page(&self) -> Result<Arc<dyn Page>> {
        Ok(self.open_tab().await?)
    }
}
