//! `tabwire call`: any tool from a shell.

use crate::{
    cli::{Call, Cli},
    manuals,
    terminal::{exit_code, say},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::CommandFactory;
use serde_json::{Map, Value, json};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use tabwire_base::{
    Error, Result,
    files::Folders,
    home::Home,
    link::{Answer, Ask, Client, Link, Output},
    settings::Choices,
    text::quote,
};

pub fn run(home: &Home, call: Call) -> Result<ExitCode> {
    let client = shell_client(call.agent, call.launch.choices(None));
    let Some(tool) = call.tool else {
        let mut command = Cli::command();
        command.build();
        command.find_subcommand_mut("call").map(|call| call.render_help()).into_iter().for_each(say);
        return Ok(ExitCode::SUCCESS);
    };
    if call.help {
        return manuals::show(home, client, Some(&tool), call.json).map(|()| ExitCode::SUCCESS);
    }
    let result = arguments(&call.arguments).and_then(|args| send(home, client, &tool, args.into()));
    crate::control::mention_other_port(home);
    if call.json {
        say(as_mcp_result(&result));
        return Ok(exit_code(result.is_err()));
    }
    let output = result?;
    let is_saved =
        output.text.lines().filter_map(|line| line.strip_prefix("saved ")).any(|path| Path::new(path).is_file());
    for block in output.into_content() {
        let part = block.get("resource").unwrap_or(&block);
        part["text"].as_str().into_iter().for_each(say);
        // A terminal shows no picture and plays no sound.
        if let Some(base64) = part["data"].as_str().or(part["blob"].as_str()).filter(|_| !is_saved) {
            say(format!("saved {}", save(home, part["mimeType"].as_str().unwrap_or_default(), base64)?.display()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Only an image or a sound keeps its ending, since a site names the type.
fn save(home: &Home, kind: &str, base64: &str) -> Result<PathBuf> {
    let name = match kind.split_once('/') {
        Some((kind @ ("image" | "audio"), ending @ ("png" | "jpeg" | "gif" | "webp" | "wav" | "mpeg" | "ogg"))) => {
            format!("{kind}.{}", ending.replace("jpeg", "jpg").replace("mpeg", "mp3"))
        }
        _ => "data.bin".into(),
    };
    Folders::new(home, [], &[]).save(None, &name, &BASE64_STANDARD.decode(base64).map_err(Error::internal)?)
}

pub fn shell_client(agent: Option<String>, choices: Choices) -> Client {
    let name = agent.unwrap_or_else(|| std::env::current_dir().unwrap_or_default().display().to_string());
    Client::here(format!("shell {name}"), format!("shell ({name})"), choices)
}

pub fn send(home: &Home, client: Client, tool: &str, args: Value) -> Result<Output> {
    match Link::open(home, &Ask::Call { client, tool: tool.into(), args })?.answer {
        Answer::Output(output) => Ok(output),
        _ => Err(Link::lost()),
    }
}

/// Values stay text; the tool's schema says which of them to read as JSON.
pub fn arguments(words: &[String]) -> Result<Map<String, Value>> {
    let mut arguments = Map::new();
    for word in words {
        let malformed =
            || Error::bad_argument(format!("{} is not key=value", quote(word, 60)), "write it as in url=example.com");
        let (key, value) = word.split_once('=').ok_or_else(malformed)?;
        if arguments.insert(key.into(), value.into()).is_some() {
            return Err(Error::bad_argument(
                format!("{} is given twice", quote(key, 60)),
                r#"give a list as JSON, as in paths='["a","b"]'"#,
            ));
        }
    }
    Ok(arguments)
}

pub fn as_mcp_result(result: &Result<Output>) -> Value {
    let mut output = result.clone().unwrap_or_else(|error| error.to_string().into());
    let structured = output.structured.take();
    let mut reply = json!({ "content": output.into_content(), "isError": result.is_err() });
    structured.into_iter().for_each(|structured| reply["structuredContent"] = structured);
    if let Err(error) = result {
        reply["_meta"] = error.as_meta().into();
    }
    reply
}
