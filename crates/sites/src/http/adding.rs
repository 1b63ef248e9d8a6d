//! Adding tools to the folder, from a cURL command or from an export.

use super::{
    curl,
    draft::{Draft, Wish},
    folder::{Export, Folder, Found},
    spec::{Group, Place, Route, full_name, group_for, origin_of, site_of},
};
use serde_json::json;
use std::path::PathBuf;
use tabwire_base::{Result, home::Home, site::Site, vault::Vault};
use tabwire_engine::Stores;

pub struct FromCurl {
    pub command: String,
    pub name: String,
    /// Unset: from the site's name.
    pub group: Option<String>,
    pub description: String,
    /// Each is `NAME` or `NAME=VALUE`.
    pub params: Vec<String>,
    pub select: Option<String>,
    pub is_direct: bool,
}

pub struct Added {
    pub tools: Vec<Found>,
    pub file: PathBuf,
    pub site: Site,
    /// The names of those that were stored.
    pub secrets: Vec<String>,
}

pub fn add(home: &Home, given: FromCurl) -> Result<Added> {
    let capture = curl::parse(&given.command)?;
    // A page's API is often on another host of its site.
    let sender = capture.header("origin").and_then(|origin| Place::parse(origin).ok()).map(|place| place.url);
    let page =
        sender.filter(|page| !given.is_direct && site_of(page) == site_of(&capture.url)).unwrap_or(capture.url.clone());
    let group = given.group.unwrap_or_else(|| group_for(&page));
    let (route, cookies) = if given.is_direct { (Route::Direct, Vec::new()) } else { (Route::Tab, capture.cookies()) };
    let wish = |given: &String| {
        let (name, value) = given.split_once('=').map_or((&**given, None), |(name, value)| (name, Some(value.into())));
        Wish { name: name.into(), value, description: None }
    };
    let (stores, wishes): (_, Vec<_>) =
        (Stores { cookies, ..Stores::default() }, given.params.iter().map(wish).collect());
    let Draft { mut spec, secrets } =
        capture.draft(&full_name(&group, &given.name)?, &page, route, &stores, &wishes, &|_| false)?;
    (spec.description, spec.select) = (given.description, given.select);
    let content =
        Group { site: origin_of(&page), enabled: None, tools: [(given.name, spec.written())].into_iter().collect() };
    let folder = Folder::of(home);
    let (tools, document) = folder.prepare(&group, &content, false)?;
    secrets.iter().try_for_each(|(name, value)| Vault::of(home).set(&page, name, value))?;
    folder.write(&group, &document)?;
    let secrets = secrets.into_iter().map(|(name, _)| name).collect();
    Ok(Added { tools, file: folder.file_of(&group), site: site_of(&page), secrets })
}

impl Folder {
    /// If any tool cannot be added, none is.
    pub fn import(&self, Export { mut groups, .. }: Export, overwrite: bool, is_direct: bool) -> Result<Vec<Found>> {
        if is_direct {
            let specs = groups.values_mut().flat_map(|group| group.tools.values_mut());
            specs.filter(|spec| spec.is_object()).for_each(|spec| spec["run"] = json!(Route::Direct));
        }
        let prepared = groups.iter().map(|(name, group)| Ok((name, self.prepare(name, group, overwrite)?)));
        let mut imported = Vec::new();
        for (name, (tools, document)) in prepared.collect::<Result<Vec<_>>>()? {
            self.write(name, &document)?;
            imported.extend(tools);
        }
        Ok(imported)
    }
}
