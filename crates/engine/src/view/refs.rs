//! The refs of one tab. An element gets its number when an agent is first shown it.

use crate::ids::Ids;
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};
use tabwire_driver::{DocumentId, Element};

/// Past this many, the oldest refs go stale.
const MOST_REFS: usize = 200_000;

pub struct Refs {
    ids: Arc<Ids>,
    numbers: HashMap<DocumentId, HashMap<u32, u64>>,
    elements: BTreeMap<u64, Element>,
}

impl Refs {
    pub fn new(ids: Arc<Ids>) -> Self {
        Self { ids, numbers: HashMap::new(), elements: BTreeMap::new() }
    }

    pub fn known_number(&self, document: &DocumentId, id: u32) -> Option<u64> {
        self.numbers.get(document)?.get(&id).copied()
    }

    pub fn number(&mut self, document: &DocumentId, id: u32) -> u64 {
        if let Some(number) = self.known_number(document, id) {
            return number;
        }
        if self.elements.len() >= MOST_REFS
            && let Some((_, oldest)) = self.elements.pop_first()
        {
            self.numbers.get_mut(&oldest.document).and_then(|numbers| numbers.remove(&oldest.id));
        }
        let number = self.ids.next_ref();
        self.numbers.entry(document.clone()).or_default().insert(id, number);
        self.elements.insert(number, Element { document: document.clone(), id });
        number
    }

    pub fn element(&self, number: u64) -> Option<Element> {
        self.elements.get(&number).cloned()
    }

    pub fn forget(&mut self, document: &DocumentId) {
        for number in self.numbers.remove(document).into_iter().flat_map(HashMap::into_values) {
            self.elements.remove(&number);
        }
    }
}
