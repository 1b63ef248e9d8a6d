//! Matching a URI against a template of RFC 6570: `{name}` for one segment, and `{+name}` for any text.

use percent_encoding::percent_decode_str;
use regex_lite::{Regex, escape};
use serde_json::{Map, Value};

pub struct Template(Regex);

impl Template {
    pub fn parse(template: &str) -> Result<Self, String> {
        let unfit = || "its template must have only parts like {id} and {+path}, each name once".to_owned();
        let mut pieces = template.split('{');
        let mut pattern = escape(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (variable, rest) = piece.split_once('}').ok_or_else(unfit)?;
            let (name, takes) = variable.strip_prefix('+').map_or((variable, "[^/?#]+"), |name| (name, ".+"));
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some(()).ok_or_else(unfit)?;
            pattern += &format!("(?P<{name}>{takes}){}", escape(rest));
        }
        Regex::new(&format!("^{pattern}$")).map(Self).map_err(|_| unfit())
    }

    pub fn variables_in(&self, uri: &str) -> Option<Map<String, Value>> {
        let found = self.0.captures(uri)?;
        let variable = |name: &str| (name.to_owned(), percent_decode_str(&found[name]).decode_utf8_lossy().into());
        Some(self.0.capture_names().flatten().map(variable).collect())
    }
}
