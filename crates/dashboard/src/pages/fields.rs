//! The settings that the dashboard offers.

pub use super::field::Field;
use super::field::{
    Kind::{Address, Choice, List, Number, Switch, Text},
    field,
};

const WINDOW: &[(&str, &str)] = &[("", "Where there is a display"), ("false", "Always shown"), ("true", "Never shown")];
const THEMES: &[(&str, &str)] = &[("system", "As the system"), ("light", "Light"), ("dark", "Dark")];
const SITES: &[(&str, &str)] = &[("ask", "Ask for each"), ("all", "Allow all")];
const SCRIPTS: &[(&str, &str)] = &[("", "As for sites"), SITES[0], SITES[1]];
const OWN_SITES: &[(&str, &str)] = &[("", "No rule of its own"), SITES[0], SITES[1]];
const LAUNCHES: &[(&str, &str)] = &[("always", "Always"), ("when_needed", "When needed"), ("never", "Never")];
const AUTH: &[(&str, &str)] = &[("token", "Need a token"), ("loopback", "Need none on this machine")];
const NOTES: &[(&str, &str)] = &[("ask", "Wait for you"), ("keep", "Are kept"), ("off", "Are not written")];
const ALL_SITES: &str = "Agents could then use every site that you are signed in to there, without asking.";

pub const LOOK: &[Field] = &[
    field("dashboard.theme", "Theme", "", Choice(THEMES), "system"),
    field("dashboard.graph", "Show the graph", "", Switch, "true"),
    field("dashboard.activity", "Keep activity", "The last 500 calls, in memory. Off wipes them.", Switch, "false"),
];

pub const POLICY: &[Field] = &[
    field("policy.sites", "Sites in your browser", "", Choice(SITES), "ask").risky(&["all"], ALL_SITES),
    field("policy.scripts", "Scripts on allowed sites", "", Choice(SCRIPTS), "")
        .risky(&["all"], "An agent's scripts can read passwords, and masking does not bind them."),
    field("policy.launch", "Launching browsers", "Whether agents may start one.", Choice(LAUNCHES), "always"),
    field("policy.allow_domains", "Only these domains", "One a line. Empty allows all.", List, "All"),
    field("policy.block_domains", "Blocked domains", "One a line. Blocking wins over allowing.", List, "None"),
    field("folders", "Further folders", "Agents may use files here, besides their own folder.", List, "None"),
    field("policy.approval_seconds", "Seconds to wait for you", "The question stays open after that.", Number, "25"),
    field("mask_secrets", "Mask secrets", "Hides passwords and tokens in what agents get.", Switch, "true")
        .risky(&["false"], "Passwords and tokens in addresses and logs would reach agents."),
    field("policy.shell_approvals", "Approve without a terminal", "For `tabwire approve` in scripts.", Switch, "false")
        .risky(&["true"], "An agent with a shell could then answer its own questions."),
];

pub const LAUNCHING: &[Field] = &[
    field("browser", "Browser for new tabs", "A paired one, a profile, a brand or a path.", Text, "Automatic"),
    field("headless", "Window of a launched one", "", Choice(WINDOW), ""),
];

pub const AGENT: &[Field] = &[
    field("agent.model", "Model", "Such as `claude-sonnet-4-5` or `ollama::qwen3`.", Text, "None"),
    field("agent.base_url", "Its server", "For a local or compatible one.", Text, "The provider's"),
    field("agent.max_steps", "Steps of a task", "", Number, "100"),
    field("agent.max_tokens", "Tokens of a task", "", Number, "1000000"),
    field("agent.max_seconds", "Seconds of a task", "", Number, "600"),
    field("agent.notes", "Notes for next time", "", Choice(NOTES), "ask")
        .risky(&["keep"], "A page could then leave words that later tasks on its site read."),
];

pub const DAEMON: &[Field] = &[
    field("port", "Port", "One port, a range, or 0 for any.", Text, "9223-9242").at_restart(),
    field("auth", "Clients by URL", "", Choice(AUTH), "token")
        .risky(&["loopback"], "Every program and every other user on this machine could then drive your browsers."),
    field("idle_seconds", "Seconds to stay when idle", "", Number, "60").at_restart(),
    field("call_seconds", "Seconds that a call may take", "Many clients give up after 60.", Number, "44"),
];

pub const LAUNCHED: &[Field] = &[
    field("browser", "Browser", "A brand such as `firefox`, or a path.", Text, "Automatic"),
    field("headless", "Window", "", Choice(WINDOW), ""),
    field("persistent", "Keep sign-ins", "Its cookies and storage outlast the browser.", Switch, "true"),
    field("proxy", "Proxy", "Such as `socks5://127.0.0.1:1080`.", Text, "None"),
    field("switches", "Switches", "One a line.", List, "None"),
    field("extensions", "Extensions", "One unpacked folder a line.", List, "None"),
    field("expose", "Expose its endpoint", "For Playwright or Puppeteer.", Switch, "false")
        .risky(&["true"], "Every program on this machine could then drive that browser, past all policy."),
];

const DISPOSABLE: Field = field("disposable", "Disposable", "Agents need no leave for sites there.", Switch, "false")
    .risky(&["true"], ALL_SITES);

pub const ATTACHED: &[Field] = &[field("cdp", "Endpoint", "Type to replace it.", Address, ""), DISPOSABLE];

pub const LENT: &[Field] = &[
    field("webdriver", "Server", "Type to replace it.", Address, ""),
    field("sessions", "Browsers at once", "", Number, "4"),
    DISPOSABLE,
];

pub const ANY_PROFILE: &[Field] = &[
    field(
        "sites",
        "Sites",
        "Without a rule, agents never ask in a launched or disposable browser.",
        Choice(OWN_SITES),
        "",
    )
    .risky(&["", "all"], ALL_SITES),
    field("start_url", "Start page", "Where a job starts that names no page.", Text, "None"),
    field("downloads", "Downloads", "", Text, "The artifacts folder"),
];

pub fn find(key: &str, is_of_profile: bool) -> Option<&'static Field> {
    let lists: &[&[Field]] = if is_of_profile {
        &[LAUNCHED, ATTACHED, LENT, ANY_PROFILE]
    } else {
        &[LOOK, POLICY, LAUNCHING, AGENT, DAEMON]
    };
    lists.iter().copied().flatten().find(|field| field.key == key)
}
