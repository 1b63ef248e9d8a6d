//! Where other programs keep their files.

use etcetera::{BaseStrategy, base_strategy};
use std::path::PathBuf;
use tabwire_base::{Code, Error, Result};

/// A path below one of the user's standard folders.
#[derive(Clone, Copy)]
pub enum Place {
    Home(&'static str),
    /// `~/.config` or `XDG_CONFIG_HOME`, on every system.
    Xdg(&'static str),
    /// As `Xdg` on Linux; `~/Library/Application Support` on macOS; `%APPDATA%` on Windows.
    App(&'static str),
    /// As `App`, but `%LOCALAPPDATA%` on Windows.
    LocalApp(&'static str),
}

pub struct Places {
    home: PathBuf,
    xdg: PathBuf,
    app: PathBuf,
    local_app: PathBuf,
}

impl Places {
    pub fn locate() -> Result<Self> {
        let homeless = |error: etcetera::HomeDirError| Error::new(Code::BadSettings, error.to_string(), "set HOME");
        let xdg = base_strategy::Xdg::new().map_err(homeless)?;
        let native = base_strategy::choose_native_strategy().map_err(homeless)?;
        let app = if cfg!(target_os = "macos") { native.data_dir() } else { native.config_dir() };
        let local_app = if cfg!(windows) { native.cache_dir() } else { app.clone() };
        Ok(Self { home: xdg.home_dir().into(), xdg: xdg.config_dir(), app, local_app })
    }

    pub fn path(&self, place: Place) -> PathBuf {
        let (base, rest) = match place {
            Place::Home(rest) => (&self.home, rest),
            Place::Xdg(rest) => (&self.xdg, rest),
            Place::App(rest) => (&self.app, rest),
            Place::LocalApp(rest) => (&self.local_app, rest),
        };
        base.join(rest).components().collect()
    }
}

pub const fn by_system<T: Copy>(linux: T, macos: T, windows: T) -> T {
    if cfg!(windows) {
        windows
    } else if cfg!(target_os = "macos") {
        macos
    } else {
        linux
    }
}
