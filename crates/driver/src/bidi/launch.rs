//! Starting a Firefox with a throw-away profile.

use super::{browser::Browser, socket::Socket};
use crate::{
    Driver, failure,
    process::{HEADLESS_VIEWPORT, LaunchOptions, Launched, Process, START_LIMIT},
};
use serde_json::{Value, json};
use std::{path::Path, process::Stdio, sync::Arc};
use tabwire_base::{Error, Result};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{ChildStderr, Command},
    time::timeout,
};

const PREFERENCES: &str = include_str!("firefox.prefs");
/// Otherwise the browser paints them for nobody, at each navigation.
const NO_TOOLBARS: &str = "#navigator-toolbox, #statuspanel { display: none !important }";

pub async fn launch(options: LaunchOptions) -> Result<Arc<dyn Driver>> {
    let folder = options.folder()?;
    let downloads = folder.path().join("downloads");
    let spawned = command(&options, folder.path(), &downloads).and_then(|command| Process::tethered(command, folder));
    let mut process = spawned.map_err(|error| options.not_started(&error.to_string()))?;
    let (output, mut log) = (process.child.stderr.take(), String::new());

    let started = async {
        let endpoint = endpoint(output, &mut log).await.ok_or_else(|| Error::internal("it gave no endpoint"))?;
        // Firefox refuses a handshake with a web origin, and any session after this one.
        let socket = Socket::connect(&format!("{endpoint}/session")).await?;
        let viewport = options.headless.then_some(HEADLESS_VIEWPORT);
        let browser = Browser::new(socket, options.scripts, failure::browser_ended());
        let wishes = json!({ "alwaysMatch": { "unhandledPromptBehavior": { "default": "ignore" } } });
        let session: Value = browser.root.ask("session.new", json!({ "capabilities": wishes })).await?;
        browser.take_over(viewport, &downloads).await.map(|()| (browser, session))
    };
    match timeout(START_LIMIT, started).await {
        Ok(Ok((browser, session))) => {
            let version = session["capabilities"]["browserVersion"].as_str().unwrap_or_default();
            Ok(Launched::new(&options, version, browser, process))
        }
        Ok(Err(error)) if log.contains("ws://") => Err(options.not_started(&error.what)),
        _ => Err(options.not_started(&log)),
    }
}

fn command(options: &LaunchOptions, folder: &Path, downloads: &Path) -> std::io::Result<Command> {
    let profile = folder.join("profile");
    [&profile, downloads].into_iter().try_for_each(std::fs::create_dir)?;
    std::fs::write(profile.join("user.js"), PREFERENCES)?;
    if options.headless {
        std::fs::create_dir(profile.join("chrome"))?;
        std::fs::write(profile.join("chrome/userChrome.css"), NO_TOOLBARS)?;
    }
    let mut command = options.command();
    command.args(["--no-remote", "--remote-debugging-port", "0", "--profile"]).arg(profile);
    command.args(options.headless.then_some("--headless")).args(cfg!(windows).then_some("--wait-for-browser"));
    // Without the second, a release build ignores the preference that turns its remote settings off.
    command.env("MOZ_CRASHREPORTER_DISABLE", "1").env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1");
    // Domain lists need a script in the browser itself. No address or script of an agent gets there.
    command.env("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "1").arg("about:blank").stderr(Stdio::piped());
    Ok(command)
}

/// Reads the browser's output up to the address that it listens on.
async fn endpoint(output: Option<ChildStderr>, log: &mut String) -> Option<String> {
    let mut output = BufReader::new(output?);
    loop {
        let mut line = Vec::new();
        output.read_until(b'\n', &mut line).await.ok().filter(|length| *length > 0)?;
        let line = String::from_utf8_lossy(&line);
        log.push_str(&line);
        if let Some(address) = line.trim().strip_prefix("WebDriver BiDi listening on ") {
            // A full pipe would hold the browser up.
            tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
            return Some(address.into());
        }
    }
}
