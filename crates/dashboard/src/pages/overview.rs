//! What is connected, and how to connect the rest.

use super::{
    View,
    parts::{avatar, card, empty, icon, order, paged, short_path, tile, title, with_code},
};
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{
    link::PairedStatus,
    orders::Order,
    scene::AgentView,
    text::{counted, grouped},
    tokens::DEFAULT_NAME,
};
use tabwire_desktop::Snippet;

const AGENTS_A_PAGE: usize = 25;
const TABS_OF_AN_AGENT: usize = 3;

pub fn draw(view: &View) -> Markup {
    let (scene, snippets) = (&view.scene, view.dashboard.memo.snippets(view.dashboard.engine.home()));
    let apps: usize = view.dashboard.registry.sites.apps.status().iter().map(|origin| origin.pages.len()).sum();
    let browsers = scene.launched.len() + scene.paired.iter().filter(|browser| browser.connected).count();
    let counts = [
        ("Agent", "agent", "graph", scene.agents.len()),
        ("Browser", "browser", "graph", browsers),
        ("Tab", "tabs", "tabs", scene.tabs.len()),
        ("App", "app", "sites", apps),
    ];
    html! {
        div.counts {
            @for (label, picture, place, count) in counts {
                a.card href={ "#" (place) } { (tile(picture)) span { b { (grouped(count)) } " " span.hint { (label) @if count != 1 { "s" } } } }
            }
        }
        div.columns {
            div.stack { (agents(view)) (self::browsers(view)) }
            div.stack { (checklist(view, &snippets)) (connecting(view, &snippets)) }
        }
    }
}

fn agents(view: &View) -> Markup {
    let (shown, pager) = paged(view.place, &view.scene.agents, AGENTS_A_PAGE);
    let body = html! {
        @if shown.is_empty() {
            (empty("agent", "No agent is connected", "Start a client that has tabwire, or watch one work with `tabwire demo`.", html! {}))
        } @else {
            ul.rows { @for agent in shown { (agent_row(view, agent)) } }
            (pager)
        }
    };
    card("Agents", "", html! {}, body)
}

fn agent_row(view: &View, agent: &AgentView) -> Markup {
    let tabs: Vec<_> = view.scene.tabs.iter().filter(|tab| tab.holder.as_ref() == Some(&agent.id)).collect();
    let tool = agent.doing.as_ref().or(agent.did.as_ref().map(|(tool, _)| tool));
    let source = agent
        .token
        .as_ref()
        .map(|token| format!("By URL, with the token {token}"))
        .or_else(|| agent.folder.as_ref().map(|folder| short_path(folder.as_ref())));
    let id = || agent.id.clone();
    html! {
        li.row.top data-key=(agent.id) {
            (avatar(&agent.name))
            div.grow {
                p.line {
                    bdi.strong.clip { (agent.name) }
                    @if agent.stopped || view.scene.halted { span.status.bad { "Stopped" } }
                    @else if let Some(tool) = tool { span.status.busy { span.clip { (tool) } } }
                    @else { span.status.idle { "Idle" } }
                }
                @if let Some(source) = source { p.hint.clip { (source) } }
                div.chips {
                    @for tab in tabs.iter().take(TABS_OF_AN_AGENT) {
                        a.chip data-key=(tab.id) href={ "#live/" (tab.id) } { (icon("tabs")) bdi.clip { (title(tab)) } }
                    }
                    @if tabs.len() > TABS_OF_AN_AGENT {
                        a.chip href={ "#tabs?agent=" (agent.id) } { "+" (tabs.len() - TABS_OF_AN_AGENT) " more" }
                    }
                }
            }
            @if agent.stopped {
                button type="button" data-key="resume" data-settle aria-label={ "Resume " (agent.name) }
                    data-act=(order(Order::ResumeAgent { id: id() }).to_string()) { "Resume" }
            } @else if !view.scene.halted {
                button.danger type="button" data-key="stop" aria-label={ "Stop " (agent.name) }
                    data-act=(order(Order::StopAgent { id: id() }).to_string()) { "Stop" }
            }
        }
    }
}

pub fn link_state(browser: &PairedStatus) -> Markup {
    html! {
        @if browser.stopped { span.status.bad { "Stopped" } }
        @else if browser.connected { span.status.good { "Connected" } }
        @else { span.status.idle { "Away" } }
    }
}

fn browsers(view: &View) -> Markup {
    let scene = &view.scene;
    let tabs_in = |name: &str| counted(scene.tabs.iter().filter(|tab| tab.browser == name).count(), "tab");
    let body = html! {
        @if scene.paired.is_empty() && scene.launched.is_empty() {
            (empty("browser", "No browser yet", "One is launched when an agent first opens a page.", html! {}))
        }
        ul.rows {
            @for browser in &scene.paired {
                li.row {
                    (tile("user"))
                    div.grow {
                        p.strong.clip { (browser.name) }
                        p.hint { "Your own · " (tabs_in(&browser.name)) " in reach" @if browser.outdated { " · its extension is outdated" } }
                    }
                    (link_state(browser))
                }
            }
            @for name in &scene.launched {
                li.row {
                    (tile("browser"))
                    div.grow { p.strong.clip { (name) } p.hint { "Driven by tabwire · " (tabs_in(name)) } }
                    span.status.good { "Running" }
                }
            }
        }
    };
    card("Browsers", "", html! {}, body)
}

fn checklist(view: &View, snippets: &[Snippet]) -> Markup {
    let scene = &view.scene;
    let has_agent = !scene.agents.is_empty() || scene.has_browsed;
    let steps = [
        (
            has_agent || snippets.iter().any(|snippet| snippet.is_registered),
            "Add tabwire to a client",
            "Run `tabwire setup`, or paste a snippet from below.",
        ),
        (has_agent, "Connect an agent", "Restart the client, so that it reads its settings."),
        (scene.has_browsed, "Open a first page", "Ask the agent to open a site, or run `tabwire demo`."),
        (
            !scene.paired.is_empty(),
            "Pair your own browser",
            "Optional. Load the folder that `tabwire extension path` prints as an unpacked extension.",
        ),
    ];
    let done = steps.iter().filter(|(is_done, ..)| *is_done).count();
    let list = html! {
        ol.steps {
            @for (is_done, step, advice) in steps {
                li.done[is_done] {
                    span.mark { (icon("check")) span.unseen { @if is_done { "Done: " } @else { "To do: " } } }
                    div.grow { p { (step) } @if !is_done { p.hint { (with_code(advice)) } } }
                }
            }
        }
    };
    card("Set up", "", html! { span.badge.good[done == steps.len()] { (done) " of " (steps.len()) } }, list)
}

fn connecting(view: &View, snippets: &[Snippet]) -> Markup {
    let chosen = snippets.iter().find(|snippet| snippet.client == view.place.get("client")).or(snippets.first());
    let give = json!({ "do": "give_token", "name": DEFAULT_NAME }).to_string();
    let body = html! {
        div.padded.stack {
            @if let Some(chosen) = chosen {
                form.line data-filter {
                    select.grow name="client" aria-label="Client" {
                        @for Snippet { client, is_registered, .. } in snippets {
                            option value=(client) selected[*client == chosen.client] { (client) @if *is_registered { " (set up)" } }
                        }
                    }
                    button type="button" data-copy=(chosen.text) { (icon("copy")) "Copy snippet" }
                }
                pre tabindex="0" { (chosen.text.trim_end()) }
                p.hint { "Merge it into " code { (short_path(&chosen.file)) } }
            }
            h3 { "For clients that take a URL" }
            div.line {
                code.field.grow.clip { "127.0.0.1:" (view.dashboard.engine.port()) "/t/•••/mcp" }
                button type="button" data-act=(give) { (icon("copy")) "Copy URL" }
            }
        }
    };
    card("Connect a client", "", html! {}, body)
}
