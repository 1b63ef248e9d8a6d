//! The other extensions of the user's browser. The extension refuses all of this until the user allows it there.

use super::{Agent, opening::Choice};
use crate::user::gate::Gate;
use serde_json::Value;
use std::sync::Arc;
use tabwire_base::{
    Code, Error, Result,
    orders::Question,
    text::{clip, defuse_json},
};

const MESSAGE_BYTES: usize = 1 << 20;

impl Agent {
    pub async fn manage_extensions(
        self: &Arc<Self>,
        browser: Option<&str>,
        action: &str,
        id: &str,
        message: Value,
    ) -> Result<String> {
        if message.to_string().len() > MESSAGE_BYTES {
            return Err(Error::new(Code::TooLarge, "the message is over 1 MiB", "send less at a time"));
        }
        let Choice::Paired(profile) = self.choose(browser, None)? else {
            let next = "use the user's own browser, once one is paired";
            return Err(Error::new(Code::Unsupported, "only a paired browser's extensions can be managed", next));
        };
        profile.await_link().await?;
        let details = || profile.relay.manage_extensions("details", id, Value::Null);
        if action == "uninstall" {
            let is_this =
                |question: &Question| matches!(question, Question::Uninstall { extension, .. } if extension == id);
            let asked = match self.commons.approvals.find(|asked| asked.is_from(self) && is_this(&asked.question)) {
                Some(asked) => asked.id,
                None => {
                    let name = clip(details().await?["name"].as_str().unwrap_or_default(), 80).into();
                    self.commons.approvals.raise(
                        self,
                        Some(Gate::Paired(profile.clone())),
                        None,
                        Question::Uninstall { extension: id.into(), name },
                    )?
                }
            };
            self.await_answer(&asked, Some(&profile), self.answer_time()).await?;
            return match details().await {
                Err(Error { code: Code::NotFound, .. }) => Ok("the user has removed it".into()),
                Err(error) => Err(error),
                Ok(_) => Err(Error::new(
                    Code::NotAccepted,
                    "the user agreed, but it is still installed",
                    "ask them to remove it in the browser",
                )),
            };
        }
        let lines = match profile.relay.manage_extensions(action, id, message).await? {
            Value::Array(all) if action == "list" && all.is_empty() => vec!["there is no other extension".into()],
            Value::Array(all) if action == "list" => all.iter().map(Value::to_string).collect(),
            url if action == "options" => {
                vec![format!("opened {url} for the user; browsers keep agents out of extensions' pages")]
            }
            value => vec![value.to_string()],
        };
        Ok(defuse_json(&lines.join("\n")).into())
    }
}
