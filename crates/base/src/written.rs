//! Reading text that a person has written, however their editor or shell saved it.

use crate::{Code, Error, Result};
use std::{
    fs::File,
    io::{ErrorKind, Read},
    ops::Range,
    path::Path,
};

const MOST_BYTES: u64 = 1 << 20;

/// Text in UTF-8, or in what its byte order mark says, with each line ended by LF.
pub fn read_text(source: impl Read, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::file(name, cause))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Error::new(Code::TooLarge, format!("{} has over 1 MiB", name.display()), "split it"));
    }
    decode(&bytes, name).map(|text| text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn read_file(path: &Path) -> Result<String> {
    read_text(File::open(path).map_err(|cause| Error::file(path, cause))?, path)
}

/// Unset if there is no such file.
pub fn read_if_there(path: &Path) -> Result<Option<String>> {
    match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        file => read_text(file.map_err(|cause| Error::file(path, cause))?, path).map(Some),
    }
}

pub(crate) fn decode(bytes: &[u8], name: &Path) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 without its mark is valid UTF-8 with a NUL beside each letter.
    match text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok(text.into_owned()),
        Some(at) => {
            let what = format!("{} is not UTF-8, at line {}", name.display(), line_at(&text, Some(at..at)).0);
            Err(Error::new(Code::Unreadable, what, "save it as UTF-8"))
        }
    }
}

/// The number and the text of the line in which a parser's `span` starts.
pub fn line_at(text: &str, span: Option<Range<usize>>) -> (usize, &str) {
    let before = text.bytes().take(span.unwrap_or_default().start).filter(|byte| *byte == b'\n').count();
    (before + 1, text.lines().nth(before).unwrap_or_default())
}

/// What to do about text that does not parse at `line`.
pub fn remedy(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "replace its curly quotes with straight ones"
    } else if line.contains('\u{a0}') {
        "replace its non-breaking spaces with plain ones"
    } else if line.contains(":\\") && line.contains('"') {
        "write each backslash of a path twice"
    } else {
        "correct it"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, String> {
        read_text(bytes, Path::new("a")).map_err(|error| error.what)
    }

    #[test]
    fn each_saving_gives_the_same_text() {
        let (text, marked) = ("é\n😀\u{fffd}\n", "\u{feff}é\r\n😀\u{fffd}\r");
        let wide = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in [text.as_bytes(), marked.as_bytes(), &wide(u16::to_le_bytes), &wide(u16::to_be_bytes)] {
            assert_eq!(read(bytes).as_deref(), Ok(text));
        }
    }

    #[test]
    fn another_encoding_is_refused_by_its_line() {
        assert_eq!(read(b"a\r\ncaf\xe9").unwrap_err(), "a is not UTF-8, at line 2");
        assert_eq!(read(b"a\0b\0").unwrap_err(), "a is not UTF-8, at line 1");
    }
}
