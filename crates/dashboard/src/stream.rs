//! A page's socket. The page says where it is, and gets each of its parts whenever that would look different.

use crate::{
    Dashboard, State,
    lock::{AFTER_LEAVING, AFTER_SILENCE, PROTOCOL, Session},
    pages::{self, Place},
};
use axum::{
    Extension, extract,
    extract::ws::{Message, WebSocket, WebSocketUpgrade},
    response::Response,
};
use serde::Deserialize;
use serde_json::{Map, json};
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::{sync::watch, time::sleep};

/// However much changes, a page is drawn no more often.
const PACE: Duration = Duration::from_millis(150);
/// Calls can come by the hundred, and drawing takes time from agents' browsers.
const CALLS_PACE: Duration = Duration::from_millis(400);
/// Titles, addresses and files change without a sign.
const ANYWAY: Duration = Duration::from_secs(1);
const MESSAGE_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
struct Wish {
    /// Comes back with the answer, so that the page can tell it from news of where it was before.
    number: u64,
    place: String,
    is_visible: bool,
}

pub async fn upgrade(
    extract::State(dashboard): State,
    session: Option<Extension<Arc<Session>>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.protocols([PROTOCOL]).max_message_size(MESSAGE_BYTES).read_buffer_size(MESSAGE_BYTES);
    upgrade.on_upgrade(async move |socket| {
        let _occupant = dashboard.engine.occupy();
        let has_left = serve(&dashboard, socket).await.is_some();
        session.inspect(|session| session.last(if has_left { AFTER_LEAVING } else { AFTER_SILENCE }));
        dashboard.memo.clear();
    })
}

/// Set if the page closed the socket.
async fn serve(dashboard: &Dashboard, mut socket: WebSocket) -> Option<()> {
    let engine = &dashboard.engine;
    let (mut changes, mut offers, mut pulse) = (engine.changes(), engine.offers(), None::<watch::Receiver<()>>);
    let (mut wish, mut sent) = (None::<Wish>, HashMap::new());
    loop {
        // A table of calls is the costliest to draw, so it waits for the slowest beat.
        let follows_calls = wish.as_ref().is_some_and(|wish| !wish.place.starts_with("activity"));
        let calls = async {
            sleep(CALLS_PACE - PACE).await;
            pulse.as_mut().filter(|_| follows_calls)?.changed().await.ok()
        };
        let news = async {
            sleep(PACE).await;
            tokio::select! {
                _ = changes.changed() => {}
                _ = offers.changed() => {}
                Some(()) = calls => {}
                () = sleep(ANYWAY - PACE) => {}
            }
        };
        tokio::select! {
            () = news => {}
            message = socket.recv() => match message?.ok()? {
                Message::Text(text) => wish = Some(serde_json::from_str(&text).ok()?),
                Message::Close(_) => return Some(()),
                _ => continue,
            },
        }
        let Some(Wish { number, place, is_visible }) = &wish else { continue };
        pulse = is_visible.then(|| pulse.take().unwrap_or_else(|| engine.pulse()));
        let mut fresh = Map::new();
        let parts = pages::render(dashboard, &Place::parse(place), *is_visible);
        for (name, text) in parts.into_iter().chain([("number", number.to_string())]) {
            if sent.get(name) != Some(&text) {
                fresh.insert(name.into(), json!(text));
                sent.insert(name, text);
            }
        }
        if !fresh.is_empty() {
            socket.send(json!(fresh).to_string().into()).await.ok()?;
        }
    }
}
