//! Taking connections, so that those who have shown no token cannot crowd out those who have.

use super::{guard::remember, tls};
use crate::hub::Hub;
use axum::{Router, extract::Request};
use hyper::{body::Incoming, server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};
use tabwire_base::settings::TlsFiles;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    task::JoinHandle,
    time::timeout,
};

const HEADER_BYTES: usize = 64 << 10;
const FULL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Marks the connection that a request came by.
#[derive(Clone, Default)]
pub struct Trust(Arc<AtomicBool>);

impl Trust {
    pub fn grant(&self) {
        self.0.store(true, Relaxed);
    }
}

/// The oldest comes first.
#[derive(Default)]
struct Open(Vec<(JoinHandle<()>, Trust)>);

impl Open {
    /// False if every connection has shown a token.
    fn drop_stranger(&mut self) -> bool {
        self.0.extract_if(.., |(_, trust)| !trust.0.load(Relaxed)).next().map(|(task, _)| task.abort()).is_some()
    }
}

pub async fn accept(listener: TcpListener, router: Router, hub: &Arc<Hub>) {
    let mut open = Open::default();
    loop {
        let accepted = listener.accept().await;
        open.0.retain(|(task, _)| !task.is_finished());
        let Ok((stream, _)) = accepted else {
            // The process is out of file handles.
            open.drop_stranger();
            tokio::time::sleep(Duration::from_millis(5)).await;
            continue;
        };
        let limits = &hub.engine.settings().unwrap_or_default().http;
        if open.0.len() >= limits.connections as usize && !open.drop_stranger() {
            let _ = stream.into_std().and_then(|mut stream| std::io::Write::write(&mut stream, FULL));
            continue;
        }
        let (trust, header_time) = (Trust::default(), Duration::from_secs(limits.header_seconds.into()));
        open.0.push((
            tokio::spawn(
                Connection { hub: hub.clone(), router: router.clone(), trust: trust.clone(), header_time }.open(stream),
            ),
            trust,
        ));
    }
}

struct Connection {
    hub: Arc<Hub>,
    router: Router,
    trust: Trust,
    /// It also ends a connection that idles between requests.
    header_time: Duration,
}

impl Connection {
    async fn open(self, stream: TcpStream) {
        let (_, mut first) = (stream.set_nodelay(true), [0]);
        if !matches!(timeout(self.header_time, stream.peek(&mut first)).await, Ok(Ok(1))) {
            return;
        }
        if first[0] != tls::HANDSHAKE {
            return self.serve(stream, None).await;
        }
        let engine = &self.hub.engine;
        let files =
            engine.settings().unwrap_or_default().tls.clone().unwrap_or_else(|| TlsFiles::made_in(engine.home()));
        if let Ok(acceptor) = tls::acceptor(&files).inspect_err(|error| remember(&self.hub, error))
            && let Ok(Ok(stream)) = timeout(self.header_time, acceptor.accept(stream)).await
        {
            Box::pin(self.serve(stream, Some(tls::Secure))).await;
        }
    }

    async fn serve(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, secure: Option<tls::Secure>) {
        let routes = TowerToHyperService::new(self.router);
        let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(self.trust.clone());
            secure.clone().map(|secure| request.extensions_mut().insert(secure));
            routes.call(request)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(self.header_time).max_buf_size(HEADER_BYTES);
        let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    }
}
