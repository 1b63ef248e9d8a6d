//! What stands around every page.

use super::{
    View,
    parts::{icon, order, problem},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use tabwire_base::{Error, orders::Order, text::counted};

const SECTIONS: [(&str, &str); 8] = [
    ("overview", "Overview"),
    ("graph", "Graph"),
    ("tabs", "Tabs"),
    ("tasks", "Tasks"),
    ("tools", "Tools"),
    ("sites", "Sites"),
    ("activity", "Activity"),
    ("settings", "Settings"),
];

/// The same for everyone. The script fills it once it has been let in.
pub fn shell() -> Markup {
    let logo = html! { img src="/dashboard/assets/logo.svg" alt="" width="28" height="28"; };
    html! {
        (DOCTYPE)
        html lang="en" data-link="loading" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "tabwire" }
                link rel="icon" href="/dashboard/assets/logo.svg";
                link rel="stylesheet" href="/dashboard/assets/base.css";
                link rel="stylesheet" href="/dashboard/assets/pages.css";
                link rel="stylesheet" href="/dashboard/assets/tasks.css";
                script type="module" src="/dashboard/assets/main.js" {}
            }
            body {
                (PreEscaped(include_str!("../../web/icons.svg")))
                div #app {
                    aside aria-label="tabwire" {
                        button #skip type="button" { "Skip to the page" }
                        div.brand { (logo) span { "tabwire" } }
                        nav #menu aria-label="Sections" {}
                    }
                    main {
                        header { (logo) h1 #heading tabindex="-1" { "Connecting…" } div #state {} }
                        div.content {
                            div #offline .notice.bad role="alert" {
                                (icon("alert"))
                                p { b { "tabwire does not answer." } " This is how things last stood. Trying again…" }
                            }
                            div #notices .stack {}
                            div #approvals .stack aria-live="polite" {}
                            div #page .stack { div.skeleton {} div.skeleton {} }
                        }
                    }
                }
                main #locked {
                    div.card {
                        (logo)
                        h1 { "The dashboard is locked" }
                        p.hint { "A link opens it once, in one tab, until tabwire restarts. For a new one, run:" }
                        pre { "tabwire dashboard" }
                        p.hint { "The extension's popup and the tray open it too." }
                    }
                }
                dialog #question aria-labelledby="question-title" {
                    form method="dialog" {
                        h2 #question-title {}
                        p #question-text {}
                        div.buttons { button value="" autofocus { "Cancel" } button #question-yes .danger value="yes" {} }
                    }
                }
                div #toasts role="status" {}
            }
        }
    }
}

pub fn menu(view: &View, current: &str) -> Markup {
    let shown = SECTIONS.iter().filter(|(name, _)| *name != "graph" || view.settings.dashboard.graph);
    let tabs = view.scene.tabs.len();
    html! {
        @for (name, label) in shown {
            a href={ "#" (name) } data-key=(name) aria-current=[(*name == current).then_some("page")] {
                (icon(name)) span { (label) }
                @if *name == "tabs" && tabs > 0 { span.count { (tabs) } }
            }
        }
        p.about { "Version " (env!("CARGO_PKG_VERSION")) br; "127.0.0.1:" (view.dashboard.engine.port()) }
    }
}

pub fn state(view: &View) -> Markup {
    let scene = &view.scene;
    let working = scene.agents.iter().filter(|agent| !agent.stopped && (agent.doing.is_some() || agent.did.is_some()));
    let (look, words) = match (working.count(), scene.agents.len()) {
        _ if scene.halted => ("bad", "Stopped".into()),
        (_, 0) => ("idle", "No agents".into()),
        (0, count) => ("good", format!("{} idle", counted(count, "agent"))),
        (count, _) => ("busy", format!("{} working", counted(count, "agent"))),
    };
    html! {
        span class={ "status " (look) } { (words) }
        @if scene.halted {
            button.primary type="button" data-key="resume" data-settle data-act=(order(Order::Resume).to_string()) { (icon("play")) "Resume" }
        } @else {
            button.stop type="button" data-key="halt" data-act=(order(Order::Halt).to_string()) { (icon("stop")) "Stop all" }
        }
    }
}

pub fn notices(view: &View, bad_settings: Option<Error>) -> Markup {
    html! {
        @if view.scene.halted {
            div.notice.bad role="alert" data-key="halted" {
                (icon("stop"))
                p { b { "All agents are stopped." } " Their calls are refused until you resume, also after a restart." }
            }
        }
        @if let Some(error) = bad_settings { (problem(&error)) }
    }
}
