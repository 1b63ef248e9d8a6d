//! The user's pages. The daemon renders them, and sends each part anew as it changes.

mod actions;
mod assets;
mod clipboard;
mod config;
mod exports;
mod live;
mod lock;
mod memo;
mod pages;
mod stream;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{StatusCode, header},
    middleware::from_fn_with_state,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use memo::Memo;
use serde_json::{Value, json};
use std::sync::Arc;
use tabwire_base::{Code, Error, admin::Doors};
use tabwire_engine::Engine;
use tabwire_tools::Registry;

/// An export of tools has up to 1 MiB, and grows as JSON text.
const BODY_BYTES: usize = 3 << 20;

struct Dashboard {
    engine: Arc<Engine>,
    registry: Arc<Registry>,
    doors: Arc<dyn Doors>,
    sessions: lock::Sessions,
    memo: Memo,
    /// Held while a file is read, changed and written.
    writing: parking_lot::Mutex<()>,
}

type State = axum::extract::State<Arc<Dashboard>>;

/// They stand below `/dashboard`.
pub fn routes(engine: Arc<Engine>, registry: Arc<Registry>, doors: Arc<dyn Doors>) -> Router {
    let (sessions, memo, writing) = Default::default();
    let dashboard = Arc::new(Dashboard { engine, registry, doors, sessions, memo, writing });
    Router::new()
        .route("/pass", get(lock::pass))
        .route("/stream", get(stream::upgrade))
        .route("/live/{tab}", get(live::upgrade))
        .route("/thumbnail/{tab}", get(live::thumbnail))
        .route("/act", post(actions::perform))
        .route("/state", get(exports::state))
        .route("/activity.csv", get(exports::activity_csv))
        .route("/activity.json", get(exports::activity_json))
        .route("/tools.json", get(exports::tools))
        .route_layer(from_fn_with_state(dashboard.clone(), lock::require_user))
        .route("/", get(assets::shell))
        .route(lock::PANEL, get(assets::shell))
        .route("/assets/{name}", get(assets::file))
        .route("/enter", post(lock::enter))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(from_fn_with_state(dashboard.clone(), lock::guard))
        .with_state(dashboard)
}

struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::BadCredential => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound | Code::TabClosed => StatusCode::NOT_FOUND,
            Code::Internal | Code::FileError => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, as_json(&json!({ "error": self.0 }))).into_response()
    }
}

fn as_json(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
