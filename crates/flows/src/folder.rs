//! The `flows` folder: one TOML file for each flow. Changes keep the user's comments on what stays.

use crate::{
    Flow,
    flow::{FORMAT, within},
    step::flaw,
};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use std::{
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
};
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    store,
    text::quote,
    written::{line_at, read_text, remedy},
};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TomlError, ser::ValueSerializer};

const LONGEST_NAME: usize = 40;
const MOST_FLOWS: usize = 1000;
const MOST_COPIES: usize = 20;
const MOST_BYTES: usize = 1 << 20;

/// Two changes at once must not each write the file without the other's.
static WRITING: Mutex<()> = Mutex::new(());

pub struct Folder(PathBuf);

impl Folder {
    pub fn of(home: &Home) -> Self {
        Self(home.config.join("flows"))
    }

    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !name.split(['_', '-']).all(is_word) || name.len() > LONGEST_NAME {
            let next = format!("use up to {LONGEST_NAME} letters, digits and single _ or -");
            return Err(Error::bad_argument(format!("{} is no fit name for a flow", quote(name, 60)), next));
        }
        Ok(self.0.join(format!("{name}.toml")))
    }

    pub fn names(&self) -> Vec<String> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let name = |file: std::fs::DirEntry| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned());
        let mut names: Vec<_> = files.filter_map(name).filter(|name| !name.starts_with('.')).collect();
        names.sort();
        names
    }

    pub fn load(&self, name: &str) -> Result<Flow> {
        Self::load_file(&self.file(name)?)
    }

    pub fn load_file(file: &Path) -> Result<Flow> {
        open(file).map(|(_, flow)| flow)
    }

    /// `prepare` runs once nothing stands in the way, and may complete the flow.
    pub(crate) fn create(&self, name: &str, replace: bool, prepare: impl FnOnce() -> Result<Flow>) -> Result<Flow> {
        let (file, _only_writer) = (self.file(name)?, WRITING.lock());
        if file.exists() && !replace {
            return Err(Error::bad_argument(format!("there is a flow {name}"), "give another name, or replace"));
        }
        if !file.exists() && self.names().len() >= MOST_FLOWS {
            return Err(Error::new(Code::TooLarge, format!("there are {MOST_FLOWS} flows"), "delete some"));
        }
        let flow = prepare()?;
        let mut document = DocumentMut::new();
        document["format"] = toml_edit::value(i64::from(FORMAT));
        write(&file, document, &Flow::default(), &flow).map(|()| flow)
    }

    pub(crate) fn change(&self, name: &str, change: impl FnOnce(&mut Flow) -> Result<()>) -> Result<Flow> {
        let (file, _only_writer) = (self.file(name)?, WRITING.lock());
        let (document, old) = open(&file)?;
        let mut new = old.clone();
        change(&mut new)?;
        let new = new.checked()?;
        write(&file, document, &old, &new).map(|()| new)
    }

    /// Gives the place of the copy that stays.
    pub fn remove(&self, name: &str) -> Result<PathBuf> {
        let (file, _only_writer) = (self.file(name)?, WRITING.lock());
        keep_copy(&file, |copy| std::fs::rename(&file, copy).map_err(|cause| unreachable(&file, cause)))
    }
}

/// Has `write` make the next of the numbered copies of a changed or deleted flow, and drops the oldest.
fn keep_copy(file: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let copy = |number: u64| file.with_extension(format!("toml.{number}.old"));
    let opening = format!("{}.", file.file_name().unwrap_or_default().to_string_lossy()).to_lowercase();
    // Names that differ in case may be one file.
    let number_of = |other: std::fs::DirEntry| {
        other.file_name().to_str()?.to_lowercase().strip_prefix(&opening)?.strip_suffix(".old")?.parse::<u32>().ok()
    };
    let others = std::fs::read_dir(file.parent().unwrap_or(file)).map_err(|cause| unreachable(file, cause))?;
    let mut numbers: Vec<_> = others.flatten().filter_map(number_of).map(u64::from).collect();
    numbers.sort_unstable();
    let newest = copy(numbers.last().map_or(1, |last| last + 1));
    write(&newest)?;
    numbers.retain(|number| copy(*number).exists());
    numbers.iter().rev().skip(MOST_COPIES - 1).for_each(|number| drop(std::fs::remove_file(copy(*number))));
    Ok(newest)
}

fn unreachable(file: &Path, cause: std::io::Error) -> Error {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    match cause.kind() {
        ErrorKind::NotFound => Error::new(Code::NotFound, format!("there is no flow {name}"), "list the flows"),
        _ => Error::file(file, cause),
    }
}

fn open(file: &Path) -> Result<(DocumentMut, Flow)> {
    let text = read_text(File::open(file).map_err(|cause| unreachable(file, cause))?, file)?;
    let document: DocumentMut = text.parse().map_err(|cause: TomlError| {
        let (number, line) = line_at(&text, cause.span());
        let what = format!("{}, line {number}: {}", file.display(), cause.message().replace('\n', ", "));
        Error::bad_argument(what, remedy(line))
    })?;
    let value = toml_edit::de::from_document::<Value>(document.clone()).map_err(|cause| flaw(cause.message()));
    Ok((document, value.and_then(Flow::from_value).map_err(|error| within(file.display(), error))?))
}

fn table_of(content: &impl Serialize) -> Result<Table> {
    let value = serde_json::json!(content);
    let mut table = Table::new();
    for (key, value) in value.as_object().into_iter().flatten() {
        table[key] = Item::Value(toml_of(value)?);
    }
    for field in table.get_mut("fields").and_then(Item::as_array_mut).filter(|fields| fields.len() > 1).into_iter() {
        field.iter_mut().for_each(|field| field.decor_mut().set_prefix("\n  "));
        field.set_trailing_comma(true);
        field.set_trailing("\n");
    }
    Ok(table)
}

fn toml_of(value: &Value) -> Result<toml_edit::Value> {
    value.serialize(ValueSerializer::new()).map_err(|cause| flaw(format!("a value cannot be saved: {cause}")))
}

/// Tables are written in the order of their positions, which must follow the steps'.
fn renumber(table: &mut Table, next: &mut isize) {
    table.set_position(Some(*next));
    *next += 1;
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => renumber(inner, next),
            Item::ArrayOfTables(all) => all.iter_mut().for_each(|inner| renumber(inner, next)),
            _ => {}
        }
    }
}

fn write(file: &Path, mut document: DocumentMut, old: &Flow, new: &Flow) -> Result<()> {
    if new.description != old.description {
        document["description"] = toml_edit::value(&new.description);
    }
    let mut params = document.remove("params").and_then(|params| params.into_table().ok()).unwrap_or_default();
    params.retain(|name, _| new.params.contains_key(name));
    for (name, param) in new.params.iter().filter(|(name, param)| old.params.get(*name) != Some(param)) {
        params[name] = Item::Value(toml_of(&serde_json::json!(param))?);
    }
    let written = document.remove("steps").and_then(|steps| steps.into_array_of_tables().ok()).unwrap_or_default();
    let mut written: Vec<_> = old.steps.iter().zip(written).enumerate().collect();
    let mut steps = ArrayOfTables::new();
    for (index, step) in new.steps.iter().enumerate() {
        let same = written.extract_if(.., |(_, (known, _))| *known == step).next();
        let mut table = same.map_or_else(|| table_of(step), |(_, (_, table))| Ok(table))?;
        let former = written.iter().find(|(at, (known, _))| *at == index && !new.steps.contains(known));
        if let Some((_, (_, former))) = former.filter(|_| old.steps.len() == new.steps.len()) {
            *table.decor_mut() = former.decor().clone();
        }
        steps.push(table);
    }
    document.extend((!params.is_empty()).then_some(("params", Item::Table(params))));
    document["steps"] = Item::ArrayOfTables(steps);
    renumber(document.as_table_mut(), &mut 0);
    let text = document.to_string();
    if text.len() > MOST_BYTES {
        return Err(Error::new(Code::TooLarge, "the flow would have over 1 MiB", "split it"));
    }
    if let Ok(before) = std::fs::read(file)
        && before != text.as_bytes()
    {
        keep_copy(file, |copy| store::replace(copy, &before))?;
    }
    // A file that is a link, as into a project, stays one.
    store::replace(&file.canonicalize().unwrap_or_else(|_| file.into()), text.as_bytes())
}
