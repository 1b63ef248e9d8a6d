//! The `[profiles.NAME]` tables of the settings.

use super::{
    View, fields,
    parts::{back, card, empty, tile},
};
use crate::config::Config;
use maud::{Markup, html};
use serde_json::json;
use toml_edit::Item;
use url::form_urlencoded::byte_serialize;

pub fn place_of(name: &str) -> String {
    format!("profile?name={}", byte_serialize(name.as_bytes()).collect::<String>())
}

fn kind_of(profile: &Item) -> (&'static str, &'static [fields::Field]) {
    match (profile.get("cdp"), profile.get("webdriver")) {
        (Some(_), _) => ("A running browser, at its DevTools endpoint", fields::ATTACHED),
        (_, Some(_)) => ("Browsers that a WebDriver server lends", fields::LENT),
        _ => ("Launched by tabwire", fields::LAUNCHED),
    }
}

pub fn list(config: Option<&Config>) -> Markup {
    let profiles = config.and_then(|config| config.get(&["profiles"])?.as_table_like());
    let body = html! {
        ul.rows {
            @for (name, profile) in profiles.iter().flat_map(|table| table.iter()) {
                li.row data-key=(name) {
                    (tile("browser"))
                    div.grow { p.strong.clip { (name) } p.hint { (kind_of(profile).0) } }
                    a.button href={ "#" (place_of(name)) } aria-label={ "Edit " (name) } { "Edit" }
                }
            }
        }
        form.card-foot data-act=(json!({ "do": "settings", "change": "add_profile" }).to_string()) {
            input.grow type="text" name="name" placeholder="Name" aria-label="A new profile's name" required autocomplete="off";
            select name="endpoint" aria-label="Its kind" {
                option value="" { "Launched" }
                option value="cdp" { "DevTools endpoint" }
                option value="webdriver" { "WebDriver server" }
            }
            input.grow.endpoint type="text" name="address" placeholder="Address" aria-label="Its address" autocomplete="off";
            button { "Add profile" }
        }
    };
    card("Profiles", "Browsers set up in a certain way, which agents choose by name.", html! {}, body)
}

pub(super) fn draw(view: &View) -> Markup {
    let (name, config) = (view.place.get("name"), Config::read(view.dashboard.engine.home()).ok());
    let Some((config, profile)) = config.as_ref().and_then(|config| Some((config, config.get(&["profiles", name])?)))
    else {
        let way = html! { a.button href="#settings" { "See the settings" } };
        return html! { div.card { (empty("browser", "There is no such profile", "It has been renamed or deleted.", way)) } };
    };
    let (kind, own) = kind_of(profile);
    let remove = html! {
        button.danger type="button" data-confirm={ "Delete the profile " (name) "?" }
            data-detail="Its table leaves config.toml. What its browser has stored stays on disk."
            data-act=(json!({ "do": "settings", "change": "remove_profile", "name": name }).to_string()) { "Delete" }
    };
    let rows =
        html! { div.rows { @for field in own.iter().chain(fields::ANY_PROFILE) { (field.draw(config, Some(name))) } } };
    html! { div.stack.narrow { (back("settings", "Settings")) (card(name, kind, remove, rows)) } }
}
