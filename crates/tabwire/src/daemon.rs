//! Wiring the daemon together, and taking it down.

use std::time::Duration;
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Answer, Lock},
    settings::Settings,
};
use tabwire_engine::Engine;
use tabwire_server::{Ending, Server};
use tabwire_tools::Registry;

/// The daemon mostly waits for browsers; heavy work goes to threads of its own.
const WORKER_THREADS: usize = 2;

pub fn run(home: &Home) -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(WORKER_THREADS).enable_all().build().map_err(Error::internal)?;
    let served = runtime.block_on(serve(home)).inspect_err(|error| tell_starter(&Answer::Failed(error.clone())));
    // Clients' connections close here, so that none takes a call once `tabwire stop` has returned.
    runtime.shutdown_timeout(Duration::from_secs(1));
    served
}

/// The client that started the daemon waits for one line.
fn tell_starter(answer: &Answer) {
    crate::say(serde_json::to_string(answer).unwrap_or_default());
}

async fn serve(home: &Home) -> Result<()> {
    let _only_daemon = Lock::daemon(home)?;
    // The folder of whoever came first must stay free to delete or unmount.
    std::env::set_current_dir(&home.state).map_err(|error| Error::file(&home.state, error))?;
    let idle_limit = Duration::from_secs(Settings::load(home)?.idle_seconds.max(1).into());
    let registry = Registry::built_in();
    let engine = Engine::new(home.clone(), registry.all().iter().map(|tool| tool.name).collect())?;
    let server = Server::bind(home, engine.clone(), registry)?;
    tell_starter(&Answer::Ready);
    let ending = tokio::select! {
        ending = server.run(idle_limit) => ending,
        () = terminated() => Ending::Asked,
    };
    engine.shut_down().await;
    if !Lock::has_lasting_agents(home) && ending == Ending::Idle {
        engine.forget_ids()?;
    }
    Ok(())
}

#[cfg(unix)]
async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    let asked = |kind| async move {
        match signal(kind) {
            Ok(mut signals) => drop(signals.recv().await),
            Err(_) => std::future::pending().await,
        }
    };
    tokio::select! {
        () = asked(SignalKind::terminate()) => {}
        () = asked(SignalKind::interrupt()) => {}
    }
}

#[cfg(windows)]
async fn terminated() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
