//! The origins that the user has approved, and each app's prefix. Both are in `apps.json`.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, path::PathBuf};
use tabwire_base::{
    Code, Error, Result,
    apps::{Origin, plain_word},
    home::Home,
    store,
};

const MOST_APPS_OF_ORIGIN: usize = 32;

pub struct Origins {
    path: PathBuf,
    stored: Mutex<Stored>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct Stored {
    approved: BTreeSet<Origin>,
    /// These outlast an approval, so that a name never comes to mean another origin's tool.
    prefixes: Vec<Prefix>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Prefix {
    origin: Origin,
    app: String,
    prefix: String,
}

impl Origins {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.state.join("apps.json");
        Ok(Self { stored: Mutex::new(store::load(&path)?), path })
    }

    pub fn approved(&self) -> BTreeSet<Origin> {
        self.stored.lock().approved.clone()
    }

    pub fn approve(&self, origin: &Origin) -> Result<()> {
        store::change(&self.path, &mut *self.stored.lock(), |stored| Ok(stored.approved.insert(origin.clone())))
            .map(drop)
    }

    /// False if it was not approved.
    pub fn revoke(&self, origin: &Origin) -> Result<bool> {
        store::change(&self.path, &mut *self.stored.lock(), |stored| Ok(stored.approved.remove(origin)))
    }

    /// The app's id, with a number if another app had that first.
    pub fn prefix(&self, origin: &Origin, app: &str) -> Result<String> {
        let mut stored = self.stored.lock();
        let of_origin: Vec<_> = stored.prefixes.iter().filter(|known| known.origin == *origin).collect();
        if let Some(known) = of_origin.iter().find(|known| known.app == app) {
            return Ok(known.prefix.clone());
        }
        if of_origin.len() >= MOST_APPS_OF_ORIGIN {
            return Err(Error::new(
                Code::TooLarge,
                format!("{origin} has had {MOST_APPS_OF_ORIGIN} apps"),
                "keep to one appId",
            ));
        }
        let word = Some(plain_word(app)).filter(|word| !word.is_empty()).unwrap_or_else(|| "app".into());
        let mut choices = std::iter::once(word.clone()).chain((2..).map(|number| format!("{word}{number}")));
        // Some clients write `mcp__` before a server's name.
        let is_free = |choice: &String| choice != "mcp" && stored.prefixes.iter().all(|known| known.prefix != *choice);
        let prefix = choices.find(is_free).unwrap_or_default();
        store::change(&self.path, &mut *stored, |stored| {
            stored.prefixes.push(Prefix { origin: origin.clone(), app: app.into(), prefix: prefix.clone() });
            Ok(prefix)
        })
    }
}
