//! Input as protocol commands.

use super::tab::Tab;
use crate::{Button, FilePhase, Input, Key, Modifiers, Point};
use serde_json::{Value, json};

type Command = (&'static str, Value);

const LEFT_HELD: u8 = 1;

impl Tab {
    pub fn commands_for(&self, input: &Input) -> Vec<Command> {
        let mut commands = self.unscaled_commands(input);
        let Some(scale) = self.state.lock().input_scale else { return commands };
        for (_, params) in &mut commands {
            for axis in ["x", "y"] {
                params.get_mut(axis).into_iter().for_each(|at| *at = at.as_f64().map(|at| at * scale).into());
            }
        }
        commands
    }

    fn unscaled_commands(&self, input: &Input) -> Vec<Command> {
        match input {
            Input::Move(at) => vec![mouse("mouseMoved", *at, json!({}))],
            Input::Click { at, button, nth, modifiers } => {
                let (button, held) = match button {
                    Button::Left => ("left", LEFT_HELD),
                    Button::Right => ("right", 2),
                    Button::Middle => ("middle", 4),
                };
                let details = |held| json!({ "button": button, "buttons": held, "clickCount": nth, "modifiers": bits(*modifiers) });
                vec![mouse("mousePressed", *at, details(held)), mouse("mouseReleased", *at, details(0))]
            }
            Input::Wheel { at, by } => vec![mouse("mouseWheel", *at, json!({ "deltaX": by.x, "deltaY": by.y }))],
            Input::Grab(at) => {
                let mut state = self.state.lock();
                (state.dragged, state.drag_has_entered) = (None, false);
                vec![intercept_drags(true), left_button("mousePressed", *at, LEFT_HELD)]
            }
            Input::Drag(at) => self
                .native_drag(*at)
                .unwrap_or_else(|| vec![mouse("mouseMoved", *at, json!({ "button": "left", "buttons": LEFT_HELD }))]),
            Input::Release(at) => {
                let dragged = self.state.lock().dragged.take();
                let release =
                    dragged.map_or_else(|| left_button("mouseReleased", *at, 0), |data| drag("drop", *at, &data));
                vec![release, intercept_drags(false)]
            }
            Input::Files { phase, at, paths } => {
                let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
                let data = json!({ "items": [], "files": files, "dragOperationsMask": 1 });
                let kinds: &[&str] = match phase {
                    FilePhase::Hover => &["dragEnter", "dragOver"],
                    FilePhase::Drop => &["drop"],
                    FilePhase::Cancel => &["dragCancel"],
                };
                kinds.iter().map(|kind| drag(kind, *at, &data)).collect()
            }
            Input::KeyDown(key, modifiers) => {
                let mut params = key_event(if key.text.is_some() { "keyDown" } else { "rawKeyDown" }, key, *modifiers);
                if let Some(text) = key.text {
                    params["text"] = json!(text);
                }
                params["commands"] = json!(macos_command(key, *modifiers).as_slice());
                vec![("Input.dispatchKeyEvent", params)]
            }
            Input::KeyUp(key, modifiers) => vec![("Input.dispatchKeyEvent", key_event("keyUp", key, *modifiers))],
            Input::Text(text) => vec![("Input.insertText", json!({ "text": text }))],
        }
    }

    /// Once the page has begun a native drag, it takes drag events in place of mouse moves.
    fn native_drag(&self, at: Point) -> Option<Vec<Command>> {
        let mut state = self.state.lock();
        let data = state.dragged.clone()?;
        let enter = (!std::mem::replace(&mut state.drag_has_entered, true)).then(|| drag("dragEnter", at, &data));
        Some(enter.into_iter().chain([drag("dragOver", at, &data)]).collect())
    }
}

fn mouse(kind: &str, at: Point, mut params: Value) -> Command {
    (params["type"], params["x"], params["y"]) = (kind.into(), at.x.into(), at.y.into());
    ("Input.dispatchMouseEvent", params)
}

fn left_button(kind: &str, at: Point, held: u8) -> Command {
    mouse(kind, at, json!({ "button": "left", "buttons": held, "clickCount": 1 }))
}

fn drag(kind: &str, at: Point, data: &Value) -> Command {
    ("Input.dispatchDragEvent", json!({ "type": kind, "x": at.x, "y": at.y, "data": data }))
}

fn intercept_drags(enabled: bool) -> Command {
    ("Input.setInterceptDrags", json!({ "enabled": enabled }))
}

fn key_event(kind: &str, key: &Key, modifiers: Modifiers) -> Value {
    json!({ "type": kind, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": bits(modifiers) })
}

fn bits(Modifiers { alt, control, meta, shift }: Modifiers) -> u8 {
    u8::from(alt) | u8::from(control) << 1 | u8::from(meta) << 2 | u8::from(shift) << 3
}

/// On macOS the application's menu carries these shortcuts, and sent keys never reach it.
fn macos_command(key: &Key, modifiers: Modifiers) -> Option<&'static str> {
    let command = match key.code.as_str() {
        "KeyA" => "selectAll",
        "KeyC" => "copy",
        "KeyV" => "paste",
        "KeyX" => "cut",
        "KeyZ" if modifiers.shift => "redo",
        "KeyZ" => "undo",
        _ => return None,
    };
    (cfg!(target_os = "macos") && modifiers.meta).then_some(command)
}
