//! What one page has registered, found by its number or its name.

use super::entry::{Entry, Kind};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

#[derive(Default)]
pub struct Entries {
    by_id: BTreeMap<u64, Arc<Entry>>,
    /// For each kind.
    by_name: [HashMap<Arc<str>, Arc<Entry>>; 3],
    bytes: usize,
}

impl Entries {
    /// How many there are, and their bytes.
    pub fn load(&self) -> (usize, usize) {
        (self.by_id.len(), self.bytes)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.by_id.values()
    }

    pub fn of_kind(&self, kind: Kind) -> Vec<Arc<Entry>> {
        self.all().filter(|entry| entry.kind() == kind).take(self.by_name[kind as usize].len()).cloned().collect()
    }

    pub fn get(&self, id: u64) -> Option<Arc<Entry>> {
        self.by_id.get(&id).cloned()
    }

    pub fn named(&self, kind: Kind, name: &str) -> Option<Arc<Entry>> {
        self.by_name[kind as usize].get(name).cloned()
    }

    /// False if its number or its name is taken.
    pub fn insert(&mut self, entry: Arc<Entry>) -> bool {
        let named = &mut self.by_name[entry.kind() as usize];
        if self.by_id.contains_key(&entry.id) || named.contains_key(&entry.name) {
            return false;
        }
        self.bytes += entry.bytes;
        named.insert(entry.name.clone(), entry.clone());
        self.by_id.insert(entry.id, entry);
        true
    }

    /// False if there was none.
    pub fn remove(&mut self, id: u64) -> bool {
        let Some(entry) = self.by_id.remove(&id) else { return false };
        self.by_name[entry.kind() as usize].remove(&entry.name);
        self.bytes -= entry.bytes;
        true
    }
}
