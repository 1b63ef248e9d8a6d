//! The `tabwire` command.

mod apps;
mod call;
mod cli;
mod completions;
mod control;
mod daemon;
mod dashboard;
mod demo;
mod devtools;
mod doctor;
mod extension;
mod flows;
mod front;
mod http_tools;
mod manuals;
mod memory;
mod orders;
mod reference;
mod run;
mod secrets;
mod serve;
mod setup;
mod terminal;
mod tls;
mod tools;
mod url;

use cli::{Cli, Command};
use std::process::ExitCode;
use tabwire_base::{Error, Result, home::Home};
use terminal::say;

fn main() -> ExitCode {
    completions::answer_shell();
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly and everywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    run(Cli::read()).unwrap_or_else(|error| {
        tabwire_base::log(error);
        ExitCode::FAILURE
    })
}

fn run(Cli { home, command }: Cli) -> Result<ExitCode> {
    let root = home.map(|root| std::path::absolute(&root).map_err(|cause| Error::file(&root, cause))).transpose()?;
    let home = root.map_or_else(Home::locate, |root| Ok(Home::under(&root)))?;
    match command {
        Command::Mcp { launch, tools } => front::run(home, launch.choices(tools))?,
        Command::Call(arguments) => return call::run(&home, arguments),
        Command::Run(arguments) => return run::task(&home, arguments),
        Command::Key(command) => run::manage_key(&home, command)?,
        Command::Serve(arguments) => serve::run(&home, arguments)?,
        Command::Url(arguments) => url::print(&home, arguments)?,
        Command::Tokens(arguments) => url::manage(&home, arguments)?,
        Command::Tools { tool, json, agent } => {
            manuals::show(&home, call::shell_client(agent, Default::default()), tool.as_deref(), json)?;
        }
        Command::Apps(arguments) => apps::run(&home, arguments)?,
        Command::Devtools(command) => devtools::run(&home, command)?,
        Command::Tls => tls::run(&home)?,
        Command::Http(command) => return http_tools::run(&home, command),
        Command::Flow(command) => return flows::run(&home, command),
        Command::Secret(command) => secrets::run(&home, command)?,
        Command::Skill => say(manuals::SKILL.trim_end()),
        Command::Completions { shell } => completions::print(&shell)?,
        Command::Status { json } => control::status(&home, json)?,
        Command::Dashboard(arguments) => dashboard::run(&home, arguments)?,
        Command::Tray { no_start } => tabwire_desktop::tray::run(&home, !no_start)?,
        Command::Service(command) => dashboard::manage_service(&home, command)?,
        Command::Stop => say(if control::stop(&home)? { "stopped" } else { "not running" }),
        Command::Extension(command) => extension::run(&home, command)?,
        Command::Pair(arguments) => extension::pair(&home, arguments)?,
        Command::NativeHost { .. } => extension::serve_native(&home)?,
        Command::User(command) => orders::run(&home, command)?,
        Command::Setup(arguments) => return setup::run(&home, &arguments),
        Command::Doctor(arguments) => return doctor::run(&home, &arguments),
        Command::Demo { launch } => demo::run(&home, launch.choices(None))?,
        Command::Daemon => daemon::run_on_demand(&home)?,
        Command::Reference { page } => say(page.text().trim_end()),
    }
    Ok(ExitCode::SUCCESS)
}
