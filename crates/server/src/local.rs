//! The local socket: one greeting a connection, then whatever it asked for.

use crate::{http, mcp::Handler, port::Port};
use interprocess::local_socket::{
    ListenerOptions,
    tokio::{Listener, Stream, prelude::*},
};
use rmcp::ServiceExt;
use std::{sync::Arc, time::Duration};
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    link::{Answer, Ask, Build, Client, Hello, MESSAGE_BYTES, Status, socket_name},
    orders::Order,
    settings::Settings,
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

pub struct Server {
    listener: Listener,
    shared: Arc<Shared>,
    stops: mpsc::Receiver<()>,
}

struct Shared {
    engine: Arc<Engine>,
    registry: Arc<Registry>,
    build: Build,
    port_problem: Option<String>,
    stop: mpsc::Sender<()>,
}

/// Why the server stopped listening.
#[derive(PartialEq, Eq)]
pub enum Ending {
    Idle,
    Asked,
}

impl Server {
    /// The caller must be the home's only daemon.
    pub fn bind(home: &Home, engine: Arc<Engine>, registry: Arc<Registry>) -> Result<Self> {
        let options = ListenerOptions::new().name(socket_name(home)?).try_overwrite(true);
        let cannot_listen = |cause| {
            Error::new(
                Code::DaemonError,
                format!("cannot listen in {}: {cause}", home.state.display()),
                "set another TABWIRE_HOME",
            )
        };
        let listener = options.create_tokio().map_err(cannot_listen)?;
        let Port { listener: web, number, problem: port_problem } = Port::take(home, Settings::load(home)?.ports()?)?;
        engine.listen_on(number);
        tokio::spawn(http::serve(web, http::Site { home: home.clone(), engine: engine.clone(), port: number }));
        let (stop, stops) = mpsc::channel(1);
        Ok(Self {
            listener,
            shared: Arc::new(Shared { engine, registry, build: Build::current(), port_problem, stop }),
            stops,
        })
    }

    /// Serves until it is asked to stop, or has had no user for `idle_limit`.
    pub async fn run(mut self, idle_limit: Duration) -> Ending {
        let mut users = self.shared.engine.occupants();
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
                        eprintln!("cannot accept a connection: {error}");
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
        let is_outdated = build > self.build && !self.engine.has_agents();
        match ask {
            Ask::Status => {
                answer(
                    &mut stream,
                    &Answer::Status(Status { port_problem: self.port_problem.clone(), ..self.engine.status() }),
                )
                .await
            }
            Ask::Stop => self.stop(stream, &Answer::Ready).await,
            _ if is_outdated => self.stop(stream, &Answer::Retiring).await,
            Ask::Order(order) => self.serve_order(stream, order).await,
            Ask::Mcp(client) => self.serve_mcp(stream, client).await,
            Ask::Call { client, tool, args } => self.serve_call(stream, client, &tool, args).await,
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
        let _occupant = self.engine.occupy();
        answer(&mut stream, &self.engine.obey(order).unwrap_or_else(Answer::Failed)).await;
        let _ = stream.read_u8().await;
    }

    async fn serve_mcp(&self, mut stream: BufReader<Stream>, client: Client) {
        let presence = match self.engine.join(client, Stay::WhileConnected) {
            Ok(presence) => presence,
            Err(error) => return answer(&mut stream, &Answer::Failed(error)).await,
        };
        answer(&mut stream, &Answer::Ready).await;
        let handler = Handler { registry: self.registry.clone(), agent: presence.agent.clone() };
        if let Ok(service) = handler.serve(stream).await {
            let _ = service.waiting().await;
        }
    }

    async fn serve_call(&self, mut stream: BufReader<Stream>, client: Client, tool: &str, args: serde_json::Value) {
        let call = async {
            let presence = self.engine.join(client, Stay::ByLease)?;
            Caller::new(self.registry.clone(), presence.agent.clone(), CancellationToken::new()).call(tool, args).await
        };
        let result = tokio::select! {
            result = call => result,
            // The shell's call was interrupted.
            _ = stream.read_u8() => return,
        };
        answer(&mut stream, &result.map_or_else(Answer::Failed, Answer::Output)).await;
    }
}

async fn answer(stream: &mut BufReader<Stream>, answer: &Answer) {
    if let Ok(mut line) = serde_json::to_vec(answer) {
        line.push(b'\n');
        let _ = stream.write_all(&line).await;
    }
}
