//! Records from repeated elements.

use crate::{
    Turn,
    view::{line::Line, pager::DEFAULT_BUDGET},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{
    Result,
    text::{counted, defuse_json, grouped},
};

#[derive(Deserialize)]
struct Extracted {
    total: usize,
    records: Vec<Value>,
}

impl Turn {
    /// One line of JSON for each element that `items` selects. A field is a name and `selector`, `selector@attribute` or `@attribute`.
    pub async fn extract(&mut self, items: &str, fields: &[(String, String)], limit: usize) -> Result<String> {
        self.catch_up().await?;
        let found = self
            .ask_each_document::<Extracted>("extract", &json!({ "items": items, "fields": fields, "most": limit }))
            .await?;
        let total: usize = found.iter().map(|(_, found)| found.total).sum();
        let records = found
            .iter()
            .flat_map(|(document, found)| found.records.iter().map(move |record| (document, record)))
            .take(limit);
        let listing =
            records.flat_map(|(document, record)| Line::content(document, &defuse_json(&record.to_string()))).collect();
        let heading = if total > limit {
            format!("the first {} of {}", grouped(limit), counted(total, "record"))
        } else {
            counted(total, "record")
        };
        Ok(self.reply(vec![heading], listing, DEFAULT_BUDGET))
    }
}
