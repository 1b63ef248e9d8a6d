//! The WebSocket of a BiDi session.

use crate::{Transport, connection::Connection};
use futures_util::{SinkExt, StreamExt};
use std::{future::ready, sync::Arc};
use tabwire_base::{Code, Error, Result};
use tokio::{net::TcpStream, sync::mpsc};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, protocol::WebSocketConfig},
};

/// A screenshot or a PDF comes in one piece.
const MOST_BYTES: usize = 512 << 20;
const MOST_AT_ONCE: usize = 64;

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn connect(url: &str) -> Result<Self> {
        let limits = WebSocketConfig::default().max_message_size(Some(MOST_BYTES)).max_frame_size(Some(MOST_BYTES));
        let refused =
            |error| Error::new(Code::NoBrowser, format!("the browser took no connection: {error}"), "try again");
        Ok(Self(connect_async_with_config(url, Some(limits), true).await.map_err(refused)?.0))
    }

    pub fn serve(
        self,
        connection: &Arc<Connection>,
        receive: impl Fn(&mut [u8]) + Send + 'static,
        closed: impl FnOnce() + Send + 'static,
    ) {
        let (mut sink, stream) = self.0.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let answers = outgoing.clone();
        let transport: Transport = Box::new(move |command| {
            String::from_utf8(command).is_ok_and(|text| outgoing.send(Message::text(text)).is_ok())
        });
        connection.open(transport);
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && sink.send(message).await.is_ok()
            {}
        });
        tokio::spawn(async move {
            let mut arrivals = stream.take_while(|message| ready(message.is_ok())).ready_chunks(MOST_AT_ONCE);
            while let Some(messages) = arrivals.next().await {
                // Firefox holds a message back until the last is acknowledged, which takes 40 ms if nothing is sent.
                let _ = answers.send(Message::Pong(Default::default()));
                messages.into_iter().flatten().for_each(|message| receive(&mut Vec::from(message.into_data())));
            }
            closed();
        });
    }
}
