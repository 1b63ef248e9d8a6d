//! The `[policy]` table of the settings: what the user lets agents do. No tool loosens it.

use crate::site::{Domain, Domains, Site};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// `"all"`, or a list of [sites](your-browser.md#sharing-and-consent) that need no asking in your browser.
    #[schemars(with = "String", extend("default" = "ask"))]
    pub sites: Sites,
    /// The same for running scripts on an allowed site. Unset: `"all"` if `sites` is, else `"ask"`.
    #[schemars(with = "String")]
    scripts: Option<Sites>,
    /// If it has any, every agent's tabs reach only these [domains](safety.md#domain-lists).
    #[schemars(with = "Vec<String>")]
    allow_domains: Vec<Domain>,
    /// Domains that no agent's tab reaches.
    #[schemars(with = "Vec<String>")]
    block_domains: Vec<Domain>,
    #[serde(skip)]
    domains: OnceLock<Domains>,
    /// Tools that are refused and unlisted. So is one that is off in any browser's popup.
    pub disabled_tools: Vec<String>,
    /// Or `"never"`, or `"when_needed"`: only if you chose a browser to launch, have paired none, or a call found yours
    /// unable in the last 10 minutes. The strictest of this and the popups' settings wins.
    #[schemars(with = "String")]
    pub launch: Launching,
    /// Lets `approve` and `resume` work without a terminal, and so for an agent with a shell.
    pub shell_approvals: bool,
    /// How long a call waits for your answer.
    pub approval_seconds: u16,
    /// Whether [`devtools_cdp`](devtools.md#safety) works, which no other rule can bind.
    pub raw_protocol: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            sites: Sites::Only(Vec::new()),
            scripts: None,
            allow_domains: Vec::new(),
            block_domains: Vec::new(),
            domains: OnceLock::new(),
            disabled_tools: Vec::new(),
            launch: Launching::default(),
            shell_approvals: false,
            approval_seconds: 25,
            raw_protocol: false,
        }
    }
}

impl Policy {
    pub fn allows_scripts(&self, site: &Site) -> bool {
        self.sites.allows_scripts(self.scripts.as_ref(), site)
    }

    pub fn domains(&self) -> &Domains {
        self.domains.get_or_init(|| Domains {
            allow: Some(self.allow_domains.clone()).filter(|allow| !allow.is_empty()),
            block: self.block_domains.clone(),
        })
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "WrittenSites")]
pub enum Sites {
    All,
    Only(Vec<Site>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = r#"give "all", "ask" or a list of sites"#)]
enum WrittenSites {
    Word(String),
    List(Vec<String>),
}

impl TryFrom<WrittenSites> for Sites {
    type Error = String;

    fn try_from(written: WrittenSites) -> Result<Self, String> {
        match written {
            WrittenSites::Word(word) if word == "all" => Ok(Self::All),
            WrittenSites::Word(word) if word == "ask" => Ok(Self::Only(Vec::new())),
            WrittenSites::Word(_) => Err(r#"give "all", "ask" or a list such as ["example.com"]"#.into()),
            WrittenSites::List(list) => {
                list.iter().map(|site| Site::parse(site)).collect::<Result<_, _>>().map(Self::Only)
            }
        }
    }
}

impl Sites {
    /// Without a rule of their own, scripts may run only if all sites are allowed.
    pub fn allows_scripts(&self, scripts: Option<&Self>, site: &Site) -> bool {
        scripts.map_or(matches!(self, Self::All), |scripts| scripts.has(site))
    }

    pub fn has(&self, site: &Site) -> bool {
        match self {
            Self::All => true,
            Self::Only(sites) => sites.contains(site),
        }
    }
}

/// When an agent may have a browser launched, from the loosest to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Launching {
    #[default]
    Always,
    /// If the user chose a browser to launch, has paired none, or a call has just found theirs unable.
    WhenNeeded,
    Never,
}
