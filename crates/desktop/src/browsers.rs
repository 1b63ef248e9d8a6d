//! The Chromium-family browsers, and where each one looks for native hosts.

use crate::{
    manifest,
    places::{
        Place::{self, LocalApp},
        Places, by_system,
    },
    target::{Kind, Target},
};
use std::path::Path;
use tabwire_base::extension::NATIVE_HOST;

struct Browser {
    name: &'static str,
    /// Its default user data folder.
    data: Place,
    /// Another browser's data folder that it reads on macOS.
    macos_reads: Option<Place>,
    /// Below `HKCU\Software` on Windows.
    registry_key: &'static str,
}

const CHROME_DATA: Place = LocalApp(by_system("google-chrome", "Google/Chrome", "Google/Chrome/User Data"));
const BRAVE_DATA: &str = "BraveSoftware/Brave-Browser";

const BROWSERS: [Browser; 4] = [
    Browser { name: "chrome", data: CHROME_DATA, macos_reads: None, registry_key: r"Google\Chrome" },
    Browser {
        name: "chromium",
        data: LocalApp(by_system("chromium", "Chromium", "Chromium/User Data")),
        macos_reads: None,
        registry_key: "Chromium",
    },
    Browser {
        name: "brave",
        data: LocalApp(BRAVE_DATA),
        macos_reads: Some(CHROME_DATA),
        registry_key: r"Google\Chrome",
    },
    Browser {
        name: "edge",
        data: LocalApp(by_system("microsoft-edge", "Microsoft Edge", "Microsoft/Edge/User Data")),
        macos_reads: None,
        registry_key: r"Microsoft\Edge",
    },
];

/// A Linux package that keeps its data in a folder of its own.
struct Sandboxed {
    name: &'static str,
    /// Below the home folder.
    folder: &'static str,
    /// Below `folder`.
    data: &'static str,
    program: &'static str,
}

const SANDBOXED: [Sandboxed; 3] = [
    Sandboxed {
        name: "chromium (snap)",
        folder: "snap/chromium",
        data: "common/chromium",
        program: "/snap/bin/chromium",
    },
    Sandboxed {
        name: "chrome (flatpak)",
        folder: ".var/app/com.google.Chrome",
        data: "config/google-chrome",
        program: "/var/lib/flatpak/exports/bin/com.google.Chrome",
    },
    Sandboxed {
        name: "chromium (flatpak)",
        folder: ".var/app/org.chromium.Chromium",
        data: "config/chromium",
        program: "/var/lib/flatpak/exports/bin/org.chromium.Chromium",
    },
];

/// The manifests for each browser that has a data folder, or whose name is among the `installed`.
pub fn found(places: &Places, state: &Path, installed: &[&str]) -> Vec<Target> {
    let ordinary = BROWSERS
        .iter()
        .filter(|browser| installed.contains(&browser.name) || places.path(browser.data).is_dir())
        .flat_map(|browser| browser.manifests(places, state));
    let sandboxed = SANDBOXED.iter().filter_map(|browser| {
        let folder = places.path(Place::Home(browser.folder));
        (folder.is_dir() || Path::new(browser.program).exists())
            .then(|| target(browser.name, &folder.join(browser.data), None))
    });
    ordinary.chain(sandboxed).collect()
}

impl Browser {
    fn manifests(&self, places: &Places, state: &Path) -> Vec<Target> {
        if cfg!(windows) {
            let key = format!(r"Software\{}\NativeMessagingHosts\{NATIVE_HOST}", self.registry_key);
            return vec![target(self.name, &state.join("hosts").join(self.registry_key), Some(key))];
        }
        let folders = [Some(self.data), self.macos_reads.filter(|_| cfg!(target_os = "macos"))];
        folders.into_iter().flatten().map(|folder| target(self.name, &places.path(folder), None)).collect()
    }
}

fn target(name: &str, data: &Path, registry_key: Option<String>) -> Target {
    Target { name: name.into(), path: manifest::path_in(data), kind: Kind::Browser { registry_key } }
}
