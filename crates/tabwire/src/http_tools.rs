//! `tabwire http`: the user's HTTP tools.

use crate::{
    call,
    cli::{Call, Launch},
    terminal::{exit_code, read_input, say, say_all},
};
use clap::{Args, Subcommand};
use serde_json::json;
use std::{
    io::{IsTerminal, stdin},
    path::{Path, PathBuf},
    process::ExitCode,
};
use tabwire_base::{Error, Result, home::Home, written::read_file};
use tabwire_desktop::doctor::{Finding, Verdict};
use tabwire_sites::http::{
    EXPLAIN,
    adding::{self, FromCurl},
    folder::{Export, Folder, Found, Survey},
};

#[derive(Subcommand)]
pub enum Command {
    /// List the tools, and what is wrong with any. Exits 1 if something is.
    List {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Make a tool of a cURL command, such as one copied from a browser's network panel.
    Add(Add),
    /// Run a tool, and show its request with the secrets masked.
    Test {
        tool: String,
        #[arg(value_name = "KEY=VALUE")]
        arguments: Vec<String>,
        /// Use this agent's tabs [default: the agent of this folder]
        #[arg(long, env = "TABWIRE_AGENT", value_name = "NAME")]
        agent: Option<String>,
        #[command(flatten)]
        launch: Launch,
    },
    /// Print tools or groups as JSON, without their secrets' values [default: all]
    Export { names: Vec<String> },
    /// Add the tools of an export, or only those named. If any cannot be added, none is.
    Import {
        /// - is standard input
        file: PathBuf,
        names: Vec<String>,
        /// Replace tools that have the same names
        #[arg(long)]
        overwrite: bool,
        /// Send them all from the daemon, as where there is no browser
        #[arg(long)]
        direct: bool,
    },
    /// Switch a tool or a group on.
    Enable { name: String },
    /// Switch a tool or a group off.
    Disable { name: String },
    /// Delete a tool, or a group's file.
    Remove { name: String },
    /// Copy a tool within its group.
    Duplicate { name: String, copy: String },
}

#[derive(Args)]
pub struct Add {
    /// Such as create_issue
    name: String,
    /// The file with the command [default: standard input]
    file: Option<PathBuf>,
    /// The start of the tool's name, and the name of its file [default: from the site's]
    #[arg(long)]
    group: Option<String>,
    /// What the tool does, for agents
    #[arg(long, default_value = "", hide_default_value = true)]
    description: String,
    /// Make a parameter of the field NAME, or of the field or part of the path that is VALUE
    #[arg(long = "param", value_name = "NAME[=VALUE]")]
    params: Vec<String>,
    /// A JSON path that cuts the answer down
    #[arg(long, value_name = "PATH")]
    select: Option<String>,
    /// Send it from the daemon and not from a tab, and store the command's cookies as a secret
    #[arg(long)]
    direct: bool,
}

pub fn run(home: &Home, command: Command) -> Result<ExitCode> {
    let folder = Folder::of(home);
    match command {
        Command::List { json } => return Ok(list(&folder, json)),
        Command::Add(arguments) => add(home, arguments)?,
        Command::Test { tool, mut arguments, agent, launch } => {
            let Survey { tools, problems } = folder.survey();
            if !tools.iter().any(|found| found.name == tool && found.is_enabled) {
                problems.iter().for_each(|problem| eprintln!("{problem}"));
                return Err(Error::bad_argument(
                    format!("{tool} is no HTTP tool that is on"),
                    "see `tabwire http list`",
                ));
            }
            arguments.push(format!("{EXPLAIN}=true"));
            return call::run(home, Call { tool: Some(tool), arguments, json: false, agent, launch, help: false });
        }
        Command::Export { names } => say(format!("{:#}", json!(folder.export(&names)?))),
        Command::Import { file, names, overwrite, direct } => {
            let imported = folder.import(Export::parse(&read(&file)?)?.select(&names)?, overwrite, direct)?;
            imported.iter().for_each(|found| say(format!("imported {}", line(found))));
        }
        Command::Enable { name } => folder.switch(&name, true).map(|()| say(format!("{name} is on")))?,
        Command::Disable { name } => folder.switch(&name, false).map(|()| say(format!("{name} is off")))?,
        Command::Remove { name } => folder.remove(&name).map(|()| say(format!("removed {name}")))?,
        Command::Duplicate { name, copy } => say(format!("added {}", folder.duplicate(&name, &copy)?)),
    }
    Ok(ExitCode::SUCCESS)
}

/// For the doctor.
pub fn findings(home: &Home) -> Vec<Finding> {
    let problems = Folder::of(home).survey().problems.into_iter();
    problems.map(|problem| Verdict::warning(problem.what, problem.next).on("HTTP tools")).collect()
}

fn read(file: &Path) -> Result<String> {
    if file != "-" {
        return read_file(file);
    }
    if stdin().is_terminal() {
        eprintln!("Paste it, then press {} on a new line.", if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" });
    }
    read_input()
}

fn line(found: &Found) -> String {
    format!("{}{}  {}", found.name, if found.is_enabled { "" } else { " (off)" }, found.summary())
}

fn list(folder: &Folder, as_json: bool) -> ExitCode {
    let Survey { tools, problems } = folder.survey();
    if as_json {
        let describe =
            |found: &Found| json!({ "name": found.name, "enabled": found.is_enabled, "request": found.summary() });
        say(json!({ "tools": tools.iter().map(describe).collect::<Vec<_>>(), "problems": problems }));
    } else {
        say_all(tools.iter().map(line).collect(), &format!("there is no tool in {}", folder.0.display()));
        problems.iter().for_each(|problem| eprintln!("{problem}"));
    }
    exit_code(!problems.is_empty())
}

fn add(home: &Home, Add { name, file, group, description, params, select, direct }: Add) -> Result<()> {
    let command = read(file.as_deref().unwrap_or(Path::new("-")))?;
    let added = adding::add(home, FromCurl { command, name, group, description, params, select, is_direct: direct })?;
    added.secrets.iter().for_each(|name| say(format!("stored the secret {name} for {}", added.site)));
    added.tools.iter().for_each(|found| say(format!("added {}\nin {}", line(found), added.file.display())));
    Ok(())
}
