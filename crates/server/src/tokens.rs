//! The tokens that have been given out, which are in `tokens.json`.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    pairing::{Secret, random_word},
    settings::Choices,
    store,
    text::{plain_name, quote},
    tokens::{Limits, Token, TokenStatus},
};
use tokio_util::sync::CancellationToken;

const MOST: usize = 200;

pub struct Tokens {
    path: PathBuf,
    stored: Mutex<Stored>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Given {
    #[serde(flatten)]
    pub token: Token,
    /// Ends its calls and streams.
    #[serde(skip)]
    pub revoked: CancellationToken,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct Stored {
    tokens: Vec<Given>,
}

impl Given {
    fn is_named(&self, name: &str) -> bool {
        self.token.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl Tokens {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.state.join("tokens.json");
        Ok(Self { stored: Mutex::new(store::load(&path)?), path })
    }

    pub fn with_secret(&self, secret: &str) -> Option<Given> {
        self.stored.lock().tokens.iter().find(|given| given.token.secret.is(secret)).cloned()
    }

    pub fn status(&self) -> Vec<TokenStatus> {
        let tokens = self.stored.lock().tokens.clone().into_iter().map(|given| given.token);
        tokens.map(|Token { name, limits, port, .. }| TokenStatus { name, limits, port }).collect()
    }

    pub fn give(&self, name: &str, limits: Option<Limits>, choices: Option<Choices>, port: u16) -> Result<Token> {
        let name = plain_name(name)?;
        self.change(|all| {
            let is_full = all.len() >= MOST;
            let token = match all.iter_mut().find(|given| given.is_named(name)) {
                Some(known) => &mut known.token,
                None if is_full => {
                    return Err(Error::new(Code::TooLarge, format!("there are {MOST} tokens"), "revoke some"));
                }
                None => {
                    let (secret, limits) =
                        (Secret(format!("tw_{}", random_word())), limits.clone().unwrap_or_default());
                    let token = Token { name: name.into(), secret, limits, choices: Choices::default(), port };
                    &mut all.push_mut(Given { token, revoked: CancellationToken::new() }).token
                }
            };
            // Whoever has the secret must neither gain nor seem to lose.
            if limits.is_some_and(|limits| limits != token.limits) {
                let what = format!("the token {} exists, for {}", token.name, token.limits);
                return Err(Error::bad_argument(
                    what,
                    "choose another name, or revoke it with `tabwire tokens --revoke`",
                ));
            }
            (token.choices, token.port) = (choices.unwrap_or_else(|| token.choices.clone()), port);
            Ok(token.clone())
        })
    }

    /// Gives its name as it was spelt.
    pub fn revoke(&self, name: &str) -> Result<String> {
        let missing =
            || Error::new(Code::NotFound, format!("no token is named {}", quote(name, 60)), "see `tabwire tokens`");
        let gone = self.change(|all| all.extract_if(.., |given| given.is_named(name)).next().ok_or_else(missing))?;
        gone.revoked.cancel();
        Ok(gone.token.name)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Given>) -> Result<T>) -> Result<T> {
        store::change(&self.path, &mut *self.stored.lock(), |stored| change(&mut stored.tokens))
    }
}
