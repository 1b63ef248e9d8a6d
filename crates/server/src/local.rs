//! The local socket: one greeting a connection, then whatever it asked for.

use crate::{
    http::{self, Pages},
    hub::Hub,
    lines::Lines,
    mcp::Handler,
    port::Port,
    sessions::Sessions,
    tokens::Tokens,
};
use interprocess::local_socket::{
    ListenerOptions,
    tokio::{Listener, Stream, prelude::*},
};
use parking_lot::Mutex;
use rmcp::ServiceExt;
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    admin::Doors,
    audience::{Audience, Progress, Silent},
    link::{Answer, Ask, Build, Client, Hello, MESSAGE_BYTES, Output, socket_name},
    orders::Order,
    ports::Ports,
    tokens::TokenOrder,
};
use tabwire_engine::{Engine, Stay};
use tabwire_tools::{Caller, Registry};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    sync::mpsc,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

const GREETING_LIMIT: Duration = Duration::from_secs(10);
const QUEUED_NEWS: usize = 256;

pub struct Server {
    listener: Listener,
    shared: Arc<Shared>,
    stops: mpsc::Receiver<()>,
}

struct Shared {
    hub: Arc<Hub>,
    build: Build,
    /// Fires when the daemon ends in good order.
    closing: CancellationToken,
    stop: mpsc::Sender<()>,
}

/// Why the server stopped listening.
#[derive(PartialEq, Eq)]
pub enum Ending {
    Idle,
    Asked,
}

impl Server {
    /// The caller must be the home's only daemon. `foreground` is the `tabwire serve` that this is, and its ports.
    pub fn bind(
        engine: Arc<Engine>,
        registry: Arc<Registry>,
        pages: Pages,
        foreground: Option<(Client, Ports)>,
    ) -> Result<Self> {
        let home = engine.home();
        let (keeper, ports) = foreground.unzip();
        let port = Port::take(home, ports.map_or_else(|| engine.settings()?.ports(), Ok)?, keeper.is_none())?;
        let options = ListenerOptions::new().name(socket_name(home)?).try_overwrite(true);
        let cannot_listen = |cause| {
            Error::new(
                Code::DaemonError,
                format!("cannot listen in {}: {cause}", home.state.display()),
                "set another TABWIRE_HOME",
            )
        };
        let listener = options.create_tokio().map_err(cannot_listen)?;
        engine.listen_on(port.number);
        let hub = Arc::new(Hub {
            tokens: Tokens::load(home)?,
            engine,
            registry,
            port: port.number,
            port_problem: port.problem,
            sessions: Sessions::default(),
            last_refusal: Mutex::default(),
            keepers: Mutex::new(keeper.into_iter().collect()),
        });
        tokio::spawn(http::serve(port.listener, hub.clone(), pages));
        let (stop, stops) = mpsc::channel(1);
        let shared = Shared { hub, build: Build::current(), closing: CancellationToken::new(), stop };
        Ok(Self { listener, shared: Arc::new(shared), stops })
    }

    pub fn obey(&self, order: TokenOrder) -> Result<Answer> {
        self.shared.hub.obey(order)
    }

    /// Serves until it is asked to stop, or has had no user for `idle_limit`.
    pub async fn run(mut self, idle_limit: Duration) -> Ending {
        let (hub, _closing) = (&self.shared.hub, self.shared.closing.clone().drop_guard());
        let _kept = (!hub.keepers.lock().is_empty()).then(|| hub.engine.occupy());
        let mut users = hub.engine.occupants();
        let idle = async {
            while users.wait_for(|count| *count == 0).await.is_ok()
                && timeout(idle_limit, users.changed()).await.is_ok()
            {}
        };
        let accepting = async {
            loop {
                match self.listener.accept().await {
                    Ok(stream) => drop(tokio::spawn(self.shared.clone().serve(stream))),
                    Err(error) => {
                        tabwire_base::log(format!("cannot accept a connection: {error}"));
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                }
            }
        };
        tokio::select! {
            () = idle => Ending::Idle,
            _ = self.stops.recv() => Ending::Asked,
            () = accepting => Ending::Asked,
        }
    }
}

impl Shared {
    async fn serve(self: Arc<Self>, stream: Stream) {
        let mut stream = BufReader::new(stream);
        let mut line = String::new();
        let mut limited = (&mut stream).take(MESSAGE_BYTES as u64);
        if !matches!(timeout(GREETING_LIMIT, limited.read_line(&mut line)).await, Ok(Ok(1..))) {
            return;
        }
        let Hello { build, ask } = match serde_json::from_str(&line) {
            Ok(hello) => hello,
            Err(cause) => {
                let error = Error::new(
                    Code::DaemonError,
                    format!("the daemon cannot read the request: {cause}"),
                    "run `tabwire stop` and try again",
                );
                return answer(&mut stream, &Answer::Failed(error)).await;
            }
        };
        drop(line);
        let hub = &self.hub;
        let is_idle = !hub.engine.has_agents() && hub.keepers.lock().is_empty();
        match ask {
            Ask::Status => answer(&mut stream, &Answer::Status(hub.status())).await,
            Ask::Stop => self.stop(stream, &Answer::Status(hub.status())).await,
            _ if is_idle && (build > self.build || matches!(ask, Ask::Serve(_))) => {
                self.stop(stream, &Answer::Retiring).await
            }
            Ask::Serve(keeper) => self.stay_for(stream, keeper).await,
            Ask::Token(order) => answer(&mut stream, &hub.obey(order).unwrap_or_else(Answer::Failed)).await,
            Ask::Apps(order) => {
                answer(&mut stream, &hub.registry.sites.apps.obey(order).unwrap_or_else(Answer::Failed)).await
            }
            Ask::Tools(client) => answer(&mut stream, &self.manuals(client).unwrap_or_else(Answer::Failed)).await,
            Ask::Order(order) => self.serve_order(stream, order).await,
            Ask::Mcp(client) => self.serve_mcp(stream, client).await,
            Ask::Call { client, tool, args } => self.serve_call(stream, client, &tool, args).await,
            Ask::Follow { client, tool, args } => self.serve_followed(stream, client, &tool, args).await,
        }
    }

    /// The connection stays open until the daemon's process ends, which is how the client learns of that.
    async fn stop(&self, mut stream: BufReader<Stream>, reply: &Answer) {
        answer(&mut stream, reply).await;
        let _ = self.stop.try_send(());
        std::mem::forget(stream);
    }

    /// The daemon stays for as long as the user's command does.
    async fn serve_order(&self, mut stream: BufReader<Stream>, order: Order) {
        let _occupant = self.hub.engine.occupy();
        answer(&mut stream, &self.hub.engine.obey(order).unwrap_or_else(Answer::Failed)).await;
        let _ = stream.read_u8().await;
    }

    async fn stay_for(&self, mut stream: BufReader<Stream>, keeper: Client) {
        let _occupant = self.hub.engine.occupy();
        self.hub.keepers.lock().push(keeper.clone());
        answer(&mut stream, &Answer::Status(self.hub.status())).await;
        if self.closing.run_until_cancelled(stream.read_u8()).await.is_none() {
            let _ = stream.write_u8(b'\n').await;
        }
        self.hub.keepers.lock().extract_if(.., |other| *other == keeper).next();
    }

    fn manuals(&self, client: Client) -> Result<Answer> {
        let presence = self.hub.engine.join(client, Stay::ByLease)?;
        Ok(Answer::Tools(self.hub.registry.usable(&presence.agent).iter().map(|tool| tool.manual()).collect()))
    }

    async fn serve_mcp(&self, mut stream: BufReader<Stream>, client: Client) {
        let handler = match Handler::new(&self.hub.engine, &self.hub.registry, client, Stay::WhileConnected) {
            Ok(handler) => handler,
            Err(error) => return answer(&mut stream, &Answer::Failed(error)).await,
        };
        answer(&mut stream, &Answer::Ready).await;
        if let Ok(service) = handler.serve(Lines::new(stream)).await {
            let _ = service.waiting().await;
        }
    }

    async fn call(&self, client: Client, tool: &str, args: Value, audience: Arc<dyn Audience>) -> Result<Output> {
        let presence = self.hub.engine.join(client, Stay::ByLease)?;
        Caller::new(self.hub.registry.clone(), presence.agent.clone(), audience).call(tool, args).await
    }

    async fn serve_call(&self, mut stream: BufReader<Stream>, client: Client, tool: &str, args: Value) {
        let result = tokio::select! {
            result = self.call(client, tool, args, Arc::new(Silent)) => result,
            // The shell's call was interrupted.
            _ = stream.read_u8() => return,
        };
        answer(&mut stream, &result.map_or_else(Answer::Failed, Answer::Output)).await;
    }

    async fn serve_followed(&self, mut stream: BufReader<Stream>, client: Client, tool: &str, args: Value) {
        answer(&mut stream, &Answer::Ready).await;
        let Ok(Ok(_)) = timeout(GREETING_LIMIT, stream.read_u8()).await else { return };
        let (news, mut told) = mpsc::channel(QUEUED_NEWS);
        let mut call = std::pin::pin!(self.call(client, tool, args, Arc::new(Terminal(news))));
        let result = loop {
            tokio::select! {
                biased;
                Some(message) = told.recv() => answer(&mut stream, &Answer::Progress(message)).await,
                result = &mut call => break result,
                _ = stream.read_u8() => return,
            }
        };
        while let Ok(message) = told.try_recv() {
            answer(&mut stream, &Answer::Progress(message)).await;
        }
        answer(&mut stream, &result.map_or_else(Answer::Failed, Answer::Output)).await;
    }
}

/// A command that prints a call's progress as it comes.
struct Terminal(mpsc::Sender<String>);

impl Audience for Terminal {
    fn progress(&self, progress: Progress) {
        progress.message.map(|message| self.0.try_send(message));
    }

    fn is_patient(&self) -> bool {
        true
    }
}

async fn answer(stream: &mut BufReader<Stream>, answer: &Answer) {
    if let Ok(mut line) = serde_json::to_vec(answer) {
        line.push(b'\n');
        let _ = stream.write_all(&line).await;
    }
}
