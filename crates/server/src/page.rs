//! What web apps reach: the library, and the WebSocket that it opens.

use crate::{
    http::{Refused, Secure},
    hub::Hub,
    websocket::close,
};
use axum::{
    Extension,
    extract::{
        State,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{SinkExt, StreamExt};
use std::{future::ready, sync::Arc, time::Duration};
use tabwire_base::{Code, Error, apps::Origin};
use tabwire_sites::apps::{LIBRARY, MESSAGE_BYTES};
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

/// The address that the library has when it does not come from a daemon.
const USUAL_ADDRESS: &str = "\"ws://127.0.0.1:9223/page\"";
const QUEUED_MESSAGES: usize = 512;
const PARTING: Duration = Duration::from_secs(2);
/// Pages that have not been let in yet.
static STRANGERS: Semaphore = Semaphore::const_new(32);

pub async fn library(State(hub): State<Arc<Hub>>, secure: Option<Extension<Secure>>) -> impl IntoResponse {
    let own = format!("\"{}://127.0.0.1:{}/page\"", if secure.is_some() { "wss" } else { "ws" }, hub.port);
    let headers =
        [(header::CONTENT_TYPE, "text/javascript; charset=utf-8"), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    (headers, LIBRARY.replacen(USUAL_ADDRESS, &own, 1))
}

pub async fn upgrade(
    State(hub): State<Arc<Hub>>,
    origin: Option<Extension<Origin>>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Refused> {
    let Extension(origin) =
        origin.ok_or_else(|| Error::new(Code::Forbidden, "this is for web pages", "use tabwire.js"))?;
    let place =
        STRANGERS.try_acquire().map_err(|_| Error::new(Code::Busy, "too many pages are connecting", "try later"))?;
    let upgrade = upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES).read_buffer_size(16 << 10);
    Ok(upgrade.on_upgrade(async move |socket| serve(&hub, origin, socket, place).await))
}

async fn serve(hub: &Hub, origin: Origin, mut socket: WebSocket, place: SemaphorePermit<'_>) {
    let (outbox, mut queue) = mpsc::channel::<String>(QUEUED_MESSAGES);
    let (mut outgoing, incoming) = (&mut socket).split();
    let incoming = incoming.filter_map(|message| {
        ready(match message {
            Ok(Message::Text(text)) => Some(Ok(text.as_bytes().to_vec())),
            Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_)) => None,
            _ => Some(Err(Error::bad_argument("a message is no text of up to 1 MiB", "use tabwire.js"))),
        })
    });
    let speaking = async move {
        while let Some(message) = queue.recv().await
            && outgoing.send(message.into()).await.is_ok()
        {}
    };
    let listening = async move {
        hub.registry.sites.apps.serve(origin, std::pin::pin!(incoming), outbox, place).await;
        // Its last words are still in the queue.
        tokio::time::sleep(PARTING).await;
    };
    tokio::select! {
        () = speaking => {}
        () = listening => {}
    }
    close(&mut socket, None).await;
}
