//! The settings, the paired browsers and the tokens.

use super::{
    View,
    fields::{self, Field},
    overview::link_state,
    parts::{card, icon, order, short_path, tile},
};
use crate::config::Config;
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{
    link::{PairedStatus, Status},
    orders::Order,
};

pub fn draw(view: &View) -> Markup {
    let (home, status) = (view.dashboard.engine.home(), view.dashboard.doors.status());
    // Every page says what is wrong with a file that does not parse.
    let config = Config::read(home).ok();
    let rows = |fields: &[Field]| html! { @if let Some(config) = &config { div.rows { @for field in fields { (field.draw(config, None)) } } } };
    let listening = status.port_problem.clone().unwrap_or_else(|| format!("Listening on 127.0.0.1:{}.", status.port));
    let pair =
        html! { button type="button" data-act=(order(Order::Invite).to_string()) { (icon("copy")) "Pairing code" } };
    let browsers =
        html! { ul.rows { @for browser in &view.scene.paired { (paired(browser)) } } (rows(fields::LAUNCHING)) };
    html! {
        div.stack.narrow {
            p.hint { "Changes are saved at once to " code { (short_path(&home.settings_file())) } " with its comments kept." }
            (card("Policy", "What agents may do. No tool loosens it.", html! {}, rows(fields::POLICY)))
            (card("Browsers", "Your paired ones, and those that tabwire launches.", pair, browsers))
            (super::profiles::list(config.as_ref()))
            (tokens(&status))
            (card("Built-in agent", "Store its model's key with `tabwire key set`.", html! {}, rows(fields::AGENT)))
            (card("Daemon", &listening, html! {}, rows(fields::DAEMON)))
            (card("Dashboard", "", html! {}, rows(fields::LOOK)))
        }
    }
}

fn paired(browser: &PairedStatus) -> Markup {
    let name = || browser.name.clone();
    html! {
        li.row.wrap data-key=(browser.name) {
            (tile("user"))
            form.grow data-auto data-act=(order(Order::Rename { browser: name(), name: name() }).to_string()) {
                input type="text" name="name" value=(browser.name) aria-label={ "Name of " (browser.name) } required autocomplete="off";
            }
            (link_state(browser))
            @if browser.default { span.badge { "Default" } } @else {
                button type="button" data-act=(order(Order::MakeDefault { browser: Some(name()) }).to_string()) { "Make default" }
            }
            button.danger type="button" data-confirm={ "Forget " (browser.name) "?" }
                data-detail="Its pairing ends, and the sites allowed in it are dropped."
                data-act=(order(Order::Forget { browser: name() }).to_string()) { "Forget" }
        }
    }
}

fn tokens(status: &Status) -> Markup {
    let body = html! {
        ul.rows {
            @for token in &status.tokens {
                li.row data-key=(token.name) {
                    (tile("key"))
                    div.grow { p.strong.clip { (token.name) } p.hint { "For " (token.limits) } }
                    button type="button" aria-label={ "Copy URL of " (token.name) }
                        data-act=(json!({ "do": "give_token", "name": token.name }).to_string()) { "Copy URL" }
                    button.danger type="button" aria-label={ "Revoke " (token.name) } data-confirm={ "Revoke " (token.name) "?" }
                        data-detail="Its agents end at once, and its URL stops working."
                        data-act=(json!({ "do": "revoke_token", "name": token.name }).to_string()) { "Revoke" }
                }
            }
        }
        form.card-foot data-act=(json!({ "do": "give_token" }).to_string()) data-clear {
            input.grow type="text" name="name" placeholder="A client's name" aria-label="A new token's name" required autocomplete="off";
            select name="set" aria-label="Its tools" { option value="" { "All tools" } option value="browser" { "Browser tools" } }
            label.tick { input type="checkbox" name="read_only"; "Read-only" }
            button { "Create" }
        }
    };
    card("Tokens", "Each client that comes by URL can have its own.", html! {}, body)
}
