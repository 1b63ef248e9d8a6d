//! What tasks have learnt about sites, for later ones. A page can mislead the model that writes a note, so a note is for
//! one site only, and by default unused until the user keeps it.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tabwire_base::{Code, Error, Result, home::Home, site::Site, store};

const MOST_OF_A_SITE: usize = 8;
const MOST: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    pub site: Site,
    pub text: String,
    /// False while it waits for the user.
    pub kept: bool,
}

/// The oldest comes first.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    notes: Vec<Note>,
}

pub struct Notes {
    path: PathBuf,
    known: Mutex<Option<Stored>>,
}

impl Notes {
    pub(crate) fn of(home: &Home) -> Self {
        Self { path: home.state.join("task-notes.json"), known: Mutex::default() }
    }

    fn with<T>(&self, visit: impl FnOnce(&mut Stored) -> Result<T>) -> Result<T> {
        let mut known = self.known.lock();
        let stored = known.take().map_or_else(|| store::load(&self.path), Ok)?;
        visit(known.insert(stored))
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Note>) -> Result<()>) -> Result<()> {
        self.with(|stored| store::change(&self.path, stored, |stored| change(&mut stored.notes)))
    }

    pub fn all(&self) -> Result<Vec<Note>> {
        self.with(|stored| Ok(stored.notes.clone()))
    }

    /// One that waits never displaces one that is kept.
    pub(crate) fn add(&self, note: Note) -> Result<()> {
        self.change(|notes| {
            if notes.iter().all(|known| known.site != note.site || known.text != note.text) {
                make_room(notes, MOST_OF_A_SITE, |known| known.kept == note.kept && known.site == note.site);
                make_room(notes, MOST, |known| known.kept == note.kept);
                notes.push(note);
            }
            Ok(())
        })
    }

    /// Keeps it, or deletes it.
    pub fn decide(&self, id: &str, keeps: bool) -> Result<()> {
        self.change(|notes| {
            let gone = || Error::new(Code::NotFound, "that note has gone", "look at the list again");
            let note = notes.extract_if(.., |note| note.id == id).next().ok_or_else(gone)?;
            if keeps {
                make_room(notes, MOST_OF_A_SITE, |known| known.kept && known.site == note.site);
                notes.push(Note { kept: true, ..note });
            }
            Ok(())
        })
    }
}

fn make_room(notes: &mut Vec<Note>, most: usize, is_rival: impl Fn(&Note) -> bool) {
    if notes.iter().filter(|note| is_rival(note)).count() >= most {
        notes.extract_if(.., |note| is_rival(note)).next();
    }
}
