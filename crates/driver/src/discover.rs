//! Finding an installed browser.

use std::path::{Path, PathBuf};
use tabwire_base::{Code, Error, Result, text::quote};

/// A browser that tabwire can launch, and where each system keeps it.
pub struct Brand {
    pub name: &'static str,
    /// Program names on the search path.
    programs: &'static [&'static str],
    macos_app: &'static str,
    /// Below the folders of installed programs.
    windows_path: &'static str,
}

/// In order of preference.
pub const BRANDS: [Brand; 6] = [
    Brand {
        name: "chrome",
        programs: &["google-chrome", "google-chrome-stable", "chrome"],
        macos_app: "Google Chrome",
        windows_path: r"Google\Chrome\Application\chrome.exe",
    },
    Brand {
        name: "chromium",
        programs: &["chromium", "chromium-browser"],
        macos_app: "Chromium",
        windows_path: r"Chromium\Application\chrome.exe",
    },
    Brand {
        name: "brave",
        programs: &["brave-browser", "brave-browser-stable", "brave"],
        macos_app: "Brave Browser",
        windows_path: r"BraveSoftware\Brave-Browser\Application\brave.exe",
    },
    Brand {
        name: "edge",
        programs: &["microsoft-edge", "microsoft-edge-stable", "msedge"],
        macos_app: "Microsoft Edge",
        windows_path: r"Microsoft\Edge\Application\msedge.exe",
    },
    Brand {
        name: "firefox",
        programs: &["firefox", "firefox-esr"],
        macos_app: "Firefox",
        windows_path: r"Mozilla Firefox\firefox.exe",
    },
    Brand { name: "zen", programs: &["zen-browser", "zen"], macos_app: "Zen", windows_path: r"Zen Browser\zen.exe" },
];

/// Told by the program's name, since the two families share no switch to ask with.
pub(crate) fn is_firefox(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split(|sign: char| !sign.is_alphabetic()).any(|word| matches!(word, "firefox" | "zen"))
}

impl Brand {
    pub fn is_chromium(&self) -> bool {
        !is_firefox(Path::new(self.name))
    }

    fn places(&self) -> Vec<PathBuf> {
        let installed: Vec<PathBuf> = if cfg!(target_os = "macos") {
            let roots = [Some("/".into()), std::env::home_dir()].into_iter().flatten();
            let (app, program) = (self.macos_app, if self.is_chromium() { self.macos_app } else { self.name });
            roots.map(|root: PathBuf| root.join(format!("Applications/{app}.app/Contents/MacOS/{program}"))).collect()
        } else if cfg!(windows) {
            let roots = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(std::env::var_os);
            roots.map(|root| Path::new(&root).join(self.windows_path)).collect()
        } else {
            Vec::new()
        };
        self.programs.iter().map(PathBuf::from).chain(installed).collect()
    }
}

/// The program for `wanted`, which is a brand, a program name or a path. Unset: the first browser found.
pub fn find_browser(wanted: Option<&str>, search_path: Option<&str>, folder: &Path) -> Result<PathBuf> {
    let brand = BRANDS.iter().find(|brand| wanted.is_some_and(|wanted| brand.name.eq_ignore_ascii_case(wanted)));
    let places = match (brand, wanted) {
        (Some(brand), _) => brand.places(),
        (None, Some(program)) => vec![program.into()],
        (None, None) => BRANDS.iter().flat_map(Brand::places).collect(),
    };
    // Some clients start their servers with no search path at all.
    let search_path = search_path.unwrap_or("/usr/local/bin:/usr/bin:/snap/bin");
    places.iter().find_map(|place| which::which_in(place, Some(search_path), folder).ok()).ok_or_else(|| {
        let what = match wanted {
            Some(wanted) => format!("the browser {} was not found", quote(wanted, 300)),
            None => "no Chrome, Chromium, Brave, Edge, Firefox or Zen is installed".into(),
        };
        let install = match std::env::consts::OS {
            "macos" => "brew install --cask google-chrome",
            "windows" => "winget install Google.Chrome",
            _ => "sudo apt install chromium",
        };
        Error::new(Code::NoBrowser, what, format!("install one (`{install}`), or set TABWIRE_BROWSER to its path"))
    })
}
