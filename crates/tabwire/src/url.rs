//! `tabwire url` and `tabwire tokens`: letting clients in over HTTP, and out again.

use crate::{
    cli::Launch,
    orders,
    terminal::{say, say_all},
};
use clap::Args;
use tabwire_base::{
    Result,
    home::Home,
    link::{Answer, Ask, Link},
    settings::ToolSet,
    tokens::{DEFAULT_NAME, Limits, TokenOrder},
};

#[derive(Args)]
pub struct Url {
    /// Give this client a token of its own, which can be revoked alone
    #[arg(long)]
    name: Option<String>,
    /// Limit the token to these tool sets: browser, devtools or agent
    #[arg(long, value_name = "SETS", value_delimiter = ',', value_parser = ToolSet::named)]
    tools: Option<Vec<ToolSet>>,
    /// Let it open and read pages, but not click, type or run scripts
    #[arg(long)]
    read_only: bool,
    /// Do not let the client allow folders by naming them as its roots
    #[arg(long)]
    no_roots: bool,
    /// Print the URL for the legacy SSE transport
    #[arg(long)]
    sse: bool,
    /// Print only the token, to send as a bearer
    #[arg(long, conflicts_with = "sse")]
    token: bool,
    #[command(flatten)]
    launch: Launch,
}

#[derive(Args)]
pub struct Tokens {
    /// End this one at once, with its calls and its agents
    #[arg(long, value_name = "NAME")]
    revoke: Option<String>,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "revoke")]
    json: bool,
}

pub fn print(home: &Home, url: Url) -> Result<()> {
    let sets = url.tools.filter(|sets| !sets.contains(&ToolSet::All));
    let limits = Some(Limits { sets, read_only: url.read_only, no_roots: url.no_roots })
        .filter(|limits| *limits != Limits::default());
    // The default token has no limits.
    let name = url.name.unwrap_or_else(|| limits.as_ref().map_or(DEFAULT_NAME.into(), name_after));
    let give = TokenOrder::Give { name, limits, choices: Some(url.launch.choices(None)) };
    let Answer::Token(token) = orders::send(home, Ask::Token(give))? else { return Err(Link::lost()) };
    say(if url.token { token.secret.0 } else { token.url(if url.sse { "/sse" } else { "/mcp" }) });
    crate::control::mention_other_port(home);
    if !orders::status(home)?.served {
        eprintln!("It works while the daemon runs, which `tabwire serve` sees to.");
    }
    Ok(())
}

fn name_after(limits: &Limits) -> String {
    let marks = [(limits.read_only, "read-only"), (limits.no_roots, "no-roots")].into_iter();
    let marks = marks.filter(|(is_so, _)| *is_so).map(|(_, mark)| mark.to_owned());
    limits.sets.iter().flatten().map(ToolSet::to_string).chain(marks).collect::<Vec<_>>().join("-")
}

pub fn manage(home: &Home, Tokens { revoke, json }: Tokens) -> Result<()> {
    if let Some(name) = revoke {
        return orders::send(home, Ask::Token(TokenOrder::Revoke { name })).map(|_| say("revoked"));
    }
    let tokens = orders::status(home)?.tokens;
    if json {
        say(serde_json::json!(tokens));
    } else {
        let lines = tokens.iter().map(|token| format!("{}: {}", token.name, token.limits));
        say_all(lines.collect(), "there is no token; `tabwire url` makes one");
    }
    Ok(())
}
