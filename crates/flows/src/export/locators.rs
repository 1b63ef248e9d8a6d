//! A target as one of Playwright's locators.

use super::{expression, literal};
use crate::step::{Slot, as_locator};
use serde_json::Value;
use tabwire_engine::{Identity, Locator};

/// The view's roles that ARIA has too, and that Playwright finds by name.
const ARIA_ROLES: &str = "alertdialog button cell checkbox columnheader combobox dialog gridcell link listbox menu menuitem \
menuitemcheckbox menuitemradio option radio rowheader searchbox slider spinbutton switch tab textbox treeitem";
/// The page script cuts longer names.
const CLIPPED_CHARS: usize = 199;
const ROW: &str =
    "xpath=ancestor::*[self::tr or self::li or self::article or @role='row' or @role='listitem' or @role='article'][1]";
const HEADING: &str =
    "xpath=preceding::*[self::h1 or self::h2 or self::h3 or self::h4 or self::h5 or self::h6 or @role='heading'][1]";

fn attribute(name: &str, operator: &str, value: &str) -> String {
    let escape = |c: char| if c.is_control() || "\"\\".contains(c) { format!("\\{:x} ", c as u32) } else { c.into() };
    format!("[{name}{operator}\"{}\"]", value.chars().map(escape).collect::<String>())
}

fn frame_selector(name: &str) -> String {
    match name {
        "" => "iframe:visible".into(),
        name => format!("iframe:is({}, {})", attribute("title", "=", name), attribute("aria-label", "=", name)),
    }
}

pub fn selector_of(identity: &Identity) -> String {
    match identity {
        Identity::TestId(value) => attribute("data-testid", "=", value),
        Identity::Id(value) => attribute("id", "=", value),
        Identity::Field(field) => match field.split_once('=') {
            Some((name, value)) => attribute("name", "=", name) + &attribute("value", "=", value),
            None => attribute("name", "=", field),
        },
        // A page may write an address relative to its own, so only the end is compared.
        Identity::Href(href) => {
            attribute("href", "$=", &href[href.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1)..])
        }
    }
}

/// Unless it `must_fit`, a bare name may fit in part.
pub fn locator(page: &str, target: &Value, must_fit: bool) -> String {
    let Some(locator) = as_locator(target) else {
        return format!("{page}.locator({})", expression(Slot::Target, target.as_str().unwrap_or_default()));
    };
    let Locator { role, name, dialog, frames, beside, levels, under, test_id, field, href, id, any, css, .. } =
        &locator;
    let frame = frames
        .iter()
        .fold(page.to_owned(), |outer, name| format!("{outer}.frameLocator({})", literal(frame_selector(name))));
    let text = |template: &str| expression(Slot::Plain, template);
    let root = match &locator.title {
        Some(title) => format!("dialogTitled({frame}, {})", text(title)),
        None if *dialog => format!("{frame}.locator(\"dialog, [role=dialog], [role=alertdialog]\")"),
        None => frame.clone(),
    };
    let (given, role) = (name.as_deref().unwrap_or_default(), role.as_deref().unwrap_or_default());
    let is_clipped = given.ends_with('…') && given.chars().count() >= CLIPPED_CHARS;
    let name = text(if is_clipped { given.trim_end_matches('…') } else { given });
    let exact = (must_fit || target.is_object()) && !is_clipped;
    let picture = given.strip_prefix("![").and_then(|rest| rest.strip_suffix(']'));
    let mut found = match (css, picture) {
        (Some(css), _) => format!("{root}.locator({})", literal(format!("css={css}"))),
        (_, Some(alt)) => format!("{root}.getByAltText({}, {{ exact: true }})", text(alt)),
        _ if ARIA_ROLES.split(' ').any(|known| known == role) => {
            format!("{root}.getByRole({}, {{ name: {name}, exact: {exact} }})", literal(role))
        }
        _ if role == "text" && exact => format!("ownText({root}, {name})"),
        _ => format!("named({root}, {name}, {exact})"),
    };
    let identities = [
        test_id.clone().map(Identity::TestId),
        id.clone().map(Identity::Id),
        field.clone().map(Identity::Field),
        href.clone().map(Identity::Href),
    ];
    for selector in identities.iter().flatten().map(selector_of) {
        found += &format!(".and({frame}.locator({}))", literal(selector));
    }
    for (finder, beside) in
        beside.iter().map(|text| ("ownText", text)).chain(locator.also.iter().map(|text| ("wordsIn", text)))
    {
        let scope = literal(levels.map_or(ROW.into(), |levels| format!("xpath=ancestor::*[{levels}]")));
        found += &format!(".filter({{ has: {finder}({frame}.locator({scope}), {}) }})", text(beside));
    }
    if let Some(under) = under {
        found += &format!(".filter({{ has: {frame}.locator({}, {{ hasText: {} }}) }})", literal(HEADING), text(under));
    }
    // Links with one name and nothing to tell them apart were noted as leading to one place.
    if *any || (role == "link" && beside.is_none()) { found + ".first()" } else { found }
}
