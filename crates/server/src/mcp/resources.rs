//! The files that were saved for an agent, for clients that cannot open this machine's files.

use super::Offers;
use base64::{Engine, prelude::BASE64_STANDARD};
use mime_guess::mime;
use rmcp::model::{Resource, ResourceContents};
use std::path::Path;
use tabwire_base::{Code, Error, Result, text::quote};
use tabwire_sites::apps::Apps;
use url::Url;

pub const URI_BYTES: usize = 4096;
const FILE_BYTES: u64 = 16 << 20;

pub fn describe(path: &Path) -> Option<Resource> {
    let resource = Resource::new(Url::from_file_path(path).ok()?, path.file_name()?.to_string_lossy());
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    Some(resource.with_mime_type(kind.essence_str()).with_size(path.metadata().ok()?.len()))
}

impl Offers {
    pub fn resources(&self) -> Vec<Resource> {
        let files: Vec<_> = self.agent.saved_files().borrow().iter().filter_map(|path| describe(path)).collect();
        files.into_iter().chain(self.of_apps(Apps::resources)).collect()
    }

    pub fn files_named_in(&self, reply: &str) -> Vec<Resource> {
        let saved = self.agent.saved_files();
        saved
            .borrow()
            .iter()
            .filter(|path| reply.contains(&*path.to_string_lossy()))
            .filter_map(|path| describe(path))
            .collect()
    }

    pub async fn read_file(&self, uri: &str) -> Result<Vec<ResourceContents>> {
        let wanted = Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
        let wanted = wanted.filter(|path| self.agent.saved_files().borrow().contains(path) && path.exists());
        let missing =
            || Error::new(Code::NotFound, format!("there is no resource {}", quote(uri, 200)), "see resources/list");
        // A link may have taken the file's place.
        let (path, size) = self.agent.surroundings().folders.readable(&wanted.ok_or_else(missing)?)?;
        if size > FILE_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                "the file is over 16 MiB",
                format!("open {} itself", path.display()),
            ));
        }
        let bytes = tokio::fs::read(&path).await.map_err(|error| Error::file(&path, error))?;
        let kind = mime_guess::from_path(&path).first_or_octet_stream();
        let is_text = kind.type_() == mime::TEXT || kind.subtype() == mime::JSON;
        let contents = match str::from_utf8(&bytes) {
            Ok(text) if is_text => ResourceContents::text(text, uri),
            _ => ResourceContents::blob(BASE64_STANDARD.encode(&bytes), uri),
        };
        Ok(vec![contents.with_mime_type(kind.essence_str())])
    }
}
