//! Giving any kind of control a value, and reading it back.

use super::{
    outcome::Silence,
    pointer::Click,
    settle::{Action, Patience},
    typing::Typing,
};
use crate::{
    Entry, Mark, Note, Privacy, Tab, Turn,
    notes::{note, note_sending, noting_of},
    target::Wanted,
    view::label::Label,
};
use serde::Deserialize;
use serde_json::json;
use std::collections::HashSet;
use tabwire_base::{Code, Error, Result};
use tabwire_driver::{Chord, DocumentId, Element};

/// How long a field that is not ready gets to become so.
const READY_MS: u64 = 600;

pub struct Field {
    pub target: String,
    pub value: String,
}

#[derive(Deserialize)]
struct Plan {
    id: u32,
    #[serde(flatten)]
    method: Method,
    note: Option<Note>,
    entry: Entry,
    privacy: Option<Privacy>,
}

/// A field that is ready for its value.
struct Ready {
    element: Element,
    method: Method,
    secret: Option<String>,
    mark: Mark,
}

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Method {
    Done,
    Set,
    Toggle { is_mixed: bool },
    Type(Typing),
    Boxes { boxes: Vec<u32>, code: String },
    Step,
    Choose { is_open: bool },
}

#[derive(Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Exact,
    Reformatted,
    /// The value with a little around it, which is either a mask's or left over.
    Padded,
    Wrong,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    takes_text: bool,
    pub fit: Fit,
    pub token: String,
}

impl Reading {
    fn spelled(self, tab: &Tab, document: &DocumentId) -> Self {
        Self { token: tab.spell(document, &self.token), ..self }
    }
}

/// A field that has been given its value.
pub struct Filled {
    pub element: Element,
    pub line: String,
    /// Whether reading it again tells if the page kept the value.
    pub can_recheck: bool,
    pub is_typed: bool,
    /// What was typed, if the value names secrets.
    pub secret: Option<String>,
    pub mark: Mark,
}

impl Filled {
    pub fn new(element: &Element, token: &str, can_recheck: bool) -> Self {
        Self {
            element: element.clone(),
            line: format!("filled {token}"),
            can_recheck,
            is_typed: false,
            secret: None,
            mark: Mark::default(),
        }
    }

    pub fn as_read(element: &Element, reading: &Reading) -> Result<Self> {
        let remark = match reading.fit {
            Fit::Wrong => return Err(not_accepted(&reading.token)),
            Fit::Exact => "",
            Fit::Reformatted | Fit::Padded => ", as the page formats it",
        };
        Ok(Self { is_typed: reading.takes_text, ..Self::new(element, &format!("{}{remark}", reading.token), true) })
    }
}

pub fn not_accepted(token: &str) -> Error {
    Error::new(
        Code::NotAccepted,
        format!("the page did not keep the value, and now has {token}"),
        "check which values the field allows",
    )
}

impl Turn {
    pub async fn fill(&mut self, fields: &[Field], submit: bool) -> Result<String> {
        let mut action = self.begin().await?;
        let mut filled = Vec::new();
        let entered = self
            .enter_all(&mut action, fields, &mut filled, submit)
            .await
            .map_err(|error| self.tab.unless_cut_off(error));
        note(|notes| {
            notes.marks.extend(filled.iter().map(|field| field.mark.clone()));
            notes.has_done_marks = !filled.is_empty();
        });
        action.reported.extend(filled.iter().map(|field| field.element.clone()));
        let mut lines: Vec<_> = filled.iter().map(|field| field.line.clone()).collect();
        match (entered, filled.last()) {
            (Ok(()), Some(last)) if submit => {
                let submitted = self.submit(&mut action, &last.element).await;
                lines.push(submitted.map_err(|error| error.noting(format!("done before that: {}", lines.join(", "))))?);
                self.conclude(action, lines, Silence::Expected).await
            }
            (Ok(()), _) => {
                let looked = self.look().await;
                self.report(action, lines, Silence::Expected, looked).await
            }
            (Err(error), _) if self.tab.is_effect(&error) && filled.len() == fields.len() && !submit => {
                self.conclude(action, lines, Silence::Expected).await
            }
            (Err(error), None) if self.tab.is_effect(&error) => {
                Err(error.noting("this came of entering the first field, so check its value"))
            }
            (Err(error), None) => Err(error),
            (Err(error), Some(_)) => Err(error.noting(format!("done before that: {}", lines.join(", ")))),
        }
    }

    async fn enter_all(
        &mut self,
        action: &mut Action,
        fields: &[Field],
        filled: &mut Vec<Filled>,
        submit: bool,
    ) -> Result<()> {
        for field in fields {
            let mut entered = self.enter(action, field).await;
            // Password managers put their frame beside a field that gets the focus. Entering it twice does no harm.
            if self.tab.has_lost_debugger() {
                self.look().await?;
                entered = self.enter(action, field).await;
            }
            filled.push(entered?);
        }
        // A script may take a value back a moment later, or wipe a field as it starts up.
        let last = filled.last().filter(|last| last.is_typed).map(|last| last.element.clone());
        for is_last_round in [false, true] {
            self.settle(action, Patience::INPUT).await?;
            // Submitting commits the last field by itself.
            if let Some(last) = last.as_ref().filter(|_| !submit) {
                self.commit(action, last).await?;
            }
            let mut has_repaired = false;
            for (at, reading) in self.read_again(fields, filled).await? {
                let mut rechecked = Filled::as_read(&filled[at].element, &reading);
                if rechecked.is_err() && !is_last_round && reading.takes_text {
                    has_repaired = true;
                    rechecked = self.enter(action, &fields[at]).await;
                    self.commit(action, &filled[at].element).await?;
                }
                let rechecked = rechecked.inspect_err(|_| drop(filled.remove(at)))?;
                filled[at] = Filled { secret: filled[at].secret.take(), mark: filled[at].mark.clone(), ..rechecked };
            }
            if !has_repaired {
                break;
            }
        }
        Ok(())
    }

    /// Leaves an input and comes back, since many take, round or reject a value only then.
    async fn commit(&mut self, action: &mut Action, field: &Element) -> Result<()> {
        self.look().await?;
        let known: HashSet<_> =
            action.before.lines.iter().flat_map(|line| line.controls().map(|id| (&line.document, id))).collect();
        let offers_more = self
            .memory
            .current
            .lines
            .iter()
            .any(|line| line.controls().any(|id| !known.contains(&(&line.document, id))));
        let is_there = |turn: &Self| turn.tab.activity.borrow().frame_with(&field.document).is_some();
        if is_there(self) && self.tab.call_on(field, "leave", json!({ "offersMore": offers_more })).await? {
            self.settle(action, Patience::INPUT).await?;
            if is_there(self) {
                self.tab.call_on::<()>(field, "comeBack", json!({})).await?;
            }
        }
        Ok(())
    }

    /// The fields that are still there, by their place in `filled`. Of two values for one field, the later counts.
    async fn read_again(&self, fields: &[Field], filled: &[Filled]) -> Result<Vec<(usize, Reading)>> {
        let is_due = |at: &usize| {
            filled[*at].can_recheck && filled[at + 1..].iter().all(|later| later.element != filled[*at].element)
        };
        let due: Vec<_> = (0..filled.len()).filter(is_due).collect();
        let mut readings = Vec::new();
        for group in due.chunk_by(|a, b| filled[*a].element.document == filled[*b].element.document) {
            let document = &filled[group[0]].element.document;
            let value = |at: usize| filled[at].secret.as_ref().unwrap_or(&fields[at].value);
            let asked = group.iter().map(|at| json!({ "id": filled[*at].element.id, "value": value(*at) })).collect();
            let answers =
                self.unless_leaving(self.tab.call::<Vec<Option<Reading>>>(document, "readAll", asked)).await?;
            let found = group.iter().zip(answers.unwrap_or_default()).filter_map(|(at, reading)| Some((*at, reading?)));
            readings.extend(found.map(|(at, reading)| (at, reading.spelled(&self.tab, document))));
        }
        Ok(readings)
    }

    async fn enter(&mut self, action: &mut Action, field: &Field) -> Result<Filled> {
        let Ready { element, method, secret, mut mark } = match self.plan(action, field).await {
            // The fields before it may be about to enable it, show it or load its options.
            Err(Error {
                code: Code::Disabled | Code::Readonly | Code::Hidden | Code::NotFound | Code::NoOption,
                ..
            }) => {
                self.settle(action, Patience::INPUT).await?;
                self.look().await?;
                match self.plan(action, field).await {
                    Err(Error { code: Code::Disabled | Code::Readonly, .. }) => {
                        self.call_top::<bool>("mutation", json!({ "ms": READY_MS })).await?;
                        self.plan(action, field).await?
                    }
                    plan => plan?,
                }
            }
            plan => plan?,
        };
        self.confine_input(secret.as_ref().map(|_| &element.document));
        let entered = self.enter_by(action, element, method, secret.as_ref().unwrap_or(&field.value)).await;
        self.confine_input(None);
        let filled = entered?;
        if filled.line.starts_with(&Label::NotChosen.line("")) {
            mark.entry = Entry::Search;
        }
        Ok(Filled { secret, mark, ..filled })
    }

    async fn enter_by(&mut self, action: &mut Action, element: Element, method: Method, value: &str) -> Result<Filled> {
        match method {
            Method::Done => self.confirm(&element, value).await,
            Method::Set => {
                note_sending();
                let reading = self.reading_by("setNatively", &element, value).await?;
                reading.map_or_else(|| Ok(self.unread(&element)), |reading| Filled::as_read(&element, &reading))
            }
            Method::Toggle { is_mixed } => self.toggle(action, &element, value, is_mixed).await,
            Method::Type(typing) if typing.suggests => self.type_and_choose(action, &element, value, &typing).await,
            Method::Type(typing) => self.replace_text(action, &element, value, &typing).await,
            Method::Boxes { boxes, code } => self.type_code(action, &element, &boxes, &code).await,
            Method::Step => self.slide(action, &element, value).await,
            Method::Choose { is_open } => self.open_and_choose(action, &element, value, is_open).await,
        }
    }

    async fn plan(&mut self, action: &mut Action, field: &Field) -> Result<Ready> {
        let target = self.resolve(&field.target, Wanted::Field).await?.element;
        self.follow(action, &target.document).await?;
        let secret = self.with_secrets(&target.document, &field.value).await?;
        let given = json!({ "value": secret.as_ref().unwrap_or(&field.value), "isStored": secret.is_some(), "noting": noting_of(&field.target) });
        let Plan { id, method, note, entry, privacy } = self.tab.call_on(&target, "prepareField", given).await?;
        let mark =
            Mark { value: field.value.clone(), entry, privacy, ..self.mark(&field.target, &target.document, note) };
        Ok(Ready { element: Element { id, ..target }, method, secret, mark })
    }

    pub(super) async fn read_back(&self, element: &Element, value: &str) -> Result<Reading> {
        let reading: Reading = self.tab.call_on(element, "readBack", json!({ "value": value })).await?;
        Ok(reading.spelled(&self.tab, &element.document))
    }

    /// The reading, or `None` if the input made the page drop the field, leave or open a dialog.
    pub(super) async fn try_reading(&self, element: &Element, value: &str) -> Result<Option<Reading>> {
        self.reading_by("readBack", element, value).await
    }

    async fn reading_by(&self, method: &str, element: &Element, value: &str) -> Result<Option<Reading>> {
        match self.unless_leaving(self.tab.call_on::<Option<Reading>>(element, method, json!({ "value": value }))).await
        {
            Err(error) if self.tab.is_effect(&error) || error.code == Code::StaleRef => Ok(None),
            reading => Ok(reading?.flatten().map(|reading| reading.spelled(&self.tab, &element.document))),
        }
    }

    pub(super) async fn confirm(&self, element: &Element, value: &str) -> Result<Filled> {
        self.try_reading(element, value)
            .await?
            .map_or_else(|| Ok(self.unread(element)), |reading| Filled::as_read(element, &reading))
    }

    pub(super) fn unread(&self, element: &Element) -> Filled {
        let number = self.tab.refs.lock().known_number(&element.document, element.id);
        let name = number.map_or_else(|| "the field".into(), |number| format!("e{number}"));
        Filled {
            line: format!("entered the value in {name}, but the page moved on before it could be read back"),
            ..Filled::new(element, "", false)
        }
    }

    async fn toggle(&mut self, action: &mut Action, element: &Element, value: &str, is_mixed: bool) -> Result<Filled> {
        // From the mixed state, a click may lead to either of the others.
        for _ in 0..=u8::from(is_mixed) {
            self.press(action, &element.into(), Click::plain()).await?;
            if let Ok(filled) = self.confirm(element, value).await {
                return Ok(filled);
            }
            self.settle(action, Patience::INPUT).await?;
            if let Ok(filled) = self.confirm(element, value).await {
                return Ok(filled);
            }
        }
        self.confirm(element, value).await
    }

    /// Presses Enter where that submits, and otherwise the form's own button.
    async fn submit(&self, action: &mut Action, field: &Element) -> Result<String> {
        if let Some(id) = self.tab.call_on::<Option<u32>>(field, "submitter", json!({})).await? {
            let button = Element { document: field.document.clone(), id };
            return Ok(format!("clicked {}", self.press(action, &(&button).into(), Click::plain()).await?.token));
        }
        self.send_last(&field.document, &Chord::typing('\n')).await?;
        if let Ok(Some(true)) = self.unless_leaving(self.tab.call_on(field, "endsInBreak", json!({}))).await {
            self.press_keys(field, "Backspace").await?;
            return Err(Error::new(
                Code::NotAccepted,
                "nothing was submitted, since Enter only starts a line there",
                "click what sends it",
            ));
        }
        Ok("pressed Enter".into())
    }
}
