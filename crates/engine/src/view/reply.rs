//! Putting a reply together: what changed since the last one, what this call did, and what came of it.

use super::{
    diff::{Change, changes},
    label::Label,
    line::Line,
    pager::{Entry, Listing},
};
use crate::{Turn, tab::activity::Notice};
use std::collections::HashSet;
use tabwire_base::text::{clip, counted, quote};

/// More lines than this that go together are summed up.
const LISTED_REMOVALS: usize = 4;
/// A line with no more is repeated whole when one of them changes.
const FEW_CONTROLS: usize = 2;
const REMOVED_CHARS: usize = 160;
/// What changed between replies may take this share of a reply.
const BACKLOG_SHARE: usize = 4;

impl Turn {
    /// `own` lines and `listing`, after whatever changed since the last reply.
    pub(crate) fn reply(&mut self, own: Vec<String>, listing: Listing, budget: usize) -> String {
        let backlog = self.backlog_changes();
        self.compose(backlog, own, listing, budget)
    }

    /// A view shows the page as it is, so only news that it may leave out comes first.
    pub(crate) fn reply_with_view(&mut self, heading: Vec<String>, listing: Listing, budget: usize) -> String {
        let mut size = 0;
        let shown = listing.entries.iter().map(|entry| &entry.line).take_while(|line| {
            size += line.size();
            size < budget
        });
        let shown: HashSet<&Line> = shown.collect();
        let is_same_page = self.backlog.as_ref().is_some_and(|(found, _)| found.document == self.memory.told.document);
        let mut backlog = if is_same_page { self.backlog_changes() } else { Vec::new() };
        backlog.retain(
            |change| matches!(change, Change::Added(line) | Change::Altered { new: line, .. } if !shown.contains(line)),
        );
        self.compose(backlog, heading, listing, budget)
    }

    fn backlog_changes(&self) -> Vec<Change> {
        let told = &self.memory.told;
        match &self.backlog {
            Some((found, _)) if told.document == found.document => changes(&told.lines, &found.lines),
            Some((found, _)) if told.document.is_some() => found.lines.iter().cloned().map(Change::Added).collect(),
            _ => Vec::new(),
        }
    }

    fn compose(&mut self, backlog: Vec<Change>, own: Vec<String>, listing: Listing, budget: usize) -> String {
        let mut notices = self.take_notices();
        let (found, earlier_notices) = self.backlog.take().unwrap_or_else(|| (self.memory.told.clone(), 0));
        let later_notices = notices.split_off(earlier_notices.min(notices.len()));
        let mut lines = notices;
        let starts_with_heading = own.first().is_some_and(|line| *line == self.heading());
        let has_moved =
            self.memory.told.document.is_some() && found.url != self.memory.told.url && !starts_with_heading;
        if has_moved || !backlog.is_empty() {
            let opening = Label::Meanwhile.line(if has_moved {
                self.tab.heading_with(&found.title, &found.url)
            } else {
                "the page changed".into()
            });
            lines.push(self.paged(vec![opening], self.list_changes(backlog), budget / BACKLOG_SHARE));
        }
        lines.extend(own);
        lines.extend(later_notices);
        lines.extend(self.mention_web_tools());
        self.memory.told = self.memory.current.clone();
        self.paged(lines, listing, budget)
    }

    fn take_notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        // They are for the agent that acts here, not for one that reads along.
        if self.tab.holder().is_none() || self.tab.is_held_by(&self.agent) {
            self.tab.activity.send_if_modified(|activity| {
                notices = activity.take_notices();
                false
            });
        }
        let line = |notice| match notice {
            Notice::Line(line) => line,
            Notice::Popup(popup) => Label::NewTab.line(self.agent.introduce(&popup)),
        };
        notices.into_iter().map(line).collect()
    }

    pub(crate) fn list_changes(&self, changes: Vec<Change>) -> Listing {
        let refs = self.tab.refs.lock();
        let entry = |prefix: &str, line: &Line| Entry { prefix: prefix.into(), line: line.clone() };
        let own = |near: &Line, text: String| Entry { prefix: text, line: Line::phrase(&near.document, "") };
        let (mut entries, mut removals) = (Vec::new(), Vec::new());
        for run in changes.chunk_by(|a, b| matches!((a, b), (Change::Removed(_), Change::Removed(_)))) {
            match run {
                [Change::Added(line)] => entries.push(entry("+ ", line)),
                [Change::Altered { old, new }] => {
                    // The rest of the line says which control it is, unless the agent has seen that.
                    let is_enough = |part: &Line| {
                        new.controls().count() > FEW_CONTROLS
                            && part.controls().all(|id| refs.known_number(&part.document, id).is_some())
                    };
                    entries.push(entry("~ ", new.altered_controls(old).filter(is_enough).as_ref().unwrap_or(new)))
                }
                [Change::Removed(first), .., Change::Removed(last)] if run.len() > LISTED_REMOVALS => {
                    let (from, to) = (quote(&first.gist(), 50), quote(&last.gist(), 50));
                    removals.push(own(first, format!("- {}, first {from}, last {to}", counted(run.len(), "line"))));
                }
                _ => removals.extend(run.iter().filter_map(|change| match change {
                    Change::Removed(line) => {
                        Some(own(line, format!("- {}", clip(&line.render_past(&refs), REMOVED_CHARS))))
                    }
                    _ => None,
                })),
            }
        }
        // What has come matters more than what has gone, if the budget runs out.
        entries.into_iter().chain(removals).collect()
    }
}
