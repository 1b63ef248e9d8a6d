//! Taking a token off the clipboard again. A page could do that only while it has the focus, and only blindly.

use arboard::Clipboard;
use std::time::Duration;
use tabwire_engine::Occupant;

const LASTS: Duration = Duration::from_secs(60);

/// What the user has copied since stays. False if the daemon has no clipboard, as over SSH.
pub fn clear_later(token: String, occupant: Occupant) -> bool {
    let Ok(mut clipboard) = Clipboard::new() else { return false };
    std::thread::spawn(move || {
        std::thread::sleep(LASTS);
        if clipboard.get_text().is_ok_and(|text| text == token) {
            let _ = clipboard.clear();
        }
        drop((clipboard, occupant));
    });
    true
}
