//! Carrying an edit over to the file's own bytes. The libraries drop a BOM, change line ends and regroup TOML's dotted
//! keys, so only the lines that they change for the edit are taken from them.

use similar::{Algorithm, DiffTag, capture_diff_slices};

const BOM: char = '\u{feff}';

/// Without a BOM, and with every line ended by LF.
pub fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).lines().flat_map(|line| [line, "\n"]).collect()
}

/// `original` with the changes that lead from `printed`, which is how a library prints it, to `edited`.
pub fn transplant(original: &str, printed: &str, edited: &str) -> String {
    let body = original.trim_start_matches(BOM);
    let [old, printed, new] = [body, printed, edited].map(|text| text.lines().collect::<Vec<_>>());
    let origins = origins(&printed, &old);
    let is_crlf = |line: &str| line.ends_with("\r\n");
    let newline = if body.split_inclusive('\n').next().is_some_and(is_crlf) { "\r\n" } else { "\n" };

    // One slot for each line, and one for the end. New lines go in front of the line in their slot.
    let ended = |line: &str| if line.ends_with('\n') { line.into() } else { format!("{line}{newline}") };
    let mut slots: Vec<(String, String)> =
        body.split_inclusive('\n').map(|line| (String::new(), ended(line))).collect();
    slots.push(Default::default());
    for change in capture_diff_slices(Algorithm::Myers, &printed, &new) {
        let (tag, removed, added) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let at = origins[removed.start..].iter().flatten().next().map_or(old.len(), |line| *line);
        slots[at].0.extend(new[added].iter().flat_map(|line| [line, newline]));
        // The libraries remove a comment along with the key below it.
        let is_lost_comment = |line: &str| (line.starts_with('#') || line.starts_with("//")) && !edited.contains(line);
        for &line in origins[removed].iter().flatten().filter(|line| !is_lost_comment(old[**line].trim())) {
            slots[line].1.clear();
        }
    }
    let text: String = slots.into_iter().flat_map(<[String; 2]>::from).collect();
    let lacks_last_newline = !body.is_empty() && !body.ends_with('\n');
    let text = text.strip_suffix(newline).filter(|_| lacks_last_newline).unwrap_or(&text);
    format!("{}{text}", &original[..original.len() - body.len()])
}

/// For each printed line, its number in the original, unless the library has changed or moved it.
fn origins(printed: &[&str], original: &[&str]) -> Vec<Option<usize>> {
    let mut origins = vec![None; printed.len()];
    for run in capture_diff_slices(Algorithm::Myers, printed, original).iter().filter(|run| run.tag() == DiffTag::Equal)
    {
        run.old_range().zip(run.new_range()).for_each(|(line, origin)| origins[line] = Some(origin));
    }
    origins
}
