//! The errors that every driver gives in the same words.

use std::path::Path;
use tabwire_base::{
    Code, Error,
    site::origin_only,
    text::{quote, short_url},
};

/// What Chromium calls an error status without a page, which is still an answer.
pub const ERROR_STATUS: &str = "net::ERR_HTTP_RESPONSE_CODE_FAILURE";

pub fn browser_ended() -> Error {
    Error::new(Code::TabClosed, "the browser has ended", "call browser_navigate to start it again")
}

pub fn not_loaded(url: &str, cause: &str) -> Error {
    let what = format!("{} did not load: {cause}", short_url(url));
    Error::new(Code::NavigationFailed, what, "check the address and that its server runs")
}

pub fn barred(url: &str) -> Error {
    let what = format!("{} is outside this tab's domain lists", origin_only(url));
    Error::new(Code::Forbidden, what, "see them with browser_domains")
}

pub fn not_fetched(url: &str, cause: &str) -> Error {
    Error::new(Code::DownloadFailed, format!("{} gave {cause}", short_url(url)), "check the address")
}

pub fn threw(message: &str) -> Error {
    Error::new(Code::ScriptError, format!("the script threw {}", quote(message, 500)), "correct the script")
}

pub fn link_ended() -> Error {
    let what = "the link to the browser has ended, and this call may or may not have taken effect";
    Error::new(Code::TabClosed, what, "open a tab there again with browser_tabs")
}

pub fn extension_refused(folder: &Path, cause: &Error) -> Error {
    let what = format!("the extension in {} did not load: {}", folder.display(), cause.what);
    Error::new(Code::BadSettings, what, "ask the user to correct extensions in the profile")
}
