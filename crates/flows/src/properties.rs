//! What must hold for any text that a page or an agent could give.

use crate::{
    Flow, Folder, export,
    params::{Param, Values},
    render::is_only_text,
    step::{Step, as_locator, typed},
    template::{self, Piece, escape},
};
use percent_encoding::percent_decode_str;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tabwire_base::home::Home;
use url::Url;

/// Dense in what means something to a template, a selector, TOML or JavaScript.
const TEXT: &str = r#"(\{\{|\}\}|\{\{a\}\}|css=|xpath=|stated=|'''|"""|\$\{|\*/|\[e1|%2F|/i|[a-b1é😀 \\\n\r\t\x00\x7f\u{2028}"'`{}\[\]()|/?&#=.*-]){0,8}"#;

fn step(keys: Value) -> Step {
    typed(keys).unwrap()
}

fn rendered(keys: Value, value: &str) -> Option<Step> {
    step(keys).rendered(&Values::from_iter([("a".into(), value.into())])).ok()
}

/// With `text` in each kind of place that an export writes.
fn flow_with(text: &str) -> Flow {
    let words = format!("x{}x", escape(text));
    let target =
        json!({ "role": "button", "name": words, "beside": words, "under": words, "frames": [words], "id": words });
    let steps = [
        json!({ "do": "navigate", "url": format!("https://shop.example/{words}?q={{{{a}}}}") }),
        json!({ "do": "click", "target": target }),
        json!({ "do": "dialog", "accept": true, "text": words, "message": words }),
        json!({ "do": "fill", "fields": [{ "target": { "css": words }, "value": words }, { "target": "B", "value": "{{a}}" }] }),
        json!({ "do": "upload", "target": "css=#{{a}}", "paths": [words] }),
        json!({ "do": "extract", "items": words, "fields": { &words: words }, "as": words }),
        json!({ "do": "evaluate", "script": words }),
        json!({ "do": "download", "url": format!("https://shop.example/{words}"), "path": words }),
        json!({ "do": "expect", "text": words, "gone": words, "url": words }),
    ];
    let param = Param { default: Some(text.into()), description: Some(text.into()), ..Param::default() };
    let params = [("a".into(), param)].into();
    Flow { description: format!("x{text}"), params, steps: steps.map(step).into() }.checked().unwrap()
}

/// The test's own code, and the strings in it. Each string must be valid JSON, which JavaScript reads alike.
fn dissect(export: &str) -> (String, Vec<String>) {
    let (mut code, mut strings, mut rest) = (String::new(), Vec::new(), export.split("\n});\n").next().unwrap());
    while let Some(at) = rest.find('"') {
        let mut values = serde_json::Deserializer::from_str(&rest[at..]).into_iter::<String>();
        strings.push(values.next().unwrap().unwrap());
        code.extend([&rest[..at], "$"]);
        rest = &rest[at + values.byte_offset()..];
    }
    (code + rest, strings)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn escaped_text_stays_text(text in TEXT) {
        let expected = Vec::from_iter((!text.is_empty()).then(|| Piece::Text(text.clone())));
        let escaped = escape(&text);
        prop_assert_eq!(template::pieces(&escaped), expected);
    }

    #[test]
    fn a_parameter_with_its_recorded_value_changes_nothing(before in TEXT, value in TEXT, after in TEXT) {
        prop_assume!(!value.is_empty());
        let text = format!("{before}{value}{after}");
        let template = template::with_parameter(&escape(&text), "a", &value, 0);
        let step = rendered(json!({ "do": "keys", "text": template }), &value).unwrap();
        prop_assert_eq!(step.text("text"), Some(&*text));
    }

    #[test]
    fn a_value_stays_in_its_part_of_an_address(value in TEXT) {
        let step = rendered(json!({ "do": "navigate", "url": "https://shop.example/in/{{a}}/end?q={{a}}&z=1" }), &value);
        prop_assert_eq!(step.is_none(), value == "." || value == "..");
        if let Some(step) = step {
            let url = Url::parse(step.text("url").unwrap()).unwrap();
            let path: Vec<_> = url.path_segments().unwrap().map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
            let query: Vec<_> = url.query_pairs().map(|(_, value)| value).collect();
            prop_assert_eq!(path, ["in", &value, "end"]);
            prop_assert_eq!(query, [&value, "1"]);
        }
    }

    #[test]
    fn a_value_is_a_name_or_words_and_never_a_selector(value in TEXT) {
        let click = rendered(json!({ "do": "click", "target": "{{a}}" }), &value).unwrap();
        prop_assert_eq!(as_locator(&click.args["target"]).unwrap().name, Some(value.clone()));
        if let Some(wait) = rendered(json!({ "do": "wait", "text": "{{a}}" }), &value) {
            let query = wait.text("text").unwrap();
            let source = query.strip_prefix('/').and_then(|rest| rest.strip_suffix("/i")).filter(|_| query != value);
            match source {
                Some(source) => prop_assert_eq!(source.replace('\\', ""), value.trim().replace('\\', "")),
                None => prop_assert!(query == value && is_only_text(query)),
            }
        }
    }

    #[test]
    fn a_value_adds_no_sign_to_a_selector(value in TEXT) {
        let signs = |selector: &str, counted: &str| selector.matches(|c| counted.contains(c)).collect::<String>();
        for (template, counted) in [("css=[x='{{a}}'] #{{a}}", "'\"[]#*(),"), ("xpath=//a[@x=\"{{a}}'\"]", "'\""), ("xpath=//a[@x='\"'][{{a}}]", "'\"[]|/()*")] {
            if let Some(click) = rendered(json!({ "do": "click", "target": template }), &value) {
                prop_assert_eq!(signs(click.text("target").unwrap(), counted), signs(template, counted));
            }
        }
    }

    #[test]
    fn an_export_has_the_same_code_whatever_its_texts(text in TEXT) {
        let (code, strings) = dissect(&export("job", &flow_with(&text)).unwrap());
        prop_assert_eq!(code, dissect(&export("job", &flow_with("plain")).unwrap()).0);
        let words = format!("x{text}x");
        prop_assert!(strings.contains(&text) && strings.contains(&words));
    }

    #[test]
    fn a_saved_flow_reads_back_the_same(first in TEXT, second in TEXT, from in 0..9usize, to in 0..9usize, number in any::<i64>()) {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::of(&Home::under(root.path()));
        let mut flow = flow_with(&first);
        flow.steps.push(step(json!({ "do": "call", "tool": "t", "args": { &first: [number, 0.5, { "on": true }, []] }, "tab": 2 })));
        folder.create("job", false, || Ok(flow.clone())).unwrap();
        prop_assert_eq!(folder.load("job").unwrap(), flow);
        let changed = folder.change("job", |flow| {
            let other = flow_with(&second);
            flow.steps.swap(from, to);
            flow.steps.insert(to, other.steps[from].clone());
            (flow.description, flow.params) = (other.description, other.params);
            Ok(())
        });
        prop_assert_eq!(folder.load("job").unwrap(), changed.unwrap());
    }
}
