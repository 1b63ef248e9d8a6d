//! Keys and chords, in Playwright's spelling, on a US keyboard.

use crate::Input;
use tabwire_base::{Error, Result, text::quote};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub alt: bool,
    pub control: bool,
    pub meta: bool,
    pub shift: bool,
}

impl Modifiers {
    pub fn parse(names: &[String]) -> Result<Self> {
        let mut modifiers = Self::default();
        for name in names.iter().flat_map(|name| name.split(['+', ','])) {
            let flag = Key::named(name.trim()).and_then(|key| modifiers.flag(&key));
            let unknown = || format!("{} is no modifier", quote(name, 40));
            *flag.ok_or_else(|| Error::bad_argument(unknown(), "use Alt, Control, Meta or Shift"))? = true;
        }
        Ok(modifiers)
    }

    fn flag(&mut self, key: &Key) -> Option<&mut bool> {
        match key.key.as_str() {
            "Alt" => Some(&mut self.alt),
            "Control" => Some(&mut self.control),
            "Meta" => Some(&mut self.meta),
            "Shift" => Some(&mut self.shift),
            _ => None,
        }
    }
}

/// A key as `KeyboardEvent` describes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub key: String,
    pub code: String,
    pub key_code: u8,
    /// What the key types.
    pub text: Option<char>,
}

/// Name, code (where it differs), legacy key code and other spellings.
const NAMED: [(&str, &str, u8, &[&str]); 20] = [
    ("Backspace", "", 8, &[]),
    ("Tab", "", 9, &[]),
    ("Enter", "", 13, &["return", "numpadenter"]),
    ("Shift", "ShiftLeft", 16, &["shiftright"]),
    ("Control", "ControlLeft", 17, &["ctrl", "controlright"]),
    ("Alt", "AltLeft", 18, &["option", "altright"]),
    ("CapsLock", "", 20, &[]),
    ("Escape", "", 27, &["esc"]),
    ("PageUp", "", 33, &[]),
    ("PageDown", "", 34, &[]),
    ("End", "", 35, &[]),
    ("Home", "", 36, &[]),
    ("ArrowLeft", "", 37, &["left"]),
    ("ArrowUp", "", 38, &["up"]),
    ("ArrowRight", "", 39, &["right"]),
    ("ArrowDown", "", 40, &["down"]),
    ("Insert", "", 45, &[]),
    ("Delete", "", 46, &["del"]),
    ("Meta", "MetaLeft", 91, &["cmd", "command", "metaright"]),
    ("ContextMenu", "", 93, &[]),
];

/// Plain character, shifted character, code and legacy key code.
const SIGNS: [(char, char, &str, u8); 12] = [
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

/// Every key that types a character, in the form of [`SIGNS`].
fn character_keys() -> impl Iterator<Item = (char, char, String, u8)> {
    let letters = (b'A'..=b'Z').map(|up| (up.to_ascii_lowercase().into(), up.into(), format!("Key{}", up as char), up));
    let digits = (b'0'..=b'9').zip(")!@#$%^&*(".chars());
    let digits = digits.map(|(digit, sign)| (digit.into(), sign, format!("Digit{}", digit as char), digit));
    letters.chain(digits).chain(SIGNS.map(|(plain, shifted, code, key_code)| (plain, shifted, code.into(), key_code)))
}

/// No key types what lies beyond the basic plane, and WebDriver takes private characters for keys such as Enter.
fn has_key(character: char) -> bool {
    !character.is_control() && character.len_utf16() == 1 && !('\u{e000}'..='\u{f8ff}').contains(&character)
}

impl Key {
    fn named(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return match character {
                '\n' | '\r' => Self::named("Enter"),
                '\t' => Self::named("Tab"),
                _ => has_key(character).then(|| Self::typing(character).0),
            };
        }
        let name = name.to_ascii_lowercase();
        if name == "controlormeta" {
            return Self::named(if cfg!(target_os = "macos") { "Meta" } else { "Control" });
        }
        if let Some(number @ 1..=24) = name.strip_prefix('f').and_then(|number| number.parse::<u8>().ok()) {
            return Some(Self {
                key: format!("F{number}"),
                code: format!("F{number}"),
                key_code: 111 + number,
                text: None,
            });
        }
        let is_named = |spelling: &&str| !spelling.is_empty() && spelling.eq_ignore_ascii_case(&name);
        match NAMED.iter().find(|(key, code, _, others)| is_named(key) || is_named(code) || others.iter().any(is_named))
        {
            Some(&(key, code, key_code, _)) => {
                let code = if code.is_empty() { key } else { code };
                Some(Self { key: key.into(), code: code.into(), key_code, text: (key == "Enter").then_some('\r') })
            }
            None => character_keys().find(|key| is_named(&key.2.as_str())).map(|key| Self::typing(key.0).0),
        }
    }

    /// The key that types `character`, and whether it needs Shift.
    fn typing(character: char) -> (Self, bool) {
        let found = character_keys().find(|key| key.0 == character || key.1 == character);
        let (plain, _, code, key_code) = found.unwrap_or((character, character, String::new(), 0));
        (Self { key: character.into(), code, key_code, text: Some(character) }, plain != character)
    }

    fn shifted(self) -> Self {
        character_keys().find(|key| Some(key.0) == self.text).map_or(self, |key| Self::typing(key.1).0)
    }
}

/// Keys that go down in order and come up in reverse.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord(Vec<Key>);

impl Chord {
    /// Reads `Enter`, `Control+a` or `Shift++`.
    pub fn parse(spelling: &str) -> Result<Self> {
        let (others, plus) = match spelling.strip_suffix("++") {
            Some(others) => (others, Some("+")),
            None => (spelling, None),
        };
        let names: Vec<&str> = if spelling == "+" { vec!["+"] } else { others.split('+').chain(plus).collect() };
        let unknown = |name: &str| {
            let next = "use a key such as Enter, ArrowDown or Control+a, and text for typing";
            Error::bad_argument(format!("{} is no key", quote(name, 40)), next)
        };
        names.iter().map(|name| Key::named(name).ok_or_else(|| unknown(name))).collect::<Result<_>>().map(Self)
    }

    pub fn pastes(&self) -> bool {
        let has = |start: &str| self.0.iter().any(|key| key.code.starts_with(start));
        (has("KeyV") && (has("Control") || has("Meta"))) || (has("Insert") && has("Shift"))
    }

    pub fn inputs(&self) -> Vec<Input> {
        let mut held = Modifiers::default();
        let (mut downs, mut ups) = (Vec::new(), Vec::new());
        for key in &self.0 {
            let mut key = if held.shift { key.clone().shifted() } else { key.clone() };
            if held.alt || held.control || held.meta {
                key.text = None;
                // People write Control+A for the key that reports "a".
                if !held.shift && key.key.len() == 1 {
                    key.key.make_ascii_lowercase();
                }
            }
            ups.push(Input::KeyUp(key.clone(), held));
            if let Some(flag) = held.flag(&key) {
                *flag = true;
            }
            downs.push(Input::KeyDown(key, held));
        }
        downs.into_iter().chain(ups.into_iter().rev()).collect()
    }

    /// The input that types one character.
    pub fn typing(character: char) -> Vec<Input> {
        if character == '\n' {
            return Self(Key::named("Enter").into_iter().collect()).inputs();
        }
        if !has_key(character) {
            return vec![Input::Text(character.into())];
        }
        let (key, shift) = Key::typing(character);
        let modifiers = Modifiers { shift, ..Modifiers::default() };
        vec![Input::KeyDown(key.clone(), modifiers), Input::KeyUp(key, modifiers)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::damage::seeded;
    use proptest::prelude::*;

    fn pressed(spelling: &str) -> Vec<String> {
        let down = |input| match input {
            Input::KeyDown(key, _) => Some(format!("{} {} {:?}", key.key, key.code, key.text)),
            _ => None,
        };
        Chord::parse(spelling).unwrap().inputs().into_iter().filter_map(down).collect()
    }

    #[test]
    fn reads_chords() {
        assert_eq!(pressed("ctrl+A"), ["Control ControlLeft None", "a KeyA None"]);
        assert_eq!(pressed("Shift+Digit1"), ["Shift ShiftLeft None", "! Digit1 Some('!')"]);
        assert_eq!(pressed("Control++"), ["Control ControlLeft None", "+ Equal None"]);
        assert_eq!(pressed("Space"), ["  Space Some(' ')"]);
        assert_eq!(pressed("\n"), pressed("Enter"));
        assert_eq!(pressed("F5"), ["F5 F5 None"]);
    }

    #[test]
    fn refuses_what_is_no_key() {
        for spelling in ["", "hello", "Control+", "F99", "\0", "\u{e009}+v"] {
            assert!(Chord::parse(spelling).is_err(), "{spelling}");
        }
    }

    #[test]
    fn a_private_character_is_text() {
        assert!(matches!(&Chord::typing('\u{e006}')[..], [Input::Text(text)] if text == "\u{e006}"));
    }

    fn spellings() -> impl Strategy<Value = String> {
        let name = "(?i:ctrl|Control(Left|Right|OrMeta)?|Shift|Alt|cmd|Meta|Enter|Insert|Space|Key[AV]|Digit1)|[fF][0-9]{1,3}|[vV+ ]|(?s:.){0,2}";
        prop::collection::vec(name, 0..5).prop_map(|names| names.join("+"))
    }

    proptest! {
        #![proptest_config(seeded(1000))]
        #[test]
        fn what_goes_down_comes_up_and_no_paste_is_missed(spelling in spellings()) {
            let _ = Modifiers::parse(std::slice::from_ref(&spelling));
            let Ok(chord) = Chord::parse(&spelling) else { return Ok(()) };
            let (mut down, mut last) = (Vec::new(), None);
            for input in chord.inputs() {
                match input {
                    Input::KeyDown(key, held) => {
                        let is_command = held.control || held.meta;
                        let pastes = (is_command && key.key.eq_ignore_ascii_case("v")) || (held.shift && key.key == "Insert");
                        prop_assert!(chord.pastes() || !pastes);
                        prop_assert!(key.text.is_none_or(|text| !is_command && (text == '\r' || has_key(text))));
                        down.push(key);
                    }
                    Input::KeyUp(key, held) => {
                        prop_assert_eq!(down.pop(), Some(key));
                        last = Some(held);
                    }
                    _ => prop_assert!(false, "a chord is only keys"),
                }
            }
            prop_assert!(down.is_empty());
            prop_assert_eq!(last, Some(Modifiers::default()));
        }

        #[test]
        fn a_character_types_itself(character: char) {
            let typed = Chord::typing(character).into_iter().filter_map(|input| match input {
                Input::KeyDown(key, _) => key.text.map(String::from),
                Input::Text(text) => Some(text),
                _ => None,
            });
            prop_assert_eq!(typed.collect::<String>(), character.to_string().replace('\n', "\r"));
        }
    }
}
