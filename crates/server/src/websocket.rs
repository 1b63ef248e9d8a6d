//! Ending a WebSocket in good order.

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use std::time::Duration;
use tokio::time::timeout;

const SILENCE: Duration = Duration::from_secs(2);
/// One that has flooded may have much left to be read.
const PARTING: Duration = Duration::from_secs(15);

/// Waits for the other side's answer. A socket that is dropped with unread messages is reset, which loses its last words.
pub async fn close(socket: &mut WebSocket, code: Option<u16>) {
    let parting = async {
        let _ = socket.send(Message::Close(code.map(|code| CloseFrame { code, reason: Default::default() }))).await;
        while let Ok(Some(Ok(_))) = timeout(SILENCE, socket.recv()).await {}
    };
    let _ = timeout(PARTING, parting).await;
}
