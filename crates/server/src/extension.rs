//! The extension's WebSocket. Nothing passes until each side has proved that it knows a shared secret.

use crate::{hub::Hub, websocket::close};
use axum::{
    extract::{
        State,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    extension::is_of_firefox,
    pairing::{Secret, random_word},
    settings::ExtensionSettings,
    text::repair_surrogates,
};
use tabwire_engine::{Connected, Greeting};
use tokio::{
    sync::{Semaphore, mpsc},
    time::timeout,
};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(5);
/// The extension speaks every 20 seconds.
const SILENCE_LIMIT: Duration = Duration::from_secs(70);
/// A screenshot of a very long page comes as one message.
const MESSAGE_BYTES: usize = 128 << 20;
const READ_BUFFER_BYTES: usize = 16 << 10;
static HANDSHAKES: Semaphore = Semaphore::const_new(16);

/// The codes that tell the extension not to come back with the same key.
const FORGOTTEN: u16 = 4000;
const DUPLICATE: u16 = 4001;

#[derive(Deserialize)]
struct Hello {
    /// The secret's signature of the word `name`.
    name: String,
    nonce: String,
}

#[derive(Deserialize)]
struct Proof {
    proof: String,
    #[serde(flatten)]
    greeting: Greeting,
}

pub async fn upgrade(State(hub): State<Arc<Hub>>, headers: HeaderMap, upgrade: WebSocketUpgrade) -> Response {
    let Some(origin) = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok()) else {
        return (StatusCode::FORBIDDEN, "this is for the tabwire extension\n").into_response();
    };
    let mut settings = hub.engine.settings().unwrap_or_default().extension.clone();
    // Pairing without a secret trusts the origin.
    settings.open &= !is_of_firefox(origin) || settings.lists(origin);
    let Ok(place) = HANDSHAKES.try_acquire() else { return StatusCode::TOO_MANY_REQUESTS.into_response() };
    let upgrade =
        upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES).read_buffer_size(READ_BUFFER_BYTES);
    upgrade.on_upgrade(async move |mut socket| {
        let (commands, queue) = mpsc::unbounded_channel();
        let connected = timeout(HANDSHAKE_LIMIT, handshake(&hub, &settings, &mut socket, commands)).await;
        drop(place);
        if let Ok(Some(connected)) = connected
            && relay(&mut socket, queue, connected).await
        {
            close(&mut socket, Some(FORGOTTEN)).await;
        }
    })
}

async fn handshake(
    hub: &Hub,
    settings: &ExtensionSettings,
    socket: &mut WebSocket,
    commands: mpsc::UnboundedSender<Vec<u8>>,
) -> Option<Connected> {
    let Hello { name, nonce: theirs } = read(socket).await?;
    let credentials = hub.engine.credentials(settings);
    let credential = credentials.into_iter().find(|credential| credential.secret.has_signed("name", &name))?;
    let nonce = random_word();
    // With the port signed, a stranger on another port gains nothing by passing messages on.
    let statement = |role| format!("{role} {} {theirs} {nonce}", hub.port);
    let answer = json!({ "nonce": nonce, "proof": credential.secret.sign(&statement("daemon")) });
    socket.send(answer.to_string().into()).await.ok()?;
    let Proof { proof, greeting } = read(socket).await?;
    credential.secret.has_signed(&statement("extension"), &proof).then_some(())?;

    let key = Secret(credential.secret.sign(&statement("key")));
    let transport = Box::new(move |command| commands.send(command).is_ok());
    let connected = hub
        .engine
        .connect(credential, key, greeting, transport)
        .await
        .inspect_err(|error| tabwire_base::log(error))
        .ok()?;
    if connected.is_none() {
        close(socket, Some(DUPLICATE)).await;
    }
    connected
}

async fn read<T: DeserializeOwned>(socket: &mut WebSocket) -> Option<T> {
    let mut json = Vec::from(socket.recv().await?.ok()?.into_data());
    repair_surrogates(&mut json);
    serde_json::from_slice(&json).ok()
}

/// True if it ends because the user has the browser forgotten.
async fn relay(socket: &mut WebSocket, mut queue: mpsc::UnboundedReceiver<Vec<u8>>, connected: Connected) -> bool {
    let (mut outgoing, mut incoming) = socket.split();
    let listening = async {
        while let Ok(Some(Ok(message))) = timeout(SILENCE_LIMIT, incoming.next()).await {
            if let Message::Text(_) = message {
                connected.receive(&mut Vec::from(message.into_data()));
            }
        }
    };
    let speaking = async {
        let mut commands = Vec::new();
        while queue.recv_many(&mut commands, usize::MAX).await > 0 {
            for command in commands.drain(..) {
                outgoing.feed(Message::Text(command.try_into().ok()?)).await.ok()?;
            }
            outgoing.flush().await.ok()?;
        }
        Some(())
    };
    tokio::select! {
        () = listening => false,
        _ = speaking => false,
        () = connected.serve() => true,
    }
}
