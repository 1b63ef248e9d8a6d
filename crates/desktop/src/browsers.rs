//! The browsers, and where each one looks for native hosts.

use crate::{
    manifest,
    places::{
        Place::{self, App, Home, LocalApp, Xdg},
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

/// Where Firefox and Zen keep their profiles. Both look for native hosts in Mozilla's folder.
const FIREFOX_DATA: [Place; 4] = [
    by_system(Home(".mozilla/firefox"), App("Firefox"), App("Mozilla/Firefox")),
    Xdg("mozilla/firefox"),
    Home(".zen"),
    App("zen"),
];

fn firefox(places: &Places, state: &Path) -> Target {
    let folder =
        by_system(Some(Home(".mozilla/native-messaging-hosts")), Some(App("Mozilla/NativeMessagingHosts")), None);
    let folder = folder.map_or_else(|| state.join("hosts").join("Mozilla"), |folder| places.path(folder));
    let registry_key = cfg!(windows).then(|| format!(r"Software\Mozilla\NativeMessagingHosts\{NATIVE_HOST}"));
    Target {
        name: "firefox".into(),
        path: folder.join(format!("{NATIVE_HOST}.json")),
        kind: Kind::Firefox { registry_key },
    }
}

/// The manifests for each browser that has a data folder, or whose name is among the `installed`.
pub fn found(places: &Places, state: &Path, installed: &[&str]) -> Vec<Target> {
    let ordinary = BROWSERS
        .iter()
        .filter(|browser| installed.contains(&browser.name) || places.path(browser.data).is_dir())
        .flat_map(|browser| browser.manifests(places, state));
    let sandboxed = SANDBOXED.iter().filter_map(|browser| {
        let folder = places.path(Home(browser.folder));
        (folder.is_dir() || Path::new(browser.program).exists())
            .then(|| target(browser.name, &folder.join(browser.data), None))
    });
    let has_firefox = ["firefox", "zen"].iter().any(|name| installed.contains(name))
        || FIREFOX_DATA.iter().any(|data| places.path(*data).is_dir());
    ordinary.chain(sandboxed).chain(has_firefox.then(|| firefox(places, state))).collect()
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
