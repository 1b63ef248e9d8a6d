//! Tools that act on a page.

use super::{declare, duration, within};
use crate::{Caller, tool::Definition};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;
use tabwire_base::{Error, Result, link::Output};
use tabwire_driver::{Button, Modifiers};
use tabwire_engine::{self as engine, Condition, Direction, ElementState};

const MOST_FIELDS: usize = 200;
const WAIT_SECONDS: f64 = 15.0;

/// Click a target.
#[derive(Deserialize, JsonSchema)]
pub struct Click {
    target: String,
    button: Option<MouseButton>,
    count: Option<u8>,
    #[serde(default)]
    modifiers: Vec<String>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MouseButton {
    Left,
    Right,
    Middle,
}

impl Definition for Click {
    declare!("browser_click", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let button = match self.button {
            None | Some(MouseButton::Left) => Button::Left,
            Some(MouseButton::Right) => Button::Right,
            Some(MouseButton::Middle) => Button::Middle,
        };
        let count = within("count", self.count.unwrap_or(1), 1..=3)?;
        let click = engine::Click { button, count, modifiers: Modifiers::parse(&self.modifiers)? };
        Ok(caller.turn(self.tab.as_deref(), &[&self.target]).await?.click(&self.target, click).await?.into())
    }
}

/// Move the mouse over a target.
#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    target: String,
    tab: Option<String>,
}

impl Definition for Hover {
    declare!("browser_hover", Browses);

    async fn run(self, caller: &Caller) -> Result<Output> {
        Ok(caller.turn(self.tab.as_deref(), &[&self.target]).await?.hover(&self.target).await?.into())
    }
}

/// Drag a target onto another.
#[derive(Deserialize, JsonSchema)]
pub struct Drag {
    target: String,
    to: String,
    tab: Option<String>,
}

impl Definition for Drag {
    declare!("browser_drag", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        Ok(caller
            .turn(self.tab.as_deref(), &[&self.target, &self.to])
            .await?
            .drag(&self.target, &self.to)
            .await?
            .into())
    }
}

/// Set any controls and verify them: text, editors, selects (label; JSON list for several), comboboxes, sliders, dates
/// (ISO), toggles ("true"/"false"). {{secret:name}} types a stored secret.
#[derive(Deserialize, JsonSchema)]
pub struct Fill {
    fields: Vec<Field>,
    #[serde(default)]
    submit: bool,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Field {
    target: String,
    value: String,
}

impl Definition for Fill {
    declare!("browser_fill", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        within("the number of fields", self.fields.len(), 1..=MOST_FIELDS)?;
        let fields: Vec<_> =
            self.fields.into_iter().map(|Field { target, value }| engine::Field { target, value }).collect();
        let targets: Vec<_> = fields.iter().map(|field| field.target.as_str()).collect();
        Ok(caller.turn(self.tab.as_deref(), &targets).await?.fill(&fields, self.submit).await?.into())
    }
}

/// Type text and/or press keys, at the focus or a target.
#[derive(Deserialize, JsonSchema)]
pub struct Keys {
    #[serde(default)]
    text: String,
    /// Such as Enter or Control+a; spaces separate several
    #[serde(default)]
    press: String,
    target: Option<String>,
    tab: Option<String>,
}

impl Definition for Keys {
    declare!("browser_keys", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let target = self.target.as_deref();
        Ok(caller
            .turn(self.tab.as_deref(), target.as_slice())
            .await?
            .keys(target, &self.text, &self.press)
            .await?
            .into())
    }
}

/// Scroll the page, or the panel that holds target. Clicks scroll by themselves.
#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    direction: Option<ScrollDirection>,
    target: Option<String>,
    /// Text to scroll to, in virtual lists too
    until: Option<String>,
    /// How far; by default most of a screen
    pixels: Option<u32>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ScrollDirection {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

impl Definition for Scroll {
    declare!("browser_scroll", Browses);
    const EXTRAS: &[&str] = &["pixels"];

    async fn run(self, caller: &Caller) -> Result<Output> {
        let direction = self.direction.map(|direction| match direction {
            ScrollDirection::Up => Direction::Up,
            ScrollDirection::Down => Direction::Down,
            ScrollDirection::Left => Direction::Left,
            ScrollDirection::Right => Direction::Right,
            ScrollDirection::Top => Direction::Top,
            ScrollDirection::Bottom => Direction::Bottom,
        });
        let target = self.target.as_deref();
        let scroll =
            engine::Scroll { target, direction, pixels: self.pixels.map(f64::from), until: self.until.as_deref() };
        Ok(caller.turn(self.tab.as_deref(), target.as_slice()).await?.scroll(scroll).await?.into())
    }
}

/// Wait for text to show or be gone, or for part of a URL or request. seconds is the limit (15), or alone a pause.
#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    text: Option<String>,
    gone: Option<String>,
    url: Option<String>,
    request: Option<String>,
    seconds: Option<f64>,
    /// An element to wait for
    target: Option<String>,
    /// What target must be, visible by default; or loaded, for the page
    state: Option<WaitState>,
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum WaitState {
    Visible,
    Hidden,
    Enabled,
    Loaded,
}

impl Definition for Wait {
    declare!("browser_wait", Reads);
    const EXTRAS: &[&str] = &["target", "state"];

    fn asked_time(&self) -> Duration {
        duration(self.seconds, 0.0).unwrap_or_default()
    }

    async fn run(self, caller: &Caller) -> Result<Output> {
        let target = self.target.as_deref();
        let element = |state| {
            target
                .map(|target| Condition::Element(target, state))
                .ok_or_else(|| Error::bad_argument("state has no target", "give one"))
        };
        let state = match self.state {
            None => element(ElementState::Visible).ok(),
            Some(WaitState::Visible) => Some(element(ElementState::Visible)?),
            Some(WaitState::Hidden) => Some(element(ElementState::Hidden)?),
            Some(WaitState::Enabled) => Some(element(ElementState::Enabled)?),
            Some(WaitState::Loaded) => Some(Condition::Loaded),
        };
        let conditions = [
            self.text.as_deref().filter(|text| !text.is_empty()).map(Condition::Text),
            self.gone.as_deref().map(Condition::Gone),
            self.url.as_deref().map(Condition::Url),
            self.request.as_deref().map(Condition::Request),
            state,
        ];
        let conditions: Vec<_> = conditions.into_iter().flatten().collect();
        let limit = duration(self.seconds, if conditions.is_empty() { 0.0 } else { WAIT_SECONDS })?;
        Ok(caller.turn(self.tab.as_deref(), target.as_slice()).await?.wait(&conditions, limit).await?.into())
    }
}

/// Answer an alert, confirm, prompt or leave-page dialog.
#[derive(Deserialize, JsonSchema)]
pub struct Dialog {
    accept: bool,
    text: Option<String>,
    tab: Option<String>,
}

impl Definition for Dialog {
    declare!("browser_dialog", Changes);

    async fn run(self, caller: &Caller) -> Result<Output> {
        let held = caller.agent.tab_with_dialog().filter(|_| self.tab.is_none());
        let tab = match held {
            Some(tab) => tab,
            None => caller.agent.tab_for(self.tab.as_deref(), &[]).await?,
        };
        Ok(caller.agent.answer_dialog(tab, self.accept, self.text.as_deref()).await?.into())
    }
}

/// Run JavaScript in the page and get its awaited value as JSON. A target is in scope as `element`.
#[derive(Deserialize, JsonSchema)]
pub struct Evaluate {
    script: String,
    target: Option<String>,
    tab: Option<String>,
}

impl Definition for Evaluate {
    declare!("browser_evaluate", Changes);
    const MAY_ECHO: bool = true;

    async fn run(self, caller: &Caller) -> Result<Output> {
        let target = self.target.as_deref();
        Ok(caller.turn(self.tab.as_deref(), target.as_slice()).await?.evaluate(&self.script, target).await?.into())
    }
}
