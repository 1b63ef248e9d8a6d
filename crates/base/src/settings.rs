//! The user's `config.toml`.

mod agent;
mod dashboard;
mod extension;
mod http;
mod live;
mod profile;

pub use agent::{AgentSettings, Mode, Noting, OutsideServer};
pub use dashboard::DashboardSettings;
pub use extension::ExtensionSettings;
pub use http::{Auth, HostName, HttpSettings, TlsFiles};
pub use live::LiveSettings;
pub use profile::{Consent, Endpoint, Launch, ProfileSettings, Source};

use crate::{
    Code, Error, Result, apps::AppSettings, home::Home, policy::Policy, ports::Ports, store::Version, text::plain_name,
    variable, written,
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf};

const SHORTEST_TOKEN: usize = 20;

/// A group of tools that `tools/list` can offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolSet {
    Browser,
    Devtools,
    Agent,
    All,
}

impl ToolSet {
    pub fn is_in(self, sets: &[Self]) -> bool {
        sets.contains(&self) || sets.contains(&Self::All)
    }

    /// Reads one name of a list such as `browser, devtools`.
    pub fn named(name: &str) -> Result<Self, &'static str> {
        name.trim().to_lowercase().parse().map_err(|_| "use browser, devtools, agent or all")
    }
}

/// The settings that belong to one client, whoever started the daemon. Unset ones come from the file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub browser: Option<String>,
    pub headless: Option<bool>,
    pub tools: Option<Vec<ToolSet>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `Version` reads it.
    #[serde(rename = "format")]
    #[schemars(skip)]
    _format: u32,
    /// The name or path of a browser to launch, or the name of a paired one or of a [profile](profiles.md). Unset: the
    /// paired one, else the first found of `chrome`, `chromium`, `brave`, `edge`, `firefox` and `zen`.
    pub browser: Option<String>,
    /// Hides a launched browser's window; its tabs are then 1280x720. Unset: only where there is no display.
    pub headless: Option<bool>,
    /// The sets to list: `browser`, [`devtools`](devtools.md), `agent`, or `all`, which also lists what is otherwise
    /// behind `find_tools`.
    #[schemars(with = "Vec<String>")]
    pub tools: Vec<ToolSet>,
    /// Further folders that agents may [use](safety.md#files). `~` is the home folder.
    pub folders: Vec<PathBuf>,
    /// Whether secrets in URLs and logs are [masked](safety.md#secrets).
    pub mask_secrets: bool,
    /// How long the daemon stays without agents or an extension.
    pub idle_seconds: u32,
    /// How long an idle agent without a connection keeps its tabs, and any agent an idle lease.
    pub lease_seconds: u32,
    /// How long a call may take, unless it asks for more. Many clients give up after 60.
    pub call_seconds: u32,
    /// A port, a range, or `0` for any; also `TABWIRE_PORT`. The last one is used again if it is free. With none free,
    /// the daemon takes any and `status` says so.
    #[schemars(with = "String")]
    port: Ports,
    /// `"loopback"` lets HTTP clients on this machine in without a [token](http.md#tokens).
    #[schemars(with = "String")]
    pub auth: Auth,
    /// The listener for [clients that take a URL](http.md).
    pub http: HttpSettings,
    /// Your own certificate for [HTTPS pages](web-apps.md#https-pages). Unset: the one that `tabwire tls` makes.
    pub tls: Option<TlsFiles>,
    /// The model and the limits of [tasks](tasks.md).
    pub agent: AgentSettings,
    /// [Pages that publish tools](web-apps.md#approval).
    pub apps: AppSettings,
    /// The [dashboard](dashboard.md).
    pub dashboard: DashboardSettings,
    /// What agents may do. No tool changes these.
    pub policy: Policy,
    /// The link to [your own browser](your-browser.md).
    pub extension: ExtensionSettings,
    /// One table for each [profile](profiles.md). A key that does not fit its kind of profile is an error.
    pub profiles: BTreeMap<String, ProfileSettings>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            _format: 1,
            browser: None,
            headless: None,
            tools: vec![ToolSet::Browser],
            folders: Vec::new(),
            mask_secrets: true,
            idle_seconds: 60,
            lease_seconds: 30 * 60,
            // Clients give up after about a minute, so an honest error must come before that.
            call_seconds: 44,
            port: Ports::default(),
            auth: Auth::default(),
            http: HttpSettings::default(),
            tls: None,
            agent: AgentSettings::default(),
            apps: AppSettings::default(),
            dashboard: DashboardSettings::default(),
            policy: Policy::default(),
            extension: ExtensionSettings::default(),
            profiles: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Every key with its default and its meaning, for the manual.
    pub fn schema() -> serde_json::Value {
        let inlined = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        inlined.into_generator().into_root_schema_for::<Self>().into()
    }

    /// The file, with this process's variables for times and limits on top.
    pub fn load(home: &Home) -> Result<Self> {
        let mut settings = Self::read(home)?;
        let Self { idle_seconds, lease_seconds, call_seconds, http, .. } = &mut settings;
        for (name, value, least) in [
            ("idle_seconds", idle_seconds, 0),
            ("lease_seconds", lease_seconds, 0),
            ("call_seconds", call_seconds, 1),
            ("grace_seconds", &mut http.grace_seconds, 1),
            ("header_seconds", &mut http.header_seconds, 1),
            ("body_seconds", &mut http.body_seconds, 1),
            ("body_bytes", &mut http.body_bytes, 1024),
            ("connections", &mut http.connections, 8),
            ("sessions", &mut http.sessions, 1),
        ] {
            let key = format!("TABWIRE_{}", name.to_uppercase());
            let (source, given) = variable(&key).map_or_else(|| (name.into(), value.to_string()), |given| (key, given));
            *value = given.trim().parse().ok().filter(|number| *number >= least).ok_or_else(|| {
                Error::new(
                    Code::BadSettings,
                    format!("{source} is {given}"),
                    format!("give a whole number from {least} up"),
                )
            })?;
        }
        Ok(settings)
    }

    fn read(home: &Home) -> Result<Self> {
        let path = home.settings_file();
        let bad = |what: String, next| Error::new(Code::BadSettings, format!("{}: {what}", path.display()), next);
        let unfit = |error| Error { code: Code::BadSettings, ..error };
        let Some(text) = written::read_if_there(&path).map_err(unfit)? else { return Ok(Self::default()) };
        toml::from_str::<Version>(&text).map_or(Ok(()), |version| version.require_known(&path)).map_err(unfit)?;
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let (number, line) = written::line_at(&text, error.span());
            // The value may be a secret, and agents see this.
            let expected =
                error.message().strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected "));
            let cause =
                expected.map_or_else(|| error.message().into(), |(_, kind)| format!("invalid type, expected {kind}"));
            bad(format!("line {number}: {cause}"), written::remedy(line))
        })?;
        let tls_files = settings.tls.iter_mut().flat_map(|files| [&mut files.certificate, &mut files.key]);
        let of_profiles = settings.profiles.values_mut().flat_map(ProfileSettings::paths);
        for folder in settings.folders.iter_mut().chain(tls_files).chain(of_profiles) {
            if let (Ok(rest), Some(user_home)) = (folder.strip_prefix("~"), std::env::home_dir()) {
                *folder = user_home.join(rest);
            }
            // Between double quotes, the `\n` of `C:\new` is a line break.
            if folder.to_string_lossy().contains(char::is_control) {
                return Err(bad(format!("the path {folder:?} holds an escape"), "write each backslash twice"));
            }
            if !folder.is_absolute() {
                return Err(bad(format!("the path {} is relative", folder.display()), "give its full path"));
            }
        }
        if settings.extension.token.as_ref().is_some_and(|token| {
            token.0.len() < SHORTEST_TOKEN || !token.0.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        }) {
            return Err(bad("the extension's token is unfit".into(), "give 20 or more letters, digits, - or _"));
        }
        // A name is also a folder's, and some disks ignore case.
        let is_unfit = |name: &&String| {
            plain_name(name) != Ok(name)
                || *name == "all"
                || settings.profile(name).is_some_and(|(first, _)| first != *name)
        };
        if let Some(name) = settings.profiles.keys().find(is_unfit) {
            let next = "give each its own of up to 40 letters, digits, spaces, - and _, other than all";
            return Err(bad(format!("the profile's name {name:?} is unfit"), next));
        }
        // Whatever comes through a tunnel can claim to be on this machine.
        if settings.auth == Auth::Loopback && !settings.http.hosts.is_empty() {
            return Err(bad("hosts under [http] need tokens".into(), "remove hosts, or auth = \"loopback\""));
        }
        Ok(settings)
    }

    /// With its name as the file spells it.
    pub fn profile(&self, name: &str) -> Option<(&str, &ProfileSettings)> {
        let found = self.profiles.iter().find(|(known, _)| known.to_lowercase() == name.trim().to_lowercase());
        found.map(|(name, profile)| (name.as_str(), profile))
    }

    /// `TABWIRE_PORT`, or else the file's.
    pub fn ports(&self) -> Result<Ports> {
        let Some(given) = variable("TABWIRE_PORT") else {
            return Ok(self.port);
        };
        given.parse().map_err(|next| Error::new(Code::BadSettings, format!("TABWIRE_PORT is {given}"), next))
    }

    /// These settings with a client's variables and flags on top.
    #[must_use]
    pub fn with(self, choices: Choices) -> Self {
        Self {
            browser: choices.browser.or(self.browser),
            headless: choices.headless.or(self.headless),
            tools: choices.tools.unwrap_or(self.tools),
            ..self
        }
    }
}
