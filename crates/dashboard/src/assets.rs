//! The files that anyone may load. They hold nothing of the daemon's state.

use crate::{Refusal, pages};
use axum::{
    extract::Path,
    http::header,
    response::{Html, IntoResponse},
};
use tabwire_base::{Code, Error};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

macro_rules! files {
    ($($name:literal as $kind:expr),* $(,)?) => { &[$(($name, $kind, include_str!(concat!("../web/", $name)))),*] };
}

const FILES: &[(&str, &str, &str)] = files![
    "actions.js" as SCRIPT,
    "daemon.js" as SCRIPT,
    "feedback.js" as SCRIPT,
    "graph.js" as SCRIPT,
    "live.js" as SCRIPT,
    "main.js" as SCRIPT,
    "morph.js" as SCRIPT,
    "thumbnails.js" as SCRIPT,
    "base.css" as STYLE,
    "pages.css" as STYLE,
    "tasks.css" as STYLE,
    "logo.svg" as "image/svg+xml",
];

pub async fn shell() -> Html<String> {
    Html(pages::shell().into_string())
}

pub async fn file(Path(name): Path<String>) -> Result<impl IntoResponse, Refusal> {
    let missing = || Error::new(Code::NotFound, "there is no such file", "reload the dashboard");
    let (_, kind, text) = FILES.iter().find(|(known, ..)| *known == name).ok_or_else(missing)?;
    Ok(([(header::CONTENT_TYPE, *kind)], *text))
}
