//! The extension's files, which the binary carries, and the driver for its Firefox form.

pub(crate) mod download;
mod events;
pub(crate) mod firefox;
mod input;

use crate::Scripts;
use include_dir::{Dir, File, include_dir};
use serde_json::{Map, Value, json};
use std::{
    borrow::Cow,
    io::{Cursor, Write},
    path::Path,
};
use tabwire_base::{Error, Result, extension::Family, home::create_private_folder, store};
use uuid::Uuid;
use zip::{ZipWriter, write::SimpleFileOptions};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/extension");
const MANIFEST: &str = "manifest.json";
const VERSION: &str = env!("CARGO_PKG_VERSION");

const ONLY_CHROMIUM: [&str; 10] = [
    "content/frames.js",
    "pages/blank.html",
    "pages/panel.html",
    "pages/panel.js",
    "pages/waker.html",
    "pages/waker.js",
    "worker/chromium.js",
    "worker/debugger.js",
    "worker/inspection.js",
    "worker/methods.js",
];
/// The keys that Firefox's manifest takes from Chromium's.
const SHARED_KEYS: [&str; 4] = ["name", "description", "icons", "commands"];

/// The extension for one family of browsers.
pub struct Extension {
    family: Family,
    /// All but the manifest, by path.
    files: Vec<(&'static str, Cow<'static, [u8]>)>,
    /// The version and a digest of the files, which a loaded extension gives from its manifest.
    pub build: String,
}

fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    folder.dirs().flat_map(files).chain(folder.files()).collect()
}

fn manifest_at(path: &str) -> Result<Map<String, Value>> {
    serde_json::from_slice(FOLDER.get_file(path).map(File::contents).unwrap_or_default()).map_err(Error::internal)
}

/// No debugger brings the page's scripts into Firefox, so its extension carries them.
fn content_scripts(Scripts { isolated, hook }: Scripts) -> [(&'static str, String); 2] {
    let script = |code: &str, entry: &str, then: &str| {
        format!("(() => {{\n\"use strict\";\n{code}{entry}(() => {{\n{then}\n}});\n}})();\n")
    };
    let isolated = script(include_str!(concat!(env!("OUT_DIR"), "/isolated.js")), "isolate", isolated);
    [
        ("content/isolated.js", format!("if (globalThis.connectAgain) connectAgain();\nelse {isolated}")),
        ("content/exposed.js", script(include_str!(concat!(env!("OUT_DIR"), "/exposed.js")), "expose", hook)),
    ]
}

impl Extension {
    pub fn new(family: Family, scripts: Scripts) -> Self {
        let belongs = |path: &Path| match family {
            Family::Chromium => !path.starts_with("firefox"),
            Family::Firefox => !path.starts_with("firefox/content") && !ONLY_CHROMIUM.iter().any(|only| path == *only),
        };
        let own = files(&FOLDER).into_iter().filter(|file| belongs(file.path()));
        let mut files: Vec<_> = own.filter_map(|file| Some((file.path().to_str()?, file.contents().into()))).collect();
        if family == Family::Firefox {
            files.extend(content_scripts(scripts).map(|(path, code)| (path, code.into_bytes().into())));
        }
        let digest = files.iter().fold(Uuid::nil(), |digest, (_, bytes): &(_, Cow<_>)| Uuid::new_v5(&digest, bytes));
        files.retain(|(path, _)| !path.ends_with(MANIFEST));
        Self { family, files, build: format!("{VERSION}+{:08x}", digest.as_fields().0) }
    }

    /// Whether an extension of `build` is not from a later version, and so should become this one.
    pub fn replaces(&self, build: &str) -> bool {
        let version = |build: &str| {
            build.split(['.', '+', '-']).take(3).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
        };
        build != self.build && version(build) <= version(VERSION)
    }

    fn manifest(&self) -> Result<Map<String, Value>> {
        let mut manifest = manifest_at(MANIFEST)?;
        manifest.insert("version_name".into(), self.build.as_str().into());
        if self.family == Family::Firefox {
            manifest.retain(|key, _| SHARED_KEYS.contains(&key.as_str()));
            manifest.extend(manifest_at("firefox/manifest.json")?);
            // Firefox warns of keys that it does not know, except here.
            manifest["browser_specific_settings"]["tabwire"] = json!({ "build": self.build });
        }
        manifest.insert("version".into(), VERSION.split('-').next().into());
        Ok(manifest)
    }

    /// The manifest goes last, so that a folder which names this build holds all of it.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        create_private_folder(folder)?;
        self.files.iter().try_for_each(|(path, bytes)| store::replace(&folder.join(path), bytes))?;
        store::replace(&folder.join(MANIFEST), format!("{:#}\n", Value::from(self.manifest()?)).as_bytes())
    }

    /// As a store takes it.
    pub fn archive(&self) -> Result<Vec<u8>> {
        let mut manifest = self.manifest()?;
        // A store gives the key.
        manifest.remove("key");
        let manifest = format!("{:#}\n", Value::from(manifest));
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in self.files.iter().chain([&(MANIFEST, manifest.as_bytes().into())]) {
            archive.start_file(path, SimpleFileOptions::default()).map_err(Error::internal)?;
            archive.write_all(bytes).map_err(Error::internal)?;
        }
        Ok(archive.finish().map_err(Error::internal)?.into_inner())
    }
}
