//! The latest calls, and the daemon's log.

use super::{
    Place, View,
    parts::{avatar, card, empty, filter, icon, paged, search, short_path, switch},
};
use maud::{Markup, html};
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    fs::File,
    io::{Read, Seek, SeekFrom},
};
use tabwire_base::{mask::Masker, scene::CallRecord, text::grouped};
use tabwire_engine::Engine;

const CALLS_A_PAGE: usize = 50;
const LOG_BYTES: u64 = 8 << 10;

pub fn matching(engine: &Engine, place: &Place) -> Vec<CallRecord> {
    let is_meant = |call: &&CallRecord| {
        let has_result = match place.get("result") {
            "ok" => call.error.is_none(),
            "failed" => call.error.is_some(),
            _ => true,
        };
        let tab = call.tab.map(|tab| format!("t{tab}")).unwrap_or_default();
        let code = call.error.map(|code| code.to_string()).unwrap_or_default();
        has_result
            && ["", &call.agent].contains(&place.get("agent"))
            && place.finds(&[&call.tool, &call.agent, &call.summary, &tab, &code])
    };
    engine.calls(|calls| calls.iter().filter(is_meant).cloned().collect())
}

fn recording(value: Option<bool>) -> Value {
    json!({ "do": "settings", "change": "set", "key": "dashboard.activity", "value": value })
}

pub(super) fn draw(view: &View) -> Markup {
    let words = "While it is on, tabwire keeps a line on each of the last 500 calls, in memory and with secrets masked. \
                 Switching it off wipes them.";
    let start =
        html! { button.primary type="button" data-act=(recording(Some(true)).to_string()) { "Switch activity on" } };
    html! {
        @if view.settings.dashboard.activity { (timeline(view)) }
        @else { div.card data-key="off" { (empty("activity", "Activity is off", words, start)) } }
        (log(view))
    }
}

fn timeline(view: &View) -> Markup {
    let (engine, place) = (&view.dashboard.engine, view.place);
    let calls = matching(engine, place);
    let agents: BTreeSet<_> = engine.calls(|all| all.iter().map(|call| call.agent.clone()).collect());
    let (shown, pager) = paged(place, &calls, CALLS_A_PAGE);
    let failed = calls.iter().filter(|call| call.error.is_some()).count();
    let tokens = calls.iter().filter(|call| !call.nested).map(|call| call.tokens).sum();
    let export = |ending: &str| {
        html! {
            button.small type="button" data-download={ "activity." (ending) "?" (place.query_with("page", "")) }
                data-name={ "tabwire-activity." (ending) } aria-label={ "Export as " (ending.to_uppercase()) } { (icon("download")) (ending.to_uppercase()) }
        }
    };
    let tools = html! {
        (export("csv")) (export("json"))
        button.small type="button" data-act=(json!({ "do": "clear_activity" }).to_string()) { "Clear" }
    };
    let body = html! {
        @if agents.is_empty() { (empty("activity", "No call yet", "Each call shows here as it ends.", html! {})) }
        @else if shown.is_empty() { (empty("search", "No call matches", "Try other words, or show all calls.", html! {})) }
        @else {
            table.calls {
                thead { tr { @for name in ["Time", "Agent", "Tool", "Tab", "Result", "Took", "Tokens"] { th scope="col" { (name) } } } }
                tbody { @for call in shown { (row(view, call)) } }
            }
            (pager)
        }
    };
    let hint = format!(
        "{} kept · {} failed · about {} tokens returned",
        grouped(calls.len()),
        grouped(failed),
        grouped(tokens)
    );
    html! {
        div.toolbar data-key="filters" {
            form.toolbar.grow data-filter {
                (search(place, "Search calls"))
                (filter(place, "agent", "Whose calls", [("", "All agents")].into_iter().chain(agents.iter().map(|name| (&**name, &**name)))))
                (filter(place, "result", "Which results", [("", "All results"), ("ok", "Succeeded"), ("failed", "Failed")]))
            }
            div.line { span.hint aria-hidden="true" { "Keep activity" } (switch("Keep activity", true, false, recording(None))) }
        }
        (card("Calls", &hint, tools, body))
    }
}

fn row(view: &View, call: &CallRecord) -> Markup {
    let tab = view.scene.tabs.iter().find(|tab| Some(tab.id) == call.tab);
    let took = match call.milliseconds {
        short @ ..1000 => format!("{short} ms"),
        long => format!("{:.1} s", long as f64 / 1000.0),
    };
    html! {
        tr data-key=(call.number) {
            td { time data-at=(call.at) {} }
            td { div.line { (avatar(&call.agent)) bdi.clip { (call.agent) } } }
            td { code.name.clip { @if call.nested { span.hint title="A step of another call" { "↳ " } } (call.tool) } }
            td { @if let Some(tab) = tab { a href={ "#live/" (tab.id) } title=(tab.title) { "t" (tab.id) } } @else if let Some(id) = call.tab { "t" (id) } }
            td {
                div.line {
                    @if let Some(code) = call.error { span.badge.bad { (code) } } @else { span.badge.good { "ok" } }
                    bdi.hint.clip title=(call.summary) { (call.summary) }
                }
            }
            td { (took) }
            td { (grouped(call.tokens)) }
        }
    }
}

fn log(view: &View) -> Markup {
    let path = view.dashboard.engine.home().log_file();
    let mut tail = Vec::new();
    let _ = File::open(&path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES)))?;
        file.take(LOG_BYTES).read_to_end(&mut tail)
    });
    let text = Masker::default().mask(String::from_utf8_lossy(&tail).trim());
    html! {
        details.card data-key="log" {
            summary.card-head { h2.grow { "The daemon's log" } (icon("right")) }
            div.padded.stack {
                pre tabindex="0" { @if text.is_empty() { "Nothing has gone wrong." } @else { (text) } }
                p.hint { code { (short_path(&path)) } }
            }
        }
    }
}
