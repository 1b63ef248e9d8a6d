//! Completing commands, tools and their parameters in a shell. The shell asks this program at each Tab.

use crate::{call::shell_client, cli::Cli, manuals};
use clap::CommandFactory;
use clap_complete::{CompleteEnv, CompletionCandidate, env::Shells};
use std::ffi::OsStr;
use tabwire_base::{Error, Result, home::Home, link::Manual, settings::Choices};
use tabwire_tools::schema;

const VARIABLE: &str = "TABWIRE_COMPLETE";
pub const SHELLS: [&str; 5] = ["bash", "zsh", "fish", "powershell", "elvish"];

/// Ends the process if a shell started it to complete a word.
pub fn answer_shell() {
    CompleteEnv::with_factory(Cli::command).var(VARIABLE).complete();
}

pub fn print(shell: &str) -> Result<()> {
    let shells = Shells::builtins();
    let shell = shells.completer(shell).ok_or_else(|| Error::internal("a shell has no completer"))?;
    shell.write_registration(VARIABLE, "tabwire", "tabwire", "tabwire", &mut std::io::stdout()).map_err(Error::internal)
}

fn manuals() -> Vec<Manual> {
    Home::locate().and_then(|home| manuals::all(&home, shell_client(None, Choices::default()))).unwrap_or_default()
}

pub fn tools(typed: &OsStr) -> Vec<CompletionCandidate> {
    let typed = typed.to_string_lossy();
    let offer = |manual: &Manual| {
        let name = [Some(&*manual.name), manual.name.strip_prefix("browser_")]
            .into_iter()
            .flatten()
            .find(|name| name.starts_with(&*typed))?;
        Some(CompletionCandidate::new(name).help(Some(manuals::summary(manual).to_owned().into())))
    };
    manuals().iter().filter_map(offer).collect()
}

/// `key=`, or `key=value` where the values are few.
pub fn arguments(typed: &OsStr) -> Vec<CompletionCandidate> {
    let (typed, manuals) = (typed.to_string_lossy(), manuals());
    let line: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let named = |word: &String| manuals.iter().find(|manual| tabwire_tools::is_name_of(word, &manual.name));
    let Some(manual) = line.iter().find_map(named) else { return Vec::new() };
    // Bash makes a word of each `=`, and replaces only what follows it.
    let behind = match &line[..] {
        [.., key, sign, _] if sign == "=" => format!("{key}="),
        [.., before, key, _] if before != "=" && manual.input_schema["properties"].get(key).is_some() => {
            format!("{key}=")
        }
        _ => String::new(),
    };
    let typed = format!("{behind}{typed}");
    let words = schema::parameters(&manual.input_schema).flat_map(|parameter| {
        let values = if typed.contains('=') { parameter.values } else { vec![""] };
        values.into_iter().map(move |value| format!("{}={value}", parameter.name))
    });
    // A site chooses its own parameters' names, and a shell inserts a word as it is.
    let is_plain = |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "_-=.".contains(c));
    let words = words.filter(|word| word.starts_with(&typed)).filter(is_plain);
    words.map(|word| CompletionCandidate::new(&word[behind.len()..])).collect()
}
