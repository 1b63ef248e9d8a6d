//! Typing the user's stored secrets, which agents know only as `{{secret:name}}`.

use crate::Turn;
use serde_json::Value;
use tabwire_base::{
    Code, Error, Result, mask,
    vault::{self, Vault},
};
use tabwire_driver::DocumentId;
use url::Url;

impl Turn {
    /// `text` with the secrets that it names, which must be those of the document's site. Unset if it names none.
    pub(super) async fn with_secrets(&self, document: &DocumentId, text: &str) -> Result<Option<String>> {
        if vault::placeholders(text).next().is_none() {
            return Ok(None);
        }
        let origin = self.origin_of(document).await?;
        let (stored, mut whole, mut copied) = (Vault::of(self.agent.home()), String::new(), 0);
        for (place, name) in vault::placeholders(text) {
            let value = stored.to_type(&origin, name)?;
            mask::hide_everywhere(&value);
            self.agent.note_typed_secret();
            whole.extend([&text[copied..place.start], &value]);
            copied = place.end;
        }
        Ok(Some(whole + &text[copied..]))
    }

    /// The document tells it itself, since a sandboxed one has none, whatever its address.
    async fn origin_of(&self, document: &DocumentId) -> Result<Url> {
        let origin: String = self.tab.call(document, "origin", Value::Null).await?;
        Url::parse(&origin).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::new(Code::Forbidden, "the field's page belongs to no site", "type a secret only on its own site")
        })
    }

    /// Input follows the focus, which any frame can take. So all other documents swallow it until this is lifted.
    pub(super) fn confine_input(&mut self, document: Option<&DocumentId>) {
        if std::mem::replace(&mut self.confined, document.cloned()).is_some() {
            self.unseal();
        }
    }
}
