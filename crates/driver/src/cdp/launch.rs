//! Starting a Chromium.

use super::{
    browser::{Browser, Tenure, Traits},
    connection::Connection,
    driver::Version,
    pipe::Pipe,
};
use crate::{
    Instance, Recipe, failure,
    process::{HEADLESS_VIEWPORT, LaunchOptions, Process, START_LIMIT},
};
use serde_json::json;
use std::{fs::File, path::Path, time::Duration};
use tabwire_base::{Code, Error, Result, settings::Launch};
use tokio::{process::Command, time::timeout};

const LOOK_EVERY: Duration = Duration::from_millis(20);
const MOST_LOOKS: usize = 100;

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

pub async fn launch(options: LaunchOptions) -> Result<Instance> {
    let folder = options.folder()?;
    let spawned = command(&options, folder.path()).and_then(Pipe::spawn);
    let (child, pipe) = spawned.map_err(|error| options.not_started(&error.to_string()))?;
    let socket_link = options.profile_in(folder.path()).join("SingletonSocket");
    let mut process = Process::new(child, folder);
    // A lasting profile may turn out to be in another Chromium's use.
    process.socket_link = options.lasting_profile.is_none().then(|| socket_link.clone());

    let (connection, outgoing) = (Connection::new(failure::browser_ended()), pipe.outgoing.clone());
    connection.open(Box::new(move |command| outgoing.send(command).is_ok()));
    let tenure = if options.wishes.exposed_port.is_some() { Tenure::Exposed } else { Tenure::Own };
    let browser = Browser::new(connection.session(""), options.scripts, tenure);
    browser.take_over(
        Traits { is_headless: options.headless, is_app: false },
        Some(process.folder.path().join("downloads")),
    );
    let (receiver, closer) = (browser.clone(), browser.clone());
    pipe.listen(move |message| receiver.receive(message), move || closer.disconnected());

    let version = browser.root.ask::<Version>("Browser.getVersion", json!({}));
    let log = process.folder.path().join("log");
    let read_log = || std::fs::read_to_string(&log).unwrap_or_default();
    let Ok(Ok(version)) = timeout(START_LIMIT, version).await else { return Err(options.not_started(&read_log())) };
    process.socket_link = Some(socket_link);
    for folder in &options.wishes.extensions {
        let loaded = browser.root.run("Extensions.loadUnpacked", json!({ "path": folder.to_string_lossy() }));
        loaded.await.map_err(|error| failure::extension_refused(folder, &error))?;
    }
    // Chromium forgets the cookies of its run once its last window has closed.
    if options.holds_window {
        browser.open_tab(None).await?;
    }
    let endpoint = match options.wishes.exposed_port {
        Some(port) => Some(exposed_endpoint(port, read_log).await?),
        None => None,
    };
    let mut instance = options.started(version.brand_and_number().1, browser, process);
    instance.endpoint = endpoint;
    let switches = options.wishes.switches.iter().cloned().chain(proxy_switches(&options.wishes)).collect();
    instance.recipe = Some(Recipe { program: options.program.clone(), switches });
    Ok(instance)
}

/// Chromium says so only in its output, and listens on a thread of its own.
async fn exposed_endpoint(port: u16, read_log: impl Fn() -> String) -> Result<String> {
    let mut looks = tokio::time::interval(LOOK_EVERY);
    for _ in 0..MOST_LOOKS {
        looks.tick().await;
        let log = read_log();
        // Where the port is taken, it listens on the same one of IPv6, and clients would reach the wrong program.
        if let Some(rest) = log.lines().find_map(|line| line.strip_prefix("DevTools listening on ws://127.0.0.1:")) {
            return Ok(format!("http://127.0.0.1:{}", rest.split('/').next().unwrap_or_default()));
        }
    }
    let what = format!("the browser could not listen on port {port}");
    Err(Error::new(Code::NoBrowser, what, "ask the user to give the profile a free one, or expose = true"))
}

fn command(options: &LaunchOptions, folder: &Path) -> std::io::Result<Command> {
    let mut command = options.command();
    command.args(SWITCHES).arg(format!("--user-data-dir={}", options.profile_in(folder).display()));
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
    command.args(wished_switches(&options.wishes));
    command.stderr(File::create(folder.join("log"))?);
    Ok(command)
}

fn wished_switches(wishes: &Launch) -> Vec<String> {
    let mut switches = wishes.switches.clone();
    // Of two such lists, Chromium takes only the last.
    for (start, own) in [("--enable-features=", FEATURES), ("--disable-features=", UNUSED_FEATURES)] {
        let wished = switches.extract_if(.., |switch| switch.starts_with(start));
        let list = wished.fold(own.join(","), |list, switch| format!("{list},{}", &switch[start.len()..]));
        switches.push(format!("{start}{list}"));
    }
    let extensions =
        if wishes.extensions.is_empty() { "--disable-extensions" } else { "--enable-unsafe-extension-debugging" };
    let port = wishes.exposed_port.map(|port| format!("--remote-debugging-port={port}"));
    let devtools = wishes.opens_devtools.then(|| "--auto-open-devtools-for-tabs".into());
    switches.extend([Some(extensions.into()), port, devtools].into_iter().flatten().chain(proxy_switches(wishes)));
    switches
}

fn proxy_switches(wishes: &Launch) -> impl Iterator<Item = String> {
    wishes.proxy.iter().flat_map(|proxy| {
        [
            format!("--proxy-server={}", proxy.as_str().trim_end_matches('/')),
            format!("--proxy-bypass-list={}", wishes.proxy_bypass.join(";")),
        ]
    })
}
