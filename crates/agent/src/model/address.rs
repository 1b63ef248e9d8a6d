//! Where a model's server is, and how it is reached.

use super::no_model;
use genai::{Client, ModelIden, adapter::AdapterKind};
use std::time::Duration;
use tabwire_base::{Code, Error, Result, pairing::Secret, settings::AgentSettings, site::is_loopback};
use url::Url;

const CONNECTING: Duration = Duration::from_secs(10);
/// A model on a laptop can take this long to read a prompt.
const SILENCE: Duration = Duration::from_secs(5 * 60);

/// Where the configured model is.
pub struct Address {
    pub name: String,
    pub url: Url,
    pub(super) kind: AdapterKind,
    /// It is the provider's own server.
    pub(super) is_usual: bool,
}

impl Address {
    pub async fn of(settings: &AgentSettings) -> Result<Self> {
        let unfit = |what: &str, next| Error::new(Code::BadSettings, format!("{what} under [agent]"), next);
        let name = settings.model.as_deref().map(str::trim).filter(|name| !name.is_empty()).ok_or_else(no_model)?;
        let has_path = settings.base_url.as_ref().is_some_and(|url| url.path() != "/");
        let kind = match AdapterKind::from_model(name).map_err(Error::internal)? {
            // Every name that means no provider comes out as Ollama's.
            AdapterKind::Ollama if name.contains("::") && !name.starts_with("ollama::") => {
                let next = "write anthropic::, openai::, openai_resp::, gemini:: or ollama:: before its name";
                return Err(unfit("the model has an unknown provider", next));
            }
            AdapterKind::Ollama if has_path && !name.contains("::") => AdapterKind::OpenAI,
            kind => kind,
        };
        let client = Client::builder().with_reqwest(http_client(false)?).build().map_err(Error::internal)?;
        let usual = client.resolve_service_target(ModelIden::new(kind, name)).await.map_err(Error::internal)?;
        let usual = Url::parse(usual.endpoint.base_url()).map_err(Error::internal)?;
        let mut url = settings.base_url.clone().unwrap_or_else(|| usual.clone());
        if !matches!(url.scheme(), "http" | "https") || url.password().is_some() {
            return Err(unfit("base_url is unfit", "give an http or https address without a password"));
        }
        url.set_path(&format!("{}/", if has_path { url.path() } else { usual.path() }.trim_end_matches('/')));
        Ok(Self { name: name.into(), is_usual: url.origin() == usual.origin(), url, kind })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub(super) fn is_known_to_see(&self) -> bool {
        use AdapterKind::{Anthropic, Gemini, GeminiIx, OpenAI, OpenAIResp};
        self.is_usual && matches!(self.kind, Anthropic | Gemini | GeminiIx | OpenAI | OpenAIResp)
    }
}

fn is_local(url: &Url) -> bool {
    url.host().is_some_and(|host| is_loopback(&host))
}

/// It follows no redirect, which would take a key along.
fn http_client(is_local: bool) -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let builder = builder.connect_timeout(CONNECTING).read_timeout(SILENCE);
    let builder = builder.user_agent(concat!("tabwire/", env!("CARGO_PKG_VERSION")));
    if is_local { builder.no_proxy() } else { builder }.build().map_err(Error::internal)
}

/// For a server of the settings.
pub fn client_for(url: &Url, key: Option<&Secret>) -> Result<reqwest::Client> {
    if key.is_some() && url.scheme() != "https" && !is_local(url) {
        let what = format!("the key for {} would travel unencrypted", url.origin().ascii_serialization());
        return Err(Error::new(Code::BadSettings, what, "have the user give an https address under [agent]"));
    }
    http_client(is_local(url))
}
