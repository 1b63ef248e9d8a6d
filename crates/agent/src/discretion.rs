//! What is stored of a task. Any word of its goal may be a password, in any language, so none is.

use crate::record::{Evidence, Record, Step};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tabwire_base::mask::{MASK, SHORTEST_WORD};
use url::Url;

impl Record {
    /// Without the goal, and without the plan, the remarks and the steps' results, which tend to repeat it.
    pub(crate) fn for_disk(&self) -> Self {
        let goal = Goal::new(&self.goal);
        let evidence = |found: &Evidence| Evidence {
            url: origin_of(&found.url),
            within: found.within.as_deref().map(origin_of),
            quote: goal.hidden_in(&found.quote),
        };
        let step = |step: &Step| Step { summary: String::new(), remark: String::new(), ..step.clone() };
        Self {
            goal: String::new(),
            plan: Vec::new(),
            answer: self.answer.as_ref().map(|answer| goal.hidden_in_value(answer)),
            reason: self.reason.as_ref().map(|reason| goal.hidden_in(reason)),
            evidence: self.evidence.iter().map(evidence).collect(),
            steps: self.steps.iter().map(step).collect(),
            ..self.clone()
        }
    }
}

/// A frame's site stays as it is.
fn origin_of(address: &str) -> String {
    let url = Url::parse(address).ok().filter(|_| address.contains("://"));
    url.map_or_else(
        || address.into(),
        |url| format!("{}://{}", url.scheme(), url.authority().rsplit('@').next().unwrap_or_default()),
    )
}

/// Scripts without case may have no spaces either, so each of their letters counts as a word.
fn stands_alone(c: char) -> bool {
    c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase()
}

/// All of `text`, as words and single blanks.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let end = text.find(|c: char| c.is_whitespace() || stands_alone(c)).unwrap_or(text.len());
        let (word, rest) = text.split_at(end.max(first.len_utf8()));
        text = rest;
        Some(word)
    })
}

/// Its runs of letters and digits, as it stands and as an address would mean it. Nothing but signs are one run.
fn runs(word: &str) -> Vec<String> {
    let both = format!("{word} {}", percent_decode_str(word).decode_utf8_lossy()).to_lowercase();
    let has_letters = word.contains(char::is_alphanumeric);
    let is_gap = |c: char| if has_letters { !c.is_alphanumeric() } else { c.is_whitespace() };
    both.split(is_gap).filter(|run| !run.is_empty()).map(Into::into).collect()
}

struct Goal(Vec<String>);

impl Goal {
    fn new(text: &str) -> Self {
        let mut all: Vec<_> = words(text).flat_map(runs).collect();
        all.sort_unstable();
        all.dedup();
        Self(all)
    }

    /// A language may join an ending to a password, and a page other letters.
    fn shares(&self, word: &str) -> bool {
        let holds = |whole: &str, part: &str| whole == part || (part.len() >= SHORTEST_WORD && whole.contains(part));
        runs(word).iter().any(|run| self.0.iter().any(|own| holds(own, run) || holds(run, own)))
    }

    fn hidden_in(&self, text: &str) -> String {
        words(text).map(|word| if self.shares(word) { MASK } else { word }).collect()
    }

    fn hidden_in_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.hidden_in(text).into(),
            Value::Number(number) if self.shares(&number.to_string()) => MASK.into(),
            Value::Array(items) => items.iter().map(|item| self.hidden_in_value(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (name, self.hidden_in_value(field))).collect(),
            other => other.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_of_a_goal_stays() {
        for (goal, text, stored) in [
            ("Melde dich mit Sonnenblume an", "Typed \"SONNENBLUME\", paid 12.50", "Typed *** paid 12.50"),
            ("Kirjaudu hunter2lla", "Used hunter2", "Used ***"),
            ("暗証番号はp@ss-1です", "p@ss-1 で完了", "*** ***完了"),
            ("Пароль: ёжик", "at /in?x=%D1%91%D0%B6%D0%B8%D0%BA now", "at *** now"),
            ("Use !?$% here", "It was !?$% - yes", "It was *** - yes"),
        ] {
            assert_eq!(Goal::new(goal).hidden_in(text), stored);
        }
        let answer = serde_json::json!({ "code": [4711], "total": 12 });
        assert_eq!(Goal::new("PIN 4711").hidden_in_value(&answer), serde_json::json!({ "code": ["***"], "total": 12 }));
        assert_eq!(origin_of("https://ada:pw@shop.example:81/in?x=1"), "https://shop.example:81");
        assert_eq!(origin_of("localhost:81"), "localhost:81");
    }
}
