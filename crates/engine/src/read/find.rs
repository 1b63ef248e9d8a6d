//! Searching the whole page and its frames.

use crate::{
    Turn,
    target::{Found, Match},
    view::{
        line::Line,
        pager::{DEFAULT_BUDGET, Entry},
    },
};
use serde_json::json;
use tabwire_base::{
    Error, Result,
    text::{grouped, quote},
};
use tabwire_driver::DocumentId;

const MOST_MATCHES: usize = 500;
const CONTEXT_CHARS: usize = 160;

impl Turn {
    pub async fn find(&mut self, query: &str) -> Result<String> {
        if query.trim().is_empty() {
            return Err(Error::bad_argument("the query is empty", "give a text, /pattern/, css= or xpath="));
        }
        self.catch_up().await?;
        let found =
            self.ask_each_document::<Found>("find", &json!({ "query": query.trim(), "most": MOST_MATCHES })).await?;
        let total: usize = found.iter().map(|(_, found)| found.total).sum();
        let matches = found
            .iter()
            .flat_map(|(document, found)| found.matches.iter().map(|one| Entry::from(match_line(document, one))));
        let listing = matches.take(MOST_MATCHES).collect();
        let heading = match total {
            0 => format!("nothing matches {}", quote(query, 100)),
            1 => "1 match".into(),
            2..=MOST_MATCHES => format!("{total} matches"),
            _ => format!("{} matches; narrow the query to see past the first {MOST_MATCHES}", grouped(total)),
        };
        Ok(self.reply(vec![heading], listing, DEFAULT_BUDGET))
    }

    pub(crate) fn spell_match(&self, document: &DocumentId, found: &Match) -> String {
        match_line(document, found).render(&mut self.tab.refs.lock(), false)
    }
}

/// The match, and the words around it.
fn match_line(document: &DocumentId, found: &Match) -> Line {
    let context = Line::new(document, &found.line).gist();
    if context.is_empty() {
        return Line::phrase(document, &found.token);
    }
    let name = Line::phrase(document, &found.token).gist();
    let before = context.find(name.trim_end_matches('…')).map_or(0, |at| context[..at].chars().count());
    let skipped = before.saturating_sub(CONTEXT_CHARS / 3);
    let window: String = context.chars().skip(skipped).collect();
    let window = format!("{}{window}", if skipped > 0 { "…" } else { "" });
    Line::phrase(document, &format!("{} in {}", found.token, quote(&window, CONTEXT_CHARS)))
}
