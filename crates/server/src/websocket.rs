//! Ending a WebSocket in good order.

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use std::time::Duration;
use tokio::time::timeout;

const PARTING: Duration = Duration::from_secs(2);

/// Waits for the other side's answer. A socket that is dropped with unread messages is reset, which loses its last words.
pub async fn close(socket: &mut WebSocket, code: Option<u16>) {
    let parting = async {
        let _ = socket.send(Message::Close(code.map(|code| CloseFrame { code, reason: Default::default() }))).await;
        while let Some(Ok(_)) = socket.recv().await {}
    };
    let _ = timeout(PARTING, parting).await;
}
