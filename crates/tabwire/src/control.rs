//! `tabwire status` and `tabwire stop`. Neither starts a daemon.

use crate::say;
use serde_json::json;
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Answer, Ask, Link},
    ports::Ports,
    text::counted,
};

pub fn status(home: &Home, as_json: bool) -> Result<()> {
    let Some(Link { answer: Answer::Status(status), .. }) = Link::to_running(home, &Ask::Status)? else {
        say(if as_json { json!({ "running": false }).to_string() } else { "not running".into() });
        return Ok(());
    };
    if as_json {
        let mut value = serde_json::to_value(status).map_err(Error::internal)?;
        value["running"] = true.into();
        say(value);
        return Ok(());
    }
    say(format!("tabwire {} is running, pid {}, port {}", status.version, status.pid, status.port));
    status.port_problem.iter().for_each(say);
    if status.served || status.sessions > 0 {
        say(format!("serving URL clients, {}", counted(status.sessions, "session")));
    }
    if status.halted {
        say("all agents are stopped; `tabwire resume` lets them back in");
    }
    if status.pending_approvals > 0 {
        say(format!("{} for you; see `tabwire approvals`", counted(status.pending_approvals, "question")));
    }
    status.paired.iter().for_each(|browser| say(format!("your browser {browser}")));
    for browser in status.browsers {
        let pid = browser.pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
        say(format!("browser {browser}{pid}"));
    }
    for agent in status.agents {
        say(format!("agent {}, {}", agent.name, counted(agent.tabs.len(), "tab")));
        agent.tabs.iter().for_each(|tab| say(format!("  {tab}")));
    }
    Ok(())
}

/// The port is the daemon's, whoever started it, so a client that asks for another can only be told.
pub fn mention_other_port(home: &Home) {
    let Some(wanted) = std::env::var("TABWIRE_PORT").ok().and_then(|given| given.parse::<Ports>().ok()) else { return };
    if !wanted.takes(0)
        && let Ok(Some(Link { answer: Answer::Status(status), .. })) = Link::to_running(home, &Ask::Status)
        && !wanted.takes(status.port)
    {
        let kept = || format!("the daemon was started on port {}; `tabwire stop` lets it take {wanted}", status.port);
        tabwire_base::log(status.port_problem.clone().unwrap_or_else(kept));
    }
}

/// Returns once the daemon and its browsers are gone. False if none was running.
pub fn stop(home: &Home) -> Result<bool> {
    let Some(link) = Link::to_running(home, &Ask::Stop)? else { return Ok(false) };
    link.await_end();
    Ok(true)
}
