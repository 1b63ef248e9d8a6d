//! The pieces that pages share.

use super::Place;
use maud::{Markup, html};
use serde_json::{Value, json};
use std::path::Path;
use tabwire_base::{Error, orders::Order, scene::TabView, text::grouped};

pub fn icon(name: &str) -> Markup {
    html! { svg.icon aria-hidden="true" { use href={ "#i-" (name) } {} } }
}

/// An order, in the form that `data-act` takes.
pub fn order(order: Order) -> Value {
    let mut action = json!(order);
    action["do"] = "order".into();
    action
}

/// A name's first letters, on a colour that stays with the name.
pub fn avatar(name: &str) -> Markup {
    let hue = name.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(51).wrapping_add(byte.into())) % 7;
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).take(2).collect();
    html! { span class={ "avatar hue-" (hue) } aria-hidden="true" { (letters) } }
}

/// With `~` for the user's home folder.
pub fn short_path(path: &Path) -> String {
    let rest = std::env::home_dir().filter(|_| cfg!(unix)).and_then(|home| path.strip_prefix(home).ok());
    rest.map_or_else(|| path.into(), |rest| Path::new("~").join(rest)).display().to_string()
}

pub fn tile(name: &str) -> Markup {
    html! { span.tile { (icon(name)) } }
}

pub fn card(title: &str, hint: &str, tools: Markup, body: Markup) -> Markup {
    html! {
        section.card data-key=(title) {
            div.card-head {
                div.grow { h2 { (title) } @if !hint.is_empty() { p.hint { (with_code(hint)) } } }
                div.buttons { (tools) }
            }
            (body)
        }
    }
}

pub fn empty(name: &str, title: &str, words: &str, more: Markup) -> Markup {
    html! { div.empty { (tile(name)) p.strong { (title) } p.hint { (with_code(words)) } (more) } }
}

/// What stands between backticks is set as code.
pub fn with_code(words: &str) -> Markup {
    html! { @for (at, part) in words.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn problem(error: &Error) -> Markup {
    html! { div.notice.bad { (icon("alert")) p.grow { (error.what) "; " (with_code(&error.next)) "." } } }
}

/// It acts as it is switched, with its state as `value`.
pub fn switch(label: &str, is_on: bool, is_locked: bool, action: Value) -> Markup {
    html! {
        form data-act=(action.to_string()) data-auto {
            input type="checkbox" role="switch" name="value" aria-label=(label) checked[is_on] disabled[is_locked];
        }
    }
}

pub fn input(label: &str, name: &str, example: &str, is_required: bool) -> Markup {
    html! {
        label.labelled {
            span { (label) @if !is_required { span.hint { " (optional)" } } }
            input type="text" name=(name) placeholder=(example) required[is_required] autocomplete="off" spellcheck="false";
        }
    }
}

pub fn search(place: &Place, label: &str) -> Markup {
    html! {
        label.search { (icon("search")) input type="search" name="q" value=(place.get("q")) placeholder=(label) aria-label=(label); }
    }
}

/// Each option is a value and its label.
pub fn filter<'a>(
    place: &Place,
    name: &str,
    label: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        select name=(name) aria-label=(label) {
            @for (value, words) in options {
                option value=(value) data-key=(value) selected[value == place.get(name)] { (words) }
            }
        }
    }
}

/// The part of a list that the place asks for, and the links to the rest.
pub fn paged<'a, T>(place: &Place, all: &'a [T], size: usize) -> (&'a [T], Markup) {
    let last = all.len().div_ceil(size).max(1);
    let number = place.get("page").parse().unwrap_or(1).clamp(1, last);
    let range = (number - 1) * size..(number * size).min(all.len());
    let link = |to: usize, words| html! { a.button data-key=(words) href=(place.link_with("page", &to.to_string())) { (words) } };
    let links = html! {
        @if last > 1 {
            nav.pager aria-label="Pages of the list" {
                span.hint.grow { (grouped(range.start + 1)) "–" (grouped(range.end)) " of " (grouped(all.len())) }
                @if number > 1 { (link(number - 1, "Previous")) }
                @if number < last { (link(number + 1, "Next")) }
            }
        }
    };
    (&all[range], links)
}

/// The address without its scheme.
pub fn address(tab: &TabView) -> &str {
    tab.url.split_once("://").map_or(&*tab.url, |(_, rest)| rest.trim_end_matches('/'))
}

pub fn title(tab: &TabView) -> &str {
    if tab.title.is_empty() { address(tab) } else { &tab.title }
}

pub fn back(place: &str, words: &str) -> Markup {
    html! { a.back href={ "#" (place) } { (icon("left")) (words) } }
}
