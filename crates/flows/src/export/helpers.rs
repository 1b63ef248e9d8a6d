//! The functions that an exported test may need. It gets only those that it calls.

const HELPERS: &str = include_str!("helpers.js");

pub fn used_by(body: &str) -> String {
    let name_of = |helper: &'static str| helper.split_once("function ")?.1.split('(').next();
    let mut unused: Vec<_> =
        HELPERS.split("\n\n").filter_map(|helper| Some((name_of(helper)?, helper.trim_end()))).collect();
    let mut used = String::new();
    loop {
        let calls = |(name, _): &mut (&str, &str)| [body, &used].iter().any(|code| code.contains(&format!("{name}(")));
        let needed: Vec<_> = unused.extract_if(.., calls).collect();
        if needed.is_empty() {
            return used;
        }
        for (_, helper) in needed {
            let code = helper.lines().filter(|line| !line.starts_with("/** @type "));
            used += &format!("\n{}\n", code.collect::<Vec<_>>().join("\n").replacen("export ", "", 1));
        }
    }
}
