//! Changes to the settings.

use super::Reply;
use crate::{
    Dashboard,
    config::Config,
    pages::{fields, profiles},
};
use serde::Deserialize;
use serde_json::Value;
use tabwire_base::{
    Code, Error, Result,
    text::{plain_name, quote},
};
use tabwire_tools::is_name_of;

#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    /// `key` is such as `policy.launch`.
    Set {
        key: String,
        profile: Option<String>,
        value: Value,
        /// What the user began to edit.
        before: Option<String>,
    },
    /// Without an `endpoint`, it is one to launch.
    AddProfile {
        name: String,
        endpoint: String,
        address: String,
    },
    RemoveProfile {
        name: String,
    },
    SwitchTools {
        names: Vec<String>,
        value: bool,
    },
}

impl Dashboard {
    pub(super) fn change_settings(&self, change: Change) -> Result<Reply> {
        let (home, _writing) = (self.engine.home(), self.writing.lock());
        let mut config = Config::read(home)?;
        let reply = match change {
            Change::Set { key, profile, value, before } => {
                let unknown =
                    || Error::bad_argument(format!("{} is not set here", quote(&key, 60)), "edit config.toml");
                let field = fields::find(&key, profile.is_some()).ok_or_else(unknown)?;
                if before.is_some_and(|before| before != field.spelt(&config, profile.as_deref()).unwrap_or_default()) {
                    let what = format!("{key} has changed in the file meanwhile");
                    return Err(Error::new(Code::Busy, what, "reload the page, and make your change again"));
                }
                config.set(&field.path(profile.as_deref()), field.written(&value)?)?;
                Reply::notice(if field.needs_restart {
                    "Saved. It applies when tabwire next starts."
                } else {
                    "Saved."
                })
            }
            Change::AddProfile { name, endpoint, address } => {
                let name = plain_name(&name)?;
                if config.get(&["profiles", name]).is_some() {
                    return Err(Error::bad_argument(
                        format!("there is a profile {name} already"),
                        "choose another name",
                    ));
                }
                let (key, value) = match &*endpoint {
                    "cdp" | "webdriver" => (&*endpoint, address.trim().into()),
                    _ => ("persistent", true.into()),
                };
                config.set(&["profiles", name, key], Some(value))?;
                Reply { go: Some(profiles::place_of(name)), ..Reply::default() }
            }
            Change::RemoveProfile { name } => {
                config.set(&["profiles", &name], None)?;
                Reply { go: Some("settings".into()), ..Reply::notice("Deleted.") }
            }
            Change::SwitchTools { names, value: is_on } => {
                let mut off = self.engine.settings()?.policy.disabled_tools.clone();
                if is_on {
                    off.retain(|given| !names.iter().any(|name| is_name_of(given, name)));
                }
                for name in names.into_iter().filter(|_| !is_on) {
                    if !off.iter().any(|given| is_name_of(given, &name)) {
                        off.push(name);
                    }
                }
                config.set(&["policy", "disabled_tools"], Some(off.into_iter().collect()))?;
                Reply::default()
            }
        };
        config.save(home)?;
        if !self.engine.settings()?.dashboard.activity {
            self.engine.forget_calls();
        }
        self.engine.note_new_offers();
        Ok(reply)
    }
}
