//! `devtools_audit`.

use crate::{
    Call, Devtool,
    call::Visit,
    console,
    fields::choices,
    files, network,
    page::AUDIT,
    performance::Rating,
    report::{date, fit, now},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{cmp::Reverse, path::PathBuf};
use strum::VariantArray;
use tabwire_base::{Code, Result, text::counted};
use tabwire_driver::DocumentId;

const SLOW_MS: f64 = 3000.0;
const LARGE_BYTES: f64 = 2e6;
/// Of each category and severity.
const SHOWN_FINDINGS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    Errors,
    Network,
    Overflow,
    Images,
    Accessibility,
    Vitals,
    Security,
    Seo,
}

choices!(pub Severity { Info, Warning, Error });

#[derive(Deserialize)]
pub struct Finding {
    pub category: Category,
    pub severity: Severity,
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Audit {
    #[serde(default)]
    categories: Vec<Category>,
    /// Show this and worse
    severity: Option<Severity>,
    /// Only the scores
    #[serde(default)]
    summary: bool,
    /// Save the whole report as JSON
    #[serde(default)]
    save: bool,
    path: Option<PathBuf>,
    tab: Option<String>,
}

/// A category starts at 100, and each finding takes some off.
fn score<'a>(findings: impl Iterator<Item = &'a Finding>) -> usize {
    100_usize.saturating_sub(findings.map(|finding| [3, 12, 35][finding.severity as usize]).sum())
}

/// A page with an error gets no A, however well it does elsewhere.
fn overall(scores: &[(Category, usize)]) -> (usize, char) {
    let (mean, worst) = (
        scores.iter().map(|(_, score)| score).sum::<usize>() / scores.len(),
        scores.iter().map(|(_, score)| *score).min(),
    );
    let score = (2 * mean + worst.unwrap_or(mean)) / 3;
    (score, ['F', 'D', 'C', 'B', 'A'][(score / 10).clamp(5, 9) - 5])
}

impl Devtool for Audit {
    async fn run(self, call: Call) -> Result<String> {
        call.agent.clear_path(self.path.as_deref())?;
        let visit = call.visit(&self.tab, Feature::Page).await?;
        let categories: Vec<_> = Category::VARIANTS
            .iter()
            .copied()
            .filter(|one| self.categories.is_empty() || self.categories.contains(one))
            .collect();
        let mut findings = Vec::new();
        for category in &categories {
            findings.extend(visit.audit(*category).await?);
        }
        findings.sort_by_key(|finding| Reverse(finding.severity));
        let scores: Vec<_> = categories
            .iter()
            .map(|one| (*one, score(findings.iter().filter(|finding| finding.category == *one))))
            .collect();
        let (total, grade) = overall(&scores);
        let count =
            |severity, noun| counted(findings.iter().filter(|finding| finding.severity == severity).count(), noun);
        let mut lines = vec![
            format!(
                "{total}/100, grade {grade}: {}, {}, {}",
                count(Severity::Error, "error"),
                count(Severity::Warning, "warning"),
                count(Severity::Info, "note")
            ),
            scores.iter().map(|(category, score)| format!("{category} {score}")).collect::<Vec<_>>().join(", "),
        ];
        if self.save || self.path.is_some() {
            let spell = |Finding { category, severity, text }: &Finding| json!({ "category": category.to_string(), "severity": severity.to_string(), "text": text });
            let mut report = json!({
                "format": 1, "url": visit.tab.url(), "time": date(now()), "score": total, "grade": grade,
                "categories": scores.iter().map(|(category, score)| (category.to_string(), json!(score))).collect::<serde_json::Map<_, _>>(),
                "findings": findings.iter().map(spell).collect::<Value>(),
            });
            visit.veil.json(&mut report);
            let path = files::save(&visit.agent, self.path.as_deref(), &files::AUDIT, move |file| {
                writeln!(file, "{report:#}")
            })
            .await?;
            lines.push(format!("saved to {}", path.display()));
        }
        findings.retain(|finding| !self.summary && finding.severity >= self.severity.unwrap_or_default());
        for alike in findings.chunk_by(|one, other| (one.category, one.severity) == (other.category, other.severity)) {
            let opening = format!("{} {}:", alike[0].severity, alike[0].category);
            lines.extend(alike.iter().take(SHOWN_FINDINGS).map(|finding| format!("{opening} {}", finding.text)));
            lines.extend(
                (alike.len() > SHOWN_FINDINGS).then(|| format!("{opening} and {} more", alike.len() - SHOWN_FINDINGS)),
            );
        }
        Ok(fit(lines, "give categories, or save"))
    }
}

impl Visit {
    pub async fn findings(&self, document: &DocumentId, script: &str, given: Value) -> Result<Vec<Finding>> {
        let findings: Vec<Finding> = self.run(document, AUDIT, script, given).await?;
        Ok(findings
            .into_iter()
            .map(|finding| Finding { text: self.tab.spell(document, &finding.text), ..finding })
            .collect())
    }

    pub async fn page_findings(&self, document: &DocumentId, categories: &[Category]) -> Result<Vec<Finding>> {
        self.findings(
            document,
            "findings",
            json!({ "categories": categories.iter().map(ToString::to_string).collect::<Vec<_>>() }),
        )
        .await
    }

    /// Of every frame that the agent may see.
    pub async fn frame_findings(&self, categories: &[Category]) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for frame in self.frames() {
            match self.page_findings(&frame.document, categories).await {
                Err(error) if error.code == Code::PageChanged && frame.parent.is_some() => {}
                found => findings.extend(found?),
            }
        }
        Ok(findings)
    }

    async fn audit(&self, category: Category) -> Result<Vec<Finding>> {
        let (load, finding) = (Some(self.tab.loads()), |severity, text| Finding { category, severity, text });
        Ok(match category {
            Category::Errors => {
                self.hear_browser().await;
                let (filter, mut findings) =
                    (console::Filter { level: console::Level::Warning, load, ..Default::default() }, Vec::new());
                // Failed requests have a category of their own.
                for message in
                    self.messages(&filter).iter().filter(|message| !message.text.starts_with("Failed to load resource"))
                {
                    let severity =
                        if message.level == console::Level::Error { Severity::Error } else { Severity::Info };
                    findings.push(finding(severity, self.message_line(message, 200).await));
                }
                findings
            }
            Category::Network => {
                let judge = |exchange: &network::Exchange| {
                    let is_heavy = !exchange.is_stream()
                        && (exchange.duration > Some(SLOW_MS) || exchange.size > Some(LARGE_BYTES));
                    let severity = match exchange.has_failed() {
                        true if exchange.url.ends_with("/favicon.ico") => Severity::Info,
                        true => Severity::Error,
                        false => is_heavy.then_some(Severity::Warning)?,
                    };
                    Some(finding(severity, self.request_line(exchange)?))
                };
                let numbers = self.requests(&network::Filter { load, ..Default::default() });
                self.state(|state| {
                    let is_whole = state.exchanges.dropped == 0 || state.exchanges.starts_before(self.tab.loads());
                    let gap = "this page's first requests were dropped unchecked; reload it and audit again";
                    let judged = numbers.iter().filter_map(|number| judge(state.exchanges.get(*number)?));
                    judged.chain((!is_whole).then(|| finding(Severity::Warning, gap.into()))).collect()
                })
            }
            Category::Vitals => {
                let severity = |rating| [None, Some(Severity::Warning), Some(Severity::Error)][rating as usize];
                let rated = self.vitals().await?.rated.into_iter();
                rated.filter_map(|(rating, line): (Rating, _)| Some(finding(severity(rating)?, line))).collect()
            }
            Category::Security => self.security_findings().await?,
            Category::Accessibility | Category::Images => self.frame_findings(&[category]).await?,
            Category::Overflow | Category::Seo => self.page_findings(&self.document, &[category]).await?,
        })
    }
}
