//! Agents, the daemon, browsers, apps and tabs, from left to right. The script adds panning, zooming and dragging.

use super::{
    View,
    parts::{address, avatar, icon, tile, title},
};
use maud::{Markup, html};
use tabwire_base::{
    scene::{AgentView, TabView},
    text::counted,
};

const COLUMN: f32 = 290.0;
const ROW: f32 = 70.0;
const MOST_AGENTS: usize = 51;
const AGENTS_A_COLUMN: usize = 13;
/// Browsers share these among them.
const MOST_TABS: usize = 12;
const HUB: &str = "tabwire";

#[derive(Default)]
struct Node {
    id: String,
    /// Where its link comes from, or for an agent goes to.
    parent: String,
    column: f32,
    row: f32,
    picture: Markup,
    name: String,
    detail: String,
    place: String,
    /// `lit`, `ghost`, `off` or nothing.
    look: &'static str,
}

fn tool_of(agent: &AgentView) -> Option<&str> {
    agent.doing.as_deref().or(agent.did.as_ref().map(|(tool, _)| &**tool)).filter(|_| !agent.stopped)
}

fn lit(is_so: bool) -> &'static str {
    if is_so { "lit" } else { "" }
}

fn ghost(id: &str, picture: &str, name: String, detail: &str, place: String) -> Node {
    let (id, parent, detail) = (id.into(), HUB.into(), detail.into());
    Node { id, parent, picture: tile(picture), name, detail, place, look: "ghost", ..Node::default() }
}

fn agent_nodes(view: &View) -> Vec<Node> {
    let (agents, is_halted) = (&view.scene.agents, view.scene.halted);
    let node = |agent: &AgentView| {
        let (is_stopped, tool) = (is_halted || agent.stopped, tool_of(agent));
        Node {
            id: format!("agent-{}", agent.id),
            parent: HUB.into(),
            picture: avatar(&agent.name),
            name: agent.name.clone(),
            detail: if is_stopped { "Stopped" } else { tool.unwrap_or("Idle") }.into(),
            place: format!("tabs?agent={}", agent.id),
            look: if is_stopped { "off" } else { lit(tool.is_some()) },
            ..Node::default()
        }
    };
    let mut nodes: Vec<_> = agents.iter().take(MOST_AGENTS).map(node).collect();
    if agents.is_empty() {
        nodes.push(ghost("agents", "agent", "No agent yet".into(), "Connect a client", "overview".into()));
    } else if agents.len() > MOST_AGENTS {
        nodes.push(ghost(
            "agents",
            "agent",
            counted(agents.len() - MOST_AGENTS, "more agent"),
            "See all",
            "overview".into(),
        ));
    }
    nodes
}

/// Each browser and app, with its tabs.
fn branches(view: &View) -> Vec<(Node, Vec<Node>)> {
    let scene = &view.scene;
    let glowing: Vec<_> = scene.agents.iter().filter_map(|agent| agent.did.as_ref()?.1).collect();
    let is_lit = |tab: &TabView| tab.busy || glowing.contains(&tab.id);
    let paired = scene.paired.iter().map(|browser| (&browser.name, "user", browser.connected && !browser.stopped));
    let browsers: Vec<_> = paired.chain(scene.launched.iter().map(|name| (name, "browser", true))).collect();
    let share = (MOST_TABS / browsers.len().max(1)).max(3);
    let of_browser = |&(name, picture, is_on): &(&String, &str, bool)| {
        let (id, tabs): (_, Vec<_>) =
            (format!("browser-{name}"), scene.tabs.iter().filter(|tab| tab.browser == *name).collect());
        let leaf = |tab: &&TabView| Node {
            id: format!("tab-{}", tab.id),
            parent: id.clone(),
            picture: view.agent(tab.holder.as_ref()).map_or_else(|| tile("tabs"), |agent| avatar(&agent.name)),
            name: title(tab).into(),
            detail: address(tab).into(),
            place: format!("live/{}", tab.id),
            look: lit(is_lit(tab)),
            ..Node::default()
        };
        let mut leaves: Vec<_> = tabs.iter().take(share).map(leaf).collect();
        if let Some(rest) = tabs.get(share..).filter(|rest| !rest.is_empty()) {
            let more =
                ghost(&format!("more-{name}"), "tabs", counted(rest.len(), "more tab"), "See all", "tabs".into());
            let look = if rest.iter().any(|tab| is_lit(tab)) { "ghost lit" } else { more.look };
            leaves.push(Node { parent: id.clone(), look, ..more });
        }
        let (brand, manner) = name.split_once(", ").unwrap_or((name, ""));
        let browser = Node {
            id,
            parent: HUB.into(),
            picture: tile(picture),
            name: brand.into(),
            detail: if is_on {
                [&*counted(tabs.len(), "tab"), manner].join(" · ").trim_end_matches([' ', '·']).into()
            } else {
                "Not connected".into()
            },
            place: "tabs".into(),
            look: if is_on { lit(tabs.iter().any(|tab| is_lit(tab))) } else { "ghost" },
            ..Node::default()
        };
        (browser, leaves)
    };
    let mut branches: Vec<_> = browsers.iter().map(of_browser).collect();
    if branches.is_empty() {
        branches.push((
            ghost("browsers", "browser", "No browser yet".into(), "Starts when needed", "overview".into()),
            Vec::new(),
        ));
    }
    for origin in view.dashboard.registry.sites.apps.status() {
        for page in origin.pages {
            let is_called =
                scene.agents.iter().filter_map(tool_of).any(|tool| page.offers.iter().any(|own| own == tool));
            let app = Node {
                id: format!("app-{}", page.id),
                parent: HUB.into(),
                picture: tile("app"),
                name: page.name,
                detail: origin.origin.to_string(),
                place: "sites".into(),
                look: lit(is_called),
                ..Node::default()
            };
            branches.push((app, Vec::new()));
        }
    }
    branches
}

/// Each column is centred on the daemon, and a browser on its tabs. The order is that of the keyboard.
fn lay_out(view: &View) -> Vec<Node> {
    let (mut nodes, branches) = (agent_nodes(view), branches(view));
    let top = |count: usize| (1.0 - count as f32) / 2.0;
    for (column, agents) in nodes.chunks_mut(AGENTS_A_COLUMN).enumerate() {
        let first = top(agents.len());
        for (at, node) in agents.iter_mut().enumerate() {
            (node.column, node.row) = (-(column as f32), first + at as f32);
        }
    }
    let is_halted = view.scene.halted;
    nodes.push(Node {
        id: HUB.into(),
        column: 1.0,
        picture: html! { img src="/dashboard/assets/logo.svg" alt="" width="34" height="34" draggable="false"; },
        name: HUB.into(),
        detail: if is_halted { "Stopped".into() } else { format!("Port {}", view.dashboard.engine.port()) },
        place: "overview".into(),
        look: if is_halted { "off" } else { lit(view.scene.agents.iter().any(|agent| tool_of(agent).is_some())) },
        ..Node::default()
    });
    let mut row = top(branches.iter().map(|(_, leaves)| leaves.len().max(1)).sum());
    for (branch, leaves) in branches {
        let height = leaves.len().max(1);
        nodes.push(Node { column: 2.0, row: row - top(height), ..branch });
        nodes.extend(leaves.into_iter().enumerate().map(|(at, leaf)| Node {
            column: 3.0,
            row: row + at as f32,
            ..leaf
        }));
        row += height as f32;
    }
    nodes
}

pub fn draw(view: &View) -> Markup {
    let nodes = lay_out(view);
    let mut wired: Vec<_> = nodes.iter().filter(|node| !node.parent.is_empty()).collect();
    // Where wires run together, the lit one must lie on top.
    wired.sort_by_key(|node| node.look.ends_with("lit"));
    let tool = |name: &str, label: &str| {
        html! { button.square type="button" data-graph=(name) aria-label=(label) title=(label) { (icon(name)) } }
    };
    html! {
        div #graph .card data-key="graph" {
            div.viewport tabindex="0" role="group" aria-label="Graph" aria-describedby="graph-help" {
                div.world {
                    svg aria-hidden="true" {
                        @for node in wired {
                            path class={ "wire " (node.look) } data-key=(node.id) data-parent=(node.parent) {}
                        }
                    }
                    @for node in &nodes {
                        a class={ "node " (node.look) } href={ "#" (node.place) } draggable="false" data-key=(node.id)
                            data-depth=((node.column.max(0.0) - 1.0).abs()) data-x=(node.column * COLUMN) data-y=(node.row * ROW) {
                            (node.picture)
                            span.grow { bdi.strong.clip { (node.name) } " " bdi.hint.clip { (node.detail) } }
                        }
                    }
                }
            }
            div.graph-tools { (tool("plus", "Zoom in")) (tool("minus", "Zoom out")) (tool("fit", "Fit")) (tool("reload", "Reset the layout")) }
            p #graph-help .hint {
                "Drag to pan or to move a box. Keys: arrows pan, or move the focused box; " kbd { "+" } " " kbd { "−" } " zoom; " kbd { "0" } " fits."
            }
        }
    }
}
