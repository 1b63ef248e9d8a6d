//! The `tools` folder: one TOML file for each group. Changes keep the user's comments and order.

use super::{
    plan::Plan,
    spec::{Group, Place, flaw, full_name, typed},
};
use crate::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    time::SystemTime,
};
use tabwire_base::{
    Code, Error, Result,
    home::Home,
    store::{self, Version},
    text::quote,
    written::{line_at, read_file, read_text, remedy},
};
use toml_edit::{DocumentMut, Item, Table, TableLike};

const MOST_TOOLS: usize = 1000;
const EXPORT_FORMAT: u32 = 1;

/// Tells one state of the folder from another, without reading its files.
pub type Stamp = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub struct Folder(pub PathBuf);

/// A tool that is sound.
pub struct Found {
    pub name: String,
    pub group: String,
    pub is_enabled: bool,
    pub(super) plan: Plan,
    pub(super) schema: Schema,
}

#[derive(Default)]
pub struct Survey {
    pub tools: Vec<Found>,
    pub problems: Vec<Error>,
}

/// Templates only. No secret is ever part of one.
#[derive(Serialize, Deserialize)]
pub struct Export {
    format: u32,
    pub groups: BTreeMap<String, Group>,
}

impl Found {
    pub fn new(group: &str, site: &str, tool: &str, spec: Value) -> Result<Self> {
        let name = full_name(group, tool)?;
        let (plan, schema) = Plan::new(&Place::parse(site)?, typed(spec)?)?;
        Ok(Self { name, group: group.into(), is_enabled: plan.spec.enabled != Some(false), plan, schema })
    }

    pub fn description(&self) -> &str {
        &self.plan.spec.description
    }

    pub fn input_schema(&self) -> &Value {
        self.schema.shown()
    }

    /// Where it goes, and with which secrets.
    pub fn summary(&self) -> String {
        let Plan { method, origin, secrets, spec, .. } = &self.plan;
        let origin = if spec.url.starts_with('/') { origin.as_str().trim_end_matches('/') } else { "" };
        let mut line = format!("{method} {origin}{}", spec.url);
        let spellings: Vec<_> = secrets.iter().map(|secret| secret.spelling.clone()).collect();
        for (opening, list) in [("sends", &spellings), ("also to", &spec.hosts)] {
            if !list.is_empty() {
                line += &format!("; {opening} {}", list.join(", "));
            }
        }
        line.replace(char::is_control, " ")
    }
}

fn within(place: impl std::fmt::Display, error: Error) -> Error {
    Error { what: format!("{place}: {}", error.what), ..error }
}

fn not_found(name: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no tool or group {}", quote(name, 80)), "see `tabwire http list`")
}

impl Export {
    pub fn parse(text: &str) -> Result<Self> {
        let export: Self = serde_json::from_str(text).map_err(|cause| {
            let line = text.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
            Error::new(Code::Unreadable, format!("that is no export of tools: {cause}"), remedy(line))
        })?;
        let newer = || Error::new(Code::Unreadable, "the export has a newer format", "update tabwire");
        (export.format == EXPORT_FORMAT).then_some(export).ok_or_else(newer)
    }

    /// Keeps the tools and groups with these names, or all if there are none.
    pub fn select(mut self, names: &[String]) -> Result<Self> {
        let mut unmatched: Vec<_> = names.iter().collect();
        for (group, Group { tools, .. }) in &mut self.groups {
            tools.retain(|tool, _| {
                let is_meant = |name: &String| name == group || *name == format!("{group}_{tool}");
                unmatched.retain(|name| !is_meant(name));
                names.is_empty() || names.iter().any(is_meant)
            });
        }
        self.groups.retain(|_, group| !group.tools.is_empty());
        unmatched.first().map_or(Ok(self), |name| Err(not_found(name)))
    }
}

impl Folder {
    pub fn of(home: &Home) -> Self {
        Self(home.config.join("tools"))
    }

    pub fn exists(&self) -> bool {
        self.0.is_dir()
    }

    fn files(&self) -> Vec<PathBuf> {
        let is_group = |path: &PathBuf| {
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            !is_hidden && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) && path.is_file()
        };
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_group).collect();
        files.sort();
        files
    }

    pub fn groups(&self) -> Vec<String> {
        self.files().iter().map(|file| group_name(file)).collect()
    }

    /// A group's file as it is written. Empty if there is none.
    pub fn source(&self, group: &str) -> Result<String> {
        let known = self.files().into_iter().find(|file| group_name(file) == group);
        known.map_or(Ok(String::new()), |file| read_file(&file))
    }

    /// Writes a group's file anew, if all its tools are sound.
    pub fn rewrite(&self, name: &str, text: &str) -> Result<()> {
        full_name(name, "x")?;
        let file = self.file_of(name);
        let (document, group) = parse(&read_text(text.as_bytes(), &file)?, &file)?;
        Place::parse(&group.site)?;
        let taken = self.names_beside(name, |other| other != file);
        for (tool, spec) in group.tools {
            let found = Found::new(name, &group.site, &tool, spec).map_err(|error| within(quote(&tool, 60), error))?;
            if taken.contains(&found.name) {
                return Err(flaw(format!("another file has a tool {}", found.name), "rename one"));
            }
        }
        save(&file, &document)
    }

    pub fn file_of(&self, group: &str) -> PathBuf {
        let known = self.files().into_iter().find(|file| group_name(file) == group);
        known.unwrap_or_else(|| self.0.join(format!("{group}.toml")))
    }

    pub fn stamp(&self) -> Stamp {
        let stamp = |path: &Path| path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        self.files().into_iter().map(|path| (path.clone(), stamp(&path))).collect()
    }

    pub fn survey(&self) -> Survey {
        let (mut survey, mut taken) = (Survey::default(), HashSet::new());
        for file in self.files() {
            let group = match open(&file) {
                Ok((_, group)) => group,
                Err(error) => {
                    survey.problems.push(error);
                    continue;
                }
            };
            for (tool, spec) in group.tools {
                let found = Found::new(&group_name(&file), &group.site, &tool, spec).and_then(|found| {
                    if !taken.insert(found.name.clone()) {
                        return Err(flaw(format!("another file has a tool {}", found.name), "rename one"));
                    }
                    let too_many = || flaw(format!("there are over {MOST_TOOLS} tools"), "remove some");
                    (survey.tools.len() < MOST_TOOLS).then_some(found).ok_or_else(too_many)
                });
                match found {
                    Ok(found) => {
                        survey
                            .tools
                            .push(Found { is_enabled: found.is_enabled && group.enabled != Some(false), ..found });
                    }
                    Err(error) => {
                        survey.problems.push(within(format!("{}, {}", file.display(), quote(&tool, 60)), error))
                    }
                }
            }
        }
        survey
    }

    /// With no names it has every group, and so fails if any file does.
    pub fn export(&self, names: &[String]) -> Result<Export> {
        let is_meant =
            |file: &PathBuf| names.is_empty() || names.iter().any(|name| name.starts_with(&group_name(file)));
        let groups = self.files().into_iter().filter(is_meant).map(|file| Ok((group_name(&file), open(&file)?.1)));
        Export { format: EXPORT_FORMAT, groups: groups.collect::<Result<_>>()? }.select(names)
    }

    /// Checks that the tools can join the folder, and gives the file as it would then be.
    pub fn prepare(&self, name: &str, new: &Group, overwrite: bool) -> Result<(Vec<Found>, DocumentMut)> {
        let check = |(tool, spec): (&String, &Value)| {
            Found::new(name, &new.site, tool, spec.clone()).map_err(|error| within(quote(tool, 60), error))
        };
        let found: Vec<_> = new.tools.iter().map(check).collect::<Result<_>>()?;
        let file = self.file_of(name);
        let (mut document, old) = match file.exists() {
            true => open(&file).map(|(document, old)| (document, Some(old)))?,
            false => (DocumentMut::new(), None),
        };
        match &old {
            // The site says whose secrets its tools get, so it never changes under them.
            Some(old) if Place::parse(&old.site)?.url.origin() != Place::parse(&new.site)?.url.origin() => {
                let what =
                    format!("the group {name} is for {}, not for {}", quote(&old.site, 100), quote(&new.site, 100));
                return Err(Error::bad_argument(what, "use another group"));
            }
            Some(_) => {}
            None => {
                document["site"] = toml_edit::value(&new.site);
                new.enabled.into_iter().for_each(|is_on| document["enabled"] = toml_edit::value(is_on));
            }
        }
        let taken = self.names_beside(name, |other| !overwrite || other != file);
        for ((tool, spec), Found { name: full, .. }) in new.tools.iter().zip(&found) {
            if taken.contains(full) {
                let next = "choose another name; an import replaces with --overwrite";
                return Err(Error::bad_argument(format!("there is a tool {full} already"), next));
            }
            let written =
                toml_edit::ser::to_document(spec).map_err(|cause| flaw(format!("{full}: {cause}"), "remove it"))?;
            let mut table = written.as_table().clone();
            table.decor_mut().set_prefix("\n");
            tools_in(&mut document)?.insert(tool, Item::Table(table));
        }
        Ok((found, document))
    }

    pub fn write(&self, group: &str, document: &DocumentMut) -> Result<()> {
        save(&self.file_of(group), document)
    }

    /// The full names that a tool of `group` could clash with, in the files that count.
    fn names_beside(&self, group: &str, counts: impl Fn(&Path) -> bool) -> HashSet<String> {
        let mut names = HashSet::new();
        for file in self.files().into_iter().filter(|file| counts(file)) {
            let other = group_name(&file);
            if (other.starts_with(group) || group.starts_with(&other))
                && let Ok((_, content)) = open(&file)
            {
                names.extend(content.tools.keys().map(|tool| format!("{other}_{tool}")));
            }
        }
        names
    }

    /// The file of a tool, with its key, or else of a group.
    fn locate(&self, name: &str) -> Option<(PathBuf, Option<String>)> {
        let files = self.files();
        let as_tool = files.iter().find_map(|file| {
            let tool = name.strip_prefix(&group_name(file))?.strip_prefix('_')?;
            open(file).ok()?.1.tools.contains_key(tool).then(|| (file.clone(), Some(tool.into())))
        });
        as_tool.or_else(|| files.into_iter().find(|file| group_name(file) == name).map(|file| (file, None)))
    }

    pub fn switch(&self, name: &str, is_on: bool) -> Result<()> {
        let (file, tool) = self.locate(name).ok_or_else(|| not_found(name))?;
        let (mut document, group) = open(&file)?;
        if is_on && tool.is_some() && group.enabled == Some(false) {
            return Err(Error::bad_argument(format!("the group {} is off", group_name(&file)), "enable that first"));
        }
        let table: &mut dyn TableLike = match &tool {
            Some(tool) => tools_in(&mut document)?
                .get_mut(tool)
                .and_then(Item::as_table_like_mut)
                .ok_or_else(|| not_found(name))?,
            None => document.as_table_mut(),
        };
        drop(if is_on { table.remove("enabled") } else { table.insert("enabled", toml_edit::value(false)) });
        save(&file, &document)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let (file, tool) = self.locate(name).ok_or_else(|| not_found(name))?;
        let Some(tool) = tool else { return std::fs::remove_file(&file).map_err(|cause| Error::file(&file, cause)) };
        let mut document = open(&file)?.0;
        tools_in(&mut document)?.remove(&tool);
        save(&file, &document)
    }

    /// Gives the copy's full name.
    pub fn duplicate(&self, name: &str, copy: &str) -> Result<String> {
        let Some((file, Some(tool))) = self.locate(name) else { return Err(not_found(name)) };
        let (group, old) = (group_name(&file), open(&file)?.1);
        let copy = copy.strip_prefix(&format!("{group}_")).unwrap_or(copy);
        let tools = old.tools.get(&tool).map(|spec| (copy.into(), spec.clone())).into_iter().collect();
        save(&file, &self.prepare(&group, &Group { tools, ..old }, false)?.1)?;
        full_name(&group, copy)
    }
}

fn group_name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().replace(['-', '.', ' '], "_")
}

fn open(file: &Path) -> Result<(DocumentMut, Group)> {
    parse(&read_file(file)?, file)
}

fn parse(text: &str, file: &Path) -> Result<(DocumentMut, Group)> {
    // The parser's own text would quote the line, which may hold a secret.
    let document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let (number, line) = line_at(text, cause.span());
        flaw(format!("{}, line {number}: {}", file.display(), cause.message().replace('\n', ", ")), remedy(line))
    })?;
    let mut content = document.clone();
    if let Ok(version) = toml_edit::de::from_document::<Version>(document.clone()) {
        version.require_known(file)?;
        content.remove("format");
    }
    let value = toml_edit::de::from_document(content).map_err(|cause| flaw(cause.message(), "correct it"));
    Ok((document, value.and_then(typed).map_err(|error| within(file.display(), error))?))
}

fn tools_in(document: &mut DocumentMut) -> Result<&mut dyn TableLike> {
    let mut empty = Table::new();
    empty.set_implicit(true);
    let tools = document.entry("tools").or_insert(Item::Table(empty)).as_table_like_mut();
    tools.ok_or_else(|| flaw("tools is no table", "write each tool under [tools.NAME]"))
}

/// A file that is a link, as into a folder of dotfiles, stays one.
fn save(file: &Path, document: &DocumentMut) -> Result<()> {
    store::replace(&file.canonicalize().unwrap_or_else(|_| file.into()), document.to_string().as_bytes())
}
