//! From a file's templates or a cURL command to the request that is sent, with any text in them.

use super::{
    curl,
    draft::{Capture, Draft},
    mask::decoded,
    plan::{FORM, MULTIPART, Plan},
    render::{Values, in_url},
    spec::{Place, Route, typed},
};
use crate::{AWKWARD, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};
use std::collections::HashMap;
use tabwire_base::{Code, Result};
use tabwire_engine::{Outgoing, Stores};
use url::form_urlencoded;

const SITE: &str = "https://shop.example";

fn request_with(spec: Value, arguments: Value, secrets: &HashMap<String, String>) -> Result<Outgoing> {
    let (plan, _) = Plan::new(&Place::parse(SITE)?, typed(spec)?)?;
    Values { arguments: arguments.as_object().unwrap(), secrets }.request(&plan)
}

fn request(mut spec: Value, x: impl Into<Value>) -> Result<Outgoing> {
    spec["run"] = "direct".into();
    request_with(spec, json!({ "x": x.into() }), &HashMap::new())
}

fn body_as(kind: &str, body: &str, x: &str) -> Outgoing {
    request(json!({ "url": "/", "headers": { "Content-Type": kind }, "body": body }), x).unwrap()
}

fn pairs(text: &str) -> Value {
    json!(form_urlencoded::parse(text.as_bytes()).collect::<Vec<_>>())
}

fn header<'a>(request: &'a Outgoing, name: &str) -> &'a str {
    &request.headers.iter().find(|(own, _)| own == name).unwrap().1
}

fn draft(capture: &Capture) -> Result<Draft> {
    capture.draft("shop_it", &capture.url, Route::Direct, &Stores::default(), &[], &|_| false)
}

/// What the tool that is made of `command` sends, and that tool as its file has it.
fn replayed(command: &str) -> Result<(Outgoing, String)> {
    let Draft { spec, secrets } = draft(&curl::parse(command)?)?;
    let secrets = secrets.into_iter().map(|(name, value)| (format!("{{{{secret:{name}}}}}"), value)).collect();
    Ok((request_with(spec.written(), json!({}), &secrets)?, spec.written().to_string()))
}

/// As a person, Chrome for bash, and Chrome for cmd write a word.
fn quoted(way: u8, text: &str) -> String {
    let each = |spell: fn(char) -> String| text.chars().map(spell).collect::<String>();
    match way {
        0 => format!("'{}'", text.replace('\'', r"'\''")),
        1 => format!("$'{}'", text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()),
        _ => format!(
            "^\"{}^\"",
            each(|c| match c {
                '\\' | '"' => format!("^\\^{c}"),
                '\n' => "^\n\n".into(),
                c if c.is_ascii_punctuation() => format!("^{c}"),
                c => c.into(),
            })
        ),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_stays_a_value_in_a_url(x in AWKWARD) {
        match request(json!({ "url": "/a/{{x}}/b?p=1&q={{x}}&r=<{{x}}>" }), &*x) {
            Ok(Outgoing { url, .. }) => {
                prop_assert_eq!((url.origin().ascii_serialization(), url.fragment()), (SITE.to_owned(), None));
                prop_assert_eq!(url.path_segments().unwrap().map(decoded).collect::<Vec<_>>(), ["a", &x, "b"]);
                prop_assert_eq!(pairs(url.query().unwrap()), json!([["p", "1"], ["q", x], ["r", format!("<{x}>")]]));
            }
            Err(error) => prop_assert!(error.code == Code::BadArgument && ["", ".", ".."].contains(&&*x)),
        }
    }

    #[test]
    fn a_value_stays_a_value_in_a_header(x in AWKWARD) {
        let cookie = request(json!({ "url": "/", "headers": { "Cookie": "a={{x}}; b=2" } }), &*x).unwrap();
        let cookies: Vec<_> = header(&cookie, "cookie").split("; ").map(decoded).collect();
        prop_assert_eq!(cookies, [format!("a={x}"), "b=2".into()]);
        match request(json!({ "url": "/", "headers": { "X-Note": "<{{x}}>" } }), &*x) {
            Ok(request) => {
                prop_assert!(!x.contains(['\r', '\n', '\0']));
                prop_assert_eq!(request.headers, [("x-note".to_owned(), format!("<{x}>"))]);
            }
            Err(error) => prop_assert!(error.code == Code::BadArgument && (!x.is_ascii() || x.contains(char::is_control))),
        }
    }

    #[test]
    fn a_value_stays_a_value_in_a_form(x in AWKWARD) {
        let expected = json!([["a", x], ["b", format!("<{x}>")], ["c", "1"]]);
        prop_assert_eq!(pairs(&body_as(FORM, "a={{x}}&b=<{{x}}>&c=1", &x).body.unwrap()), expected);
        let sent = body_as(MULTIPART, "a={{x}}&c=1", &x);
        let boundary = header(&sent, "content-type").split_once("boundary=").unwrap().1;
        let part = |name, value| format!("\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n");
        let parts: Vec<_> = sent.body.as_ref().unwrap().split(&format!("--{boundary}")).collect();
        prop_assert_eq!(parts, ["", &part("a", &*x), &part("c", "1"), "--\r\n"]);
    }

    #[test]
    fn a_value_stays_a_value_in_json(x in AWKWARD, kind in "application/json|text/plain") {
        let sent = body_as(&kind, r#"{"a": {{x}}, "b": ["{{x}}", "\"{{x}}\\"], "k{{x}}": {"c": 1}}"#, &x);
        let expected = json!({ "a": x, "b": [x, format!("\"{x}\\")], format!("k{x}"): { "c": 1 } });
        prop_assert_eq!(serde_json::from_str::<Value>(&sent.body.unwrap()).unwrap(), expected);
    }

    #[test]
    fn a_value_stays_a_value_in_markup(x in AWKWARD) {
        prop_assume!(!x.contains('\0'));
        let sent = body_as("text/html", "<p title='{{x}}'>.{{x}}</p>", &x);
        let document = dom_query::Document::from(sent.body.unwrap());
        let all = document.select("body *");
        prop_assert_eq!((all.length(), all.attr("title").unwrap().to_string(), all.text().to_string()), (1, x.clone(), format!(".{x}")));
    }

    #[test]
    fn any_template_is_refused_or_keeps_to_its_site(
        parts in prop::collection::vec(r#"(\{\{|\}\}|\{\{x\}\}|(args|cookie|env|secret|page|localStorage):|\|decode|\|\$|https://|[\[\]{}"\\:|/?&#@.]|.){0,8}"#, 3),
        x in AWKWARD,
    ) {
        let spec = json!({ "url": format!("/{}", parts[0]), "headers": { "X-Note": parts[1] } });
        for spec in [spec, json!({ "url": "/", "body": parts[2] })] {
            match request(spec, &*x) {
                Ok(request) => prop_assert_eq!(request.url.origin().ascii_serialization(), SITE),
                Err(error) => prop_assert!(error.code != Code::Internal && !error.next.is_empty()),
            }
        }
    }

    #[test]
    fn a_command_becomes_a_tool_that_sends_the_same(x in AWKWARD, way in 0..3u8, is_json: bool) {
        prop_assume!(!x.contains('\0'));
        let body = if is_json { json!({ "note": x, format!("k{x}"): [x] }).to_string() } else { format!("note={}", in_url(&x)) };
        let (url, raw) = (format!("{SITE}/a?q={}", in_url(&x)), quoted(way, &format!("<{x}>")));
        prop_assert_eq!(curl::parse(&format!("curl {} --data-raw {raw}", quoted(way, &url))).unwrap().body, format!("<{x}>"));
        let (sent, _) = replayed(&format!("curl {} --data-raw {}", quoted(way, &url), quoted(way, &body))).unwrap();
        prop_assert_eq!((sent.url.as_str(), sent.body), (&*url, Some(body)));
    }

    #[test]
    fn any_command_is_refused_or_becomes_a_tool(
        command in r#"curl( (-[XHdbuFGsg]{1,3}|--(json|url|form|data-urlencode|header)|https://shop\.example/|\$'(\\[xuU0-7].{0,3})*'|\^"|["'\\^|;=:@]|\{\{|.{1,3}){1,3}){0,6}"#,
    ) {
        for error in [replayed(&command), replayed(&format!("{command} {SITE}"))].into_iter().filter_map(Result::err) {
            prop_assert!(error.code != Code::Internal && !error.next.is_empty());
        }
    }
}

#[test]
fn an_argument_cannot_take_the_place_of_a_fixed_field() {
    let spec = json!({ "url": "/", "body": r#"{"role": "guest", "{{x}}": "admin"}"# });
    assert_eq!(request(spec, "role").err().unwrap().code, Code::BadArgument);
}

#[test]
fn no_number_in_a_body_is_rounded() {
    let body = r#"{"amount": 123456789012345678901234}"#;
    let errors =
        [request(json!({ "url": "/", "body": body }), "").err(), replayed(&format!("curl {SITE} -d '{body}'")).err()];
    assert!(errors.iter().all(|error| error.as_ref().is_some_and(|error| error.what.contains("64 bits"))));
}

#[test]
fn a_command_means_what_it_means_to_curl() {
    let capture = |rest: &str| curl::parse(&format!("curl {SITE} {rest}")).unwrap();
    let form = capture(r#"--form 'a="x;\"y\""' -F 'b=z;type=text/plain' -F 'c&d=1' --form-string 'e="f"'"#);
    assert_eq!(pairs(&form.body), json!([["a", "x;\"y\""], ["b", "z"], ["c&d", "1"], ["e", "\"f\""]]));
    assert_eq!(capture("-H 'X-Empty;' -H 'Accept:'").headers, [("X-Empty".to_owned(), String::new())]);
    assert_eq!(capture(r"-d '|' -d $'\U0001F600\f' | jq .").body, "|&😀\x0c");
    assert_eq!(capture(&format!("-{}XPUT", "s".repeat(100_000))).method, "PUT");
    assert!(curl::parse(&format!("curl {SITE}{}", " -H a:1".repeat(5000))).is_err());
}

#[test]
fn credentials_in_a_path_or_in_markup_stay_out_of_the_file() {
    let path =
        "/hooks/B024BE7LH/x9Kq2mVt7RwLp4ZsN8cYd3Hf/0f8fad5b-d9cb-469f-a165-70867728950e/Release-Notes-For-Version-2";
    let body =
        r#"<in apiKey="k-1234"><ns:password>two words</ns:password><n>5</n>ab12ab12ab12ab12ab12ab12ab12ab12ab12</in>"#;
    let (sent, file) = replayed(&format!("curl {SITE}{path} -H 'Content-Type: text/xml' -d '{body}'")).unwrap();
    assert_eq!((sent.url.path(), sent.body.as_deref()), (path, Some(body)));
    assert!(["x9Kq2m", "k-1234", "two words", "ab12"].iter().all(|secret| !file.contains(secret)), "{file}");
    assert!(["0f8fad5b", "Release-Notes", "<n>5</n>"].iter().all(|plain| file.contains(plain)), "{file}");
}
