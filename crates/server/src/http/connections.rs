//! Taking connections, so that those who have shown no token cannot crowd out those who have.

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
use tabwire_engine::Engine;
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinHandle,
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

pub async fn accept(listener: TcpListener, router: Router, engine: &Engine) {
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
        let limits = &engine.settings().unwrap_or_default().http;
        if open.0.len() >= limits.connections as usize && !open.drop_stranger() {
            let _ = stream.into_std().and_then(|mut stream| std::io::Write::write(&mut stream, FULL));
            continue;
        }
        let (trust, header_time) = (Trust::default(), Duration::from_secs(limits.header_seconds.into()));
        open.0.push((tokio::spawn(serve(stream, router.clone(), trust.clone(), header_time)), trust));
    }
}

/// `header_time` also ends a connection that idles between requests.
async fn serve(stream: TcpStream, router: Router, trust: Trust, header_time: Duration) {
    let _ = stream.set_nodelay(true);
    let routes = TowerToHyperService::new(router);
    let service = hyper::service::service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(trust.clone());
        routes.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(header_time).max_buf_size(HEADER_BYTES);
    let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}
