//! Working out what must happen to one file, and doing it.

use crate::{
    clients::Client,
    desktop::Desktop,
    disk,
    entry::ClientFile,
    launcher,
    ledger::{self, Record},
    manifest::Manifest,
    registry,
    target::{Kind, Target},
};
use std::path::PathBuf;
use tabwire_base::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Register,
    Undo,
}

/// A file's text before and after. None stands for no file.
pub struct Change {
    before: Option<String>,
    after: Option<String>,
    /// Set once the change is made, if there was a file.
    pub backup: Option<PathBuf>,
}

impl Change {
    /// What is to be done, and the same once it is done.
    pub fn verbs(&self) -> (&'static str, &'static str) {
        match (&self.before, &self.after) {
            (None, _) => ("create", "created"),
            (_, None) => ("remove", "removed"),
            _ => ("edit", "edited"),
        }
    }
}

impl Desktop {
    /// Writes nothing. None if the target is as it should be.
    pub fn plan(&self, target: &Target, direction: Direction) -> Result<Option<Change>> {
        let before = disk::read(&target.path)?;
        let after = match (direction, &before) {
            (Direction::Register, _) => Some(self.registered(target, before.as_deref().unwrap_or_default())?),
            (Direction::Undo, Some(text)) => self.unregistered(target, text)?,
            (Direction::Undo, None) => None,
        };
        if before == after && (direction == Direction::Undo || self.is_hooked_up(target)) {
            return Ok(None);
        }
        disk::ensure_writable(&target.path)?;
        Ok(Some(Change { before, after, backup: None }))
    }

    /// Plans afresh, since a running client may have saved its file while the user read the plan.
    pub fn apply(&mut self, target: &Target, direction: Direction) -> Result<Option<Change>> {
        let mut change = self.plan(target, direction)?;
        match (direction, &mut change) {
            (Direction::Register, Some(change)) => self.register(target, change)?,
            (Direction::Register, None) => {}
            (Direction::Undo, change) => self.undo(target, change.as_mut())?,
        }
        Ok(change)
    }

    fn registered(&self, target: &Target, text: &str) -> Result<String> {
        match target.kind {
            Kind::Client => client_file(target, text)?.with_entry(&self.server),
            Kind::Launcher => Ok(launcher::script(&self.server.program, self.server.root.as_deref())),
            _ => Manifest::naming(launcher::path(&self.home), target.family()).text(),
        }
    }

    fn unregistered(&self, target: &Target, text: &str) -> Result<Option<String>> {
        let record = self.ledger.record(&target.path);
        let backup = record.and_then(|record| record.original.as_deref());
        let original = backup.map(disk::read).transpose()?.flatten();
        // Where the user has deleted the backup, the file is not one that setup created.
        let knows_original = record.is_some() && backup.is_some() == original.is_some();
        if knows_original && record.is_some_and(|record| record.is_untouched(text)) {
            return Ok(original);
        }
        if target.kind != Kind::Client {
            return Ok(if self.is_ours(target, text) { original } else { Some(text.into()) });
        }
        let file = client_file(target, text)?;
        if record.is_none() && !self.is_ours(target, text) {
            return Ok(Some(text.into()));
        }
        let rest = file.without_entry(&client_file(target, original.as_deref().unwrap_or_default())?)?;
        let is_leftover = knows_original && original.is_none() && rest.chars().all(|c| "{} \t\r\n".contains(c));
        Ok((!is_leftover).then_some(rest))
    }

    /// Whether the file leads to this home, and was not written for another.
    fn is_ours(&self, target: &Target, text: &str) -> bool {
        match target.kind {
            Kind::Client => client_file(target, text).is_ok_and(|file| file.server().as_ref() == Some(&self.server)),
            Kind::Launcher => true,
            _ => Manifest::parse(text).is_some_and(|manifest| manifest.path == launcher::path(&self.home)),
        }
    }

    /// Whether a file with the right text also has what it needs besides.
    fn is_hooked_up(&self, target: &Target) -> bool {
        match target.kind {
            Kind::Client => true,
            Kind::Launcher => disk::is_executable(&target.path),
            Kind::Browser { .. } | Kind::Firefox { .. } => registry::points_to(target),
            Kind::UserDataDir(_) => self.ledger.record(&target.path).is_some(),
        }
    }

    fn register(&mut self, target: &Target, change: &mut Change) -> Result<()> {
        self.back_up(target, change)?;
        let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        let written = Some(ledger::digest(after));
        let has_entry =
            || target.kind == Kind::Client && client_file(target, before).is_ok_and(|file| file.has_entry());
        let record = match self.ledger.record(&target.path).cloned() {
            Some(earlier) if earlier.is_untouched(before) => Record { written, ..earlier },
            Some(earlier) if has_entry() => Record { written: None, ..earlier },
            _ => Record { target: target.clone(), original: change.backup.clone(), written },
        };
        self.ledger.remember(&self.home, record)?;
        disk::write(&target.path, after)?;
        if target.kind == Kind::Launcher {
            disk::make_executable(&target.path)?;
        }
        registry::add(target)
    }

    fn undo(&mut self, target: &Target, change: Option<&mut Change>) -> Result<()> {
        registry::remove(target)?;
        if let Some(change) = change {
            self.back_up(target, change)?;
            match &change.after {
                Some(text) => disk::write(&target.path, text)?,
                None => disk::remove(&target.path)?,
            }
        }
        match self.ledger.record(&target.path) {
            Some(_) => self.ledger.forget(&self.home, &target.path),
            None => Ok(()),
        }
    }

    /// This home's own launcher and manifests hold nothing to keep.
    fn back_up(&self, target: &Target, change: &mut Change) -> Result<()> {
        let is_theirs = |text: &&str| target.kind == Kind::Client || !self.is_ours(target, text);
        let text = change.before.as_deref().filter(is_theirs);
        change.backup = text.map(|text| ledger::back_up(&self.home, target, text)).transpose()?;
        Ok(())
    }
}

pub fn client_file<'a>(target: &'a Target, text: &'a str) -> Result<ClientFile<'a>> {
    ClientFile::parse(Client::named(&target.name)?, &target.path, text)
}
