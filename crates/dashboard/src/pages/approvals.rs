//! The questions that wait for the user, which head every page.

use super::{
    View,
    parts::{avatar, icon},
};
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{
    orders::{Approval, Question},
    scene::Waiting,
    text::counted,
};

/// More would push the page out of sight.
const MOST_SHOWN: usize = 3;

pub fn draw(view: &View) -> Markup {
    let mut all: Vec<_> = view.scene.approvals.iter().collect();
    all.sort_by_key(|waiting| !is_in_view(view, waiting));
    html! {
        @for waiting in all.iter().take(MOST_SHOWN) { (card(view, waiting)) }
        @if all.len() > MOST_SHOWN { p.hint { "After these: " (counted(all.len() - MOST_SHOWN, "more question")) "." } }
    }
}

fn is_in_view(view: &View, waiting: &Waiting) -> bool {
    view.place.page == "live" && waiting.tab.is_some_and(|tab| tab.to_string() == view.place.detail)
}

fn answer(words: &str, look: &str, approved: bool, always: bool) -> Markup {
    let action = json!({ "approved": approved, "always": always }).to_string();
    html! { button type="button" class=(look) data-act=(action) { (words) } }
}

fn card(view: &View, waiting: &Waiting) -> Markup {
    let Approval { id, agent, browser, question } = &waiting.approval;
    let yes_or_no = html! { (answer("Allow", "primary", true, false)) (answer("Deny", "", false, false)) };
    let listed = |details: &[String]| html! { blockquote tabindex="0" { @for line in details { p { (line) } } } };
    let (wish, body, buttons) = match question {
        Question::Site { site, scripts } => (
            html! { @if *scripts { "wants to run scripts on " } @else { "wants to use " } b { (site) } },
            html! {
                p.hint { "It could see and do there whatever you can while signed in." }
                label.tick { input type="checkbox" name="scripts" checked[*scripts]; "Let it run scripts, which can read passwords" }
            },
            html! {
                (answer("Allow this run", "primary", true, false))
                (answer("Always", "", true, true))
                (answer("Deny", "", false, false))
            },
        ),
        Question::Help { message } => {
            let elsewhere = waiting.tab.filter(|_| !is_in_view(view, waiting));
            (
                html! { "needs your help" },
                html! {
                    blockquote tabindex="0" { (message) }
                    input type="text" name="note" placeholder="Reply (optional)" aria-label="Reply" autocomplete="off";
                },
                html! {
                    @if let Some(tab) = elsewhere { a.button.primary href={ "#live/" (tab) } { (icon("eye")) "Open the tab" } }
                    (answer("Done", if elsewhere.is_some() { "" } else { "primary" }, true, false))
                    (answer("Decline", "", false, false))
                },
            )
        }
        Question::Uninstall { name, .. } => (
            html! { "wants to remove the extension " b { bdi { (name) } } },
            html! { p.hint { "Only the browser can do that, so agree in the tabwire extension's popup." } },
            answer("Keep it", "", false, false),
        ),
        Question::App { origin, details, .. } => {
            (html! { "at " b { (origin) } " wants to offer tools" }, listed(details), yes_or_no)
        }
        Question::HttpTool { name, details } => {
            (html! { "proposes the tool " b { (name) } }, listed(details), yes_or_no)
        }
    };
    html! {
        form.card.asking data-key=(id) data-settle data-form=(json!({ "do": "decide", "id": id }).to_string()) {
            (avatar(agent))
            div.grow.stack {
                p.wish { bdi.who { (agent) } " " (wish) @if let Some(browser) = browser { " in " (browser) } }
                (body)
            }
            div.buttons { (buttons) }
        }
    }
}
