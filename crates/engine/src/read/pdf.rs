//! Printing a page to a PDF file.

use crate::{
    Turn,
    view::pager::{DEFAULT_BUDGET, Listing},
};
use std::path::Path;
use tabwire_base::{Result, text::counted};
use tabwire_driver::Paper;

impl Turn {
    pub async fn save_pdf(&mut self, paper: Paper, path: Option<&Path>) -> Result<String> {
        self.agent.clear_path(path)?;
        self.catch_up().await?;
        // Printing rightly keeps the page's thread busy, so the watchdog stays out of it.
        let pdf = self.agent.picture(&self.tab, || self.tab.page.print(paper)).await?;
        let saved = self.agent.save_file(path, "page.pdf", &pdf)?;
        Ok(self.reply(
            vec![format!("saved {}, {}", saved.display(), counted(pdf.len(), "byte"))],
            Listing::default(),
            DEFAULT_BUDGET,
        ))
    }
}
