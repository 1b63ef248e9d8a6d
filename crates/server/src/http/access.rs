//! Who an MCP request is from: its token, and what its URL asks for.

use super::{
    connections::Trust,
    guard::{Source, remember, text_of},
    refusal::Refused,
};
use crate::{hub::Hub, sessions::Applicant, tokens::Given};
use axum::{
    extract::{FromRequestParts, Path},
    http::{header, request::Parts},
};
use serde_json::json;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    link::Client,
    pairing::random_word,
    settings::{Auth, Choices, ToolSet},
    text::{plain_name, quote},
    tokens::{DEFAULT_NAME, Limits},
};
use tabwire_engine::Stay;
use tokio_util::sync::CancellationToken;

const UNNAMED: &str = "MCP client";

pub struct Access {
    pub hub: Arc<Hub>,
    /// Unset where none is needed.
    given: Option<Given>,
    source: Source,
    query: String,
    /// The token, if the URL has it.
    pub in_url: Option<String>,
}

impl FromRequestParts<Arc<Hub>> for Access {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, Refused> {
        let source = parts.extensions.get().copied().unwrap_or(Source::Elsewhere);
        let mut access = Self {
            hub: hub.clone(),
            given: None,
            in_url: None,
            source,
            query: parts.uri.query().unwrap_or_default().into(),
        };
        let in_path = Path::<String>::from_request_parts(parts, hub).await.ok().map(|Path(token)| token);
        access.in_url = in_path.or_else(|| access.parameter("token"));
        let bearer = text_of(&parts.headers, header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // A host in between may add a bearer of its own to a URL that has a token.
        let shown = access.in_url.clone().or_else(|| bearer.map(|(_, secret)| secret.into()));
        access.given = access.authenticate(shown).inspect_err(|error| remember(hub, error))?;
        parts.extensions.get::<Trust>().inspect(|trust| trust.grant());
        Ok(access)
    }
}

impl Access {
    fn authenticate(&self, shown: Option<String>) -> Result<Option<Given>> {
        let refusal = |what| Error::new(Code::Denied, what, "give the client the URL that `tabwire url` prints");
        if let Some(secret) = shown {
            return self
                .hub
                .tokens
                .with_secret(secret.trim())
                .map(Some)
                .ok_or_else(|| refusal("the token is wrong or revoked"));
        }
        let is_open = self.hub.engine.settings().is_ok_and(|settings| settings.auth == Auth::Loopback);
        (is_open && self.source == Source::ThisMachine)
            .then_some(None)
            .ok_or_else(|| refusal("the request has no token"))
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into())
    }

    pub fn token(&self) -> Option<&str> {
        self.given.as_ref().map(|given| &*given.token.name)
    }

    /// For a client with a session, which is an agent of its own unless its URL names one.
    pub fn for_session(&self) -> Result<Applicant> {
        match self.parameter("agent") {
            Some(_) => self.by_name(""),
            None => self.applicant(random_word(), Stay::WhileConnected),
        }
    }

    /// For a client that is known by its token and a name: that in its URL, or else its own.
    pub fn by_name(&self, own: &str) -> Result<Applicant> {
        let named = self.parameter("agent");
        let name = named.as_deref().map(plain_name).transpose()?.unwrap_or(&own[..own.floor_char_boundary(200)]);
        self.applicant(json!([self.token(), name]).to_string(), Stay::ByLease)
    }

    fn applicant(&self, agent: String, stay: Stay) -> Result<Applicant> {
        let (token, base) = (self.given.as_ref().map(|given| &given.token), self.hub.url_client());
        let limits = token.map(|token| token.limits.clone()).unwrap_or_default();
        let choices = token.map(|token| token.choices.clone()).unwrap_or_default();
        let client = Client {
            agent,
            name: self.token().filter(|name| *name != DEFAULT_NAME).unwrap_or(UNNAMED).into(),
            token: self.token().map(String::from),
            choices: Choices {
                browser: choices.browser.or(base.choices.browser),
                headless: choices.headless.or(base.choices.headless),
                tools: self.tool_sets()?.or(limits.sets.clone()).or(base.choices.tools),
            },
            // Another machine's folders are not this one's, and a client under limits must not widen them.
            limits: Limits { no_roots: limits != Limits::default() || self.source == Source::Elsewhere, ..limits },
            ..base
        };
        let ended = self.given.as_ref().map_or_else(CancellationToken::new, |given| given.revoked.child_token());
        Ok(Applicant { client, stay, ended })
    }

    fn tool_sets(&self) -> Result<Option<Vec<ToolSet>>> {
        let read = |list: String| {
            let sets = list.split(',').map(ToolSet::named).collect::<Result<_, _>>();
            sets.map_err(|next| Error::bad_argument(format!("tools is {} in the URL", quote(&list, 60)), next))
        };
        self.parameter("tools").map(read).transpose()
    }
}
