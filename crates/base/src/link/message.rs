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
