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
pub const BRANDS: [Brand; 4] = [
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
];

impl Brand {
    fn places(&self) -> Vec<PathBuf> {
        let installed: Vec<PathBuf> = if cfg!(target_os = "macos") {
            let roots = [Some("/".into()), std::env::home_dir()].into_iter().flatten();
            roots
                .map(|root: PathBuf| root.join(format!("Applications/{0}.app/Contents/MacOS/{0}", self.macos_app)))
                .collect()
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
            None => "no Chrome, Chromium, Brave or Edge is installed".into(),
        };
        let install = match std::env::consts::OS {
            "macos" => "brew install --cask google-chrome",
            "windows" => "winget install Google.Chrome",
            _ => "sudo apt install chromium",
        };
        Error::new(Code::NoBrowser, what, format!("install one (`{install}`), or set TABWIRE_BROWSER to its path"))
    })
}
