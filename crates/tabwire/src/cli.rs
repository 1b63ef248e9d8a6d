//! The command line. Flags override `TABWIRE_*` variables, which override `config.toml`.

use crate::completions;
use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand, builder::BoolishValueParser};
use clap_complete::ArgValueCompleter;
use tabwire_base::settings::{Choices, ToolSet};

/// A local MCP server that connects AI agents to browsers.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// As TABWIRE_HOME, for what starts at login, where no variable can be set
    #[arg(long, hide = true)]
    pub home: Option<std::path::PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Ends the process if the command line is unfit.
    pub fn read() -> Self {
        let given = without_empty_variables(Self::command()).get_matches();
        Self::from_arg_matches(&given).unwrap_or_else(|error| error.exit())
    }
}

/// Clients' settings and container files often set a variable to nothing, and mean that it is unset.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |argument: &Arg| argument.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    let mend = |argument: Arg| if is_empty(&argument) { argument.env(None::<&str>) } else { argument };
    command.mut_args(mend).mut_subcommands(without_empty_variables)
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP over stdio. This is the command that clients are given.
    Mcp {
        #[command(flatten)]
        launch: Launch,
        /// The tool sets to list: browser, devtools, agent or all
        #[arg(long, env = "TABWIRE_TOOLS", value_name = "SETS", value_delimiter = ',', value_parser = ToolSet::named)]
        tools: Option<Vec<ToolSet>>,
    },
    /// Run the daemon in the foreground, for clients that take a URL.
    ///
    /// `tabwire --http-only` is the same.
    #[command(long_flag = "http-only")]
    Serve(crate::serve::Serve),
    /// Print an MCP URL that carries a token.
    Url(crate::url::Url),
    /// List the tokens of URL clients, or revoke one.
    Tokens(crate::url::Tokens),
    /// Call a tool, such as `tabwire call browser_navigate url=example.com`.
    ///
    /// Exits 1 on a tool error, which goes to standard error unless --json is given. An image is saved to the
    /// artifacts folder, and its path printed.
    #[command(disable_help_flag = true)]
    Call(Call),
    /// Have the built-in agent do a task, such as `tabwire run "Find the price of the blue mug" --url shop.example`.
    Run(crate::run::Run),
    /// Keep the key of the built-in agent's model in the system's keyring.
    #[command(subcommand)]
    Key(crate::run::Key),
    /// List the tools, or explain one.
    Tools {
        /// The tool to explain
        #[arg(add = ArgValueCompleter::new(completions::tools))]
        tool: Option<String>,
        /// Print names, descriptions and schemas as JSON
        #[arg(long)]
        json: bool,
        /// Include what this agent's pages offer [default: the agent of this folder]
        #[arg(long, env = "TABWIRE_AGENT", value_name = "NAME")]
        agent: Option<String>,
    },
    /// Turn a site's API into tools, and look after those.
    #[command(subcommand)]
    Http(crate::http_tools::Command),
    /// Save what an agent did, and do it again without a model.
    #[command(subcommand)]
    Flow(crate::flows::Command),
    /// Store the values that agents and tools use as {{secret:NAME}}, but never see.
    #[command(subcommand)]
    Secret(crate::secrets::Command),
    /// Install what some developer tools need.
    #[command(subcommand)]
    Devtools(crate::devtools::Command),
    /// Print a skill file, for coding agents that prefer commands to MCP.
    ///
    /// Save it as SKILL.md in a tabwire folder among their skills.
    Skill,
    /// Print the script that completes commands, tools and parameters in a shell.
    ///
    /// Load it as in `source <(tabwire completions bash)`.
    Completions {
        #[arg(value_parser = completions::SHELLS)]
        shell: String,
    },
    /// Show the daemon, its browsers and its agents.
    Status {
        /// Print it as JSON
        #[arg(long)]
        json: bool,
    },
    /// Open the dashboard, where you watch, answer and stop agents.
    Dashboard(crate::dashboard::Dashboard),
    /// Show tabwire in the menu bar or system tray.
    Tray {
        /// Do not start the daemon along with it
        #[arg(long)]
        no_start: bool,
    },
    /// Have the daemon start at login.
    #[command(subcommand)]
    Service(crate::dashboard::Service),
    /// End the daemon and the browsers that it launched.
    ///
    /// It returns once they are gone, and also ends the agents of `tabwire call`.
    Stop,
    /// The extension for your own browser.
    #[command(subcommand)]
    Extension(crate::extension::Command),
    /// Pair a browser's extension where native messaging does not work.
    Pair(crate::extension::Pair),
    #[command(flatten)]
    User(crate::orders::Command),
    /// List, allow or revoke the origins whose pages may publish tools.
    Apps(crate::apps::Apps),
    /// Make a certificate, so that HTTPS pages can connect by wss://.
    Tls,
    /// Register with the MCP clients and browsers on this machine.
    Setup(crate::setup::Setup),
    /// Check each link from client to tab, and print the fix for a broken one.
    Doctor(crate::doctor::Doctor),
    /// Play a real agent session against a bundled page, in a daemon of its own.
    Demo {
        #[command(flatten)]
        launch: Launch,
    },
    /// Print a reference page of the manual.
    Reference {
        #[arg(default_value = "tools")]
        page: crate::reference::Page,
    },
    /// Run the daemon. Other commands start it by themselves.
    #[command(hide = true)]
    Daemon,
    /// Tell the extension how to reach the daemon. Browsers run this.
    #[command(hide = true)]
    NativeHost {
        #[arg(allow_hyphen_values = true)]
        caller: Vec<String>,
    },
}

#[derive(Args)]
pub struct Call {
    /// The tool's name; `tabwire tools` lists them
    #[arg(required_unless_present = "help", add = ArgValueCompleter::new(completions::tools))]
    pub tool: Option<String>,
    /// Arguments as key=value, with JSON for lists and objects
    #[arg(value_name = "KEY=VALUE", add = ArgValueCompleter::new(completions::arguments))]
    pub arguments: Vec<String>,
    /// Print the result as MCP JSON
    #[arg(long)]
    pub json: bool,
    /// Calls with the same name share tabs [default: one agent for each folder]
    #[arg(long, env = "TABWIRE_AGENT", value_name = "NAME")]
    pub agent: Option<String>,
    #[command(flatten)]
    pub launch: Launch,
    /// Print this help, or after a tool's name that tool's
    #[arg(long, short)]
    pub help: bool,
}

#[derive(Args)]
pub struct Launch {
    /// Path or name of a browser to launch, or the name of a paired one [default: the paired one, else the first found]
    #[arg(long, env = "TABWIRE_BROWSER")]
    browser: Option<String>,
    /// Hide the browser's window, or show it with --headless=0 [default: hidden where there is no display]
    #[arg(long, env = "TABWIRE_HEADLESS", value_name = "0|1", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    headless: Option<bool>,
}

impl Launch {
    pub fn choices(self, tools: Option<Vec<ToolSet>>) -> Choices {
        // The daemon is in another folder.
        let in_full = |browser: String| match std::path::absolute(&browser) {
            Ok(path) if browser.contains(std::path::is_separator) => path.to_string_lossy().into(),
            _ => browser,
        };
        Choices {
            browser: self.browser.filter(|browser| !browser.is_empty()).map(in_full),
            headless: self.headless,
            tools,
        }
    }
}
