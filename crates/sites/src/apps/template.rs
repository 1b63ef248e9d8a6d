//! Matching a URI against a template of RFC 6570: `{name}` for one segment, and `{+name}` for any text.

use percent_encoding::percent_decode_str;
use regex_lite::{Regex, escape};
use serde_json::{Map, Value};

/// Matching takes time by the length of the URI and the square of the variables.
const MOST_VARIABLES: usize = 16;
const URI_BYTES: usize = 8192;
/// An escape is never parted between two values.
const SEGMENT: &str = "(?:%[0-9A-Fa-f]{2}|[^%/?#])+";
const ANY_TEXT: &str = "(?:%[0-9A-Fa-f]{2}|[^%])+";

pub struct Template(Regex);

impl Template {
    pub fn parse(template: &str) -> Result<Self, String> {
        let unfit =
            || format!("its template may have {MOST_VARIABLES} parts like {{id}} and {{+path}}, each name once");
        let mut pieces = template.split('{');
        let mut pattern = escape(pieces.next().unwrap_or_default());
        for (count, piece) in pieces.enumerate() {
            let (variable, rest) = piece.split_once('}').filter(|_| count < MOST_VARIABLES).ok_or_else(unfit)?;
            let (name, takes) = variable.strip_prefix('+').map_or((variable, SEGMENT), |name| (name, ANY_TEXT));
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some(()).ok_or_else(unfit)?;
            pattern += &format!("(?P<{name}>{takes}){}", escape(rest));
        }
        Regex::new(&format!("^{pattern}$")).map(Self).map_err(|_| unfit())
    }

    /// Unset too if a value is no UTF-8, as the page would get another.
    pub fn variables_in(&self, uri: &str) -> Option<Map<String, Value>> {
        let found = (uri.len() <= URI_BYTES).then(|| self.0.captures(uri))??;
        let variable =
            |name: &str| Some((name.to_owned(), percent_decode_str(&found[name]).decode_utf8().ok()?.into()));
        self.0.capture_names().flatten().map(variable).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use serde_json::json;

    fn variables(template: &str, uri: &str) -> Option<Value> {
        Template::parse(template).unwrap().variables_in(uri).map(Value::from)
    }

    #[test]
    fn no_value_is_changed_to_make_it_match() {
        assert_eq!(variables("a://{x}2{y}", "a://p2%20"), Some(json!({ "x": "p", "y": " " })));
        assert_eq!(variables("a://{x}", "a://%FF"), None);
        assert_eq!(variables("a://{x}", "a://p/q"), None);
    }

    #[test]
    fn matching_is_bounded() {
        assert!(Template::parse(&(0..17).map(|at| format!("{{v{at}}}")).collect::<String>()).is_err());
        assert_eq!(variables("a://{x}", &format!("a://{}", "p".repeat(URI_BYTES))), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_value_stays_a_value(x in crate::AWKWARD, y in crate::AWKWARD, sign in r"/|\?q=|[#:,;(*$]|/\.\./", plus in r"\+?") {
            prop_assume!(!x.is_empty() && !y.is_empty());
            let [in_x, in_y] = [&x, &y].map(|value| utf8_percent_encode(value, NON_ALPHANUMERIC));
            let found = variables(&format!("a://h/{{x}}{sign}{{{plus}y}}"), &format!("a://h/{in_x}{sign}{in_y}"));
            prop_assert_eq!(found, Some(json!({ "x": x, "y": y })));
        }

        #[test]
        fn any_template_is_refused_or_matches_only_its_own_start(rest in r"(\{\+?[ab1]?\}|[{}()|\\.*?/]|.){0,8}", uri in ".{0,12}") {
            if let Ok(template) = Template::parse(&format!("a://{rest}")) {
                prop_assert!(uri.starts_with("a://") || template.variables_in(&uri).is_none());
                template.variables_in(&format!("a://{uri}"));
            }
        }
    }
}
