//! Judging the links from client to tab.

mod daemon;
mod files;

pub use daemon::judge;

use serde::Serialize;
use tabwire_base::Error;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Ok,
    /// Agents can work, but perhaps not as the user means them to.
    Warning,
    Broken,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub link: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub health: Health,
    pub detail: String,
    pub fix: Option<String>,
}

impl Verdict {
    pub fn ok(detail: impl ToString) -> Self {
        Self { health: Health::Ok, detail: detail.to_string(), fix: None }
    }

    pub fn warning(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { health: Health::Warning, ..Self::broken(detail, fix) }
    }

    pub fn broken(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { health: Health::Broken, detail: detail.into(), fix: Some(fix.into()) }
    }

    pub fn on(self, link: impl Into<String>) -> Finding {
        Finding { link: link.into(), verdict: self }
    }
}

impl From<Error> for Verdict {
    fn from(error: Error) -> Self {
        Self::broken(error.what, error.next)
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Verdict { health, detail, fix } = &self.verdict;
        write!(formatter, "{health:7} {}: {detail}", self.link)?;
        fix.iter().try_for_each(|fix| write!(formatter, "; fix: {fix}"))
    }
}
