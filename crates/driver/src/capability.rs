//! What differs between the kinds of browser. Everything else works in all of them.

use tabwire_base::{Code, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Chromium,
    Firefox,
    /// The user's Chromium.
    Extension,
    /// A Chromium at a DevTools endpoint.
    Attached,
    /// A session of a WebDriver server.
    Grid,
    /// The user's Firefox.
    FirefoxExtension,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capability {
    FilePages,
    DataPages,
    EndScripts,
    BackgroundWorkers,
    RequestBodies,
    NativeDrags,
    InsertText,
    DropFiles,
    ScaleCaptures,
    Contexts,
    DomainLists,
    LocalFiles,
    TrustedInput,
    Popups,
    PrintPdfs,
    OwnPages,
}

struct Row {
    capability: Capability,
    action: &'static str,
    lacking: Lacking,
}

/// The kinds that cannot, with what happens there.
type Lacking = &'static [(&'static [Kind], &'static str)];

const REFUSED: &str = "refused";
const SIMULATED: &str = "simulated";

#[rustfmt::skip]
const ROWS: &[Row] = {
    use {Capability::*, Kind::*};
    const fn row(capability: Capability, action: &'static str, lacking: Lacking) -> Row {
        Row { capability, action, lacking }
    }
    &[
        row(FilePages, "open file: pages", &[(&[Firefox, Extension, FirefoxExtension, Attached, Grid], REFUSED)]),
        row(DataPages, "open data: pages", &[(&[Extension, FirefoxExtension], REFUSED)]),
        row(OwnPages, "look into the browser's error pages", &[(&[FirefoxExtension], REFUSED)]),
        row(EndScripts, "end a script on demand",
            &[(&[Firefox], "any script ends after 6 s"), (&[Extension, FirefoxExtension, Grid], REFUSED)]),
        row(BackgroundWorkers, "run service workers and shared workers",
            &[(&[Firefox], "pages see neither"), (&[Grid], "pages see no shared workers")]),
        row(Popups, "open a popup that can answer its opener", &[(&[FirefoxExtension], "a tab opens apart")]),
        row(RequestBodies, "make an HTTP tool from a request with a body", &[(&[Firefox, FirefoxExtension, Grid], REFUSED)]),
        row(TrustedInput, "send trusted clicks and keys", &[(&[FirefoxExtension], SIMULATED)]),
        row(NativeDrags, "send trusted drag-and-drop events",
            &[(&[Firefox, FirefoxExtension, Grid], "simulated, within one frame")]),
        row(InsertText, "send a trusted beforeinput with filled text", &[(&[Firefox, FirefoxExtension, Grid], SIMULATED)]),
        row(DropFiles, "drop files with trusted events",
            &[(&[Firefox, Extension, FirefoxExtension, Attached, Grid], SIMULATED)]),
        row(LocalFiles, "upload more than 256 MiB at once", &[(&[Extension, FirefoxExtension, Attached, Grid], REFUSED)]),
        row(ScaleCaptures, "scale a screenshot as it is drawn", &[(&[Firefox, Grid], "scaled afterwards")]),
        row(PrintPdfs, "print a PDF", &[(&[FirefoxExtension], REFUSED)]),
        row(Contexts, "isolate a job, or save and load sign-ins", &[(&[Extension, FirefoxExtension], REFUSED)]),
        row(DomainLists, "hold a tab to domain lists", &[(&[Grid], REFUSED)]),
    ]
};

impl Kind {
    const ALL: [Self; 6] =
        [Self::Chromium, Self::Firefox, Self::Extension, Self::FirefoxExtension, Self::Attached, Self::Grid];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "a launched Chromium",
            Self::Firefox => "a launched Firefox",
            Self::Extension => "the user's Chromium",
            Self::FirefoxExtension => "the user's Firefox",
            Self::Attached => "a browser at a DevTools endpoint",
            Self::Grid => "a WebDriver session",
        }
    }

    /// Whether its downloads may be on another machine.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Attached | Self::Grid)
    }

    fn instead(self, row: &Row) -> Option<&'static str> {
        row.lacking.iter().find(|(kinds, _)| kinds.contains(&self)).map(|(_, instead)| *instead)
    }

    fn lack(self, capability: Capability) -> Option<&'static Row> {
        ROWS.iter().find(|row| row.capability == capability && self.instead(row).is_some())
    }

    pub fn can(self, capability: Capability) -> bool {
        self.lack(capability).is_none()
    }

    pub fn require(self, capability: Capability) -> Result<()> {
        self.lack(capability).map_or(Ok(()), |row| Err(self.refusal(row.action)))
    }

    pub(crate) fn refusal(self, action: &str) -> Error {
        let next = format!("{} can: use browser_tabs with url, and browser=chromium", Self::Chromium.name());
        Error::new(Code::Unsupported, format!("{} cannot {action}", self.name()), next)
    }

    /// Its column of the table, as a sentence. Unset if it can do everything.
    pub fn limits(self) -> Option<String> {
        let lacks: Vec<_> =
            ROWS.iter().filter_map(|row| Some(format!("{} ({})", row.action, self.instead(row)?))).collect();
        (!lacks.is_empty()).then(|| format!("{} cannot {}", self.name(), lacks.join("; ")))
    }

    /// In Markdown.
    pub fn table() -> String {
        let line = |first: &str, cells: [&str; Self::ALL.len()]| format!("| {first} | {} |\n", cells.join(" | "));
        let rows = ROWS.iter().map(|row| line(row.action, Self::ALL.map(|kind| kind.instead(row).unwrap_or("yes"))));
        [line("Can it", Self::ALL.map(Self::name)), line("---", Self::ALL.map(|_| "---"))]
            .into_iter()
            .chain(rows)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_the_table() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/browsers.md")).unwrap();
        assert!(manual.contains(&Kind::table()), "put this in docs/browsers.md:\n{}", Kind::table());
    }

    #[test]
    fn the_browser_that_refusals_name_can_do_everything() {
        assert_eq!(Kind::Chromium.limits(), None);
    }
}
