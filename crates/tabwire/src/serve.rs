//! `tabwire serve`: the daemon in the foreground.

use crate::{cli::Launch, daemon, say};
use clap::Args;
use serde_json::json;
use std::io::Read;
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    link::{Answer, Ask, Client, Link, Lock},
    ports::Ports,
    settings::{Settings, ToolSet},
    tokens::{DEFAULT_NAME, Token, TokenOrder},
};

#[derive(Args)]
pub struct Serve {
    /// Print one line of JSON when ready, with the URLs and a token
    #[arg(long)]
    json: bool,
    /// One port, a range, or 0 for any [default: TABWIRE_PORT, else the settings']
    #[arg(long)]
    port: Option<Ports>,
    /// The tool sets to list: browser, devtools, agent or all
    #[arg(long, env = "TABWIRE_TOOLS", value_name = "SETS", value_delimiter = ',', value_parser = ToolSet::named)]
    tools: Option<Vec<ToolSet>>,
    #[command(flatten)]
    launch: Launch,
}

pub fn run(home: &Home, Serve { json, port, tools, launch }: Serve) -> Result<()> {
    let keeper = Client::here(String::new(), String::new(), launch.choices(tools));
    let ports = port.map_or_else(|| Settings::load(home)?.ports(), Ok)?;
    let give = TokenOrder::Give { name: DEFAULT_NAME.into(), limits: None, choices: None };
    let announce = |answer, pid| {
        let Answer::Token(token) = answer else { return Err(Link::lost()) };
        say(if json { ready_line(&token, pid) } else { welcome(&token) });
        Ok(())
    };
    let starting = Lock::starting(home)?;
    let Some(link) = Link::to_running(home, &Ask::Serve(keeper.clone()))? else {
        return daemon::run(home, Some((keeper, ports)), |server| {
            drop(starting);
            announce(server.obey(give)?, std::process::id())
        });
    };
    drop(starting);
    let Answer::Status(status) = link.answer else { return Err(Link::lost()) };
    eprintln!("The daemon with pid {} is in use, so it goes on, and stays for as long as this does.", status.pid);
    if !ports.takes(status.port) {
        let what = format!("it listens on port {}, not on {ports}", status.port);
        return Err(Error::new(Code::Busy, what, "ask for that port, or run `tabwire stop` first"));
    }
    announce(crate::orders::send(home, Ask::Token(give))?, status.pid)?;
    let died = |_| Error::new(Code::DaemonError, "the daemon has died", format!("see {}", home.log_file().display()));
    (&link.stream).read_exact(&mut [0]).map_err(died)
}

/// Supervisors keep this output in logs, so it has no token.
fn welcome(Token { port, .. }: &Token) -> String {
    format!("MCP is at http://127.0.0.1:{port}/mcp. `tabwire url` prints that with a token. Ctrl-C ends this.")
}

fn ready_line(token: &Token, pid: u32) -> String {
    let at = |path| format!("http://127.0.0.1:{}{path}", token.port);
    let (secret, port) = (&token.secret, token.port);
    json!({ "mcp_url": at("/mcp"), "token": secret, "sse_url": at("/sse"), "health_url": at("/health"), "port": port, "pid": pid })
        .to_string()
}
