//! Reading a cURL command, as browsers copy it for bash and for Windows' cmd, and as manuals print it.

use super::{
    draft::Capture,
    pattern,
    plan::{FORM, JSON, MULTIPART},
    render::in_url,
    spec::Place,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use regex::{Captures, Regex};
use std::sync::LazyLock;
use tabwire_base::{Code, Error, Result, text::quote};
use url::Url;

/// Options that say nothing of the request, without a value and with one.
const IDLE: &str = "-s -S -L -k -v -i -f -N -O -# -4 -6 --silent --show-error --location --insecure --verbose --include \
    --fail --fail-with-body --compressed --no-buffer --http1.1 --http2 --path-as-is --basic --no-progress-meter";
const IDLE_WITH_VALUE: &str =
    "-o -w -m -c --output --write-out --max-time --connect-timeout --retry --max-redirs --cookie-jar";
const MOST_WORDS: usize = 2000;
const SHORT_WITH_VALUE: &str = "XHdbuAeFowmc";

/// What it says holds no value from the command, since any may be a secret.
fn unreadable(what: impl Into<String>, next: &str) -> Error {
    Error::new(Code::Unreadable, what, next)
}

/// cmd takes the carets out, and the program then splits at spaces outside quotes.
fn cmd_words(command: &str) -> Option<Vec<String>> {
    static CARET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\^\n(\n?)|\^(.)"));
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)\\([\\"])|."#));
    let plain = CARET.replace_all(command, "$1$2");
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    for token in TOKEN.captures_iter(&plain) {
        match token.get(1).map_or(&token[0], |escaped| escaped.as_str()) {
            "\"" if token.get(1).is_none() => (is_quoted, _) = (!is_quoted, word.get_or_insert_default()),
            " " | "\t" | "\n" if !is_quoted => words.extend(word.take()),
            text => word.get_or_insert_default().push_str(text),
        }
    }
    (!is_quoted).then(|| words.into_iter().chain(word).collect())
}

/// A run of `\xNN` is UTF-8 to a shell, but Firefox writes Latin-1 so, and an emoji as two `\uNNNN`.
fn unescaped(found: &Captures) -> String {
    let numbers = |run: &str| -> Vec<u16> {
        let number = |code: &str| match code.strip_prefix(['x', 'u']) {
            Some(digits) => u16::from_str_radix(digits, 16).ok(),
            None => u16::from_str_radix(code, 8).ok(),
        };
        run.split('\\').filter_map(number).collect()
    };
    match &found[0] {
        run if found.get(1).is_some() => {
            let bytes = numbers(run).into_iter().map(|byte| byte as u8).collect();
            String::from_utf8(bytes).unwrap_or_else(|_| String::from_utf16_lossy(&numbers(run)))
        }
        run if found.get(2).is_some() => String::from_utf16_lossy(&numbers(run)),
        r"\n" => "\n".into(),
        r"\r" => "\r".into(),
        r"\t" => "\t".into(),
        r"\a" => "\x07".into(),
        r"\b" => "\x08".into(),
        r"\v" => "\x0b".into(),
        r"\f" => "\x0c".into(),
        r"\e" | r"\E" => "\x1b".into(),
        run if let Some(letter) =
            found.get(3).and_then(|_| char::from_u32(u32::from_str_radix(&run[2..], 16).ok()?)) =>
        {
            letter.into()
        }
        sign @ (r"\\" | r"\'" | "\\\"" | r"\?") => sign[1..].into(),
        other => other.into(),
    }
}

/// shlex knows all of a shell's quoting but `$'…'`, so that is respelled first.
fn shell_words(command: &str) -> Result<Option<Vec<String>>> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|(\\[ \t]*\n|\x{a0})|\\."#));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)((?:\\x[[:xdigit:]]{1,2}|\\[0-7]{1,3})+)|((?:\\u[[:xdigit:]]{1,4})+)|(\\U[[:xdigit:]]{1,8})|\\.")
    });
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^\\])\$[A-Za-z_{(]"));
    let expandable = QUOTED
        .replace_all(command, |found: &Captures| if found[0].starts_with('"') { &found[0] } else { " " }.to_owned());
    if VARIABLE.is_match(&expandable) {
        return Err(unreadable("the command has a shell variable", "put its value in its place"));
    }
    Ok(shlex::split(&QUOTED.replace_all(command, |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(text), _) => format!("'{}'", ESCAPE.replace_all(text.as_str(), unescaped).replace('\'', r"'\''")),
        (_, Some(_)) => " ".into(),
        _ => found[0].into(),
    })))
}

fn words_of(command: &str) -> Result<Vec<String>> {
    static FOR_CMD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^[^']*(\s\^"|\s\^\n)"#));
    let command = command.trim().trim_start_matches("$ ").trim_end_matches(';');
    let words = if FOR_CMD.is_match(command) { cmd_words(command) } else { shell_words(command)? };
    let words = words
        .ok_or_else(|| unreadable("a quote in the command is never closed", tabwire_base::written::remedy(command)))?;
    if words.iter().any(|word| word.starts_with(['“', '‘', '–', '—'])) {
        return Err(unreadable("the command has curly quotes or long dashes", "replace them with straight ones and -"));
    }
    if !words.first().is_some_and(|first| ["curl", "curl.exe"].contains(&&*first.to_lowercase())) {
        return Err(unreadable("that is no cURL command", "use Copy as cURL in the browser's network panel"));
    }
    if words.len() > MOST_WORDS {
        return Err(unreadable(format!("the command has over {MOST_WORDS} words"), "give one request"));
    }
    Ok(words.into_iter().skip(1).collect())
}

/// `-sXPOST` as `-s`, `-X` and `POST`, in reverse.
fn unbundled(word: &str) -> Vec<String> {
    let mut words = Vec::new();
    for (at, letter) in word.char_indices().skip(1) {
        words.push(format!("-{letter}"));
        if SHORT_WITH_VALUE.contains(letter) && at + 1 < word.len() {
            words.push(word[at + 1..].into());
            break;
        }
    }
    words.reverse();
    words
}

/// That of `-F` may stand in quotes, and have a type after it.
fn form_value(given: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)^"((?:[^"\\]|\\.)*)"(?:;|$)"#));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\([\\"])"#));
    match QUOTED.captures(given) {
        Some(found) => ESCAPE.replace_all(&found[1], "$1").into(),
        None => given.split(";type=").next().unwrap_or_default().into(),
    }
}

/// A tool has each header once, so a repeated one is joined.
fn add_header(headers: &mut Vec<(String, String)>, name: &str, value: &str) {
    let separator = if name.eq_ignore_ascii_case("cookie") { "; " } else { ", " };
    match headers.iter_mut().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, known)) if known == value => {}
        Some((_, known)) => *known += &format!("{separator}{value}"),
        None => headers.push((name.into(), value.into())),
    }
}

pub fn parse(command: &str) -> Result<Capture> {
    let mut words: Vec<_> = words_of(command)?.into_iter().rev().collect();
    let (mut method, mut urls, mut headers, mut data) = (None, Vec::new(), Vec::new(), Vec::new());
    let (mut content_type, mut is_query, mut has_globs) = (FORM, false, true);
    let from_file = || unreadable("the command reads a file", "put the file's content in its place");
    while let Some(word) = words.pop() {
        let is_among = |list: &str| list.split_whitespace().any(|option| option == word);
        let mut value =
            || words.pop().ok_or_else(|| unreadable(format!("{word} has no value"), "copy the whole command"));
        let mut header = |name: &str, value: &str| add_header(&mut headers, name.trim(), value.trim());
        match word.as_str() {
            "|" => break,
            "-X" | "--request" => method = Some(value()?.to_uppercase()),
            "-I" | "--head" => method = Some("HEAD".into()),
            "-G" | "--get" => is_query = true,
            "-g" | "--globoff" => has_globs = false,
            "--url" => urls.push(value()?),
            "-H" | "--header" => match value()? {
                line if line.starts_with('@') => return Err(from_file()),
                // `Name:` takes a header away, and `Name;` sends it empty.
                line => match line.split_once(':') {
                    Some((_, value)) if value.trim().is_empty() => {}
                    Some((name, value)) => header(name, value),
                    None => line.strip_suffix(';').into_iter().for_each(|name| header(name, "")),
                },
            },
            "-b" | "--cookie" => {
                header("Cookie", &Some(value()?).filter(|all| all.contains('=')).ok_or_else(from_file)?)
            }
            "-A" | "--user-agent" => header("User-Agent", &value()?),
            "-e" | "--referer" => header("Referer", &value()?),
            "-u" | "--user" => header("Authorization", &format!("Basic {}", BASE64_STANDARD.encode(value()?))),
            "--oauth2-bearer" => header("Authorization", &format!("Bearer {}", value()?)),
            "--data-raw" => data.push(value()?),
            "-d" | "--data" | "--data-binary" | "--data-ascii" | "--json" => {
                content_type = if word == "--json" { JSON } else { content_type };
                data.push(Some(value()?).filter(|text| !text.starts_with('@')).ok_or_else(from_file)?);
            }
            "--data-urlencode" | "-F" | "--form" | "--form-string" => {
                let field = value()?;
                let (name, text) = field.split_once('=').unwrap_or(("", &field));
                let names_file = word == "--data-urlencode" && field.contains('@') && !field.contains('=');
                if names_file || (matches!(&*word, "-F" | "--form") && text.starts_with(['@', '<'])) {
                    return Err(from_file());
                }
                content_type = if word == "--data-urlencode" { content_type } else { MULTIPART };
                let name = if word == "--data-urlencode" {
                    name.into()
                } else {
                    name.replace('%', "%25").replace('&', "%26").replace('+', "%2B")
                };
                let text = if matches!(&*word, "-F" | "--form") { form_value(text) } else { text.into() };
                data.push(format!("{name}={}", in_url(&text)).trim_start_matches('=').into());
            }
            _ if is_among(IDLE) => {}
            _ if is_among(IDLE_WITH_VALUE) => drop(value()?),
            _ if word.starts_with('-') && !word.starts_with("--") && word.chars().count() > 2 => {
                words.extend(unbundled(&word));
            }
            _ if word.starts_with('-') => {
                let option = quote(word.split('=').next().unwrap_or_default(), 30);
                return Err(unreadable(format!("a tool has nothing like the option {option}"), "remove it"));
            }
            _ => urls.push(word),
        }
    }
    let [address] = &urls[..] else {
        let what = format!("the command has {} addresses or stray words", urls.len());
        return Err(unreadable(what, "give one request, with each value in straight quotes"));
    };
    // Chrome keeps cURL from reading brackets as ranges.
    static BRACKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([\[\]{}])"));
    let address = if has_globs { BRACKET.replace_all(address, "$1") } else { address.into() };
    let url =
        if address.contains("://") { Url::parse(&address).ok() } else { Place::parse(&address).ok().map(|at| at.url) };
    let mut url = url.ok_or_else(|| unreadable("the command's address is no URL", "correct it"))?;
    if is_query {
        data.splice(..0, url.query().map(String::from));
        url.set_query(Some(&std::mem::take(&mut data).join("&")));
    }
    if !data.is_empty() && headers.iter().all(|(name, _)| !name.eq_ignore_ascii_case("content-type")) {
        headers.push(("Content-Type".into(), content_type.into()));
    }
    let method = method.unwrap_or(if data.is_empty() { "GET" } else { "POST" }.into());
    Ok(Capture { method, url, headers, body: data.join("&") })
}
