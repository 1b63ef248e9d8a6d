//! The HTTP listener and its routes.

mod access;
mod body;
mod connections;
mod events;
mod guard;
mod legacy_sse;
mod refusal;
mod stateless;
mod streamable;
mod tls;

pub use refusal::Refused;
pub use tls::Secure;

use crate::{extension, hub::Hub, page};
use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::{from_fn_with_state, map_response},
    response::{Html, Response},
    routing::{any, get, post},
};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use std::sync::{Arc, OnceLock};
use tabwire_base::{Code, Error, admin::Doors};
use tabwire_engine::Engine;
use tabwire_tools::Registry;
use tokio::net::TcpListener;

/// Makes the routes below `/dashboard`, which bring their own guards. It is called when one is first asked for.
pub type Pages = fn(Arc<Engine>, Arc<Registry>, Arc<dyn Doors>) -> Router;

pub async fn serve(listener: TcpListener, hub: Arc<Hub>, pages: Pages) {
    let health = || async { ([(header::CONTENT_TYPE, "application/json")], json!({ "name": "tabwire" }).to_string()) };
    let unknown = || async {
        Refused(StatusCode::NOT_FOUND, Error::new(Code::NotFound, "there is no such route", "MCP is at /mcp and /sse"))
    };
    let mcp = post(streamable::post).get(streamable::get).delete(streamable::delete);
    let of_mcp = Router::new()
        .route("/mcp", mcp.clone())
        .route("/mcp/", mcp)
        .route("/sse", get(legacy_sse::open))
        .route("/messages", post(legacy_sse::post));
    let for_clients = Router::new()
        .nest("/t/{token}", of_mcp.clone().route("/health", get(health)))
        .merge(of_mcp)
        .fallback(unknown)
        .layer(from_fn_with_state((hub.clone(), guard::Callers::Clients), guard::check));
    let for_anyone = Router::new()
        .route("/health", get(health))
        .layer(from_fn_with_state((hub.clone(), guard::Callers::Both), guard::check));
    let for_user = Router::new()
        .route("/pair", get(Html(include_str!("pair.html"))))
        .route("/extension", get(extension::upgrade))
        .layer(from_fn_with_state((hub.clone(), guard::Callers::User), guard::check));
    let for_pages = Router::new()
        .route("/tabwire.js", get(page::library))
        .route("/page", get(page::upgrade))
        .layer(from_fn_with_state((hub.clone(), guard::Callers::Pages), guard::check));
    let made = Arc::new(OnceLock::new());
    let dashboard = any(move |State(hub): State<Arc<Hub>>, request: Request| async move {
        let routes = made.get_or_init(|| pages(hub.engine.clone(), hub.registry.clone(), hub.clone()));
        TowerToHyperService::new(routes.clone()).call(request).await
    });
    let for_dashboard = Router::new().nest_service("/dashboard", dashboard.with_state(hub.clone()));
    // A frame at this origin would be one with the dashboard.
    let unframed = map_response(async |response: Response| ([(header::X_FRAME_OPTIONS, "DENY")], response));
    let others = for_user.merge(for_pages).merge(for_anyone).merge(for_clients).layer(unframed);
    let router = for_dashboard.merge(others).with_state(hub.clone());
    connections::accept(listener, router, &hub).await;
}
