//! How tabwire's own lines begin, so that no line of a page can begin the same way.

use std::{fmt::Display, sync::LazyLock};
use strum::IntoEnumIterator;
use tabwire_base::{Code, text::defuse_refs};

#[derive(Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Label {
    Box,
    Briefly,
    Browser,
    Console,
    Dialog,
    Download,
    Element,
    #[strum(to_string = "failed request")]
    FailedRequest,
    #[strum(to_string = "file chooser")]
    FileChooser,
    Focus,
    Meanwhile,
    More,
    #[strum(to_string = "new tab")]
    NewTab,
    #[strum(to_string = "not chosen")]
    NotChosen,
    #[strum(to_string = "page error")]
    PageError,
    #[strum(to_string = "page tools")]
    PageTools,
    Request,
    #[strum(to_string = "still loading")]
    StillLoading,
    #[strum(to_string = "tab closed")]
    TabClosed,
}

impl Label {
    pub fn line(self, text: impl Display) -> String {
        format!("{self}: {text}")
    }
}

pub const NO_CHANGE: &str = "no change yet";

/// The starts of differences and of the lines that report an action.
const OPENINGS: [&str; 14] = [
    "+ ",
    "- ",
    "~ ",
    NO_CHANGE,
    "nav:",
    "clicked ",
    "dragged ",
    "filled ",
    "hovered ",
    "pressed ",
    "scrolled ",
    "typed ",
    "uploaded ",
    "step ",
];

static LABELS: LazyLock<Vec<String>> = LazyLock::new(|| {
    Label::iter().map(|label| label.to_string()).chain(Code::iter().map(|code| code.to_string())).collect()
});

pub fn reads_as_own(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    });
    let is_tab_heading =
        line.strip_prefix('t').and_then(|rest| rest.split_once(" \"")).is_some_and(|(id, _)| id.parse::<u64>().is_ok());
    is_tab_heading
        || OPENINGS.iter().any(|opening| line.starts_with(opening))
        || line.split_once(':').is_some_and(|(label, _)| LABELS.iter().any(|own| own == label))
}

/// Text from outside any page, in which nothing passes for a ref or for a line of tabwire's own.
pub fn defuse_lines(text: &str) -> String {
    let defuse = |line: &str| {
        let line = line.replace(|c: char| c.is_control() && c != '\t', "");
        format!("{}{}", if reads_as_own(&line) { "\\" } else { "" }, defuse_refs(&line, "\\["))
    };
    text.split(['\n', '\u{85}', '\u{2028}', '\u{2029}']).map(defuse).collect::<Vec<_>>().join("\n")
}
