//! Input in the form that the extension's content script simulates.

use crate::{Button, Capability, Input, Key, Kind, Modifiers};
use serde_json::{Value, json};
use tabwire_base::Result;

pub fn describe(input: &Input) -> Result<Value> {
    Ok(match input {
        Input::Move(at) | Input::Drag(at) => json!({ "kind": "move", "at": at }),
        Input::Click { at, button, nth, modifiers } => {
            let button = match button {
                Button::Left => 0,
                Button::Middle => 1,
                Button::Right => 2,
            };
            json!({ "kind": "click", "at": at, "button": button, "nth": nth, "modifiers": held(*modifiers) })
        }
        Input::Wheel { at, by } => json!({ "kind": "wheel", "at": at, "by": by }),
        Input::Grab(at) => json!({ "kind": "grab", "at": at }),
        Input::Release(at) => json!({ "kind": "release", "at": at }),
        Input::Files { .. } => return Kind::FirefoxExtension.require(Capability::DropFiles).map(|()| Value::Null),
        Input::KeyDown(key, modifiers) => stroke("keyDown", key, *modifiers),
        Input::KeyUp(key, modifiers) => stroke("keyUp", key, *modifiers),
        Input::Text(text) => json!({ "kind": "text", "text": text }),
    })
}

fn stroke(kind: &str, Key { key, code, key_code, text }: &Key, modifiers: Modifiers) -> Value {
    let key = json!({ "key": key, "code": code, "keyCode": key_code, "text": text });
    json!({ "kind": kind, "key": key, "modifiers": held(modifiers) })
}

fn held(Modifiers { alt, control, meta, shift }: Modifiers) -> Value {
    json!({ "altKey": alt, "ctrlKey": control, "metaKey": meta, "shiftKey": shift })
}
