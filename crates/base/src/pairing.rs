//! How the daemon and an extension prove to each other that they share a secret, without sending it.

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// The code that anyone may pair with while `open` is set under `[extension]`.
pub const OPEN_CODE: &str = "open";

/// A pairing code, the lasting key that one led to, or a token.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Secret")
    }
}

/// 122 random bits, in hex.
pub fn random_word() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl Secret {
    pub fn sign(&self, message: &str) -> String {
        hex::encode(self.mac(message).finalize().into_bytes())
    }

    /// In constant time.
    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        hex::decode(signature).is_ok_and(|signature| self.mac(message).verify_slice(&signature).is_ok())
    }

    /// In constant time.
    pub fn is(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }

    fn mac(&self, message: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length").chain_update(message)
    }
}

/// All that an extension needs to pair.
#[derive(Debug, Serialize, Deserialize)]
pub struct Invitation {
    pub port: u16,
    pub code: Secret,
}

impl Invitation {
    /// For pasting, and for a pairing file.
    pub fn text(&self) -> String {
        format!("tabwire:{}:{}", self.port, self.code.0)
    }

    /// The extension notices this address, and asks the user whether to pair.
    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/pair#{}", self.port, self.text())
    }
}
