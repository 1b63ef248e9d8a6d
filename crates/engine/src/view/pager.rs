//! Fitting lines into a budget, and keeping the rest behind a cursor.

use super::{
    label::Label,
    line::{Kind, Line},
    refs::Refs,
};
use crate::{Agent, Tab, Turn};
use std::{collections::VecDeque, sync::Arc};
use tabwire_base::{
    Code, Error, Result,
    text::{clip, counted, quote},
};
use tabwire_driver::DocumentId;

pub const DEFAULT_BUDGET: usize = 8000;
pub const MAX_BUDGET: usize = 40_000;
/// Room for the `more:` line.
const MORE_CHARS: usize = 200;
const LEAST_ROOM: usize = 60;
const KEPT_CURSORS: usize = 16;

#[derive(Clone)]
pub struct Entry {
    /// Tabwire's own words before the line.
    pub prefix: String,
    pub line: Line,
}

impl From<Line> for Entry {
    fn from(line: Line) -> Self {
        Self { prefix: String::new(), line }
    }
}

/// Lines to show, as far as they fit.
#[derive(Clone, Default)]
pub struct Listing {
    pub entries: VecDeque<Entry>,
    /// Long lists of options are written out.
    pub is_whole: bool,
    /// The last entries are this many lines that had been scrolled past.
    pub above: usize,
}

impl<T: Into<Entry>> FromIterator<T> for Listing {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self { entries: entries.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl Listing {
    /// Takes entries from the front while they fit in `room` characters, each with its line break.
    fn take(&mut self, refs: &mut Refs, mut room: usize) -> Vec<String> {
        let full_room = room;
        let mut shown = Vec::new();
        while let Some(Entry { prefix, line }) = self.entries.pop_front() {
            let text = format!("{prefix}{}", line.render(refs, self.is_whole));
            let size = text.chars().count() + 1;
            if size <= room {
                room -= size;
                shown.push(text);
            } else if (shown.is_empty() || (size > full_room / 2 && room > full_room / 8))
                && let Some((first, rest)) = line.split(room.min(size) * 3 / 4).filter(|(_, rest)| *rest != line)
            {
                self.entries.push_front(Entry { prefix: prefix.clone(), line: rest });
                self.entries.push_front(Entry { prefix, line: first });
            } else if shown.is_empty() {
                // One control that is longer than the whole budget.
                return vec![clip(&text, room - 1).into()];
            } else {
                self.entries.push_front(Entry { prefix, line });
                break;
            }
        }
        shown
    }

    /// Such as `2,940 rows below, then "Totals", "Footer"`.
    fn summary(&self) -> String {
        let below = self.entries.len().saturating_sub(self.above);
        let lines = || self.entries.iter().take(below).map(|entry| &entry.line);
        let rows = lines().filter(|line| line.kind() == Kind::Row).count();
        let amounts = [(rows, "row"), (below - rows, "line")].into_iter().filter(|(count, _)| *count > 0);
        let mut summary = amounts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ");
        if below > 0 {
            summary += " below";
        }
        let headings: Vec<_> = lines()
            .filter(|line| line.kind() == Kind::Heading)
            .take(3)
            .map(|line| quote(&line.gist().replace("cursor=", "cursor "), 28))
            .collect();
        if !headings.is_empty() {
            summary += &format!(", with {}", clip(&headings.join(", "), 100));
        }
        if below < self.entries.len() {
            summary += &format!(
                "{}{} above",
                if below > 0 { ", then " } else { "" },
                counted(self.entries.len() - below, "line")
            );
        }
        summary
    }
}

/// What an agent's earlier replies left out, as it was then.
#[derive(Default)]
pub struct Cursors(VecDeque<Cursor>);

#[derive(Clone)]
struct Cursor {
    name: String,
    tab: Arc<Tab>,
    document: Option<DocumentId>,
    listing: Listing,
}

impl Turn {
    /// `lead`, then as much of `listing` as fits in `budget` characters, then a `more:` line for the rest.
    pub(crate) fn paged(&self, mut lead: Vec<String>, mut listing: Listing, budget: usize) -> String {
        let used: usize = lead.iter().map(|line| line.chars().count() + 1).sum();
        lead.extend(listing.take(&mut self.tab.refs.lock(), budget.saturating_sub(used + MORE_CHARS).max(LEAST_ROOM)));
        if !listing.entries.is_empty() {
            let name = format!("c{}", self.agent.commons.ids.next_ref());
            lead.push(Label::More.line(format!("{}; cursor={name}", listing.summary())));
            let Cursors(cursors) = &mut *self.agent.cursors.lock();
            cursors.push_front(Cursor {
                name,
                tab: self.tab.clone(),
                document: self.memory.current.document.clone(),
                listing,
            });
            cursors.truncate(KEPT_CURSORS);
        }
        lead.join("\n")
    }
}

impl Agent {
    /// Goes on with a reply that ended in `more:`.
    pub async fn resume(self: &Arc<Self>, name: &str, budget: usize) -> Result<String> {
        let stale = || {
            Error::new(
                Code::StaleCursor,
                format!("the cursor {} has run out", quote(name, 40)),
                "repeat the call without it",
            )
        };
        let found = self.cursors.lock().0.iter().find(|cursor| cursor.name == name).cloned();
        let Cursor { tab, document, listing, .. } = found.ok_or_else(stale)?;
        let mut turn = self.turn(tab, crate::Intent::Read).await?;
        // What was read in a temporary tab can still be paged after that has closed.
        if !turn.tab.is_temporary() {
            turn.catch_up().await?;
        }
        if turn.memory.current.document != document {
            return Err(stale());
        }
        Ok(turn.reply(Vec::new(), listing, budget))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::Ids;
    use proptest::{prelude::*, test_runner::RngSeed};
    use tabwire_base::home::Home;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn pages_fit_and_add_up_to_the_whole(
            texts in prop::collection::vec("(\x01[1-9] link \"x\"\x02 |[a😀]{1,90} ?){1,20}", 1..10),
            room in LEAST_ROOM..400,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let mut refs = Refs::new(Arc::new(Ids::load(&Home::under(folder.path())).unwrap()));
            let mut listing: Listing = texts.iter().map(|text| Line::new(&"document".into(), &format!("t{text}"))).collect();
            let whole = listing.clone().take(&mut refs, usize::MAX).concat();
            let mut pages = String::new();
            while !listing.entries.is_empty() {
                let page = listing.take(&mut refs, room);
                prop_assert!(page.join("\n").chars().count() <= room);
                pages += &page.concat();
            }
            prop_assert_eq!(pages, whole);
        }
    }
}
