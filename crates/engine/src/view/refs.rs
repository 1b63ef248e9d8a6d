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
    /// Those up to here have been taken as fresh.
    taken: u64,
    /// An earlier daemon may have given out more.
    pub is_to_recall: bool,
}

impl Refs {
    pub fn new(ids: Arc<Ids>) -> Self {
        Self { ids, numbers: HashMap::new(), elements: BTreeMap::new(), taken: 0, is_to_recall: false }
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

    /// Each element's id and ref, for those that have got one since this was last called.
    pub fn take_fresh(&mut self) -> HashMap<DocumentId, Vec<(u32, u64)>> {
        let mut fresh = HashMap::<_, Vec<_>>::new();
        for (number, Element { document, id }) in self.elements.range(self.taken + 1..) {
            fresh.entry(document.clone()).or_default().push((*id, *number));
            self.taken = *number;
        }
        fresh
    }

    pub fn recall(&mut self, document: &DocumentId, refs: Vec<(u32, u64)>) {
        for (id, number) in refs.into_iter().take(MOST_REFS) {
            self.numbers.entry(document.clone()).or_default().insert(id, number);
            self.elements.insert(number, Element { document: document.clone(), id });
        }
    }

    pub fn keep_only(&mut self, documents: &[DocumentId]) {
        self.numbers.retain(|document, _| documents.contains(document));
        self.elements.retain(|_, element| documents.contains(&element.document));
    }

    pub fn forget(&mut self, document: &DocumentId) {
        for number in self.numbers.remove(document).into_iter().flat_map(HashMap::into_values) {
            self.elements.remove(&number);
        }
    }
}
