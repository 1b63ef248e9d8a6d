//! How a flow finds an element again. `page/note.js` writes these, and `page/locate.js` reads them.

use serde::{Deserialize, Serialize};
use std::{fmt, ops::Not};
use tabwire_base::{Error, Result, text::quote};

const PREFIX: &str = "locator=";

/// An element must meet all of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Locator {
    /// As in the view. Without it, any control or text fits, in any frame or dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub dialog: bool,
    /// The name of that dialog, or else its first heading or text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The names of the frames around it, from the outside in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<String>,
    /// A text in its row, or in the element that is `levels` above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beside: Option<String>,
    /// Further texts that must be there too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<u8>,
    /// The last heading before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What it is known by once its name has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub or: Option<Identity>,
    /// It only leads to a panel, so any that fits there will do.
    #[serde(skip_serializing_if = "Not::not")]
    pub any: bool,
    /// A point in it, from its top left corner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<[i32; 2]>,
    /// It finds an element that has no role or name. For any other, only an export uses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub css: Option<String>,
    /// Nothing lasting told it from others, so it fits nothing.
    #[serde(skip_serializing_if = "Not::not")]
    pub unsure: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    TestId(String),
    /// The `name` attribute, with `=value` for a toggle.
    Field(String),
    Href(String),
    Id(String),
}

impl Locator {
    /// Unset if the target is of another kind.
    pub fn in_target(target: &str) -> Option<Result<Self>> {
        let parsed = serde_json::from_str(target.trim().strip_prefix(PREFIX)?);
        Some(parsed.map_err(|cause| Error::bad_argument(format!("the locator is not valid: {cause}"), "correct it")))
    }

    pub fn as_target(&self) -> String {
        format!("{PREFIX}{}", serde_json::json!(self))
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |opening: &str, text: &Option<String>| Some(format!("{opening}{}", quote(text.as_ref()?, 100)));
        let role = self.role.as_ref().map(|role| role.replace(|c: char| !c.is_ascii_alphabetic(), ""));
        let words = [
            role,
            quoted("", &self.name).or_else(|| quoted("css=", &self.css)),
            quoted("beside ", &self.beside),
            self.also.iter().map(|text| format!("and {}", quote(text, 100))).reduce(|all, one| all + " " + &one),
            quoted("under ", &self.under),
            quoted("in the dialog ", &self.title).or_else(|| self.dialog.then(|| "in a dialog".into())),
            quoted("in the frame ", &self.frames.last().cloned()),
        ];
        formatter.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
