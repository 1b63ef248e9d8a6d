//! Reading an MCP client's message as clients really write it, over stdio and HTTP alike.

use crate::{Code, Error, Result, text::repair_surrogates};
use serde_json::Value;

/// Nesting past 128 levels is unreadable.
pub fn read_message(bytes: &mut [u8]) -> Result<Value> {
    repair_surrogates(bytes);
    let next = "send one JSON-RPC object";
    let mut message = match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
        Ok(message @ Value::Object(_)) => message,
        Ok(_) => return Err(Error::bad_argument("the message is no object", next)),
        Err(cause) => return Err(Error::new(Code::Unreadable, format!("the message is no JSON: {cause}"), next)),
    };
    // Some clients send a call's arguments as `null` or as JSON text, which the protocol layer would refuse.
    if let Some(arguments) =
        message.pointer_mut("/params/arguments").filter(|arguments| arguments.is_null() || arguments.is_string())
        && let Ok(object @ Value::Object(_)) = serde_json::from_str(arguments.as_str().unwrap_or("{}"))
    {
        *arguments = object;
    }
    Ok(message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const PIECES: &str =
        r#"(\{"params":|\{"arguments":|[\[\]{}",:\\]|null|1e999|"\{\}"|\\u|\\ud83d|\\ude00|é|\x{feff}){0,12}"#;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_bytes_give_an_object_or_a_refusal(text in PIECES, noise in prop::collection::vec(any::<u8>(), 0..2)) {
            match read_message(&mut [text.into_bytes(), noise].concat()) {
                Ok(message) => prop_assert!(message.is_object()),
                Err(error) => prop_assert!(error.what.starts_with("the message is no ")),
            }
        }

        #[test]
        fn any_text_of_javascript_arrives(units in prop::collection::vec(prop_oneof![0x5bu16..0x5e, 0xdbfeu16..0xdc02], 0..8)) {
            let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            let message = read_message(&mut format!(r#"{{"a":"{escaped}\\ud83d"}}"#).into_bytes()).unwrap();
            prop_assert_eq!(&message["a"], &Value::from(String::from_utf16_lossy(&units) + r"\ud83d"));
        }
    }
}
