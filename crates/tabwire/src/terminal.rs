//! What commands print, and what they ask of the user.

use std::{
    fmt::Display,
    io::{IsTerminal, Write, stdin},
    path::Path,
    process::ExitCode,
};
use tabwire_base::{Code, Error, Result, home::Home, settings::Settings, written::read_text};

/// Prints a line. A reader that has gone, as with `| head`, is no error.
pub fn say(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn say_all(lines: Vec<impl Display>, if_none: &str) {
    if lines.is_empty() { say(if_none) } else { lines.iter().for_each(say) }
}

pub fn exit_code(failed: bool) -> ExitCode {
    if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub fn require_yes(question: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let answer = stdin().lines().next().transpose().map_err(Error::internal)?.unwrap_or_default();
    let is_yes = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    is_yes.then_some(()).ok_or_else(|| Error::new(Code::Cancelled, "nothing was changed", "answer y to go ahead"))
}

/// Keeps an agent that has a shell from answering for the user by accident.
pub fn confirm(home: &Home, question: &str) -> Result<()> {
    if stdin().is_terminal() {
        return require_yes(question);
    }
    let refusal =
        || Error::new(Code::Forbidden, "only the user decides this, at a terminal or in the extension", "ask them");
    Settings::load(home)?.policy.shell_approvals.then_some(()).ok_or_else(refusal)
}

pub fn read_input() -> Result<String> {
    read_text(stdin(), Path::new("standard input"))
}

/// It is typed unseen, or piped in.
pub fn read_secret(prompt: &str) -> Result<String> {
    match stdin().is_terminal() {
        true => rpassword::prompt_password(format!("{prompt}: ")).map_err(Error::internal),
        false => read_input().map(|text| text.trim_end_matches('\n').into()),
    }
}
