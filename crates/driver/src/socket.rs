//! The WebSocket to a browser.

use crate::{
    Transport,
    connection::Connection,
    endpoint::{CONNECT_LIMIT, headers, out_of_reach, root_cause},
};
use futures_util::{SinkExt, StreamExt};
use std::{future::ready, sync::Arc, time::Duration};
use tabwire_base::{Result, settings::Endpoint};
use tokio::{net::TcpStream, sync::mpsc, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, client::IntoClientRequest, protocol::WebSocketConfig},
};

/// A screenshot or a PDF comes in one piece.
const MOST_BYTES: usize = 512 << 20;
const MOST_AT_ONCE: usize = 64;
/// A ping after this much silence keeps proxies from hanging up, and shows whether the other machine has gone.
const PING_AFTER: Duration = Duration::from_secs(20);

pub struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    /// Firefox holds a message back until the last is acknowledged, which takes 40 ms if nothing is sent.
    pub acknowledges: bool,
}

impl Socket {
    pub async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let refused = |error| out_of_reach(endpoint, &format!("took no connection: {}", root_cause(&error)));
        let mut request = endpoint.url.as_str().into_client_request().map_err(refused)?;
        request.headers_mut().extend(headers(endpoint)?);
        let limits = WebSocketConfig::default().max_message_size(Some(MOST_BYTES)).max_frame_size(Some(MOST_BYTES));
        let connected = timeout(CONNECT_LIMIT, connect_async_with_config(request, Some(limits), true)).await;
        let (stream, _) = connected.map_err(|_| out_of_reach(endpoint, "does not answer"))?.map_err(refused)?;
        Ok(Self { stream, acknowledges: false })
    }

    /// Closing the connection closes the socket, once all that was sent has gone out.
    pub fn serve(
        self,
        connection: &Arc<Connection>,
        receive: impl Fn(&mut [u8]) + Send + 'static,
        closed: impl FnOnce() + Send + 'static,
    ) {
        let (mut sink, stream) = self.stream.split();
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let signals = outgoing.downgrade();
        let signal = move |message| _ = signals.upgrade().map(|outgoing| outgoing.send(message));
        let transport: Transport = Box::new(move |command| {
            String::from_utf8(command).is_ok_and(|text| outgoing.send(Message::text(text)).is_ok())
        });
        connection.open(transport);
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && sink.send(message).await.is_ok()
            {}
            sink.close().await
        });
        tokio::spawn(async move {
            let mut arrivals = stream.take_while(|message| ready(message.is_ok())).ready_chunks(MOST_AT_ONCE);
            let mut unanswered_pings = 0;
            loop {
                let messages = match timeout(PING_AFTER, arrivals.next()).await {
                    Ok(Some(messages)) => messages,
                    Err(_) if unanswered_pings < 2 => {
                        unanswered_pings += 1;
                        signal(Message::Ping(Default::default()));
                        continue;
                    }
                    _ => break closed(),
                };
                unanswered_pings = 0;
                if self.acknowledges {
                    signal(Message::Pong(Default::default()));
                }
                let said = messages.into_iter().flatten().filter(|message| message.is_text() || message.is_binary());
                said.for_each(|message| receive(&mut Vec::from(message.into_data())));
            }
        });
    }
}
