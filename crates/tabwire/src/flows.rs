//! `tabwire flow`: saving, running and looking after flows.

use crate::{
    call,
    cli::{Call, Launch},
    terminal::{confirm, exit_code, say},
};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use std::{path::Path, process::ExitCode};
use tabwire_base::{Error, Result, home::Home};
use tabwire_flows::{Approvals, Flow, Folder, describe_all, export};

#[derive(Subcommand)]
pub enum Command {
    /// List the flows, and what is wrong with any. Exits 1 if something is.
    List,
    /// Print the steps of a flow, or of a .toml file.
    Show { name: String },
    /// Number the actions that can be saved.
    Recent {
        #[command(flatten)]
        caller: Caller,
    },
    /// Save what `tabwire call` or `tabwire run` has just done.
    Save {
        name: String,
        /// Make the parameter NAME of the recorded VALUE
        #[arg(value_name = "NAME=VALUE")]
        params: Vec<String>,
        /// The first action [default: the first since the last save or run]
        #[arg(long, value_name = "NUMBER")]
        from: Option<String>,
        /// The last action [default: the latest]
        #[arg(long, value_name = "NUMBER")]
        to: Option<String>,
        /// What the flow does
        #[arg(long)]
        description: Option<String>,
        /// A text that must show at the end
        #[arg(long, value_name = "TEXT")]
        expect: Option<String>,
        /// Take the place of a flow with this name
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        caller: Caller,
    },
    /// Replay a flow. Exits 1 if a step fails.
    Run {
        name: String,
        #[arg(value_name = "NAME=VALUE")]
        params: Vec<String>,
        /// A step's number, or a checkpoint
        #[arg(long, value_name = "STEP")]
        from: Option<String>,
        /// The last step to run, or a checkpoint
        #[arg(long, value_name = "STEP")]
        to: Option<String>,
        /// Go on after a step that fails
        #[arg(long)]
        keep_going: bool,
        /// Let the model choose for a target that is not found
        #[arg(long)]
        repair: bool,
        /// How long each target may take to come [default: 5]
        #[arg(long)]
        seconds: Option<f64>,
        /// The tab to run in, such as t2 [default: the agent's tab]
        #[arg(long)]
        tab: Option<String>,
        #[command(flatten)]
        caller: Caller,
    },
    /// Print the path of a flow's file, for your editor.
    Path { name: String },
    /// Print a flow, or a .toml file, as a Playwright test.
    Export { name: String },
    /// Make a flow, as it is now, a tool of its own.
    Approve { name: String },
    /// Take that tool away.
    Revoke { name: String },
    /// Delete a flow.
    Remove { name: String },
}

#[derive(Args)]
pub struct Caller {
    /// Print the result as MCP JSON
    #[arg(long)]
    json: bool,
    /// Use this agent's actions and tabs [default: the agent of this folder]
    #[arg(long, env = "TABWIRE_AGENT", value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    launch: Launch,
}

pub fn run(home: &Home, command: Command) -> Result<ExitCode> {
    let (folder, approvals) = (Folder::of(home), Approvals::of(home));
    match command {
        Command::List => {
            let (lines, are_sound) = describe_all(home)?;
            say(lines);
            return Ok(exit_code(!are_sound));
        }
        Command::Show { name } => load(&folder, &name).map(|(name, flow)| say(flow.listing(&name)))?,
        Command::Recent { caller } => return caller.call(home, json!({ "action": "recent" })),
        Command::Save { name, params, from, to, description, expect, replace, caller } => {
            let params = call::arguments(&params)?;
            return caller.call(
                home,
                json!({
                    "action": "save", "name": name, "params": params, "from": from, "to": to,
                    "description": description, "expect": expect, "replace": replace,
                }),
            );
        }
        Command::Run { name, params, from, to, keep_going, repair, seconds, tab, caller } => {
            let params = call::arguments(&params)?;
            return caller.call(
                home,
                json!({
                    "action": "run", "name": name, "params": params, "from": from, "to": to,
                    "keep_going": keep_going, "repair": repair, "seconds": seconds, "tab": tab,
                }),
            );
        }
        Command::Path { name } => say(folder.file(&name)?.display()),
        Command::Export { name } => say(load(&folder, &name).and_then(|(name, flow)| export(&name, &flow))?.trim_end()),
        Command::Approve { name } => {
            let flow = folder.load(&name)?;
            confirm(home, &format!("{}\nMake this the tool flow_{name}?", flow.details().join("\n")))?;
            approvals.grant(&name, &flow).map(|()| say(format!("{name} is the tool flow_{name}")))?;
        }
        Command::Revoke { name } => match approvals.revoke(&name)? {
            true => say(format!("{name} is no tool now")),
            false => return Err(Error::bad_argument("no such flow is approved", "see `tabwire flow list`")),
        },
        Command::Remove { name } => {
            let copy = folder.remove(&name)?;
            approvals.revoke(&name).map(|_| say(format!("removed {name}; a copy stays as {}", copy.display())))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn load(folder: &Folder, given: &str) -> Result<(String, Flow)> {
    match Path::new(given).file_stem().filter(|_| given.to_lowercase().ends_with(".toml")) {
        Some(name) => Ok((name.to_string_lossy().into(), Folder::load_file(Path::new(given))?)),
        None => Ok((given.into(), folder.load(given)?)),
    }
}

impl Caller {
    fn call(self, home: &Home, args: Value) -> Result<ExitCode> {
        let given = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let word = |(key, value): (&String, &Value)| {
            format!("{key}={}", value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        let Self { json, agent, launch } = self;
        call::run(
            home,
            Call {
                tool: Some("browser_flow".into()),
                arguments: given.map(word).collect(),
                json,
                agent,
                launch,
                help: false,
            },
        )
    }
}
