//! `tabwire run`: a task for the built-in agent, with its steps as they happen. `tabwire key`: its model's key.

use crate::{
    call::shell_client,
    cli::Launch,
    terminal::{read_secret, say},
};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use std::{io::IsTerminal, path::PathBuf, process::ExitCode};
use tabwire_agent::{Address, Report, Status, key};
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Answer, Ask, Link},
    log,
    settings::Settings,
    written::{read_file, remedy},
};
use tabwire_engine::defuse_lines;

/// 2 is for a command line that cannot be read.
const NEEDS_USER: u8 = 3;

#[derive(Args)]
pub struct Run {
    /// What to do or find out, in plain words
    goal: String,
    /// The page to start on
    #[arg(long)]
    url: Option<String>,
    /// A file with the JSON Schema of the answer
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// How much care it takes [default: mode under [agent]]
    #[arg(long, value_parser = ["fast", "normal", "expert"])]
    mode: Option<String>,
    /// Keep it within these domains
    #[arg(long, value_name = "DOMAINS", value_delimiter = ',')]
    domains: Vec<String>,
    /// Let it upload from and save to this folder
    #[arg(long)]
    files: bool,
    /// Leave its tabs open for `tabwire call`
    #[arg(long)]
    keep_tabs: bool,
    /// Stop it after this many steps
    #[arg(long, value_name = "COUNT")]
    max_steps: Option<u32>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Whose task it is [default: the agent of this folder]
    #[arg(long, env = "TABWIRE_AGENT", value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    launch: Launch,
}

#[derive(Subcommand)]
pub enum Key {
    /// Store it for the server of the model under [agent]. It is asked for, or read from standard input.
    Set,
    /// Remove the one of that server.
    Remove,
}

/// Only the answer goes to standard output.
pub fn task(home: &Home, run: Run) -> Result<ExitCode> {
    let schema = run.schema.map(|path| {
        let text = read_file(&path)?;
        serde_json::from_str::<Value>(&text).map_err(|cause| {
            let line = text.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
            Error::bad_argument(format!("{} is no JSON: {cause}", path.display()), remedy(line))
        })
    });
    let args = json!({
        "goal": run.goal, "url": run.url, "schema": schema.transpose()?, "mode": run.mode, "domains": run.domains,
        "files": run.files, "keep_tabs": run.keep_tabs, "max_steps": run.max_steps,
    });
    let client = shell_client(run.agent, run.launch.choices(None));
    let link = Link::open(home, &Ask::Follow { client, tool: "run_task".into(), args })?;
    let Answer::Output(output) = link.follow(log)? else { return Err(Link::lost()) };
    let structured = output.structured.unwrap_or_default();
    let report: Report = serde_json::from_value(structured.clone()).map_err(Error::internal)?;
    if run.json {
        say(structured);
    } else {
        log(format!("\n{}", [report.verdict()].into_iter().chain(report.grounds()).collect::<Vec<_>>().join("\n")));
        match &report.answer {
            Some(Value::String(text)) if std::io::stdout().is_terminal() => say(defuse_lines(text)),
            Some(Value::String(text)) => say(text),
            Some(answer) => say(format!("{answer:#}")),
            None => {}
        }
    }
    Ok(match report.status {
        Status::Done => ExitCode::SUCCESS,
        Status::NeedsUser => NEEDS_USER.into(),
        _ => ExitCode::FAILURE,
    })
}

pub fn manage_key(home: &Home, command: Key) -> Result<()> {
    let (settings, runtime) = (Settings::load(home)?, tokio::runtime::Builder::new_current_thread().build());
    let address = runtime.map_err(Error::internal)?.block_on(Address::of(&settings.agent))?;
    let origin = address.origin();
    match command {
        Key::Set => {
            key::store(&address, read_secret(&format!("Key for {origin}"))?.trim())?;
            say(format!("stored the key for {origin}"));
        }
        Key::Remove => key::remove(&address).map(|()| say(format!("removed the key for {origin}")))?,
    }
    Ok(())
}
