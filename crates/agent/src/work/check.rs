//! Comparing a model's claim with the page.

use super::{
    Flow, Work,
    instructions::CHECKING,
    page::{self, Words},
};
use crate::{fence::fenced, question::Question, record::Evidence};
use serde_json::{Value, json};
use std::cell::LazyCell;
use tabwire_base::{
    Code, Error, Result,
    text::{one_line, quote},
};
use tabwire_engine::MAX_BUDGET;

const IN_A_FIELD: &str = "(only typed or chosen in a field) ";
const QUOTE_CHARS: usize = 500;
const MOST_QUOTES: usize = 20;
const MOST_EVIDENCE: usize = 50;
/// Each of the largest budget.
const MOST_PARTS: usize = 25;
const MOST_TABS: usize = 8;
const SHOWN_STEPS: usize = 40;

impl Work {
    /// Finds each quote on an open page, or among those that were found earlier. The address is tabwire's, not the model's.
    pub(super) async fn find_quotes(&self, quotes: &[String]) -> Flow<Result<Vec<Evidence>>> {
        if quotes.len() > MOST_QUOTES || quotes.iter().any(|quote| quote.chars().count() > QUOTE_CHARS) {
            let next = format!("give up to {MOST_QUOTES} of up to {QUOTE_CHARS} characters");
            return Ok(Err(Error::bad_argument("the quotes are too long", next)));
        }
        let mut found: Vec<Option<Evidence>> = vec![None; quotes.len()];
        for tab in self.tabs().into_iter().take(MOST_TABS) {
            self.search(tab, quotes, &mut found).await?;
        }
        let known = self.task.record().evidence.clone();
        let settle = |(words, found): (&String, Option<Evidence>)| {
            let earlier = known.iter().find(|known| Words::of(&known.quote).has(&Words::of(words))).cloned();
            let next = "quote the exact words that a page shows now";
            found
                .or(earlier)
                .ok_or_else(|| Error::new(Code::NotFound, format!("{} is not on the page", quote(words, 200)), next))
        };
        Ok(quotes.iter().zip(found).map(settle).collect())
    }

    async fn search(&self, tab: u64, quotes: &[String], found: &mut [Option<Evidence>]) -> Flow<()> {
        let (mut args, mut text, mut url) = (json!({ "scope": "page", "max_chars": MAX_BUDGET }), String::new(), None);
        for _ in 0..MOST_PARTS {
            if found.iter().all(Option::is_some) {
                break;
            }
            let Ok(view) = self.call_in(tab, "browser_snapshot", args.clone()).await? else { break };
            url = url.or_else(|| Some(view.text.lines().find_map(page::heading)?.url.to_owned()));
            // The model could have written any other page itself.
            let Some(url) =
                url.as_ref().filter(|url| ["http:", "https:", "file:"].iter().any(|scheme| url.starts_with(scheme)))
            else {
                break;
            };
            // A quote may run across two parts.
            text = format!("{}\n{}", text.lines().next_back().unwrap_or_default(), page::content(&view.text));
            let (words, untyped) = (Words::of(&text), LazyCell::new(|| Words::of(&page::without_values(&text))));
            for (quote, place) in quotes.iter().zip(&mut *found).filter(|(quote, _)| words.has(&Words::of(quote))) {
                let mark = if untyped.has(&Words::of(quote)) { "" } else { IN_A_FIELD };
                let quote = format!("{mark}{}", page::tidy(quote, QUOTE_CHARS));
                place.get_or_insert_with(|| Evidence { url: url.clone(), quote });
            }
            let Some(cursor) = page::cursor(&view.text) else { break };
            args = json!({ "cursor": cursor, "max_chars": MAX_BUDGET });
        }
        Ok(())
    }

    pub(super) fn keep_evidence(&self, found: Vec<Evidence>) {
        self.task.record.send_modify(|record| {
            record.evidence.retain(|known| !found.contains(known));
            record.evidence.extend(found);
            record.evidence.dedup();
            record.evidence.drain(..record.evidence.len().saturating_sub(MOST_EVIDENCE));
        });
    }

    /// Has the model judge a claim without the conversation that led to it. Gives its objection.
    pub(super) async fn final_check(&self, answer: &Value, fresh: &[Evidence]) -> Flow<Option<String>> {
        let (steps, quotes) = {
            let record = self.task.record();
            let steps = (1..).zip(&record.steps).skip(record.steps.len().saturating_sub(SHOWN_STEPS));
            let quotes = record.evidence.iter().filter(|known| !fresh.contains(known)).chain(fresh);
            let quotes: Vec<_> =
                quotes.map(|found| format!("{} {}", quote(&found.quote, QUOTE_CHARS), found.url)).collect();
            (steps.map(|(number, step)| step.line(number)).collect::<Vec<_>>(), quotes)
        };
        let text = format!(
            "The user's goal:\n{}\n\nThe agent's answer:\n{}\n\nIts steps:\n{}\n\nQuotes that were found on its pages:\n{}\n\n\
             The page now:\n{}",
            self.brief.goal,
            fenced(&answer.to_string()),
            fenced(&steps.join("\n")),
            fenced(&quotes.join("\n")),
            fenced(&self.look().await?.text),
        );
        let schema = json!({
            "type": "object",
            "properties": {
                "reason": { "type": "string", "description": "One sentence" },
                "holds": { "type": "boolean", "description": "Whether the goal is met and the answer right" },
            },
            "required": ["reason", "holds"],
        });
        let mut question = Question::new(CHECKING, &text, &schema)?;
        loop {
            let reply = self.consult(question.prompt()).await?;
            if let Some(verdict) = question.take(&reply).map_err(|error| error.noting("in the final check"))? {
                let reason = one_line(verdict["reason"].as_str().unwrap_or_default(), QUOTE_CHARS);
                return Ok((verdict["holds"] != true).then_some(reason));
            }
        }
    }
}
