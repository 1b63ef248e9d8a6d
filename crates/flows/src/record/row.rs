//! Which of a row's texts say that it is the one that a run means.

use crate::{
    params::{Values, text_of},
    template::whole_words,
};
use tabwire_engine::{Locator, Note};

/// If a value that will vary tells the row, that takes the place of the texts that held only for the recorded row.
pub fn locator_for(Note { locator, nearby, vague }: &Note, values: &Values) -> Locator {
    let holds = |text: &str, value: &str| whole_words(text, value).next().is_some();
    let mut values: Vec<_> = values.values().map(text_of).filter(|value| !value.is_empty()).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let closest = |texts: &[String], value: &str| {
        texts.iter().filter(|text| holds(text, value)).min_by_key(|text| text.len()).cloned()
    };
    let telling: Vec<_> = locator.beside.iter().chain(nearby).cloned().collect();
    let mut texts: Vec<_> = values.iter().filter_map(|value| closest(&telling, value)).collect();
    if texts.is_empty() {
        texts.extend(locator.beside.iter().chain(&locator.also).cloned());
    }
    // A row that lacks one of the values is not the one that is meant.
    for value in &values {
        if !texts.iter().chain(&locator.name).any(|text| holds(text, value)) {
            texts.extend(closest(vague, value));
        }
    }
    let mut distinct = texts.iter().enumerate().filter(|(at, text)| !texts[..*at].contains(text));
    let beside = distinct.next().map(|(_, text)| text.clone());
    Locator { beside, also: distinct.map(|(_, text)| text.clone()).collect(), ..locator.clone() }
}
