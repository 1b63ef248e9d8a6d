//! The script that browsers start, since a manifest can carry neither arguments nor variables.

use std::path::PathBuf;
use tabwire_base::{home::Home, variable};

const COMMAND: &str = "native-host";
const NOTE: &str = "Written by `tabwire setup`. Browsers start this for the tabwire extension.";

pub fn path(home: &Home) -> PathBuf {
    home.state.join(if cfg!(windows) { "native-host.cmd" } else { "native-host.sh" })
}

/// Runs `program` in the home that setup runs in, whatever the browser's own variables say.
pub fn script(program: &str, root: Option<&str>) -> String {
    let mut variables = vec![("TABWIRE_HOME", root.map(String::from))];
    if root.is_none() && cfg!(unix) {
        variables.extend(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, variable(name))));
    }
    variables.extend(variable("TABWIRE_PORT").map(|port| ("TABWIRE_PORT", Some(port))));
    if cfg!(windows) { batch_script(program, &variables) } else { shell_script(program, &variables) }
}

/// The program that a launcher runs.
pub fn program_of(script: &str) -> Option<String> {
    if cfg!(windows) { batch_program(script) } else { shell_program(script) }
}

/// One word for the system's shell.
pub fn quote(word: &str) -> String {
    if cfg!(windows) { format!("\"{word}\"") } else { shell_quote(word) }
}

fn shell_quote(word: &str) -> String {
    shlex::try_quote(word).expect("paths and variables hold no NUL").into_owned()
}

fn shell_script(program: &str, variables: &[(&str, Option<String>)]) -> String {
    let setting = |(name, value): &(&str, Option<String>)| match value {
        Some(value) => format!("export {name}={}\n", shell_quote(value)),
        None => format!("unset {name}\n"),
    };
    let settings: String = variables.iter().map(setting).collect();
    format!("#!/bin/sh\n# {NOTE}\n{settings}exec {} {COMMAND} \"$@\"\n", shell_quote(program))
}

fn shell_program(script: &str) -> Option<String> {
    shlex::split(script)?.into_iter().rev().skip_while(|word| word != COMMAND).nth(1)
}

/// Between quotes only `%` is special. Code page 65001 makes cmd read the later lines as UTF-8.
fn batch_script(program: &str, variables: &[(&str, Option<String>)]) -> String {
    let escape = |text: &str| text.replace('%', "%%");
    let setting = |(name, value): &(&str, Option<String>)| {
        format!("set \"{name}={}\"\r\n", escape(value.as_deref().unwrap_or_default()))
    };
    let settings: String = variables.iter().map(setting).collect();
    let start = format!("@echo off\r\nrem {NOTE}\r\nsetlocal DisableDelayedExpansion\r\nchcp 65001 <nul >nul\r\n");
    format!("{start}{settings}\"{}\" {COMMAND} %*\r\n", escape(program))
}

fn batch_program(script: &str) -> Option<String> {
    let end = format!("\" {COMMAND} %*");
    script.lines().find_map(|line| Some(line.strip_prefix('"')?.strip_suffix(&end)?.replace("%%", "%")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_give_their_program_back() {
        let variables = [("TABWIRE_HOME", Some("it's 100% native-host".into()))];
        let unix = "/a b/it's \"$(x)\"\n#é/tabwire";
        assert_eq!(shell_program(&shell_script(unix, &variables)).unwrap(), unix);
        let windows = r"C:\R&D (x86)\100%PATH%!\é\tabwire.exe";
        assert_eq!(batch_program(&batch_script(windows, &variables)).unwrap(), windows);
    }
}
