//! Choosing which lines a view shows first.

use super::{
    label::Label,
    line::Line,
    mirror::{Placement, Ranges},
    pager::Listing,
};
use crate::{Turn, target::Wanted};
use serde::Deserialize;
use serde_json::json;
use tabwire_base::{Result, text::quote};
use tabwire_driver::Rect;

pub struct Snapshot<'a> {
    pub target: Option<&'a str>,
    /// Start at the top, not with what is in front and in the viewport.
    pub from_top: bool,
    pub budget: usize,
    pub controls_only: bool,
    /// Only what lies within this many pixels of the viewport.
    pub margin: Option<u32>,
}

#[derive(Deserialize)]
struct Inspection {
    token: String,
    tag: String,
    area: Rect,
}

impl Turn {
    pub async fn snapshot(&mut self, options: Snapshot<'_>) -> Result<String> {
        self.catch_up().await?;
        let mut heading = vec![self.heading()];
        let mut listing = match (options.target, options.margin) {
            (Some(target), _) => self.part_of_page(target, &mut heading).await?,
            (None, Some(margin)) => {
                let near = self.call_top("linesNear", json!({ "margin": margin })).await?;
                self.lines_in(&self.document().await?, &near).into_iter().collect()
            }
            (None, None) if options.from_top => {
                Listing { is_whole: true, ..self.memory.current.lines.iter().cloned().collect() }
            }
            (None, None) => self.arranged_view(options.budget).await,
        };
        if options.controls_only {
            listing = listing.entries.iter().filter_map(|entry| entry.line.without_words()).collect();
        }
        Ok(self.reply_with_view(heading, listing, options.budget))
    }

    /// The whole page if it fits. Otherwise what lies over it, then from the viewport on, then what is above.
    pub(crate) async fn arranged_view(&self, budget: usize) -> Listing {
        let picture = &self.memory.current;
        let placement = match &picture.placement {
            _ if !picture.is_longer_than(budget * 9 / 10) => None,
            Some(known) => Some(known.clone()),
            None => self.call_top::<Placement>("placement", json!({})).await.ok(),
        };
        let Placement { over, past } = placement.unwrap_or_default();
        let mut ranks = vec![1; picture.lines.len()];
        for (ranges, rank) in [(past, 2), (over, 0)] {
            for (from, to) in ranges {
                if let (Some(from), Some(to)) = (picture.top_positions.get(from), picture.top_positions.get(to)) {
                    ranks[*from..*to].fill(rank);
                }
            }
        }
        let with_rank = |wanted| {
            picture.lines.iter().zip(&ranks).filter(move |(_, rank)| **rank == wanted).map(|(line, _)| line.clone())
        };
        Listing { above: with_rank(2).count(), ..(0..3).flat_map(with_rank).collect() }
    }

    async fn part_of_page(&mut self, target: &str, heading: &mut Vec<String>) -> Result<Listing> {
        let element = self.resolve(target, Wanted::Anything).await?.element;
        let Inspection { token, tag, area } = self.tab.call_on(&element, "inspect", json!({})).await?;
        let Rect { x, y, width, height } = self.to_viewport(&element.document, area).await?;
        let lines = self.lines_in(&element.document, &self.tab.call_on(&element, "linesWithin", json!({})).await?);
        let token = self.tab.spell(&element.document, &token);
        heading.push(
            Label::Element.line(format!("{token} {} at {x:.0},{y:.0}, {width:.0}x{height:.0}", quote(&tag, 400))),
        );
        Ok(Listing { is_whole: true, ..lines.into_iter().collect() })
    }

    fn lines_in(&self, document: &tabwire_driver::DocumentId, ranges: &Ranges) -> Vec<Line> {
        let mirrors = &self.memory.mirrors;
        let mut lines = Vec::new();
        for line in ranges.iter().filter_map(|(from, to)| mirrors.lines_of(document).get(*from..*to)).flatten() {
            mirrors.expand(line, &mut lines);
        }
        lines
    }
}
