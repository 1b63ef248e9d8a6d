//! Giving memory back to the system, in the two processes that stay.

/// That includes the relocations and the code that only the start needed. What is still in use comes back from the page cache.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the standard library has no way to ask")]
pub fn give_back() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let (start, end) = (&raw const __executable_start, &raw const etext);
    // SAFETY: the linker's symbols span only read-only mappings of this program's file, so no content is lost.
    // The trim takes no pointer, and is safe from any thread.
    unsafe {
        libc::madvise(start.cast_mut().cast(), end.addr() - start.addr(), libc::MADV_DONTNEED);
        libc::malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn give_back() {}
