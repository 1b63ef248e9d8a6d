//! Reading a `.heapsnapshot` file as it streams by.

use super::{Heap, KIND_SHIFT};
use crate::{fields::Lenient, veil::Veil};
use serde_json::Value;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};
use tabwire_base::text::repair_surrogates;

const BUFFER_BYTES: usize = 256 << 10;
const HEADER_BYTES: u64 = 1 << 20;
/// Only names are needed, and of those only the start.
const KEPT_BYTES: usize = 100;

fn damaged(what: &str) -> io::Error {
    io::Error::other(what.to_owned())
}

/// Skips to the list with that name. Lists of other things have no text in them.
fn find_list(source: &mut impl BufRead, name: &str) -> io::Result<()> {
    let mut word = Vec::new();
    while source.skip_until(b'"')? > 0 {
        word.clear();
        source.by_ref().take(HEADER_BYTES).read_until(b'"', &mut word)?;
        if word.strip_suffix(b"\"") == Some(name.as_bytes()) {
            return source.skip_until(b'[').map(drop);
        }
    }
    Err(damaged(&format!("it has no {name}")))
}

/// Gives `take` each record of `width` whole numbers, up to the end of the list.
fn each_record(source: &mut impl BufRead, width: usize, mut take: impl FnMut(&[u64])) -> io::Result<()> {
    let (mut record, mut filled, mut number, mut has_digits) = (vec![0; width], 0, 0_u64, false);
    loop {
        let chunk = source.fill_buf()?;
        let end = memchr::memchr(b']', chunk).map(|end| end + 1);
        let length =
            Some(end.unwrap_or(chunk.len())).filter(|length| *length > 0).ok_or_else(|| damaged("it is cut off"))?;
        for byte in &chunk[..length] {
            if byte.is_ascii_digit() {
                (number, has_digits) = (number.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')), true);
            } else if has_digits {
                record[filled] = number;
                (number, has_digits, filled) = (0, false, filled + 1);
                if filled == width {
                    take(&record);
                    filled = 0;
                }
            }
        }
        source.consume(length);
        if end.is_some() {
            return Ok(());
        }
    }
}

/// Reads a JSON string whose opening quote has been read. `literal` gets it with both quotes.
fn read_literal(source: &mut impl BufRead, literal: &mut Vec<u8>) -> io::Result<()> {
    literal.clear();
    literal.push(b'"');
    loop {
        if source.read_until(b'"', literal)? == 0 {
            return Err(damaged("it is cut off"));
        }
        if literal.iter().rev().skip(1).take_while(|byte| **byte == b'\\').count() % 2 == 0 {
            return Ok(());
        }
    }
}

/// Copies a snapshot, with each of its strings veiled.
pub fn copy_veiled(path: &Path, veil: &Veil, copy: &mut dyn Write) -> io::Result<()> {
    let (mut source, mut literal) = (BufReader::with_capacity(BUFFER_BYTES, File::open(path)?), Vec::new());
    while let chunk @ [_, ..] = source.fill_buf()? {
        let quote = memchr::memchr(b'"', chunk);
        let length = quote.unwrap_or(chunk.len());
        copy.write_all(&chunk[..length])?;
        source.consume(length + usize::from(quote.is_some()));
        if quote.is_some() {
            read_literal(&mut source, &mut literal)?;
            repair_surrogates(&mut literal);
            copy.write_all(veil.json_line(&String::from_utf8_lossy(&literal)).as_bytes())?;
        }
    }
    Ok(())
}

/// The places of those fields in a record, and its width.
fn places<const N: usize>(fields: &Value, names: [&str; N]) -> io::Result<([usize; N], usize)> {
    let places = names.map(|name| fields.items().iter().position(|field| field == name));
    let is_whole = places.iter().all(Option::is_some);
    is_whole
        .then(|| (places.map(Option::unwrap_or_default), fields.items().len()))
        .ok_or_else(|| damaged("its header lacks a field"))
}

impl Heap {
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let mut source = BufReader::with_capacity(BUFFER_BYTES, file);
        source.by_ref().take(HEADER_BYTES).skip_until(b':')?;
        let header = serde_json::Deserializer::from_reader(source.by_ref().take(HEADER_BYTES))
            .into_iter::<Value>()
            .next()
            .transpose()?
            .unwrap_or_default();
        let meta = &header["meta"];
        let words = |list: &Value| list[0].items().iter().map(|word| word.text().to_owned()).collect();
        let mut heap = Self {
            node_kinds: words(&meta["node_types"]),
            edge_kinds: words(&meta["edge_types"]),
            first_edges: vec![0],
            ..Self::default()
        };
        // A damaged header must not ask for more room than its file could fill.
        let [nodes, edges] =
            ["node_count", "edge_count"].map(|name| (header[name].number() as u64).min(length / 6) as usize);
        [&mut heap.names, &mut heap.ids, &mut heap.sizes, &mut heap.first_edges]
            .into_iter()
            .for_each(|column| column.reserve_exact(nodes));
        [&mut heap.targets, &mut heap.labels].into_iter().for_each(|column| column.reserve_exact(edges));

        let ([kind, name, id, size, count], width) =
            places(&meta["node_fields"], ["type", "name", "id", "self_size", "edge_count"])?;
        let attachment = places(&meta["node_fields"], ["detachedness"]).ok().map(|([at], _)| at);
        let (mut is_attached, mut edge_total) = (Vec::with_capacity(nodes), 0_u64);
        find_list(&mut source, "nodes")?;
        each_record(&mut source, width, |node| {
            edge_total = edge_total.saturating_add(node[count]);
            heap.kinds.push(node[kind] as u8);
            heap.names.push(node[name] as u32);
            heap.ids.push(node[id] as u32);
            heap.sizes.push(u32::try_from(node[size]).unwrap_or(u32::MAX));
            heap.first_edges.push(edge_total as u32);
            is_attached.push(attachment.is_some_and(|at| node[at] == 1));
            heap.is_detached.push(attachment.is_some_and(|at| node[at] == 2));
        })?;

        let ([kind, name, target], edge_width) = places(&meta["edge_fields"], ["type", "name_or_index", "to_node"])?;
        find_list(&mut source, "edges")?;
        each_record(&mut source, edge_width, |edge| {
            heap.labels.push((edge[kind] as u32) << KIND_SHIFT | (edge[name] as u32 & ((1 << KIND_SHIFT) - 1)));
            heap.targets.push(edge[target] as u32 / width as u32);
        })?;
        if heap.kinds.is_empty()
            || edge_total != heap.targets.len() as u64
            || heap.targets.iter().any(|target| *target as usize >= heap.kinds.len())
        {
            return Err(damaged("its edges do not fit its nodes"));
        }
        find_list(&mut source, "strings")?;
        heap.read_strings(&mut source)?;
        heap.spread_detachment(&is_attached);
        Ok(heap)
    }

    fn read_strings(&mut self, source: &mut impl BufRead) -> io::Result<()> {
        let mut literal = Vec::new();
        loop {
            literal.clear();
            source.by_ref().take(HEADER_BYTES).read_until(b'"', &mut literal)?;
            if literal.contains(&b']') {
                return Ok(());
            }
            read_literal(source, &mut literal)?;
            let text = if literal.contains(&b'\\') {
                repair_surrogates(&mut literal);
                serde_json::from_slice::<String>(&literal).unwrap_or_default().into()
            } else {
                String::from_utf8_lossy(&literal[1..literal.len() - 1])
            };
            self.text += &text[..text.floor_char_boundary(KEPT_BYTES)];
            self.text_ends.push(u32::try_from(self.text.len()).map_err(|_| damaged("it has too many strings"))?);
        }
    }
}
