//! The links that setup makes: from each client and each browser to this program.

use super::{Finding, Verdict};
use crate::{
    change::client_file,
    desktop::{Desktop, Selection},
    disk, launcher,
    manifest::Manifest,
    registry,
    target::{Kind, Target},
};
use std::path::Path;
use tabwire_base::Result;

impl Desktop {
    pub fn check(&self) -> Result<Vec<Finding>> {
        let targets = self.to_register(&Selection::default())?;
        let mut findings = Vec::new();
        if !targets.iter().any(|target| target.kind == Kind::Client) {
            findings
                .push(Verdict::warning("no MCP client was found", "run `tabwire setup --client NAME`").on("clients"));
        }
        for target in &targets {
            let (link, verdict) = match target.kind {
                Kind::Client => ("client", self.check_client(target)),
                Kind::Browser { .. } | Kind::Firefox { .. } | Kind::UserDataDir(_) => {
                    ("native host", self.check_manifest(target))
                }
                // Each manifest's check covers the launcher that it names.
                Kind::Launcher => continue,
            };
            findings.push(verdict.unwrap_or_else(Verdict::from).on(format!("{link} {}", target.name)));
        }
        Ok(findings)
    }

    fn check_client(&self, target: &Target) -> Result<Verdict> {
        let text = disk::read(&target.path)?.unwrap_or_default();
        let (file, path) = (client_file(target, &text)?, target.path.display());
        if file.is_switched_off() {
            return Ok(Verdict::warning(format!("tabwire is switched off in {path}"), "switch it on in the client"));
        }
        if file.uses_url() {
            return Ok(Verdict::ok(format!("{path} connects by URL, which is not checked")));
        }
        let Some(server) = file.server().filter(|_| file.runs_mcp()) else {
            return Ok(Verdict::broken(format!("{path} has no entry that runs `tabwire mcp`"), target.fix()));
        };
        let other_home = (server.root != self.server.root).then(|| {
            let fix = match self.server.root {
                Some(_) => target.fix(),
                None => "remove TABWIRE_HOME from that entry, or set it in this shell too".into(),
            };
            Verdict::warning(format!("{path} uses another TABWIRE_HOME than this command"), fix)
        });
        Ok(self.program_fault(&target.path, &server.program, target).or(other_home).unwrap_or(Verdict::ok(path)))
    }

    fn check_manifest(&self, target: &Target) -> Result<Verdict> {
        let broken =
            |file: &Path, fault: &str| Ok(Verdict::broken(format!("{} {fault}", file.display()), target.fix()));
        let Some(text) = disk::read(&target.path)? else { return broken(&target.path, "is missing") };
        let Some(manifest) = Manifest::parse(&text) else { return broken(&target.path, "is not a valid manifest") };
        if !manifest.admits_extension(target.family()) {
            return broken(&target.path, "does not admit the tabwire extension");
        }
        if !registry::points_to(target) {
            return broken(&target.path, "is not in the registry");
        }
        let script = &manifest.path;
        if !disk::is_executable(script) {
            return broken(script, if script.exists() { "is not executable" } else { "is missing" });
        }
        let Some(program) = disk::read(script).ok().flatten().as_deref().and_then(launcher::program_of) else {
            return broken(script, "is not tabwire's launcher");
        };
        let path = target.path.display();
        let other_home = (*script != launcher::path(&self.home))
            .then(|| Verdict::warning(format!("{path} leads to another home, by {}", script.display()), target.fix()));
        Ok(self.program_fault(script, &program, target).or(other_home).unwrap_or(Verdict::ok(path)))
    }

    /// What is wrong with the program that `file` names, if anything.
    fn program_fault(&self, file: &Path, program: &str, target: &Target) -> Option<Verdict> {
        let runs = format!("{} runs {program}", file.display());
        match which::which(program) {
            Err(_) => Some(Verdict::broken(format!("{runs}, which is missing or not executable"), target.fix())),
            Ok(found) if dunce::canonicalize(&found).ok() == dunce::canonicalize(&self.server.program).ok() => None,
            Ok(_) => Some(Verdict::warning(format!("{runs}, not {}", self.server.program), target.fix())),
        }
    }
}
