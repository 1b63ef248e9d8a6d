//! The `[http]` and `[tls]` tables of the settings: who may reach the listener, and its limits.

use crate::home::Home;
use serde::Deserialize;
use std::path::PathBuf;
use url::{Host, Url};

/// What an MCP client must show over HTTP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Auth {
    #[default]
    Token,
    /// Nothing, if it is on this machine.
    Loopback,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSettings {
    /// The names under which a tunnel or a container reaches the MCP routes.
    pub hosts: Vec<HostName>,
    /// How long a session stays with no request or stream open.
    pub grace_seconds: u32,
    pub header_seconds: u32,
    pub body_seconds: u32,
    pub body_bytes: u32,
    pub connections: u32,
    pub sessions: u32,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            grace_seconds: 60,
            header_seconds: 10,
            body_seconds: 10,
            body_bytes: 1 << 20,
            connections: 512,
            sessions: 256,
        }
    }
}

/// A host without its port. It may be written with one, or as the URL that a tunnel prints.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(pub Host);

impl TryFrom<String> for HostName {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let written = written.trim();
        let url = Url::parse(&if written.contains("://") { written.into() } else { format!("http://{written}") });
        let host = url.ok().and_then(|url| Some(url.host()?.to_owned())).filter(|_| !written.contains(['*', ',']));
        host.map(Self).ok_or_else(|| format!("{written:?} is not one host name, such as \"host.docker.internal\""))
    }
}

/// Both are PEM.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl TlsFiles {
    pub fn made_in(home: &Home) -> Self {
        let folder = home.state.join("tls");
        Self { certificate: folder.join("certificate.pem"), key: folder.join("key.pem") }
    }
}
