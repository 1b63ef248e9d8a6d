//! What every other crate needs: errors, folders, settings, policy, confined paths, masking and the local socket.

pub mod admin;
pub mod apps;
pub mod audience;
pub mod error;
pub mod extension;
pub mod files;
pub mod home;
pub mod link;
pub mod mask;
pub mod orders;
mod output;
pub mod pairing;
pub mod policy;
pub mod ports;
pub mod scene;
pub mod settings;
pub mod site;
pub mod store;
pub mod text;
pub mod tokens;
pub mod vault;
pub mod written;

pub use error::{Code, Error, Result};

/// Writes a line to standard error. `eprintln!` would panic where that is a file on a full disk.
pub fn log(line: impl std::fmt::Display) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes());
}

/// One of the environment. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Property tests take the same cases in each run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
