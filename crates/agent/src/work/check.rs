//! Comparing a model's claim with the page.

use super::{
    Flow, Work,
    instructions::CHECKING,
    page::{self, Words},
};
use crate::{fence::fenced, question::Question, record::Evidence};
use serde_json::{Value, json};
use tabwire_base::{
    Code, Error, Result,
    site::Site,
    text::{one_line, quote},
};
use tabwire_engine::MAX_BUDGET;

const IN_A_FIELD: &str = "(only typed or chosen in a field) ";
const MAYBE_IN_A_FRAME: &str = "(on the page or in one of its frames) ";
const QUOTE_CHARS: usize = 500;
const MOST_QUOTES: usize = 20;
const MOST_EVIDENCE: usize = 50;
/// Each of the largest budget.
const MOST_PARTS: usize = 25;
const MOST_TABS: usize = 8;
const SHOWN_STEPS: usize = 40;

enum Source {
    Page,
    Frame(Site),
    Unknown,
}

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
        let mut has_met_frame = false;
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
            let (words, frame_at) = (Words::of(&text), page::first_frame(&text));
            for (quote, place) in quotes.iter().zip(&mut *found) {
                let wanted = Words::of(quote);
                if place.is_some() || !words.has(&wanted) {
                    continue;
                }
                let is_above_frames = !has_met_frame && frame_at.is_none_or(|at| Words::of(&text[..at]).has(&wanted));
                let (url, within, doubt) =
                    match if is_above_frames { Source::Page } else { self.source_of(tab, &wanted).await? } {
                        Source::Page => (url.clone(), None, ""),
                        Source::Frame(site) => (site.to_string(), Some(url.clone()), ""),
                        Source::Unknown => (url.clone(), None, MAYBE_IN_A_FRAME),
                    };
                let mark = if Words::of(&page::without_values(&text)).has(&wanted) { "" } else { IN_A_FIELD };
                let quote = format!("{doubt}{mark}{}", page::tidy(quote, QUOTE_CHARS));
                *place = Some(Evidence { url, within, quote });
            }
            has_met_frame |= frame_at.is_some();
            let Some(cursor) = page::cursor(&view.text) else { break };
            args = json!({ "cursor": cursor, "max_chars": MAX_BUDGET });
        }
        Ok(())
    }

    /// A view does not say where a frame ends, so the words are looked for again. The page's own match comes first.
    async fn source_of(&self, tab: u64, words: &Words) -> Flow<Source> {
        let matches = self.call_in(tab, "browser_find", json!({ "query": words.as_pattern() })).await?;
        let frame = async {
            let target = page::first_match(&matches.as_ref().ok()?.text)?;
            let mut turn = self.caller.turn(None, &[target]).await.ok()?;
            let document = turn.element(target).await.ok()?.0.document;
            turn.tab().frames().into_iter().find(|frame| frame.document == document)
        };
        Ok(match frame.await {
            Some(frame) if frame.parent.is_none() => Source::Page,
            frame => frame.and_then(|frame| frame.sites.into_iter().next()).map_or(Source::Unknown, Source::Frame),
        })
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
                quotes.map(|found| format!("{} {}", quote(&found.quote, QUOTE_CHARS), found.source())).collect();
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
