//! Pictures of tabs: a thumbnail, and the live view's socket, which also takes the user's input.

use crate::{Dashboard, Refusal, State, as_json, lock::PROTOCOL};
use axum::{
    extract::{
        self, Path,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    response::Response,
};
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;
use tabwire_base::{Error, scene::Gesture};
use tokio::{
    sync::{Notify, mpsc, watch},
    time::{sleep, timeout},
};

const THUMBNAIL_QUALITY: u8 = 35;
const LIVE_QUALITY: u8 = 75;
/// The pause between pictures grows from the first to the second while the tab stays the same.
const PAUSES: (Duration, Duration) = (Duration::from_millis(60), Duration::from_millis(500));
/// A long paste fits.
const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wish {
    Control(bool),
    Visible(bool),
    Gesture(Gesture),
}

pub async fn thumbnail(extract::State(dashboard): State, Path(tab): Path<u64>) -> Result<Response, Refusal> {
    Ok(as_json(&json!(dashboard.engine.glimpse(tab, THUMBNAIL_QUALITY).await?)))
}

pub async fn upgrade(extract::State(dashboard): State, Path(tab): Path<u64>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.protocols([PROTOCOL]).max_message_size(MESSAGE_BYTES).read_buffer_size(16 << 10);
    upgrade.on_upgrade(async move |socket| serve(&dashboard, tab, socket).await)
}

/// The tab goes back to its agent when the socket ends, however that happens.
async fn serve(dashboard: &Dashboard, tab: u64, socket: WebSocket) {
    let (engine, (mut outgoing, mut incoming)) = (&dashboard.engine, socket.split());
    let ((outbox, mut queue), touched) = (mpsc::channel::<Value>(1), Notify::new());
    let (visibility, mut is_visible) = watch::channel(true);
    let trouble = |error: Error| json!({ "kind": "trouble", "error": error });
    let takeover = Mutex::new(None);
    let in_front = || engine.in_front(tab, takeover.lock().as_ref());
    let listening = async {
        while let Some(Ok(message)) = incoming.next().await {
            let Message::Text(text) = message else { continue };
            let outcome = match serde_json::from_str(&text) {
                Ok(Wish::Visible(is_so)) => Ok(_ = visibility.send_replace(is_so)),
                Ok(Wish::Control(false)) => Ok(_ = takeover.lock().take()),
                Ok(Wish::Control(true)) => engine.take_over(tab).await.map(|taken| *takeover.lock() = Some(taken)),
                Ok(Wish::Gesture(gesture)) => engine.pass_on(in_front(), gesture).await,
                Err(cause) => Err(Error::bad_argument(cause.to_string(), "reload the dashboard")),
            };
            touched.notify_one();
            let has_control = takeover.lock().as_ref().is_some_and(|takeover| takeover.holds());
            let _ = outbox.send(json!({ "kind": "done", "control": has_control, "error": outcome.err() })).await;
        }
    };
    let filming = async {
        let (mut last, mut pause, mut _awake) = (Value::Null, PAUSES.0, None);
        while is_visible.wait_for(|is_so| *is_so).await.is_ok() {
            let tab = in_front();
            let sight = async {
                if let Some(woken) = engine.wake_tab(tab).await? {
                    _awake.get_or_insert(woken);
                }
                engine.glimpse(tab, LIVE_QUALITY).await
            };
            let message = sight.await.map_or_else(trouble, |sight| json!(sight));
            pause = if message == last { (pause * 2).min(PAUSES.1) } else { PAUSES.0 };
            if message != last {
                last = message.clone();
                let _ = outbox.send(message).await;
            }
            sleep(PAUSES.0).await;
            let _ = timeout(pause - PAUSES.0, touched.notified()).await;
        }
    };
    let speaking = async {
        while let Some(message) = queue.recv().await
            && outgoing.send(message.to_string().into()).await.is_ok()
        {}
    };
    tokio::select! {
        () = listening => {}
        () = filming => {}
        () = speaking => {}
    }
}
