//! The tabs that agents can reach, and the live view of one.

use super::{
    View,
    parts::{address, avatar, back, empty, filter, icon, order, paged, search, title},
};
use maud::{Markup, html};
use tabwire_base::{orders::Order, scene::TabView};

const TABS_A_PAGE: usize = 24;

pub fn draw(view: &View) -> Markup {
    let (scene, place) = (&view.scene, view.place);
    let is_meant = |tab: &&TabView| {
        let is_of_agent = match place.get("agent") {
            "" => true,
            "shared" => tab.shared,
            agent => tab.holder.as_deref() == Some(agent),
        };
        is_of_agent && place.finds(&[&tab.title, &tab.url, &tab.browser, &format!("t{}", tab.id)])
    };
    let found: Vec<_> = scene.tabs.iter().filter(is_meant).collect();
    let (shown, pager) = paged(place, &found, TABS_A_PAGE);
    let agents = scene.agents.iter().map(|agent| (&*agent.id, &*agent.name));
    html! {
        form.toolbar data-filter {
            (search(place, "Search tabs"))
            (filter(place, "agent", "Whose tabs", [("", "All tabs"), ("shared", "Shared by you")].into_iter().chain(agents)))
            div.buttons.end {
                @for browser in scene.paired.iter().filter(|browser| browser.connected && !browser.stopped) {
                    button type="button" data-act=(order(Order::OfferSharing { browser: browser.name.clone() }).to_string()) {
                        (icon("plus")) "Share a tab" @if scene.paired.len() > 1 { " of " (browser.name) }
                    }
                }
            }
        }
        @if scene.tabs.is_empty() {
            div.card { (empty("tabs", "No tab is in reach", "Tabs that agents open show here, and those that you share in the extension. Agents see no others.", html! {})) }
        } @else if shown.is_empty() {
            div.card { (empty("search", "No tab matches", "Try other words, or show all tabs.", html! {})) }
        } @else {
            ul.tiles { @for tab in shown { (tab_card(view, tab)) } }
            (pager)
        }
    }
}

fn badges(tab: &TabView) -> Markup {
    html! {
        @if tab.with_user { span.badge.warn { "With you" } } @else if tab.busy { span.badge.busy { "Working" } }
        @if tab.shared { span.badge.good { "Shared" } }
        @if tab.own && !tab.asleep { span.badge { "Attached" } }
        @if tab.inspected { span.badge.warn { "Inspected" } }
        @if tab.popup { span.badge { "Popup" } }
    }
}

fn holder(view: &View, tab: &TabView) -> Markup {
    html! {
        @if let Some(agent) = view.agent(tab.holder.as_ref()) { (avatar(&agent.name)) bdi.clip { (agent.name) } }
        @else { span.hint.clip { "No agent holds it" } }
    }
}

fn taking_back(tab: &TabView) -> Markup {
    let words = if tab.shared { "Stop sharing" } else { "Take back" };
    html! {
        @if tab.own {
            button.small.danger type="button" aria-label={ (words) " t" (tab.id) }
                data-act=(order(Order::TakeBack { tab: tab.id }).to_string()) { (words) }
        } @else if let Some(id) = tab.holder.clone().filter(|_| tab.shared) {
            button.small.danger type="button" aria-label={ "Stop the agent of t" (tab.id) }
                data-act=(order(Order::StopAgent { id }).to_string()) { "Stop its agent" }
        }
    }
}

fn tab_card(view: &View, tab: &TabView) -> Markup {
    html! {
        li.card.tab data-key=(tab.id) {
            a href={ "#live/" (tab.id) } {
                div.thumbnail {
                    span.hint aria-hidden="true" { (icon("tabs")) @if tab.asleep { "Not attached" } }
                    img alt="" data-thumbnail=(tab.id) data-version=[(!tab.asleep).then_some(tab.version)];
                    div.chips { (badges(tab)) }
                }
                div.padded {
                    bdi.strong.clip { (title(tab)) }
                    span.hint.clip { (address(tab)) }
                    span.hint.clip { "t" (tab.id) " · " (tab.browser) }
                }
            }
            div.tab-foot { div.line.grow { (holder(view, tab)) } (taking_back(tab)) }
        }
    }
}

pub fn draw_live(view: &View) -> Markup {
    let Some(tab) = view.scene.tabs.iter().find(|tab| tab.id.to_string() == view.place.detail) else {
        let way = html! { a.button href="#tabs" { "See all tabs" } };
        return html! { div.card { (empty("tabs", "This tab has gone", "It was closed, or is no longer shared.", way)) } };
    };
    let is_asked = view.scene.approvals.iter().any(|waiting| waiting.tab == Some(tab.id));
    let step = |steps: i8, name: &str, label: &str| {
        html! { button.square.when-control type="button" data-go=(steps) aria-label=(label) title=(label) { (icon(name)) } }
    };
    html! {
        div.line.wrap {
            (back("tabs", "Tabs"))
            bdi.strong.clip.grow { (title(tab)) }
            (badges(tab))
            div.line.holder { (holder(view, tab)) }
            (taking_back(tab))
        }
        @for popup in view.scene.tabs.iter().filter(|other| other.opener == Some(tab.id)) {
            p.notice data-key={ "popup-" (popup.id) } {
                span.clip { "It has opened a popup at " bdi.strong { (popup.url) } }
            }
        }
        div #live .card data-key={ "live-" (tab.id) } data-tab=(tab.id) data-asked[is_asked] {
            div.live-bar {
                (step(-1, "left", "Back")) (step(1, "right", "Forward")) (step(0, "reload", "Reload"))
                span.field.grow.clip { (tab.url) }
                button.primary.when-watching type="button" data-control="true" { (icon("pointer")) "Take over" }
                @if !is_asked { button.primary.when-control type="button" data-control="false" { "Hand back" } }
            }
            div.stage data-keep {
                div.screen {
                    img alt="The tab as it looks now";
                    textarea.when-control aria-label="The tab's mouse and keyboard" aria-describedby="live-help"
                        autocomplete="off" autocapitalize="off" spellcheck="false" {}
                }
                p.trouble role="status" { "Waiting for a picture…" }
                form.card.padded.stack.page-dialog hidden {
                    p.hint { "The page says:" }
                    p.message {}
                    input type="text" aria-label="Answer" autocomplete="off";
                    div.buttons.when-control { button.primary value="yes" { "OK" } button value="" { "Cancel" } }
                }
            }
            p #live-help .hint {
                span.when-watching { "You are watching. Take over to use the mouse and keyboard; the agent is refused here meanwhile." }
                span.when-control { "The tab is yours, and the agent is refused here. Press " kbd { "Esc" } " twice to take the keyboard out of it." }
            }
        }
    }
}
