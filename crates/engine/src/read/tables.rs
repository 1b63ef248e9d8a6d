//! Tables as Markdown, with each merged cell repeated over the places that it spans.

use dom_query::{Document, Matcher, NodeRef, Selection};
use std::sync::LazyLock;

static TABLE: LazyLock<Matcher> = LazyLock::new(|| matcher("table, [role=table], [role=grid], [role=treegrid]"));
static ROW: LazyLock<Matcher> = LazyLock::new(|| matcher("tr, [role=row]"));
static CELL: LazyLock<Matcher> =
    LazyLock::new(|| matcher("td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"));
static CAPTION: LazyLock<Matcher> = LazyLock::new(|| matcher("caption"));
const MOST_COLUMNS: usize = 200;
/// Spans multiply a cell's text, so a small page could otherwise ask for gigabytes.
const MOST_BYTES: usize = 16 << 20;

pub fn tables(page: &Document) -> String {
    let mut room = MOST_BYTES;
    let rendered = page
        .select_matcher(&TABLE)
        .nodes()
        .iter()
        .map(|table| markdown(table, &mut room))
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>();
    rendered.join("\n\n") + if room == 0 { "\n(cut at 16 MiB)" } else { "" }
}

fn matcher(selector: &str) -> Matcher {
    Matcher::new(selector).expect("a valid selector")
}

/// The descendants that are `wanted` and belong to `owner` itself, not to another of its `kind` inside.
fn own<'a>(owner: &NodeRef<'a>, kind: &Matcher, wanted: &Matcher) -> Vec<NodeRef<'a>> {
    let is_own = |node: &&NodeRef| {
        node.ancestors_it(None).find(|outer| outer.is_match(kind)).is_some_and(|outer| outer.id == owner.id)
    };
    Selection::from(*owner).select_matcher(wanted).nodes().iter().filter(is_own).copied().collect()
}

fn markdown(table: &NodeRef, room: &mut usize) -> String {
    let rows = own(table, &TABLE, &ROW);
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (top, row) in rows.iter().enumerate() {
        let mut column = 0;
        for cell in own(row, &ROW, &CELL) {
            let span = |name: &str| {
                cell.attr(name).or_else(|| cell.attr(&format!("aria-{name}")))?.trim().parse::<usize>().ok()
            };
            while grid[top].get(column).is_some_and(Option::is_some) {
                column += 1;
            }
            // A span ends with its group of rows, and a row span of 0 reaches to there.
            let group = rows[top..]
                .iter()
                .take_while(|other| other.parent().map(|parent| parent.id) == row.parent().map(|parent| parent.id));
            let height =
                group.take(span("rowspan").map_or(1, |rows| if rows == 0 { usize::MAX } else { rows })).count();
            let end = column.saturating_add(span("colspan").unwrap_or(1).max(1)).min(MOST_COLUMNS).max(column);
            let text = text_of(&cell);
            *room = room.saturating_sub((text.len() + 32) * height * (end - column));
            for spanned in grid[top..top + height].iter_mut().filter(|_| *room > 0) {
                spanned.resize(spanned.len().max(end), None);
                spanned[column..end].fill(Some(text.clone()));
            }
            column = end;
        }
    }
    grid.retain(|row| !row.is_empty());
    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let line = |row: &Vec<Option<String>>| {
        let cells = (0..width).map(|column| row.get(column).and_then(Option::as_deref).unwrap_or_default());
        format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    let mut lines: Vec<_> = grid.iter().map(line).collect();
    if !lines.is_empty() {
        lines.insert(1, format!("|{}", " --- |".repeat(width)));
        lines.splice(0..0, own(table, &TABLE, &CAPTION).first().map(text_of));
    }
    lines.join("\n")
}

fn text_of(cell: &NodeRef) -> String {
    let mut text = cell.formatted_text().to_string();
    if text.trim().is_empty() {
        let inner = Selection::from(*cell);
        let stand_in = inner
            .select("img")
            .attr("alt")
            .or_else(|| inner.select("input:not([type=checkbox], [type=radio])").attr("value"));
        text = stand_in.unwrap_or_default().to_string();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_cells_fill_their_places() {
        let html = "<table><caption>Sales</caption><tr><th rowspan=2>Region<th colspan=2>2024<tr><th>H1<th>H2\
                    <tr><td>North|East<td>1<td><table><tr><td>x</table></table>";
        let expected = "Sales\n| Region | 2024 | 2024 |\n| --- | --- | --- |\n| Region | H1 | H2 |\n| North\\|East | 1 | x |\n\n| x |\n| --- |";
        assert_eq!(tables(&Document::from(html)), expected);
    }
}
