//! Reading a trace one event at a time, so that its size costs no memory.

use crate::samples::{Node, Samples};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use std::{
    borrow::Cow,
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

const CHUNK_BYTES: usize = 1 << 20;
const LONGEST_EVENT: usize = 256 << 20;

/// Times are in microseconds.
#[derive(Deserialize)]
pub struct Event<'a> {
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub cat: Cow<'a, str>,
    #[serde(borrow, default)]
    pub ph: Cow<'a, str>,
    #[serde(default)]
    pub ts: f64,
    #[serde(default)]
    pub dur: f64,
    #[serde(default)]
    pub pid: i64,
    #[serde(default)]
    pub tid: i64,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    id2: Option<&'a RawValue>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

impl Event<'_> {
    pub fn args_text(&self) -> &str {
        self.args.map_or("{}", RawValue::get)
    }

    pub fn args(&self) -> Value {
        serde_json::from_str(self.args_text()).unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        self.id.or(self.id2).map_or("", RawValue::get)
    }
}

/// Takes an array of events, or an object with one as `traceEvents`, also if that is zipped.
pub fn each_event(path: &Path, mut take: impl FnMut(&Event)) -> io::Result<()> {
    let file = File::open(path)?;
    let mut source: Box<dyn Read> = if path.extension().is_some_and(|ending| ending == "gz") {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut buffer = Vec::new();
    // An event that does not fit doubles the room, so that parsing it again and again stays linear.
    let mut refill = |buffer: &mut Vec<u8>, used: usize| {
        buffer.drain(..used);
        let wanted = buffer.len().max(CHUNK_BYTES);
        let is_bounded = buffer.len() < LONGEST_EVENT;
        let read = if is_bounded { source.by_ref().take(wanted as u64).read_to_end(buffer)? } else { 0 };
        if read == 0 { Err(io::Error::other("its list of events is missing or cut off")) } else { Ok(()) }
    };
    let mut at = loop {
        refill(&mut buffer, 0)?;
        let key = if buffer.trim_ascii_start().starts_with(b"[") {
            Some(0)
        } else {
            memchr::memmem::find(&buffer, b"\"traceEvents\"")
        };
        if let Some(start) = key.and_then(|key| Some(key + memchr::memchr(b'[', &buffer[key..])?)) {
            break start + 1;
        }
    };
    loop {
        // Checking a chunk once spares the parser checking each text in it.
        let rest = &buffer[at..];
        let text = match str::from_utf8(rest) {
            Err(error) if error.error_len().is_none() => str::from_utf8(&rest[..error.valid_up_to()]),
            text => text,
        };
        let mut text = text.map_err(io::Error::other)?;
        let length = text.len();
        loop {
            text = text.trim_start_matches([',', ' ', '\n', '\r', '\t']);
            if text.starts_with(']') {
                return Ok(());
            }
            let mut events = serde_json::Deserializer::from_str(text).into_iter();
            match events.next() {
                Some(Ok(event)) => take(&event),
                // A number that is cut off reads as a wrong one.
                Some(Err(error)) if !error.is_eof() && !text.ends_with(['-', '+', '.', 'e', 'E']) => {
                    return Err(error.into());
                }
                _ => break,
            }
            text = &text[events.byte_offset()..];
        }
        let used = at + length - text.len();
        refill(&mut buffer, used)?;
        at = 0;
    }
}

/// The CPU profiles in a trace, which come in pieces.
#[derive(Default)]
pub struct Profiles(HashMap<(i64, String), (i64, Samples)>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Piece {
    data: Option<Box<Piece>>,
    cpu_profile: Option<Box<Piece>>,
    nodes: Vec<Node>,
    samples: Vec<u32>,
    time_deltas: Vec<f64>,
}

impl Profiles {
    pub fn take_in(&mut self, event: &Event) {
        if !matches!(&*event.name, "Profile" | "ProfileChunk") {
            return;
        }
        let (thread, samples) = self.0.entry((event.pid, event.id().into())).or_default();
        if event.name == "Profile" {
            (*thread, samples.start_time) = (event.tid, event.ts);
        } else if let Some(data) = serde_json::from_str::<Piece>(event.args_text()).ok().and_then(|piece| piece.data) {
            let profile = data.cpu_profile.unwrap_or_default();
            samples.nodes.extend(profile.nodes);
            samples.samples.extend(profile.samples);
            samples.time_deltas.extend(data.time_deltas);
        }
    }

    /// That of a thread.
    pub fn take(self, thread: (i64, i64)) -> Option<Samples> {
        let own = self.0.into_iter().filter(|((process, _), (own, _))| (*process, *own) == thread);
        let mut samples = own.map(|(_, (_, samples))| samples).max_by_key(|samples| samples.samples.len())?;
        samples.link();
        Some(samples)
    }
}
