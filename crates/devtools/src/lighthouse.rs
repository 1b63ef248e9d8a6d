//! `devtools_lighthouse`.

use crate::{
    Call, Devtool,
    call::Visit,
    fields::{Lenient, choices},
    files,
    packages::Package,
    report::{fit, largest},
    support::{Feature, refusal},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};
use tabwire_base::{
    Code, Error, Result,
    mask::MASK,
    text::{one_line, quote},
};
use tabwire_driver::Recipe;
use tokio::{io::AsyncWriteExt, process::Command};
use url::Url;

const RUN_LIMIT: Duration = Duration::from_secs(180);
/// None of these names a program, a file or a switch of the browser.
const SETTINGS: [&str; 14] = [
    "blockedUrlPatterns",
    "disableFullPageScreenshot",
    "disableStorageReset",
    "emulatedUserAgent",
    "ignoreStatusCode",
    "locale",
    "maxWaitForFcp",
    "maxWaitForLoad",
    "onlyAudits",
    "pauseAfterLoadMs",
    "screenEmulation",
    "skipAudits",
    "throttling",
    "throttlingMethod",
];
const PASSING: f64 = 0.9;
const SHOWN_FAILURES: usize = 12;
const DISTINCT_CHARS: usize = 8;

choices!(Device { Mobile, Desktop });
choices!(Category { Performance, Accessibility, BestPractices, Seo });

#[derive(Deserialize, JsonSchema)]
pub struct Lighthouse {
    device: Option<Device>,
    #[serde(default)]
    categories: Vec<Category>,
    /// Lighthouse's own, such as onlyAudits or throttlingMethod
    #[serde(default)]
    settings: Map<String, Value>,
    /// The folder for the reports
    path: Option<PathBuf>,
    tab: Option<String>,
}

impl Devtool for Lighthouse {
    fn asked_time(&self) -> Duration {
        RUN_LIMIT
    }

    async fn run(self, call: Call) -> Result<String> {
        if let Some(name) = self.settings.keys().find(|name| !SETTINGS.contains(&name.as_str())) {
            return Err(Error::bad_argument(
                format!("{} is no setting for agents", quote(name, 40)),
                format!("use {}", SETTINGS.join(", ")),
            ));
        }
        let folder = self.path.as_ref().map(|path| path.join(""));
        call.agent.clear_path(folder.as_deref())?;
        let Visit { probe, turn, .. } = call.visit(&self.tab, Feature::Lighthouse).await?;
        drop(turn);
        let (agent, home) = (&call.agent, call.agent.home());
        let node = Package::Lighthouse.node(home)?;
        if agent.is_fenced(&probe.tab) {
            return Err(Error::new(
                Code::Forbidden,
                "Lighthouse has a browser of its own, which no domain list would bind",
                "use devtools_audit",
            ));
        }
        let url = Url::parse(&probe.tab.url()).ok().filter(|url| url.scheme().starts_with("http"));
        let url = url.ok_or_else(|| {
            Error::new(Code::Unsupported, "the tab shows no web page", "go to one with browser_navigate")
        })?;
        let Recipe { program, switches } =
            probe.tab.recipe().ok_or_else(|| refusal(&probe.tab, &Feature::Lighthouse.to_string()))?;
        let cookies = probe.cookies(&url).await?;

        let reports = [agent.scratch_file()?, agent.scratch_file()?];
        let profile = tempfile::tempdir_in(home.scratch()).map_err(|error| Error::file(&home.scratch(), error))?;
        let mut flags = self.settings;
        if !self.categories.is_empty() {
            flags.insert(
                "onlyCategories".into(),
                self.categories.iter().map(|category| category.to_string().replace('_', "-")).collect(),
            );
        }
        let job = json!({
            "url": url.as_str(),
            "isDesktop": self.device == Some(Device::Desktop),
            "flags": flags,
            "cookies": cookies,
            "launch": { "executablePath": program, "args": switches, "userDataDir": profile.path() },
            "barred": agent.barred_patterns(),
            "files": reports.each_ref().map(|path| path.to_string_lossy()),
        });
        call.tell("Lighthouse is loading the page");
        run_node(&node, &Package::Lighthouse.root(home), &job).await?;

        let secrets: Vec<_> = cookies
            .iter()
            .map(|cookie| cookie["value"].text())
            .filter(|value| probe.veil.is_on() && value.len() >= DISTINCT_CHARS)
            .collect();
        let (mut saved, mut json) = (Vec::new(), String::new());
        for (report, kind) in reports.iter().zip(&files::LIGHTHOUSE) {
            let text = tokio::fs::read_to_string(report).await.map_err(|error| Error::file(report, error))?;
            let text = agent.mask(&secrets.iter().fold(text, |text, secret| text.replace(secret, MASK)));
            json.clone_from(&text);
            saved.push(
                files::save(agent, folder.as_deref(), kind, move |file| file.write_all(text.as_bytes()))
                    .await?
                    .display()
                    .to_string(),
            );
        }
        let lines = summary(&serde_json::from_str(&json).map_err(Error::internal)?, &url)?;
        Ok(format!("{}\nsaved {}", fit(lines, "see the report"), saved.join(" and ")))
    }
}

/// If the call is given up, Node.js is killed, and the browser ends with its pipe.
async fn run_node(node: &Path, folder: &Path, job: &Value) -> Result<()> {
    let mut command = Command::new(node);
    command
        .args(["--input-type=module", "--eval", include_str!("../lighthouse.js")])
        .current_dir(folder)
        .kill_on_drop(true);
    let not_run = |error| {
        Error::new(
            Code::NotInstalled,
            format!("{}: {error}", node.display()),
            "ask the user to run: tabwire devtools install lighthouse",
        )
    };
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().map_err(not_run)?;
    if let Some(mut input) = child.stdin.take() {
        // If it has ended already, its output says why.
        let _ = input.write_all(job.to_string().as_bytes()).await;
    }
    let output = child.wait_with_output().await.map_err(not_run)?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let cause = said.lines().find(|line| line.contains("Error") && !line.starts_with(' ')).unwrap_or(&said);
    Err(Error::new(
        Code::BrowserError,
        format!("Lighthouse failed: {}", quote(cause, 400)),
        "check the settings, and that the page loads",
    ))
}

fn summary(report: &Value, asked: &Url) -> Result<Vec<String>> {
    if let Some(message) = report["runtimeError"]["message"].as_str() {
        return Err(Error::new(
            Code::NavigationFailed,
            format!("Lighthouse says {}", quote(message, 400)),
            "check that the page loads",
        ));
    }
    let categories: Vec<_> = report["categories"].as_object().into_iter().flat_map(Map::values).collect();
    let score = |category: &&Value| {
        format!(
            "{} {}",
            category["id"].text(),
            category["score"].as_f64().map_or("?".into(), |score| format!("{:.0}", score * 100.0))
        )
    };
    let mut lines = vec![format!(
        "{}: {}",
        report["configSettings"]["formFactor"].text(),
        categories.iter().map(score).collect::<Vec<_>>().join(", ")
    )];
    let reached = Url::parse(report["finalDisplayedUrl"].text())
        .ok()
        .filter(|reached| reached.path() != asked.path() || reached.origin() != asked.origin());
    lines.extend(reached.map(|url| {
        format!("it was sent on to {}; only cookies carry a sign-in over", tabwire_base::text::short_url(url.as_str()))
    }));
    lines.extend(report["runWarnings"].items().iter().map(|warning| format!("warning {}", quote(warning.text(), 200))));
    for category in categories {
        let audits = category["auditRefs"].items().iter().map(|one| (one, &report["audits"][one["id"].text()]));
        let (metrics, checks): (Vec<_>, Vec<_>) = audits.partition(|(one, _)| one["group"] == "metrics");
        let metrics: Vec<_> = metrics
            .iter()
            .map(|(one, audit)| {
                format!("{} {}", one["acronym"].text(), audit["displayValue"].text().replace('\u{a0}', " "))
            })
            .collect();
        lines.extend((!metrics.is_empty()).then(|| metrics.join(", ")));
        let failed = checks
            .iter()
            .filter(|(one, audit)| {
                one["group"] != "hidden" && audit["score"].as_f64().is_some_and(|score| score < PASSING)
            })
            .map(|(one, audit)| {
                let first = &audit["details"]["items"][0];
                let example = [&first["node"]["selector"], &first["url"], &first["description"]]
                    .into_iter()
                    .find_map(Value::as_str);
                let facts = [audit["displayValue"].as_str(), example]
                    .into_iter()
                    .flatten()
                    .map(|fact| format!("; {}", one_line(fact, 120)));
                let line = format!(
                    "{} {}: {}{}",
                    category["id"].text(),
                    audit["id"].text(),
                    one_line(audit["title"].text(), 120),
                    facts.collect::<String>()
                );
                (line, one["weight"].number() + 1.0 - audit["score"].number())
            });
        lines.extend(largest(failed, SHOWN_FAILURES).into_iter().map(|(line, _)| line));
    }
    Ok(lines)
}
