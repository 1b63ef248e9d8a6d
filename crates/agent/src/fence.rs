//! Setting untrusted text apart in a prompt.

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

/// Untrusted text, between marks that it cannot foresee. The same text gets the same, which keeps caches valid.
pub fn fenced(text: &str) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let mark = format!("{:08x}", KEY.hash_one(text) as u32);
    format!("<untrusted-{mark}>\n{text}\n</untrusted-{mark}>")
}
