//! A flow as a Playwright test. Whatever came from a page or an agent goes in only as a string literal.

mod helpers;
mod locators;
mod results;
mod secrets;

pub use locators::selector_of;

use crate::{
    Flow,
    params::text_of,
    render::{Spelling, is_only_text},
    step::{Slot, Step, Verb, entry_of},
    template::{self, Piece},
};
use locators::locator;
use serde_json::{Value, json};
use tabwire_base::{Code, Error, Result, text::defuse_json, vault};
use tabwire_engine::Entry;

const WAIT_SECONDS: f64 = 15.0;

fn literal(value: impl serde::Serialize) -> String {
    defuse_json(&json!(value).to_string()).into_owned()
}

fn variable(prefix: &str, name: &str) -> String {
    format!("{prefix}_{}", name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// The expression that gives a template's text.
fn expression(slot: Slot, template: &str) -> String {
    let mut terms = Vec::new();
    let pieces = template::pieces(template);
    for (index, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Parameter(name) => terms.push(match Spelling::at(slot, template, &pieces[..index]) {
                Spelling::Plain => format!("params.{name}"),
                Spelling::Url => format!("inUrl(params.{name})"),
                Spelling::Css => format!("inCss(params.{name})"),
                Spelling::XPath => format!("inXPath(params.{name}, false)"),
                Spelling::XPathString => format!("inXPath(params.{name}, true)"),
                Spelling::Pattern => format!("inPattern(params.{name})"),
            }),
            Piece::Text(text) => {
                let mut copied = 0;
                for (place, name) in vault::placeholders(text).filter(|_| slot == Slot::Typed) {
                    terms.extend((copied < place.start).then(|| literal(&text[copied..place.start])));
                    terms.push(format!("required({})", literal(variable("SECRET", name))));
                    copied = place.end;
                }
                terms.extend((copied < text.len()).then(|| literal(&text[copied..])));
            }
        }
    }
    let whole = if terms.is_empty() { literal("") } else { terms.join(" + ") };
    let must_stay_text = slot == Slot::Query && is_only_text(template) && template::names(template).next().is_some();
    if must_stay_text { format!("onlyText({whole})") } else { whole }
}

fn page_of(step: &Step) -> String {
    step.tab.filter(|tab| tab.get() > 1).map_or_else(|| "page".into(), |tab| format!("page{tab}"))
}

pub fn export(name: &str, flow: &Flow) -> Result<String> {
    let flow = &secrets::kept_apart(flow);
    let (mut lines, mut pages) = (Vec::new(), vec!["page".to_owned()]);
    for (index, step) in flow.steps.iter().enumerate() {
        let page = page_of(step);
        if !pages.contains(&page) {
            let opening = match step.verb {
                Verb::Open => "page.context().newPage()".into(),
                _ => format!("popupBeside({})", pages.join(", ")),
            };
            lines.push(format!("const {page} = await {opening};"));
            pages.push(page.clone());
        }
        // A dialog holds up the action that opens it, so its answer must be ready before.
        let dialogs =
            flow.steps[index + 1..].iter().take_while(|next| step.verb != Verb::Dialog && next.verb == Verb::Dialog);
        let answers: Vec<_> = dialogs.map(answer_of).collect();
        lines.extend((!answers.is_empty()).then(|| format!("answerDialogs({page}, [{}]);", answers.join(", "))));
        // Keys without a target have nothing to wait for, and the page may still be answering what was typed.
        let has_typed = index > 0 && matches!(flow.steps[index - 1].verb, Verb::Fill | Verb::Keys);
        if has_typed && step.verb == Verb::Keys && step.targets().is_empty() {
            lines.push(format!("await settled({page});"));
        }
        let number = index + 1;
        lines.extend(match step.verb.has_result() {
            true => results::statements(flow, step, &page, number).ok_or_else(|| unfit_for_export(step, number))?,
            false => actions(step, &page).into_iter().map(|call| format!("await {call};")).collect(),
        });
    }
    if flow.steps.iter().any(|step| step.verb == Verb::Download && step.text("action") == Some("wait")) {
        lines.insert(0, "const downloads = followDownloads(page);".into());
    }
    if lines.iter().any(|line| line.starts_with("await settled(") || line.starts_with("await typeInto(")) {
        lines.insert(0, "await followWork(page);".into());
    }
    let param = |(name, param): (&String, &crate::params::Param)| match (variable("FLOW", name), &param.default) {
        (variable, Some(default)) => format!("    {name}: process.env.{variable} ?? {},\n", literal(text_of(default))),
        (variable, None) => format!("    {name}: required({}),\n", literal(variable)),
    };
    let params = flow.params.iter().map(param).collect::<String>();
    let params = if params.is_empty() { params } else { format!("  const params = {{\n{params}  }};\n") };
    let body = params + &lines.iter().map(|line| format!("  {line}\n")).collect::<String>();
    let title =
        literal(if flow.description.is_empty() { name.into() } else { format!("{name}: {}", flow.description) });
    let opening = "import { expect, test } from \"@playwright/test\";\n";
    Ok(format!("{opening}\ntest({title}, async ({{ page }}) => {{\n{body}}});\n{}", helpers::used_by(&body)))
}

fn unfit_for_export(step: &Step, number: usize) -> Error {
    let needs = if step.verb == Verb::Ask { "a person" } else { "tabwire" };
    let what = format!("step {number} ({}) needs {needs}, so it has no form in a Playwright test", step.verb);
    Error::new(Code::Unsupported, what, "export a copy of the flow without it")
}

fn answer_of(step: &Step) -> String {
    let texts = ["text", "message"]
        .into_iter()
        .filter_map(|key| Some(format!(", {key}: {}", expression(Slot::Plain, step.text(key)?))));
    format!("{{ accept: {}{} }}", step.is_set("accept"), texts.collect::<String>())
}

fn actions(step: &Step, page: &str) -> Vec<String> {
    let text = |key, slot| step.text(key).map(|template| expression(slot, template));
    let found = |key| step.args.get(key).map(|target| locator(page, target, step.verb.acts()));
    let target = found("target").unwrap_or_else(|| format!("{page}.locator(\"body\")"));
    match step.verb {
        Verb::Navigate | Verb::Open => vec![match step.text("url").map(str::trim) {
            Some("back") => format!("{page}.goBack()"),
            Some("forward") => format!("{page}.goForward()"),
            Some("reload") => format!("{page}.reload()"),
            url => format!("{page}.goto({})", address(url.unwrap_or_default())),
        }],
        Verb::Close => vec![format!("{page}.close()")],
        Verb::Click | Verb::Hover => vec![format!("{target}.{}({})", step.verb, pointer_options(step))],
        Verb::Drag => {
            let points = ["target", "to"].map(|key| &step.args[key]["at"]);
            let points = points.iter().any(|at| !at.is_null()).then(|| format!(", {}", points.map(literal).join(", ")));
            vec![format!("drag({target}, {}{})", found("to").unwrap_or_default(), points.unwrap_or_default())]
        }
        Verb::Fill => fill(step, page),
        Verb::Keys => {
            let focus = found("target").map(|target| format!("{target}.focus()"));
            let typing = text("text", Slot::Typed).map(|text| format!("{page}.keyboard.type({text})"));
            let keys = step.text("press").map(|keys| if keys == " " { "Space" } else { keys }).unwrap_or_default();
            let presses = keys.split_whitespace().map(|key| format!("{page}.keyboard.press({})", literal(key)));
            let between = (typing.is_some() && !keys.is_empty()).then(|| format!("settled({page})"));
            focus.into_iter().chain(typing).chain(between).chain(presses).collect()
        }
        Verb::Scroll => vec![match (text("until", Slot::Query), step.text("direction"), step.args.get("pixels")) {
            (Some(until), direction, _) => {
                format!("scrollUntil({target}, {}, {until})", literal(direction.unwrap_or("down")))
            }
            (None, None, None) if step.args.contains_key("target") => format!("{target}.scrollIntoViewIfNeeded()"),
            (None, direction, pixels) => {
                format!("scroll({target}, {}, {})", literal(direction.unwrap_or("down")), literal(pixels))
            }
        }],
        Verb::Upload => {
            let paths =
                step.args["paths"].as_array().into_iter().flatten().map(|path| expression(Slot::Plain, &text_of(path)));
            vec![format!("upload({target}, [{}])", paths.collect::<Vec<_>>().join(", "))]
        }
        Verb::Wait | Verb::Expect => conditions(step, page, found("target")),
        // A checkpoint does nothing, and a dialog's answer is ready before its turn.
        _ => Vec::new(),
    }
}

/// Playwright takes no address without a scheme.
fn address(template: &str) -> String {
    let is_whole = template.starts_with("{{")
        || template.contains("://")
        || template.starts_with("about:")
        || template.starts_with("data:");
    let host = template.split(['/', ':']).next().unwrap_or_default();
    let is_local = !host.contains('.') || host.ends_with(".localhost") || host.parse::<std::net::Ipv4Addr>().is_ok();
    let scheme = if is_local { "http://" } else { "https://" };
    expression(Slot::Url, &format!("{}{template}", if is_whole { "" } else { scheme }))
}

fn pointer_options(step: &Step) -> String {
    let names = [("button", "button"), ("count", "clickCount"), ("modifiers", "modifiers")];
    let given = names.into_iter().filter_map(|(key, option)| Some((option.to_owned(), step.args.get(key)?.clone())));
    let position = step.args["target"].get("at").map(|at| ("position".into(), json!({ "x": at[0], "y": at[1] })));
    let options: serde_json::Map<_, _> = given.chain(position).collect();
    if options.is_empty() { String::new() } else { literal(options) }
}

fn fill(step: &Step, page: &str) -> Vec<String> {
    let enter = |field: &Value| {
        let (target, value) =
            (locator(page, &field["target"], true), expression(Slot::Typed, &text_of(&field["value"])));
        match entry_of(field) {
            Entry::Text | Entry::Search => format!("{target}.fill({value})"),
            Entry::Keys => format!("typeInto({target}, {value})"),
            Entry::Editor => format!("writeIn({target}, {value})"),
            Entry::Boxes => format!("typeCode({target}, {value})"),
            Entry::Select => format!("{target}.selectOption(choicesIn({value}))"),
            Entry::List => format!("choose({target}, {value}, false)"),
            Entry::Choice => format!("choose({target}, {value}, true)"),
            Entry::Toggle => format!("{target}.setChecked(isOn({value}))"),
            Entry::Switch => format!("setSwitch({target}, isOn({value}))"),
            Entry::Radio => format!("{target}.getByRole(\"radio\", {{ name: {value}, exact: true }}).check()"),
            Entry::Slider => format!("slide({target}, Number({value}))"),
        }
    };
    let submit = step.fields().last().filter(|_| step.is_set("submit")).map(|last| match entry_of(last) {
        Entry::Text | Entry::Keys | Entry::Boxes => format!("{page}.keyboard.press(\"Enter\")"),
        _ => format!("submitFrom({})", locator(page, &last["target"], true)),
    });
    step.fields().iter().map(enter).chain(submit).collect()
}

fn conditions(step: &Step, page: &str, target: Option<String>) -> Vec<String> {
    let seconds = step.args.get("seconds").and_then(Value::as_f64);
    let timeout = (seconds.unwrap_or(WAIT_SECONDS) * 1000.0).max(1.0) as u64;
    let text = |key, slot| step.text(key).map(|template| expression(slot, template));
    let shows = |query: String| format!("shows({page}, {query}, {})", step.verb == Verb::Expect);
    let state = match step.text("state") {
        Some("loaded") => Some(format!("{page}.waitForLoadState()")),
        Some("hidden") => target.map(|target| format!("expect({target}).toBeHidden({{ timeout: {timeout} }})")),
        Some("enabled") => target.map(|target| format!("expect({target}).toBeEnabled({{ timeout: {timeout} }})")),
        _ => target.map(|target| format!("expect({target}).toBeVisible({{ timeout: {timeout} }})")),
    };
    let all = [
        text("text", Slot::Query).map(|text| format!("until(() => {}, {timeout})", shows(text))),
        text("gone", Slot::Query).map(|text| format!("until(async () => !(await {}), {timeout})", shows(text))),
        text("url", Slot::Plain).map(|url| format!("until(() => fits({url}, {page}.url()), {timeout})")),
        text("request", Slot::Plain).map(|part| format!("until(() => hasRequested({page}, {part}), {timeout})")),
        state,
    ];
    let all: Vec<_> = all.into_iter().flatten().collect();
    if all.is_empty() {
        vec![format!("{page}.waitForTimeout({})", (seconds.unwrap_or_default() * 1000.0) as u64)]
    } else {
        all
    }
}
