//! The steps that give a result, which becomes an attachment.

use super::{address, expression, literal, locator};
use crate::{
    Flow,
    params::Kind,
    step::{Slot, Step, Verb},
};
use serde_json::Value;

const DOWNLOAD_SECONDS: f64 = 40.0;

/// Unset if only tabwire can do the step.
pub fn statements(flow: &Flow, step: &Step, page: &str, number: usize) -> Option<Vec<String>> {
    let label = literal(step.label.clone().unwrap_or_else(|| format!("step {number}")));
    let attach = |body: String| format!("await test.info().attach({label}, {{ body: {body} }});");
    let found = |page: &str| step.args.get("target").map(|target| locator(page, target, step.verb.acts()));
    let or_body = |page: &str| found(page).unwrap_or_else(|| format!("{page}.locator(\"body\")"));
    let keep = |file: String| {
        let path = step.text("path").map(|path| format!(", {}", expression(Slot::Plain, path)));
        format!("await keepFile({label}, {file}{});", path.unwrap_or_default())
    };
    let statement = match (step.verb, step.text("url")) {
        (Verb::Read, None) => attach(format!("await {}.innerText()", or_body(page))),
        (Verb::Read, Some(url)) => {
            let reader = format!("reader{number}");
            return Some(vec![
                format!("const {reader} = await page.context().newPage();"),
                format!("await {reader}.goto({});", address(url)),
                attach(format!("await {}.innerText()", or_body(&reader))),
                format!("await {reader}.close();"),
            ]);
        }
        (Verb::Extract, _) => {
            let shape = ["items", "fields", "limit"].map(|key| literal(step.args.get(key))).join(", ");
            attach(format!("JSON.stringify(await extract({page}, {shape}))"))
        }
        (Verb::Evaluate, _) => {
            let (script, values) = (literal(step.text("script")), values_for(flow, step));
            attach(format!("JSON.stringify((await runScript({}, {script}, {values})) ?? null)", or_body(page)))
        }
        (Verb::Screenshot, _) => keep(screenshot(step, page, found(page))),
        (Verb::Pdf, _) => keep(pdf(step, page)),
        (Verb::Download, url) => keep(match (step.text("action"), found(page), url) {
            (Some("wait"), _, part) => {
                let seconds = step.args.get("seconds").and_then(Value::as_f64).unwrap_or(DOWNLOAD_SECONDS);
                let (part, timeout) = (expression(Slot::Plain, part.unwrap_or_default()), (seconds * 1000.0).max(1.0));
                format!("await downloaded(downloads, {part}, {timeout:.0})")
            }
            (Some("save") | None, Some(target), _) => format!("await mediaOf({target})"),
            (Some("save") | None, None, Some(url)) => format!("await fetchFile({page}, {})", address(url)),
            _ => return None,
        }),
        _ => return None,
    };
    Some(vec![statement])
}

/// A variable gives only text, and a script gets each value as one of its type.
fn values_for(flow: &Flow, step: &Step) -> String {
    let others = flow.params.iter().filter(|(_, param)| param.kind() != Kind::String);
    let parsed: String = others.map(|(name, _)| format!(", {name}: JSON.parse(params.{name})")).collect();
    match flow.gives_values_to(step) {
        false => "null".into(),
        true if parsed.is_empty() => "params".into(),
        true => format!("{{ ...params{parsed} }}"),
    }
}

fn screenshot(step: &Step, page: &str, target: Option<String>) -> String {
    let is_png = step.text("format").or(step.text("path")).is_some_and(|name| name.to_lowercase().ends_with("png"));
    let kind = if is_png { "png" } else { "jpeg" };
    let mut options = vec![format!("type: {}", literal(kind))];
    options.extend(step.args.get("quality").filter(|_| !is_png).map(|quality| format!("quality: {quality}")));
    if target.is_none() {
        let region = step.text("region").unwrap_or_default().trim_matches(['[', ']']).split(',');
        let numbers: Vec<f64> = region.filter_map(|number| number.trim().parse().ok()).collect();
        if let [x, y, width, height] = numbers[..] {
            options.push(format!("clip: {{ x: {x}, y: {y}, width: {width}, height: {height} }}"));
        }
        options.extend(step.is_set("full_page").then(|| "fullPage: true".into()));
    }
    let taking = format!("{}.screenshot({{ {} }})", target.as_deref().unwrap_or(page), options.join(", "));
    format!("{{ name: \"screenshot.{kind}\", body: await {taking} }}")
}

/// Playwright's defaults are not tabwire's.
fn pdf(step: &Step, page: &str) -> String {
    let options = format!(
        "format: {}, landscape: {}, printBackground: {}, scale: {}",
        literal(step.text("format").unwrap_or("a4")),
        step.is_set("landscape"),
        step.args.get("backgrounds") != Some(&Value::Bool(false)),
        step.args.get("scale").and_then(Value::as_f64).unwrap_or(1.0),
    );
    format!("{{ name: \"page.pdf\", body: await {page}.pdf({{ {options} }}) }}")
}
