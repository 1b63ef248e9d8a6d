//! Replacing the text of inputs, masked fields, code boxes and editors.

use super::{
    fill::{Filled, Fit, not_accepted},
    settle::{Action, Patience},
};
use crate::Turn;
use serde::Deserialize;
use serde_json::json;
use tabwire_base::Result;
use tabwire_driver::{Chord, Element, Input};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Typing {
    by_keys: bool,
    is_editor: bool,
    is_password: bool,
    /// It offers options as one types.
    pub suggests: bool,
}

impl Turn {
    /// The field has the focus, with its text selected.
    pub(super) async fn replace_text(
        &mut self,
        action: &mut Action,
        field: &Element,
        value: &str,
        typing: &Typing,
    ) -> Result<Filled> {
        if typing.is_password {
            self.agent.masker.remember(value);
        }
        if typing.is_editor {
            return self.replace_in_editor(action, field, value).await;
        }
        if typing.by_keys && !value.is_empty() {
            self.type_keys(&field.document, value).await?;
        } else {
            self.send_last(&field.document, &insertion(value)?).await?;
        }
        let Some(reading) = self.try_reading(field, value).await? else { return Ok(self.unread(field)) };
        if matches!(reading.fit, Fit::Exact | Fit::Reformatted) {
            return Filled::as_read(field, &reading);
        }
        // Some fields take the value a moment later. Masks want it key by key, into an empty field.
        self.settle(action, Patience::STEP).await?;
        let reading = self.read_back(field, value).await?;
        if matches!(reading.fit, Fit::Exact | Fit::Reformatted) {
            return Filled::as_read(field, &reading);
        }
        self.clear(action, field).await?;
        for key in value.chars() {
            self.send(&field.document, &Chord::typing(key)).await?;
            // Masks move the caret on a timer.
            self.settle(action, Patience::STEP).await?;
        }
        self.confirm(field, value).await
    }

    async fn clear(&mut self, action: &mut Action, field: &Element) -> Result<()> {
        self.select_text(field).await?;
        self.press_keys(field, "Backspace").await?;
        self.settle(action, Patience::STEP).await?;
        // A mask that keeps its own state knows no selection, and takes back one character at a time.
        let mut left = usize::MAX;
        let mut stalls = 0;
        while stalls < 3 {
            let now: usize = self.tab.call_on(field, "typedLength", json!({})).await?;
            if now == 0 {
                break;
            }
            stalls = if now < left { 0 } else { stalls + 1 };
            left = left.min(now);
            self.press_keys(field, "Backspace").await?;
        }
        Ok(())
    }

    /// Editors keep their own model and selection, so all goes through input that they handle themselves.
    async fn replace_in_editor(&mut self, action: &mut Action, editor: &Element, value: &str) -> Result<Filled> {
        let argument = json!({ "value": value });
        for pastes in [false, true] {
            self.select_in_editor(action, editor).await?;
            if !(pastes && !value.is_empty() && self.tab.call_on(editor, "paste", argument.clone()).await?) {
                self.send(&editor.document, &insertion(value)?).await?;
            }
            self.settle(action, Patience::STEP).await?;
            let reading = self.read_back(editor, value).await?;
            if reading.fit == Fit::Exact {
                return Filled::as_read(editor, &reading);
            }
            self.select_in_editor(action, editor).await?;
            let is_in_model: bool = self.tab.call_on(editor, "selectionIs", argument.clone()).await?;
            self.press_keys(editor, "ArrowRight").await?;
            if is_in_model {
                return Ok(Filled::new(editor, &reading.token, false));
            }
        }
        Err(not_accepted(&self.read_back(editor, value).await?.token))
    }

    async fn select_in_editor(&mut self, action: &mut Action, editor: &Element) -> Result<()> {
        self.press_keys(editor, "ControlOrMeta+a").await?;
        // Editors learn of a new selection by an event that comes a little later.
        self.settle(action, Patience::STEP).await
    }

    pub(super) async fn type_code(
        &mut self,
        action: &mut Action,
        first: &Element,
        boxes: &[u32],
        code: &str,
    ) -> Result<Filled> {
        let mut token = None;
        for (id, character) in boxes.iter().zip(code.chars()) {
            let field = Element { document: first.document.clone(), id: *id };
            self.select_text(&field).await?;
            self.send_last(&field.document, &Chord::typing(character)).await?;
            let value = character.to_string();
            let mut reading = self.try_reading(&field, &value).await?;
            if reading.as_ref().is_some_and(|reading| reading.fit == Fit::Wrong) {
                self.settle(action, Patience::STEP).await?;
                reading = self.try_reading(&field, &value).await?;
            }
            if let Some(reading) = reading {
                Filled::as_read(&field, &reading)?;
                token.get_or_insert(reading.token);
            }
            action.reported.push(field);
        }
        Ok(Filled::new(first, &format!("{} boxes, from {}", boxes.len(), token.unwrap_or_default()), false))
    }

    pub(super) async fn select_text(&self, field: &Element) -> Result<()> {
        self.tab.call_on(field, "focus", json!({ "selectAll": true })).await
    }

    pub(super) async fn press_keys(&self, field: &Element, chord: &str) -> Result<()> {
        self.send(&field.document, &Chord::parse(chord)?.inputs()).await
    }
}

/// The input that replaces a selection with `value`.
pub fn insertion(value: &str) -> Result<Vec<Input>> {
    Ok(if value.is_empty() { Chord::parse("Backspace")?.inputs() } else { vec![Input::Text(value.into())] })
}
