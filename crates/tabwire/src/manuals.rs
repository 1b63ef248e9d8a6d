//! What a shell is told of the tools: their list, each one's help, and the skill file.

use crate::say;
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    link::{Answer, Ask, Client, Link, Manual},
    text::{clip, quote},
};
use tabwire_sites::http::folder::Folder;
use tabwire_tools::schema;

pub const SKILL: &str = include_str!("skill.md");
const SUMMARY_CHARS: usize = 110;

/// With those of sites if a daemon runs. One is started only if the user has HTTP tools.
pub fn all(home: &Home, client: Client) -> Result<Vec<Manual>> {
    let ask = Ask::Tools(client);
    let link = if Folder::of(home).exists() { Some(Link::open(home, &ask)?) } else { Link::to_running(home, &ask)? };
    match link.map(|link| link.answer) {
        Some(Answer::Tools(manuals)) => Ok(manuals),
        _ => Ok(crate::tools::all().iter().map(|tool| tool.manual()).collect()),
    }
}

/// Lists the tools, or gives one tool's help.
pub fn show(home: &Home, client: Client, name: Option<&str>, as_json: bool) -> Result<()> {
    let manuals = all(home, client)?;
    let Some(name) = name else {
        say(if as_json { serde_json::json!(manuals).to_string() } else { list(&manuals) });
        return Ok(());
    };
    let unknown =
        || Error::new(Code::UnknownTool, format!("there is no tool {}", quote(name, 64)), "see `tabwire tools`");
    let manual = manuals.iter().find(|manual| tabwire_tools::is_name_of(name, &manual.name)).ok_or_else(unknown)?;
    say(if as_json { serde_json::json!(manual).to_string() } else { help(manual) });
    Ok(())
}

pub fn summary(manual: &Manual) -> &str {
    manual.description.split(". ").next().unwrap_or_default().trim_end_matches('.')
}

fn list(manuals: &[Manual]) -> String {
    let rows = manuals.iter().map(|manual| (manual.name.clone(), clip(summary(manual), SUMMARY_CHARS).into_owned()));
    format!(
        "{}\n\n`tabwire call TOOL --help` tells more. browser_ may be left out of a name.",
        columns(rows.collect(), "")
    )
}

fn help(Manual { name, description, input_schema, .. }: &Manual) -> String {
    let needed = schema::parameters(input_schema).filter(|parameter| parameter.is_required);
    let needed: String = needed.map(|parameter| format!(" {}=…", parameter.name)).collect();
    let row = |parameter: schema::Parameter| {
        let json = if parameter.kind.starts_with(['[', '{']) || parameter.kind == "object" { ", as JSON" } else { "" };
        let meaning = Some(parameter.description)
            .filter(|text| !text.is_empty())
            .unwrap_or(schema::usual_meaning(parameter.name));
        (parameter.name.to_owned(), format!("({}{json}) {meaning}", parameter.kind))
    };
    let rows = columns(schema::parameters(input_schema).map(row).collect(), "  ");
    format!("{description}\n\nUsage: tabwire call {name}{needed} [KEY=VALUE…]\n\n{rows}")
}

fn columns(rows: Vec<(String, String)>, indent: &str) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    rows.iter()
        .map(|(name, text)| format!("{indent}{name:width$}  {text}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}
