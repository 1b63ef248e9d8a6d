//! Confining the files that an agent reads and writes.

use crate::{Code, Error, Result, home::Home, store, text::quote};
use std::{
    fs::File,
    io::ErrorKind,
    path::{Component, Path, PathBuf},
};

/// The folders that one agent may use.
#[derive(Debug, Clone)]
pub struct Folders {
    /// Real paths. Relative paths start from the first.
    allowed: Vec<PathBuf>,
    artifacts: PathBuf,
    /// tabwire's settings and state.
    own: [PathBuf; 2],
}

impl Folders {
    /// `working` are the client's folder and its roots.
    pub fn new<'a>(home: &Home, working: impl IntoIterator<Item = &'a Path>, extra: &[PathBuf]) -> Self {
        let real_or_given = |path: &Path| real_path(path).unwrap_or_else(|| path.to_owned());
        let user_home = std::env::home_dir().map(|folder| real_or_given(&folder));
        // Clients often start in the root or the home folder, which nobody means to hand over.
        let working = working.into_iter().map(real_or_given).filter(|folder| {
            folder.parent().is_some() && !user_home.as_ref().is_some_and(|user_home| user_home.starts_with(folder))
        });
        let artifacts = real_or_given(&home.artifacts);
        let extra = extra.iter().map(|folder| real_or_given(folder));
        let allowed = working.chain([artifacts.clone()]).chain(extra).collect();
        Self { allowed, artifacts, own: [real_or_given(&home.config), real_or_given(&home.state)] }
    }

    /// The real path of `given`, if the agent may use it. It need not exist.
    pub fn confine(&self, given: &Path) -> Result<PathBuf> {
        let refuse = |why: &str| {
            let folders: Vec<_> = self.allowed.iter().map(|folder| folder.display().to_string()).collect();
            let what = format!("{} {why}", quote(&given.to_string_lossy(), 300));
            Error::new(Code::Forbidden, what, format!("use a plain path inside {}", folders.join(" or ")))
        };
        let path = real_path(&self.allowed[0].join(given)).ok_or_else(|| refuse("leads nowhere"))?;
        if !path.starts_with(&self.artifacts) && self.own.iter().any(|own| path.starts_with(own)) {
            return Err(refuse("belongs to tabwire itself"));
        }
        let inside = self.allowed.iter().filter_map(|folder| path.strip_prefix(folder).ok());
        let inside = inside.min_by_key(|rest| rest.as_os_str().len());
        match inside {
            None => Err(refuse("is outside the allowed folders")),
            Some(rest) if rest.iter().any(|name| name.as_encoded_bytes().starts_with(b".")) => {
                Err(refuse("is a dot-path"))
            }
            Some(_) => Ok(path),
        }
    }

    /// The real path and size of a file that the agent may read.
    pub fn readable(&self, given: &Path) -> Result<(PathBuf, u64)> {
        let path = self.confine(given)?;
        match path.metadata().map_err(|error| Error::file(&path, error))? {
            metadata if metadata.is_file() => Ok((path, metadata.len())),
            _ => Err(Error::file(&path, "not a file")),
        }
    }

    /// Saves to `given`, or under a fresh form of `name` if that is a folder or unset.
    /// Only a file with the ending of `name` is replaced, so that a picture cannot wipe out a document.
    pub fn save(&self, given: Option<&Path>, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        match self.place(given)? {
            Place::Folder(folder) => {
                let path = claim_name(&folder, name)?;
                store::replace(&path, bytes).inspect_err(|_| drop(std::fs::remove_file(&path))).map(|()| path)
            }
            Place::File(path) if path.exists() && path.extension() != Path::new(name).extension() => {
                let what = format!("{} exists and is another kind of file", path.display());
                Err(Error::new(Code::Forbidden, what, "choose a new name"))
            }
            Place::File(path) => store::replace(&path, bytes).map(|()| path),
        }
    }

    /// Creates an empty file for a download that a site calls `name`. It never takes the place of another.
    pub fn claim_download(&self, given: Option<&Path>, name: &str) -> Result<PathBuf> {
        match self.place(given)? {
            Place::Folder(folder) => claim_name(&folder, name),
            Place::File(path) => {
                claim_name(path.parent().unwrap_or(&path), &path.file_name().unwrap_or_default().to_string_lossy())
            }
        }
    }

    fn place(&self, given: Option<&Path>) -> Result<Place> {
        let Some(given) = given else { return Ok(Place::Folder(self.artifacts.clone())) };
        let path = self.confine(given)?;
        let is_folder = path.is_dir() || given.to_string_lossy().ends_with(std::path::is_separator);
        Ok(if is_folder { Place::Folder(path) } else { Place::File(path) })
    }
}

enum Place {
    Folder(PathBuf),
    File(PathBuf),
}

/// Resolves links in the part of `path` that exists. A dangling link, or `..` past that part, has no answer.
fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = dunce::canonicalize(existing).ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = part else { return None };
        real.push(name);
    }
    Some(real)
}

/// Creates an empty file under a fresh, plain form of `name`.
pub fn claim_name(folder: &Path, name: &str) -> Result<PathBuf> {
    let options = sanitize_filename::Options { windows: true, truncate: true, replacement: "_" };
    let name = sanitize_filename::sanitize_with_options(name.replace('[', "(").replace(']', ")"), options);
    let name = Some(name.trim_start_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("download");
    let (stem, ending) = name.split_at(name.rfind('.').filter(|dot| name.len() - dot < 12).unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(200)];
    std::fs::create_dir_all(folder).map_err(|error| Error::unwritten(folder, error))?;
    let mut path = folder.join(format!("{stem}{ending}"));
    for copy in 2.. {
        match File::create_new(&path) {
            Ok(_) => break,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{stem}-{copy}{ending}"))
            }
            Err(error) => return Err(Error::unwritten(&path, error)),
        }
    }
    Ok(path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::os::unix::fs::symlink;

    fn workplace() -> (tempfile::TempDir, PathBuf, Folders) {
        let root = tempfile::tempdir().unwrap();
        let work = root.path().canonicalize().unwrap().join("work");
        std::fs::create_dir_all(work.join("sub")).unwrap();
        symlink(root.path(), work.join("out")).unwrap();
        symlink(root.path().join("missing"), work.join("dangling")).unwrap();
        for (folder, link) in [(".git", "hidden"), ("tabwire/state", "own")] {
            std::fs::create_dir_all(work.join(folder)).unwrap();
            symlink(work.join(folder), work.join(link)).unwrap();
        }
        let folders = Folders::new(&Home::under(&work.join("tabwire")), Some(&*work), &[]);
        (root, work, folders)
    }

    #[test]
    fn refuses_each_way_out() {
        let (_root, work, folders) = workplace();
        for path in
            ["../x", "/etc/passwd", "out/x", "dangling", "new/../../x", ".env", "sub/.git/x", "tabwire/config.toml"]
        {
            assert_eq!(folders.confine(Path::new(path)).map_err(|error| error.code), Err(Code::Forbidden), "{path}");
        }
        assert_eq!(folders.confine(Path::new("sub/../a.png")), Ok(work.join("a.png")));
        assert_eq!(folders.confine(Path::new("tabwire/artifacts/a")), Ok(work.join("tabwire/artifacts/a")));
    }

    #[test]
    fn the_root_is_no_working_folder() {
        let (_root, work, _) = workplace();
        assert!(
            Folders::new(&Home::under(&work), Some(Path::new("/")), &[]).confine(Path::new("/etc/passwd")).is_err()
        );
    }

    #[test]
    fn downloads_get_fresh_plain_names() {
        let (_root, work, folders) = workplace();
        let names = ["a.txt", "a.txt", "../../.bashrc", ""].map(|name| folders.claim_download(None, name).unwrap());
        assert_eq!(
            names,
            ["a.txt", "a-2.txt", "_.._.bashrc", "download"].map(|name| work.join("tabwire/artifacts").join(name))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn saved_files_stay_inside(
            path in r"((\.\.|\.|sub|out|work|dangling|new|\.git|hidden|own|tabwire|artifacts)//?){0,5}(a|\.a|dangling)?",
            is_absolute: bool,
        ) {
            let (_root, work, folders) = workplace();
            let given = if is_absolute { work.join(path) } else { path.into() };
            for saved in [folders.save(Some(&given), "a", b"a"), folders.claim_download(Some(&given), "a")].iter().flatten() {
                let real = saved.canonicalize().unwrap();
                let inside = real.strip_prefix(&work).unwrap();
                prop_assert!(!format!("/{}", inside.display()).contains("/."), "{:?} is a dot-path", inside);
                prop_assert!(!inside.starts_with("tabwire") || inside.starts_with("tabwire/artifacts"), "{:?}", inside);
            }
        }

        #[test]
        fn any_name_of_a_download_gives_a_new_file_in_its_folder(name in r"([./\\ :\x00\n]|\.\.|a|nul|😀{70}|\PC){0,8}") {
            let folder = tempfile::tempdir().unwrap();
            let [one, two] = [(); 2].map(|()| claim_name(folder.path(), &name).unwrap());
            prop_assert_ne!(&one, &two);
            for path in [one, two] {
                prop_assert_eq!(path.parent(), Some(folder.path()));
                prop_assert!(path.is_file() && !path.file_name().unwrap().as_encoded_bytes().starts_with(b"."));
            }
        }
    }
}
