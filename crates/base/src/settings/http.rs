//! The `[http]` and `[tls]` tables of the settings: who may reach the listener, and its limits.

use crate::home::Home;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use url::{Host, Url};

/// What an MCP client must show over HTTP.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Auth {
    #[default]
    Token,
    /// Nothing, if it is on this machine.
    Loopback,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSettings {
    /// Further [host names](http.md#wsl-ssh-and-containers), under which a tunnel or a container reaches the MCP
    /// routes.
    #[schemars(with = "Vec<String>")]
    pub hosts: Vec<HostName>,
    /// How long a session stays with no request or stream open.
    pub grace_seconds: u32,
    /// How long a request's headers may take. It also ends an idle connection.
    pub header_seconds: u32,
    /// How long a request's body may take.
    pub body_seconds: u32,
    /// The largest message.
    pub body_bytes: u32,
    /// Past this, the oldest connection that has shown no token closes. If there is none, a new one is refused.
    pub connections: u32,
    /// Past this, the oldest idle session without tabs or files ends. If there is none, a new one is refused.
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

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    /// The path of a PEM file.
    pub certificate: PathBuf,
    /// The path of its key, also PEM.
    pub key: PathBuf,
}

impl TlsFiles {
    pub fn made_in(home: &Home) -> Self {
        let folder = home.state.join("tls");
        Self { certificate: folder.join("certificate.pem"), key: folder.join("key.pem") }
    }
}
