//! Changing `config.toml`. Its comments and order stay, and a change that would make it unfit is not written.

use tabwire_base::{Code, Error, Result, home::Home, settings::Settings, store, written::read_if_there};
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

pub struct Config(DocumentMut);

impl Config {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.settings_file();
        let text = read_if_there(&path)?.unwrap_or_default();
        // The parser's own text would quote the line, which may hold a secret.
        let unfit = |_| Error::new(Code::BadSettings, format!("{} is no TOML", path.display()), "correct it first");
        text.parse().map(Self).map_err(unfit)
    }

    pub fn get(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.0.as_item(), |item, key| item.get(key))
    }

    /// Without a value, it removes the key or table. Comments that lose their place move to the end of the file.
    pub fn set(&mut self, path: &[&str], value: Option<Value>) -> Result<()> {
        let Some((key, parents)) = path.split_last() else { return Ok(()) };
        let mut table: &mut dyn TableLike = self.0.as_table_mut();
        for parent in parents {
            let mut new = Table::new();
            new.set_implicit(true);
            let unfit = || Error::new(Code::BadSettings, format!("{parent} is no table"), "correct the file first");
            table = table.entry(parent).or_insert(Item::Table(new)).as_table_like_mut().ok_or_else(unfit)?;
        }
        let homeless = match (table.get_mut(key).and_then(Item::as_value_mut), value) {
            (Some(Value::Array(old)), Some(Value::Array(new))) => merge(old, new),
            (Some(old), Some(mut new)) => {
                *new.decor_mut() = old.decor().clone();
                comments_within(&std::mem::replace(old, new))
            }
            (None, Some(new)) => table.insert(key, Item::Value(new)).map(|_| String::new()).unwrap_or_default(),
            (_, None) => remove(table, key),
        };
        let trailing = format!("{}{homeless}", self.0.trailing().as_str().unwrap_or_default());
        self.0.set_trailing(trailing);
        Ok(())
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let (text, path) = (self.0.to_string(), home.settings_file());
        let folder = tempfile::tempdir_in(&home.state).map_err(|cause| Error::file(&home.state, cause))?;
        let trial = Home::under(folder.path());
        store::replace(&trial.settings_file(), text.as_bytes())?;
        Settings::load(&trial).map_err(|error| {
            let what = error.what.replace(&format!("{}: ", trial.settings_file().display()), "");
            match what.strip_prefix("line ").and_then(|rest| rest.split_once(": ")) {
                Some((_, cause)) => Error::new(error.code, cause, "nothing was changed"),
                None => Error { what, ..error },
            }
        })?;
        // A file that is a link, as into a folder of dotfiles, stays one.
        store::replace(&path.canonicalize().unwrap_or(path), text.as_bytes())
    }
}

/// Gives the comments that went with it.
fn remove(table: &mut dyn TableLike, key: &str) -> String {
    let above = table.key(key).map(|key| comments_around(key.leaf_decor())).unwrap_or_default();
    let Some(mut item) = table.remove(key) else { return above };
    let own = match &item {
        Item::Value(value) => comments_within(value) + &comments_around(value.decor()),
        Item::Table(table) => comments_around(table.decor()),
        _ => String::new(),
    };
    let inner = item.as_table_like_mut().map(|table| {
        let keys: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).collect();
        keys.iter().map(|key| remove(table, key)).collect::<String>()
    });
    above + &own + &inner.unwrap_or_default()
}

/// The items that stay keep their places. Gives the comments of the others.
fn merge(old: &mut Array, new: Array) -> String {
    let mut missing: Vec<_> = new.iter().map(Value::as_str).collect();
    let mut homeless = String::new();
    let mut at = 0;
    while let Some(item) = old.get(at) {
        if missing.first() == Some(&item.as_str()) {
            missing.remove(0);
            at += 1;
            continue;
        }
        let ((of_previous, above), (beside, of_next)) = (gap_before(old, at), gap_before(old, at + 1));
        let after = old.remove(at).decor().suffix().map(comments_in).unwrap_or_default();
        homeless += &(comments_in(&above.into()) + &after + &comments_in(&beside.into()));
        let parting = if of_previous.contains('#') && !of_next.contains('\n') { "\n" } else { "" };
        set_gap_before(old, at, format!("{of_previous}{parting}{of_next}"));
    }
    for item in missing.into_iter().flatten() {
        let (of_previous, closing) = gap_before(old, old.len());
        old.push(item);
        if closing.contains('\n') {
            set_gap_before(old, old.len() - 1, format!("{of_previous}\n  "));
            old.set_trailing(closing);
        }
    }
    if let Some(first) = old.get_mut(0).filter(|first| first.decor().prefix().and_then(RawString::as_str) == Some(" "))
    {
        first.decor_mut().set_prefix("");
    }
    homeless
}

/// What stands before an item or the list's end: the rest of the line before, and the lines after that.
fn gap_before(list: &Array, at: usize) -> (String, String) {
    let gap = list.get(at).map_or(Some(list.trailing()), |item| item.decor().prefix());
    let gap = gap.and_then(RawString::as_str).unwrap_or_default();
    let (beside, below) = gap.split_at(gap.find('\n').unwrap_or(0));
    (beside.into(), below.into())
}

fn set_gap_before(list: &mut Array, at: usize, gap: String) {
    match list.get_mut(at) {
        Some(item) => item.decor_mut().set_prefix(gap),
        None => list.set_trailing(gap),
    }
}

fn comments_within(value: &Value) -> String {
    let of_list = |list: &Array| {
        list.iter().map(|item| comments_around(item.decor())).collect::<String>() + &comments_in(list.trailing())
    };
    value.as_array().map(of_list).unwrap_or_default()
}

fn comments_around(decor: &Decor) -> String {
    decor.prefix().into_iter().chain(decor.suffix()).map(comments_in).collect()
}

fn comments_in(space: &RawString) -> String {
    let lines = space.as_str().unwrap_or_default().lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(before: &str, path: &[&str], value: Option<&str>, after: &str) {
        let mut config = Config(before.parse().unwrap());
        config.set(path, value.map(|value| value.parse().unwrap())).unwrap();
        assert_eq!(config.0.to_string(), after);
    }

    #[test]
    fn no_comment_is_lost() {
        check("# a\nport = 1 # b\n", &["port"], Some("2"), "# a\nport = 2 # b\n");
        check("# a\nport = 1 # b\nx = 2\n", &["port"], None, "x = 2\n# a\n# b\n");
        check("l = [\n  # a\n  'x',\n  # b\n  'y',\n]\n", &["l"], Some("['y']"), "l = [\n  # b\n  'y',\n]\n# a\n");
        let beside = "l = [\n  'x', # a\n  'y', # b\n]\n";
        check(beside, &["l"], Some("['x']"), "l = [\n  'x', # a\n]\n# b\n");
        check(beside, &["l"], Some("['y', 'z']"), "l = [\n  'y', # b\n  \"z\",\n]\n# a\n");
        check("l = [\n  'x', # a\n]\n", &["l"], Some("'all'"), "l = 'all'\n# a\n");
        check("# a\n[p.q] # b\nx = 1 # c\n", &["p", "q"], None, "# a\n# b\n# c\n");
    }

    #[test]
    fn a_key_joins_its_table_however_that_is_written() {
        check("", &["policy", "x"], Some("1"), "[policy]\nx = 1\n");
        check("policy.y = 2\n", &["policy", "x"], Some("1"), "policy.y = 2\npolicy.x = 1\n");
        check("[policy]\ny = 2\n", &["x"], Some("1"), "x = 1\n[policy]\ny = 2\n");
    }
}
