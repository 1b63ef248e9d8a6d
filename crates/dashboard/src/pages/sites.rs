//! The sites that agents may use, and what sites offer them.

use super::{
    View, http_tools,
    parts::{card, empty, order, tile},
    profiles::place_of,
};
use maud::{Markup, html};
use serde_json::json;
use tabwire_base::{apps::OriginStatus, link::Answer, orders::Order, policy::Sites, settings::Consent, site::Site};

const MOST_OFFERS: usize = 40;

pub fn draw(view: &View) -> Markup {
    html! { (allowed(view)) (apps(view)) (http_tools::list(view)) (http_tools::secrets(view)) }
}

fn allowed(view: &View) -> Markup {
    let always = match view.dashboard.engine.obey(Order::ListSites) {
        Ok(Answer::Sites(sites)) => sites,
        _ => Vec::new(),
    };
    let policy = &view.settings.policy;
    let scripts = |is_so: bool| html! { @if is_so { span.badge.warn { "Scripts too" } } };
    let all = |place: &str, link: &str| {
        html! {
            li.row {
                (tile("alert"))
                div.grow { p.strong { "All sites" } p.hint { "Agents use any site in " (place) " without asking." } }
                a.button href={ "#" (link) } { "Change" }
            }
        }
    };
    let of_rule = |sites: &Sites, with_scripts: &dyn Fn(&Site) -> bool, place: &str, link: &str| match sites {
        Sites::All => all(place, link),
        Sites::Only(listed) => html! {
            @for site in listed {
                li.row {
                    (tile("sites"))
                    div.grow { p.strong.clip { (site) } p.hint { "Listed in config.toml, for " (place) } }
                    (scripts(with_scripts(site)))
                }
            }
        },
    };
    let in_file = html! {
        (of_rule(&policy.sites, &|site| policy.allows_scripts(site), "your browser", "settings"))
        @for (name, profile) in &view.settings.profiles {
            @let (place, link) = (format!("the profile {name}"), place_of(name));
            @match &profile.consent {
                Some(Consent::Own { sites, scripts }) => (of_rule(sites, &|site| sites.allows_scripts(scripts.as_ref(), site), &place, &link)),
                Some(Consent::ByPolicy) => {},
                None => (all(&place, &link)),
            }
        }
    };
    let body = html! {
        @if always.is_empty() && in_file.0.is_empty() {
            (empty("shield", "No site is always allowed", "Agents ask before they use a site in your browser.", html! {}))
        }
        ul.rows {
            (in_file)
            @for one in &always {
                li.row data-key={ (one.site) " " (one.browser) } {
                    (tile("sites"))
                    div.grow { p.strong.clip { (one.site) } p.hint { "In " (one.browser) } }
                    (scripts(one.scripts))
                    button.danger type="button" aria-label={ "Revoke " (one.site) }
                        data-act=(order(Order::ForgetSite { site: one.site.clone() }).to_string()) { "Revoke" }
                }
            }
        }
    };
    card("Allowed sites", "Where agents need not ask, in your own browser and in profiles.", html! {}, body)
}

fn apps(view: &View) -> Markup {
    let origins = view.dashboard.registry.sites.apps.status();
    let body = html! {
        @if origins.is_empty() {
            (empty("app", "No app is connected", "A page that loads `/tabwire.js` can ask to publish tools, resources and prompts.", html! {}))
        }
        ul.rows { @for origin in &origins { (app(origin)) } }
        form.card-foot data-form="{}" data-clear {
            input.grow type="url" name="origin" placeholder="https://notes.example" aria-label="An app's origin" required;
            button data-act=(json!({ "do": "allow_app" }).to_string()) { "Allow" }
            button data-act=(json!({ "do": "pair_app" }).to_string()) { "Pair once" }
        }
    };
    card("Apps", "Web apps that publish their own tools to every agent.", html! {}, body)
}

fn app(OriginStatus { origin, approved, pages }: &OriginStatus) -> Markup {
    html! {
        li.row.top data-key=(origin) {
            (tile("app"))
            div.grow {
                p.line.wrap {
                    span.strong.clip { (origin) }
                    @if pages.is_empty() { span.status.idle { "No page is open" } } @else { span.status.good { "Connected" } }
                    @if *approved { span.badge { "Approved" } }
                }
                @for page in pages {
                    p.hint { bdi { (page.name) " " (page.version) } @if page.offers.is_empty() { " publishes nothing yet" } @else { " publishes:" } }
                    div.chips {
                        @for offer in page.offers.iter().take(MOST_OFFERS) { code.chip { span.clip { (offer) } } }
                        @if page.offers.len() > MOST_OFFERS { span.chip { "+" (page.offers.len() - MOST_OFFERS) " more" } }
                    }
                }
            }
            button.danger type="button" aria-label={ "Revoke " (origin) }
                data-act=(json!({ "do": "revoke_app", "origin": origin }).to_string()) { "Revoke" }
        }
    }
}
