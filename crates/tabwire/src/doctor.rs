//! `tabwire doctor`: checks each link from client to tab.

mod remote;

use crate::{
    orders,
    setup::{find_program, survey, watch_status},
    terminal::{exit_code, say},
};
use clap::Args;
use std::{process::ExitCode, time::Duration};
use tabwire_base::{Error, Result, home::Home, link::Status, settings::Settings};
use tabwire_desktop::doctor::{Finding, Health, Verdict, judge};

/// How long extensions get to find a daemon that has just started.
const RECONNECT_TIME: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Doctor {
    /// Print a list of objects with link, health, detail and fix
    #[arg(long)]
    json: bool,
    /// Check the way from here to a daemon elsewhere, by the URL that `tabwire url` printed there
    #[arg(long)]
    url: Option<String>,
}

pub fn run(home: &Home, doctor: &Doctor) -> Result<ExitCode> {
    let findings = match &doctor.url {
        Some(url) => tokio::runtime::Runtime::new().map_err(Error::internal)?.block_on(remote::examine(url)),
        None => examine(home),
    };
    if doctor.json {
        say(serde_json::to_string(&findings).map_err(Error::internal)?);
    } else {
        findings.iter().for_each(say);
    }
    Ok(exit_code(findings.iter().any(|finding| finding.verdict.health == Health::Broken)))
}

fn examine(home: &Home) -> Vec<Finding> {
    let failed = |link, error| vec![Verdict::from(error).on(link)];
    let (settings, status) = (Settings::load(home), daemon_status(home));
    let is_paired = status.as_ref().is_ok_and(|status| !status.paired.is_empty());
    let launching = check_launching(settings.clone().unwrap_or_default(), is_paired);
    let settings = settings.map_or_else(Verdict::from, |_| Verdict::ok(home.settings_file().display()));
    let mut findings = vec![settings.on("settings")];
    findings.extend(survey(home).and_then(|desktop| desktop.check()).unwrap_or_else(|error| failed("setup", error)));
    findings.extend(crate::http_tools::findings(home));
    findings.push(check_extension(home).on("extension folder"));
    findings.extend(status.map_or_else(|error| failed("daemon", error), |status| judge(&status)));
    findings.push(launching.on("browser to launch"));
    findings.extend(remote::check_place().filter(|_| !is_paired));
    findings
}

fn daemon_status(home: &Home) -> Result<Status> {
    if let Some(status) = watch_status(home, Duration::ZERO, Some) {
        return Ok(status);
    }
    let ask = || orders::status(home);
    ask()?;
    let all_back = |status: Status| status.paired.iter().all(|browser| browser.connected).then_some(status);
    watch_status(home, RECONNECT_TIME, all_back).map_or_else(ask, Ok)
}

fn check_extension(home: &Home) -> Verdict {
    let folder = home.extension_folder(tabwire_base::extension::Family::Chromium);
    match folder.join("manifest.json").is_file() {
        true => Verdict::ok(folder.display()),
        false => Verdict::broken(format!("{} holds no extension", folder.display()), "run `tabwire extension path`"),
    }
}

fn check_launching(settings: Settings, is_paired: bool) -> Verdict {
    let wanted = tabwire_base::variable("TABWIRE_BROWSER").or(settings.browser);
    match find_program(wanted.as_deref()) {
        Ok(program) => Verdict::ok(program.display()),
        // New tabs then open in the user's own browser.
        Err(error) if is_paired && wanted.is_none() => Verdict::warning(error.what, error.next),
        Err(error) => error.into(),
    }
}
