//! Input as WebDriver actions, and as scripts where there is no action.

use super::{tab::Tab, value::text};
use crate::{Button, Capability, DocumentId, Input, Key, Kind, Modifiers, Point};
use serde_json::{Value, json};
use tabwire_base::Result;

const INSERT_TEXT: &str = include_str!("insert.js");
const CARRY_DRAG: &str = include_str!("drag.js");

const NAMED_KEYS: [(&str, char); 18] = [
    ("Backspace", '\u{e003}'),
    ("Tab", '\u{e004}'),
    ("Enter", '\u{e006}'),
    ("Shift", '\u{e008}'),
    ("Control", '\u{e009}'),
    ("Alt", '\u{e00a}'),
    ("Escape", '\u{e00c}'),
    ("PageUp", '\u{e00e}'),
    ("PageDown", '\u{e00f}'),
    ("End", '\u{e010}'),
    ("Home", '\u{e011}'),
    ("ArrowLeft", '\u{e012}'),
    ("ArrowUp", '\u{e013}'),
    ("ArrowRight", '\u{e014}'),
    ("ArrowDown", '\u{e015}'),
    ("Insert", '\u{e016}'),
    ("Delete", '\u{e017}'),
    ("Meta", '\u{e03d}'),
];
/// The keys up to F12 follow it.
const BEFORE_F1: u32 = 0xe030;

const NUDGE: f64 = 0.01;

enum Step {
    /// The kind of its source, and the action.
    Act(&'static str, Value),
    Script(&'static str, Vec<Value>),
}

impl Tab {
    pub async fn perform(&self, document: &DocumentId, inputs: &[Input]) -> Result<()> {
        let steps_for = |input| steps_for(input, &mut self.state.lock().pointer);
        let steps: Vec<_> = inputs.iter().map(steps_for).collect::<Result<_>>()?;
        let steps: Vec<_> = steps.into_iter().flatten().collect();
        for run in steps.chunk_by(|one, next| matches!((one, next), (Step::Act(..), Step::Act(..)))) {
            if let [Step::Script(function, arguments)] = run {
                self.isolated(document, function, arguments).await?;
            } else {
                let performed = self.session.run("input.performActions", self.with(json!({ "actions": sources(run) })));
                // Otherwise a key that went down would stay down.
                performed.await.inspect_err(|_| self.session.tell("input.releaseActions", self.with(json!({}))))?;
            }
        }
        Ok(())
    }
}

/// Sources act side by side, so each pauses while it is another's turn.
fn sources(run: &[Step]) -> Vec<Value> {
    let source = |kind: &'static str| {
        let own = |step: &Step| match step {
            Step::Act(source, action) if *source == kind => Some(action.clone()),
            _ => None,
        };
        let actions = run.iter().map(|step| own(step).unwrap_or_else(|| json!({ "type": "pause" })));
        let is_used = run.iter().any(|step| own(step).is_some());
        is_used.then(|| json!({ "type": kind, "id": kind, "actions": actions.collect::<Vec<_>>() }))
    };
    ["key", "pointer", "wheel"].into_iter().filter_map(source).collect()
}

fn steps_for(input: &Input, pointer: &mut Point) -> Result<Vec<Step>> {
    let button = |kind, number: u8| Step::Act("pointer", json!({ "type": kind, "button": number }));
    let key = |kind, value| Step::Act("key", json!({ "type": kind, "value": value }));
    Ok(match input {
        Input::Move(at) | Input::Drag(at) => {
            let at = Point { x: at.x.max(0.0), y: at.y.max(0.0) };
            // The browser skips a move to where the pointer is, and would take the next click for a second one.
            *pointer = if at == *pointer { Point { x: at.x + NUDGE, ..at } } else { at };
            vec![Step::Act("pointer", json!({ "type": "pointerMove", "x": pointer.x, "y": pointer.y }))]
        }
        Input::Click { button: which, modifiers, .. } => {
            let number = match which {
                Button::Left => 0,
                Button::Middle => 1,
                Button::Right => 2,
            };
            let keys = |kind| held(*modifiers).map(move |value| key(kind, value));
            let click = [button("pointerDown", number), button("pointerUp", number)];
            keys("keyDown").chain(click).chain(keys("keyUp")).collect()
        }
        Input::Wheel { at, by } => {
            let [x, y, across, down] = [at.x, at.y, by.x, by.y].map(|length| length.round() as i64);
            vec![Step::Act("wheel", json!({ "type": "scroll", "x": x, "y": y, "deltaX": across, "deltaY": down }))]
        }
        Input::Grab(_) => vec![Step::Script(CARRY_DRAG, Vec::new()), button("pointerDown", 0)],
        Input::Release(_) => vec![button("pointerUp", 0)],
        Input::Files { .. } => return Kind::Firefox.require(Capability::DropFiles).map(|()| Vec::new()),
        Input::KeyDown(pressed, _) => vec![key("keyDown", value_of(pressed)?)],
        Input::KeyUp(released, _) => vec![key("keyUp", value_of(released)?)],
        Input::Text(inserted) => vec![Step::Script(INSERT_TEXT, vec![text(inserted)])],
    })
}

fn named(name: &str) -> Option<char> {
    NAMED_KEYS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

fn held(Modifiers { alt, control, meta, shift }: Modifiers) -> impl Iterator<Item = char> {
    let all = [("Alt", alt), ("Control", control), ("Meta", meta), ("Shift", shift)];
    all.into_iter().filter(|(_, is_held)| *is_held).filter_map(|(name, _)| named(name))
}

fn value_of(Key { key, .. }: &Key) -> Result<char> {
    let number = key.strip_prefix('F').and_then(|number| number.parse::<u32>().ok()).filter(|number| *number <= 12);
    let value = key.parse().ok().or_else(|| named(key)).or_else(|| char::from_u32(BEFORE_F1 + number?));
    value.ok_or_else(|| Kind::Firefox.refusal(&format!("press {key}")))
}
