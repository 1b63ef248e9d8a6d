//! Keeping out of a flow's file what was typed into secret fields, and what looks like a credential.

use crate::{
    params::{Param, Values, text_of},
    step::{Slot, Step, Verb},
    template::{escape, fresh, placeholder},
};
use serde_json::Value;
use std::{collections::BTreeMap, ops::Range, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    mask::{MASK, SHORTEST_WORD, Secret, is_distinctive, names_secret},
    site::Site,
    vault::{self, Vault},
};
use tabwire_engine::{Agent, Mark};
use tabwire_tools::{Caller, Deed};
use url::Url;

/// A password becomes a stored secret. Anything else, such as a card's number or a code, is asked for in each run.
pub struct Hidden {
    agent: Arc<Agent>,
    /// All that went into secret fields and prompts, the longest first. The agent may have ended, and forgets short ones.
    typed: Vec<String>,
    /// The values that have become parameters, with what stands for them.
    replaced: BTreeMap<String, String>,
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

/// Whether the answer to a prompt with this message is no matter for a file.
pub fn asks_for_secret(message: &str) -> bool {
    const OTHERS: [&str; 8] =
        ["passphrase", "passwd", "2fa", "mfa", "securitycode", "verificationcode", "timecode", "authenticationcode"];
    let message = message.to_lowercase();
    let words: Vec<_> = message.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut phrases = words.windows(1).chain(words.windows(2)).map(|phrase| phrase.concat());
    phrases.any(|phrase| names_secret(&phrase) || OTHERS.contains(&&*phrase))
}

fn private_values(deed: &Deed) -> impl Iterator<Item = &str> {
    let answer = deed.args["text"].as_str().filter(|_| deed.notes.dialog.as_deref().is_some_and(asks_for_secret));
    deed.notes.marks.iter().filter(|mark| mark.privacy.is_some()).map(|mark| &*mark.value).chain(answer)
}

/// Whether it is nothing but the names of stored secrets.
fn is_by_name(value: &str) -> bool {
    vault::placeholders(value).map(|(place, _)| place.len()).sum::<usize>() == value.len()
}

impl Hidden {
    pub fn new(caller: &Caller, wanted: &Values) -> Self {
        let trail = caller.registry.trails.of(&caller.agent);
        let values = trail.deeds.iter().flat_map(|deed| private_values(deed));
        let mut typed: Vec<_> = values
            .filter(|value| !is_by_name(value) && value.chars().count() >= SHORTEST_WORD)
            .map(String::from)
            .collect();
        typed.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self {
            agent: caller.agent.clone(),
            typed,
            replaced: BTreeMap::new(),
            taken: Vault::of(caller.agent.home()).names().unwrap_or_default(),
            passwords: Vec::new(),
            wanted: wanted.clone(),
            params: BTreeMap::new(),
        }
    }

    /// A typed value that is in `text`, and its first place. In a field's name or a selector, a plain word is chance.
    fn typed_in(&self, slot: Slot, text: &str) -> Option<(String, Range<usize>)> {
        let counts = |value: &&String| !matches!(slot, Slot::Label | Slot::Target) || is_distinctive(value);
        let is_text = |place: &Range<usize>| {
            let is_parameter = text[..place.start].ends_with("{{") && text[place.end..].starts_with("}}");
            !is_parameter && !vault::placeholders(text).any(|(name, _)| name.contains(&place.start))
        };
        let place_of = |value: &String| Secret::from(&**value).places(text).into_iter().find(is_text);
        self.typed.iter().filter(counts).find_map(|value| Some((value.clone(), place_of(value)?)))
    }

    pub fn holds_secret(&self, slot: Slot, text: &str) -> bool {
        self.typed_in(slot, text).is_some() || self.agent.holds_secret(text)
    }

    /// For a description, or another text of the agent's own.
    pub fn require_clean(&self, what: &str, text: &str) -> Result<()> {
        match self.holds_secret(Slot::Plain, text) {
            true => Err(Error::new(Code::Forbidden, format!("the {what} holds a password or a token"), "leave it out")),
            false => Ok(()),
        }
    }

    /// The one parameter that stands for `value`, under the name that was asked for, or else after `stem`.
    fn parameter_for(&mut self, value: &str, stem: &str) -> String {
        if let Some((name, _)) = self.wanted.iter().find(|(_, wanted)| text_of(wanted) == value) {
            self.params.insert(name.clone(), Param { private: true, ..Param::default() });
            return placeholder(name);
        }
        let stand_in = self.replaced.get(value).cloned().unwrap_or_else(|| self.parameter(stem));
        self.replaced.insert(value.into(), stand_in.clone());
        stand_in
    }

    fn parameter(&mut self, stem: &str) -> String {
        self.declare(stem, Param { private: true, ..Param::default() })
    }

    fn declare(&mut self, stem: &str, param: Param) -> String {
        let name = fresh(stem, |name| self.params.contains_key(name) || self.wanted.contains_key(name));
        self.params.insert(name.clone(), param);
        placeholder(&name)
    }

    /// What stands in the file for the value that went into a secret field.
    fn stand_in(&mut self, mark: &Mark) -> Option<String> {
        let privacy = mark.privacy.as_ref().filter(|_| !is_by_name(&mark.value))?;
        if self.wanted.values().any(|value| text_of(value) == mark.value) {
            return Some(self.parameter_for(&mark.value, "private"));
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
        let name = fresh("password", |name| is_other(name) || self.passwords.iter().any(|known| known.name == name));
        self.taken.push((site, name.clone()));
        self.passwords.push(Password { origin, name: name.clone(), value: mark.value.clone() });
        Some(vault::placeholder(&name))
    }

    /// Whatever a prompt's words, it may ask for a password, so its answer is saved only as a parameter's default.
    fn stand_in_for_answer(&mut self, step: &Step) -> Option<String> {
        let text = step.text("text").filter(|text| step.verb == Verb::Dialog && !text.is_empty())?;
        if step.text("message").is_some_and(asks_for_secret) || self.holds_secret(Slot::Plain, text) {
            return Some(self.parameter_for(text, "answer"));
        }
        let is_named = self.wanted.values().any(|value| escape(&text_of(value)) == text);
        (!is_named).then(|| self.declare("answer", Param::default()))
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
        let answer = self.stand_in_for_answer(step);
        if answer.is_some() {
            step.args["text"] = Value::Null;
        }
        step.rewrite(&mut |slot, text| {
            let mark = (slot == Slot::Typed).then(|| typed.next()).flatten();
            mark.and_then(|mark| self.stand_in(mark)).unwrap_or_else(|| self.without_secrets(slot, text))
        });
        step.args.extend(answer.map(|answer| ("text".into(), answer.into())));
        for locator in step.targets_mut().into_iter().filter_map(Value::as_object_mut) {
            let is_optional = |key: &str| ["or", "href"].contains(&key);
            locator.retain(|key, value| !is_optional(key) || !self.holds_secret(Slot::Plain, &value.to_string()));
        }
        let code = ["script", "press"].into_iter().filter_map(|key| Some((Slot::Plain, step.text(key)?)));
        let selectors =
            step.targets().into_iter().filter_map(|target| target["css"].as_str()).chain(step.text("items"));
        match code.chain(selectors.map(|css| (Slot::Target, css))).any(|(slot, text)| self.holds_secret(slot, text)) {
            true => Err(refusal("a script or a selector holds a password or a token")),
            false => Ok(()),
        }
    }

    fn without_secrets(&mut self, slot: Slot, text: &str) -> String {
        if is_by_name(text) || !self.holds_secret(slot, text) {
            return text.into();
        }
        let (mut out, mut rest) = (String::new(), text);
        while let Some((value, place)) = self.typed_in(slot, rest) {
            out += &self.without_secrets(slot, &rest[..place.start]);
            out += &self.parameter_for(&value, "private");
            rest = &rest[place.end..];
        }
        let masked = self.agent.mask_fully(rest);
        let mut parts = masked.split(MASK);
        let first = out + parts.next().unwrap_or_default();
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
