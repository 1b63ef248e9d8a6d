//! The HTTP listener, and the guards in front of all its routes.

use crate::extension;
use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::{Next, from_fn_with_state},
    response::{Html, IntoResponse, Response},
    routing::get,
    serve::ListenerExt,
};
use serde_json::json;
use std::sync::Arc;
use tabwire_base::{home::Home, settings::Settings};
use tabwire_engine::Engine;
use tokio::net::TcpListener;

const HOSTS: [&str; 2] = ["127.0.0.1", "localhost"];
const SAFE_HEADERS: [(HeaderName, &str); 3] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

#[derive(Clone)]
pub struct Site {
    pub home: Home,
    pub engine: Arc<Engine>,
    pub port: u16,
}

pub async fn serve(listener: TcpListener, site: Site) {
    let health = || async { ([(header::CONTENT_TYPE, "application/json")], json!({ "name": "tabwire" }).to_string()) };
    let router = Router::new()
        .route("/health", get(health))
        .route("/pair", get(Html(include_str!("pair.html"))))
        .route("/extension", get(extension::upgrade))
        .layer(from_fn_with_state(site.clone(), guard))
        .with_state(site);
    let _ = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await;
}

/// A foreign `Host` is a page that has pointed its own name at this machine. A foreign `Origin` is any other page.
async fn guard(State(site): State<Site>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let given = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    if !given(header::HOST).is_some_and(|given| HOSTS.iter().any(|host| given == format!("{host}:{}", site.port))) {
        return (StatusCode::FORBIDDEN, "tabwire answers only as 127.0.0.1 or localhost, with its port\n")
            .into_response();
    }
    let is_listed = |origin| Settings::load(&site.home).is_ok_and(|settings| settings.extension.lists(origin));
    if given(header::ORIGIN).is_some_and(|origin| origin != tabwire_base::extension::origin() && !is_listed(origin)) {
        return (StatusCode::FORBIDDEN, "tabwire answers no web page and no other extension\n").into_response();
    }
    (SAFE_HEADERS, next.run(request).await).into_response()
}
