//! `tabwire run`: a task for the built-in agent, with its steps as they happen. `tabwire key`: its model's key.

use crate::{call::shell_client, cli::Launch, say};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use std::{
    io::{IsTerminal, Write, stderr, stdin},
    path::PathBuf,
    process::ExitCode,
};
use tabwire_agent::{Address, Report, Status, key};
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Answer, Ask, Link},
    settings::Settings,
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
        let text = std::fs::read_to_string(&path).map_err(|cause| Error::file(&path, cause))?;
        serde_json::from_str::<Value>(&text)
            .map_err(|cause| Error::bad_argument(format!("{}: {cause}", path.display()), "give a JSON Schema"))
    });
    let args = json!({
        "goal": run.goal, "url": run.url, "schema": schema.transpose()?, "mode": run.mode, "domains": run.domains,
        "files": run.files, "keep_tabs": run.keep_tabs, "max_steps": run.max_steps,
    });
    let client = shell_client(run.agent, run.launch.choices(None));
    let tell = |line: String| drop(writeln!(stderr(), "{line}"));
    let structured = match Link::open(home, &Ask::Follow { client, tool: "run_task".into(), args })?.follow(tell)? {
        Answer::Output(output) => output.structured.unwrap_or_default(),
        Answer::Failed(error) => return Err(error),
        _ => return Err(Link::lost()),
    };
    let report: Report = serde_json::from_value(structured.clone()).map_err(Error::internal)?;
    if run.json {
        say(structured);
    } else {
        tell(format!("\n{}", [report.verdict()].into_iter().chain(report.grounds()).collect::<Vec<_>>().join("\n")));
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
            let given = match stdin().is_terminal() {
                true => rpassword::prompt_password(format!("Key for {origin}: ")),
                false => std::io::read_to_string(stdin()),
            };
            key::store(&address, given.map_err(Error::internal)?.trim())?;
            say(format!("stored the key for {origin}"));
        }
        Key::Remove => key::remove(&address).map(|()| say(format!("removed the key for {origin}")))?,
    }
    Ok(())
}
