//! `tabwire reference`: the pages of the manual that come from the code.

use crate::{cli::Cli, tools};
use clap::{Arg, Command, CommandFactory, ValueEnum};
use serde_json::{Map, Value};
use tabwire_base::settings::Settings;

const COMMANDS_PAGE: &str = include_str!("reference.md");

#[derive(Clone, Copy, ValueEnum)]
pub enum Page {
    Tools,
    Commands,
}

impl Page {
    pub fn text(self) -> String {
        match self {
            Self::Tools => tabwire_tools::reference(&tools::all()),
            Self::Commands => COMMANDS_PAGE
                .replace("{commands}\n", &shown(&Cli::command()).map(command_section).collect::<String>())
                .replace("{settings}\n", &settings_tables("", &Settings::schema())),
        }
    }
}

fn shown(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|command| !command.is_hide_set())
}

fn command_section(command: &Command) -> String {
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let about = one_line(&about);
    let mut section = format!("### tabwire {}\n\n{}.\n\n", command.get_name(), about.trim_end_matches('.'));
    let rows = command_rows("", command);
    if !rows.is_empty() {
        section += &format!("| With | Meaning |\n|---|---|\n{rows}\n");
    }
    section
}

/// A row for each argument and each subcommand, whose own flags follow it.
fn command_rows(path: &str, command: &Command) -> String {
    let is_own_row = |argument: &&Arg| !argument.is_hide_set() && (path.is_empty() || !argument.is_positional());
    let own_row = |argument: &Arg| row(&[&format!("`{path}{}`", spelling(argument)), &meaning(argument)]);
    let mut rows: String = command.get_arguments().filter(is_own_row).map(own_row).collect();
    for inner in shown(command) {
        let path = format!("{path}{} ", inner.get_name());
        let usage = path.clone() + &inner.get_positionals().map(spelling).collect::<Vec<_>>().join(" ");
        let explained =
            inner.get_positionals().filter_map(|one| Some(format!(". `{}`: {}", spelling(one), one.get_help()?)));
        let about = inner.get_about().map(ToString::to_string).unwrap_or_default() + &explained.collect::<String>();
        rows += &row(&[&format!("`{}`", usage.trim_end()), &about]);
        rows += &command_rows(&path, inner);
    }
    rows
}

fn spelling(argument: &Arg) -> String {
    let value = argument.get_value_names().and_then(<[_]>::first).map(ToString::to_string).unwrap_or_default();
    match argument.get_long() {
        Some(flag) if !argument.get_action().takes_values() => format!("--{flag}"),
        Some(flag) if argument.is_require_equals_set() => format!("--{flag}={value}"),
        Some(flag) => format!("--{flag} {value}"),
        None if argument.is_required_set() => value,
        None => format!("[{value}]"),
    }
}

fn meaning(argument: &Arg) -> String {
    let has_choices = argument.get_action().takes_values() && !argument.is_hide_possible_values_set();
    let choices = argument.get_possible_values().into_iter().filter(|_| has_choices);
    let choices: Vec<_> = choices.map(|choice| format!("`{}`", choice.get_name())).collect();
    let parts = [
        argument.get_help().map(ToString::to_string),
        (!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))),
        argument.get_env().map(|variable| format!("Also `{}`", variable.display())),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(". ")
}

/// The keys of one table of `config.toml`, and then each table within it.
fn settings_tables(path: &str, schema: &Value) -> String {
    let (mut rows, mut tables) = (String::new(), String::new());
    for (key, setting) in keys_of(schema).into_iter().flatten() {
        let meaning = one_line(setting["description"].as_str().unwrap_or_default());
        let named = &setting["additionalProperties"];
        let (name, table) =
            if keys_of(named).is_some() { (format!("{key}.NAME"), named) } else { (key.clone(), setting) };
        if keys_of(table).is_some() {
            tables +=
                &format!("### [{path}{name}]\n\n{meaning}\n\n{}", settings_tables(&format!("{path}{name}."), table));
            continue;
        }
        let default = match &setting["default"] {
            Value::Null => String::new(),
            value => format!("`{value}`"),
        };
        rows += &row(&[&format!("`{key}`"), &default, &meaning]);
    }
    format!("| Key | Default | Meaning |\n|---|---|---|\n{rows}\n{tables}")
}

fn keys_of(schema: &Value) -> Option<&Map<String, Value>> {
    schema["properties"].as_object()
}

fn row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
