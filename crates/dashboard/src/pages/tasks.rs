//! The built-in agent's tasks: a form to run one, the history, its notes, and one task's steps.

use super::{
    View,
    parts::{back, card, empty, icon, input, paged, problem, short_path},
};
use crate::actions::tasks::recorder_of;
use maud::{Markup, html};
use serde_json::{Value, json};
use std::time::Duration;
use tabwire_agent::{Note, Record, Status, Step, Tasks};
use tabwire_base::{
    settings::Mode,
    text::{clip, counted, grouped},
};

const TASKS_A_PAGE: usize = 15;
/// Of a running task, only the latest are drawn anew.
const LIVE_STEPS: usize = 30;
const MODES: [(Mode, &str); 3] = [(Mode::Fast, "Fast"), (Mode::Normal, "Normal"), (Mode::Expert, "Expert")];

fn action(change: &str, mut more: Value) -> String {
    (more["do"], more["change"]) = ("task".into(), change.into());
    more.to_string()
}

pub fn draw(view: &View) -> Markup {
    html! { div.stack.narrow data-key="tasks" { (form(view)) (history(view)) (notes()) } }
}

fn form(view: &View) -> Markup {
    let settings = &view.settings.agent;
    let Some(model) = &settings.model else {
        let words = "The built-in agent does a whole task with a model of your choice. Name one, then store its key with \
                     `tabwire key set`.";
        let choose = html! { a.button.primary href="#settings" { "Open the settings" } };
        return html! { div.card data-key="no-model" { (empty("tasks", "No model is set", words, choose)) } };
    };
    let body = html! {
        form.padded.stack data-act=(action("run", json!({}))) {
            textarea name="goal" rows="3" required aria-label="Goal" placeholder="What should it do or find out?" {}
            div.toolbar {
                input.start type="text" name="url" aria-label="Start page" placeholder="Start page (optional)" autocomplete="off" spellcheck="false";
                select name="mode" aria-label="Mode" {
                    @for (mode, label) in MODES { option value=(mode) selected[mode == settings.mode] { (label) } }
                }
                button.primary { (icon("play")) "Run" }
            }
            output {}
        }
    };
    card("New task", &format!("The pages that it reads go to {model}."), html! {}, body)
}

fn status(record: &Record) -> Markup {
    let (look, words) = match record.status {
        Status::Running if record.asking.is_some() => ("warn", "Waits for you"),
        Status::Running => ("busy", "Running"),
        Status::Done => ("good", "Done"),
        Status::Failed => ("bad", "Failed"),
        Status::NeedsUser => ("warn", "Needs you"),
        Status::Stopped => ("idle", "Stopped"),
    };
    html! { span class={ "status " (look) } { (words) } }
}

fn stop(record: &Record) -> Markup {
    html! {
        @if record.status == Status::Running {
            button.danger.small type="button" aria-label={ "Stop the task " (clip(&record.goal, 60)) }
                data-act=(action("stop", json!({ "id": record.id }))) { (icon("stop")) "Stop" }
        }
    }
}

fn tokens(record: &Record) -> String {
    format!("{}{}", if record.tokens.estimated { "≈" } else { "" }, grouped(record.tokens.total() as usize))
}

fn age(record: &Record) -> String {
    match record.began.and_then(|began| began.elapsed().ok()).unwrap_or_default().as_secs() as usize / 60 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} ago", counted(minutes / 60, "hour")),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

fn history(view: &View) -> Markup {
    let mut all = Tasks::get().list();
    all.sort_by_cached_key(|task| !task.is_running());
    let (shown, pager) = paged(view.place, &all, TASKS_A_PAGE);
    let clear = html! {
        @if all.iter().any(|task| !task.is_running()) {
            button.small type="button" data-confirm="Clear the history?" data-act=(action("clear_history", json!({})))
                data-detail="All tasks that have ended are deleted, with their answers and saved pages." { "Clear" }
        }
    };
    let body = html! {
        @if all.is_empty() {
            (empty("tasks", "No task yet", "Those of your agents and of `tabwire run` show here too.", html! {}))
        }
        ul.rows {
            @for task in shown {
                @let record = task.record();
                li.row data-key=(record.id) {
                    div.grow {
                        a.strong.clip href={ "#task/" (record.id) } { (clip(&record.title(), 200)) }
                        p.hint.clip {
                            (age(&record)) " · " (counted(record.steps.len(), "step")) " · " (tokens(&record)) " tokens · " bdi { (record.agent) }
                        }
                    }
                    (status(&record)) (stop(&record))
                }
            }
        }
        (pager)
    };
    card("History", "", clear, body)
}

fn notes() -> Markup {
    let mut all = match Tasks::get().notes.all() {
        Ok(all) => all,
        Err(error) => return problem(&error),
    };
    all.sort_by_key(|note| note.kept);
    let row = |Note { id, site, text, kept }: &Note| {
        let decide = |keep: bool| action("decide_note", json!({ "id": id, "keep": keep }));
        html! {
            li.row.wrap data-key=(id) data-settle {
                div.grow.note {
                    p.line { b.clip { (site) } @if !kept { span.badge.warn { "Not used yet" } } }
                    blockquote tabindex="0" { (text) }
                }
                @if !kept { button.small type="button" aria-label={ "Keep the note on " (site) } data-act=(decide(true)) { "Keep" } }
                button.danger.small type="button" aria-label={ "Delete the note on " (site) } data-act=(decide(false)) { "Delete" }
            }
        }
    };
    let hint = "Later tasks on a site read those that you keep. A page can mislead the model that writes one, so read it first.";
    html! { @if !all.is_empty() { (card("Notes for next time", hint, html! {}, html! { ul.rows { @for note in &all { (row(note)) } } })) } }
}

pub fn draw_one(view: &View) -> Markup {
    let Ok(task) = Tasks::get().find(&view.place.detail) else {
        let more = back("tasks", "All tasks");
        return html! { div.card data-key="gone" { (empty("tasks", "This task is not in the history", "", more)) } };
    };
    let can_be_saved = recorder_of(&task).is_some();
    let record = task.record();
    let took = humantime::format_duration(Duration::from_secs(record.elapsed_seconds().round() as u64));
    let figures = [("Steps", record.steps.len().to_string()), ("Tokens", tokens(&record)), ("Time", took.to_string())];
    html! {
        div.stack.narrow data-key=(record.id) {
            div.line {
                (back("tasks", "All tasks")) span.grow {}
                @if let Some(tab) = record.tab { a.button.small href={ "#live/" (tab) } { (icon("eye")) "Watch" } }
                (stop(&record))
            }
            section.card data-key="goal" {
                div.card-head { h2.grow.goal tabindex="0" { (record.title()) } (status(&record)) }
                dl.figures { @for (name, value) in figures { div { dt.hint { (name) } dd { (value) } } } }
                @if record.goal.is_empty() {
                    p.padded.hint { "A goal may hold a password, so none of its words was stored." }
                }
                p.card-foot.hint { span { bdi { (record.agent) } " · " (record.model) " · " (record.tokens) } }
            }
            (result(&record)) (plan(&record)) (steps(&record))
            @if can_be_saved { (saving(&record)) }
        }
    }
}

fn result(record: &Record) -> Markup {
    let Some(answer) = &record.answer else {
        let look = if record.status == Status::Failed { "notice bad" } else { "notice warn" };
        let words = record.reason.as_ref().or(record.asking.as_ref());
        return html! { @if let Some(words) = words { div class=(look) data-key="reason" { (icon("alert")) p.grow.reason { (words) } } } };
    };
    let hint =
        if record.checked { "The final check agrees." } else { "Its quotes were on the page. No final check was run." };
    let text = answer.as_str().map_or_else(|| format!("{answer:#}"), String::from);
    let copy = html! { button.small type="button" data-copy=(text) { (icon("copy")) "Copy" } };
    let body = html! {
        div.padded.stack {
            @if answer.is_string() { p.answer { (text) } } @else { pre tabindex="0" { (text) } }
            h3 { "Evidence" }
            @for found in &record.evidence { blockquote tabindex="0" { p { (found.quote) } p.hint { (found.source()) } } }
        }
    };
    card("Answer", hint, copy, body)
}

fn saving(record: &Record) -> Markup {
    let body = html! {
        form.padded.stack data-act=(action("save_flow", json!({ "id": record.id }))) {
            (input("Name", "name", "orders", true))
            label.labelled {
                span { "Values that may vary, one a line" span.hint { " (optional)" } }
                textarea name="params" rows="2" placeholder="customer=Ada" spellcheck="false" {}
            }
            (input("A text that must show at the end", "expect", "Saved", false))
            div.buttons { button.primary { "Save the flow" } }
            output {}
        }
    };
    card("Save as a flow", "`tabwire flow run NAME` then does these steps again, without a model.", html! {}, body)
}

fn plan(record: &Record) -> Markup {
    let body = html! {
        ol.steps {
            @for item in &record.plan {
                li.done[item.done] {
                    span.mark { @if item.done { (icon("check")) span.unseen { "Done: " } } } span.reason { (item.text) }
                }
            }
        }
    };
    html! { @if !record.plan.is_empty() { (card("Plan", "", html! {}, body)) } }
}

/// The newest comes first while it runs, so that it is seen without scrolling.
fn steps(record: &Record) -> Markup {
    let mut all: Vec<_> = (1..).zip(&record.steps).collect();
    if record.status == Status::Running {
        all = all.into_iter().rev().take(LIVE_STEPS).collect();
    }
    let row = |number: usize, step: &Step| {
        html! {
            li.row.top.step.part[step.in_subtask] data-key=(number) {
                span.hint.number { (number) }
                div.grow {
                    p.line { code.name { (step.tool) } @if step.failed { span.badge.bad { "Failed" } } }
                    @if !step.remark.is_empty() { p.reason { (step.remark) } }
                    @if !step.summary.is_empty() { p.hint { (step.summary) } }
                }
            }
        }
    };
    let saved = record.folder.as_deref().map(|folder| format!("Their pages are saved in `{}`.", short_path(folder)));
    let body = html! {
        @if all.is_empty() { p.padded.hint { @if record.status == Status::Running { "Starting…" } @else { "It took none." } } }
        ol.rows { @for (number, step) in all { (row(number, step)) } }
    };
    card("Steps", &saved.unwrap_or_default(), html! {}, body)
}
