//! Keeping out of a flow's file what was typed into secret fields, and what looks like a credential.

use crate::{
    params::{Param, Values, text_of},
    step::{Slot, Step, Verb},
    template::placeholder,
};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    mask::{MASK, Masker},
    site::Site,
    vault::{self, Vault},
};
use tabwire_engine::{Agent, Mark};
use tabwire_tools::Deed;
use url::Url;

/// A password becomes a stored secret. Anything else, such as a card's number or a code, is asked for in each run.
pub struct Hidden {
    agent: Arc<Agent>,
    /// The agent that typed them may have ended, and its own with it.
    masker: Masker,
    /// Those of the vault, and the new ones.
    taken: Vec<(Site, String)>,
    passwords: Vec<Password>,
    /// The parameters that were asked for.
    wanted: Values,
    pub params: BTreeMap<String, Param>,
}

struct Password {
    origin: Url,
    name: String,
    value: String,
}

fn fresh(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// Whether it is nothing but the names of stored secrets.
fn is_by_name(value: &str) -> bool {
    vault::placeholders(value).map(|(place, _)| place.len()).sum::<usize>() == value.len()
}

impl Hidden {
    pub(super) fn new(agent: &Arc<Agent>, deeds: &[Arc<Deed>], wanted: &Values) -> Self {
        let masker = Masker::default();
        let private = deeds.iter().flat_map(|deed| &deed.notes.marks).filter(|mark| mark.privacy.is_some());
        private.filter(|mark| !is_by_name(&mark.value)).for_each(|mark| masker.remember(&mark.value));
        let taken = Vault::of(agent.home()).names().unwrap_or_default();
        Self {
            agent: agent.clone(),
            masker,
            taken,
            passwords: Vec::new(),
            wanted: wanted.clone(),
            params: BTreeMap::new(),
        }
    }

    fn holds_secret(&self, text: &str) -> bool {
        self.masker.mask(text) != text || self.agent.holds_secret(text)
    }

    fn parameter(&mut self, stem: &str) -> String {
        let name = fresh(stem, |name| self.params.contains_key(name) || self.wanted.contains_key(name));
        self.params.insert(name.clone(), Param { private: true, ..Param::default() });
        placeholder(&name)
    }

    /// What stands in the file for the value that went into a secret field.
    fn stand_in(&mut self, mark: &Mark) -> Option<String> {
        let privacy = mark.privacy.as_ref().filter(|_| !is_by_name(&mark.value))?;
        if let Some((name, _)) = self.wanted.iter().find(|(_, value)| text_of(value) == mark.value) {
            self.params.insert(name.clone(), Param { private: true, ..Param::default() });
            return Some(placeholder(name));
        }
        let is_storable = privacy.is_password && vault::placeholders(&mark.value).next().is_none();
        let place =
            Url::parse(&privacy.origin).ok().filter(|origin| is_storable && origin.scheme().starts_with("http"));
        let Some((site, origin)) = place.and_then(|origin| Some((Site::of(origin.as_str())?, origin))) else {
            let label =
                mark.note.as_ref().and_then(|note| note.locator.name.clone()).unwrap_or_default().to_lowercase();
            let words: Vec<_> = label
                .split(|c: char| !c.is_ascii_alphabetic())
                .filter(|word| (1..20).contains(&word.len()))
                .take(3)
                .collect();
            return Some(self.parameter(&if words.is_empty() || words == ["tab"] {
                "private".into()
            } else {
                words.join("_")
            }));
        };
        if let Some(known) = self.passwords.iter().find(|known| known.origin == origin && known.value == mark.value) {
            return Some(vault::placeholder(&known.name));
        }
        let stored = Vault::of(self.agent.home());
        let is_other = |name: &str| {
            self.taken.contains(&(site.clone(), name.into()))
                && !stored.to_type(&origin, name).is_ok_and(|value| value == mark.value)
        };
        let name = fresh("password", is_other);
        self.taken.push((site, name.clone()));
        self.passwords.push(Password { origin, name: name.clone(), value: mark.value.clone() });
        Some(vault::placeholder(&name))
    }

    /// `marks` are those of the step's deed.
    pub(super) fn clear(&mut self, step: &mut Step, marks: &[Mark]) -> Result<()> {
        let refusal =
            |what: &str| Error::new(Code::Forbidden, what, "leave it out with from and to, or do it with browser_fill");
        let spells = step
            .text("press")
            .is_some_and(|keys| keys.split(' ').any(|key| key.trim_start_matches("Shift+").chars().count() == 1));
        if spells && marks.iter().any(|mark| mark.privacy.is_some()) {
            return Err(refusal("keys were pressed one by one in a secret field"));
        }
        let mut typed =
            marks.iter().filter(|_| matches!(step.verb, Verb::Fill | Verb::Keys)).collect::<Vec<_>>().into_iter();
        step.rewrite(&mut |slot, text| {
            let mark = (slot == Slot::Typed).then(|| typed.next()).flatten();
            mark.and_then(|mark| self.stand_in(mark)).unwrap_or_else(|| self.without_secrets(text))
        });
        for locator in step.targets_mut().into_iter().filter_map(Value::as_object_mut) {
            locator.retain(|key, value| !["or", "href"].contains(&&**key) || !self.holds_secret(&value.to_string()));
        }
        let rest = step.args.iter().filter(|(key, _)| ["script", "items", "press"].contains(&key.as_str()));
        match rest
            .map(|(_, value)| value)
            .chain(step.targets().iter().filter_map(|target| target.get("css")))
            .any(|value| value.as_str().is_some_and(|text| self.holds_secret(text)))
        {
            true => Err(refusal("a script or a selector holds a password or a token")),
            false => Ok(()),
        }
    }

    fn without_secrets(&mut self, text: &str) -> String {
        if is_by_name(text) || !self.holds_secret(text) {
            return text.into();
        }
        let masked = self.agent.mask_fully(&self.masker.mask(text));
        let mut parts = masked.split(MASK);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |whole, part| whole + &self.parameter("private") + part)
    }

    /// Stores the passwords, and says so. None takes the place of another value.
    pub fn store(&self) -> Result<Vec<String>> {
        let stored = Vault::of(self.agent.home());
        let store = |Password { origin, name, value }: &Password| {
            if stored.get(origin, name)?.is_none() {
                stored.set(origin, name, value)?;
            }
            Ok(format!("a password is kept apart, as the secret {name} of {}", origin.origin().ascii_serialization()))
        };
        self.passwords.iter().map(store).collect()
    }
}
