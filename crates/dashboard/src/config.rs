//! Changing `config.toml`. Its comments and order stay, and a change that would make it unfit is not written.

use tabwire_base::{Code, Error, Result, home::Home, settings::Settings, store};
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

pub struct Config(DocumentMut);

impl Config {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.settings_file();
        let text = match std::fs::read_to_string(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|cause| Error::file(&path, cause))?,
        };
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
    old.retain(|item| {
        let stays = missing.first() == Some(&item.as_str());
        if stays {
            missing.remove(0);
        } else {
            homeless += &comments_around(item.decor());
        }
        stays
    });
    missing.into_iter().flatten().for_each(|item| old.push(item));
    if let Some(first) = old.get_mut(0).filter(|first| first.decor().prefix().and_then(RawString::as_str) == Some(" "))
    {
        first.decor_mut().set_prefix("");
    }
    homeless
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
