//! `tabwire apps`: the origins whose pages may publish tools.

use crate::{
    orders,
    terminal::{self, say, say_all},
};
use clap::{Args, Subcommand};
use tabwire_base::{
    Result,
    apps::{AppOrder, Origin, OriginStatus},
    home::Home,
    link::{Answer, Ask},
    text::quote,
};

#[derive(Args)]
pub struct Apps {
    #[command(subcommand)]
    change: Option<Change>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Change {
    /// Let an origin's pages publish tools. This asks at a terminal.
    Allow {
        #[arg(value_parser = Origin::parse)]
        origin: Origin,
    },
    /// Take that back, and disconnect its pages.
    Revoke {
        #[arg(value_parser = Origin::parse)]
        origin: Origin,
    },
    /// Print a token that lets one page of an origin in, within two minutes. This asks at a terminal.
    Pair {
        #[arg(value_parser = Origin::parse)]
        origin: Origin,
    },
}

pub fn run(home: &Home, Apps { change, json }: Apps) -> Result<()> {
    let confirm =
        |origin: Origin| terminal::confirm(home, &format!("Let {origin} offer tools to every agent?")).map(|()| origin);
    let order = match change {
        None => AppOrder::List,
        Some(Change::Allow { origin }) => AppOrder::Allow(confirm(origin)?),
        Some(Change::Pair { origin }) => AppOrder::Pair(confirm(origin)?),
        Some(Change::Revoke { origin }) => AppOrder::Revoke(origin),
    };
    match orders::send(home, Ask::Apps(order))? {
        Answer::Apps(origins) if json => say(serde_json::json!(origins)),
        Answer::Apps(origins) => say_all(origins.iter().map(describe).collect(), "no origin is approved or connected"),
        Answer::Secret(token) => say(token.0),
        _ => say("done"),
    }
    Ok(())
}

fn describe(OriginStatus { origin, approved, pages }: &OriginStatus) -> String {
    let pages = pages.iter().map(|page| {
        format!(
            "\n  {} {}, as {}: {}",
            page.id,
            quote(&format!("{} {}", page.name, page.version), 100),
            page.prefix,
            page.offers.join(", ")
        )
    });
    format!("{origin}{}{}", if *approved { ", approved" } else { "" }, pages.collect::<String>())
}
