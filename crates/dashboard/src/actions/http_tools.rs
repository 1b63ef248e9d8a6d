//! Changes to the HTTP tools, and trying one.

use super::Reply;
use crate::Dashboard;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabwire_base::{
    Code, Error, Result,
    text::{counted, quote},
    vault::Vault,
};
use tabwire_engine::Stay;
use tabwire_sites::http::{
    EXPLAIN,
    adding::{self, FromCurl},
    folder::{Export, Folder},
    spec::Place,
};

#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Add {
        command: String,
        name: String,
        #[serde(default)]
        description: String,
        /// Names, apart by commas.
        #[serde(default)]
        params: String,
        #[serde(default)]
        direct: bool,
    },
    Import {
        text: String,
        #[serde(default)]
        overwrite: bool,
    },
    /// `before` is the text that the user began with.
    Rewrite {
        group: String,
        text: String,
        before: String,
    },
    Switch {
        name: String,
        value: bool,
    },
    Duplicate {
        name: String,
        copy: String,
    },
    Remove {
        name: String,
    },
    Test {
        name: String,
        #[serde(default)]
        args: Map<String, Value>,
    },
    SetSecret {
        site: String,
        name: String,
        value: String,
    },
    RemoveSecret {
        site: String,
        name: String,
    },
}

impl Dashboard {
    pub(super) async fn change_http_tools(&self, change: Change) -> Result<Reply> {
        let home = self.engine.home();
        let (folder, vault) = (Folder::of(home), Vault::of(home));
        if let Change::Test { name, args } = change {
            return self.test(&name, args).await;
        }
        let _writing = self.writing.lock();
        let going = |place: String, notice: String| Reply { go: Some(place), ..Reply::notice(notice) };
        let reply = match change {
            Change::Add { command, name, description, params, direct } => {
                let params = params.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
                let given =
                    FromCurl { command, name, group: None, description, params, select: None, is_direct: direct };
                let added = adding::add(home, given)?;
                let name = added.tools.first().map(|found| found.name.clone()).unwrap_or_default();
                let secrets = (!added.secrets.is_empty())
                    .then(|| format!(", and stored {}", counted(added.secrets.len(), "secret")));
                going(format!("http/{name}"), format!("Added {name}{}.", secrets.unwrap_or_default()))
            }
            Change::Import { text, overwrite } => {
                let count = folder.import(Export::parse(text.trim_start_matches('\u{feff}'))?, overwrite, false)?.len();
                going("sites".into(), format!("Imported {}.", counted(count, "tool")))
            }
            Change::Rewrite { group, text, before } => {
                if folder.source(&group)? != before {
                    let what = format!("the file of {} has changed meanwhile", quote(&group, 60));
                    return Err(Error::new(Code::Busy, what, "copy your text, and press Revert to see the file"));
                }
                folder.rewrite(&group, &text)?;
                going(if before.is_empty() { "sites".into() } else { String::new() }, "Saved.".into())
            }
            Change::Switch { name, value } => folder.switch(&name, value).map(|()| Reply::default())?,
            Change::Duplicate { name, copy } => {
                let copy = folder.duplicate(&name, &copy)?;
                going(format!("http/{copy}"), format!("Added {copy}."))
            }
            Change::Remove { name } => {
                folder.remove(&name).map(|()| going("sites".into(), format!("Deleted {name}.")))?
            }
            Change::SetSecret { site, name, value } => {
                vault.set(&Place::parse(&site)?.url, name.trim(), value.trim()).map(|()| Reply::notice("Stored."))?
            }
            Change::RemoveSecret { site, name } => {
                vault.remove(&Place::parse(&site)?.url, &name).map(|()| Reply::default())?
            }
            Change::Test { .. } => Reply::default(),
        };
        self.memo.clear();
        self.registry.sites.http.tools();
        Ok(reply)
    }

    async fn test(&self, name: &str, mut args: Map<String, Value>) -> Result<Reply> {
        if !self.registry.sites.http.tools().iter().any(|tool| *tool.name == *name) {
            return Err(Error::bad_argument(format!("{} is no HTTP tool that is on", quote(name, 60)), "switch it on"));
        }
        args.retain(|_, value| *value != "");
        args.insert(EXPLAIN.into(), true.into());
        let (_presence, caller) = self.join("dashboard".into(), "Test run", Stay::ByLease)?;
        Ok(Reply { output: Some(caller.call(name, args.into()).await?.text), ..Reply::default() })
    }
}
