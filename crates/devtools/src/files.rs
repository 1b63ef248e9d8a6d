//! Recordings on their way from the browser to a file, and finding them again.

use crate::{
    Call,
    call::Probe,
    fields::Lenient,
    report::{date, listing, now, size},
};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
};
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_engine::{Agent, Heard};
use tempfile::{NamedTempFile, TempPath};

const BUFFER_BYTES: usize = 256 << 10;
const MOST_BYTES: u64 = 2 << 30;
/// Starts the time stamp with which a frame tells a trace its process.
pub const MARK: &str = "tabwire frame ";

pub struct Kind {
    noun: &'static str,
    stem: &'static str,
    ending: &'static str,
    /// What such a file has near its start.
    sign: &'static str,
}

pub const HAR: Kind = Kind { noun: "HAR file", stem: "network", ending: "har", sign: "" };
pub const TRACE: Kind = Kind { noun: "trace", stem: "trace", ending: "json", sign: "\"traceEvents\"" };
pub const PROFILE: Kind = Kind { noun: "CPU profile", stem: "cpu", ending: "cpuprofile", sign: "" };
pub const SNAPSHOT: Kind = Kind { noun: "heap snapshot", stem: "heap", ending: "heapsnapshot", sign: "" };
pub const ALLOCATIONS: Kind = Kind { noun: "allocation profile", stem: "allocations", ending: "heapprofile", sign: "" };
pub const AUDIT: Kind = Kind { noun: "report", stem: "audit", ending: "json", sign: "" };
pub const LIGHTHOUSE: [Kind; 2] = [
    Kind { noun: "report", stem: "lighthouse", ending: "html", sign: "" },
    Kind { noun: "report", stem: "lighthouse", ending: "json", sign: "" },
];

/// Takes the pieces of a trace or of a heap snapshot as they come.
pub struct Sink {
    file: BufWriter<File>,
    path: TempPath,
    written: u64,
    failure: Option<io::Error>,
    /// Each process that has held a frame of the tab, with that frame's address.
    pub processes: BTreeSet<(u64, String)>,
    /// The frames that have named themselves with `MARK`.
    pub marked: Vec<Value>,
    /// Set at the end of a trace: whether the browser's buffer ran over.
    pub has_lost_data: Option<bool>,
}

#[derive(Deserialize)]
struct Piece<'a> {
    #[serde(default)]
    chunk: String,
    #[serde(default, borrow)]
    value: Vec<&'a RawValue>,
}

impl Sink {
    pub fn hear(&mut self, heard: &Heard) {
        if &*heard.method == "Tracing.tracingComplete" {
            self.has_lost_data =
                Some(serde_json::from_str::<Value>(&heard.params).is_ok_and(|end| end["dataLossOccurred"] == true));
        }
        let Ok(Piece { chunk, value: events }) = serde_json::from_str(&heard.params) else { return };
        self.write(&chunk);
        for event in events.iter().map(|event| event.get()) {
            if event.contains(MARK) {
                self.take_mark(&serde_json::from_str(event).unwrap_or_default());
                continue;
            }
            if event.contains("InBrowser\"") {
                let data = serde_json::from_str::<Value>(event).unwrap_or_default()["args"]["data"].clone();
                let frames = data["frames"].items().iter().chain([&data]);
                self.processes.extend(
                    frames.filter_map(|frame| Some((frame["processId"].as_u64()?, frame["url"].text().into()))),
                );
            }
            self.write(&event.replace('\n', ""));
            self.write("\n");
        }
    }

    fn take_mark(&mut self, event: &Value) -> Option<()> {
        let mut frame: Value =
            serde_json::from_str(event["args"]["data"]["message"].text().strip_prefix(MARK)?).ok()?;
        frame.as_object_mut()?.insert("processId".into(), event["pid"].clone());
        self.processes.insert((event["pid"].as_u64()?, String::new()));
        self.marked.push(frame);
        Some(())
    }

    fn write(&mut self, text: &str) {
        self.written += text.len() as u64;
        if self.failure.is_none() {
            let written = if self.written > MOST_BYTES {
                Err(io::Error::other("it passed 2 GB"))
            } else {
                self.file.write_all(text.as_bytes())
            };
            self.failure = written.err();
        }
    }

    pub fn finish(mut self) -> Result<TempPath> {
        self.failure.map_or_else(|| self.file.flush(), Err).map_err(|error| Error::file(&self.path, error))?;
        Ok(self.path)
    }
}

/// While this lasts, recordings go to a file.
pub struct Sinking<'a>(&'a Probe);

impl Drop for Sinking<'_> {
    fn drop(&mut self) {
        *self.0.inspection.sink.lock() = None;
    }
}

impl Sinking<'_> {
    pub fn take(self) -> Result<Sink> {
        let sink = self.0.inspection.sink.lock().take();
        sink.ok_or_else(|| Error::internal("the recording went missing"))
    }
}

impl Probe {
    pub fn open_sink(&self) -> Result<Sinking<'_>> {
        let (file, path) = scratch(&self.agent)?;
        let sink = Sink {
            file,
            path,
            written: 0,
            failure: None,
            processes: BTreeSet::new(),
            marked: Vec::new(),
            has_lost_data: None,
        };
        *self.inspection.sink.lock() = Some(sink);
        Ok(Sinking(self))
    }
}

pub fn scratch(agent: &Agent) -> Result<(BufWriter<File>, TempPath)> {
    let path = agent.scratch_file()?;
    let file = File::create(&path).map_err(|error| Error::file(&path, error))?;
    Ok((BufWriter::with_capacity(BUFFER_BYTES, file), path))
}

/// Off the threads that serve other calls.
pub async fn heavy<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// Has `write` fill a file at `given`, or under a new name. Readers never see a part of it.
pub async fn save(
    agent: &Arc<Agent>,
    given: Option<&Path>,
    kind: &Kind,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Result<PathBuf> {
    let stamp = date(now()).replace(['-', ':', 'Z'], "").replace(['T', '.'], "-");
    let path = agent.reserve_file(given, &format!("{}-{stamp}.{}", kind.stem, kind.ending))?;
    heavy(move || {
        let fill = || {
            let mut file =
                BufWriter::with_capacity(BUFFER_BYTES, NamedTempFile::new_in(path.parent().unwrap_or(&path))?);
            write(&mut file)?;
            file.into_inner()?.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        fill().map_err(|error| Error::file(&path, error)).map(|()| path)
    })
    .await
}

pub fn each_line(path: &Path, mut take: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
    let (mut file, mut line) = (BufReader::with_capacity(BUFFER_BYTES, File::open(path)?), String::new());
    while file.read_line(&mut line)? > 0 {
        take(&line)?;
        line.clear();
    }
    Ok(())
}

pub fn unreadable(path: &Path, kind: &Kind, cause: impl std::fmt::Display) -> Error {
    let what = format!("{} is no {}: {}", path.display(), kind.noun, quote(&cause.to_string(), 200));
    Error::new(Code::Unreadable, what, "give a file that this tool or Chrome's DevTools has saved")
}

impl Call {
    /// Those saved for the agent and those in the artifacts folder, oldest first, each with its size.
    fn saved(&self, kind: &Kind) -> Vec<(PathBuf, u64)> {
        let in_folder =
            std::fs::read_dir(&self.agent.home().artifacts).into_iter().flatten().flatten().map(|entry| entry.path());
        let paths: BTreeSet<_> = self.agent.saved_files().borrow().iter().cloned().chain(in_folder).collect();
        let has_sign = |path: &Path| {
            let mut start = Vec::new();
            File::open(path).and_then(|file| file.take(100).read_to_end(&mut start)).is_ok()
                && String::from_utf8_lossy(&start).contains(kind.sign)
        };
        let named = paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == kind.ending));
        let readable = named.filter_map(|path| self.agent.surroundings().folders.readable(path).ok());
        let mut found: Vec<_> =
            readable.filter(|(path, _)| has_sign(path)).collect::<BTreeSet<_>>().into_iter().collect();
        found.sort_by_cached_key(|(path, _)| path.metadata().and_then(|facts| facts.modified()).ok());
        found
    }

    pub(crate) fn list_files(&self, kind: &Kind) -> String {
        let lines = self
            .saved(kind)
            .into_iter()
            .rev()
            .map(|(path, bytes)| format!("{} {}", path.display(), size(bytes as f64)));
        listing(kind.noun, lines.collect(), "they are older")
    }

    /// `given`, or else the agent's own newest but `skipped`.
    pub(crate) fn file(&self, given: &Option<PathBuf>, kind: &Kind, skipped: Option<&Path>) -> Result<PathBuf> {
        if let Some(given) = given {
            return self.agent.surroundings().folders.readable(given).map(|(path, _)| path);
        }
        let own = self.agent.saved_files().borrow().clone();
        let newest = self
            .saved(kind)
            .into_iter()
            .map(|(path, _)| path)
            .rfind(|path| own.contains(path) && Some(&**path) != skipped);
        let other = if skipped.is_some() { "other " } else { "" };
        newest.ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("you have saved no {other}{}", kind.noun),
                "record one, or give its path",
            )
        })
    }
}
