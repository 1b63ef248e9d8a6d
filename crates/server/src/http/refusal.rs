//! Turning a request away, in the form that MCP clients show.

use crate::message::refusal;
use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use rmcp::model::RequestId;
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
        self.answering(None)
    }
}

impl Refused {
    pub fn answering(self, id: Option<RequestId>) -> Response {
        let Self(status, error) = self;
        let body = json!(refusal(id, &error)).to_string();
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, [(header::CONTENT_TYPE, "application/json")], challenge, body).into_response()
    }
}
