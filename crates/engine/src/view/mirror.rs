//! A copy of each document's lines, updated by edits, and their joining into one picture of the page.

use super::{
    label::Label,
    line::{Kind, Line},
};
use crate::{Agent, Tab, Turn, tab::activity::Notice};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};
use tabwire_base::{Code, Error, Result, site::Site};
use tabwire_driver::{DocumentId, Element, FrameId};
use tokio::time::{Instant, timeout};

/// One slow frame must not hold up the rest of the page; one that was slow last time gets less still.
const FRAME_LIMITS: [Duration; 2] = [Duration::from_secs(2), Duration::from_millis(100)];
const MOST_FRAME_LEVELS: usize = 10;
const NESTED_CLOSED_ROOTS: usize = 8;
/// How often the document may be replaced under one look.
const ATTEMPTS: usize = 5;
/// An update stands in for a look only if nothing at all was waited for in between.
const FRESH: Duration = Duration::from_millis(2);

/// Runs of a document's own lines, as `[from, to)`.
pub type Ranges = Vec<(usize, usize)>;

/// Which lines of the top document lie over the page, and which have been scrolled past.
#[derive(Deserialize, Default, Clone)]
pub struct Placement {
    pub over: Ranges,
    pub past: Ranges,
}

/// The whole page at one moment.
#[derive(Default)]
pub struct Picture {
    pub document: Option<DocumentId>,
    pub url: String,
    pub title: String,
    pub lines: Vec<Line>,
    /// Where each line of the top document stands in `lines`, and then the end.
    pub top_positions: Vec<usize>,
    /// The documents that show, from the top down.
    pub documents: Vec<DocumentId>,
    /// Known without asking for a document's first picture.
    pub placement: Option<Placement>,
}

impl Picture {
    pub fn is_longer_than(&self, budget: usize) -> bool {
        let mut size = 0;
        self.lines.iter().any(|line| {
            size += line.size();
            size >= budget
        })
    }
}

#[derive(Default)]
pub struct Mirrors {
    copies: HashMap<DocumentId, Mirror>,
    owners: HashMap<FrameId, Element>,
    /// The document that each frame element shows.
    contents: HashMap<Element, DocumentId>,
    /// The frame elements whose site is not allowed.
    closed: HashMap<Element, Site>,
}

#[derive(Default)]
struct Mirror {
    version: u64,
    lines: Vec<Line>,
    title: String,
    is_cut: bool,
    is_silent: bool,
    placement: Option<Placement>,
    only_others_changed: bool,
    /// An update that came with another answer, and when.
    ahead: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    version: u64,
    edits: Vec<Edit>,
    title: String,
    is_cut: bool,
    has_suspects: bool,
    wants_print: bool,
    /// As JSON, if they are news.
    tools: Option<String>,
    placement: Option<Placement>,
    only_others_changed: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Edit {
    New(String),
    Kept(usize, usize),
}

impl Mirror {
    async fn update(&mut self, tab: &Tab, document: &DocumentId) -> Result<()> {
        if self.ahead.take().is_some_and(|since| since.elapsed() < FRESH) {
            return Ok(());
        }
        for _ in 0..NESTED_CLOSED_ROOTS {
            let update: Update = tab.call_unwatched(document, "sync", json!({ "version": self.version })).await?;
            let has_suspects = update.has_suspects;
            self.apply(tab, document, update);
            if !has_suspects || !tab.page.reveal_shadow_roots(document).await? {
                break;
            }
        }
        Ok(())
    }

    fn apply(&mut self, tab: &Tab, document: &DocumentId, update: Update) {
        if update.wants_print {
            let line = Label::Dialog.line("the page asks to be printed, and was not; browser_pdf saves it");
            tab.activity.send_modify(|activity| activity.notify(Notice::Line(line)));
        }
        let Update { version, edits, title, is_cut, only_others_changed, placement, tools, .. } = update;
        if let Some(remark) = tools.and_then(|list| tab.learn_web_tools(document, list)) {
            tab.activity.send_modify(|activity| activity.notify(Notice::Line(Label::PageTools.line(remark))));
        }
        let mut lines = Vec::with_capacity(self.lines.len());
        for edit in edits {
            match edit {
                Edit::New(encoded) => lines.push(Line::new(document, &encoded)),
                Edit::Kept(from, count) => {
                    lines.extend_from_slice(self.lines.get(from..from + count).unwrap_or_default())
                }
            }
        }
        *self = Self { version, lines, title, is_cut, is_silent: false, only_others_changed, placement, ahead: None };
    }
}

impl Mirrors {
    /// What the page script must be told to send an update of that document.
    pub fn held(&self, document: &DocumentId) -> serde_json::Value {
        json!({ "version": self.version_of(document) })
    }

    /// Counts the updates.
    pub fn version_of(&self, document: &DocumentId) -> u64 {
        self.copies.get(document).map_or(0, |mirror| mirror.version)
    }

    /// Takes an update that came with another answer, so that a look right after it need not ask.
    pub fn take_ahead(&mut self, tab: &Tab, document: &DocumentId, update: Update) {
        let (mirror, is_whole) = (self.copies.entry(document.clone()).or_default(), !update.has_suspects);
        mirror.apply(tab, document, update);
        mirror.ahead = is_whole.then(Instant::now);
    }

    pub fn lines_of(&self, document: &DocumentId) -> &[Line] {
        self.copies.get(document).map_or(&[], |mirror| &mirror.lines)
    }

    pub fn content_of(&self, frame: &Element) -> Option<&DocumentId> {
        self.contents.get(frame)
    }

    pub fn closed_site_in(&self, frame: &Element) -> Option<Site> {
        self.closed.get(frame).cloned()
    }

    pub fn owner_of(&self, document: &DocumentId) -> Option<&Element> {
        self.contents.iter().find(|(_, content)| *content == document).map(|(owner, _)| owner)
    }

    pub fn answering(&self, documents: &[DocumentId]) -> Vec<DocumentId> {
        documents
            .iter()
            .filter(|document| self.copies.get(*document).is_some_and(|mirror| !mirror.is_silent))
            .cloned()
            .collect()
    }

    /// Whether all changes in these documents since the action began were the page's own business.
    pub fn only_others_changed(&self, documents: &[DocumentId]) -> bool {
        documents.iter().all(|document| self.copies.get(document).is_some_and(|mirror| mirror.only_others_changed))
    }

    /// Appends the line, and under a frame's line the lines of its document.
    pub fn expand(&self, line: &Line, out: &mut Vec<Line>) {
        if line.kind() != Kind::Frame {
            return out.push(line.clone());
        }
        let owner = line.controls().next().map(|id| Element { document: line.document.clone(), id });
        if let Some(site) = owner.as_ref().and_then(|owner| self.closed.get(owner)) {
            let remark = format!("(closed: {site} is not allowed yet; targeting the frame asks the user)");
            return out.extend([line.clone(), Line::phrase(&line.document, &remark)]);
        }
        let Some((document, mirror)) = owner.and_then(|owner| self.copies.get_key_value(self.contents.get(&owner)?))
        else {
            return;
        };
        if mirror.is_silent || !mirror.lines.is_empty() {
            out.push(line.clone());
        }
        mirror.lines.iter().for_each(|inner| self.expand(inner, out));
        out.extend(mirror.remark().map(|remark| Line::phrase(document, remark)));
    }

    async fn update(&mut self, agent: &Agent, tab: &Tab, top: &DocumentId) -> Result<Vec<DocumentId>> {
        tab.watched(top, self.copies.entry(top.clone()).or_default().update(tab, top)).await?;
        self.contents.clear();
        self.closed.clear();
        let mut documents = vec![top.clone()];
        let mut level = documents.clone();
        for _ in 0..MOST_FRAME_LEVELS {
            level = self.shown_frames(agent, tab, &level).await;
            if level.is_empty() {
                break;
            }
            for document in &level {
                self.copies.entry(document.clone()).or_default();
            }
            let updates = self.copies.iter_mut().filter(|(document, _)| level.contains(document)).map(
                |(document, mirror)| async {
                    let limit = FRAME_LIMITS[usize::from(mirror.is_silent)];
                    mirror.is_silent = timeout(limit, mirror.update(tab, document)).await.is_err();
                },
            );
            join_all(updates).await;
            documents.extend_from_slice(&level);
        }
        self.copies.retain(|document, _| documents.contains(document));
        self.owners.retain(|frame, _| tab.activity.borrow().frames.contains_key(frame));
        Ok(documents)
    }

    /// The documents of the frames that show in `parents`.
    async fn shown_frames(&mut self, agent: &Agent, tab: &Tab, parents: &[DocumentId]) -> Vec<DocumentId> {
        let frame_lines =
            parents.iter().flat_map(|parent| self.lines_of(parent)).filter(|line| line.kind() == Kind::Frame);
        let shown: HashSet<_> = frame_lines
            .filter_map(|line| Some(Element { document: line.document.clone(), id: line.controls().next()? }))
            .collect();
        let children: Vec<(FrameId, DocumentId, DocumentId)> = {
            let activity = tab.activity.borrow();
            let frames = activity.frames.iter().filter(|(_, frame)| !frame.shows_error).filter_map(|(id, frame)| {
                let (parent, _) = activity.frames.get(frame.parent.as_ref()?)?.document.as_ref()?;
                let is_wanted = shown.iter().any(|owner| owner.document == *parent);
                is_wanted.then_some((id.clone(), parent.clone(), frame.document.clone()?.0))
            });
            frames.collect()
        };
        let unknown =
            children.iter().filter(|(frame, ..)| !self.owners.contains_key(frame)).map(|(frame, parent, _)| async {
                let id = timeout(FRAME_LIMITS[0], tab.page.frame_owner(parent, frame)).await.ok()?.ok()?;
                Some((frame.clone(), Element { document: parent.clone(), id }))
            });
        let found = join_all(unknown).await;
        self.owners.extend(found.into_iter().flatten());

        let mut documents = Vec::new();
        for (frame, _, document) in children {
            let Some(owner) = self.owners.get(&frame).filter(|owner| shown.contains(owner)) else { continue };
            match agent.closed_document(tab, &document) {
                Some(site) => drop(self.closed.insert(owner.clone(), site)),
                None => {
                    self.contents.insert(owner.clone(), document.clone());
                    documents.push(document);
                }
            }
        }
        documents
    }
}

impl Mirror {
    fn remark(&self) -> Option<&'static str> {
        let cut = self
            .is_cut
            .then_some("(the page is too large to show all of it at once; browser_find with css= reaches the rest)");
        self.is_silent.then_some("(this frame is not answering)").or(cut)
    }
}

impl Turn {
    /// Brings the picture of the page up to date.
    pub(crate) async fn look(&mut self) -> Result<()> {
        let mut attempts = 1;
        let documents = loop {
            let top = self.any_document().await?;
            if let Some(site) = self.agent.closed_document(&self.tab, &top) {
                self.show_closed(top, &site);
                return Ok(());
            }
            match self.memory.mirrors.update(&self.agent, &self.tab, &top).await {
                Err(Error { code: Code::PageChanged, .. }) if attempts < ATTEMPTS => {
                    attempts += 1;
                    self.await_other_document(&top).await?;
                }
                result => break result?,
            }
        };
        let mirrors = &self.memory.mirrors;
        let top = &mirrors.copies[&documents[0]];
        let mut lines = Vec::with_capacity(top.lines.len());
        let mut top_positions = Vec::with_capacity(top.lines.len() + 1);
        for line in &top.lines {
            top_positions.push(lines.len());
            mirrors.expand(line, &mut lines);
        }
        top_positions.push(lines.len());
        lines.extend(top.remark().map(|remark| Line::phrase(&documents[0], remark)));
        let (url, title, placement) = (self.agent.address(&self.tab), top.title.clone(), top.placement.clone());
        self.tab.title.lock().clone_from(&title);
        self.memory.current = Arc::new(Picture {
            document: Some(documents[0].clone()),
            url,
            title,
            lines,
            top_positions,
            documents,
            placement,
        });
        Ok(())
    }

    fn show_closed(&mut self, top: DocumentId, site: &Site) {
        let lines =
            vec![Line::phrase(&top, &format!("(closed: {site} is not allowed yet; browser_snapshot asks the user)"))];
        let url = self.agent.address(&self.tab);
        self.memory.mirrors = Mirrors::default();
        // Its document is left unset, so that the page counts as new once it is allowed.
        self.memory.current = Arc::new(Picture { url, lines, ..Picture::default() });
    }

    /// A call can fail for a document a moment before the events say that it is gone.
    pub(crate) async fn await_other_document(&self, gone: &DocumentId) -> Result<()> {
        let soon = Instant::now() + FRAME_LIMITS[1];
        self.tab.until(soon, |activity| activity.frame_with(gone).is_none()).await.map(drop)
    }
}
