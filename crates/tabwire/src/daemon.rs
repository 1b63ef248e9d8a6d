//! Wiring the daemon together, and taking it down.

use std::time::Duration;
use tabwire_base::{
    Error, Result,
    home::Home,
    link::{Answer, Client, Lock},
    ports::Ports,
    settings::Settings,
};
use tabwire_engine::Engine;
use tabwire_server::{Ending, Server};
use tabwire_sites::Sites;
use tabwire_tools::Registry;
use tokio::sync::watch;

/// The daemon mostly waits for browsers; heavy work goes to threads of its own.
const WORKER_THREADS: usize = 2;
const TRIM_EVERY: Duration = Duration::from_secs(2);

/// For a command that needs a daemon and has started this one.
pub fn run_on_demand(home: &Home) -> Result<()> {
    run(home, None, |_| {
        tell_starter(&Answer::Ready);
        Ok(())
    })
    .inspect_err(|error| tell_starter(&Answer::Failed(error.clone())))
}

pub fn run(home: &Home, foreground: Option<(Client, Ports)>, ready: impl FnOnce(&Server) -> Result<()>) -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(WORKER_THREADS).enable_all().build().map_err(Error::internal)?;
    let served = runtime.block_on(serve(home, foreground, ready));
    // Clients' connections close here, so that none takes a call once `tabwire stop` has returned.
    runtime.shutdown_timeout(Duration::from_secs(1));
    served
}

/// The client that started the daemon waits for one line.
fn tell_starter(answer: &Answer) {
    crate::say(serde_json::to_string(answer).unwrap_or_default());
}

async fn serve(
    home: &Home,
    foreground: Option<(Client, Ports)>,
    ready: impl FnOnce(&Server) -> Result<()>,
) -> Result<()> {
    let _only_daemon = Lock::daemon(home)?;
    // The folder of whoever came first must stay free to delete or unmount.
    std::env::set_current_dir(&home.state).map_err(|error| Error::file(&home.state, error))?;
    let idle_limit = Duration::from_secs(Settings::load(home)?.idle_seconds.max(1).into());
    let tools = crate::tools::all();
    let engine = Engine::new(home.clone(), tools.iter().map(|tool| tool.name.clone()).collect())?;
    tabwire_agent::Tasks::run_on(&engine);
    let registry = Registry::new(tools, Sites::new(&engine, crate::tools::is_own_name)?);
    tabwire_flows::offer_approved(&engine, &registry);
    let server = Server::bind(engine.clone(), registry, tabwire_dashboard::routes, foreground)?;
    tokio::spawn(give_back_memory(engine.occupants()));
    let terminated = terminated().map_err(Error::internal)?;
    ready(&server)?;
    let ending = tokio::select! {
        ending = server.run(idle_limit) => ending,
        () = terminated => Ending::Asked,
    };
    engine.shut_down().await;
    if !Lock::has_lasting_agents(home) && ending == Ending::Idle {
        engine.forget_ids()?;
    }
    Ok(())
}

async fn give_back_memory(mut users: watch::Receiver<usize>) {
    while users.changed().await.is_ok() {
        tokio::time::sleep(TRIM_EVERY).await;
        crate::memory::give_back();
    }
}

/// It listens from now on, so that a signal right after the ready line is not missed.
#[cfg(unix)]
fn terminated() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn terminated() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
