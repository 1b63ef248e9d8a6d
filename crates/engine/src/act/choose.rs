//! Choosing from the lists that pages build themselves.

use super::{
    fill::{Filled, not_accepted},
    pointer::Click,
    settle::{Action, Patience},
    typing::{Typing, insertion},
};
use crate::{Turn, view::label::Label};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_driver::Element;

/// How many screens of a list that renders only a part are searched.
const MOST_SCROLLS: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    choice: Option<Choice>,
    first: Option<u32>,
    options: Vec<String>,
    total: usize,
    /// A search box took the focus as the list opened.
    can_search: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    id: u32,
    name: String,
    is_taken: bool,
    /// It is an item of a menu, which need not leave a value behind.
    is_command: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commitment {
    token: String,
    holds: bool,
}

/// A value is one option, or a JSON list of several.
fn choices(value: &str) -> Vec<String> {
    serde_json::from_str::<Vec<String>>(value)
        .ok()
        .filter(|values| !values.is_empty())
        .unwrap_or_else(|| vec![value.into()])
}

impl Turn {
    /// For an editable combobox: only an exact match is committed, and otherwise the text stays.
    pub(super) async fn type_and_choose(
        &mut self,
        action: &mut Action,
        field: &Element,
        value: &str,
        typing: &Typing,
    ) -> Result<Filled> {
        let mut filled = self.unread(field);
        for (place, value) in choices(value).iter().enumerate() {
            if place > 0 {
                self.select_text(field).await?;
            }
            filled = self.type_one_choice(action, field, value, typing).await?;
            if filled.line.starts_with(&Label::NotChosen.line("")) {
                break;
            }
        }
        Ok(filled)
    }

    async fn type_one_choice(
        &mut self,
        action: &mut Action,
        field: &Element,
        value: &str,
        typing: &Typing,
    ) -> Result<Filled> {
        if let Some(filled) = self.chosen_already(field, value).await? {
            return Ok(filled);
        }
        let typed = self.replace_text(action, field, value, typing).await?;
        self.settle(action, Patience::INPUT).await?;
        let offer = self.offer(field, value).await?;
        let remark = match &offer.choice {
            _ if value.is_empty() => match self.shown_beside(field).await?.join(", ") {
                beside if beside.is_empty() => return Ok(typed),
                beside => format!(
                    "has no text now, but shows {} beside it, which may be an earlier choice",
                    quote(&beside, 100)
                ),
            },
            Some(choice) => return self.take(action, field, choice).await,
            None => format!("keeps the text; {}", self.spell_options(field, &offer)),
        };
        let line = Label::NotChosen.line(format!("{} {remark}", self.read_back(field, value).await?.token));
        Ok(Filled { line, can_recheck: false, ..typed })
    }

    pub(super) async fn open_and_choose(
        &mut self,
        action: &mut Action,
        field: &Element,
        value: &str,
        mut is_open: bool,
    ) -> Result<Filled> {
        let was_open = is_open;
        let mut filled = self.unread(field);
        for value in choices(value) {
            if !was_open && let Some(chosen) = self.chosen_already(field, &value).await? {
                filled = chosen;
                continue;
            }
            if !is_open {
                self.press(action, &field.into(), Click::plain()).await?;
                self.settle(action, Patience::INPUT).await?;
                if self.offer(field, &value).await?.total == 0 {
                    self.press_keys(field, "ArrowDown").await?;
                    self.settle(action, Patience::INPUT).await?;
                }
            }
            let choice = match self.search_list(action, field, &value).await {
                Err(error @ Error { code: Code::NoOption, .. }) if !was_open => {
                    return self.close_list(action, field).await.and(Err(error));
                }
                choice => choice?,
            };
            filled = self.take(action, field, &choice).await?;
            is_open = self.offer(field, &value).await.is_ok_and(|offer| offer.total > 0);
        }
        if is_open && !was_open {
            self.close_list(action, field).await?;
        }
        Ok(filled)
    }

    async fn shown_beside(&self, field: &Element) -> Result<Vec<String>> {
        self.tab.call_on(field, "shownBeside", json!({})).await
    }

    /// Choosing it again would take it back in many lists of several.
    async fn chosen_already(&self, field: &Element, value: &str) -> Result<Option<Filled>> {
        if !self.shown_beside(field).await?.iter().any(|text| text == value) {
            return Ok(None);
        }
        Ok(Some(Filled::new(
            field,
            &format!("{}, which shows {} already", self.token_of(field).await?, quote(value, 100)),
            false,
        )))
    }

    async fn search_list(&mut self, action: &mut Action, field: &Element, value: &str) -> Result<Choice> {
        let mut offer = self.offer(field, value).await?;
        let listed = offer
            .options
            .iter()
            .filter_map(|option| option.split_once('"')?.1.rsplit_once('"'))
            .map(|(name, _)| quote(name, 60));
        let listed = listed.collect::<Vec<_>>().join(", ");
        if offer.choice.is_none() && offer.can_search {
            self.send(&field.document, &insertion(value)?).await?;
            self.settle(action, Patience::INPUT).await?;
            offer = self.offer(field, value).await?;
        }
        for step in 0..MOST_SCROLLS {
            let (None, Some(id)) = (&offer.choice, offer.first) else { break };
            // First back to the top, since a list opens at its current choice.
            let distance = (step == 0).then_some(1e9);
            let scroll = json!({ "id": id, "sideways": false, "sign": if step == 0 { -1 } else { 1 }, "distance": distance, "panelsOnly": true });
            let scrolled: Value = self.tab.call(&field.document, "scrollStep", scroll).await?;
            if scrolled.is_null() || (step > 0 && scrolled["moved"] == 0) {
                break;
            }
            self.settle(action, Patience::STEP).await?;
            offer = self.offer(field, value).await?;
        }
        offer.choice.ok_or_else(|| match listed.is_empty() {
            true => {
                Error::new(Code::NoOption, "the control showed no options", "click it and choose from what appears")
            }
            false => Error::new(
                Code::NoOption,
                format!("there is no option {}, only {listed}", quote(value, 100)),
                "choose one of them",
            ),
        })
    }

    async fn take(&mut self, action: &mut Action, field: &Element, choice: &Choice) -> Result<Filled> {
        if !choice.is_taken {
            let option = Element { document: field.document.clone(), id: choice.id };
            self.press(action, &(&option).into(), Click::plain()).await?;
            self.settle(action, Patience::INPUT).await?;
        }
        let argument = json!({ "option": choice.id, "name": choice.name });
        let commitment: Commitment = match self.tab.call_on(field, "committed", argument).await {
            Err(Error { code: Code::StaleRef | Code::PageChanged, .. }) => return Ok(self.unread(field)),
            commitment => commitment?,
        };
        let token = self.tab.spell(&field.document, &commitment.token);
        if !commitment.holds && choice.is_command {
            let line = format!(
                "clicked {} in the menu of {token}, which does not show it as a value",
                quote(&choice.name, 100)
            );
            return Ok(Filled { line, ..self.unread(field) });
        }
        if !commitment.holds {
            return Err(not_accepted(&token));
        }
        Ok(Filled::new(field, &format!("{token} with {}", quote(&choice.name, 100)), false))
    }

    async fn close_list(&mut self, action: &mut Action, field: &Element) -> Result<()> {
        self.press_keys(field, "Escape").await?;
        self.settle(action, Patience::INPUT).await
    }

    async fn offer(&self, field: &Element, value: &str) -> Result<Offer> {
        self.tab.call_on(field, "offered", json!({ "value": value })).await
    }

    fn spell_options(&self, field: &Element, offer: &Offer) -> String {
        let rest = if offer.total > offer.options.len() {
            format!(" and {} more", offer.total - offer.options.len())
        } else {
            String::new()
        };
        match offer.total {
            0 => "it offers no options".into(),
            _ => format!("options: {}{rest}", self.tab.spell(&field.document, &offer.options.join(" "))),
        }
    }
}
