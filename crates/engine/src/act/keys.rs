//! Typing and pressing keys.

use super::outcome::Silence;
use crate::{
    Mark, Privacy, Turn,
    notes::{note, noting_of},
    target::Wanted,
    view::label::Label,
};
use serde::Deserialize;
use serde_json::json;
use tabwire_base::{
    Code, Error, Result,
    site::Site,
    text::{clip, counted},
};
use tabwire_driver::{Chord, DocumentId, Element, Input};

/// Longer texts arrive a line at a time instead of key by key.
const KEYED_CHARS: usize = 500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focus {
    id: u32,
    token: String,
    takes_text: bool,
    is_password: bool,
    privacy: Option<Privacy>,
}

impl Turn {
    /// Types `text`, then presses `chords`, which spaces separate.
    pub async fn keys(&mut self, target: Option<&str>, text: &str, chords: &str) -> Result<String> {
        let spellings: Vec<_> = if chords == " " { vec!["Space"] } else { chords.split_whitespace().collect() };
        let presses = spellings.iter().map(|spelling| Chord::parse(spelling)).collect::<Result<Vec<_>>>()?;
        if text.is_empty() && presses.is_empty() {
            return Err(Error::bad_argument("there is nothing to type", "give text, press or both"));
        }
        if self.tab.is_beside_user() && presses.iter().any(Chord::pastes) {
            return Err(Error::new(
                Code::Forbidden,
                "the clipboard of the user's browser is the user's",
                "type the text",
            ));
        }
        let mut action = self.begin().await?;
        let mut mark = Mark::default();
        if let Some(target) = target {
            let element = self.resolve(target, Wanted::Field).await?.element;
            self.follow(&mut action, &element.document).await?;
            let given = json!({ "selectAll": false, "toType": !text.is_empty(), "noting": noting_of(target) });
            mark = self.mark(target, &element.document, self.tab.call_on(&element, "focus", given).await?);
        }
        let (mut document, mut before) = self.focus().await?;
        while let Some(site) = self.closed_site_with(&document, before.as_ref()) {
            self.open_frame(&site).await?;
            (document, before) = self.focus().await?;
        }
        self.follow(&mut action, &document).await?;

        let privacy = before.as_ref().and_then(|focus| focus.privacy.clone());
        note(|notes| notes.marks.push(Mark { value: text.into(), privacy, ..mark }));
        let mut lines = Vec::new();
        if let Some(secret) = self.with_secrets(&document, text).await? {
            let id: u32 = self.tab.call(&document, "entrustFocused", json!({})).await?;
            self.confine_input(Some(&document));
            self.type_keys(&document, &secret).await?;
            self.confine_input(None);
            if let Ok(Some(false)) = self.unless_leaving(self.tab.call(&document, "keepsFocus", json!({}))).await {
                let what = "the page took the focus away as the secret was typed, so a part may be missing";
                return Err(Error::new(Code::NotDelivered, what, "use browser_fill, which checks the field"));
            }
            lines.push(format!("typed the secret into e{}", self.tab.refs.lock().number(&document, id)));
        } else if !text.is_empty() {
            if before.as_ref().is_some_and(|focus| focus.is_password) {
                self.agent.masker.remember(text);
            }
            self.type_keys(&document, text).await?;
            let place = match &before {
                Some(focus) if focus.takes_text => {
                    format!("into e{}", self.tab.refs.lock().number(&document, focus.id))
                }
                _ => "with no text field in focus".into(),
            };
            lines.push(format!("typed {} {place}", counted(text.chars().count(), "character")));
        }
        for (chord, spelling) in presses.iter().zip(spellings) {
            let done = || format!("done before that: {}", lines.join(", "));
            self.send_last(&document, &chord.inputs())
                .await
                .map_err(|error| if lines.is_empty() { error } else { error.noting(done()) })?;
            lines.push(format!("pressed {}", clip(spelling, 40)));
        }

        // A move of the focus is an outcome too, but no line of the view shows it.
        let after =
            self.unless_leaving(self.focus()).await.ok().flatten().and_then(|(holder, focus)| Some((holder, focus?)));
        if let Some(site) = after.as_ref().and_then(|(holder, focus)| self.closed_site_with(holder, Some(focus))) {
            lines.push(format!(
                "the focus went into a frame of {site}, which is not allowed yet and took none of the keys"
            ));
        }
        let moved = after.filter(|(holder, focus)| {
            *holder != document || before.as_ref().is_none_or(|before| before.id != focus.id)
        });
        let silence = if moved.is_some() { Silence::Expected } else { Silence::AFTER_MOVE };
        lines.extend(moved.map(|(holder, focus)| Label::Focus.line(self.tab.spell(&holder, &focus.token))));
        let submits = chords.to_lowercase().contains("enter") && silence != Silence::Expected;
        self.conclude(action, lines, if submits { Silence::AFTER_CLICK } else { silence }).await
    }

    fn closed_site_with(&self, document: &DocumentId, focus: Option<&Focus>) -> Option<Site> {
        self.memory.mirrors.closed_site_in(&Element { document: document.clone(), id: focus?.id })
    }

    /// The document that has the focus, and the element in it.
    async fn focus(&self) -> Result<(DocumentId, Option<Focus>)> {
        let mut document = self.document().await?;
        loop {
            let focus: Option<Focus> = self.tab.call(&document, "focusState", json!({})).await?;
            let element = focus.as_ref().map(|focus| Element { document: document.clone(), id: focus.id });
            match element.and_then(|element| self.memory.mirrors.content_of(&element)) {
                Some(content) => document = content.clone(),
                None => return Ok((document, focus)),
            }
        }
    }

    pub(crate) async fn type_keys(&self, document: &DocumentId, text: &str) -> Result<()> {
        let text = text.replace("\r\n", "\n");
        let strokes: Vec<Vec<Input>> = if text.len() <= KEYED_CHARS {
            text.chars().map(Chord::typing).collect()
        } else {
            let lines = text.split('\n').map(|line| vec![Input::Text(line.into())]);
            lines.flat_map(|line| [Chord::typing('\n'), line]).skip(1).collect()
        };
        for (done, stroke) in strokes.iter().enumerate() {
            let is_last = done + 1 == strokes.len();
            let sent = if is_last { self.send_last(document, stroke).await } else { self.send(document, stroke).await };
            sent.map_err(|error| error.noting(format!("only the first {} went in", counted(done, "key"))))?;
        }
        Ok(())
    }
}
