//! Telling what a client's message is, at any door, and refusing one that is nothing.

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde_json::Value;
use tabwire_base::{Error, Result};

pub fn typed(message: &Value) -> Result<ClientJsonRpcMessage> {
    let unfit = |_| Error::bad_argument("the message is no JSON-RPC 2.0", "give jsonrpc, a method and an id");
    let typed = ClientJsonRpcMessage::deserialize(message).map_err(unfit)?;
    if message["method"] == "initialize" && !is_opening(&typed) {
        return Err(Error::bad_argument(
            "initialize is unfit",
            "give an id, protocolVersion, capabilities and clientInfo",
        ));
    }
    Ok(typed)
}

pub fn is_opening(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, JsonRpcMessage::Request(asked) if matches!(asked.request, ClientRequest::InitializeRequest(_)))
}

/// Set for a request. The id in an answer is the daemon's own, and may be that of a request of the client's too.
pub fn request_id(message: &Value) -> Option<RequestId> {
    RequestId::deserialize(message.get("method").and(message.get("id"))?).ok()
}

pub fn refusal(id: Option<RequestId>, error: &Error) -> ServerJsonRpcMessage {
    let unworded = |_| ErrorData::internal_error(error.to_string(), None);
    ServerJsonRpcMessage::error(serde_json::from_value(error.as_json_rpc()).unwrap_or_else(unworded), id)
}
