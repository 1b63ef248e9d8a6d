//! A page's content as Markdown, text, HTML, links or tables.

use super::tables::tables;
use crate::{
    Turn,
    view::{
        line::{CLOSE, Line, OPEN},
        pager::Listing,
    },
};
use dom_query::Document;
use dom_smoothie::{Article, Config, Readability};
use serde_json::json;
use std::collections::HashSet;
use tabwire_base::{
    Code, Error, Result,
    text::{quote, short_url},
};
use tabwire_driver::{DocumentId, Element};

const MOST_HTML_BYTES: usize = 32 << 20;
/// With less than this share of the page's text outside links, the supposed main content is only a piece of an application.
const LEAST_ARTICLE_SHARE: f64 = 0.25;
const LEAST_ARTICLE_CHARS: usize = 500;
/// In elements. Looking for an article in more takes seconds, and finds none.
const LARGEST_ARTICLE: usize = 20_000;
/// Converting is recursive, and pages nest deeply.
const CONVERSION_STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// The main content, or all of a target.
    Markdown,
    Text,
    Html,
    Links,
    Tables,
}

impl Turn {
    pub async fn read(&mut self, formats: Vec<Format>, target: Option<&str>, budget: usize) -> Result<String> {
        self.catch_up().await?;
        let (document, id) = match target {
            Some(target) => {
                self.resolve_noted(target, false).await.map(|found| (found.element.document, Some(found.element.id)))?
            }
            None => (self.document().await?, None),
        };
        // Masked first, since converting respells text.
        let html = self.agent.mask(&self.html_of(&document, id).await?);
        let (sender, converted) = tokio::sync::oneshot::channel();
        let work = move || {
            let texts = formats.iter().map(|format| convert(&html, *format, id.is_none())).collect::<Result<Vec<_>>>();
            drop(sender.send(texts.map(|texts| Line::content(&document, &texts.join("\n\n")))));
        };
        std::thread::Builder::new().stack_size(CONVERSION_STACK_BYTES).spawn(work).map_err(Error::internal)?;
        let listing: Listing = converted.await.map_err(Error::internal)??.into_iter().collect();
        Ok(self.reply(vec![self.heading()], listing, budget))
    }

    /// With each frame's content in place of its number.
    pub(crate) async fn html_of(&self, document: &DocumentId, id: Option<u32>) -> Result<String> {
        let too_large =
            || Error::new(Code::TooLarge, "the page has over 32 MiB of HTML", "read a part of it with target");
        let encoded: Option<String> =
            self.tab.call(document, "html", json!({ "id": id, "most": MOST_HTML_BYTES })).await?;
        // The page counts characters, which may take several bytes each.
        let encoded = encoded.filter(|encoded| encoded.len() <= MOST_HTML_BYTES).ok_or_else(too_large)?;
        let mut pieces = encoded.split(OPEN);
        let mut html = pieces.next().unwrap_or_default().to_owned();
        for (frame, rest) in pieces.filter_map(|piece| piece.split_once(CLOSE)) {
            let owner = Element { document: document.clone(), id: frame.parse().map_err(Error::internal)? };
            if let Some(content) = self.memory.mirrors.content_of(&owner) {
                html += &match Box::pin(self.html_of(content, None)).await {
                    Err(error) if error.code != Code::TooLarge => String::new(),
                    inner => inner?,
                };
            }
            html += rest;
            if html.len() > MOST_HTML_BYTES {
                return Err(too_large());
            }
        }
        Ok(html)
    }
}

fn convert(html: &str, format: Format, is_whole_page: bool) -> Result<String> {
    // Outside a table, a parser would drop these tags.
    let needs_table = ["<tr", "<td", "<th", "<tbody", "<tfoot"].iter().any(|tag| html.starts_with(tag));
    let parsed = || if needs_table { Document::from(format!("<table>{html}</table>")) } else { Document::from(html) };
    let text = match format {
        Format::Html => html.to_owned(),
        Format::Text => parsed().formatted_text().to_string(),
        Format::Links => links(&parsed()),
        Format::Tables => tables(&parsed()),
        Format::Markdown => {
            let page = parsed();
            // Such a picture has neither words nor an address to tell.
            page.select("img[src^='data:']:not([alt]), img[src^='data:'][alt='']").remove();
            let content = if is_whole_page { main_content(&page) } else { page.html().to_string() };
            let options = htmd::options::Options { ul_bullet_spacing: 1, ol_number_spacing: 1, ..Default::default() };
            htmd::HtmlToMarkdown::builder().options(options).build().convert(&content).map_err(Error::internal)?
        }
    };
    Ok(if text.trim().is_empty() { "(none)".into() } else { text })
}

/// The article if the page is one, else its main landmark, else all of it.
fn main_content(page: &Document) -> String {
    let weight = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
    let landmark = page.select("main, [role=main]").first();
    let frame = if weight(&landmark.text()) > 0 { landmark } else { page.select("body") };
    let config = Config { max_elements_to_parse: LARGEST_ARTICLE, ..Config::default() };
    let article =
        Readability::with_document(page.clone(), None, Some(config)).and_then(|mut reader| reader.parse()).ok();
    let least = LEAST_ARTICLE_CHARS.max(
        (weight(&frame.text()).saturating_sub(weight(&frame.select("a, select").text())) as f64 * LEAST_ARTICLE_SHARE)
            as usize,
    );
    // Prose is what an article is made of; forms and tables of data are not for a reader mode to trim.
    let is_prose = |article: &Article| {
        weight(&Document::from(&*article.content).select("p").text()) * 2 >= weight(&article.text_content)
    };
    match article.filter(|article| weight(&article.text_content) >= least && is_prose(article)) {
        Some(article) => {
            let title = page.select("h1").first();
            let has_title = article.text_content.contains(title.text().trim());
            format!("{}{}", if has_title { "".into() } else { title.html() }, article.content)
        }
        None => frame.html().to_string(),
    }
}

fn links(page: &Document) -> String {
    let mut seen = HashSet::new();
    let lines = page.select("a[href], area[href]").iter().filter_map(|link| {
        let text = link.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let label =
            || link.attr("aria-label").or_else(|| link.select("img").attr("alt")).or_else(|| link.attr("title"));
        let name = if text.is_empty() { label().unwrap_or_default().to_string() } else { text };
        Some(format!("{} {}", quote(&name, 200), short_url(&link.attr("href")?)))
            .filter(|line| seen.insert(line.clone()))
    });
    lines.collect::<Vec<_>>().join("\n")
}
