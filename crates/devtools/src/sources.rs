//! `devtools_sources`.

mod files;
mod map;
mod places;
mod registry;

pub use files::File;
pub use map::{Map, Position};
pub use places::{Maps, Place, STACK_FRAMES, Spot};
pub use registry::{Registry, Source};

use crate::{
    Call, Devtool,
    call::{Visit, frame_name},
    fields::{Pattern, choices, needed, passes},
    network::{BODY_BYTES, Purpose, Rule},
    report::{fit, listing, size},
    support::Feature,
};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use tabwire_base::{
    Code, Error, Result,
    text::{counted, grouped, one_line, quote, short_url},
};
use tabwire_engine::defuse_lines;

const READ_LINES: usize = 80;
const LINE_CHARS: usize = 2000;
const MOST_MATCHES: usize = 2000;
/// Shown on each side of a match.
const CONTEXT_BYTES: usize = 60;

choices!(Action { List, Frames, Read, Search, Originals, Map, Override, Overrides, Revert });

#[derive(Deserialize, JsonSchema)]
pub struct Sources {
    action: Option<Action>,
    /// A served or an original file, by a part of its URL
    url: Option<String>,
    line: Option<u32>,
    /// For read: the last line
    to: Option<u32>,
    column: Option<u32>,
    /// Text or /regex/
    query: Option<String>,
    /// For override: the new content
    text: Option<String>,
    /// For override: a file with the new content
    path: Option<PathBuf>,
    /// After override or revert
    #[serde(default)]
    reload: bool,
    tab: Option<String>,
}

impl Devtool for Sources {
    async fn run(self, call: Call) -> Result<String> {
        let mut visit = call.visit(&self.tab, Feature::Sources).await?;
        let implied = if self.query.is_some() {
            Action::Search
        } else if self.line.is_some() {
            Action::Read
        } else {
            Action::List
        };
        let changed = match self.action.unwrap_or(implied) {
            action @ (Action::List | Action::Originals) => return self.list(&visit, action == Action::Originals).await,
            Action::Frames => return frames(&visit).await,
            Action::Read => return self.read(&visit).await,
            Action::Search => return self.search(&visit).await,
            Action::Map => return self.map(&visit).await,
            Action::Overrides => {
                return Ok(listing(
                    "override",
                    visit.state(|state| state.rules.lines(|purpose| purpose == Purpose::Override)),
                    "revert some",
                ));
            }
            Action::Override => self.replace(&visit).await?,
            Action::Revert => visit.remove_rules(&[Purpose::Override], self.url.as_deref()).await?,
        };
        match self.reload {
            true => Ok(format!("{changed}\n{}", visit.reload().await.map_err(|error| error.noting(&changed))?)),
            false => Ok(format!("{changed}; it takes effect when the file is next loaded")),
        }
    }
}

async fn frames(visit: &Visit) -> Result<String> {
    let (documents, mut lines) = (visit.documents().await?, Vec::new());
    for frame in visit.tab.frames() {
        let is_it = |file: &&File| matches!(file, File::Document { frame: id, .. } if *id == frame.id);
        let closed = || {
            format!("of {}, which is not allowed yet", frame.sites.first().map(ToString::to_string).unwrap_or_default())
        };
        let address = documents.iter().find(is_it).map_or_else(closed, |file| short_url(file.url()));
        let parent = frame.parent.as_ref().map_or("top".into(), |parent| format!("in {}", frame_name(parent)));
        lines.push(format!("{} {parent} {address}", frame_name(&frame.id)));
    }
    let lead = format!("{}, each with the contexts main and isolated", counted(lines.len(), "frame"));
    let workers = (1..).zip(visit.raw().workers()).filter(|(_, (_, url))| visit.sees_url(url));
    lines.extend(workers.map(|(number, (_, url))| format!("w{number} worker {}", short_url(&url))));
    Ok(fit([lead].into_iter().chain(lines), "they are the newest"))
}

impl Sources {
    fn filter(&self) -> Result<Option<Pattern>> {
        self.url.as_deref().map(Pattern::glob).transpose()
    }

    fn position(&self) -> Position {
        (self.line.unwrap_or(1).saturating_sub(1), self.column.unwrap_or(1).saturating_sub(1))
    }

    async fn list(&self, visit: &Visit, wants_originals: bool) -> Result<String> {
        let (filter, addresses, mut files) = (self.filter()?, visit.addresses(), visit.served_files().await?);
        if wants_originals {
            files = visit.originals(&files).await;
        }
        let fits = |url: &str| passes(&filter, &visit.agent.mask(url));
        files.retain(|file| fits(file.url()) || matches!(file, File::Original { script, .. } if fits(&script.url)));
        files.sort_by_key(|file| file.url().contains("node_modules"));
        let line = |file: &File| {
            let facts = match file {
                File::Document { .. } => "document".into(),
                File::Original { script, .. } => format!("in {}", addresses.short(&script.url)),
                File::Generated(source) => {
                    let mapped = if source.map_url.is_empty() { "" } else { ", with a source map" };
                    format!("{} {}{mapped}", if source.is_style { "style" } else { "script" }, size(source.length))
                }
            };
            format!("{} {facts}", addresses.short(file.url()))
        };
        Ok(listing(
            if wants_originals { "original file" } else { "file" },
            files.iter().map(line).collect(),
            "narrow with url",
        ))
    }

    async fn read(&self, visit: &Visit) -> Result<String> {
        let file = visit.file(needed("url", &self.url)?).await?;
        let (text, (first, column)) = (visit.agent.mask(&visit.read(&file).await?), self.position());
        let (total, count) = (text.lines().count(), self.to.map_or(READ_LINES, |to| to.saturating_sub(first) as usize));
        if first as usize >= total.max(1) || count == 0 {
            return Err(Error::bad_argument(
                format!("the file has {}", counted(total, "line")),
                "give line, and a later one as to",
            ));
        }
        let lines = (first + 1..).zip(text.lines().skip(first as usize).take(count)).map(|(number, line)| {
            let mut rest = line.chars().skip(if number == first + 1 { column as usize } else { 0 });
            let shown: String = rest.by_ref().take(LINE_CHARS).collect();
            let cut = rest
                .next()
                .map(|_| format!("… (go on with line={number} column={})", line.chars().count() - rest.count()));
            defuse_lines(&format!("{number} {shown}")).replace('\n', " ") + &cut.unwrap_or_default()
        });
        let lead = format!("{}, {}", visit.addresses().short(file.url()), counted(total, "line"));
        Ok(fit([lead].into_iter().chain(lines), "go on with line"))
    }

    /// A bundle is searched in its originals, unless `url` names it.
    async fn search(&self, visit: &Visit) -> Result<String> {
        let (query, filter, served) =
            (Pattern::text(needed("query", &self.query)?)?, self.filter()?, visit.served_files().await?);
        let mut files = visit.originals(&served).await;
        files.retain(|file| matches!(file, File::Original { map, source, .. } if map.content(*source).is_some()));
        let is_covered = |file: &File| {
            filter.is_none()
                && files.iter().any(|known| matches!(known, File::Original { script, .. } if script.url == file.url()))
        };
        let served: Vec<_> =
            served.into_iter().filter(|file| !is_covered(file) && visit.sees_url(file.url())).collect();
        files.extend(served);
        files.retain(|file| passes(&filter, &visit.agent.mask(file.url())));
        files.sort_by_key(|file| file.url().contains("node_modules"));
        let (addresses, mut lines) = (visit.addresses(), Vec::new());
        for file in &files {
            let Ok(text) = visit.read(file).await.map(|text| visit.agent.mask(&text)) else { continue };
            for (number, line) in (1..).zip(text.lines()) {
                for at in query.starts(line).take(MOST_MATCHES - lines.len()) {
                    let around = &line[line.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))
                        ..line.floor_char_boundary(at + 2 * CONTEXT_BYTES)];
                    lines.push(format!(
                        "{}:{number}:{} {}",
                        addresses.short(file.url()),
                        line[..at].encode_utf16().count() + 1,
                        one_line(around, 200)
                    ));
                }
            }
        }
        let more = if lines.len() == MOST_MATCHES { " or more" } else { "" };
        let lead = format!("{}{more} in {}", counted(lines.len(), "hit"), counted(files.len(), "file"));
        Ok(fit([lead].into_iter().chain(lines), "narrow with url or query"))
    }

    async fn map(&self, visit: &Visit) -> Result<String> {
        let file = visit.file(needed("url", &self.url)?).await?;
        let (position, addresses) = (needed("line", &self.line).map(|_| self.position())?, visit.addresses());
        let unmapped = || {
            let what = format!(
                "no source map covers line {} of {}",
                grouped(position.0 as usize + 1),
                addresses.short(file.url())
            );
            Error::new(Code::NotFound, what, "list the originals")
        };
        let spot = match &file {
            File::Original { script, map, source } => Spot {
                url: script.url.clone(),
                position: Some(map.generated(*source, position).ok_or_else(unmapped)?),
                ..Spot::default()
            },
            served => {
                visit.map_of(served.url()).await.and_then(|map| map.original(position)).ok_or_else(unmapped)?;
                Spot { url: served.url().into(), position: Some(position), ..Spot::default() }
            }
        };
        let Place { address, code, .. } = visit.place(&spot, u64::MAX).await;
        Ok(format!("{} is {address} {}", Place::unmapped(&spot, &addresses).address, code.unwrap_or_default())
            .trim_end()
            .into())
    }

    async fn replace(&self, visit: &Visit) -> Result<String> {
        let glob = needed("url", &self.url)?.clone();
        let body = match (&self.text, &self.path) {
            (Some(text), None) => text.clone().into_bytes(),
            (None, Some(path)) => match visit.agent.surroundings().folders.readable(path)? {
                (_, bytes) if bytes > BODY_BYTES as u64 => {
                    return Err(Error::new(Code::TooLarge, "the file has more than 8 MB", "give a smaller one"));
                }
                (path, _) => tokio::fs::read(&path).await.map_err(|error| Error::file(&path, error))?,
            },
            _ => return Err(Error::bad_argument("an override has one content", "give text or path")),
        };
        let pattern = Pattern::glob(&glob)?;
        let served = visit.state(|state| {
            state
                .exchanges
                .all()
                .rfind(|exchange| {
                    pattern.fits(&exchange.url) && exchange.status.is_some() && visit.sees_all_of(exchange)
                })
                .map(|exchange| exchange.mime.clone())
        });
        if served.is_none() && matches!(visit.file(&glob).await, Ok(File::Original { .. })) {
            let what = format!("{} is an original, which the page never loads", quote(&glob, 100));
            return Err(Error::bad_argument(what, "override the script that it is bundled into"));
        }
        let kind = served
            .filter(|kind| !kind.is_empty())
            .unwrap_or_else(|| mime_guess::from_path(&glob).first_raw().unwrap_or("text/html").into());
        let charset = if str::from_utf8(&body).is_ok() { "; charset=utf-8" } else { "" };
        let headers = vec![("content-type".into(), kind + charset)];
        visit.add_rule(Rule { purpose: Purpose::Override, glob, method: None, status: 200, headers, body }).await
    }
}
