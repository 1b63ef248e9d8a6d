//! For property tests: JSON that is nearly right, which gets further into a reader than noise does.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override it.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn any_json() -> impl Strategy<Value = Value> {
    let edges = json!([null, true, false, "", "1", "2", "é😀", -1, 0.5, 1e300, -1e300, i32::MAX, u32::MAX, u64::MAX]);
    let leaf = prop_oneof![select(edges.as_array().cloned().unwrap_or_default()), (0..40).prop_map(Value::from)];
    leaf.prop_recursive(2, 6, 3, |inner| {
        let field = (select(&["id", "type", "value", "data", "url"][..]), inner.clone());
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            prop::collection::vec(field, 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// The pointer to each part of `value`, itself first.
fn pointers(value: &Value, own: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| pointers(item, format!("{own}/{at}"))).collect()
        }
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, field)| pointers(field, format!("{own}/{name}"))).collect()
        }
        _ => Vec::new(),
    };
    [own].into_iter().chain(inner).collect()
}

/// A sample with a few parts replaced, and now and then with wrong bytes or cut short.
pub fn damaged(samples: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<u8>> {
    let parts = prop::collection::vec((any::<Index>(), any_json()), 0..3);
    let signs = select(vec![&b"\\ud83d"[..], b"\\", b"\"", b"]", b"\xff"]).prop_map(Vec::from);
    let bytes = prop_oneof![signs, prop::collection::vec(any::<u8>(), 0..8)];
    let splice = prop::option::weighted(0.15, (any::<Index>(), select(&[0, 1, usize::MAX][..]), bytes));
    (samples, parts, splice).prop_map(|(mut sample, parts, splice)| {
        for (place, part) in parts {
            let places = pointers(&sample, String::new());
            if let Some(replaced) = sample.pointer_mut(&places[place.index(places.len())]) {
                *replaced = part;
            }
        }
        let mut text = sample.to_string().into_bytes();
        if let Some((place, length, bytes)) = splice {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start.saturating_add(length)), bytes);
        }
        text
    })
}
