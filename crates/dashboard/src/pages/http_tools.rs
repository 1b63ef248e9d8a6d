//! The HTTP tools: their list, their editor, adding and trying them, and their secrets.

use super::{
    View,
    parts::{back, card, empty, icon, input, paged, problem, switch, tile},
};
use maud::{Markup, html};
use serde_json::{Value, json};
use tabwire_base::vault::Vault;
use tabwire_sites::http::folder::{Folder, Found};
use tabwire_tools::schema;

const TOOLS_A_PAGE: usize = 50;
const EXAMPLE: &str = r#"site = "shop.example"

[tools.find_orders]
description = "Find orders by the customer's name."
url = "/api/orders?customer={{name}}"
"#;

fn action(change: &str, mut more: Value) -> Value {
    (more["do"], more["change"]) = ("http".into(), change.into());
    more
}

fn power(found: &Found) -> Markup {
    switch(&found.name, found.is_enabled, false, action("switch", json!({ "name": found.name })))
}

pub fn list(view: &View) -> Markup {
    let home = view.dashboard.engine.home();
    let (survey, groups) = (view.dashboard.memo.http_tools(home), Folder::of(home).groups());
    let (shown, pager) = paged(view.place, &survey.tools, TOOLS_A_PAGE);
    let tools = html! {
        @if !survey.tools.is_empty() {
            button type="button" data-download="tools.json" data-name="tabwire-tools.json" { (icon("download")) "Export" }
        }
        a.button.primary href="#add" { (icon("plus")) "Add or import" }
    };
    let body = html! {
        @if !survey.problems.is_empty() { div.padded.stack { @for error in &survey.problems { (problem(error)) } } }
        @if groups.is_empty() {
            (empty("bolt", "No HTTP tool yet", "Paste a cURL command from your browser's network panel to make one.", html! {}))
        }
        ul.rows {
            @for found in shown {
                li.row.off[!found.is_enabled] data-key=(found.name) {
                    (tile("bolt"))
                    div.grow { a.name href={ "#http/" (found.name) } { (found.name) } p.hint.clip { (found.summary()) } }
                    (power(found))
                }
            }
        }
        (pager)
        @if !groups.is_empty() {
            div.card-foot { span.hint { "Edit a file:" } @for group in &groups { a.chip href={ "#file/" (group) } { (group) ".toml" } } }
        }
    };
    card("HTTP tools", "Requests to a site's API that agents send with your session, without seeing it.", tools, body)
}

pub fn secrets(view: &View) -> Markup {
    let names = Vault::of(view.dashboard.engine.home()).names();
    let body = html! {
        @if let Err(error) = &names { div.padded { (problem(error)) } }
        ul.rows {
            @for (site, name) in names.iter().flatten() {
                li.row data-key={ (site) " " (name) } {
                    (tile("key"))
                    div.grow { code.name { (name) } p.hint.clip { "Only for " (site) } }
                    button.danger type="button" aria-label={ "Delete " (name) } data-confirm={ "Delete the secret " (name) "?" }
                        data-detail="Tools that use it fail until you store it again."
                        data-act=(action("remove_secret", json!({ "site": site, "name": name })).to_string()) { "Delete" }
                }
            }
        }
        form.card-foot data-act=(action("set_secret", json!({})).to_string()) data-clear {
            input.grow type="text" name="site" placeholder="Site" aria-label="Site" required autocomplete="off";
            input.grow type="text" name="name" placeholder="Name" aria-label="Secret's name" required autocomplete="off";
            input.grow type="password" name="value" placeholder="Value" aria-label="Value" required autocomplete="new-password";
            button { "Store" }
        }
    };
    card("Secrets", "Values for `{{secret:NAME}}`. They are never shown again, nor exported.", html! {}, body)
}

/// A file that exists has a `group`.
fn editor(view: &View, group: Option<&str>) -> Markup {
    let source = group.map(|group| Folder::of(view.dashboard.engine.home()).source(group)).transpose();
    let text = match source {
        Ok(text) => text,
        Err(error) => return problem(&error),
    };
    let body = html! {
        form.padded.stack data-act=(action("rewrite", json!({ "group": group, "before": "" })).to_string()) {
            @if group.is_none() { (input("Group, which starts each tool's name", "group", "shop", true)) }
            textarea.source name="text" rows=(if group.is_some() { 16 } else { 7 }) aria-label="The file's text" spellcheck="false"
                data-source[group.is_some()] { "\n" (text.as_deref().unwrap_or(EXAMPLE)) }
            output {}
            div.buttons { button.primary { "Save" } button type="reset" { "Revert" } }
        }
    };
    let title = group.map_or_else(|| "By hand".into(), |group| format!("{group}.toml"));
    card(&title, "It is checked before it is saved, and counts at once.", html! {}, body)
}

fn missing() -> Markup {
    let way = html! { a.button href="#sites" { "See all" } };
    html! { div.card { (empty("bolt", "There is no such tool", "It has been renamed or deleted, or its file has a mistake.", way)) } }
}

pub fn draw_file(view: &View) -> Markup {
    let groups = Folder::of(view.dashboard.engine.home()).groups();
    let Some(group) = groups.iter().find(|group| **group == view.place.detail) else { return missing() };
    html! { (back("sites", "Sites")) div data-key=(group) { (editor(view, Some(group))) } }
}

pub fn draw_tool(view: &View) -> Markup {
    let survey = view.dashboard.memo.http_tools(view.dashboard.engine.home());
    let Some(found) = survey.tools.iter().find(|found| found.name == view.place.detail) else { return missing() };
    let name = &found.name;
    let about = html! {
        div.padded { code.field { (found.summary()) } }
        form.card-foot data-act=(action("duplicate", json!({ "name": name })).to_string()) {
            input.grow type="text" name="copy" placeholder="Name of a copy" aria-label="Name of a copy" required autocomplete="off";
            button { "Duplicate" }
            button type="button" data-download={ "tools.json?name=" (name) } data-name={ (name) ".json" } { "Export" }
            button.danger type="button" data-confirm={ "Delete " (name) "?" } data-detail="It is taken out of its file for good."
                data-act=(action("remove", json!({ "name": name })).to_string()) { "Delete" }
        }
    };
    let trial = html! {
        form.padded.stack data-act=(action("test", json!({ "name": name })).to_string()) {
            @for parameter in schema::parameters(found.input_schema()) {
                @let example = if parameter.description.is_empty() { &parameter.kind } else { parameter.description };
                (input(parameter.name, &format!("args.{}", parameter.name), example, parameter.is_required))
            }
            div.buttons { button.primary { (icon("play")) "Run" } }
            output {}
        }
    };
    html! {
        (back("sites", "Sites"))
        div.columns.even data-key=(name) {
            div.stack {
                (card(name, found.description(), power(found), about))
                (card("Test run", "This sends the real request, and shows it with its secrets masked.", html! {}, trial))
            }
            (editor(view, Some(&found.group)))
        }
    }
}

pub fn draw_new(view: &View) -> Markup {
    let from_curl = html! {
        form.padded.stack data-act=(action("add", json!({})).to_string()) {
            label.labelled {
                span { "Command" }
                textarea.source name="command" rows="8" required spellcheck="false" placeholder="curl 'https://shop.example/api/orders?customer=Ada' -H …" {}
            }
            (input("Name", "name", "find_orders", true))
            (input("What it does, for agents", "description", "Find orders by the customer's name.", false))
            (input("Fields that become parameters", "params", "customer, limit", false))
            label.tick { input type="checkbox" name="direct"; "Send it without a browser, and store its cookies as a secret" }
            output {}
            div.buttons { button.primary { "Add the tool" } }
        }
    };
    let import = html! {
        form.padded.stack data-act=(action("import", json!({})).to_string()) {
            input type="file" name="text" accept=".json,application/json" aria-label="The export" required;
            label.tick { input type="checkbox" name="overwrite"; "Replace tools that have the same names" }
            output {}
            div.buttons { button.primary { "Import" } }
        }
    };
    html! {
        (back("sites", "Sites"))
        div.columns.even {
            (card("From a cURL command", "Choose Copy as cURL in the network panel. Its credentials become placeholders.", html! {}, from_curl))
            div.stack { (card("From an export", "If any of its tools cannot be added, none is.", html! {}, import)) (editor(view, None)) }
        }
    }
}
