//! The catalogue of tools, with their switches.

use super::{
    View,
    parts::{card, empty, filter, search, switch},
};
use maud::{Markup, html};
use serde_json::{Value, json};
use std::sync::Arc;
use tabwire_base::{settings::ToolSet, text::grouped};
use tabwire_tools::{Effect, Tool, is_name_of};

/// A search narrows a longer group.
const MOST_OF_GROUP: usize = 100;

struct Row<'a> {
    tool: &'a Tool,
    is_on: bool,
    /// The browser in whose extension it is off.
    off_in: Option<&'a str>,
}

pub fn draw(view: &View) -> Markup {
    let (place, registry) = (view.place, &view.dashboard.registry);
    let (own, of_sites) = (registry.own_tools(), registry.site_tools());
    let in_extensions = view.dashboard.engine.switched_off_in_browsers();
    let rows = |tools, is_meant: &dyn Fn(&Tool) -> bool| -> Vec<Row> {
        let tools: &[Arc<Tool>] = tools;
        let rows = tools.iter().filter(|tool| is_meant(tool)).map(|tool| {
            let names_it = |given: &String| is_name_of(given, &tool.name);
            let off_in = in_extensions.iter().find(|(_, off)| off.iter().any(names_it)).map(|(name, _)| &**name);
            Row { tool, off_in, is_on: off_in.is_none() && !view.settings.policy.disabled_tools.iter().any(names_it) }
        });
        rows.collect()
    };
    let is_browser = |tool: &Tool| tool.set() == ToolSet::Browser;
    let mut groups = [
        ("Browser", "In every agent's list.", rows(own, &|tool| is_browser(tool) && tool.is_listed())),
        (
            "On demand",
            "Agents reach these through `find_tools`, so they cost nothing until then.",
            rows(own, &|tool| is_browser(tool) && !tool.is_listed()),
        ),
        ("Developer tools", "Listed with `--tools devtools`.", rows(own, &|tool| tool.set() == ToolSet::Devtools)),
        ("Built-in agent", "Listed with `--tools agent`.", rows(own, &|tool| tool.set() == ToolSet::Agent)),
        ("From sites", "Those of connected apps, and your HTTP tools.", rows(&of_sites, &|_| true)),
    ];
    let all = || groups.iter().flat_map(|(.., rows)| rows);
    let listed = groups[0].2.iter().filter(|row| row.is_on);
    let (cost, on, count) =
        (listed.map(|row| row.tool.tokens()).sum(), all().filter(|row| row.is_on).count(), all().count());
    for (.., rows) in &mut groups {
        rows.retain(|row| {
            let is_shown = match place.get("show") {
                "on" => row.is_on,
                "off" => !row.is_on,
                "changes" => row.tool.effect == Effect::Changes,
                _ => true,
            };
            is_shown && place.finds(&[&row.tool.name, &row.tool.description])
        });
    }
    let shows = [("", "All tools"), ("on", "Switched on"), ("off", "Switched off"), ("changes", "Can change things")];
    html! {
        form.toolbar data-filter {
            (search(place, "Search tools"))
            (filter(place, "show", "Which tools", shows))
            p.hint.end { (on) " of " (count) " on · the Browser group costs about " b { (grouped(cost)) } " tokens" }
        }
        @for (name, hint, rows) in groups.iter().filter(|(.., rows)| !rows.is_empty()) { (group(name, hint, rows)) }
        @if groups.iter().all(|(.., rows)| rows.is_empty()) {
            div.card { (empty("search", "No tool matches", "Try other words, or show all tools.", html! {})) }
        }
    }
}

fn switching(rows: &[Row], value: Option<bool>) -> Value {
    let names: Vec<_> = rows.iter().map(|row| &row.tool.name).collect();
    json!({ "do": "settings", "change": "switch_tools", "names": names, "value": value })
}

fn group(name: &str, hint: &str, rows: &[Row]) -> Markup {
    let all = |words: &str, value| {
        html! { button.small type="button" aria-label={ (words) " in " (name) } data-act=(switching(rows, Some(value)).to_string()) { (words) } }
    };
    let list = html! {
        ul.rows {
            @for row @ Row { tool, is_on, off_in } in rows.iter().take(MOST_OF_GROUP) {
                li.row.off[!is_on] data-key=(tool.name) {
                    div.grow {
                        p.line.wrap {
                            code.name { (tool.name) }
                            @if tool.effect == Effect::Reads { span.badge { "Only reads" } }
                            @if let Some(browser) = off_in { span.badge.warn { "Off in the extension of " (browser) } }
                        }
                        p.hint { bdi { (tool.description) } }
                    }
                    span.cost.hint { "≈ " (grouped(tool.tokens())) " tokens" }
                    (switch(&tool.name, *is_on, off_in.is_some(), switching(std::slice::from_ref(row), None)))
                }
            }
            @if rows.len() > MOST_OF_GROUP { li.row.hint { "Search to see the other " (rows.len() - MOST_OF_GROUP) "." } }
        }
    };
    card(name, hint, html! { (all("All on", true)) (all("All off", false)) }, list)
}
