//! What differs between the kinds of browser. Everything else works in all of them.

use tabwire_base::{Code, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Chromium,
    Firefox,
    /// The user's Chromium.
    Extension,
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
    TrustedInput,
    Popups,
    PrintPdfs,
    OwnPages,
}

struct Row {
    capability: Capability,
    action: &'static str,
    /// The kinds that cannot, each with what happens there.
    lacking: &'static [(Kind, &'static str)],
}

const REFUSED: &str = "refused";
const SIMULATED: &str = "simulated";

const ROWS: [Row; 13] = [
    Row {
        capability: Capability::FilePages,
        action: "open file: pages",
        lacking: &[(Kind::Firefox, REFUSED), (Kind::Extension, REFUSED), (Kind::FirefoxExtension, REFUSED)],
    },
    Row {
        capability: Capability::DataPages,
        action: "open data: pages",
        lacking: &[(Kind::Extension, REFUSED), (Kind::FirefoxExtension, REFUSED)],
    },
    Row {
        capability: Capability::EndScripts,
        action: "end a script on demand",
        lacking: &[
            (Kind::Firefox, "any script ends after 6 s"),
            (Kind::Extension, REFUSED),
            (Kind::FirefoxExtension, REFUSED),
        ],
    },
    Row {
        capability: Capability::BackgroundWorkers,
        action: "run service workers and shared workers",
        lacking: &[(Kind::Firefox, "pages see neither")],
    },
    Row {
        capability: Capability::RequestBodies,
        action: "make an HTTP tool from a request with a body",
        lacking: &[(Kind::Firefox, REFUSED), (Kind::FirefoxExtension, REFUSED)],
    },
    Row {
        capability: Capability::NativeDrags,
        action: "send trusted drag-and-drop events",
        lacking: &[
            (Kind::Firefox, "simulated, within one frame"),
            (Kind::FirefoxExtension, "simulated, within one frame"),
        ],
    },
    Row {
        capability: Capability::InsertText,
        action: "send a trusted beforeinput with filled text",
        lacking: &[(Kind::Firefox, SIMULATED)],
    },
    Row {
        capability: Capability::DropFiles,
        action: "drop files with trusted events",
        lacking: &[(Kind::Firefox, SIMULATED), (Kind::Extension, SIMULATED), (Kind::FirefoxExtension, SIMULATED)],
    },
    Row {
        capability: Capability::ScaleCaptures,
        action: "scale a screenshot as it is drawn",
        lacking: &[(Kind::Firefox, "scaled afterwards")],
    },
    Row {
        capability: Capability::TrustedInput,
        action: "send trusted clicks and keys",
        lacking: &[(Kind::FirefoxExtension, SIMULATED)],
    },
    Row {
        capability: Capability::Popups,
        action: "open a popup that can answer its opener",
        lacking: &[(Kind::FirefoxExtension, "a tab opens apart")],
    },
    Row { capability: Capability::PrintPdfs, action: "print a PDF", lacking: &[(Kind::FirefoxExtension, REFUSED)] },
    Row {
        capability: Capability::OwnPages,
        action: "look into the browser's error pages",
        lacking: &[(Kind::FirefoxExtension, REFUSED)],
    },
];

impl Kind {
    const ALL: [Self; 4] = [Self::Chromium, Self::Firefox, Self::Extension, Self::FirefoxExtension];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "a launched Chromium",
            Self::Firefox => "a launched Firefox",
            Self::Extension => "the user's browser",
            Self::FirefoxExtension => "the user's Firefox",
        }
    }

    fn instead(self, row: &Row) -> Option<&'static str> {
        row.lacking.iter().find(|(kind, _)| *kind == self).map(|(_, instead)| *instead)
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
