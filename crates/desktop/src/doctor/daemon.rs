//! The links from the daemon on, as its status shows them.

use super::{Finding, Verdict};
use crate::launcher::quote;
use std::time::Duration;
use tabwire_base::{
    link::{PairedStatus, Refusal, Status},
    text::counted,
    tokens::TokenStatus,
};

const REFUSAL_MATTERS: Duration = Duration::from_secs(15 * 60);

pub fn judge(status: &Status) -> Vec<Finding> {
    let port = match &status.port_problem {
        Some(problem) => Verdict::broken(problem, "free that port or set TABWIRE_PORT, then run `tabwire stop`"),
        None => Verdict::ok(format!("127.0.0.1:{}", status.port)),
    };
    let agents = match status.halted {
        true => Verdict::broken("all agents are halted", "run `tabwire resume`"),
        false => Verdict::ok(format!("{} connected", status.agents.len())),
    };
    let approvals = match status.pending_approvals {
        0 => Verdict::ok("none pending"),
        pending => Verdict::warning(format!("{pending} pending"), "run `tabwire approvals`"),
    };
    let daemon = Verdict::ok(format!("tabwire {}, pid {}", status.version, status.pid));
    let mut findings = vec![daemon.on("daemon"), port.on("port"), agents.on("agents"), approvals.on("approvals")];
    findings.extend(judge_url_clients(status).map(|verdict| verdict.on("URL clients")));
    let paired = &status.paired;
    findings.extend(paired.iter().map(|browser| judge_paired(browser, paired).on(format!("paired {}", browser.name))));
    if paired.is_empty() {
        let detail = "no extension is paired, so agents use launched browsers only";
        findings.push(Verdict::warning(detail, "run `tabwire setup` and load the extension").on("pairing"));
    }
    if paired.len() > 1 && !paired.iter().any(|browser| browser.default) {
        let detail = format!("{} are paired and none is the default", counted(paired.len(), "browser"));
        findings.push(Verdict::warning(detail, "run `tabwire browsers default NAME`").on("pairing"));
    }
    findings
}

fn judge_url_clients(status: &Status) -> impl Iterator<Item = Verdict> {
    let moved =
        status.tokens.iter().filter(|token| token.port != status.port).map(|TokenStatus { name, port, .. }| {
            let detail = format!("the URL of the token {name} has port {port}, but the daemon is on {}", status.port);
            Verdict::warning(detail, format!("give its client what `tabwire url --name {}` prints now", quote(name)))
        });
    let refused = status.last_refusal.iter().filter_map(|Refusal { at, error }| {
        let age = at.elapsed().ok().filter(|age| *age < REFUSAL_MATTERS)?.as_secs();
        Some(Verdict::warning(format!("one was turned away {age} s ago: {}", error.what), &error.next))
    });
    let kept = (!status.tokens.is_empty()).then(|| match status.served {
        true => {
            Verdict::ok(format!("{}, {}", counted(status.tokens.len(), "token"), counted(status.sessions, "session")))
        }
        false => Verdict::warning("they cannot start the daemon, which ends when idle", "run `tabwire serve`"),
    });
    kept.into_iter().chain(moved).chain(refused)
}

fn judge_paired(browser: &PairedStatus, all: &[PairedStatus]) -> Verdict {
    if !browser.connected {
        let fix = format!("start it, or run `tabwire browsers forget {}`", quote(&browser.name));
        // New tabs never fall back to a launched browser.
        let blocks_new_tabs = browser.default || !all.iter().any(|other| other.connected);
        if blocks_new_tabs { Verdict::broken("not connected", fix) } else { Verdict::warning("not connected", fix) }
    } else if browser.stopped {
        Verdict::broken("its emergency stop is pressed", "press Resume in the extension's popup")
    } else if browser.outdated {
        Verdict::broken(
            "its extension is of another build",
            "load the folder that `tabwire extension path` prints, with --firefox for Firefox",
        )
    } else {
        Verdict::ok(format!("connected, {}", counted(browser.shared_tabs, "shared tab")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Health;

    fn browser(name: &str) -> PairedStatus {
        let name = name.into();
        PairedStatus { name, connected: true, stopped: false, default: false, outdated: false, shared_tabs: 0 }
    }

    /// Spoils a healthy status, and expects each fault as its health, its link and a part of its fix.
    #[track_caller]
    fn check(spoil: impl FnOnce(&mut Status), expected: &[(Health, &str, &str)]) {
        let mut status = Status { paired: vec![browser("chrome")], ..Status::default() };
        spoil(&mut status);
        let faults: Vec<_> = judge(&status).into_iter().filter(|found| found.verdict.health != Health::Ok).collect();
        assert_eq!(faults.len(), expected.len(), "{faults:?}");
        for (fault, (health, link, fix)) in faults.iter().zip(expected) {
            assert_eq!((fault.verdict.health, fault.link.as_str()), (*health, *link));
            assert!(fault.verdict.fix.as_ref().unwrap().contains(fix), "{fault}");
        }
    }

    #[test]
    fn judges_the_daemon() {
        check(|_| {}, &[]);
        check(|status| status.port_problem = Some("9223 is taken".into()), &[(Health::Broken, "port", "TABWIRE_PORT")]);
        check(|status| status.halted = true, &[(Health::Broken, "agents", "`tabwire resume`")]);
        check(|status| status.pending_approvals = 2, &[(Health::Warning, "approvals", "`tabwire approvals`")]);
    }

    #[test]
    fn judges_one_browser() {
        let broken = |fix| [(Health::Broken, "paired chrome", fix)];
        check(|status| status.paired.clear(), &[(Health::Warning, "pairing", "`tabwire setup`")]);
        check(|status| status.paired[0].connected = false, &broken("`tabwire browsers forget chrome`"));
        check(|status| status.paired[0].stopped = true, &broken("Resume"));
        check(|status| status.paired[0].outdated = true, &broken("`tabwire extension path`"));
    }

    #[test]
    fn judges_several_browsers() {
        check(|status| status.paired.push(browser("edge")), &[(Health::Warning, "pairing", "browsers default NAME")]);
        for (default, health) in [(0, Health::Warning), (1, Health::Broken)] {
            let add_absent = |status: &mut Status| {
                status.paired.push(PairedStatus { connected: false, ..browser("my edge") });
                status.paired[default].default = true;
            };
            check(add_absent, &[(health, "paired my edge", "forget 'my edge'")]);
        }
    }
}
