//! Starting a Firefox.

use super::browser::{Browser, Setup};
use crate::{
    Instance, Kind, failure,
    process::{LaunchOptions, Process, START_LIMIT},
    socket::Socket,
};
use serde_json::{Value, json};
use std::{path::Path, process::Stdio};
use tabwire_base::{
    Error, Result,
    settings::{Endpoint, Launch},
};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{ChildStderr, Command},
    time::timeout,
};

const SOCKS_PORT: u16 = 1080;
const PREFERENCES: &str = include_str!("firefox.prefs");
/// Otherwise the browser paints them for nobody, at each navigation.
const NO_TOOLBARS: &str = "#navigator-toolbox, #statuspanel { display: none !important }";

pub async fn launch(options: LaunchOptions) -> Result<Instance> {
    if options.wishes.exposed_port.is_some() {
        return Err(Kind::Firefox.refusal("expose an endpoint, since it takes only one session"));
    }
    let folder = options.folder()?;
    let downloads = folder.path().join("downloads");
    let spawned = command(&options, folder.path(), &downloads).and_then(|command| Process::tethered(command, folder));
    let mut process = spawned.map_err(|error| options.not_started(&error.to_string()))?;
    let (output, mut log) = (process.child.stderr.take(), String::new());

    let started = async {
        let endpoint = endpoint(output, &mut log).await.ok_or_else(|| Error::internal("it gave no endpoint"))?;
        // Firefox refuses a handshake with a web origin, and any session after this one.
        let url = format!("{endpoint}/session").parse().map_err(Error::internal)?;
        let socket = Socket::connect(&Endpoint { url, headers: Default::default() }).await?;
        let browser = Browser::over(
            socket,
            Setup {
                kind: Kind::Firefox,
                is_firefox: true,
                has_set_viewport: options.headless,
                download_folder: Some(downloads),
            },
        );
        let wishes = json!({ "capabilities": { "alwaysMatch": capabilities(&options.wishes) } });
        let session: Value = browser.root.ask("session.new", wishes).await?;
        browser.take_over(options.scripts).await.map(|()| (browser, session))
    };
    match timeout(START_LIMIT, started).await {
        Ok(Ok((browser, session))) => {
            for folder in &options.wishes.extensions {
                let source = json!({ "extensionData": { "type": "path", "path": folder.to_string_lossy() } });
                let installed = browser.root.run("webExtension.install", source);
                installed.await.map_err(|error| failure::extension_refused(folder, &error))?;
            }
            Ok(options.started(
                session["capabilities"]["browserVersion"].as_str().unwrap_or_default(),
                browser,
                process,
            ))
        }
        Ok(Err(error)) if log.contains("ws://") => Err(options.not_started(&error.what)),
        _ => Err(options.not_started(&log)),
    }
}

fn capabilities(wishes: &Launch) -> Value {
    let mut capabilities = json!({ "unhandledPromptBehavior": { "default": "ignore" } });
    if let Some(proxy) = &wishes.proxy {
        let port = proxy.port_or_known_default().unwrap_or(SOCKS_PORT);
        let server = format!("{}:{port}", proxy.host_str().unwrap_or_default());
        capabilities["proxy"] = match proxy.scheme().strip_prefix("socks") {
            Some(version) => json!({ "socksProxy": server, "socksVersion": version.parse::<u8>().ok() }),
            None => json!({ "httpProxy": server, "sslProxy": server }),
        };
        capabilities["proxy"]["proxyType"] = "manual".into();
        capabilities["proxy"]["noProxy"] = json!(wishes.proxy_bypass);
    }
    capabilities
}

fn command(options: &LaunchOptions, folder: &Path, downloads: &Path) -> std::io::Result<Command> {
    let profile = options.profile_in(folder);
    [&profile.join("chrome"), downloads].into_iter().try_for_each(std::fs::create_dir_all)?;
    std::fs::write(profile.join("user.js"), PREFERENCES)?;
    std::fs::write(profile.join("chrome/userChrome.css"), if options.headless { NO_TOOLBARS } else { "" })?;
    let mut command = options.command();
    command.args(["--no-remote", "--remote-debugging-port", "0", "--profile"]).arg(profile);
    command.args(options.headless.then_some("--headless")).args(cfg!(windows).then_some("--wait-for-browser"));
    command.args(options.wishes.opens_devtools.then_some("--devtools")).args(&options.wishes.switches);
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
