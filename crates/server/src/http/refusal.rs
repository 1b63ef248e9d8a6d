//! Turning a request away, in the form that MCP clients show.

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use tabwire_base::{Code, Error};

pub struct Refused(pub StatusCode, pub Error);

impl From<Error> for Refused {
    fn from(error: Error) -> Self {
        let status = match error.code {
            Code::BadArgument | Code::Unreadable => StatusCode::BAD_REQUEST,
            Code::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Code::Denied => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Timeout => StatusCode::REQUEST_TIMEOUT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let body = json!({ "jsonrpc": "2.0", "id": null, "error": error.as_json_rpc() }).to_string();
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, [(header::CONTENT_TYPE, "application/json")], challenge, body).into_response()
    }
}
